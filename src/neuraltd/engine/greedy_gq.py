"""Greedy-GQ(0) after Lee & Anderson: linear (section II) and with a network (Algorithm 1).

Each lane of a block is one agent with a `Rule` of its own, so lanes can hold different methods.
For one transition in every lane:

    agents = network_agents(inputs, hidden)
    configure(agents, lane, rule)                # and `set_weights`, for each lane
    # in a kernel, with x(s, a) in agents.x[:inputs] and x(s′, a′) in agents.next_x[:inputs]:
    q = forward(agents, agents.x, agents.z)
    forward(agents, agents.next_x, agents.next_z)
    update(agents, td_error(reward, discount, best_next_q, q), discount)

Whether a′ is the greedy action or the one taken is up to the caller, who fills `next_x`. A lane
that was never configured has step sizes of zero.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from neuraltd.core.types import Bools
from neuraltd.engine.block import LANES, Block, Shape
from neuraltd.engine.compiled import inlined
from neuraltd.engine.lanes import Lanes, where
from neuraltd.engine.tanh_network import dot, network_shapes, product, slope

Projection = Literal["unit", "layer", "global"]


@dataclass(frozen=True)
class Rule:
    """One way of updating. The defaults are Algorithm 1 as printed; with β = 0 it is TD.

    `projection` is the span of each φᵀg: one hidden unit (and the output layer apart), one layer,
    or all weights. `cross_block` keeps the Hessian's hidden-output block in h. "global" with the
    cross block is the form of Maei et al. (2009), with the exact Hessian-vector product. The last
    three fields multiply one term each: 0 removes it. Linear agents use α_w and β_w alone.
    """

    alpha_v: float
    alpha_w: float
    beta_v: float = 0.0
    beta_w: float = 0.0
    projection: Projection = "unit"
    cross_block: bool = False
    biases: bool = True
    hidden_correction: float = 1.0
    output_correction: float = 1.0
    h: float = 1.0


_COPIED = ("alpha_v", "alpha_w", "beta_v", "beta_w", "hidden_correction", "output_correction", "h")
_FLAGS = ("per_unit", "joint", "cross_block", "bias")


def linear_agents(features: int, lanes: int = LANES, **extra: Shape) -> Block:
    """Agents with Q = zᵀw, where the caller puts φ in `z[:features]` and φ′ in `next_z`."""
    vectors = dict.fromkeys(("w", "g_w", "z", "next_z"), (features + 1,))
    return Block(lanes, **(vectors | dict.fromkeys(_COPIED + _FLAGS, ()) | extra))


def network_agents(inputs: int, hidden: int, lanes: int = LANES, **extra: Shape) -> Block:
    """Agents with a two-layer network each. `extra` adds fields for the caller's own use."""
    network = network_shapes(inputs, hidden)
    vectors = {"g_v": network["v"], "x": (inputs + 1,), "next_x": (inputs + 1,), "xg": (hidden,)}
    return linear_agents(hidden, lanes, **(network | vectors | extra))


def configure(agents: Block, lane: int, rule: Rule) -> None:
    """Give one lane its rule, and start its g at zero."""
    for name in _COPIED:
        getattr(agents, name)[lane] = getattr(rule, name)
    agents.per_unit[lane] = rule.projection == "unit"
    agents.joint[lane] = rule.projection == "global"
    agents.cross_block[lane] = rule.cross_block
    agents.bias[lane] = agents.z[-1, lane] = agents.next_z[-1, lane] = rule.biases
    agents.g_w[:, lane] = 0.0
    if hasattr(agents, "v"):
        agents.x[-1, lane] = agents.next_x[-1, lane] = rule.biases
        agents.g_v[..., lane] = 0.0


def overflowed(agents: Block) -> Bools:
    """For each lane, whether any weight or any element of g has stopped being finite."""
    fields = [getattr(agents, name) for name in ("w", "g_w", "v", "g_v") if hasattr(agents, name)]
    return ~np.isfinite(np.vstack([f.reshape(-1, f.shape[-1]) for f in fields])).all(axis=0)


