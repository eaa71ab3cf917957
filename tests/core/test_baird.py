"""Baird's star against values worked out by hand, and its merged batch against the roll-out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from neuraltd.core.environments import baird
from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import Optimiser, Transitions, minimise
from neuraltd.experiments.baird_diagnosis import run as diagnosis
from neuraltd.tasks import baird as star

# V(centre) = 1 + γ (0.94 V(centre) + 0.06 V(outer)), and V(outer) = γ V(centre).
CENTRE_VALUE = 1 / (1 - 0.99 * 0.94 - 0.99**2 * 0.06)
EXACT = np.array([0.99 * CENTRE_VALUE] * 6 + [CENTRE_VALUE])
NETWORK = Network((2, 7, 1))


@pytest.fixture
def sample():
    rng = np.random.default_rng(0)
    states = star.roll_out(rng, 0, 3000, 0.94)
    return rng.normal(size=(7, 2)), states, NETWORK.initial_weights(rng, 1.0)


def unmerged(features, states):
    here, there = states[:-1], states[1:]
    return Transitions(features[here], features[there], 1.0 * (here == 6), np.full(len(here), 0.99))


def test_exact_values():
    assert_allclose(baird.exact_values(0.99, 0.94), EXACT, rtol=1e-12)


def test_a_roll_out_follows_the_chain():
    counts = star.count_transitions(star.roll_out(np.random.default_rng(1), 3, 200_000, 0.94))
    assert counts[:6, :6].sum() == 0
    assert_allclose(counts[6] / counts[6].sum(), [0.01] * 6 + [0.94], atol=0.002)
    endless = diagnosis.long_run_frequencies(0.94)
    assert_allclose(counts / counts.sum(), endless / endless.sum(), atol=0.002)


@pytest.mark.parametrize("method", ["gradient_full", "newton_full"])
def test_merging_repeats_changes_neither_the_loss_nor_the_steps(sample, method):
    features, states, weights = sample
    merged = star.sampled_batch(features, star.count_transitions(states), 0.99)
    optimiser = Optimiser(method, step=0.1, **({"regulariser": 1e-3} if "newton" in method else {}))
    one, other = (
        minimise(NETWORK, weights, batch, optimiser, 5)
        for batch in (merged, unmerged(features, states))
    )
    assert len(merged.rewards) == 13
    assert_allclose(one.loss, other.loss, rtol=1e-8)
    assert_allclose(one.weights, other.weights, rtol=1e-7)


def test_newton_on_the_expected_residual_finds_the_exact_values(sample):
    features, states, weights = sample
    batch = star.expected_batch(features, star.count_transitions(states), 0.99, 0.94)
    fit = minimise(
        NETWORK,
        weights,
        batch,
        Optimiser("newton_full", step=1.0, regulariser=0.0),
        100,
        tolerance=1e-11,
    )
    assert_allclose(NETWORK.values(fit.weights, features), EXACT, rtol=1e-9)


def test_with_endless_data_the_fixed_point_is_exact_and_the_sampled_loss_is_biased():
    endless = diagnosis.long_run_frequencies(0.94)
    assert_allclose(diagnosis.td_fixed_point(endless, 0.99), EXACT, rtol=1e-10)
    # By symmetry there are two values, outer and centre, and three kinds of step.
    design = np.array([[1, -0.99], [-0.99, 1], [0, 0.01]])
    weighted = design.T * [0.06, 0.06, 0.94]
    outer, centre = np.linalg.solve(weighted @ design, weighted @ [0, 1, 1])
    assert_allclose(diagnosis.loss_minimiser(endless, 0.99), [outer] * 6 + [centre], rtol=1e-9)
    assert abs(outer - EXACT[0]) > 0.1


def test_least_curvature_is_the_seventh_eigenvalue_of_the_roll_outs_hessian(sample):
    features, states, weights = sample
    rows = NETWORK.jacobian(weights, features)
    jacobian = rows[states[:-1]] - 0.99 * rows[states[1:]]
    eigenvalues = np.linalg.eigvalsh(jacobian.T @ jacobian / len(jacobian))
    merged = star.sampled_batch(features, star.count_transitions(states), 0.99)
    assert_allclose(diagnosis.least_curvature(NETWORK, weights, merged), eigenvalues[-7], rtol=1e-4)
    assert abs(eigenvalues[-8]) < 1e-4 * eigenvalues[-7]
