"""The bent identity."""

import numpy as np

from neuraltd.core.types import Floats


def bent_identity(z: Floats) -> tuple[Floats, Floats]:
    """σ(z) = (√(z² + 1) − 1)/2 + z, and σ′(z)."""
    root = np.sqrt(z * z + 1.0)
    return (root - 1.0) * 0.5 + z, 0.5 * z / root + 1.0
