"""Forward and backward passes of Gottwald et al.'s network, Eqs. 4 and 5, for any architecture.

This module owns the layout. Each state is a column and each unit a row, so one vector operation
serves STRIP states however narrow the layer is, and no state's result depends on its neighbours.
Rows hold the inputs, a constant 1, the first layer's units, a constant 1, ..., the output. In
the flat weights, layer l is an (inputs + 1, outputs) row-major block whose last row is the bias.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from neuraltd.core.types import Floats, Ints
from neuraltd.engine.allocation import LINE
from neuraltd.engine.arrays import element, load, store
from neuraltd.engine.kernels import inner, inner_inlined
from neuraltd.engine.lanes import Lanes, filled, fold
from neuraltd.engine.tanh import tanh
from neuraltd.engine.target import REGISTER, REGISTER_COUNT

STRIP = 8 * REGISTER  # the states in one vector: eight independent sums keep the multipliers busy
TOGETHER = REGISTER_COUNT // 16  # the units that share one load of a strip: 1, or 2 if they fit

_ATANH_SERIES = tuple(1 / n for n in range(33, 0, -2))


class Passes(NamedTuple):
    """A network's shape, with room for its passes over some columns of states."""

    layers: Ints  # (L, 4): first weight, first input row, first output row, outputs
    softplus: bool
    phi: Floats  # φ_l, each unit's output
    psi: Floats  # σ′ after the forward pass, then ψ_l after the backward pass


@inner_inlined
def bent_identity(z: Lanes) -> tuple[Lanes, Lanes]:
    """σ(z) = (√(z² + 1) − 1)/2 + z, and σ′(z)."""
    root = np.sqrt(z * z + 1.0)
    return (root - 1.0) * 0.5 + z, 0.5 * z / root + 1.0


@inner_inlined
def softplus(z: Lanes) -> tuple[Lanes, Lanes]:
    """σ(z) = log(1 + eᶻ) and σ′(z), to about 1e-15. A series replaces libm, which is scalar."""
    t = tanh(0.5 * z)
    ratio = (1.0 - abs(t)) / (3.0 + abs(t))  # log(1 + exp(−|z|)) = 2 atanh(ratio)
    series = 0.0 * t
    for term in _ATANH_SERIES:
        series = series * (ratio * ratio) + term
    return 0.5 * (z + abs(z)) + 2.0 * ratio * series, 0.5 + 0.5 * t


@inner
def place(phi: Floats, states: Floats, first: int, stride: int, count: int, column: int) -> None:
    """Make `count` rows of `states`, `stride` apart, the inputs from `column` on."""
    for k in range(states.shape[1]):
        for n in range(count):
            phi[k, column + n] = element(states, (first + n * stride, k))


def forward_in_blocks(lanes: int) -> Callable[[Passes, Floats, int], None]:
    """`forward`, taking `lanes` states at a time. Fewer lanes waste less on a handful of states."""

    @inner
    def forward(passes: Passes, weights: Floats, columns: int) -> None:
        """Eq. 4, φ_l = σ(W_lᵀ φ_{l−1}). The values f(W, s) end in the last row of φ."""
        layers, use_softplus, phi, psi = passes
        for column in range(0, columns, lanes):
            for layer in range(len(layers)):
                start, source, target, outputs = layers[layer]
                for j in range(outputs):
                    z = filled(0.0, lanes)
                    for i in range(target - source):
                        weight = element(weights, (start + i * outputs + j,))
                        z += weight * load(phi, (source + i, column), lanes)
                    if layer < len(layers) - 1:
                        z, slope = softplus(z) if use_softplus else bent_identity(z)
                        store(psi, (target + j, column), slope)
                    store(phi, (target + j, column), z)

    return forward


forward = forward_in_blocks(STRIP)


@inner_inlined
def _partner(unit: int, units: int) -> int:
    """The unit that is worked on together with this one, or itself if it is alone."""
    return min(unit + 1, units - 1) if TOGETHER == 2 else unit


@inner
def backward(passes: Passes, weights: Floats, columns: int) -> None:
    """ψ_{l−1} = Σ_{l−1} W_l ψ_l of Eq. 5, from the ψ_L that the caller put in the last row."""
    layers, _, _, psi = passes
    for column in range(0, columns, STRIP):
        for layer in range(len(layers) - 1, 0, -1):
            start, source, target, outputs = layers[layer]
            inputs = target - source - 1
            for i in range(0, inputs, TOGETHER):
                k = _partner(i, inputs)
                first = second = filled(0.0, STRIP)
                for j in range(outputs):
                    pull = load(psi, (target + j, column), STRIP)
                    first = first + element(weights, (start + i * outputs + j,)) * pull
                    second = second + element(weights, (start + k * outputs + j,)) * pull
                first = first * load(psi, (source + i, column), STRIP)
                second = second * load(psi, (source + k, column), STRIP)
                store(psi, (source + i, column), first)
                store(psi, (source + k, column), second)


@inner
def add_jacobian(
    passes: Passes, column: int, scale: Lanes, jacobian: Floats, at: int, fresh: bool
) -> None:
    """Add scale · ψ_l ⊗ φ_{l−1} (Eq. 5) of STRIP states to jacobian[weight, at:].

    With `fresh`, what the Jacobian held there is overwritten.
    """
    layers, _, phi, psi = passes
    for layer in range(len(layers)):
        start, source, target, outputs = layers[layer]
        for j in range(outputs):
            pull = scale * load(psi, (target + j, column), STRIP)
            for i in range(target - source):
                where = (start + i * outputs + j, at)
                before = filled(0.0, STRIP) if fresh else load(jacobian, where, STRIP)
                store(jacobian, where, before + pull * load(phi, (source + i, column), STRIP))


@inner_inlined
def _add_share(sums: Floats, weight: int, products: Lanes) -> None:
    where = (0, LINE * weight)
    store(sums, where, load(sums, where, LINE) + fold(products, LINE))


@inner
def add_gradient(passes: Passes, columns: int, sums: Floats) -> None:
    """Add ψ_l ⊗ φ_{l−1} over all columns to LINE partial sums for each weight."""
    layers, _, phi, psi = passes
    for column in range(0, columns, STRIP):
        for layer in range(len(layers)):
            start, source, target, outputs = layers[layer]
            for j in range(0, outputs, TOGETHER):
                k = _partner(j, outputs)
                first = load(psi, (target + j, column), STRIP)
                second = load(psi, (target + k, column), STRIP)
                for i in range(target - source):
                    inputs = load(phi, (source + i, column), STRIP)
                    _add_share(sums, start + i * outputs + j, first * inputs)
                    if k > j:
                        _add_share(sums, start + i * outputs + k, second * inputs)
