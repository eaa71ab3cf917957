"""The loop that runs any optimiser on the squared TD error of a batch of transitions."""

import inspect
import math
from collections.abc import Callable, Sequence
from copy import copy
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import config
from numba.extending import overload

from neuraltd import plugins
from neuraltd.core.td_loss import Batch, loss, td_error
from neuraltd.core.types import Floats, Ints
from neuraltd.engine.allocation import LINE, aligned_zeros, padded_zeros
from neuraltd.engine.compiled import compile_core, kernel
from neuraltd.engine.linear_algebra import DEPTH
from neuraltd.engine.mlp import Network, dense
from neuraltd.engine.td_batch import as_batch, with_kernels
from neuraltd.engine.td_products import ARITHMETIC, SQUARES, WINDOW, Work, find_chains
from neuraltd.errors import UserError

_UNCOMPILED = bool(config.DISABLE_JIT)  # type: ignore[attr-defined]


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


class Optimiser:
    """An optimiser plug-in, or its name, with the values of its parameters.

    The plug-in takes a `Batch` and its state, and returns the change of the weights, followed by
    its new state if it has any. A state with a default is one number, which starts there. Any
    other has a value for each weight, and starts at zero.
    """

    def __init__(self, plugin: str | Callable[..., Any], /, **parameters: float) -> None:
        self.function = plugins.find("optimisers", plugin)
        self.name, known = self.function.__name__, plugins.parameters(self.function)
        self.parameters = known | parameters
        for name, value in self.parameters.items():
            if name not in known:
                raise UserError(f"{self.name} has no parameter {name}. It has: {', '.join(known)}.")
            if not isinstance(value, int | float | np.number | np.bool_) or not math.isfinite(
                value
            ):
                raise UserError(f"{self.name} needs a finite number for {name}, not {value!r}.")
        if (regulariser := self.parameters.get("regulariser", 0)) < 0:
            raise UserError(f"regulariser must be at least 0, not {regulariser}.")
        arguments = list(inspect.signature(self.function).parameters.values())[1:]
        self._starts = [a.default for a in arguments if a.kind is not a.KEYWORD_ONLY]
        self._descend = _descent(compile_core(self.function))

    def __repr__(self) -> str:
        return f"Optimiser({self.name!r}, **{self.parameters})"

    def initial_state(self, n_weights: int) -> tuple:
        """The state before the first step."""
        empty = inspect.Parameter.empty
        return tuple(np.zeros(n_weights) if at is empty else float(at) for at in self._starts)


class Fit(NamedTuple):
    """The outcome. Entry k of a curve, or the snapshot of iteration k, is taken after k steps.

    A run that stops early keeps its last values from there on. A run has diverged once its loss is
    not finite, which includes a Hessian so large that round-off swamps the regulariser. From there
    on its loss is infinite, and its snapshots and final weights are NaN.
    """

    weights: Floats
    loss: Floats  # (iterations asked for + 1,)
    snapshots: Floats  # (len(record), n_weights)
    iterations: int  # the steps taken
    diverged: bool
    arithmetic: Floats  # like `loss`: the multiply-adds so far, as `td_products` counts them
    state: tuple  # the optimiser's


def td_errors(network: Network, weights: Floats, transitions: Transitions) -> Floats:
    """δ = f(s) − r − γ f(s′) of each transition, without importance weights."""
    states, successors, rewards, discounts, _ = _arrays(network, transitions)
    next_values = network.values(weights, successors).reshape(discounts.shape)
    with np.errstate(over="ignore", invalid="ignore"):
        ahead = sum((discounts * next_values).T, np.zeros(len(states)))
        return td_error(network.values(weights, states), rewards, ahead)


def linearise(network: Network, weights: Floats, transitions: Transitions) -> Batch:
    """The errors and their Jacobians as whole arrays, to try an optimiser at a prompt."""
    return as_batch(_work(network, weights, transitions, None, (0, 0, 0)))


