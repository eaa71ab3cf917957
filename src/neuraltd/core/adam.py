"""Adam (Kingma & Ba, 2015), for any gradient."""

import numpy as np

from neuraltd.core.types import Floats


def adam(
    slope: Floats,
    mean: Floats,
    square: Floats,
    mass1: float,
    mass2: float,
    step: float,
    beta1: float,
    beta2: float,
) -> tuple[Floats, Floats, Floats, float, float]:
    """The change of the weights, the two moving averages, and their masses 1 − βᵗ."""
    mean, mass1 = beta1 * mean + (1 - beta1) * slope, beta1 * mass1 + (1 - beta1)
    square, mass2 = beta2 * square + (1 - beta2) * slope * slope, beta2 * mass2 + (1 - beta2)
    return -step * (mean / mass1) / (np.sqrt(square / mass2) + 1e-8), mean, square, mass1, mass2
