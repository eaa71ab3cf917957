"""The driver on the arm: against a plain numpy replay, and independent of how runs are packed."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import kstest

from neuraltd.core import arm
from neuraltd.core.environments import environment
from neuraltd.core.environments.octopus import octopus
from neuraltd.engine.agent import Agent, Task
from neuraltd.engine.driver import train
from neuraltd.engine.environments import step_all
from neuraltd.seeds import Purpose, Seeds

SIX = arm.discrete_actions("muscles")
SHIFT, GAIN, _ = arm.input_scaling(True)
RATES = {"alpha": (0.003, 0.002), "beta": (0.1, 0.01)}
AGENT = Agent("greedy_gq", RATES, init_scale=0.1, shift=SHIFT, gain=GAIN, choices=2 * SIX - 1)
GOAL = {"goal_x": 7.0, "goal_y": 0.45}
LISTED = Task("octopus", 8, 8, 0.99, SIX, parameters=GOAL)
BOX = replace(LISTED, continuous=True)
SEEDS = Seeds(1000, range(1))


def replay(agent, task):
    """Algorithm 1 with discrete actions, for seed 0: each episode's return, and the weights."""
    flat = SEEDS.rng(0, Purpose.WEIGHTS).uniform(-0.1, 0.1, 20 * 115 + 21)
    v, w = flat[:-21].reshape(20, -1), flat[-21:]
    g_v, g_w, rng = 0 * v, 0 * w, SEEDS.rng(0, Purpose.EXPLORATION)
    (alpha_v, alpha_w), (beta_v, beta_w) = RATES.values()

    def inputs(state):
        nodes = (state[2:].reshape(-1, 4) + np.array([0, 3, 0, 0])) / [12, 9, 1, 1]
        return np.array([[state[0] / np.pi, state[1], *nodes.flat, *2 * a - 1, 1] for a in SIX])

    def hidden_outputs(x):
        return np.append(np.tanh(v @ x), 1)

    def greedy(xs):
        return np.argmax([w @ hidden_outputs(x) for x in xs])

    def learn(x, target, discount, next_x):
        z, next_z = hidden_outputs(x), hidden_outputs(next_x)
        delta = target - w @ z
        phi = np.outer((w * (1 - z**2))[:-1], x)
        next_phi = np.outer((w * (1 - next_z**2))[:-1], next_x)
        estimate, estimate_w = (phi * g_v).sum(axis=1, keepdims=True), z @ g_w
        h = (delta - estimate) * (-2 * z[:-1] * (g_v @ x))[:, None] * phi
        v[:] += alpha_v * (delta * phi - discount * next_phi * estimate - h)
        w[:] += alpha_w * (delta * z - discount * next_z * estimate_w)
        g_v[:] += beta_v * (delta - estimate) * phi
        g_w[:] += beta_w * (delta - estimate_w) * z

    returns = np.zeros(task.episodes)
    for episode in range(task.episodes):
        epsilon = agent.final_exploration ** (episode / task.episodes)
        state, x, samples, touched = arm.initial_state(), None, [], False
        for t in range(task.max_steps + 1):
            xs, u = inputs(state), rng.random()
            action = int(6 * u / epsilon) if u < epsilon else greedy(xs)
            if t:
                reward, discount = (10, 0) if touched else (-0.01, 0.99)
                best, returns[episode] = xs[greedy(xs)], returns[episode] + reward
                target = reward + discount * w @ hidden_outputs(best)
                samples.append(
                    (x, target, discount, xs[action] if agent.next_action == "taken" else best)
                )
                if agent.updates == "every_step":
                    learn(*samples.pop())
            if touched:
                break
            x = xs[action]
            [state], _, [touched] = step_all(octopus, [state], [SIX[action]], **GOAL)
        for sample in samples:
            learn(*sample)
    return returns, flat


