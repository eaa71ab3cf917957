"""The TD-error optimiser against finite differences, dense linear algebra and exact values."""

import os
import platform
import subprocess
import sys
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import block_diag

from neuraltd.core import td_loss
from neuraltd.engine import td_batch, td_products, td_systems
from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import (
    Optimiser,
    Transitions,
    _work,
    linearise,
    minimise,
    td_errors,
)
from neuraltd.errors import UserError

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


def method(newton, target_gradient, step, regulariser=1e-5, **options):
    ending = "full" if target_gradient else "semi"
    if newton:
        return Optimiser(f"newton_{ending}", step=step, regulariser=regulariser, **options)
    return Optimiser(f"gradient_{ending}", step=step)


def direction(network, weights, batch, newton, target_gradient, **options):
    optimiser = method(newton, target_gradient, step=0.5, **options)
    return (weights - minimise(network, weights, batch, optimiser, 1).weights) / 0.5


def assert_close(actual, expected, tolerance):
    assert np.linalg.norm(actual - expected) <= tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize(("target_gradient", "after"), [(True, [1.1, 0.1]), (False, [1.2, 0.2])])
def test_gradient_step_worked_by_hand(target_gradient, after):
    # f(s) = s, so δ = 1 − 1.5 − 0.5·1 = −1; ∂δ/∂W is (0.5, 0.5) in full and (1, 1) without.
    batch = Transitions([[1.0]], [[1.0]], [1.5], [0.5], [2.0])
    fit = minimise(Network((1, 1)), [1.0, 0.0], batch, method(False, target_gradient, 0.1), 1)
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
@pytest.mark.parametrize(("regulariser", "samples"), [(1e-3, 3), (1e-3, 20), (1e-3, 200), (0.0, 3)])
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
        fit = minimise(network, weights, these, method(True, True, 0.1), 0)
        assert_allclose(fit.loss, [np.mean(rho * deltas**2) / 2])


@pytest.mark.parametrize("regulariser", [0.0, 1e-8])
def test_newton_solves_a_chain_exactly_and_stops(regulariser):
    rng, network = np.random.default_rng(0), Network((2, 7, 1))
    features, rewards = rng.normal(size=(4, 2)), rng.normal(size=4)
    discounts = 0.9 * rng.dirichlet(np.ones(4), 4)
    batch = Transitions(features, np.broadcast_to(features, (4, 4, 2)), rewards, discounts)
    optimiser, start = method(True, True, 1.0, regulariser), network.initial_weights(rng, 1.0)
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
    optimiser = method(newton, True, 0.01)
    fit = minimise(network, weights, batch, optimiser, 4, record=range(5))
    for snapshot, loss in zip(fit.snapshots, fit.loss, strict=True):
        assert_array_equal(snapshot, weights)
        one = minimise(network, weights, batch, optimiser, 1)
        assert one.loss[0] == loss
        weights = one.weights


@pytest.mark.parametrize(("newton", "regulariser"), [(False, 1e-5), (True, 1e-5), (True, 0.0)])
def test_divergence_is_recorded(newton, regulariser):
    network, weights, batch = problem((2, 5, 1), 60)
    optimiser = method(newton, False, 1000.0, regulariser)
    fit = minimise(network, weights, batch, optimiser, 300, record=[0, 300])
    assert fit.diverged
    assert np.isfinite(fit.loss[: fit.iterations]).all()
    assert fit.loss[fit.iterations - 1] > 1e6
    assert (fit.loss[fit.iterations :] == np.inf).all()
    assert np.isnan([*fit.weights, *fit.snapshots[1]]).all()
    assert_array_equal(fit.snapshots[0], weights)


def test_bad_arguments_are_refused_before_any_kernel_runs():
    network, weights, batch = problem((2, 5, 1), 10)
    optimiser = method(True, True, 0.1)
    for name in ("next_states", "rewards", "discounts", "importance"):
        with pytest.raises(ValueError, match=name):
            short = batch._replace(**{name: getattr(batch, name)[:-1]})
            minimise(network, weights, short, optimiser, 1)
    with pytest.raises(ValueError, match="record"):
        minimise(network, weights, batch, optimiser, 1, record=[2])
    with pytest.raises(ValueError, match="iterations"):
        minimise(network, weights, batch, optimiser, -1)
    with pytest.raises(ValueError, match="fresh"):
        minimise(network, weights, batch, optimiser, 3, fresh=4)
    for name, parameters, complaint in [
        ("newton_full", {"step": 0.1, "regulariser": -1.0}, "regulariser"),
        ("newton_full", {}, "needs a finite number for step"),
        ("gradient_full", {"step": 0.1, "regulariser": 1.0}, "no parameter regulariser"),
        ("newton", {}, "not among the optimisers"),
    ]:
        with pytest.raises(UserError, match=complaint):
            Optimiser(name, **parameters)


