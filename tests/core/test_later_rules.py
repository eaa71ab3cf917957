"""The later rules, against values worked by hand and against the objective that they descend."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

from neuraltd.core.rules import Transition
from neuraltd.core.rules.greedy_gq_lambda import greedy_gq_lambda
from neuraltd.core.rules.maei import maei
from neuraltd.core.rules.normalised_gq import normalised_gq
from neuraltd.core.rules.qrc import qrc
from neuraltd.engine.agent import Agent, Task
from neuraltd.engine.driver import train
from neuraltd.seeds import Purpose, Seeds

# One hidden unit with the weights v = (ln 3 / 2, 0) and w = (4, 0), each with its bias last.
# At x = 1, z = 1/2, Q = 2 and φ = (3, 3, 1/2, 1). At x′ = 0, z = Q = 0 and φ′ = (0, 4, 0, 1).
# With a reward of 5 and γ = 1/2, δ = 3.
THETA = np.array([np.log(3) / 2, 0, 4, 0])
T = Transition.of(THETA, 1, np.array([1.0, 1]), 5.0, 0.5, np.array([0.0, 1]))
# φᵀg = 2. As xᵀg_v = 1/3, ∇²Q·g is −3 · 1/3 + 3/4 · 4 = 2 at each v, and 3/4 · 1/3 at w.
G = np.array([1 / 3, 0, 4, -1])
OLD_TRACE, ZEROS = np.array([3.0, -3, 0.5, 1]), np.zeros(4)  # then e = (6, 0, 1, 2) and eᵀg = 4


def test_maei_by_hand():
    step, g = maei(T, G, alpha=0.1, beta=0.01)
    # δφ = (9, 9, 1.5, 3), the correction is (0, 4, 0, 1), and h = (3 − 2)(2, 2, 1/4, 0).
    assert_allclose(step, [0.7, 0.3, 0.125, 0.2])
    assert_allclose(g - G, [0.03, 0.03, 0.005, 0.01])


def test_qrc_by_hand():
    step, g = qrc(T, np.array([0.0, 0, 4, -1]), alpha=0.1, penalty=2.0)
    # The head gives 4/2 − 1 = 1, so the correction is (0, 2, 0, 1/2).
    assert_allclose(step, [0.9, 0.7, 0.15, 0.25])
    # It moves by 0.1 · ((3 − 1)(1/2, 1) − 2 · (4, −1)).
    assert_allclose(g, [0, 0, 3.3, -0.6])


def test_greedy_gq_lambda_by_hand():
    old_d = np.array([1.0, 0, 0.75, 0])
    step, g, e, d = greedy_gq_lambda(T, G, OLD_TRACE, old_d, alpha=0.1, beta=0.01, lam=0.75)
    # δe = (18, 0, 3, 6), the correction is (0, 2, 0, 1/2), and h = 3 (3, 2, 1, 0) − (4, 4, 1/2, 0).
    assert_allclose(step, [1.3, -0.4, 0.05, 0.55])
    assert_allclose(g - G, [0.12, -0.06, 0.02, 0.04])
    assert_allclose([e, d], 0.375 * np.array([[6, 0, 1, 2], [3, 2, 1, 0]]), atol=1e-14)


def test_normalised_gq_by_hand():
    old_square = np.array([0.0, 20, 45, 2.25])
    parameters = {"alpha": 0.1, "beta": 0.2025, "lam": 0.75, "output_share": 0.5}
    step, g, e, square = normalised_gq(
        replace(T, count=9.0), G, OLD_TRACE, old_square, forgetting=0.25, **parameters
    )
    # The direction is (18, −2, 3, 5.5), and has a quarter of the weight in the mean square.
    assert_allclose(square, [81, 16, 36, 9.25])
    # Both units have two inputs.
    assert_allclose(step, [0.05 * 2, 0.05 * -0.5, 0.025 * 0.5, 0.025 * 5.5 / 9.25**0.5])
    # 1 + ‖φ‖² = 20.25, and δe − (φᵀg)φ − g = (12 − 1/3, −6, −2, 5).
    assert_allclose(g - G, [0.35 / 3, -0.06, -0.02, 0.05])
    assert_allclose(e, [2.25, 0, 0.375, 0.75], atol=1e-14)


@pytest.mark.parametrize("size", [1e-3, 1, 1e6])
def test_the_first_normalised_step_does_not_depend_on_the_size_of_the_error(size):
    step, *_ = normalised_gq(replace(T, delta=-size), ZEROS, ZEROS, ZEROS)
    assert_allclose(step, [-0.01, -0.01, -0.002, -0.002])


@pytest.mark.parametrize("cut", ["first", "explored"])
def test_a_cut_trace_leaves_maeis_form(cut):
    t = replace(T, next_explored=1.0, **{cut: 1.0})
    step, g, *_ = greedy_gq_lambda(t, G, OLD_TRACE, OLD_TRACE, alpha=0.1, beta=0.01)
    assert_allclose([step, g], maei(T, G, alpha=0.1, beta=0.01))


def slopes(function, at):
    """Central differences."""
    return np.array([function(at + d) - function(at - d) for d in 1e-4 * np.eye(len(at))]) / 2e-4


@pytest.mark.parametrize("lam", [0.0, 0.7])
def test_greedy_gq_lambda_follows_the_gradient_of_the_projected_error(lam):
    """The projected error is the maximum over g of L = Σ δ^λ φᵀg − (φᵀg)² / 2.

    Over an episode with fixed weights, g must move by ∂L/∂g, and θ by ∂L/∂g − ∂L/∂θ.
    """
    rng = np.random.default_rng(0)
    theta, g, rewards = rng.normal(size=9), rng.normal(size=9), rng.normal(size=5)
    greedy = np.column_stack([rng.normal(size=(6, 2)), np.ones(6)])
    explored, discounts = np.array([0.0, 0, 0, 1, 0, 0]), [0.9, 0.9, 0.9, 0.9, 0.0]
    taken = greedy + np.outer(explored, [0, 1, 0])

    def q(theta, x):
        return np.tanh(theta[:6].reshape(2, 3) @ x) @ theta[6:8] + theta[8]

    def objective(theta, g):
        total = target = 0.0
        for k in reversed(range(5)):
            go_on = lam * (1 - explored[k + 1])
            ahead = go_on * target + (1 - go_on) * q(theta, greedy[k + 1])
            target = rewards[k] + discounts[k] * ahead
            estimate = q(theta + 1e-20j * g, taken[k]).imag * 1e20  # φᵀg, by a complex step
            total += (target - q(theta, taken[k])) * estimate - estimate**2 / 2
        return total

    e = d = moved = moved_g = np.zeros(9)
    for k in range(5):
        flags = {"explored": explored[k], "next_explored": explored[k + 1]}
        t = Transition.of(theta, 2, taken[k], rewards[k], discounts[k], greedy[k + 1], **flags)
        step, new_g, e, d = greedy_gq_lambda(t, g, e, d, alpha=1.0, beta=1.0, lam=lam)
        moved, moved_g = moved + step, moved_g + new_g - g
        if lam == 0:
            assert_allclose([step, new_g], maei(t, g, alpha=1.0, beta=1.0))
    along_g = slopes(lambda g: objective(theta, g), g)
    assert_allclose(moved_g, along_g, atol=1e-5)
    assert_allclose(moved, along_g - slopes(lambda theta: objective(theta, g), theta), atol=1e-5)


@pytest.mark.parametrize(
    ("rule", "states"), [(maei, 1), (qrc, 1), (greedy_gq_lambda, 3), (normalised_gq, 3)]
)
def test_the_engine_runs_each_rule_as_numpy_does(rule, states):
    """Three episodes of random actions on the two-state model."""
    theta, seeds = np.random.default_rng(0).uniform(-0.5, 0.5, 81), Seeds(1000, range(1))
    sizes = {"alpha": 0.02} | ({} if rule is qrc else {"beta": 0.05})
    agent = Agent(rule, sizes, weights=theta, choices=[1, 2], exploration="random")
    runs = train(Task("two_state", 3, 10, 0.9, start=[1]), [agent], seeds)

    def greedy(state):
        inputs = np.array([[state, 1, 1], [state, 2, 1]])
        return 1 + np.argmax(np.tanh(inputs @ theta[:60].reshape(20, 3).T) @ theta[60:80])

    memory, count = np.zeros((states, 81)), 0
    for actions in 1 + (seeds.rng(0, Purpose.EXPLORATION).random((3, 11)) >= 0.5):
        state, explored = 1, float(actions[0] != greedy(1))
        for k, (action, next_action) in enumerate(pairwise(actions)):
            after, count = state if action == 2 else 3 - state, count + 1
            next_explored = float(next_action != greedy(after))
            x, next_x = np.array([[state, action, 1.0], [after, greedy(after), 1.0]])
            flags = {"explored": explored, "next_explored": next_explored, "first": float(k == 0)}
            t = Transition.of(
                theta, 20, x, 1 + (state == action), 0.9, next_x, count=count, **flags
            )
            step, *memory = rule(t, *memory, **sizes)
            theta, state, explored = theta + step, after, next_explored
    assert_allclose(runs.weights[0, 0], theta, rtol=1e-9)
