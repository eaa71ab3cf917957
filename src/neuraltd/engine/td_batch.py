"""The `Batch` that an optimiser is given: arrays in Python, and stand-ins in compiled code.

Compiled, the batch, e, J and J.T are each a pointer to the `Work`, told apart by their numba type.
An operation on them, such as J.T @ e, calls the kernel that forms it a chunk at a time.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import extending
from numba.core import cgutils, types
from numba.extending import models, overload, register_model

from neuraltd.core import td_loss
from neuraltd.core.td_loss import Batch, loss, td_error
from neuraltd.core.types import Floats, Ints
from neuraltd.engine import linear_algebra, mlp
from neuraltd.engine.compiled import kernel
from neuraltd.engine.lanes import define
from neuraltd.engine.linear_algebra import padded, rows_for
from neuraltd.engine.linking import address, caller
from neuraltd.engine.mlp_passes import MATRIX, PASSES, VECTOR
from neuraltd.engine.td_products import SQUARES, WINDOW, Work, product, squares
from neuraltd.engine.td_systems import normal_equations

# numba's own annotations of these three leave out how they are called.
intrinsic: Any = extending.intrinsic
overload_attribute: Any = extending.overload_attribute
overload_method: Any = extending.overload_method

_DATA = MATRIX, MATRIX, VECTOR, MATRIX, VECTOR, types.boolean[:, ::1], types.int64
_ROOM = VECTOR, PASSES, MATRIX, VECTOR, VECTOR, VECTOR, types.UniTuple(types.int64, 3)
_WORK = types.NamedTuple((*_DATA, *_ROOM), Work)
_SIGNATURES = {
    squares: types.float64(_WORK, VECTOR),
    product: types.none(_WORK, types.boolean, VECTOR),
    normal_equations: types.none(_WORK, types.boolean, types.float64, types.int64[::1], VECTOR),
}
_call_squares, _call_product, _call_normal_equations = map(caller, _SIGNATURES.values())


class UnlinkedError(Exception):
    """An optimiser called the kernel at this place in `Work.kernels`, and found no address."""


_linked = [0, 0, 0]


def with_kernels[T](run: Callable[[Any], T]) -> T:
    """Call `run` with `Work.kernels`, and afresh each time that it turns out to need another.

    So a first call waits only for the compilation of what its optimiser uses.
    """
    place = 0
    while True:
        _linked[place] = _linked[place] or address(*list(_SIGNATURES.items())[place])
        try:
            return run(tuple(_linked))
        except UnlinkedError as error:
            (place,) = error.args


def as_batch(work: Work) -> Batch:
    """The current window of transitions at the current weights."""
    first, (_, successors) = int(work.tally[WINDOW]) * work.samples, work.discounts.shape
    rows = slice(first, first + work.samples)
    states, roots, discounts = work.states[rows], work.roots[rows], work.discounts[rows]
    next_states = work.successors[first * successors : rows.stop * successors]

    def ahead(function: Any, weights: Floats) -> Floats:
        each = function(work.passes, weights, next_states)
        return np.einsum(
            "nm,nm...->n...", discounts, each.reshape(discounts.shape + each.shape[1:])
        )

    def errors(weights: Floats) -> Floats:
        values = mlp.values(work.passes, weights, states)
        return roots * td_error(values, work.rewards[rows], ahead(mlp.values, weights))

    weights = work.weights.copy()
    semi = roots[:, None] * mlp.jacobian(work.passes, weights, states)
    return Batch(
        weights=weights,
        errors=errors(weights),
        full=semi - roots[:, None] * ahead(mlp.jacobian, weights),
        semi=semi,
        blocks=lambda by_layer: np.r_[work.passes.layers[:, 0] if by_layer else 0, len(weights)],
        loss_after=lambda change: loss(errors(weights + change)),
    )


class _StandIn(types.Type):
    """numba's type for the batch or one of its arrays."""


register_model(_StandIn)(models.OpaqueModel)
_BATCH, _ERRORS = _StandIn("batch"), _StandIn("batch.errors")
_FULL, _SEMI = _StandIn("batch.full"), _StandIn("batch.semi")
_TRANSPOSED = {J: _StandIn(f"{J}.T") for J in (_FULL, _SEMI)}


