"""Rules on Gymnasium environments, and their networks saved, loaded and replayed."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
import xarray as xr
from gymnasium.wrappers import TransformObservation, TransformReward

from neuraltd import QNetwork, compare, train_greedy_gq
from neuraltd.core import arm
from neuraltd.engine.agent import Agent, Task, agent_for
from neuraltd.engine.driver import demonstrate, train
from neuraltd.seeds import Seeds
from neuraltd.storage import save
from neuraltd.tasks.q_runs import as_dataset

TD = {"rule": "td", "alpha": 0.02, "progress": False}
SEEDS = Seeds(1000, range(2))


class Aim(gym.Env):
    """One step, rewarded for an action near 3 + the observation."""

    observation_space = gym.spaces.Box(-1, 1, (1, 1))
    action_space = gym.spaces.Box(1, 5, (1,))

    def __init__(self, terminates=True):
        self.terminates = terminates

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = self.np_random.uniform(-1, 1, (1, 1)).astype(np.float32)
        self.over = False
        return self.state, {}

    def step(self, action):
        assert self.action_space.contains(action)
        assert not self.over
        self.over = True
        reward = 1 - abs(action[0] - 3 - self.state[0, 0])
        return self.state, reward, self.terminates, not self.terminates, {}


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


def test_the_defaults_learn_whatever_the_units():
    plain = gym.make("neuraltd/TwoState-v0")
    space = gym.spaces.Box(-np.inf, np.inf, (1,), np.float64)
    runs = []
    for size in 1, 2.0**-30:  # a power of two changes no rounding
        env = TransformObservation(plain, lambda state, size=size: state / size, space)
        env = TransformReward(env, lambda reward, size=size: reward * size)
        runs.append(train_greedy_gq(env, episodes=40, seed=1000, progress=False))
        value = QNetwork.from_run(runs[-1])([2 / size], 1) / size
        assert 100 < value < 260  # the optimum is 200
    assert runs[0].episode_return[-5:].mean() > 190
    np.testing.assert_array_equal(runs[0].episode_return, runs[1].episode_return * 2.0**30)


def test_the_papers_settings_select_the_papers_algorithm():
    def trained(**options):
        return train_greedy_gq("neuraltd/TwoState-v0", episodes=2, progress=False, **options)

    paper = trained(rule="greedy_gq")
    assert paper.identical(trained(alpha=(1e-4, 1e-4), beta=(0.1, 1e-4)))
    assert not paper.equals(trained())
    xr.testing.assert_allclose(trained(beta=0).final_weights, trained(rule="td").final_weights)


def test_discrete_observations_are_one_hot(tmp_path):
    space = gym.spaces.Discrete(2, start=1)
    env = TransformObservation(gym.make("neuraltd/TwoState-v0"), lambda s: int(s[0]), space)
    QNetwork.from_run(train_greedy_gq(env, episodes=30, progress=False)).save(tmp_path / "q.nc")
    network = QNetwork.load(tmp_path / "q.nc")
    assert (network.act(1), network.act(2), len(network.shift)) == (0, 1, 2)
    assert network.replay(env).episode_return == 200
    with pytest.raises(ValueError, match="observation must be whole, from 1 to 2"):
        network.act(0)


@pytest.mark.parametrize("name", ["Aim", "neuraltd/TwoState-v0"])
def test_each_of_several_seeds_gives_what_it_would_alone(name):
    env, seeds = Aim() if name == "Aim" else gym.make(name, max_episode_steps=7), [4, *range(9, 18)]
    together = train_greedy_gq(env, episodes=20, seed=seeds, progress=False)
    assert (together.steps == (1 if name == "Aim" else 7)).all()
    for seed in 4, 17:
        alone = train_greedy_gq(env, episodes=20, seed=seed, progress=False)
        xr.testing.assert_equal(together.sel(seed=seed, drop=True), alone)
    np.testing.assert_array_equal(QNetwork.from_run(together, seed=17).weights, alone.final_weights)


def test_compare_pairs_a_users_rule_with_ours():
    def mine(t, *, rate=0.5):
        return rate * t.delta * t.phi

    methods, own = ["td", mine, "greedy_gq"], {"mine": {"rate": 0.01}}
    runs = compare(
        "two_state", methods, parameters=own, alpha=0.01, seeds=3, episodes=4, progress=False
    )
    assert runs.episode_return.sizes == {"algorithm": 3, "seed": 3, "episode": 4}
    td, users, greedy_gq = runs.final_weights.sel(algorithm=["td", "mine", "greedy_gq"]).values
    np.testing.assert_array_equal(td, users)
    assert (td != greedy_gq).any()
    with pytest.raises(ValueError, match="each key of parameters"):
        compare("two_state", ["td"], parameters=own)
    with pytest.raises(ValueError, match="alhpa is neither"):
        compare("two_state", ["td"], alhpa=0.1)


def test_divergence_warns_counts_in_a_mean_and_leaves_no_network():
    with pytest.warns(RuntimeWarning, match="diverged"):
        run = train_greedy_gq("neuraltd/TwoState-v0", rule="greedy_gq", beta=100, progress=False)
    assert run.diverged
    assert run.episode_return.mean() == -np.inf
    with pytest.raises(ValueError, match="diverged"):
        QNetwork.from_run(run)


@pytest.mark.parametrize("actions", ["continuous", "discrete"])
def test_an_arm_network_replays_the_drivers_greedy_episode(actions):
    six, (shift, gain, _) = arm.discrete_actions("muscles"), arm.input_scaling(True)
    task = Task("octopus", 2, 40, 0.99, six, actions == "continuous")
    rates = {"alpha": 1e-4, "beta": 1e-4}
    agents = {
        "scaled": Agent("greedy_gq", rates, shift=shift, gain=gain, choices=2 * six - 1),
        "raw": Agent("greedy_gq", rates, choices=six, action_low=0.0, search_start="last_action"),
        "default": agent_for("normalised_gq", choices=2 * six - 1),
        "random": Agent(None, choices=six, exploration="random"),
    }
    runs = train(task, list(agents.values()), SEEDS)
    data = as_dataset(runs, SEEDS, {"algorithm": (list(agents), "method")})
    env = gym.make("neuraltd/OctopusArm-v0", actions=actions, max_steps=40)
    for name, (_, (states, _)) in zip(
        list(agents)[:3], demonstrate(task, runs, SEEDS), strict=False
    ):
        episode = QNetwork.from_run(data, algorithm=name, seed=1).replay(env)
        np.testing.assert_array_equal(episode.observation, states[1:])
    with pytest.raises(ValueError, match="no network"):
        QNetwork.from_run(data, algorithm="random", seed=1)


def test_a_network_gives_the_q_of_its_weights_as_they_are_now():
    centred = Agent("td", {"alpha": 0.01}, shift=1.5, gain=2, choices=[-1, 1])
    runs = train(Task("two_state", 2, 10, 0.9), [centred], SEEDS)
    data = as_dataset(runs, SEEDS, {"algorithm": (["td"], "method")})
    network = QNetwork.from_run(data, seed=1)
    v, w = np.split(network.weights, [60])
    for state, action in np.ndindex(2, 2):
        z = np.tanh(v.reshape(20, 3) @ [2 * state - 1, 2 * action - 1, 1])
        assert network([state + 1], action) == pytest.approx(w[:-1] @ z + w[-1], abs=1e-12)
        network.weights[:] *= -1.5
    assert (data.final_weights == runs.weights).all()
    assert (network.weights != runs.weights[0, 1]).all()
    with pytest.raises(ValueError, match="seed"):
        QNetwork.from_run(data, algorithm="td")


def test_threads_can_share_a_network():
    network = QNetwork.from_run(train_greedy_gq(Aim(), episodes=50, progress=False))
    states = np.linspace(-1, 1, 1500).reshape(-1, 1, 1)

    def answer(state):
        return network(state, network.act(state))

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(answer, states)) == list(map(answer, states))


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda data: data.drop_vars("input_gain"), "lacks the variable input_gain"),
        (lambda data: data.assign_attrs(kind="other"), "attribute kind"),
        (lambda data: data.assign(network='{"hidden": 20}'), "observation_shape"),
        (lambda data: data.isel(weight=slice(5)), "final_weights must have shape"),
    ],
)
def test_a_saved_network_with_a_missing_part_gets_one_line(damage, named, tmp_path):
    network = QNetwork.from_run(train_greedy_gq(Aim(), episodes=1, progress=False))
    save(damage(network.to_dataset()), tmp_path / "q.nc")
    with pytest.raises(ValueError, match=f"^[^\n]*{named}[^\n]*$"):
        QNetwork.load(tmp_path / "q.nc")


def changed(**parts):
    env = Aim()
    vars(env).update(parts)
    return env


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"env": "Cartpole"}, "env must be"),
        ({"env": changed(observation_space=gym.spaces.MultiBinary(3))}, "Discrete observations"),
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
        ({"rule": "sarsa"}, "not among the rules"),
        ({"rule": "td", "beta": 0.1}, "beta is neither"),
        ({"rule": lambda t, *, rate: rate * t.phi}, "needs a value for its parameter rate"),
        ({"seed": [1, 1]}, "none twice"),
        ({"seed": 0.5}, "seed"),
        ({"scale_rewards": "no"}, "scale_rewards"),
        ({"radius": [[1]], "scale_observations": True}, "either"),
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
