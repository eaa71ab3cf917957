"""The TD-error optimiser against finite differences, dense linear algebra and exact values."""

import os
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import block_diag

from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import Optimiser, Transitions, minimise, td_errors

KINDS = ["unrelated", "roll_out", "broken_roll_out", "expected"]


def problem(sizes, samples, kind="unrelated", activation="bent_identity"):
    rng, network = np.random.default_rng(samples), Network(sizes, activation)
    states = rng.uniform(-1, 1, (samples, sizes[0]))
    shape = (samples, 3) if kind == "expected" else (samples,)
    next_states = rng.uniform(-1, 1, (*shape, sizes[0]))
    discounts = rng.uniform(0.2, 0.33, shape) * (rng.random(shape) > 0.1)
    if "roll_out" in kind:
        linked = np.flatnonzero(discounts[:-1])
        next_states[linked] = states[linked + 1]
    if kind == "broken_roll_out":  # cut by a time limit, which is not terminal
        next_states[samples // 2], discounts[samples // 2] = 0.5, 0.9
    rewards, importance = rng.normal(size=samples), rng.uniform(0, 2, samples)
    batch = Transitions(states, next_states, rewards, discounts, importance)
    return network, network.initial_weights(rng, 0.7), batch


def expected_next(function, weights, batch):
    """Σ γ p(s′) function(s′)."""
    discounts = batch.discounts.reshape(len(batch.states), -1)
    values = function(weights, batch.next_states.reshape(discounts.size, -1))
    return np.einsum(
        "nm,nm...->n...", discounts, values.reshape(discounts.shape + values.shape[1:])
    )


def errors(network, weights, batch, target_weights):
    target = batch.rewards + expected_next(network.values, target_weights, batch)
    return network.values(weights, batch.states) - target


def gradient_and_hessian(network, weights, batch, target_gradient):
    jacobian = network.jacobian(weights, batch.states)
    jacobian = jacobian - target_gradient * expected_next(network.jacobian, weights, batch)
    weighted = jacobian.T * batch.importance / len(jacobian)
    return weighted @ errors(network, weights, batch, weights), weighted @ jacobian


def direction(network, weights, batch, newton, target_gradient, **options):
    optimiser = Optimiser(newton, target_gradient, step=0.5, **options)
    return (weights - minimise(network, weights, batch, optimiser, 1).weights) / 0.5


def assert_close(actual, expected, tolerance):
    assert np.linalg.norm(actual - expected) <= tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize(("target_gradient", "after"), [(True, [1.1, 0.1]), (False, [1.2, 0.2])])
def test_gradient_step_worked_by_hand(target_gradient, after):
    # f(s) = s, so δ = 1 − 1.5 − 0.5·1 = −1; ∂δ/∂W is (0.5, 0.5) in full and (1, 1) without.
    batch = Transitions([[1.0]], [[1.0]], [1.5], [0.5], [2.0])
    fit = minimise(Network((1, 1)), [1.0, 0.0], batch, Optimiser(False, target_gradient, 0.1), 1)
    assert fit.loss[0] == pytest.approx(1.0)
    assert_allclose(fit.weights, after)


@pytest.mark.parametrize("activation", ["bent_identity", "softplus"])
@pytest.mark.parametrize("target_gradient", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_gradient_matches_finite_differences(kind, target_gradient, activation):
    network, weights, batch = problem((2, 4, 3, 1), 300, kind, activation)

    def loss(moved):
        deltas = errors(network, moved, batch, moved if target_gradient else weights)
        return np.mean(batch.importance * deltas**2) / 2

    expected = [(loss(weights + h) - loss(weights - h)) / 2e-5 for h in 1e-5 * np.eye(len(weights))]
    assert_close(direction(network, weights, batch, False, target_gradient), expected, 1e-8)


@pytest.mark.parametrize("target_gradient", [True, False])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("samples", [1, 8, 63, 64, 127, 128, 150, 151, 254, 400])
def test_directions_match_a_dense_solve(samples, kind, target_gradient):
    """The sizes lie on both sides of every block's edge, and of the 151 weights."""
    network, weights, batch = problem((2, 10, 10, 1), samples, kind)
    gradient, hessian = gradient_and_hessian(network, weights, batch, target_gradient)
    expected = np.linalg.solve(hessian + 1e-5 * np.eye(len(weights)), gradient)
    assert_close(direction(network, weights, batch, True, target_gradient), expected, 1e-8)
    assert_close(direction(network, weights, batch, False, target_gradient), gradient, 1e-12)


@pytest.mark.parametrize(
    ("sizes", "samples"),
    [((7, 1), 30), ((125, 2, 1), 300), ((2, 24, 24, 1), 600), ((2, 200, 1), 900)],
)
def test_newton_direction_at_other_sizes(sizes, samples):
    network, weights, batch = problem(sizes, samples)
    gradient, hessian = gradient_and_hessian(network, weights, batch, True)
    expected = np.linalg.solve(hessian + 0.01 * np.eye(len(weights)), gradient)
    assert_close(direction(network, weights, batch, True, True, regulariser=0.01), expected, 1e-9)


@pytest.mark.parametrize("block_diagonal", [True, False])
@pytest.mark.parametrize(("regulariser", "samples"), [(1e-3, 20), (1e-3, 200), (0.0, 3)])
def test_readings_of_the_hessian(regulariser, samples, block_diagonal):
    network, weights, batch = problem((2, 5, 4, 1), samples)
    gradient, hessian = gradient_and_hessian(network, weights, batch, True)
    if block_diagonal:
        hessian = block_diag(*(hessian[a:b, a:b] for a, b in pairwise([0, 15, 39, 44])))
    expected = np.linalg.pinv(hessian + regulariser * np.eye(44), rcond=1e-12) @ gradient
    options = {"regulariser": regulariser, "block_diagonal": block_diagonal}
    assert_close(direction(network, weights, batch, True, True, **options), expected, 1e-8)


@pytest.mark.parametrize("kind", KINDS)
def test_errors_and_loss_follow_equation_3(kind):
    network, weights, batch = problem((2, 7, 1), 300, kind)
    deltas = errors(network, weights, batch, weights)
    assert_allclose(td_errors(network, weights, batch), deltas, atol=1e-13)
    for importance, rho in [(batch.importance, batch.importance), (None, 1.0)]:
        these = batch._replace(importance=importance)
        fit = minimise(network, weights, these, Optimiser(True, True, 0.1), 0)
        assert_allclose(fit.loss, [np.mean(rho * deltas**2) / 2])


@pytest.mark.parametrize("regulariser", [0.0, 1e-8])
def test_newton_solves_a_chain_exactly_and_stops(regulariser):
    rng, network = np.random.default_rng(0), Network((2, 7, 1))
    features, rewards = rng.normal(size=(4, 2)), rng.normal(size=4)
    discounts = 0.9 * rng.dirichlet(np.ones(4), 4)
    batch = Transitions(features, np.broadcast_to(features, (4, 4, 2)), rewards, discounts)
    optimiser, start = Optimiser(True, True, 1.0, regulariser), network.initial_weights(rng, 1.0)
    fit = minimise(network, start, batch, optimiser, 200, record=range(201), tolerance=1e-9)
    exact = np.linalg.solve(np.eye(4) - discounts, rewards)
    assert_allclose(network.values(fit.weights, features), exact, atol=1e-9)
    lengths = np.linalg.norm(np.diff(fit.snapshots, axis=0), axis=1)
    assert np.argmax(lengths < 1e-9) + 1 == fit.iterations < 50
    assert (fit.snapshots[fit.iterations :] == fit.weights).all()
    assert (fit.loss[fit.iterations :] == fit.loss[-1]).all()


@pytest.mark.parametrize("newton", [True, False])
@pytest.mark.parametrize(("samples", "kind"), [(140, "roll_out"), (300, "broken_roll_out")])
def test_snapshots_equal_a_run_taken_step_by_step(samples, kind, newton):
    network, weights, batch = problem((2, 10, 10, 1), samples, kind)
    optimiser = Optimiser(newton, True, 0.01)
    fit = minimise(network, weights, batch, optimiser, 4, record=range(5))
    for snapshot, loss in zip(fit.snapshots, fit.loss, strict=True):
        assert_array_equal(snapshot, weights)
        one = minimise(network, weights, batch, optimiser, 1)
        assert one.loss[0] == loss
        weights = one.weights


@pytest.mark.parametrize(("newton", "regulariser"), [(False, 1e-5), (True, 1e-5), (True, 0.0)])
def test_divergence_is_recorded(newton, regulariser):
    network, weights, batch = problem((2, 5, 1), 60)
    optimiser = Optimiser(newton, False, 1000.0, regulariser)
    fit = minimise(network, weights, batch, optimiser, 300, record=[0, 300])
    assert fit.diverged
    assert np.isfinite(fit.loss[: fit.iterations]).all()
    assert fit.loss[fit.iterations - 1] > 1e6
    assert np.isnan([*fit.loss[fit.iterations :], *fit.weights, *fit.snapshots[1]]).all()
    assert_array_equal(fit.snapshots[0], weights)


def test_bad_arguments_are_refused_before_any_kernel_runs():
    network, weights, batch = problem((2, 5, 1), 10)
    optimiser = Optimiser(True, True, 0.1)
    for name in ("next_states", "rewards", "discounts", "importance"):
        with pytest.raises(ValueError, match=name):
            short = batch._replace(**{name: getattr(batch, name)[:-1]})
            minimise(network, weights, short, optimiser, 1)
    with pytest.raises(ValueError, match="record"):
        minimise(network, weights, batch, optimiser, 1, record=[2])
    with pytest.raises(ValueError, match="iterations"):
        minimise(network, weights, batch, optimiser, -1)
    with pytest.raises(ValueError, match="regulariser"):
        Optimiser(True, True, 0.1, regulariser=-1.0)


def sample_of_fits():
    cases = [
        (True, True, 20, "expected", "softplus"),
        (True, False, 130, "unrelated", "bent_identity"),
        (True, True, 191, "roll_out", "bent_identity"),
        (False, True, 191, "broken_roll_out", "softplus"),
    ]
    fits = [
        minimise(*problem((2, 4, 3, 1), *case), Optimiser(newton, full, 0.1, 1e-3), 2)
        for newton, full, *case in cases
    ]
    return np.concatenate([[*fit.weights, *fit.loss] for fit in fits])


@pytest.mark.parametrize("switch", [{"NUMBA_DISABLE_JIT": "1"}, {"NUMBA_CPU_NAME": "generic"}])
def test_plain_python_and_narrow_registers_agree(switch, tmp_path):
    """Plain Python also checks the bounds of every vector load and store."""
    saved = tmp_path / "fits.npy"
    subprocess.run([sys.executable, __file__, saved], env=os.environ | switch, check=True)
    assert_allclose(np.load(saved), sample_of_fits(), rtol=1e-9, atol=1e-11)


if __name__ == "__main__":
    np.save(sys.argv[1], sample_of_fits())
