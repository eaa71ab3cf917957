"""Forward and backward passes of Gottwald et al.'s network, Eqs. 4 and 5, for any architecture.

This module owns the layout. Each state is a column and each unit a row, so one vector operation
serves many states however narrow the layer is, and no state's result depends on its neighbours.
Rows hold the inputs, a constant 1, the first layer's units, a constant 1, ..., the output. In
the flat weights, layer l is an (inputs + 1, outputs) row-major block whose last row is the bias.

Sums over states are kept as LINE partial sums on every processor, so their order is fixed.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types

from neuraltd.core.types import Floats, Ints
from neuraltd.engine.allocation import LINE
from neuraltd.engine.arrays import element, load, store
from neuraltd.engine.compiled import kernel
from neuraltd.engine.lanes import Lanes, filled
from neuraltd.engine.linking import caller
from neuraltd.engine.target import REGISTER

STRIP = 32  # the columns are padded to a multiple of this
WIDTH = 4 * REGISTER  # columns in one vector; for two units at once, eight independent sums


class Passes(NamedTuple):
    """A network's shape, with room for its passes over some columns of states."""

    layers: Ints  # (L, 4): first weight, first input row, first output row, outputs
    forward: Any  # the address of the forward pass for this network's activation
    phi: Floats  # φ_l, each unit's output
    psi: Floats  # σ′ after the forward pass, then ψ_l after the backward pass


VECTOR, MATRIX = types.float64[::1], types.float64[:, ::1]
PASSES = types.NamedTuple((types.int64[:, ::1], types.int64, MATRIX, MATRIX), Passes)
FORWARD = types.none(PASSES, VECTOR, types.int64)
_call_forward = caller(FORWARD)


@kernel(allocates=False)
def place(phi: Floats, states: Floats, first: int, stride: int, count: int, column: int) -> None:
    """Make `count` rows of `states`, `stride` apart, the inputs from `column` on."""
    for k in range(states.shape[1]):
        for n in range(count):
            phi[k, column + n] = element(states, (first + n * stride, k))


def forward_pass(activation: Callable[..., Any], parameters: tuple, lanes: int) -> Any:
    """`forward` for one activation, taking `lanes` states at a time."""

    @kernel(allocates=False, inline=True)
    def activate(phi: Floats, psi: Floats, row: int, column: int, z: Lanes) -> None:
        value, slope = activation(z, *parameters)
        store(phi, (row, column), value)
        store(psi, (row, column), slope * filled(1.0, lanes))  # it may be a constant

    @kernel(allocates=False)
    def forward(passes: Passes, weights: Floats, columns: int) -> None:
        layers, _, phi, psi = passes
        for column in range(0, columns, lanes):
            for layer in range(len(layers)):
                start, source, target, outputs = layer_at(layers, layer)
                for j in range(0, outputs, 2):
                    k = min(j + 1, outputs - 1)
                    first = second = filled(0.0, lanes)
                    for i in range(target - source):
                        inputs = load(phi, (source + i, column), lanes)
                        first = first + element(weights, (start + i * outputs + j,)) * inputs
                        second = second + element(weights, (start + i * outputs + k,)) * inputs
                    if layer == len(layers) - 1:
                        store(phi, (target, column), first)
                    else:
                        activate(phi, psi, target + j, column, first)
                        if k > j:
                            activate(phi, psi, target + k, column, second)

    return forward


@kernel(allocates=False, inline=True)
def layer_at(layers: Ints, layer: int) -> tuple[int, int, int, int]:
    """One row of `Passes.layers`."""
    return layers[layer, 0], layers[layer, 1], layers[layer, 2], layers[layer, 3]


@kernel(allocates=False, inline=True)
def forward(passes: Passes, weights: Floats, columns: int) -> None:
    """Eq. 4, φ_l = σ(W_lᵀ φ_{l−1}). The values f(W, s) end in the last row of φ."""
    _call_forward(passes.forward, (passes, weights, columns))


