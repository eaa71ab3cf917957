"""Each optimiser against values worked by hand, and its compiled form against its plain one."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from neuraltd import plugins
from neuraltd.core.td_loss import gradient, hessian, solve
from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import Optimiser, Transitions, linearise, minimise
from neuraltd.errors import UserError

# f(s) = w s + b from (w, b) = (1, 0), and one transition: δ = 2 − 2.5 − 0.5 · 1 = −1. Its row of J
# is (2, 1) − 0.5 (1, 1) = (1.5, 0.5) with the target's gradient, and (2, 1) without.
LINE, START = Network((1, 1)), np.array([1.0, 0.0])
ONE = Transitions([[2.0]], [[1.0]], [2.5], [0.5])


def problem(samples=60):
    rng, network = np.random.default_rng(0), Network((2, 4, 3, 1))
    states, next_states = rng.uniform(-1, 1, (2, samples, 2))
    rewards, importance = rng.normal(size=samples), rng.uniform(0, 2, samples)
    batch = Transitions(states, next_states, rewards, np.full(samples, 0.8), importance)
    return network, network.initial_weights(rng, 1.0), batch


@pytest.mark.parametrize(
    ("name", "parameters", "change"),
    [
        ("gradient_full", {"step": 0.1}, [0.15, 0.05]),
        ("gradient_semi", {"step": 0.1}, [0.2, 0.1]),
        # For one row j, η = j δ / (‖j‖² + c).
        ("newton_full", {"step": 0.6, "regulariser": 0.5}, [0.3, 0.1]),
        ("newton_semi", {"step": 0.6, "regulariser": 1.0}, [0.2, 0.1]),
        ("fixed_point", {"step": 0.3, "regulariser": 1.0}, [0.1, 0.05]),
        ("levenberg_marquardt", {"regulariser": 1.5}, [0.3, 0.1]),
        ("adam_full", {"step": 0.1}, [0.1, 0.1]),
        ("adam_semi", {"step": 0.1}, [0.1, 0.1]),
    ],
)
def test_first_step_worked_by_hand(name, parameters, change):
    fit = minimise(LINE, START, ONE, Optimiser(name, **parameters), 1)
    assert_allclose(fit.weights - START, change, rtol=1e-7)


@pytest.mark.parametrize(
    ("name", "delta", "row"), [("full", -0.8, [1.5, 0.5]), ("semi", -0.8, [2, 1])]
)
def test_adams_second_step_worked_by_hand(name, delta, row):
    # After the first step δ = −0.8, so the gradients are −j and −0.8 j. With β₁ = β₂ = 0.5 the
    # corrected moments weigh them by 1/3 and 2/3.
    fit = minimise(LINE, START, ONE, Optimiser(f"adam_{name}", step=0.1, beta1=0.5, beta2=0.5), 2)
    second = 0.1 * (1 / 3 - 2 / 3 * delta) / np.sqrt(1 / 3 + 2 / 3 * delta**2)
    assert_allclose(fit.weights - START, 0.1 + second, rtol=1e-7)
    assert_allclose(fit.state[0], (-0.25 + 0.5 * delta) * np.array(row), rtol=1e-7)


def test_levenberg_marquardt_refuses_a_step_that_raises_the_loss():
    # A step of 3 moves δ by 3 · 2.5 / (2.5 + c): to 8/7 at c = 1, and to 4/11 at c = 3.
    optimiser = Optimiser("levenberg_marquardt", step=3.0, regulariser=0.0)
    fit = minimise(LINE, START, ONE, optimiser, 2, record=[1], tolerance=1e-9)
    assert_array_equal(fit.snapshots[0], START)
    assert_allclose(fit.loss, [0.5, 0.5, (4 / 11) ** 2 / 2])
    assert fit.state == (1.0,)


def test_a_trial_that_overflows_leaves_no_trace():
    optimiser = Optimiser("levenberg_marquardt", step=1e300)
    network, weights, batch = problem(33)
    fit = minimise(network, weights, batch, optimiser, 3)
    assert_array_equal(fit.weights, weights)
    assert_array_equal(fit.loss, fit.loss[0])


def decayed_newton(batch, velocity, count=1.0, *, step):
    """A user's optimiser, with both kinds of state and the whole Hessian."""
    slope = gradient(batch.semi, batch.errors) + 0.01 * batch.weights
    velocity = 0.5 * velocity + solve(hessian(batch.full) + np.eye(len(slope)), slope)
    return -step / count * velocity, velocity, count + 1.0


@pytest.mark.parametrize("plugin", [*plugins.files("optimisers"), decayed_newton])
def test_compiled_steps_are_those_of_the_plain_function(plugin):
    network, weights, batch = problem()
    optimiser = Optimiser(plugin, step=0.01)
    fit = minimise(network, weights, batch, optimiser, 3)
    half = minimise(network, weights, batch, optimiser, 1)
    resumed = minimise(network, half.weights, batch, optimiser, 2, state=half.state)
    assert_array_equal(resumed.weights, fit.weights)
    state = optimiser.initial_state(len(weights))
    for _ in range(3):
        dense = linearise(network, weights, batch)
        result = optimiser.function(dense, *state, **optimiser.parameters)
        change, *state = result if state else (result,)
        weights = weights + change
    assert_allclose(fit.weights, weights, rtol=1e-6)


def test_fixed_point_reaches_the_solution_of_lstd():
    _, _, batch = problem(200)
    here, there = (np.c_[states, np.ones(200)] for states in batch[:2])
    weighted = here.T * batch.importance
    exact = np.linalg.solve(weighted @ (here - 0.8 * there), weighted @ batch.rewards)
    fit = minimise(Network((2, 1)), np.zeros(3), batch, Optimiser("fixed_point"), 2000)
    assert_allclose(fit.weights, exact, atol=1e-10)


def leaky(z, *, leak=0.25):
    return np.maximum(z, leak * z), np.where(z > 0, 1.0, leak)


def test_a_users_activation_is_used_and_survives_pickling():
    network, weights = Network((1, 1, 1), leaky), [1.0, 0.0, 2.0, 0.0]
    assert_array_equal(network.values(weights, [[-4.0], [3.0]]), [-2.0, 6.0])
    copy = pickle.loads(pickle.dumps(network))
    assert_array_equal(copy.jacobian(weights, [[-4.0]]), [[-2.0, 0.5, -1.0, 1.0]])


def test_mistakes_in_an_optimiser_are_named():
    with pytest.raises(UserError, match=r"test_optimisers\.py, line"):
        minimise(LINE, START, ONE, Optimiser(lambda batch: batch.errors * 2.0), 1)
    with pytest.raises(ValueError, match="a change for each weight"):
        minimise(LINE, START, ONE, Optimiser(lambda batch: np.zeros(5)), 1)
