"""Cartpole and policy iteration against Gymnasium."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from numpy.testing import assert_allclose, assert_array_equal

from neuraltd.core.environments import environment
from neuraltd.core.environments.cartpole import cartpole
from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import Optimiser
from neuraltd.tasks.policy_iteration import Schedule, Streams, Task, iterate_policy

NETWORK = Network((5, 10, 10, 1))
NEWTON = Optimiser("newton_full", step=0.01)
TERMINAL = Schedule(
    sweeps=2,
    samples=300,
    iterations=5,
    discount=0.9,
    epsilon=0.5,
    restart=False,
    next_action="greedy",
    random_first=False,
    time_limit=200,
    test_episodes=3,
    test_steps=200,
)
SCRIPT = replace(
    TERMINAL, restart=True, next_action="behaviour", random_first=True, time_limit=None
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
    schedule = replace(TERMINAL, sweeps=40, iterations=25)
    return iterate_policy("cartpole", NETWORK, start(), NEWTON, schedule, streams())


def test_steps_match_gymnasium():
    rng, failures = np.random.default_rng(0), 0
    for state in rng.uniform(-1, 1, (500, 4)) * [2.6, 3, 0.23, 3]:
        action = int(rng.integers(2))
        expected, reward, failed = gym_step(state, action)
        after, *outcome = cartpole(state, cartpole.actions[action])
        assert outcome == [reward, failed]
        assert_allclose(after, expected, atol=1e-14)
        failures += failed
    assert 50 < failures < 450


def test_terminal_falls_give_episodes_with_greedy_successors():
    weights, task = start(1), Task("cartpole", NETWORK, replace(TERMINAL, time_limit=15))
    batch = task.collect(weights, streams(), 0.5)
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


def test_the_scripts_protocol_is_one_unbroken_roll_out():
    batch = Task("cartpole", NETWORK, SCRIPT).collect(start(1), streams(), 0.5)
    assert_array_equal(batch.next_states[:-1], batch.states[1:])
    assert_array_equal(batch.discounts, 0.9)
    for pair, next_pair, reward in zip(*batch[:3], strict=True):
        state, gym_reward, failed = gym_step(pair[:4], pair[4])
        assert reward == gym_reward
        if failed:
            assert np.abs(next_pair[:4]).max() <= 0.05
        else:
            assert_allclose(next_pair[:4], state, atol=1e-14)
    assert batch.rewards.sum() < -5


@pytest.mark.parametrize("epsilon", [0.0, 0.5, 1.0])
def test_exploration_leaves_the_greedy_action_half_as_often_as_epsilon(epsilon):
    weights, task = start(1), Task("cartpole", NETWORK, replace(SCRIPT, samples=2000))
    pairs = task.collect(weights, streams(), epsilon).states
    others = np.mean([pair[4] != greedy(weights, pair[:4]) for pair in pairs])
    assert others == pytest.approx(epsilon / 2, rel=0.15)


def test_only_the_first_sweep_is_random():
    def weights_after(sweeps, **changes):
        schedule = replace(SCRIPT, sweeps=sweeps, **changes)
        return iterate_policy(
            "cartpole", NETWORK, start(), NEWTON, schedule, streams()
        ).final_weights

    random = {"epsilon": 1.0, "random_first": False}
    assert_array_equal(weights_after(1), weights_after(1, **random))
    assert (weights_after(2) != weights_after(2, **random)).any()


def test_greedy_episodes_last_as_long_as_in_gymnasium(trained):
    for weights in (start(1), trained.final_weights):
        lengths, returns = [], []
        for state in cartpole.starts(np.random.default_rng(5), 21):
            length, failed = 0, False
            while not failed and length < 60:
                state, _, failed = gym_step(state, greedy(weights, state))
                length += 1
            lengths.append(length)
            returns.append(-(0.9 ** (length - 1)) * failed)
        task = Task("cartpole", NETWORK, replace(TERMINAL, test_episodes=21, test_steps=60))
        scores = task.test(weights, np.random.default_rng(5))
        assert scores == pytest.approx((np.mean(lengths), np.mean(returns)))


@environment(starts=lambda rng, count: np.zeros((count, 1)), actions=[-1, 0, 1], step_limit=50)
def corridor(state, action, *, goal=3.0):
    position = np.maximum(state[0] + action[0], 0.0)
    return (position,), 1.0 * (position >= goal), position >= goal


@pytest.mark.parametrize(("restart", "rewarded"), [(False, [1]), (True, [1, 3, 5])])
def test_a_users_environment_with_three_actions_is_solved(restart, rewarded):
    network, schedule = (
        Network((2, 10, 1)),
        replace(TERMINAL, sweeps=10, test_every=4, test_steps=7),
    )
    weights = network.initial_weights(np.random.default_rng(0), 1.0)
    optimiser, schedule = Optimiser("levenberg_marquardt"), replace(schedule, restart=restart)
    run = iterate_policy(corridor, network, weights, optimiser, schedule, streams(), {"goal": 2})
    assert_array_equal(run.sweeps, [0, 4, 8, 10])
    assert run.episode_length[-1] == 2
    assert run.discounted_reward[-1] == pytest.approx(sum(0.9**t for t in rewarded))


def test_policy_iteration_learns_to_balance(trained):
    assert trained.episode_length[0] < 30
    assert trained.episode_length[-10:].mean() > 80
    assert (np.diff(trained.arithmetic) > 0).all()


def test_a_diverged_run_is_nan_from_then_on():
    optimiser, schedule = Optimiser("gradient_semi", step=1000.0), replace(TERMINAL, iterations=50)
    outcome = iterate_policy("cartpole", NETWORK, start(), optimiser, schedule, streams())
    assert outcome.diverged
    assert np.isnan(outcome.episode_length).tolist() == [False, True, True]


def short_run():
    schedule = replace(SCRIPT, samples=30, iterations=2, test_steps=20)
    outcome = iterate_policy("cartpole", NETWORK, start(), NEWTON, schedule, streams())
    return np.concatenate([outcome.discounted_reward, outcome.final_weights])


def test_plain_python_agrees(tmp_path):
    saved, plain = tmp_path / "run.npy", os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, __file__, saved], env=plain, check=True)
    assert_allclose(np.load(saved), short_run(), rtol=1e-6, atol=1e-8)


if __name__ == "__main__":
    np.save(sys.argv[1], short_run())
