"""The loss of Gottwald et al. (Eq. 3), its gradient (Eq. 5) and the Newton direction (Eq. 8).

With ρ the importance weights, the loss is ‖e‖²/2N for the residuals e = √ρ δ, and J = ∂e/∂W.
Transitions pass through the network a chunk at a time, so memory does not grow with N. A chunk's
states fill the first columns, and successor m of the state in column n is in column
n + (m + 1) · shift. Along a roll-out each successor is the next state, so a shift of 1 halves the
work; such a chunk needs one column more than it has transitions.

Each `*_direction` writes its direction into `work.direction` and returns the loss.
"""

from typing import NamedTuple

import numpy as np

from neuraltd.core.types import Bools, Floats
from neuraltd.engine.allocation import LINE, padded_zeros
from neuraltd.engine.arrays import element, load, store, transpose
from neuraltd.engine.kernels import inner, outer
from neuraltd.engine.lanes import filled, total
from neuraltd.engine.linear_algebra import DEPTH, add_products, clear, dot, rows_for, solve
from neuraltd.engine.mlp import Network
from neuraltd.engine.mlp_passes import (
    STRIP,
    Passes,
    add_gradient,
    add_jacobian,
    backward,
    forward,
    place,
)

CHUNK = DEPTH - 1


class Batch(NamedTuple):
    """N transitions with M successors each."""

    states: Floats  # (N, K)
    successors: Floats  # (N · M, K)
    rewards: Floats  # (N,)
    discounts: Floats  # (N, M)
    roots: Floats  # (N,): √ρ
    chained: Bools  # for each chunk, whether it is one stretch of a roll-out


class Work(NamedTuple):
    """Scratch arrays. `terms` describes the current chunk, and is zero beyond its transitions."""

    terms: Floats  # the factors of f(s) and of each f(s′) in e, a row each, then e itself
    jacobian: Floats  # Jᵀ, of all transitions or of STRIP of them; or the gradient's partial sums
    rows: Floats  # [J e] of one chunk
    system: Floats
    solution: Floats  # (1, unknowns)
    direction: Floats


class Rule(NamedTuple):
    """What the directions need to know of the optimiser."""

    target_gradient: bool
    regulariser: float
    block_diagonal: bool
    whole_jacobian: bool


def make_work(network: Network, batch: Batch, newton: bool, rule: Rule) -> tuple[Passes, Work]:
    (samples, successors), size = batch.discounts.shape, network.n_weights
    rows = system = solution = np.empty((0, 0))
    if not newton:
        jacobian = padded_zeros(1, LINE * size)
    elif rule.whole_jacobian:
        jacobian = padded_zeros(size + 1, samples + STRIP)
    else:
        jacobian, rows = padded_zeros(rows_for(size), STRIP), padded_zeros(DEPTH, size + 1)
    if newton and rule.regulariser > 0:
        unknowns = samples if rule.whole_jacobian else size
        both = padded_zeros(rows_for(unknowns) + 1, unknowns + 1)
        system, solution = both[:-1], both[-1:]
    terms = padded_zeros(successors + 2, DEPTH)
    work = Work(terms, jacobian, rows, system, solution, np.zeros(size))
    return network.passes((1 + successors) * DEPTH), work


def find_chains(states: Floats, successors: Floats, discounts: Floats) -> Bools:
    """`Batch.chained`. A terminal transition does not break a chain: its successor is unused."""
    starts = np.arange(0, len(states), CHUNK)
    if discounts.shape[1] != 1 or len(states) < 2:
        return np.zeros(len(starts), dtype=np.bool_)
    linked = np.ones(len(states), dtype=np.bool_)
    linked[:-1] = (successors[:-1] == states[1:]).all(axis=1) | (discounts[:-1, 0] == 0)
    return np.logical_and.reduceat(linked, starts)