def _point(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.bitcast(cgutils.alloca_once_value(builder, values[0]), cgutils.voidptr_t)


define(as_batch, lambda work: _BATCH if work == _WORK else None, _point)


@intrinsic
def _work(typing: Any, stand_in: Any) -> Any:
    """The work behind a stand-in. It counts no references, so its callers must not allocate."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = context.get_value_type(_WORK)
        return builder.load(builder.bitcast(values[0], kind.as_pointer()), typ=kind)

    return _WORK(stand_in), lower


def _attribute(name: str, results: dict[_StandIn, _StandIn]) -> None:
    @intrinsic
    def retype(typing: Any, owner: Any) -> Any:
        return results[owner](owner), lambda context, builder, signature, values: values[0]

    overload_attribute(_StandIn, name)(
        lambda owner: (lambda owner: retype(owner)) if owner in results else None
    )


_attribute("errors", {_BATCH: _ERRORS})
_attribute("full", {_BATCH: _FULL})
_attribute("semi", {_BATCH: _SEMI})
_attribute("T", _TRANSPOSED)


@kernel(allocates=False)
def _sizes(stand_in: Any) -> tuple[int, int, int]:
    """The numbers of transitions, weights and layers."""
    work = _work(stand_in)
    return work.samples, len(work.weights), len(work.passes.layers)


@kernel(allocates=False)
def _squares(e: Any) -> float:
    work = _work(e)
    if work.tally[SQUARES] < 0.0:
        work.tally[SQUARES] = _call_squares(work.kernels[0], (work, work.weights))
    return work.tally[SQUARES]


@kernel(allocates=False)
def _product(J: Any, full: bool, out: Floats) -> None:
    work = _work(J)
    if not work.kernels[1]:
        raise UnlinkedError(1)
    _call_product(work.kernels[1], (work, full, out))


@kernel(allocates=False)
def _normal_equations(J: Any, full: bool, damping: float, blocks: Ints, out: Floats) -> None:
    work = _work(J)
    valid = len(blocks) > 1 and blocks[0] == 0 and blocks[-1] == len(work.weights)
    for block in range(1, len(blocks)):
        valid = valid and blocks[block - 1] < blocks[block]
    if not valid:
        raise ValueError("blocks must rise from 0 to the number of weights")
    if not work.kernels[2]:
        raise UnlinkedError(2)
    _call_normal_equations(work.kernels[2], (work, full, damping, blocks, out))


@overload(len, strict=False)
def _length(array: Any) -> Any:
    return (lambda array: _sizes(array)[0]) if array in (_ERRORS, _FULL, _SEMI) else None


@overload(operator.matmul, strict=False)
def _matmul(left: Any, right: Any) -> Any:
    full = left == _TRANSPOSED[_FULL]

    def transposed_product(left: Any, right: Any) -> Floats:
        out = np.empty(_sizes(left)[1])
        _product(left, full, out)
        return out

    def gram(left: Any, right: Any) -> Floats:
        size = _sizes(left)[1]
        out = np.empty(size * size)
        _normal_equations(left, full, 0.0, np.array([0, size]), out)
        return out.reshape((size, size))

    if left == right == _ERRORS:
        return lambda left, right: _squares(left)
    if left in _TRANSPOSED.values() and right == _ERRORS:
        return transposed_product
    return gram if left == _TRANSPOSED.get(right) else None


@overload(td_loss.least_squares, strict=False)
def _least_squares(J: Any, e: Any, damping: Any, blocks: Any) -> Any:
    full = J == _FULL

    def least_squares(J: Any, e: Any, damping: Any, blocks: Any) -> Any:
        out = np.empty(_sizes(J)[1])
        _normal_equations(J, full, damping, blocks, out)
        return out

    return least_squares if J in _TRANSPOSED and e == _ERRORS else None


@overload(td_loss.solve, strict=False)
def _solve(A: Any, b: Any) -> Any:
    return lambda A, b: _cholesky_solve(A, b)


@kernel
def _cholesky_solve(A: Floats, b: Floats) -> Floats:
    size = len(b)
    if A.shape != (size, size):
        raise ValueError("solve needs a square matrix with a row for each entry of b")
    system, x = np.zeros((rows_for(size), padded(size + 1))), np.zeros((1, padded(size)))
    for i in range(size):
        system[i, size] = b[i]
        for j in range(i, size):
            system[i, j] = A[i, j]
    linear_algebra.solve(system, size, x)
    return x[0, :size]


@kernel(allocates=False)
def _copy_weights(batch: Any, out: Floats) -> None:
    weights = _work(batch).weights
    for w in range(len(out)):
        out[w] = weights[w]


@kernel(allocates=False)
def _copy_edges(batch: Any, out: Ints) -> None:
    work = _work(batch)
    for block in range(len(out) - 1):
        out[block] = work.passes.layers[block, 0]
    out[-1] = len(work.weights)


@kernel(allocates=False)
def _loss_at(batch: Any, weights: Floats) -> float:
    work = _work(batch)
    return _call_squares(work.kernels[0], (work, weights)) / (2 * work.samples)


@overload_attribute(_StandIn, "weights", strict=False)
def _weights(batch: Any) -> Any:
    def weights(batch: Any) -> Floats:
        out = np.empty(_sizes(batch)[1])
        _copy_weights(batch, out)
        return out

    return weights


@overload_method(_StandIn, "blocks", strict=False)
def _blocks(batch: Any, by_layer: Any) -> Any:
    def blocks(batch: Any, by_layer: Any) -> Ints:
        out = np.empty(_sizes(batch)[2] + 1 if by_layer else 2, np.int64)
        _copy_edges(batch, out)
        return out

    return blocks


@overload_method(_StandIn, "loss_after", strict=False)
def _loss_after(batch: Any, change: Any) -> Any:
    return lambda batch, change: _loss_at(batch, batch.weights + change)
