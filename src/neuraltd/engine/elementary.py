"""What numpy's elementwise functions become in compiled code, for lanes and for single floats.

The C library's functions take no vectors, and their last bits differ between systems. These are
made of + − × ÷ and √, which round alike everywhere. They treat NaN and infinity as numpy does.
Unless a docstring says otherwise, the error is at most 4 units in the last place.
"""

import math
from typing import Any

import numpy as np

from neuraltd.engine.lanes import Lanes, exponent, power_of_two, where

# Each constant as its nearest float, and then what that leaves over.
_LN_2 = 0.6931471805599453, 2.3190468138462996e-17
_HALF_PI = 1.5707963267948966, 6.123233995736766e-17, -1.4973849048591698e-33
_SMALLEST_NORMAL = 2.0**-1022
_SATURATED = 20.0  # from here on, tanh rounds to 1

# Taylor's coefficients, the highest first and without the leading terms.
_EXP = np.array([1 / math.factorial(n) for n in range(13, 1, -1)])
_SIN = np.array([(-1) ** (n // 2) / math.factorial(n) for n in range(17, 1, -2)])
_COS = np.array([(-1) ** (n // 2) / math.factorial(n) for n in range(16, 0, -2)])
_ARTANH = np.array([1 / n for n in range(21, 1, -2)])
_ARCTAN = np.array([(-1) ** (n // 2) / n for n in range(39, 1, -2)])


def _polynomial(coefficients: Any, x: Lanes) -> Lanes:
    total = coefficients[0] * x + coefficients[1]
    for n in range(2, len(coefficients)):
        total = total * x + coefficients[n]
    return total


def exp(x: Lanes) -> Lanes:
    """eˣ = 2ⁿ eʳ, where |r| ≤ ln 2 / 2."""
    x = where(x > 710.0, 710.0, where(x < -746.0, -746.0, x))
    n = np.rint(x * (1 / _LN_2[0]))
    r = x - n * _LN_2[0] - n * _LN_2[1]
    half = np.floor(0.5 * n)  # two factors reach the subnormal numbers and infinity
    return (1.0 + (r + r * r * _polynomial(_EXP, r))) * power_of_two(half) * power_of_two(n - half)


def expm1(x: Lanes) -> Lanes:
    """eˣ − 1."""
    return where(abs(x) < 0.35, x + x * x * _polynomial(_EXP, x), exp(x) - 1.0)


def log(x: Lanes) -> Lanes:
    """ln x = n ln 2 + 2 artanh((m − 1)/(m + 1)), where x = 2ⁿ m and m is within √2 of 1."""
    shift = where(x < _SMALLEST_NORMAL, 60.0, where(x > 1e300, -60.0, 0.0))
    normal = x * power_of_two(shift)
    n = exponent(normal * 1.4142135623730951)
    m = normal * power_of_two(-n)
    s = (m - 1.0) / (m + 1.0)
    n = n - shift
    value = n * _LN_2[0] + (2.0 * (s + s * s * s * _polynomial(_ARTANH, s * s)) + n * _LN_2[1])
    return where(x > 0.0, where(x < np.inf, value, np.inf), where(x == 0.0, -np.inf, np.nan))


def log1p(x: Lanes) -> Lanes:
    """ln(1 + x), corrected for the rounding of 1 + x."""
    u = 1.0 + x
    return log(u) + where((u > 0.0) & (u < np.inf), (x - (u - 1.0)) / u, 0.0)


def logaddexp(a: Lanes, b: Lanes) -> Lanes:
    """ln(eᵃ + eᵇ), without overflow."""
    return maximum(a, b) + log1p(exp(where(a == b, 0.0, -abs(a - b))))


def natural_power(x: Lanes, n: int) -> Lanes:
    """xⁿ for a whole n ≥ 0, by repeated squaring."""
    result = where(n & 1 == 1, x, 1)
    while n > 1:
        x, n = x * x, n >> 1
        result = where(n & 1 == 1, result * x, result)
    return result


def whole_power(x: Lanes, n: int) -> Lanes:
    """xⁿ for any whole n."""
    result = natural_power(x, abs(n))
    return where(n < 0, 1.0 / result, result)


def power(x: Lanes, y: Lanes) -> Lanes:
    """xʸ = exp(y ln x). The error is about 2 |y ln x| units in the last place."""
    size = where((y == 0.0) | (abs(x) == 1.0), 1.0, exp(y * log(abs(x))))
    whole, even = np.rint(1.0 * y) == y, 2.0 * np.rint(0.5 * y) == y
    negative = where(even, size, where(whole, -size, np.nan))
    value = where(y == 0.5, np.sqrt(x), where(x < 0.0, negative, size))
    return where(y == 1.0, x, where(y == 2.0, x * x, value))


def _doubled(p: Lanes, q: Lanes) -> tuple[Lanes, Lanes]:
    """tanh 2y as a fraction, from tanh y = p / q: 2pq / (p² + q²), arranged never to exceed 1."""
    numerator = (p + p) * q
    return numerator, (q - p) * (q - p) + numerator


def tanh(x: Lanes) -> Lanes:
    """tanh x, within 8 units in the last place.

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


def _sine(x: Lanes, quarter_turns: float) -> Lanes:
    """sin(x + quarter_turns · π/2), from the series about the nearest multiple of π/2."""
    n = np.rint(x * (1 / _HALF_PI[0]))
    r = x - n * _HALF_PI[0] - n * _HALF_PI[1] - n * _HALF_PI[2]
    square = r * r
    sine = r + r * square * _polynomial(_SIN, square)
    cosine = 1.0 + square * _polynomial(_COS, square)
    quadrant = (n + quarter_turns) - 4.0 * np.floor(0.25 * (n + quarter_turns))
    value = where((quadrant == 1.0) | (quadrant == 3.0), cosine, sine)
    return where(abs(x) < 1e14, where(quadrant >= 2.0, -value, value), np.nan)


def sin(x: Lanes) -> Lanes:
    """sin x, or NaN if |x| ≥ 10¹⁴, where neighbouring floats are a degree apart."""
    return _sine(x, 0.0)


def cos(x: Lanes) -> Lanes:
    """cos x, with the range of `sin`."""
    return _sine(x, 1.0)


def arctan2(y: Lanes, x: Lanes) -> Lanes:
    """The angle of the point (x, y), from the series about the nearest multiple of π/4."""
    low, high = minimum(abs(x), abs(y)), maximum(abs(x), abs(y))
    ratio = where(high == 0.0, 0.0, where(low == high, 1.0, low / high))
    diagonal = ratio > 0.41421356237309503  # tan(π/8)
    t = where(diagonal, (ratio - 1.0) / (ratio + 1.0), ratio)
    angle = where(diagonal, np.pi / 4, 0.0) + (t + t * t * t * _polynomial(_ARCTAN, t * t))
    angle = where(abs(y) > abs(x), np.pi / 2 - angle, angle)
    return np.copysign(where(np.copysign(1.0, x) < 0.0, np.pi - angle, angle), y)


def maximum(a: Lanes, b: Lanes) -> Lanes:
    """The larger, or NaN if either is."""
    return where(b != b, b, where(b > a, b, a))


def minimum(a: Lanes, b: Lanes) -> Lanes:
    """The smaller, or NaN if either is."""
    return where(b != b, b, where(b < a, b, a))


def clip(x: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """x within its bounds, either of which may be None."""
    raised = x if low is None else maximum(x, low)
    return raised if high is None else minimum(raised, high)


INEXACT: dict[str, Any] = {
    **{f.__name__: f for f in (exp, expm1, log, log1p, logaddexp, power, tanh, sin, cos, arctan2)},
    "pow": power,
    "atan2": arctan2,
    "arctan": lambda x: arctan2(x, 1.0),
    "atan": lambda x: arctan2(x, 1.0),
    "tan": lambda x: sin(x) / cos(x),
    "hypot": lambda x, y: np.sqrt(x * x + y * y),
}
"""By their names in numpy or math, the functions whose rounding would depend on the system."""

EXACT: dict[str, Any] = {
    "maximum": maximum,
    "minimum": minimum,
    "clip": clip,
    "where": where,
    "abs": abs,
    "fabs": lambda x: abs(1.0 * x),
    "sqrt": np.sqrt,
    "copysign": np.copysign,
    "square": lambda x: x * x,
    "sign": lambda x: where(x > 0, 1, where(x < 0, -1, x)),
    "isnan": lambda x: x != x,
    "isfinite": lambda x: abs(x) < np.inf,
    "logical_and": lambda a, b: (a != 0) & (b != 0),
    "logical_or": lambda a, b: (a != 0) | (b != 0),
    "logical_not": lambda a: a == 0,
    "zeros_like": lambda x: where(True, 0, x),
    "ones_like": lambda x: where(True, 1, x),
}
"""The functions that numba rounds correctly, but offers for arrays only or not for lanes."""

REFUSED = (
    *("arcsin", "arccos", "asin", "acos", "sinh", "cosh", "arcsinh", "arccosh", "arctanh"),
    *("asinh", "acosh", "atanh", "exp2", "log2", "log10", "logaddexp2", "float_power", "cbrt"),
    *("erf", "erfc", "gamma", "lgamma", "sinc", "dot", "vdot", "matmul"),
)
"""The functions that would come from the C library or BLAS, and have no replacement here."""