@inner
def _residuals(
    passes: Passes, weights: Floats, batch: Batch, rule: Rule, terms: Floats, first: int
) -> tuple[float, int, int, int, int]:
    """Run the chunk that starts at `first` forward and fill `terms`.

    Returns its share of the loss, its transitions, its shift, and the rows of `terms` and the
    columns through which derivatives flow: ignoring the target leaves out the successors'.
    """
    samples, successors = batch.discounts.shape
    count, output = min(CHUNK, samples - first), len(passes.phi) - 1
    place(passes.phi, batch.states, first, 1, count, 0)
    if batch.chained[first // CHUNK]:
        shift = 1
        place(passes.phi, batch.successors, first + count - 1, 1, 1, count)
    else:
        shift = -(-count // STRIP) * STRIP
        for m in range(successors):
            at = first * successors + m
            place(passes.phi, batch.successors, at, successors, count, (m + 1) * shift)
    columns = count + successors * shift
    forward(passes, weights, columns)

    for m in range(successors + 2):
        for n in range(count // STRIP * STRIP, DEPTH, STRIP):
            store(terms, (m, n), filled(0.0, STRIP))
    roots, rewards = batch.roots[first:], batch.rewards[first:]
    for n in range(count):
        terms[0, n] = roots[n]
        terms[successors + 1, n] = -roots[n] * rewards[n]
    for m in range(successors):
        for n in range(count):
            terms[m + 1, n] = -roots[n] * element(batch.discounts, (first + n, m))
    squares = filled(0.0, STRIP)
    for n in range(0, count, STRIP):
        residual = load(terms, (successors + 1, n), STRIP)  # √ρ (−r + f(s) − γ f(s′))
        for m in range(successors + 1):
            values = load(passes.phi, (output, n + m * shift), STRIP)
            residual += load(terms, (m, n), STRIP) * values
        store(terms, (successors + 1, n), residual)
        squares += residual * residual
    loss = total(squares) / (2 * samples)
    if rule.target_gradient:
        return loss, count, shift, successors + 1, columns
    return loss, count, shift, 1, count


@outer
def loss_only(passes: Passes, weights: Floats, batch: Batch, rule: Rule, work: Work) -> float:
    """Eq. 3."""
    loss = 0.0
    for first in range(0, len(batch.rewards), CHUNK):
        loss += _residuals(passes, weights, batch, rule, work.terms, first)[0]
    return loss


@inner
def gradient_direction(
    passes: Passes, weights: Floats, batch: Batch, rule: Rule, work: Work
) -> float:
    """Jᵀe/N by one backward pass, without forming J."""
    psi, terms, sums, loss = passes.psi, work.terms, work.jacobian, 0.0
    output = len(psi) - 1
    for at in range(sums.shape[1]):
        sums[0, at] = 0.0
    for first in range(0, len(batch.rewards), CHUNK):
        share, count, shift, parts, columns = _residuals(passes, weights, batch, rule, terms, first)
        loss += share
        for n in range(psi.shape[1]):
            psi[output, n] = 0.0
        for m in range(parts):
            for n in range(0, count, STRIP):
                pull = load(terms, (m, n), STRIP) * load(terms, (len(terms) - 1, n), STRIP)
                where = (output, n + m * shift)
                store(psi, where, load(psi, where, STRIP) + pull)
        backward(passes, weights, columns)
        add_gradient(passes, columns, sums)
    for w in range(len(weights)):
        work.direction[w] = total(load(sums, (0, LINE * w), LINE)) / len(batch.rewards)
    return loss


@outer
def linearise(passes: Passes, weights: Floats, batch: Batch, rule: Rule, work: Work) -> float:
    """Return the loss, and keep either [J e]ᵀ whole or only its products [JᵀJ Jᵀe]."""
    terms, jacobian, size, loss = work.terms, work.jacobian, len(weights), 0.0
    for first in range(0, len(batch.rewards), CHUNK):
        share, count, shift, parts, columns = _residuals(passes, weights, batch, rule, terms, first)
        loss += share
        for n in range(0, columns, STRIP):
            store(passes.psi, (len(passes.psi) - 1, n), filled(1.0, STRIP))
        backward(passes, weights, columns)
        for n in range(0, count, STRIP):
            at = first + n if rule.whole_jacobian else 0
            for m in range(parts):
                factor = load(terms, (m, n), STRIP)
                add_jacobian(passes, n + m * shift, factor, jacobian, at, m == 0)
            store(jacobian, (size, at), load(terms, (len(terms) - 1, n), STRIP))
            if not rule.whole_jacobian:
                for w in range(0, size + 1, LINE):
                    for lane in range(0, STRIP, LINE):
                        transpose(jacobian, work.rows, w, lane, (n + lane, w))
        if not rule.whole_jacobian:
            add_products(work.rows, 0, count, 1.0, work.system, 0, size, size + 1)
    return loss


@inner
def newton_direction(
    passes: Passes, weights: Floats, batch: Batch, rule: Rule, work: Work
) -> float:
    """η of Eq. 8, from (JᵀJ + NcI) η = Jᵀe.

    With fewer samples than weights, η = Jᵀ(JJᵀ + NcI)⁻¹e is the same from a smaller system.
    """
    samples, size, system = len(batch.rewards), len(weights), work.system
    unknowns = samples if rule.whole_jacobian else size
    clear(system, unknowns, samples * rule.regulariser)
    loss = linearise(passes, weights, batch, rule, work)
    if rule.whole_jacobian:
        add_products(work.jacobian, 0, size, 1.0, system, 0, samples, samples)
        for n in range(samples):
            system[n, samples] = work.jacobian[size, n]
    if rule.block_diagonal:  # J = diag(J_1, ..., J_L) read literally: no terms between layers
        for layer in range(1, len(passes.layers)):
            for i in range(passes.layers[layer - 1, 0], passes.layers[layer, 0]):
                for j in range(passes.layers[layer, 0], size):
                    system[i, j] = 0.0
    solve(system, unknowns, work.solution)
    for w in range(size):
        if rule.whole_jacobian:
            work.direction[w] = dot(work.jacobian, w, work.solution, 0, samples)
        else:
            work.direction[w] = work.solution[0, w]
    return loss


def pseudo_inverse_direction(
    passes: Passes, weights: Floats, batch: Batch, rule: Rule, work: Work
) -> float:
    """The limit of Eq. 8 as c → 0: η = J⁺e, by LAPACK's singular value decomposition."""
    loss = linearise(passes, weights, batch, rule, work)
    linearised = work.jacobian[:, : len(batch.rewards)]
    work.direction[:] = np.nan
    if np.isfinite(linearised).all():
        blocks = np.split(linearised[:-1], passes.layers[1:, 0] if rule.block_diagonal else 1)
        parts = [np.linalg.lstsq(block.T, linearised[-1])[0] for block in blocks]
        work.direction[:] = np.concatenate(parts)
    return loss
