"""The search for a* against scipy, and against Møller's algorithm written out plainly."""

import numpy as np
import pytest
from scipy.optimize import minimize

from neuraltd.engine.agent import Agent, new_block
from neuraltd.engine.block import LANES
from neuraltd.engine.box_search import conjugate_gradient
from neuraltd.engine.compiled import kernel
from neuraltd.engine.worlds import Spaces

STATES, ACTIONS, HIDDEN = 2, 5, 7


@kernel
def search(net, iterations):
    net.best_q[:] = conjugate_gradient(net, -net.limit[:], net.limit[:], iterations)


def networks(seed, bound=1.0):
    net = new_block(Agent(None, hidden=HIDDEN), Spaces(STATES, np.zeros((2, ACTIONS)), True), LANES)
    rng = np.random.default_rng(seed)
    for field in net.v, net.w, net.share:
        field[:] = rng.uniform(-1, 1, field.shape)
    net.bias[:], net.limit[:] = 1.0, bound
    return net


def loss(net, lane):
    """−Q and its gradient."""
    v, w = net.v[:, STATES:-1, lane], net.w[:, lane]

    def at(action):
        z = np.tanh(net.share[:, lane] + v @ action)
        return -(w[:-1] @ z + w[-1]), -(w[:-1] * (1 - z * z)) @ v

    return at


def by_scipy(net, lane, start):
    bounds = [(-net.limit[lane], net.limit[lane])] * ACTIONS
    options = {"ftol": 1e-15, "gtol": 1e-10}
    return -minimize(loss(net, lane), start, jac=True, bounds=bounds, options=options).fun


@pytest.mark.parametrize("bound", [0.3, 1.0, 2.0])
def test_it_ends_at_a_maximum_that_scipy_cannot_improve(bound):
    as_high = []
    for seed in range(5):
        net = networks(seed, bound)
        search(net, 500)
        assert np.abs(net.best).max() == bound
        for lane, best in enumerate(net.best.T):
            assert net.best_q[lane] == pytest.approx(-loss(net, lane)(best)[0], abs=1e-12)
            assert by_scipy(net, lane, best) - net.best_q[lane] < 1e-8
            as_high.append(net.best_q[lane] > by_scipy(net, lane, np.zeros(ACTIONS)) - 1e-8)
    assert np.mean(as_high) > 0.7  # from the same start, the two may climb different hills


def moller(f, w, iterations):
    """Steps 1 to 8 of Møller (1993), with a central difference for s."""
    lam, lam_bar, success = 1e-6, 0.0, True
    r = p = -f(w)[1]
    for k in range(1, iterations + 1):
        if success:
            sigma = 1e-5 / np.linalg.norm(p)
            delta = p @ (f(w + sigma * p)[1] - f(w - sigma * p)[1]) / (2 * sigma)
        size = p @ p
        delta += (lam - lam_bar) * size
        if delta <= 0:
            lam_bar = 2 * (lam - delta / size)
            delta, lam = -delta + lam * size, lam_bar
        mu = p @ r
        comparison = 2 * delta * (f(w)[0] - f(w + mu / delta * p)[0]) / mu**2
        success = comparison >= 0
        lam_bar = 0.0 if success else lam
        if success:
            w = w + mu / delta * p
            last, r = r, -f(w)[1]
            p = r + (r @ r - r @ last) / mu * p if k % len(w) else r
            p = p if p @ r > 0 else r
        if comparison >= 0.75:
            lam /= 4
        elif comparison < 0.25:
            lam += delta * (1 - comparison) / size
    return w


@pytest.mark.parametrize("seed", range(3))
def test_without_bounds_the_steps_are_mollers(seed):
    net = networks(seed, np.inf)
    search(net, 6)
    for lane in range(LANES):
        expected = moller(loss(net, lane), np.zeros(ACTIONS), 6)
        assert net.best_q[lane] == pytest.approx(-loss(net, lane)(expected)[0], abs=1e-4)


def test_more_iterations_never_lower_q_and_none_leave_the_start():
    heights = []
    for iterations in range(12):
        net = networks(0)
        net.best[:] = 0.25
        search(net, iterations)
        heights.append(net.best_q.copy())
        assert (net.best == 0.25).all() == (iterations == 0)
    assert (np.diff(heights, axis=0) >= 0).all()


def test_flat_and_overflowed_neighbours_change_nothing():
    alone, net = networks(0), networks(0)
    net.w[:, 1], net.v[..., 2] = 0.0, np.nan
    search(alone, 50)
    search(net, 50)
    np.testing.assert_array_equal(net.best[:, 3:], alone.best[:, 3:])
    assert (net.best[:, 1] == 0).all()
    assert np.isnan(net.best_q[2])
