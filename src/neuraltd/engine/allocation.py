"""Arrays that start on a cache line, so that no vector straddles two."""

import math

import numpy as np

from neuraltd.core.types import Floats

LINE = 8
"""The float64 values in a cache line, and in the widest vector register."""


def aligned_zeros(*shape: int) -> Floats:
    """Zeros of exactly this shape."""
    size = math.prod(shape)
    spare = np.zeros(size + LINE)
    start = -(spare.ctypes.data // spare.itemsize) % LINE
    return spare[start : start + size].reshape(shape)


def padded_zeros(rows: int, columns: int) -> Floats:
    """Zeros, at least this wide, whose rows start on cache lines and end in one spare line.

    A row is an odd number of lines long, so a walk down a column uses every set of the cache.
    """
    return aligned_zeros(rows, LINE * ((-(-columns // LINE) + 1) | 1))
