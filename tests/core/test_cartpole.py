"""Cartpole and its policy iteration against Gymnasium."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from numpy.testing import assert_allclose, assert_array_equal

from neuraltd.core.environments import cartpole
from neuraltd.engine.mlp import Network
from neuraltd.engine.policy_iteration import Player, Schedule, Streams, iterate_policy
from neuraltd.engine.td_minimisation import Optimiser

NETWORK = Network((5, 10, 10, 1))
SCHEDULE = Schedule(
    sweeps=2, samples=300, iterations=5, discount=0.9, epsilon=0.5, horizon=200, test_episodes=3
)
GYM = CartPoleEnv(sutton_barto_reward=True)


def streams():
    return Streams(*np.random.default_rng(0).spawn(3))


def start(seed=0):
    return NETWORK.initial_weights(np.random.default_rng(seed), 1.0)


def gym_step(state, action):
    GYM.reset(seed=0)
    GYM.state = np.array(state)
    _, reward, failed, _, _ = GYM.step(int(action))
    return GYM.state, reward, failed


def greedy(weights, state):
    return np.argmax(NETWORK.values(weights, [[*state, 0], [*state, 1]]))


@pytest.fixture(scope="module")
def trained():
    schedule = replace(SCHEDULE, sweeps=40, iterations=25)
    return iterate_policy(NETWORK, start(), Optimiser(True, True, 0.01), schedule, streams())


def test_steps_match_gymnasium():
    rng, failures = np.random.default_rng(0), 0
    for state in rng.uniform(-1, 1, (500, 4)) * [2.6, 3, 0.23, 3]:
        action = int(rng.integers(2))
        expected, reward, failed = gym_step(state, action)
        assert cartpole.step(state, action) == (reward, failed)
        assert_allclose(state, expected, atol=1e-14)
        failures += failed
    assert 50 < failures < 450


def test_collected_transitions_are_episodes_with_greedy_successors():
    weights = start(1)
    batch = Player(NETWORK, replace(SCHEDULE, horizon=15)).collect(weights, streams())
    age, endings = 0, set()
    for t, (pair, next_pair, reward, discount) in enumerate(zip(*batch[:4], strict=True)):
        if age:
            assert_array_equal(pair[:4], batch.next_states[t - 1, :4])
        else:
            assert np.abs(pair[:4]).max() <= 0.05
        state, gym_reward, failed = gym_step(pair[:4], pair[4])
        assert_allclose(next_pair, [*state, greedy(weights, state)], atol=1e-14)
        assert (reward, discount) == (gym_reward, 0.0 if failed else 0.9)
        age += 1
        if failed or age == 15:
            age = 0
            endings.add(failed)
    assert endings == {True, False}


@pytest.mark.parametrize("epsilon", [0.0, 0.5, 1.0])
def test_exploration_leaves_the_greedy_action_half_as_often_as_epsilon(epsilon):
    weights, player = start(1), Player(NETWORK, replace(SCHEDULE, samples=2000, epsilon=epsilon))
    pairs = player.collect(weights, streams()).states
    others = np.mean([pair[4] != greedy(weights, pair[:4]) for pair in pairs])
    assert others == pytest.approx(epsilon / 2, rel=0.15)


def test_greedy_episodes_last_as_long_as_in_gymnasium(trained):
    for weights in (start(1), trained.final_weights):
        lengths = []
        for state in cartpole.starts(np.random.default_rng(5), 11):
            length, failed = 0, False
            while not failed and length < 60:
                state, _, failed = gym_step(state, greedy(weights, state))
                length += 1
            lengths.append(length)
        player = Player(NETWORK, replace(SCHEDULE, test_episodes=11, horizon=60))
        assert player.test(weights, np.random.default_rng(5)) == pytest.approx(np.mean(lengths))


def test_policy_iteration_learns_to_balance(trained):
    assert trained.episode_length[0] < 30
    assert trained.episode_length[-10:].mean() > 80


def test_a_diverged_run_is_nan_from_then_on():
    optimiser = Optimiser(False, False, 1000.0)
    outcome = iterate_policy(
        NETWORK, start(), optimiser, replace(SCHEDULE, iterations=50), streams()
    )
    assert outcome.diverged
    assert np.isnan(outcome.episode_length).tolist() == [False, True, True]


def short_run():
    schedule = replace(SCHEDULE, samples=30, iterations=1, horizon=20)
    outcome = iterate_policy(NETWORK, start(), Optimiser(True, True, 0.01), schedule, streams())
    return np.concatenate([outcome.episode_length, outcome.final_weights])


def test_plain_python_agrees(tmp_path):
    saved, plain = tmp_path / "run.npy", os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, __file__, saved], env=plain, check=True)
    assert_allclose(np.load(saved), short_run(), rtol=1e-8, atol=1e-10)


if __name__ == "__main__":
    np.save(sys.argv[1], short_run())
