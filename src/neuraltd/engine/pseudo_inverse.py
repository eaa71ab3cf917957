"""The shortest least-squares solution J⁺e, by plane rotations alone.

LAPACK's singular value decomposition rounds differently on each processor. Here Givens rotations
fold the rows of [J e] into a triangle, and Jacobi rotations then make its rows orthogonal, which
leaves the singular values as their lengths. Rotating the rows changes no solution.
"""

import math

from neuraltd.core.types import Floats
from neuraltd.engine.allocation import LINE
from neuraltd.engine.arrays import load, store
from neuraltd.engine.compiled import kernel
from neuraltd.engine.linear_algebra import dot

EPSILON = 2.0**-52
MOST_SWEEPS = 60


@kernel(allocates=False)
def _rotate(
    a: Floats, i: int, b: Floats, k: int, shift: int, cos: float, sin: float, end: int
) -> None:
    """Rotate a[i, :end] and b[k, shift:] in their plane."""
    for j in range(0, end, LINE):
        x, y = load(a, (i, j), LINE), load(b, (k, shift + j), LINE)
        store(a, (i, j), cos * x + sin * y)
        store(b, (k, shift + j), cos * y - sin * x)


@kernel(allocates=False)
def add_rows(rows: Floats, shift: int, count: int, triangle: Floats, size: int) -> None:
    """Fold rows[:count, shift:], each of `size` numbers and a right-hand side, into `triangle`."""
    for k in range(count):
        for i in range(size):
            x, y = triangle[i, i], rows[k, shift + i]
            if y * y != 0.0:
                length = math.sqrt(x * x + y * y)
                _rotate(triangle, i, rows, k, shift, x / length, y / length, size + 1)
            rows[k, shift + i] = 0.0


@kernel(allocates=False)
def solve_shortest(triangle: Floats, size: int, samples: int, x: Floats) -> int:
    """Write J⁺e into x[0], with numpy's cut-off for the rank. Returns the rotations made."""
    right = triangle[size]  # a spare row takes the right-hand side
    for i in range(size):
        right[i], triangle[i, size] = triangle[i, size], 0.0
    rotations = 0
    for _ in range(MOST_SWEEPS):
        before = rotations
        for i in range(size):
            for k in range(i + 1, size if dot(triangle, i, triangle, i, 0, size) > 0.0 else 0):
                ii = dot(triangle, i, triangle, i, 0, size)
                kk = dot(triangle, k, triangle, k, 0, size)
                ik = dot(triangle, i, triangle, k, 0, size)
                if ik * ik > size * EPSILON * EPSILON * ii * kk:
                    zeta = (ii - kk) / (2.0 * ik)
                    tan = math.copysign(1.0, zeta) / (abs(zeta) + math.sqrt(1.0 + zeta * zeta))
                    cos = 1.0 / math.sqrt(1.0 + tan * tan)
                    sin, upper, lower = cos * tan, right[i], right[k]
                    _rotate(triangle, i, triangle, k, 0, cos, sin, size)
                    right[i], right[k] = cos * upper + sin * lower, cos * lower - sin * upper
                    rotations += 1
        if rotations == before:
            break
    largest, cutoff = 0.0, EPSILON * max(size, samples)
    for i in range(size):
        largest, x[0, i] = max(largest, dot(triangle, i, triangle, i, 0, size)), 0.0
    for i in range(size):
        square = dot(triangle, i, triangle, i, 0, size)
        if not square <= cutoff * cutoff * largest or square == math.inf:
            share = right[i] / square if square < math.inf else math.nan
            for j in range(size):
                x[0, j] += share * triangle[i, j]
    return rotations
