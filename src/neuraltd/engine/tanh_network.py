"""Lee & Anderson's two-layer Q-network (section III.B), one network per lane.

    z = tanh(xᵀv)    Q = zᵀw

The networks live in a `Block` that has the fields of `network_shapes`, and perhaps more. Each layer
has one more input than its size says, the last, which is the constant `bias`: 1, or 0 in a lane
whose network has no biases. So `v[m]` is the paper's v⁽ᵐ⁾ and `w[hidden]` is the output's bias.
"""

import numpy as np

from neuraltd.core.types import Floats
from neuraltd.engine.block import Block, Field, Shape
from neuraltd.engine.compiled import inlined
from neuraltd.engine.lanes import Lanes
from neuraltd.engine.tanh import tanh


def network_shapes(inputs: int, hidden: int) -> dict[str, Shape]:
    """The fields that a block needs in order to hold networks."""
    return {"v": (hidden, inputs + 1), "w": (hidden + 1,), "bias": ()}


def weight_count(inputs: int, hidden: int) -> int:
    """The length of a flat weight vector."""
    return hidden * (inputs + 1) + hidden + 1


def initial_weights(
    rng: np.random.Generator, inputs: int, hidden: int, scale: float, fan_in: bool = False
) -> Floats:
    """A flat vector from U(±scale), or with `fan_in` from U(±scale/√n) in a layer of n inputs."""
    weights = rng.uniform(-scale, scale, weight_count(inputs, hidden))
    if fan_in:
        weights[: -(hidden + 1)] /= np.sqrt(inputs + 1)
        weights[-(hidden + 1) :] /= np.sqrt(hidden + 1)
    return weights


def get_weights(net: Block, lane: int) -> Floats:
    """One lane's weights as a flat vector: v row by row, then w."""
    return np.concatenate([net.v[..., lane].ravel(), net.w[:, lane]])


def set_weights(net: Block, lane: int, weights: Floats) -> None:
    """The inverse of `get_weights`."""
    net.v[..., lane] = weights[: -len(net.w)].reshape(net.v.shape[:2])
    net.w[:, lane] = weights[-len(net.w) :]


@inlined
def dot(a: Field, b: Field) -> Lanes:
    """aᵀb over the length of `a`."""
    total = a[0] * b[0]
    for i in range(1, len(a)):
        total = total + a[i] * b[i]
    return total


@inlined
def four(first: int, count: int) -> tuple[int, int, int, int]:
    """Four indices from `first`, repeating the last of `count` if they run out.

    Matrix products form four sums at once, so that one load serves four multiplications and no
    addition waits for the one before it.
    """
    return first, min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)


@inlined
def product(v: Field, offset: int, x: Field, count: int, bias: Lanes, out: Field) -> None:
    """out[m] = v[m, last] · bias + Σ v[m, offset + i] x[i] over i < count, for each row m."""
    last = v.shape[1] - 1
    if count < 8:  # short sums overlap without help
        for m in range(len(v)):
            total = v[m, last] * bias
            for i in range(count):
                total = total + v[m, offset + i] * x[i]
            out[m] = total
        return
    for first in range(0, len(v), 4):
        a, b, c, d = four(first, len(v))
        sum_a, sum_b = v[a, last] * bias, v[b, last] * bias
        sum_c, sum_d = v[c, last] * bias, v[d, last] * bias
        for i in range(count):
            sum_a = sum_a + v[a, offset + i] * x[i]
            sum_b = sum_b + v[b, offset + i] * x[i]
            sum_c = sum_c + v[c, offset + i] * x[i]
            sum_d = sum_d + v[d, offset + i] * x[i]
        out[a], out[b], out[c], out[d] = sum_a, sum_b, sum_c, sum_d


@inlined
def state_share(net: Block, x: Field, states: int, share: Field) -> None:
    """Fill `share[:hidden]` with the part of xᵀv that comes from the bias and `x[:states]`."""
    product(net.v, 0, x, states, net.bias[:], share)


@inlined
def _activate(net: Block, z: Field) -> Lanes:
    """Turn xᵀv in `z` into z, and return Q. In a loop of their own, more tanh calls overlap."""
    q = net.w[len(net.v)] * net.bias[:]
    for m in range(len(net.v)):
        z[m] = tanh(z[m])
        q += net.w[m] * z[m]
    return q


@inlined
def forward(net: Block, x: Field, z: Field) -> Lanes:
    """Q at the inputs `x[:inputs]`. Leaves the hidden layer's outputs in `z[:hidden]`."""
    state_share(net, x, net.v.shape[1] - 1, z)
    return _activate(net, z)


@inlined
def slope(net: Block, z: Field, m: int) -> Lanes:
    """∂Q/∂(xᵀv⁽ᵐ⁾) = w_m (1 − z_m²). Times x it is φ of unit m; times v⁽ᵐ⁾, its part of ∂Q/∂x."""
    return net.w[m] * (1.0 - z[m] * z[m])
