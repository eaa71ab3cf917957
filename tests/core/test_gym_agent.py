"""Greedy-GQ on Gymnasium environments, and its networks saved, loaded and replayed."""

import pickle
from importlib import import_module
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import xarray as xr
import yaml

from neuraltd import QNetwork, train_greedy_gq
from neuraltd.core.environments.octopus_model import outline
from neuraltd.seeds import Seeds

CONFIG = yaml.safe_load((Path(__file__).parents[2] / "config.yaml").read_text("utf-8"))
TD = {"alpha": 0.02, "beta": 0, "progress": False}


class Aim(gym.Env):
    """One step, rewarded for an action near 3 + the observation."""

    observation_space = gym.spaces.Box(-1, 1, (1, 1))
    action_space = gym.spaces.Box(1, 5, (1,))

    def __init__(self, terminates=True):
        self.terminates = terminates

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = self.np_random.uniform(-1, 1, (1, 1)).astype(np.float32)
        return self.state, {}

    def step(self, action):
        assert self.action_space.contains(action)
        reward = 1 - abs(action[0] - 3 - self.state[0, 0])
        return self.state, reward, self.terminates, not self.terminates, {}


def workflow_runs(name, **changes):
    module = import_module(f"neuraltd.experiments.{name}.run")
    settings = module.Settings(**CONFIG[name] | changes)
    runs = module.run(settings, Seeds(1000, range(2)))
    return runs.assign_attrs(settings=settings.model_dump_json())


@pytest.mark.parametrize(("terminates", "best_q"), [(True, 1), (False, 2)])
def test_it_learns_a_continuous_action_and_bootstraps_only_truncations(terminates, best_q):
    run = train_greedy_gq(
        Aim(terminates), episodes=6000, discount=0.5, init_scale=2, final_exploration=0.5, **TD
    )
    network = QNetwork.from_run(run)
    for state in -0.6, 0.0, 0.6:
        assert network.act([[state]]) == pytest.approx(3 + state, abs=0.3)
        assert network([[state]], [3 + state]) == pytest.approx(best_q, abs=0.4)


def test_it_learns_the_two_state_model_with_a_progress_bar(capsys):
    env = gym.make("neuraltd/TwoState-v0")
    run = train_greedy_gq(env, episodes=60, discount=0.9, **TD | {"progress": True})
    assert "60/60" in capsys.readouterr().err
    assert (run.steps == 100).all()
    assert QNetwork.from_run(run).replay(env).episode_return == 200


@pytest.mark.parametrize("name", ["Aim", "neuraltd/TwoState-v0"])
def test_runs_repeat_and_networks_survive_saving(name, tmp_path):
    env = Aim() if name == "Aim" else gym.make(name)
    run = train_greedy_gq(env, episodes=3, progress=False)
    xr.testing.assert_identical(run, train_greedy_gq(env, episodes=3, progress=False))
    assert not run.equals(train_greedy_gq(env, episodes=3, seed=1, progress=False))
    network = QNetwork.from_run(run)
    expected = network.replay(env, seed=0)
    network.save(tmp_path / "q.nc")
    for copy in QNetwork.load(tmp_path / "q.nc"), pickle.loads(pickle.dumps(network)):
        xr.testing.assert_identical(copy.replay(env, seed=0), expected)


def test_divergence_warns_and_leaves_no_network():
    with pytest.warns(RuntimeWarning, match="diverged"):
        run = train_greedy_gq(gym.make("neuraltd/TwoState-v0"), beta=100, progress=False)
    assert run.diverged
    assert run.episode_return[-1].isnull()
    with pytest.raises(ValueError, match="diverged"):
        QNetwork.from_run(run)


@pytest.mark.parametrize("actions", ["continuous", "discrete"])
@pytest.mark.parametrize("reading", [{}, {"inputs": "raw", "search_start": "last_action"}])
def test_a_workflow_arm_network_replays_its_stored_poses(actions, reading):
    runs = workflow_runs("octopus", episodes=2, late_episodes=1, max_steps=40, frames=41, **reading)
    which = {"method": "greedy_gq", "actions": actions, "init_scale": 0.5, "seed": 1}
    env = gym.make("neuraltd/OctopusArm-v0", actions=actions, max_steps=40)
    episode = QNetwork.from_run(runs, **which).replay(env)
    poses = outline(episode.observation.values)
    np.testing.assert_array_equal(poses, runs.pose.sel(which)[1:])
    with pytest.raises(ValueError, match="no network"):
        QNetwork.from_run(runs, **which | {"method": "random"})


@pytest.mark.parametrize(("method", "codes"), [("td", (1, 2)), ("td_centred_inputs", (-1, 1))])
def test_a_workflow_two_state_network_gives_its_q(method, codes):
    runs = workflow_runs("two_state", episodes=2)
    network = QNetwork.from_run(runs, method=method, seed=1)
    v, w = np.split(runs.weights.sel({"method": method, "seed": 1}).values, [60])
    for state, action in np.ndindex(2, 2):
        z = np.tanh(v.reshape(20, 3) @ [codes[state], codes[action], 1])
        assert network([state + 1], action) == pytest.approx(w[:-1] @ z + w[-1], abs=1e-12)
    with pytest.raises(ValueError, match="linear"):
        QNetwork.from_run(runs, method="linear_greedy_gq", seed=1)
    with pytest.raises(ValueError, match="seed"):
        QNetwork.from_run(runs, method=method)


def changed(**parts):
    env = Aim()
    vars(env).update(parts)
    return env


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"env": "CartPole-v1"}, "env must be"),
        ({"env": changed(observation_space=gym.spaces.Discrete(3))}, "Box observations"),
        ({"env": changed(action_space=gym.spaces.MultiBinary(2))}, "Box or Discrete"),
        ({"env": changed(action_space=gym.spaces.Box(0, np.inf))}, "finite bounds"),
        ({"env": changed(step=lambda _: ([[np.nan]], 0, True, False, {}))}, "env's observation"),
        ({"env": changed(step=lambda _: ([[0]], np.nan, True, False, {}))}, "env's reward"),
        ({"exploration": "softmax"}, "exploration"),
        ({"alpha": [1, 2, 3]}, "alpha"),
        ({"beta": -1}, "beta"),
        ({"radius": [[0]]}, "radius"),
        ({"centre": [0, 0]}, "centre"),
        ({"episodes": 0}, "episodes"),
    ],
)
def test_a_bad_argument_is_named(arguments, named):
    with pytest.raises(ValueError, match=named):
        train_greedy_gq(**{"env": Aim(), "progress": False} | arguments)


def test_a_network_refuses_what_it_was_not_made_for():
    network = QNetwork.from_run(train_greedy_gq(Aim(), episodes=1, progress=False))
    with pytest.raises(ValueError, match="env must have"):
        network.replay(gym.make("CartPole-v1"))
    with pytest.raises(ValueError, match="observation"):
        network.act([0, 0])
    with pytest.raises(ValueError, match="action"):
        network([[0]], np.nan)
    with pytest.raises(ValueError, match="runs must"):
        QNetwork.from_run(xr.Dataset())
