"""Forward and backward passes of Gottwald et al.'s network, Eqs. 4 and 5, for any architecture.

This module owns the layout. Each state is a column and each unit a row, so one vector operation
serves LANES states however narrow the layer is, and no state's result depends on its neighbours.
Rows hold the inputs, a constant 1, the first layer's units, a constant 1, ..., the output. In
the flat weights, layer l is an (inputs + 1, outputs) row-major block whose last row is the bias.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from neuraltd.compiled import Floats, Ints, kernel_with
from neuraltd.networks.vectors import (
    LINE,
    REGISTER,
    Vector,
    absolute,
    at_most,
    copysign,
    element,
    filled,
    fold,
    load,
    sqrt,
    store,
)

LANES = 8 * REGISTER  # eight independent sums keep the multipliers busy

# For kernels that allocate nothing and that only other kernels call. Without reference counts
# and a Python wrapper they compile faster. An `outer` kernel keeps the wrapper.
inner = kernel_with(_nrt=False, no_cpython_wrapper=True)
inner_inlined = kernel_with(_nrt=False, no_cpython_wrapper=True, forceinline=True)
outer = kernel_with(_nrt=False)

_EXPM1_SERIES = tuple(1 / math.factorial(n) for n in range(10, 0, -1))
_ATANH_SERIES = tuple(1 / n for n in range(33, 0, -2))


class Passes(NamedTuple):
    """A network's shape, with room for its passes over some columns of states."""

    layers: Ints  # (L, 4): first weight, first input row, first output row, outputs
    softplus: bool
    phi: Floats  # φ_l, each unit's output
    psi: Floats  # σ′ after the forward pass, then ψ_l after the backward pass


@inner_inlined
def bent_identity(z: Vector) -> tuple[Vector, Vector]:
    """σ(z) = (√(z² + 1) − 1)/2 + z, and σ′(z)."""
    root = sqrt(z * z + 1.0)
    return (root - 1.0) * 0.5 + z, 0.5 * z / root + 1.0


@inner_inlined
def softplus(z: Vector) -> tuple[Vector, Vector]:
    """σ(z) = log(1 + eᶻ) and σ′(z), to a few 1e-16. Series replace libm, which is scalar."""
    x = at_most(absolute(z), 40.0) * (-1 / 64)
    expm1 = series = 0.0 * x
    for term in _EXPM1_SERIES:
        expm1 = expm1 * x + term
    expm1 = expm1 * x
    for _ in range(6):
        expm1 = expm1 * (expm1 + 2.0)  # doubles the argument, up to −|z|
    ratio = (expm1 + 1.0) / (expm1 + 3.0)  # log(1 + e) = 2 atanh(e / (2 + e))
    for term in _ATANH_SERIES:
        series = series * (ratio * ratio) + term
    value = 0.5 * (z + absolute(z)) + 2.0 * ratio * series
    return value, 0.5 + copysign(1.0 / (expm1 + 2.0) - 0.5, z)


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


forward = forward_in_blocks(LANES)


@inner
def backward(passes: Passes, weights: Floats, columns: int) -> None:
    """ψ_{l−1} = Σ_{l−1} W_l ψ_l of Eq. 5, from the ψ_L that the caller put in the last row."""
    layers, _, _, psi = passes
    for column in range(0, columns, LANES):
        for layer in range(len(layers) - 1, 0, -1):
            start, source, target, outputs = layers[layer]
            for i in range(target - source - 1):
                pulled = filled(0.0, LANES)
                for j in range(outputs):
                    weight = element(weights, (start + i * outputs + j,))
                    pulled += weight * load(psi, (target + j, column), LANES)
                store(psi, (source + i, column), pulled * load(psi, (source + i, column), LANES))


@inner
def add_jacobian(
    passes: Passes, column: int, scale: Vector, jacobian: Floats, at: int, fresh: bool
) -> None:
    """Add scale · ψ_l ⊗ φ_{l−1} (Eq. 5) of LANES states to jacobian[weight, at:].

    With `fresh`, what the Jacobian held there is overwritten.
    """
    layers, _, phi, psi = passes
    for layer in range(len(layers)):
        start, source, target, outputs = layers[layer]
        for j in range(outputs):
            pull = scale * load(psi, (target + j, column), LANES)
            for i in range(target - source):
                where = (start + i * outputs + j, at)
                before = filled(0.0, LANES) if fresh else load(jacobian, where, LANES)
                store(jacobian, where, before + pull * load(phi, (source + i, column), LANES))


@inner
def add_gradient(passes: Passes, columns: int, sums: Floats) -> None:
    """Add ψ_l ⊗ φ_{l−1} over all columns to LINE partial sums for each weight."""
    layers, _, phi, psi = passes
    for column in range(0, columns, LANES):
        for layer in range(len(layers)):
            start, source, target, outputs = layers[layer]
            for j in range(outputs):
                pull = load(psi, (target + j, column), LANES)
                for i in range(target - source):
                    where = (0, LINE * (start + i * outputs + j))
                    share = fold(pull * load(phi, (source + i, column), LANES), LINE)
                    store(sums, where, load(sums, where, LINE) + share)
