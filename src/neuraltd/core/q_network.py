"""Lee & Anderson's two-layer Q-network (section III.B): z = tanh(xᵀv) and Q = zᵀw.

The inputs x are the state's, then the action's, then a constant: 1, or 0 in a network without
biases. Row m of v is the paper's v⁽ᵐ⁾, and the last element of w is the output's bias. A flat
vector of weights holds v row by row, then w. With no hidden units, Q is linear in x.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from neuraltd.core.types import Floats

Hessian = Literal["block", "exact", "diagonal"]


def weight_count(inputs: int, hidden: int) -> int:
    """The length of a flat vector of weights."""
    return hidden * (inputs + 1) + (hidden or inputs) + 1


def layers(weights: Floats, hidden: int) -> tuple[Floats, Floats]:
    """v and w, as views of a flat vector."""
    return weights[: -hidden - 1].reshape(hidden, -1), weights[-hidden - 1 :]


def initial_weights(
    rng: np.random.Generator, inputs: int, hidden: int, scale: ArrayLike, fan_in: ArrayLike = False
) -> Floats:
    """A flat vector from U(±scale), or with `fan_in` from U(±scale/√n) in a layer of n inputs.

    Each of `scale` and `fan_in` is one value, or a pair for the hidden and the output layer.
    """
    fans = inputs + 1, (hidden or inputs) + 1
    by_layer = np.asarray(scale, float) / np.where(fan_in, np.sqrt(fans), 1.0)
    widths = by_layer.repeat((hidden * fans[0], fans[1]))
    return widths * (2.0 * rng.random(len(widths)) - 1.0)


def td_error(reward: Floats, discount: Floats, next_value: Floats, value: Floats) -> Floats:
    """δ of Algorithm 1. The discount is 0 on a terminal transition."""
    return reward + discount * next_value - value


def slope(w: Floats, z: Floats) -> Floats:
    """∂Q/∂(xᵀv⁽ᵐ⁾). Times x it is φ of unit m; times v⁽ᵐ⁾, that unit's part of ∂Q/∂x."""
    return w * (1.0 - z * z)


def bend(w: Floats, z: Floats) -> Floats:
    """∂²Q/∂(xᵀv⁽ᵐ⁾)²."""
    return -2.0 * z * slope(w, z)


def hessian_times(
    form: Hessian, x: Floats, z: Floats, w: Floats, g_v: Floats, g_w: Floats, xg: Floats
) -> tuple[Floats, Floats]:
    """∇²Q·g at unit m's weights v⁽ᵐ⁾ and w_m, where `xg` is xᵀg_v⁽ᵐ⁾.

    "block" is the paper's form, with one block for each unit. "exact" adds the blocks between the
    two layers, and "diagonal" keeps only the diagonal.
    """
    if form == "exact":
        return (bend(w, z) * xg + (1.0 - z * z) * g_w) * x, (1.0 - z * z) * xg
    return bend(w, z) * x * {"block": xg, "diagonal": x * g_v}[form], 0.0 * w