@pytest.mark.parametrize("reading", [{}, {"next_action": "taken"}, {"updates": "after_episode"}])
def test_training_is_algorithm_1(reading):
    agent = replace(AGENT, **reading)
    runs, (returns, weights) = train(LISTED, [agent], SEEDS), replay(agent, LISTED)
    assert returns.min() < 0 < returns.max()  # both a truncation and a termination
    np.testing.assert_allclose(runs.returns[0, 0], returns, atol=1e-12)
    np.testing.assert_array_equal(runs.terminated[0, 0], returns > 0)
    np.testing.assert_allclose(runs.weights[0, 0], weights, atol=1e-10)


@pytest.mark.parametrize("task", [LISTED, BOX], ids=["listed", "box"])
@pytest.mark.parametrize(
    "reading",
    [
        {},
        {"rule": None},
        {"exploration": "noisy"},
        {"search_start": "last_action", "search_bounds": "clipped", "updates": "after_episode"},
    ],
    ids=str,
)
def test_a_run_does_not_depend_on_its_lane_or_companions(task, reading):
    if "exploration" in reading:
        reading = {"exploration": "gaussian" if task.continuous else "softmax"}
    agent, task = replace(AGENT, **reading), replace(task, max_steps=30)
    exploding = replace(agent, parameters={"alpha": 0.01, "beta": 1000})
    together = train(task, [exploding, agent], Seeds(1000, range(6)))
    assert together.diverged.any(axis=1).tolist() == [agent.rule is not None, False]
    assert len(np.unique(together.steps)) > 2  # the lanes do not keep in step
    for seed in (1, 5):
        alone = train(task, [agent], Seeds(1000, range(seed, seed + 1)))
        np.testing.assert_array_equal(together.weights[1, seed], alone.weights[0, 0])
        np.testing.assert_array_equal(together.steps[1, seed], alone.steps[0, 0])


@pytest.mark.parametrize(
    "reading",
    [
        {"search_iterations": 0},
        {"search_bounds": "clipped"},
        {"search_start": "last_action"},
        {"exploration": "greedy"},
        {"exploration": "gaussian"},
        {"next_action": "taken"},
        {"action_low": 0.0},
        {"biases": False},
        {"fan_in": True},
    ],
    ids=str,
)
def test_each_reading_changes_what_is_learned(reading):
    agent = replace(AGENT, search_iterations=2)  # longer searches end at the same corner
    default, other = train(BOX, [agent, replace(agent, **reading)], SEEDS).weights
    assert np.abs(default - other).max() > 1e-7


@environment(starts=lambda rng, count: np.zeros((count, 2)), bounds=(1, 5), step_limit=4000)
def echo(state, action, draw):
    return (action[0], draw), 0.0, False


def test_continuous_exploration_and_an_environments_draws_have_their_distributions():
    flat = Agent(None, hidden=1, weights=np.zeros(6), final_exploration=0.04, first_episode=1)
    agents = [flat, replace(flat, exploration="gaussian")]  # at level 0.2, about the mid-range 3
    task = Task(echo, 2, 4000, 0.9, continuous=True)
    runs = train(task, agents, SEEDS, watch=lambda states, _: {"states": states[1:].copy()})
    (uniform, draws), (noisy, _) = runs.measures["states"][:, 0, 1].transpose(0, 2, 1)
    assert np.mean(uniform != 3) == pytest.approx(0.2, abs=0.02)
    assert kstest(uniform[uniform != 3], "uniform", (1, 4)).pvalue > 0.001
    assert kstest((noisy - 3) / 0.4, "norm").pvalue > 0.001
    assert kstest(draws, "uniform").pvalue > 0.001


def test_compiled_and_interpreted_agree():
    agent = replace(AGENT, exploration="gaussian", search_iterations=3)
    arguments = replace(BOX, episodes=1, max_steps=2), [agent], SEEDS
    script = (
        "import pickle, sys; from neuraltd.engine.driver import train;"
        "pickle.dump(train(*pickle.load(sys.stdin.buffer)).weights, sys.stdout.buffer)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        input=pickle.dumps(arguments),
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        timeout=100,
    )
    np.testing.assert_allclose(train(*arguments).weights, pickle.loads(output), atol=1e-5)
