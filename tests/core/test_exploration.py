"""Each exploration rule, against the distribution that defines it."""

import numpy as np
import pytest
from scipy.special import softmax as boltzmann

from neuraltd.engine.block import Block, rows
from neuraltd.engine.compiled import kernel
from neuraltd.engine.exploration import epsilon_greedy, gaussian, greedy, schedule, softmax

DRAWS = 12_000
VALUES = [1.0, 3.0, 2.5, 3.0]


@kernel
def choose(block, uniforms, level, by_softmax):
    draws = rows(uniforms, block.values[0])
    for row in range(len(uniforms)):
        if by_softmax:
            draws[row] = softmax(block.values, draws[row], level)
        else:
            best, _ = greedy(block.values)
            draws[row] = epsilon_greedy(best, len(block.values), draws[row], level)


def shares(level, by_softmax, values=VALUES):
    """How often each action is chosen, over an even grid of uniform draws."""
    block = Block(8, values=(len(values),))
    block.values[:] = np.array(values)[:, None]
    chosen = ((np.arange(DRAWS) + 0.5) / DRAWS).reshape(-1, 8)
    choose(block, chosen, level, by_softmax)
    return np.bincount(chosen.ravel().astype(int), minlength=len(values)) / DRAWS


@pytest.mark.parametrize(
    ("epsilon", "expected"),
    [(0.0, [0, 1, 0, 0]), (0.4, [0.1, 0.7, 0.1, 0.1]), (1.0, [0.25] * 4)],
)
def test_epsilon_greedy_spreads_epsilon_evenly_and_breaks_ties_to_the_first(epsilon, expected):
    np.testing.assert_allclose(shares(epsilon, False), expected)


@pytest.mark.parametrize("temperature", [1e-6, 0.3, 1.0, 50.0])
@pytest.mark.parametrize("offset", [0.0, 1e6])
def test_softmax_follows_the_boltzmann_distribution(temperature, offset):
    expected = boltzmann(np.array(VALUES) / temperature)
    found = shares(temperature, True, np.add(VALUES, offset))
    np.testing.assert_allclose(found, expected, atol=1.5 / DRAWS)


def test_gaussian_noise_scales_with_the_range_and_stays_within_it():
    noisy = [gaussian(1.0, normal, 0.25, 0.0, 4.0) for normal in (1.0, -1.0, -3.0, 9.0)]
    assert noisy == [1.5, 0.5, 0.0, 4.0]


def test_the_level_decays_exponentially_from_one_unless_greedy():
    np.testing.assert_allclose(schedule(4, 1e-4), [1, 0.1, 0.01, 0.001])
    assert not schedule(4, 1e-4, "greedy").any()
