"""The Gram matrix and its Cholesky solve, which are most of a Newton iteration.

Both are sums of outer products, so one register-blocked routine serves them. It needs no packing
and no call into BLAS, which at a few hundred unknowns cost as much as the arithmetic, and the
order of its sums is fixed. Only upper triangles mean anything. Tiles overhang the edges, so rows
are `padded`, and a system needs `rows_for(size)` of them.
"""

import math

from neuraltd.core.types import Floats
from neuraltd.engine.allocation import LINE
from neuraltd.engine.arrays import element, load, store
from neuraltd.engine.compiled import kernel
from neuraltd.engine.lanes import filled, total
from neuraltd.engine.target import REGISTER

DEPTH = 128  # outer products added in one visit to a tile; their factors stay in the cache
SPAN = 576  # columns that are worked on together, for the same reason
WIDE = 3 * REGISTER  # a tile's width changes no result, since each sum is added up on its own


def padded(columns: int) -> int:
    """The length of a row with room for overhanging tiles: an odd number of lines, one spare."""
    return LINE * ((-(-columns // LINE) + 1) | 1)


def rows_for(size: int) -> int:
    """Rows for `size` unknowns and their right-hand side, in whole tiles."""
    return (size // LINE + 1) * LINE


@kernel(allocates=False, inline=True)
def _add(c: Floats, i: int, j: int, sign: float, sums: tuple) -> None:
    """Add a column of vectors to c, from row i down."""
    for row in range(len(sums)):
        store(c, (i + row, j), load(c, (i + row, j), REGISTER) + sign * sums[row])


@kernel(allocates=False, inline=True)
def _add_wide_tile(
    a: Floats, shift: int, first: int, last: int, sign: float, c: Floats, i: int, j: int
) -> None:
    """4 rows of 3 registers. With their factors, they fill the 16 registers of AVX2."""
    x0 = x1 = x2 = x3 = y0 = y1 = y2 = y3 = z0 = z1 = z2 = z3 = filled(0.0, REGISTER)
    for k in range(first, last):
        x = load(a, (k, shift + j), REGISTER)
        y = load(a, (k, shift + j + REGISTER), REGISTER)
        z = load(a, (k, shift + j + 2 * REGISTER), REGISTER)
        left = element(a, (k, shift + i))
        x0, y0, z0 = x0 + left * x, y0 + left * y, z0 + left * z
        left = element(a, (k, shift + i + 1))
        x1, y1, z1 = x1 + left * x, y1 + left * y, z1 + left * z
        left = element(a, (k, shift + i + 2))
        x2, y2, z2 = x2 + left * x, y2 + left * y, z2 + left * z
        left = element(a, (k, shift + i + 3))
        x3, y3, z3 = x3 + left * x, y3 + left * y, z3 + left * z
    _add(c, i, j, sign, (x0, x1, x2, x3))
    _add(c, i, j + REGISTER, sign, (y0, y1, y2, y3))
    _add(c, i, j + 2 * REGISTER, sign, (z0, z1, z2, z3))


@kernel(allocates=False, inline=True)
def _add_narrow_tile(
    a: Floats, shift: int, first: int, last: int, sign: float, c: Floats, i: int, j: int
) -> None:
    """8 rows of one register, for what is left at the end of the rows."""
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = filled(0.0, REGISTER)
    at = shift + i
    for k in range(first, last):
        x = load(a, (k, shift + j), REGISTER)
        s0, s1 = s0 + element(a, (k, at)) * x, s1 + element(a, (k, at + 1)) * x
        s2, s3 = s2 + element(a, (k, at + 2)) * x, s3 + element(a, (k, at + 3)) * x
        s4, s5 = s4 + element(a, (k, at + 4)) * x, s5 + element(a, (k, at + 5)) * x
        s6, s7 = s6 + element(a, (k, at + 6)) * x, s7 + element(a, (k, at + 7)) * x
    _add(c, i, j, sign, (s0, s1, s2, s3, s4, s5, s6, s7))


@kernel(allocates=False)
def add_products(
    a: Floats,
    shift: int,
    first: int,
    last: int,
    sign: float,
    c: Floats,
    top: int,
    bottom: int,
    end: int,
) -> None:
    """c[i, j] += sign · Σ a[k, shift + i] a[k, shift + j].

    The sum is over first ≤ k < last, for top ≤ i < bottom and i ≤ j < end.
    """
    for k in range(first, last, DEPTH):
        stop = min(k + DEPTH, last)
        for left in range(top, end, SPAN):
            right = min(left + SPAN, end)
            for i in range(top, min(bottom, right), LINE):
                j = max(i, left)
                while j + WIDE - REGISTER < right:
                    for half in range(i, i + LINE, 4):
                        _add_wide_tile(a, shift, k, stop, sign, c, half, j)
                    j += WIDE
                while j < right:
                    _add_narrow_tile(a, shift, k, stop, sign, c, i, j)
                    j += REGISTER


@kernel(allocates=False)
def dot(a: Floats, row: int, b: Floats, other: int, first: int, last: int) -> float:
    """Σ a[row, j] b[other, j] over the whole lines that cover first ≤ j < last."""
    sums = filled(0.0, LINE)
    for j in range((last - 1) // LINE * LINE, first - LINE, -LINE):
        sums += load(a, (row, j), LINE) * load(b, (other, j), LINE)
    return total(sums)


@kernel(allocates=False)
def solve(system: Floats, size: int, x: Floats) -> None:
    """Solve A x = b into x[0], for A = system[:size, :size] and b = system[:size, size].

    A becomes U, with A = UᵀU, and the same row operations turn b into U⁻ᵀb. A matrix that is not
    positive definite to working precision gives NaN.
    """
    end = size + 1
    for panel in range(0, size, DEPTH):
        below = min(panel + DEPTH, size)
        for top in range(panel, below, LINE):
            add_products(system, 0, panel, top, -1.0, system, top, top + LINE, end)
            for i in range(top, min(top + LINE, size)):
                _eliminate(system, top, i, end)
        add_products(system, 0, panel, below, -1.0, system, panel + DEPTH, size, end)
    for j in range(x.shape[1]):
        x[0, j] = 0.0
    for i in range(size - 1, -1, -1):
        solved = i - i % LINE + LINE
        rest = system[i, size] - dot(system, i, x, 0, solved, size)
        for j in range(min(solved, size) - 1, i, -1):
            rest -= element(system, (i, j)) * element(x, (0, j))
        x[0, i] = rest / system[i, i]


@kernel(allocates=False)
def _eliminate(u: Floats, top: int, i: int, end: int) -> None:
    """Finish row i of U, which lacks only the terms of the rows from `top` on."""
    pivot = u[i, i]
    for k in range(top, i):
        pivot -= element(u, (k, i)) * element(u, (k, i))
    scale = 1.0 / math.sqrt(pivot) if pivot > 0.0 else math.nan
    for j in range(top, end, LINE):
        row = load(u, (i, j), LINE)
        for k in range(top, i):
            row -= element(u, (k, i)) * load(u, (k, j), LINE)
        store(u, (i, j), row * scale)