@pytest.mark.parametrize("block_diagonal", [True, False])
@pytest.mark.parametrize(("samples", "distinct"), [(10, 10), (300, 4), (300, 300)])
def test_pseudo_inverse_matches_lapack(samples, distinct, block_diagonal):
    """Repeated transitions with differing rewards make J singular and the system unsolvable."""
    network, weights, batch = problem((3, 3, 1), samples)
    rows = np.arange(samples) % distinct
    batch = Transitions(batch.states[rows], batch.next_states[rows], batch.rewards, [0.9] * samples)
    dense = linearise(network, weights, batch)
    expected = td_loss.newton_direction(dense.full, dense.errors, 0.0, dense.blocks(block_diagonal))
    options = {"regulariser": 0.0, "block_diagonal": block_diagonal}
    assert_close(direction(network, weights, batch, True, True, **options), expected, 1e-9)


@pytest.mark.parametrize("kind", ["roll_out", "broken_roll_out", "expected"])
def test_fresh_data_equal_a_run_taken_window_by_window(kind):
    network, weights, batch = problem((2, 10, 10, 1), 53, kind)
    optimiser = method(True, True, 0.01, block_diagonal=True)
    fit = minimise(network, weights, batch, optimiser, 5, fresh=10)
    for k in range(5):
        window = Transitions(*(column[10 * k : 10 * k + 10] for column in batch))
        one = minimise(network, weights, window, optimiser, 1)
        assert one.loss[0] == fit.loss[k]
        weights = one.weights
    assert_array_equal([*fit.weights, fit.loss[5]], [*weights, one.loss[1]])


def test_arithmetic_is_counted_as_by_hand_and_ends_a_run():
    # F(2, 3, 1) has 13 weights, 4 of them after the first layer. Of 20 states and 20 successors,
    # each costs 13 forward, and 4 backward and 13 in the outer product if it is differentiated.
    network, weights, batch = problem((2, 3, 1), 20)
    passes = 40 * (13 + 4 + 13)
    gram, cholesky = 20 * (91 + 13), 13**3 // 6 + 13**2
    for optimiser, cost in [
        (method(False, True, 0.01), passes),
        (method(False, False, 0.01), passes - 20 * (4 + 13)),
        (method(True, True, 0.01), passes + gram + cholesky),
    ]:
        fit = minimise(network, weights, batch, optimiser, 5, budget=2.5 * cost)
        assert fit.iterations == 3
        assert_array_equal(fit.arithmetic, cost * np.array([0, 1, 2, 3, 3, 3]))


@pytest.mark.parametrize("regulariser", [1e-5, 0.0])
def test_memory_does_not_hold_the_jacobian(regulariser):
    def peak(samples):
        arguments = problem((2, 10, 1), samples)
        tracemalloc.start()
        minimise(*arguments, method(True, True, 0.1, regulariser), 1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(10)  # compiles
    assert peak(20_000) - peak(10_000) < 10_000 * 8 * 2  # √ρ and a flag, and not 41 derivatives


def sample_of_products():
    results = []
    for full, samples, kind, damping, blocks in [
        (True, 20, "expected", 1e-2, [0, 12, 27, 31]),
        (False, 130, "unrelated", 1e-2, [0, 31]),
        (True, 191, "roll_out", 1e-2, [0, 12, 27, 31]),
        (True, 5, "broken_roll_out", 0.0, [0, 31]),
    ]:
        work = _work(*problem((2, 4, 3, 1), samples, kind), None, (0, 0, 0))
        results += [np.empty(31), np.empty(31)]
        td_products.product(work, full, results[-2])
        td_systems.normal_equations(work, full, damping, np.array(blocks), results[-1])
        results.append(work.tally)
    return np.concatenate(results)


@pytest.mark.parametrize(
    ("switches", "tolerance"),
    [
        ({"NUMBA_DISABLE_JIT": "1"}, 1e-8),  # which also checks the bounds of every load and store
        ({"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}, 0.0),
    ],
)
def test_plain_python_is_close_and_avx2_gives_the_same_bits(switches, tolerance, tmp_path):
    if tolerance == 0 and platform.machine() != "x86_64":
        pytest.skip("AVX2 code runs only on x86-64")
    saved = tmp_path / "products.npy"
    subprocess.run([sys.executable, __file__, saved], env=os.environ | switches, check=True)
    assert_allclose(np.load(saved), sample_of_products(), rtol=tolerance, atol=tolerance / 100)


def test_a_kernel_that_is_first_needed_midway_changes_no_result(monkeypatch):
    def switching(batch, total, count=0.0):
        total += 1.0
        if count < 2:
            return -0.01 * td_loss.gradient(batch.full, batch.errors), total, count + 1
        direction = td_loss.newton_direction(batch.full, batch.errors, 0.1, batch.blocks(False))
        return -0.01 * total * direction, total, count + 1

    network, weights, batch = problem((2, 3, 1), 20)
    optimiser = Optimiser(switching)
    state = optimiser.initial_state(network.n_weights)
    monkeypatch.setattr(td_batch, "_linked", [0, 0, 0])
    first, again = (minimise(network, weights, batch, optimiser, 4, state=state) for _ in range(2))
    assert_array_equal(first.weights, again.weights)
    assert_array_equal(first.arithmetic, again.arithmetic)
    assert set(first.state[0]) == {4} and not state[0].any()


if __name__ == "__main__":
    np.save(sys.argv[1], sample_of_products())
