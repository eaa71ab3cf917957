"""The arm's training loop: against a plain numpy replay, and independent of how runs are packed."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import yaml

from neuraltd.core.environments import octopus_model as model
from neuraltd.core.environments.octopus import make_arms, step
from neuraltd.engine.tanh_network import initial_weights
from neuraltd.experiments.octopus.run import INPUTS, PROBE, Settings, run
from neuraltd.seeds import Purpose, Seeds

CONFIG = yaml.safe_load((Path(__file__).parents[2] / "config.yaml").read_text("utf-8"))["octopus"]
SMALL = CONFIG | {"episodes": 5, "late_episodes": 2, "max_steps": 30, "goal": [8.0, 0.6]}
BASE = 1000


def trained(indices=range(1), **changes):
    return run(Settings(**SMALL | changes), Seeds(BASE, indices))


def replay(settings):
    """Algorithm 1 with discrete actions, for seed 0: each episode's return, and the weights."""
    seeds, hidden = Seeds(BASE, range(1)), settings.hidden
    flat = initial_weights(seeds.rng(0, Purpose.WEIGHTS), INPUTS, hidden, settings.init_scales[0])
    v, w = flat[: -hidden - 1].reshape(hidden, -1), flat[-hidden - 1 :]
    g_v, g_w, rng = 0 * v, 0 * w, seeds.rng(0, Purpose.EXPLORATION)
    (alpha_v, alpha_w), (beta_v, beta_w) = settings.alpha, settings.beta
    actions, arms, touched = model.discrete_actions("muscles"), make_arms(), np.zeros(1, bool)

    def inputs(state):
        nodes = (state[2:].reshape(-1, 4) + np.array([0, 3, 0, 0])) / [12, 9, 1, 1]
        return np.array([[state[0] / np.pi, state[1], *nodes.flat, *2 * a - 1, 1] for a in actions])

    def hidden_outputs(x):
        return np.append(np.tanh(v @ x), 1)

    def greedy(xs):
        return np.argmax([w @ hidden_outputs(x) for x in xs])

    def learn(x, reward, discount, next_xs, taken):
        best = next_xs[greedy(next_xs)]
        next_x = next_xs[taken] if settings.next_action == "taken" else best
        z, next_z = hidden_outputs(x), hidden_outputs(next_x)
        delta = reward + discount * w @ hidden_outputs(best) - w @ z
        phi = np.outer((w * (1 - z**2))[:-1], x)
        next_phi = np.outer((w * (1 - next_z**2))[:-1], next_x)
        estimate, estimate_w = (phi * g_v).sum(axis=1, keepdims=True), z @ g_w
        h = (delta - estimate) * (-2 * z[:-1] * (g_v @ x))[:, None] * phi
        v[:] += alpha_v * (delta * phi - discount * next_phi * estimate - h)
        w[:] += alpha_w * (delta * z - discount * next_z * estimate_w)
        g_v[:] += beta_v * (delta - estimate) * phi
        g_w[:] += beta_w * (delta - estimate_w) * z

    returns = []
    for episode in range(settings.episodes):
        epsilon = settings.final_exploration ** (episode / settings.episodes)
        state, x, samples = model.initial_state(), None, []
        touched[0] = False
        for t, u in enumerate(rng.random(settings.max_steps + 1)):
            xs = inputs(state)
            action = int(6 * u / epsilon) if u < epsilon else greedy(xs)
            if t:
                samples.append((x, *((10, 0) if touched[0] else (-0.01, 0.99)), xs, action))
                if settings.updates == "every_step":
                    learn(*samples[-1])
            if touched[0]:
                break
            x = xs[action]
            step(arms, state[None], actions[action][None], np.array(settings.goal), touched)
        for sample in samples if settings.updates == "after_episode" else []:
            learn(*sample)
        returns.append(sum(sample[1] for sample in samples))
    return np.array(returns), flat


@pytest.mark.parametrize("reading", [{}, {"next_action": "taken"}, {"updates": "after_episode"}])
def test_training_is_algorithm_1(reading):
    one = {"methods": ["greedy_gq"], "actions": ["discrete"], "init_scales": [0.1], "episodes": 8}
    task = {"goal": [7.0, 0.45], "max_steps": 8}
    changes = one | task | {"alpha": [0.003, 0.002], "beta": [0.1, 0.01]} | reading
    data = trained(**changes).squeeze()
    returns, weights = replay(Settings(**SMALL | changes))
    assert returns.min() < 0 < returns.max()  # both a truncation and a termination
    np.testing.assert_allclose(data.episode_return, returns, atol=1e-12)
    np.testing.assert_allclose(data.weights, weights, atol=1e-10)


