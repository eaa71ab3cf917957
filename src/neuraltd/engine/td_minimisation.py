"""Gottwald et al.'s minimisation of the squared TD error: four methods from two switches."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neuraltd.core.types import Floats, Ints
from neuraltd.engine.kernels import outer
from neuraltd.engine.mlp import Network, dense
from neuraltd.engine.mlp_passes import Passes
from neuraltd.engine.td_directions import (
    Batch,
    Rule,
    Work,
    find_chains,
    gradient_direction,
    loss_only,
    make_work,
    newton_direction,
    pseudo_inverse_direction,
)


class Transitions(NamedTuple):
    """N transitions. A terminal one has discount 0.

    For the exact expected residual, give all M successors of each state: `next_states` is then
    (N, M, K) and `discounts` is (N, M), holding γ × probability.
    """

    states: Floats  # (N, K)
    next_states: Floats  # (N, K)
    rewards: Floats  # (N,)
    discounts: Floats  # (N,)
    importance: Floats | None = None  # (N,): ρ ≥ 0, the weight of each squared error


@dataclass(frozen=True)
class Optimiser:
    """Full-batch descent with a fixed step, along the gradient or along η of Eq. 8."""

    newton: bool
    target_gradient: bool  # if not, f(s′) counts as a constant in the gradient and the Hessian
    step: float
    regulariser: float = 1e-5  # c of Eq. 8; 0 takes the pseudo-inverse
    block_diagonal: bool = False  # drop the Hessian's terms between different layers

    def __post_init__(self) -> None:
        if not self.regulariser >= 0:
            raise ValueError(f"regulariser must be at least 0, not {self.regulariser}")


class Fit(NamedTuple):
    """The outcome. Entry k of `loss`, or the snapshot of iteration k, is taken after k steps.

    A run that stops early keeps its last loss and weights from there on. A run has diverged once
    its loss is not finite, which includes a Hessian so large that round-off swamps the
    regulariser; its loss and snapshots from there on, and its final weights, are NaN.
    """

    weights: Floats
    loss: Floats  # (iterations asked for + 1,)
    snapshots: Floats  # (len(record), n_weights)
    iterations: int  # the steps taken
    diverged: bool


def td_errors(network: Network, weights: Floats, transitions: Transitions) -> Floats:
    """δ = f(s) − r − γ f(s′) of each transition, without importance weights."""
    batch = _batch(network, transitions)
    next_values = network.values(weights, batch.successors).reshape(batch.discounts.shape)
    with np.errstate(over="ignore", invalid="ignore"):
        targets = batch.rewards + (batch.discounts * next_values).sum(axis=1)
        return network.values(weights, batch.states) - targets


def minimise(
    network: Network,
    weights: Floats,
    transitions: Transitions,
    optimiser: Optimiser,
    iterations: int,
    record: Sequence[int] | Ints = (),
    tolerance: float = 0.0,
) -> Fit:
    """Take `iterations` steps from `weights`, or stop after a step shorter than `tolerance`.

    `record` lists the iterations whose weights to keep, in increasing order.
    """
    weights = dense("weights", weights, (network.n_weights,)).copy()
    batch = _batch(network, transitions)
    if iterations < 0:
        raise ValueError(f"iterations must be at least 0, not {iterations}")
    record = np.array(record, dtype=np.int64)
    if len(record) and (record[0] < 0 or record[-1] > iterations or (np.diff(record) < 0).any()):
        raise ValueError(f"record must be in increasing order, from 0 to at most {iterations}")

    singular = optimiser.newton and optimiser.regulariser == 0
    few_samples = len(batch.rewards) < network.n_weights and not optimiser.block_diagonal
    rule = Rule(
        target_gradient=bool(optimiser.target_gradient),
        regulariser=float(optimiser.regulariser),
        block_diagonal=bool(optimiser.block_diagonal),
        whole_jacobian=bool(singular or few_samples),
    )
    passes, work = make_work(network, batch, optimiser.newton, rule)
    descend = _pseudo_inverse if singular else _newton if optimiser.newton else _gradient
    loss = np.empty(iterations + 1)
    snapshots = np.empty((len(record), network.n_weights))
    step = float(optimiser.step)
    taken = descend(
        passes, weights, batch, rule, work, step, float(tolerance), loss, record, snapshots
    )

    diverged = not math.isfinite(loss[taken])
    if diverged:
        loss[taken] = weights[:] = np.nan
    loss[taken:] = loss[taken]
    snapshots[record >= taken] = weights
    return Fit(weights, loss, snapshots, taken, diverged)


def _batch(network: Network, transitions: Transitions) -> Batch:
    samples, inputs = len(transitions.states), network.sizes[0]
    if samples == 0:
        raise ValueError("states must hold at least one transition")
    shape = (samples, *np.shape(transitions.discounts)[1:2])
    states = dense("states", transitions.states, (samples, inputs))
    successors = dense("next_states", transitions.next_states, (*shape, inputs)).reshape(-1, inputs)
    rewards = dense("rewards", transitions.rewards, (samples,))
    discounts = dense("discounts", transitions.discounts, shape).reshape(samples, -1)
    importance = np.ones(samples) if transitions.importance is None else transitions.importance
    roots = np.sqrt(dense("importance", importance, (samples,)))
    chained = find_chains(states, successors, discounts)
    return Batch(states, successors, rewards, discounts, roots, chained)


def _descent(find_direction: Callable[..., float]) -> Callable[..., int]:
    def descend(
        passes: Passes,
        weights: Floats,
        batch: Batch,
        rule: Rule,
        work: Work,
        step: float,
        tolerance: float,
        loss: Floats,
        record: Ints,
        snapshots: Floats,
    ) -> int:
        """W ← W − α η, in place. Returns the number of steps taken."""
        taken, kept, length = 0, 0, math.inf
        while True:
            last = taken == len(loss) - 1 or length < tolerance
            if last:
                loss[taken] = loss_only(passes, weights, batch, rule, work)
            else:
                loss[taken] = find_direction(passes, weights, batch, rule, work)
            if last or not math.isfinite(loss[taken]):
                return taken
            while kept < len(record) and record[kept] == taken:
                for w in range(len(weights)):
                    snapshots[kept, w] = weights[w]
                kept += 1
            squares = 0.0
            for w in range(len(weights)):
                weights[w] -= step * work.direction[w]
                squares += work.direction[w] * work.direction[w]
            taken, length = taken + 1, step * math.sqrt(squares)

    return descend


_gradient = outer(_descent(gradient_direction))
_newton = outer(_descent(newton_direction))
_pseudo_inverse = np.errstate(over="ignore", invalid="ignore")(_descent(pseudo_inverse_direction))
