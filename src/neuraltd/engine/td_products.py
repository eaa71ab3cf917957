"""The products of the errors e and their Jacobian J that `core.td_loss` is written in.

Transitions pass through the network a chunk at a time, so memory does not grow with N. A chunk's
states fill the first columns, and successor m of the state in column n is in column
n + (m + 1) · shift. Along a roll-out each successor is the next state, so a shift of 1 halves the
work; such a chunk needs one column more than it has transitions.

Every kernel adds its multiply-adds to the tally. It counts those of the passes and of the linear
algebra, without padding, and leaves out the activations.
"""

from typing import NamedTuple

import numpy as np

from neuraltd.core.td_loss import td_error
from neuraltd.core.types import Bools, Floats
from neuraltd.engine.allocation import LINE
from neuraltd.engine.arrays import element, load, store
from neuraltd.engine.compiled import kernel
from neuraltd.engine.lanes import filled, total
from neuraltd.engine.linear_algebra import DEPTH
from neuraltd.engine.mlp_passes import (
    STRIP,
    Passes,
    add_gradient,
    backward,
    forward,
    place,
)

CHUNK = DEPTH - 1
WINDOW, SQUARES, ARITHMETIC = range(3)
"""The tally: which window is current, its e @ e (−1 until known), and the multiply-adds so far."""


class Work(NamedTuple):
    """Transitions with M successors each, in windows of `samples`, and room to work on them."""

    states: Floats  # (N, K)
    successors: Floats  # (N · M, K)
    rewards: Floats  # (N,)
    discounts: Floats  # (N, M)
    roots: Floats  # (N,): √ρ
    chained: Bools  # (windows, chunks): whether a chunk is one stretch of a roll-out
    samples: int
    weights: Floats
    passes: Passes
    terms: Floats  # the chunk's factors of f(s) and each f(s′) in e, then e; zero beyond its end
    sums: Floats  # the gradient's partial sums
    room: Floats  # for the linear systems, if they fit; untouched memory costs nothing
    tally: Floats
    kernels: tuple[int, int, int]  # the addresses of `squares`, `product` and `normal_equations`


def find_chains(states: Floats, successors: Floats, discounts: Floats, samples: int) -> Bools:
    """`Work.chained`. A terminal transition does not break a chain: its successor is unused."""
    linked = np.zeros(len(states), dtype=np.bool_)
    if discounts.shape[1] == 1:
        linked[:-1] = (successors[:-1] == states[1:]).all(axis=1) | (discounts[:-1, 0] == 0)
        linked[samples - 1 :: samples] = True
    return np.logical_and.reduceat(linked.reshape(-1, samples), np.arange(0, samples, CHUNK), 1)


@kernel(allocates=False)
def chunk_errors(work: Work, weights: Floats, chunk: int) -> tuple[float, int, int]:
    """Run one chunk forward and fill `terms`. Returns its e @ e, its transitions and its shift."""
    passes, terms, window = work.passes, work.terms, int(work.tally[WINDOW])
    first, count = window * work.samples + chunk * CHUNK, min(CHUNK, work.samples - chunk * CHUNK)
    successors, output = work.discounts.shape[1], len(passes.phi) - 1
    shift = 1 if work.chained[window, chunk] else -(-count // LINE) * LINE
    place(passes.phi, work.states, first, 1, count, 0)
    skipped = count - 1 if shift == 1 else 0
    for m in range(successors):
        at, column = (first + skipped) * successors + m, (m + 1) * shift + skipped
        place(passes.phi, work.successors, at, successors, count - skipped, column)
    forward(passes, weights, count + successors * shift)
    columns = count + 1 if shift == 1 else count * (1 + successors)
    work.tally[ARITHMETIC] += columns * len(weights)

    for m in range(successors + 2):
        store(terms, (m, count // STRIP * STRIP), filled(0.0, STRIP))
    for n in range(count):
        terms[0, n] = element(work.roots, (first + n,))
        terms[successors + 1, n] = element(work.rewards, (first + n,))
    for m in range(successors):
        for n in range(count):
            terms[m + 1, n] = element(work.discounts, (first + n, m))
    sums = filled(0.0, STRIP)
    for n in range(0, count, STRIP):
        root, ahead = load(terms, (0, n), STRIP), filled(0.0, STRIP)
        for m in range(1, successors + 1):
            discount = load(terms, (m, n), STRIP)
            ahead += discount * load(passes.phi, (output, n + m * shift), STRIP)
            store(terms, (m, n), -root * discount)
        reward = load(terms, (successors + 1, n), STRIP)
        e = root * td_error(load(passes.phi, (output, n), STRIP), reward, ahead)
        store(terms, (successors + 1, n), e)
        sums += e * e
    return total(sums), count, shift


@kernel(allocates=False, inline=True)
def count_derivatives(work: Work, columns: int, outer_products: int) -> None:
    """The backward pass stops before the first layer's weights."""
    size, layers = len(work.weights), work.passes.layers
    later = size - layers[1, 0] if len(layers) > 1 else 0
    work.tally[ARITHMETIC] += columns * later + outer_products * size


@kernel(allocates=False)
def squares(work: Work, weights: Floats) -> float:
    """e @ e at any weights."""
    result = 0.0
    for chunk in range(work.chained.shape[1]):
        result += chunk_errors(work, weights, chunk)[0]
    if not result < np.inf:  # leave no overflow in the spare columns, which are multiplied by zero
        forward(work.passes, work.weights, (len(work.terms) - 1) * DEPTH)
    return result


@kernel(allocates=False)
def product(work: Work, full: bool, out: Floats) -> None:
    """J.T @ e by one backward pass, without forming J."""
    passes, terms, sums = work.passes, work.terms, work.sums
    psi, parts = passes.psi, len(terms) - 1 if full else 1
    output, work.tally[SQUARES] = len(psi) - 1, 0.0
    for at in range(len(sums)):
        sums[at] = 0.0
    for chunk in range(work.chained.shape[1]):
        share, count, shift = chunk_errors(work, work.weights, chunk)
        work.tally[SQUARES] += share
        for n in range(psi.shape[1]):
            psi[output, n] = 0.0
        for m in range(parts):
            for n in range(0, count, STRIP):
                pull = load(terms, (m, n), STRIP) * load(terms, (len(terms) - 1, n), STRIP)
                where = (output, n + m * shift)
                store(psi, where, load(psi, where, STRIP) + pull)
        backward(passes, work.weights, count + (parts - 1) * shift)
        add_gradient(passes, count + (parts - 1) * shift, sums)
        columns = count + parts - 1 if shift == 1 else count * parts
        count_derivatives(work, columns, columns)
    for w in range(len(out)):
        out[w] = total(load(sums, (LINE * w,), LINE))
