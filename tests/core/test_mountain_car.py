"""Mountain car against Gymnasium, and Monte Carlo against values found without sampling."""

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from neuraltd.tasks import car_policies as car


@pytest.fixture
def gym_step():
    env = gymnasium.make("MountainCar-v0").unwrapped

    def step(state, action):
        env.state = tuple(state)
        terminated = env.step(int(action) + 1)[2]
        return np.array(env.state), terminated

    return step


def pushes_along(state):
    return -1 if state[1] <= 0 else 1


@pytest.mark.parametrize("draw", [car.roll_out, car.uniform_steps])
def test_steps_match_gymnasium(gym_step, draw):
    steps = draw(np.random.default_rng(0), 3000, 0.8)
    states, terminal = zip(*map(gym_step, steps.states, steps.actions, strict=True), strict=True)
    going = ~steps.reached
    assert_allclose(steps.next_states[going], np.array(states)[going], rtol=0, atol=1e-15)
    assert (np.abs(steps.next_states[~going] - [-0.5, 0]) <= [0.1, 0]).all()  # a new start
    assert_array_equal(steps.reached, terminal)
    assert_array_equal(steps.rewards, np.where(terminal, 0, -1))
    assert steps.reached.any()
    assert (steps.next_states[:, 0] == -1.2).any()  # the wall was met too


def test_a_roll_out_continues_until_the_goal_and_restarts_at_rest():
    steps = car.roll_out(np.random.default_rng(1), 1000, 1.0)
    ended = steps.reached[:-1]
    assert_array_equal(steps.states[1:], steps.next_states[:-1])
    starts = steps.states[np.r_[True, ended]]
    assert len(np.unique(starts, axis=0)) > 3
    assert (np.abs(starts[:, 0] + 0.5) <= 0.1).all()
    assert (starts[:, 1] == 0).all()
    assert_array_equal(steps.actions, [pushes_along(state) for state in steps.states])


@pytest.mark.parametrize("draw", [car.roll_out, car.uniform_steps])
def test_more_steps_extend_fewer(draw):
    few, many = (draw(np.random.default_rng(2), n, 0.4) for n in (200, 500))
    for short, long in zip(few, many, strict=True):
        assert_array_equal(short, long[:200])


def test_importance_weights_turn_behaviour_frequencies_into_the_target_policy():
    steps = car.uniform_steps(np.random.default_rng(3), 100_000, 0.4)
    weights = car.action_probabilities(steps, 0.8) / car.action_probabilities(steps, 0.4)
    leftward, actions = steps.states[:, 1] < 0, steps.actions.astype(int) + 1
    assert_allclose(np.unique(weights), [1 / 3, 2])
    for side, order in ((leftward, slice(None)), (~leftward, slice(None, None, -1))):
        plain, weighted = (np.bincount(actions[side], w) for w in (None, weights[side]))
        assert_allclose(plain[order] / side.sum(), [0.4, 0.3, 0.3], atol=0.01)
        assert_allclose(weighted[order] / side.sum(), [0.8, 0.1, 0.1], atol=0.015)


def test_deterministic_values_are_geometric_sums_of_gymnasiums_steps(gym_step):
    rng = np.random.default_rng(4)
    states = car.uniform_steps(rng, 30, 1.0).states
    expected = []
    for state in states:
        penalties, (state, done) = 0, gym_step(state, pushes_along(state))
        while not done:
            penalties, (state, done) = penalties + 1, gym_step(state, pushes_along(state))
        expected.append(-(1 - 0.99**penalties) / 0.01)
    values = car.monte_carlo_values(rng, states, 1.0, 0.99, 1, 700, restart=False)
    assert_allclose(values, expected, atol=1e-10)


@pytest.mark.parametrize("restart", [False, True])
def test_monte_carlo_matches_the_sum_over_every_sequence_of_actions(gym_step, restart):
    def exact(state, steps_left):
        total = 0.0
        for action in (-1, 0, 1) if steps_left else ():
            after, done = gym_step(state, action)
            chance = 0.8 if action == pushes_along(state) else 0.1
            from_a_start = -restart * sum(0.9**t for t in range(1, steps_left))  # far from the goal
            total += chance * (from_a_start if done else -1 + 0.9 * exact(after, steps_left - 1))
        return total

    states = np.array([[0.49, 0.002], [0.48, 0.003], [0.497, -0.0005], [-0.5, 0.0]])
    rng = np.random.default_rng(5)
    estimates = car.monte_carlo_values(rng, states, 0.8, 0.9, 100_000, 6, restart=restart)
    assert_allclose(estimates, [exact(state, 6) for state in states], atol=0.012)
