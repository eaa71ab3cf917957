"""A tanh made of arithmetic alone, because the C library's cannot be applied to a vector."""

import numpy as np

from neuraltd.engine.compiled import inlined
from neuraltd.engine.lanes import Lanes, where

_SATURATED = 20.0  # from here on, tanh rounds to 1


@inlined
def _doubled(p: Lanes, q: Lanes) -> tuple[Lanes, Lanes]:
    """tanh 2y as a fraction, from tanh y = p / q: 2pq / (p² + q²), arranged never to exceed 1."""
    numerator = (p + p) * q
    return numerator, (q - p) * (q - p) + numerator


@inlined
def tanh(x: Lanes) -> Lanes:
    """tanh of lanes or of one float, within 8 units in the last place. NaN stays NaN.

    Lambert's continued fraction gives tanh(x/4), and the argument is then doubled twice. Doubling
    damps the fraction's error just where that error grows, so nine terms are enough.
    """
    y = where(abs(x) > _SATURATED, _SATURATED, abs(x)) * 0.25
    square = y * y
    p = 34459425.0 + square * (4729725.0 + square * (135135.0 + square * (990.0 + square)))
    q = 34459425.0 + square * (
        16216200.0 + square * (945945.0 + square * (13860.0 + square * 45.0))
    )
    p, q = _doubled(y * p, q)
    p, q = _doubled(p, q)
    return np.copysign(p / q, x)
