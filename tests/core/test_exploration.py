"""Each exploration rule, against the distribution that defines it."""

import numpy as np
import pytest
from scipy.special import softmax as boltzmann
from scipy.stats import kstest

from neuraltd.core import exploration
from neuraltd.core.exploration import epsilon_greedy, gaussian, greedy, normal, sample, schedule

DRAWS = 12_000
UNIFORMS = (np.arange(DRAWS) + 0.5) / DRAWS
VALUES = np.array([1.0, 3.0, 2.5, 3.0])


def shares(level, by_softmax, values=VALUES):
    """How often each action is chosen, over an even grid of uniform draws."""
    best, best_value = greedy(values)
    if by_softmax:
        chosen = sample(exploration.boltzmann(values, best_value, level), UNIFORMS)
    else:
        chosen = epsilon_greedy(best, sample(np.ones(4), UNIFORMS / (level or 1)), UNIFORMS, level)
    return np.bincount(chosen.astype(int), minlength=len(values)) / DRAWS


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
    noisy = [gaussian(1.0, noise, 0.25, 0.0, 4.0) for noise in (1.0, -1.0, -3.0, 9.0)]
    assert noisy == [1.5, 0.5, 0.0, 4.0]


def test_the_noise_is_standard_normal():
    grid = (np.arange(500) + 0.5) / 500
    assert kstest(normal(*np.meshgrid(grid, grid)).ravel(), "norm").statistic < 0.002


def test_the_level_decays_exponentially_from_one():
    np.testing.assert_allclose(schedule(np.arange(4), 4, 1e-4), [1, 0.1, 0.01, 0.001])
