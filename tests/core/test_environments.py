"""The small environments against Gymnasium and their definitions, plain and compiled."""

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from neuraltd.core.environments import environment
from neuraltd.core.environments.baird import baird, exact_values, rewards, transition_matrix
from neuraltd.core.environments.cartpole import cartpole
from neuraltd.core.environments.mountain_car import mountain_car
from neuraltd.core.environments.two_state import two_state
from neuraltd.engine.environments import parameters, step_all, stepper
from neuraltd.errors import UserError


@pytest.mark.parametrize(
    ("ours", "name", "options", "given", "low", "high"),
    [
        (cartpole, "CartPole-v1", {"sutton_barto_reward": True}, {}, [-2.6, -3, -0.23, -3], None),
        (mountain_car, "MountainCar-v0", {}, {"goal_reward": -1}, [-1.2, -0.07], [0.5, 0.07]),
    ],
)
def test_steps_match_gymnasium_in_every_way_of_calling(ours, name, options, given, low, high):
    rng, theirs = np.random.default_rng(0), gymnasium.make(name, **options).unwrapped
    states = rng.uniform(low, high or np.negative(low), (1001, len(low)))
    chosen = rng.integers(len(ours.actions), size=len(states))
    actions = ours.actions[chosen]
    after, reward, ended = step_all(ours, states, actions, **given)
    assert 10 < ended.sum() < 900

    plain = ours(states.T, actions.T, **given)
    assert_allclose(np.transpose(plain[0]), after, rtol=0, atol=1e-14)
    assert_array_equal(plain[1:], [reward, ended])
    step, values = stepper(ours), parameters(ours, **given)
    for n, state in enumerate(states):
        theirs.reset(seed=0)
        theirs.state = state.copy()
        assert theirs.step(int(chosen[n]))[1:3] == (reward[n], ended[n])
        assert_allclose(after[n], theirs.state, rtol=0, atol=1e-14)
        assert step(state, actions[n], 0.0, values) == (reward[n], ended[n])
        assert_array_equal(state, after[n])


def test_the_two_state_model_is_the_papers():
    after, reward, ended = step_all(two_state, [1, 1, 2, 2], [1, 2, 1, 2])
    assert_array_equal([after[:, 0], reward, ended], [[2, 1, 1, 2], [2, 1, 1, 2], [0] * 4])
    assert set(two_state.starts(np.random.default_rng(0), 20).ravel()) == {1, 2}


@pytest.mark.parametrize("stay", [0.0, 0.94, 1.0])
def test_the_star_follows_its_chain_and_has_its_values(stay):
    draws, chain = (np.arange(600) + 0.5) / 600, transition_matrix(stay)
    for state in range(7):
        after, reward, _ = step_all(baird, [state] * 600, [0] * 600, draws, stay=stay)
        assert_allclose(np.bincount(after[:, 0].astype(int), minlength=7) / 600, chain[state])
        assert_array_equal(reward, rewards()[state])
    assert_allclose(exact_values(0.9, stay), np.linalg.solve(np.eye(7) - 0.9 * chain, rewards()))


def origin(rng, count):
    return np.zeros((count, 2))


def walk(state, action, draw, *, wind):
    x, y = state
    return (y, x + action[0] + wind * draw), -(x**2), abs(y) > 1


def test_a_users_environment_compiles():
    mine = environment(starts=origin, bounds=(-1, 1), step_limit=9)(walk)
    after, reward, ended = step_all(mine, [[3, 0], [0, 2]], [1, -1], [0.5, 0.25], wind=4)
    assert (after.tolist(), reward.tolist()) == ([[0, 6], [2, 0]], [-9, 0])
    assert ended.tolist() == [False, True]
    with pytest.raises(UserError, match="wind"):
        step_all(mine, [[0, 0]], [0], [0])
    with pytest.raises(UserError, match="wnd"):
        parameters(mine, wind=1, wnd=1)
    with pytest.raises(UserError, match="draw"):
        step_all(mine, [[0, 0]], [0], wind=1)


def test_a_faulty_environment_is_named():
    declare = environment(starts=origin, actions=[0], step_limit=9)
    with pytest.raises(UserError, match="2 numbers"):
        step_all(declare(lambda state, action: ((state[0],), 0, False)), [[0, 0]], [0])
    with pytest.raises(UserError, match="as a tuple"):
        stepper(declare(lambda state, action: (state[0] + action[0], 0, False)))
    with pytest.raises(UserError, match="must take"):
        declare(lambda state: state)
    with pytest.raises(UserError, match="@environment"):
        stepper(origin)
    with pytest.raises(UserError, match="one in each row"):
        environment(starts=lambda rng, count: [0, 0], actions=[0], step_limit=9)(walk)
