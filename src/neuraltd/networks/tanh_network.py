"""Lee & Anderson's two-layer Q-network (section III.B), one network per lane.

    z = tanh(xᵀv)    Q = zᵀw

The networks live in a `Block` that has the fields of `network_shapes`, and perhaps more. Each layer
has one more input than its size says, the last, which is the constant `bias`: 1, or 0 in a lane
whose network has no biases. So `v[m]` is the paper's v⁽ᵐ⁾ and `w[hidden]` is the output's bias.
"""

import numpy as np

from neuraltd.compiled import Floats, inlined
from neuraltd.simd.block import Block, Field, Shape
from neuraltd.simd.lanes import Lanes
from neuraltd.simd.tanh import tanh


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
def _weighted_sum(start: Lanes, weights: Field, x: Field, first: int, stop: int) -> Lanes:
    total = start
    for i in range(first, stop):
        total = total + weights[i] * x[i]
    return total


@inlined
def dot(a: Field, b: Field) -> Lanes:
    """aᵀb over the length of `a`."""
    return _weighted_sum(a[0] * b[0], a, b, 1, len(a))


@inlined
def state_share(net: Block, x: Field, states: int, share: Field) -> None:
    """Fill `share[:hidden]` with the part of xᵀv that comes from the bias and `x[:states]`."""
    for m in range(len(net.v)):
        bias = net.v[m, net.v.shape[1] - 1] * net.bias[:]
        share[m] = _weighted_sum(bias, net.v[m], x, 0, states)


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
def forward_from_share(net: Block, share: Field, x: Field, states: int, z: Field) -> Lanes:
    """`forward` for one of many actions, `x[states:inputs]`, in the state that gave `share`."""
    for m in range(len(net.v)):
        z[m] = _weighted_sum(share[m], net.v[m], x, states, net.v.shape[1] - 1)
    return _activate(net, z)


@inlined
def slope(net: Block, z: Field, m: int) -> Lanes:
    """∂Q/∂(xᵀv⁽ᵐ⁾) = w_m (1 − z_m²). Times x it is φ of unit m; times v⁽ᵐ⁾, its part of ∂Q/∂x."""
    return net.w[m] * (1.0 - z[m] * z[m])