@inlined
def td_error(reward: Lanes, discount: Lanes, next_value: Lanes, value: Lanes) -> Lanes:
    """δ of Algorithm 1; `discount` is 0 on a terminal transition."""
    return reward + discount * next_value - value


@inlined
def output_terms(
    agents: Block, m: int, delta: Lanes, discount: Lanes, estimate: Lanes
) -> tuple[Lanes, Lanes]:
    """δφ and the correction γφ′(φᵀg) for the weight w_m, where `estimate` is φᵀg."""
    return delta * agents.z[m], agents.output_correction[:] * discount * estimate * agents.next_z[m]


@inlined
def _step_output(
    agents: Block, m: int, delta: Lanes, discount: Lanes, estimate: Lanes, h: Lanes
) -> None:
    td, correction = output_terms(agents, m, delta, discount, estimate)
    agents.g_w[m] += agents.beta_w[:] * (delta - estimate) * agents.z[m]
    agents.w[m] += agents.alpha_w[:] * (td - correction - h)


@inlined
def linear_update(agents: Block, delta: Lanes, discount: Lanes) -> None:
    """One step of linear Greedy-GQ (section II), from the features in `z` and `next_z`."""
    estimate = dot(agents.z, agents.g_w)
    for m in range(len(agents.w)):
        _step_output(agents, m, delta, discount, estimate, 0.0)


@inlined
def estimates(agents: Block) -> tuple[Lanes, Lanes]:
    """φᵀg as the hidden layer sees it, unless per unit, and as the output layer does.

    Leaves each unit's xᵀg in `xg`.
    """
    hidden, output = 0.0, dot(agents.z, agents.g_w)
    product(agents.g_v, 0, agents.x, len(agents.x), 0.0, agents.xg)  # x ends in the bias
    for m in range(len(agents.v)):
        hidden += slope(agents, agents.z, m) * agents.xg[m]
    joint = agents.joint[:] > 0.0
    return where(joint, hidden + output, hidden), where(joint, hidden + output, output)


@inlined
def hidden_terms(
    agents: Block, m: int, delta: Lanes, discount: Lanes, layer_estimate: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """δφ, γφ′(φᵀg), h and (δ − φᵀg)φ for unit m: the second as a multiple of x′, the rest of x."""
    z, xg = agents.z[m], agents.xg[m]
    phi, next_phi = slope(agents, agents.z, m), slope(agents, agents.next_z, m)
    estimate = where(agents.per_unit[:] > 0.0, phi * xg, layer_estimate)
    hessian_g = -2.0 * z * (phi * xg) + agents.cross_block[:] * (1.0 - z * z) * agents.g_w[m]
    correction = agents.hidden_correction[:] * discount * next_phi * estimate
    h = agents.h[:] * (delta - estimate) * hessian_g
    return delta * phi, correction, h, (delta - estimate) * phi


@inlined
def output_h(agents: Block, m: int, delta: Lanes, estimate: Lanes) -> Lanes:
    """The element of h for w_m, which comes from the Hessian's cross block alone."""
    hessian_g = (1.0 - agents.z[m] * agents.z[m]) * agents.xg[m]
    return agents.h[:] * agents.cross_block[:] * (delta - estimate) * hessian_g


@inlined
def update(agents: Block, delta: Lanes, discount: Lanes) -> None:
    """One step of Algorithm 1, from `x`, `z`, `next_x` and `next_z`, which it leaves unchanged."""
    hidden_estimate, output_estimate = estimates(agents)
    for m in range(len(agents.v)):
        td, correction, h, residual = hidden_terms(agents, m, delta, discount, hidden_estimate)
        along_x, along_next_x = agents.alpha_v[:] * (td - h), agents.alpha_v[:] * correction
        g_along_x = agents.beta_v[:] * residual
        h_w = output_h(agents, m, delta, output_estimate)
        _step_output(agents, m, delta, discount, output_estimate, h_w)
        for i in range(len(agents.x)):
            x = agents.x[i]
            agents.v[m, i] = agents.v[m, i] + along_x * x - along_next_x * agents.next_x[i]
            agents.g_v[m, i] += g_along_x * x
    _step_output(agents, len(agents.v), delta, discount, output_estimate, 0.0)
