"""The driver on the two-state model, against a plain transcription of the paper."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from neuraltd.core.environments.two_state import two_state
from neuraltd.core.terms import TERMS
from neuraltd.engine.agent import Agent, Task, agent_for
from neuraltd.engine.driver import demonstrate, train
from neuraltd.seeds import Purpose, Seeds

SEEDS = Seeds(1000, range(1))
SHORT = Task("two_state", episodes=6, max_steps=12, discount=0.9)
RATES = {"alpha": (0.02, 0.01), "beta": (0.2, 0.03)}
NETWORK = Agent("greedy_gq", RATES, choices=[1, 2], final_exploration=0.05)
LINEAR = replace(NETWORK, hidden=0)
TABULAR = replace(LINEAR, biases=False, features=np.eye(4).reshape(2, 2, 4), first_state=1)
EXPLODING = replace(NETWORK, parameters={"alpha": 1.0, "beta": (1.0, 100.0)})
MODEL = {(1, 1): (2, 2), (1, 2): (1, 1), (2, 1): (1, 1), (2, 2): (2, 2)}  # Fig. 2
CODINGS = [{"shift": 1, "choices": [0, 1]}, {"shift": 1.5, "gain": 2, "choices": [-1, 1]}]


def test_the_model_is_the_papers():
    for (state, action), (next_state, reward) in MODEL.items():
        assert two_state([state], [action]) == ((next_state,), reward, False)


class PlainAgent:
    """Algorithm 1 as printed, for one run, in matrices."""

    def __init__(self, agent):
        self.agent, rng = agent, SEEDS.rng(0, Purpose.WEIGHTS)
        self.v = rng.uniform(-0.5, 0.5, (agent.hidden, 3))
        self.w = rng.uniform(-0.5, 0.5, (agent.hidden or 2 + 2 * (agent.features is not None)) + 1)
        self.g_v, self.g_w = 0 * self.v, 0 * self.w

    def layers(self, s, a):
        agent = self.agent
        code = agent.choices
        x = np.array([code[s - 1], code[a - 1], agent.biases], dtype=float)
        features = np.tanh(self.v @ x) if agent.hidden else x[:2]
        if agent.features is not None:
            features = [(s, a) == pair for pair in MODEL]
        z = np.append(features, agent.biases).astype(float)
        return x, z, np.outer((self.w * (1 - z**2))[: len(self.v)], x)

    def values(self, s):
        return np.array([self.layers(s, a)[1] @ self.w for a in (1, 2)])

    def learn(self, s, a, target, next_s, next_a, gamma):
        (alpha_v, alpha_w), (beta_v, beta_w) = RATES["alpha"], RATES["beta"]
        (x, z, phi), (_, next_z, next_phi) = self.layers(s, a), self.layers(next_s, next_a)
        delta = target - z @ self.w
        e_v, e_w = (phi * self.g_v).sum(axis=1, keepdims=True), z @ self.g_w
        h = (delta - e_v) * -2 * (z[: len(self.v)] * (self.g_v @ x))[:, None] * phi
        self.v += alpha_v * (delta * phi - gamma * next_phi * e_v - h)
        self.w += alpha_w * (delta * z - gamma * next_z * e_w)
        self.g_v += beta_v * (delta - e_v) * phi
        self.g_w += beta_w * (delta - e_w) * z


def select(values, exploration, level, u):
    if exploration == "softmax":
        return 1 + int(u >= 1 / (1 + np.exp((values[1] - values[0]) / level)))
    if exploration == "random":
        return 1 + int(u >= 0.2)
    if exploration == "epsilon_greedy" and u < level:
        return 1 + int(u >= level / 2)
    return 1 + int(values.argmax())


def plain_run(agent, task):
    learner, returns = PlainAgent(agent), np.zeros(task.episodes)
    draws = SEEDS.rng(0, Purpose.EXPLORATION).random((task.episodes, task.max_steps + 1))
    starts = two_state.starts(SEEDS.rng(0, Purpose.DATA), task.episodes)
    for episode, (first, *uniforms) in enumerate(draws):
        how = agent.exploration, agent.final_exploration ** (episode / task.episodes)
        s = task.start or int(starts[episode, 0])
        a, waiting = select(learner.values(s), *how, first), []
        for u in uniforms:
            next_s, reward = MODEL[s, a]
            values = learner.values(next_s)
            taken = select(values, *how, u)
            next_a = taken if agent.next_action == "taken" else 1 + int(values.argmax())
            waiting.append((s, a, reward + task.discount * values.max(), next_s, next_a))
            if agent.updates == "every_step":
                learner.learn(*waiting.pop(), task.discount)
            s, a = next_s, taken
            returns[episode] += reward
        for sample in waiting:
            learner.learn(*sample, task.discount)
    return returns, np.append(learner.v, learner.w)


def assert_transcribed(agents, task):
    runs = train(task, agents, SEEDS)
    for at, agent in enumerate(agents):
        returns, weights = plain_run(agent, task)
        np.testing.assert_array_equal(runs.returns[at, 0], returns)
        np.testing.assert_allclose(runs.weights[at, 0, : len(weights)], weights, atol=1e-10)


@pytest.mark.parametrize(
    "reading",
    [
        {},
        {"start": 1},
        {"start": 2},
        {"exploration": "greedy"},
        {"exploration": "softmax"},
        {"exploration": "random", "behaviour": [0.2, 0.8]},
        {"next_action": "taken"},
        {"updates": "after_episode"},
        {"updates": "after_episode", "next_action": "taken"},
    ],
    ids=str,
)
def test_every_reading_follows_a_plain_transcription(reading):
    agents = [NETWORK, LINEAR, TABULAR, replace(NETWORK, biases=False)]
    agents += [replace(agent, **coding) for agent in agents[:2] for coding in CODINGS]
    own = {name: value for name, value in reading.items() if name != "start"}
    task = replace(SHORT, start=reading.get("start"))
    assert_transcribed([replace(agent, **own) for agent in agents], task)


def test_a_run_that_outlasts_its_first_random_numbers_follows_it_too():
    assert_transcribed([TABULAR], replace(SHORT, episodes=90, max_steps=100))


def test_tabular_greedy_gq_learns_the_optimal_values_and_shows_them():
    agent = replace(TABULAR, parameters={"alpha": 0.1, "beta": 0.01}, final_exploration=0.5)
    task = replace(SHORT, episodes=1000, max_steps=100, start=1)
    runs = train(task, [agent], SEEDS)
    np.testing.assert_allclose(runs.weights[0, 0, :4], [20, 19, 19, 20], atol=1e-3)
    [[(states, terminated)]] = demonstrate(task, runs, SEEDS)
    assert states[:, 0].tolist() == [1] + 100 * [2]
    assert not terminated


def test_a_run_is_bit_identical_in_any_batch_and_beside_overflows():
    task, agents = replace(SHORT, episodes=30), [EXPLODING, LINEAR, NETWORK]
    crowd = train(task, agents, Seeds(1000, range(11)), terms=list(TERMS))
    assert crowd.diverged.tolist() == [[True] * 11, [False] * 11, [False] * 11]
    for seed in (0, 5, 10):
        for at in (1, 2):
            alone = train(task, [agents[at]], Seeds(1000, range(seed, seed + 1)))
            size = alone.weights.shape[-1]
            np.testing.assert_array_equal(alone.weights[0, 0], crowd.weights[at, seed, :size])
            np.testing.assert_array_equal(alone.returns[0, 0], crowd.returns[at, seed])


def test_curves_are_nan_from_an_overflow_onward():
    task = replace(SHORT, episodes=100, max_steps=2)
    runs = train(task, [EXPLODING], SEEDS, terms=list(TERMS))
    missing = np.isnan(runs.returns[0, 0])
    assert 0 < missing.argmax() == (~missing).sum()
    assert np.isnan(runs.measures["hidden_td"][0, 0, missing]).all()
    assert np.isnan(runs.weights).all()
    assert demonstrate(task, runs, SEEDS) == [[None]]


def test_a_control_plays_only_its_episodes_and_never_learns():
    control = replace(NETWORK, rule=None, first_episode=4, weights=np.linspace(-1, 1, 81))
    runs = train(SHORT, [control], SEEDS)
    assert np.isnan(runs.returns[0, 0]).tolist() == [True] * 4 + [False] * 2
    np.testing.assert_allclose(runs.levels[0, 0, 4:], 0.05 ** (np.array([4, 5]) / 6))
    np.testing.assert_array_equal(runs.weights[0, 0], control.weights)


def test_a_watch_sees_the_states_and_weights_of_every_other_episode():
    def watch(states, weights):
        """A reward equals the number of the state that follows it."""
        return {"earned": states[1:].sum(), "steps": len(states) - 1, "weights": weights}

    runs = train(SHORT, [NETWORK], Seeds(1000, range(9)), watch=watch, watch_every=2)
    np.testing.assert_array_equal(runs.measures["earned"], runs.returns[..., 1::2])
    np.testing.assert_array_equal(runs.measures["steps"], runs.steps[..., 1::2])
    np.testing.assert_array_equal(runs.measures["weights"][:, :, -1], runs.weights)


def test_running_scales_are_the_moments_of_what_was_seen():
    seen, weights = [], np.linspace(-1, 1, 81)

    def watch(states, _):
        seen.append(states[:, 0].copy())
        return {}

    scaled = {"scale_observations": True, "scale_rewards": True, "weights": weights}
    still = replace(NETWORK, parameters={"alpha": 0, "beta": 0}, **scaled)
    runs = train(SHORT, [still], SEEDS, watch=watch)
    assert runs.shift.item() == pytest.approx(np.mean(seen))
    assert runs.gain.item() == pytest.approx(1 / np.std(seen))
    returns = [np.polyval(states[1 : t + 2], 0.9) for states in seen for t in range(12)]
    expected = weights[60:] * np.sqrt(np.mean(np.square(returns)))
    np.testing.assert_allclose(runs.weights[0, 0, 60:], expected)


@pytest.mark.parametrize("updates", ["every_step", "after_episode"])
def test_a_rule_is_told_of_first_steps_exploring_and_its_count(updates):
    def tally(t):
        """Adds each flag to one weight, which it knows by its thousands."""
        flags = t.first, t.explored, t.next_explored, t.count / 100
        return sum((np.floor(t.theta / 1000) == k) * flag for k, flag in enumerate(flags))

    start = [0.0, 1000, 2000, 3000, 9000]  # action 2 is the greedy one in both states
    agent = replace(TABULAR, rule=tally, parameters={}, weights=start, updates=updates)
    runs = train(SHORT, [replace(agent, exploration="random")], SEEDS)
    explored = SEEDS.rng(0, Purpose.EXPLORATION).random((6, 13)) < 0.5
    expected = [6, explored[:, :-1].sum(), explored[:, 1:].sum(), 72 * 73 / 200, 0]
    np.testing.assert_allclose(runs.weights[0, 0] - start, expected)


def test_the_same_source_gives_the_same_runs_uncompiled():
    other = {"updates": "after_episode", "exploration": "softmax", "next_action": "taken"}
    agents = [NETWORK, TABULAR, agent_for("normalised_gq", choices=[1, 2])]
    agents += [replace(agent, **other) for agent in agents]
    arguments = Task("two_state", 2, 6, 0.9), agents, SEEDS
    script = (
        "import pickle, sys; from neuraltd.engine.driver import train;"
        "runs = train(*pickle.load(sys.stdin.buffer));"
        "pickle.dump((runs.returns, runs.weights), sys.stdout.buffer)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        input=pickle.dumps(arguments),
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        timeout=100,
    )
    runs = train(*arguments)
    for ours, theirs in zip((runs.returns, runs.weights), pickle.loads(output), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-9)