@pytest.mark.parametrize(
    "reading",
    [
        {},
        {"beta": [1000, 1000], "alpha": [0.01, 0.01]},
        {"continuous_exploration": "gaussian", "discrete_exploration": "softmax"},
        {"search_start": "last_action", "search_bounds": "clipped", "updates": "after_episode"},
    ],
)
def test_a_run_does_not_depend_on_its_batch(reading):
    together = trained(range(3), **reading)
    assert together.diverged.any() == ("beta" in reading)
    xr.testing.assert_identical(together.sel(seed=[2]), trained(range(2, 3), **reading))
    for method in SMALL["methods"]:
        alone = trained(range(1, 2), methods=[method], actions=["continuous"], **reading)
        where = {"method": [method], "actions": ["continuous"], "seed": [1]}
        xr.testing.assert_identical(together.sel(where), alone)


def test_a_diverged_run_is_flagged_and_blank():
    data = trained(beta=[1000, 1000], alpha=[0.01, 0.01])
    lost, kept = data.sel({"method": "greedy_gq"}), data.sel({"method": "td"})
    assert lost.diverged.all()
    assert lost.episode_return[..., -1].isnull().all()
    assert lost.weights.isnull().all()
    assert not kept.diverged.any()


@pytest.mark.parametrize(
    "reading",
    [
        {"inputs": "raw"},
        {"action_set": "with_torques"},
        {"search_iterations": 0},
        {"search_bounds": "clipped"},
        {"search_start": "last_action"},
        {"continuous_exploration": "greedy"},
        {"continuous_exploration": "gaussian"},
        {"discrete_exploration": "softmax"},
        {"projection": "layer"},
        {"cross_block": True},
        {"biases": False},
        {"fan_in": True},
    ],
)
def test_each_reading_changes_what_is_learned(reading):
    default, other = trained(methods=["greedy_gq"]), trained(methods=["greedy_gq"], **reading)
    assert np.abs(default.weights - other.weights).max() > 1e-7


@pytest.mark.parametrize("rule", ["epsilon_greedy", "greedy"])
def test_controls_play_the_late_episodes_and_never_learn(rule):
    data = trained(methods=["untrained", "random"], continuous_exploration=rule)
    assert data.steps[..., :-2].isnull().all()
    assert data.steps[..., -2:].notnull().all()
    start = initial_weights(Seeds(BASE, range(1)).rng(0, Purpose.WEIGHTS), INPUTS, 20, 0.1)
    np.testing.assert_array_equal(data.weights[0, 0, 0, 0], start)
    np.testing.assert_array_equal(data.turn[1, :, 0], data.turn[1, :, 1])


def test_turn_is_the_bearing_of_the_arms_centre_with_whole_turns_kept():
    greedy = {"continuous_exploration": "greedy", "discrete_exploration": "greedy"}
    data = trained(range(4), methods=["untrained"], max_steps=1000, goal=[50, 50], **greedy)
    centre = data.pose.isel(corner=slice(1, -1)).mean("corner").values - [model.PIVOT_X, 0]
    bearing = np.degrees(np.arctan2(centre[..., -1, 1], centre[..., -1, 0]))
    turns = (data.turn.values[..., -1] - bearing) / 360
    np.testing.assert_allclose(turns, turns.round(), atol=1e-9)
    assert np.abs(turns).max() > 0.5


def test_late_episodes_must_exist():
    with pytest.raises(ValueError, match="late_episodes"):
        Settings(**SMALL | {"late_episodes": 6})


def test_compiled_and_interpreted_agree(tmp_path):
    settings = CONFIG | PROBE | {"methods": ["greedy_gq"], "continuous_exploration": "gaussian"}
    script = (
        "import json, sys; from neuraltd.seeds import Seeds;"
        "from neuraltd.experiments.octopus.run import Settings, run;"
        f"run(Settings(**json.loads(sys.argv[1])), Seeds({BASE}, range(2))).to_netcdf(sys.argv[2])"
    )
    command = [sys.executable, "-c", script, json.dumps(settings), tmp_path / "plain.nc"]
    subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True)
    compiled = run(Settings(**settings), Seeds(BASE, range(2)))
    xr.testing.assert_allclose(compiled, xr.load_dataset(tmp_path / "plain.nc"), atol=1e-5)
