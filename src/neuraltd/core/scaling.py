"""Running statistics that free an agent from the units of its observations and rewards."""

import numpy as np

from neuraltd.core.types import Floats

INPUT_LIMIT = 5.0
"""A standardised observation is clipped to this many deviations."""


def moments(mean: Floats, variance: Floats, value: Floats, share: Floats) -> tuple[Floats, Floats]:
    """Welford's update of a mean and a variance by their nth value, where `share` is 1/n."""
    new_mean = mean + share * (value - mean)
    return new_mean, variance + share * ((value - mean) * (value - new_mean) - variance)


def inverse_root(mean_square: Floats) -> Floats:
    """The factor that gives a quantity a mean square of 1, or 1 while it has only been 0."""
    return 1.0 / np.sqrt(np.where(mean_square > 0, mean_square, 1.0))


def return_square(
    discounted: Floats, mean_square: Floats, reward: Floats, discount: Floats, share: Floats
) -> tuple[Floats, Floats]:
    """The episode's discounted sum of rewards so far, and the running mean of its square."""
    discounted = discount * discounted + reward
    return discounted, mean_square + share * (discounted * discounted - mean_square)