def minimise(
    network: Network,
    weights: Floats,
    transitions: Transitions,
    optimiser: Optimiser,
    iterations: int,
    record: Sequence[int] | Ints = (),
    tolerance: float = 0.0,
    *,
    fresh: int | None = None,
    budget: float = math.inf,
    state: tuple | None = None,
) -> Fit:
    """Take `iterations` steps from `weights`.

    Args:
        record: the iterations whose weights to keep, in increasing order.
        tolerance: stop after a step shorter than this. An optimiser with state may refuse a step
            by returning zeros, and that does not count.
        fresh: use the next so many transitions in each iteration, in place of all of them. The
            loss is then that of the iteration's own transitions, and at the end that of the last.
        budget: stop once this many multiply-adds are spent.
        state: go on from the `state` of an earlier fit.
    """
    if iterations < 0:
        raise ValueError(f"iterations must be at least 0, not {iterations}")
    if fresh is not None and not 0 < fresh * max(iterations, 1) <= len(transitions.states):
        raise ValueError(f"{iterations} iterations need {fresh} fresh transitions each")
    record = np.array(record, dtype=np.int64)
    if len(record) and (record[0] < 0 or record[-1] > iterations or (np.diff(record) < 0).any()):
        raise ValueError(f"record must be in increasing order, from 0 to at most {iterations}")

    curves, snapshots = np.empty((2, iterations + 1)), np.empty((len(record), network.n_weights))
    start = optimiser.initial_state(network.n_weights) if state is None else state
    parameters = tuple(float(value) for value in optimiser.parameters.values())
    rest = parameters, float(tolerance), float(budget), curves, record, snapshots

    def descend(kernels: Any) -> tuple[Work, int, tuple]:
        work = _work(network, weights, transitions, fresh, kernels)
        return work, *optimiser._descend(work, tuple(map(copy, start)), *rest)

    work, taken, state = with_kernels(descend)
    diverged = not math.isfinite(curves[0, taken])
    if diverged:
        curves[0, taken], work.weights[:] = np.inf, np.nan
    curves[:, taken:] = curves[:, taken, None]
    snapshots[record >= taken] = work.weights
    return Fit(work.weights, curves[0], snapshots, taken, diverged, curves[1], state)


def _arrays(network: Network, transitions: Transitions) -> tuple[Floats, ...]:
    """The states, successors, rewards, discounts and √ρ, as `Work` holds them."""
    samples, inputs = len(transitions.states), network.sizes[0]
    if samples == 0:
        raise ValueError("states must hold at least one transition")
    shape = (samples, *np.shape(transitions.discounts)[1:2])
    importance = np.ones(samples) if transitions.importance is None else transitions.importance
    return (
        dense("states", transitions.states, (samples, inputs)),
        dense("next_states", transitions.next_states, (*shape, inputs)).reshape(-1, inputs),
        dense("rewards", transitions.rewards, (samples,)),
        dense("discounts", transitions.discounts, shape).reshape(samples, -1),
        np.sqrt(dense("importance", importance, (samples,))),
    )


def _work(
    network: Network, weights: Floats, transitions: Transitions, fresh: int | None, kernels: Any
) -> Work:
    weights = dense("weights", weights, (network.n_weights,)).copy()
    states, successors, rewards, discounts, roots = _arrays(network, transitions)
    samples, parts = int(fresh or len(states)), 1 + discounts.shape[1]
    used = slice(len(states) // samples * samples)
    chained = find_chains(states[used], successors[used], discounts[used], samples)
    passes, terms = network.passes(parts * DEPTH), padded_zeros(parts + 1, DEPTH)
    systems = np.empty(min(2 * (len(weights) + 200) * (min(samples, len(weights)) + 200), 2**25))
    room = passes, terms, aligned_zeros(LINE * len(weights)), systems, np.zeros(3), kernels
    return Work(states, successors, rewards, discounts, roots, chained, samples, weights, *room)


def _with_state(result: Any) -> tuple:
    """An optimiser without state returns the change alone."""
    return result if isinstance(result, tuple) else (result,)


@overload(_with_state, strict=False)
def _compiled_with_state(result: Any) -> Any:
    return (lambda result: result) if hasattr(result, "types") else lambda result: (result,)


@kernel(allocates=False)
def _step(weights: Floats, change: Floats) -> float:
    """Add `change` to the weights, and return its length."""
    if len(change) != len(weights):
        raise ValueError("an optimiser must return a change for each weight")
    squares = 0.0
    for w in range(len(weights)):
        weights[w] += change[w]
        squares += change[w] * change[w]
    return math.sqrt(squares)


@cache
def _descent(optimiser: Callable[..., Any]) -> Callable[..., tuple[int, tuple]]:
    @kernel
    def descend(
        work: Work,
        state: tuple,
        parameters: tuple,
        tolerance: float,
        budget: float,
        curves: Floats,
        record: Ints,
        snapshots: Floats,
    ) -> tuple[int, tuple]:
        """Change the weights in place. Returns the number of steps taken, and the state."""
        tally, weights, windows = work.tally, work.weights, len(work.chained)
        taken, kept, settled, batch = 0, 0, False, as_batch(work)
        while True:
            curves[1, taken], tally[SQUARES] = tally[ARITHMETIC], -1.0
            last = taken == curves.shape[1] - 1 or settled or tally[ARITHMETIC] >= budget
            if not last:
                tally[WINDOW] = taken % windows
            if _UNCOMPILED:  # then the batch holds arrays, where a stand-in follows the work
                batch = as_batch(work)
            if last:
                curves[0, taken] = loss(batch.errors)
                return taken, state
            result = _with_state(optimiser(batch, *state, *parameters))
            curves[0, taken], state = loss(batch.errors), result[1:]
            if not math.isfinite(curves[0, taken]):
                return taken, state
            while kept < len(record) and record[kept] == taken:
                for w in range(len(weights)):
                    snapshots[kept, w] = weights[w]
                kept += 1
            length = _step(weights, result[0])
            taken, settled = taken + 1, length < tolerance and (length > 0.0 or len(state) == 0)

    return descend