@kernel(allocates=False)
def backward(passes: Passes, weights: Floats, columns: int) -> None:
    """ψ_{l−1} = Σ_{l−1} W_l ψ_l of Eq. 5, from the ψ_L that the caller put in the last row."""
    layers, _, _, psi = passes
    for column in range(0, columns, WIDTH):
        for layer in range(len(layers) - 1, 0, -1):
            start, source, target, outputs = layer_at(layers, layer)
            inputs = target - source - 1
            for i in range(0, inputs, 2):
                k = min(i + 1, inputs - 1)
                first = second = filled(0.0, WIDTH)
                for j in range(outputs):
                    pull = load(psi, (target + j, column), WIDTH)
                    first = first + element(weights, (start + i * outputs + j,)) * pull
                    second = second + element(weights, (start + k * outputs + j,)) * pull
                first = first * load(psi, (source + i, column), WIDTH)
                second = second * load(psi, (source + k, column), WIDTH)
                store(psi, (source + i, column), first)
                store(psi, (source + k, column), second)


@kernel(allocates=False)
def add_jacobian(
    passes: Passes, column: int, scale: Lanes, jacobian: Floats, rows: Ints, at: int, fresh: bool
) -> None:
    """Add scale · ψ_l ⊗ φ_{l−1} (Eq. 5) of STRIP states to jacobian[rows[weight], at:].

    With `fresh`, what the Jacobian held there is overwritten.
    """
    layers, _, phi, psi = passes
    for layer in range(len(layers)):
        start, source, target, outputs = layer_at(layers, layer)
        for j in range(outputs):
            pull = scale * load(psi, (target + j, column), STRIP)
            for i in range(target - source):
                where = (rows[np.uint64(start + i * outputs + j)], at)
                before = filled(0.0, STRIP) if fresh else load(jacobian, where, STRIP)
                store(jacobian, where, before + pull * load(phi, (source + i, column), STRIP))


@kernel(allocates=False)
def add_gradient(passes: Passes, columns: int, sums: Floats) -> None:
    """Add ψ_l ⊗ φ_{l−1} over all columns to LINE partial sums for each weight.

    It takes two units and four inputs at once. At a layer's edge the last is simply repeated.
    """
    layers, _, phi, psi = passes
    for layer in range(len(layers)):
        start, source, target, outputs = layer_at(layers, layer)
        last = target - source - 1
        for i0 in range(0, last + 1, 4):
            i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
            for j in range(0, outputs, 2):
                k = min(j + 1, outputs - 1)
                for lane in range(0, LINE, REGISTER):
                    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = filled(0.0, REGISTER)
                    for column in range(lane, columns + lane, LINE):
                        a = load(psi, (target + j, column), REGISTER)
                        b = load(psi, (target + k, column), REGISTER)
                        x0 = load(phi, (source + i0, column), REGISTER)
                        x1 = load(phi, (source + i1, column), REGISTER)
                        x2 = load(phi, (source + i2, column), REGISTER)
                        x3 = load(phi, (source + i3, column), REGISTER)
                        a0, a1, a2, a3 = a0 + a * x0, a1 + a * x1, a2 + a * x2, a3 + a * x3
                        b0, b1, b2, b3 = b0 + b * x0, b1 + b * x1, b2 + b * x2, b3 + b * x3
                    at, paired = (start + i0 * outputs + j) * LINE + lane, k > j
                    _add_pair(sums, at, a0, b0, paired)
                    if i1 > i0:
                        _add_pair(sums, at + outputs * LINE, a1, b1, paired)
                    if i2 > i1:
                        _add_pair(sums, at + 2 * outputs * LINE, a2, b2, paired)
                    if i3 > i2:
                        _add_pair(sums, at + 3 * outputs * LINE, a3, b3, paired)


@kernel(allocates=False, inline=True)
def _add_pair(sums: Floats, at: int, first: Lanes, second: Lanes, paired: bool) -> None:
    store(sums, (at,), load(sums, (at,), REGISTER) + first)
    if paired:
        store(sums, (at + LINE,), load(sums, (at + LINE,), REGISTER) + second)
