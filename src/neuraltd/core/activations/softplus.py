"""The softplus."""

import numpy as np

from neuraltd.core.types import Floats


def softplus(z: Floats) -> tuple[Floats, Floats]:
    """σ(z) = log(1 + eᶻ) and σ′(z), in forms that cannot overflow."""
    small = np.exp(-np.abs(z))
    return np.maximum(z, 0.0) + np.log1p(small), np.where(z > 0.0, 1.0, small) / (1.0 + small)
