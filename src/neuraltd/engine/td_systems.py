"""The linear systems of Eq. 8: only the diagonal blocks are formed, each in its smaller form."""

from typing import NamedTuple

import numpy as np

from neuraltd.core.types import Floats, Ints
from neuraltd.engine.allocation import LINE
from neuraltd.engine.arrays import load, store, transpose
from neuraltd.engine.compiled import kernel
from neuraltd.engine.lanes import filled
from neuraltd.engine.linear_algebra import DEPTH, add_products, dot, padded, rows_for, solve
from neuraltd.engine.mlp_passes import STRIP, add_jacobian, backward
from neuraltd.engine.pseudo_inverse import add_rows, solve_shortest
from neuraltd.engine.td_products import (
    ARITHMETIC,
    CHUNK,
    SQUARES,
    Work,
    chunk_errors,
    count_derivatives,
)


class _Systems(NamedTuple):
    """Room for one linear system for each block of weights."""

    table: Ints  # each block's first row of `jacobian`, size, first row of `stack` and unknowns
    places: Ints  # each weight's row of `jacobian`; a block's rows are followed by one for e
    jacobian: Floats  # [J e]ᵀ of STRIP transitions, or of all if a system has their number
    whole: bool  # which of the two it is
    rows: Floats  # [J e] of one chunk
    stack: Floats  # the systems, one below the other
    solution: Floats  # (1, unknowns)


@kernel
def _systems(blocks: Ints, samples: int, smaller: bool, room: Floats) -> _Systems:
    """With `smaller`, a block that has more weights than there are samples solves for those."""
    table, places = np.empty((len(blocks) - 1, 4), np.int64), np.empty(blocks[-1], np.int64)
    height = stacked = most = chunk = 0
    whole = False
    for block in range(len(table)):
        size = blocks[block + 1] - blocks[block]
        unknowns = min(size, samples) if smaller else size
        for column, entry in enumerate((height, size, stacked, unknowns)):
            table[block, column] = entry
        for w in range(size):
            places[blocks[block] + w] = height + w
        height, stacked = height + rows_for(size), stacked + rows_for(unknowns)
        most, whole = max(most, unknowns), whole or unknowns < size
        chunk = chunk if unknowns < size else min(DEPTH, samples + STRIP)
    across, wide, side = (
        padded(samples + STRIP if whole else STRIP),
        padded(height),
        padded(most + 1),
    )
    a, b = height * across, height * across + chunk * wide
    c = b + stacked * side
    if len(room) < c + side + LINE:
        room = np.empty(c + side + LINE)
    for at in range(c + side + LINE):
        room[at] = 0.0
    room = room[(LINE - np.int64(room.ctypes.data) // 8 % LINE) % LINE :]
    jacobian, rows = room[:a].reshape((height, across)), room[a:b].reshape((chunk, wide))
    stack, solution = room[b:c].reshape((stacked, side)), room[c : c + side].reshape((1, side))
    return _Systems(table, places, jacobian, whole, rows, stack, solution)


@kernel(allocates=False)
def _linearise(work: Work, full: bool, systems: _Systems, rotate: bool) -> None:
    """Form [J e], and add up [JᵀJ Jᵀe] or its triangle for each block that solves for weights."""
    table, places, jacobian, whole, rows, stack, _ = systems
    passes, terms = work.passes, work.terms
    parts, work.tally[SQUARES] = len(terms) - 1 if full else 1, 0.0
    for chunk in range(work.chained.shape[1]):
        share, count, shift = chunk_errors(work, work.weights, chunk)
        work.tally[SQUARES] += share
        for n in range(0, count + (parts - 1) * shift, STRIP):
            store(passes.psi, (len(passes.psi) - 1, n), filled(1.0, STRIP))
        backward(passes, work.weights, count + (parts - 1) * shift)
        count_derivatives(work, count + parts - 1 if shift == 1 else count * parts, count * parts)
        for n in range(0, count, STRIP):
            at = chunk * CHUNK + n if whole else 0
            for m in range(parts):
                factor = load(terms, (m, n), STRIP)
                add_jacobian(passes, n + m * shift, factor, jacobian, places, at, m == 0)
            for block in range(len(table)):
                top, size = table[block, 0], table[block, 1]
                store(jacobian, (top + size, at), load(terms, (len(terms) - 1, n), STRIP))
                for w in range(top, top + size + 1 if table[block, 3] == size else 0, LINE):
                    for lane in range(0, STRIP, LINE):
                        transpose(jacobian, rows, w, at + lane, (n + lane, w))
        for block in range(len(table)):
            top, size, system = table[block, 0], table[block, 1], stack[table[block, 2] :]
            if rotate:
                add_rows(rows, top, count, system, size)
                work.tally[ARITHMETIC] += 2 * count * size * (size + 3)
            elif table[block, 3] == size:
                add_products(rows, top, 0, count, 1.0, system, 0, size, size + 1)
                work.tally[ARITHMETIC] += count * size * (size + 3) // 2


@kernel(allocates=False)
def _solve_blocks(work: Work, damping: float, systems: _Systems, out: Floats) -> None:
    """With fewer samples than weights, Jᵀ(JJᵀ + dI)⁻¹e is (JᵀJ + dI)⁻¹Jᵀe from a smaller system."""
    table, _, jacobian, _, _, stack, solution = systems
    done = 0
    for block in range(len(table)):
        top, size, n = table[block, 0], table[block, 1], table[block, 3]
        system = stack[table[block, 2] :]
        if n < size:
            add_products(jacobian, 0, top, top + size, 1.0, system, 0, n, n)
            work.tally[ARITHMETIC] += size * n * (n + 3) // 2
            for i in range(n):
                system[i, n] = jacobian[top + size, i]
        if damping == 0.0:
            work.tally[ARITHMETIC] += 7 * n * solve_shortest(system, n, work.samples, solution)
        else:
            for i in range(n):
                system[i, i] += damping
            solve(system, n, solution)
            work.tally[ARITHMETIC] += n * n * n // 6 + n * n
        for w in range(size):
            out[done + w] = (
                dot(jacobian, top + w, solution, 0, 0, n) if n < size else solution[0, w]
            )
        done += size


@kernel
def normal_equations(work: Work, full: bool, damping: float, blocks: Ints, out: Floats) -> None:
    """`core.td_loss.least_squares`; or, if `out` has room for a matrix, J.T @ J of one block."""
    size = len(work.weights)
    solved = len(out) == size
    systems = _systems(blocks, work.samples, solved and damping != 0.0, work.room)
    _linearise(work, full, systems, solved and damping == 0.0)
    if solved:
        _solve_blocks(work, damping, systems, out)
    else:
        for i in range(size):
            for j in range(size):
                out[i * size + j] = systems.stack[min(i, j), max(i, j)]
