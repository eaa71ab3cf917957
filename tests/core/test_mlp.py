"""The value network against its definition and against finite differences."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from neuraltd.engine.mlp import Network

ACTIVATIONS = {
    "bent_identity": lambda z: (np.sqrt(z**2 + 1) - 1) / 2 + z,
    "softplus": lambda z: np.logaddexp(0, z),
}
SHAPES = [(3, 1), (2, 7, 1), (5, 10, 10, 1), (1, 4, 1, 9, 3, 1), (2, 200, 1)]


def test_value_and_jacobian_worked_by_hand():
    # z = 0.25·1 + 0.5·2 − 0.5 = 0.75, so √(z² + 1) = 1.25, σ = 0.875 and σ′ = 1.3.
    network, weights, state = Network((2, 1, 1)), [0.25, 0.5, -0.5, 2.0, 1.0], [[1.0, 2.0]]
    assert_allclose(network.values(weights, state), [2.75])
    assert_allclose(network.jacobian(weights, state), [[2.6, 5.2, 2.6, 0.875, 1.0]])


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("sizes", SHAPES)
def test_values_follow_equation_4(sizes, activation):
    rng, network = np.random.default_rng(0), Network(sizes, activation)
    blocks = [rng.normal(size=(inputs + 1, outputs)) for inputs, outputs in pairwise(sizes)]
    phi = states = rng.normal(size=(150, sizes[0]))
    for block in blocks:
        z = phi @ block[:-1] + block[-1]
        phi = ACTIVATIONS[activation](z)
    weights = np.concatenate([block.ravel() for block in blocks])
    assert_allclose(network.values(weights, states), z[:, 0], rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("sizes", SHAPES)
def test_jacobian_matches_finite_differences(sizes, activation):
    rng, network = np.random.default_rng(1), Network(sizes, activation)
    weights, states = network.initial_weights(rng, 1.0), rng.normal(size=(70, sizes[0]))
    differences = [
        network.values(weights + nudge, states) - network.values(weights - nudge, states)
        for nudge in 1e-5 * np.eye(network.n_weights)
    ]
    assert_allclose(network.jacobian(weights, states), np.transpose(differences) / 2e-5, atol=1e-7)


def test_softplus_series_are_accurate_everywhere():
    z = np.concatenate([np.linspace(-50, 50, 20_001), [-1e300, -1e-300, 1e-300, 800, 1e300]])
    jacobian = Network((1, 1, 1), "softplus").jacobian([1.0, 0.0, 1.0, 0.0], z[:, None])
    assert_allclose(jacobian[:, 2], np.logaddexp(0, z), rtol=5e-16, atol=5e-16)
    assert_allclose(jacobian[:, 1], expit(z), rtol=0, atol=5e-16)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_a_value_ignores_its_neighbours_and_keeps_nan(activation):
    rng, network = np.random.default_rng(2), Network((2, 10, 10, 1), activation)
    weights, states = network.initial_weights(rng, 1.0), rng.normal(size=(100, 2))
    states[[3, 70]] = [[np.nan, 0.0], [np.inf, 1e308]]
    together = network.values(weights, states)
    assert_array_equal(together, [network.values(weights, [state])[0] for state in states])
    assert np.flatnonzero(~np.isfinite(together)).tolist() == [3, 70]


def test_initial_weights_have_the_stated_spread():
    rng, network = np.random.default_rng(3), Network((50, 200, 1))
    uniform = network.initial_weights(rng, 0.5, "uniform")
    assert_allclose([uniform.min(), uniform.max()], [-0.5, 0.5], atol=0.001)
    assert network.initial_weights(rng, 0.5, "normal").std() == pytest.approx(0.5, rel=0.03)


def test_wrong_shapes_are_refused_before_any_kernel_runs():
    with pytest.raises(ValueError, match="weights"):
        Network((2, 1)).values(np.zeros(2), np.zeros((4, 2)))
    with pytest.raises(ValueError, match="states"):
        Network((2, 1)).jacobian(np.zeros(3), np.zeros((4, 3)))
    with pytest.raises(ValueError, match="sizes"):
        Network((2, 5, 2))
    with pytest.raises(ValueError, match="activation"):
        Network((2, 1), "relu")
    with pytest.raises(ValueError, match="its value and its slope"):
        Network((2, 1), lambda z: np.tanh(z))
