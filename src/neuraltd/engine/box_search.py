"""The sums and the loop of `neuraltd.core.action_search`, in the state that gave `net.share`."""

import numpy as np

from neuraltd.core.action_search import (
    FIRST_SCALE,
    FLAT,
    next_scale,
    next_turn,
    step_size,
    unblocked,
)
from neuraltd.core.q_network import bend, slope
from neuraltd.engine.block import Block, Field
from neuraltd.engine.compiled import kernel
from neuraltd.engine.lanes import Lanes, Mask, any_lane
from neuraltd.engine.q_passes import action_value, four, product, state_inputs


@kernel(allocates=False)
def _gradient(net: Block, z: Field, out: Field) -> None:
    """∂Q/∂a = w ⊙ (1 − z²) v⁽ᵃ⁾ᵀ."""
    states = state_inputs(net)
    for m in range(len(z)):
        net.per_unit[m] = slope(net.w[m], z[m])
    for first in range(0, len(out), 4):
        a, b, c, d = four(first, len(out))
        sum_a = sum_b = sum_c = sum_d = 0.0
        for m in range(len(z)):
            sum_a = sum_a + net.v[m, states + a] * net.per_unit[m]
            sum_b = sum_b + net.v[m, states + b] * net.per_unit[m]
            sum_c = sum_c + net.v[m, states + c] * net.per_unit[m]
            sum_d = sum_d + net.v[m, states + d] * net.per_unit[m]
        out[a], out[b], out[c], out[d] = sum_a, sum_b, sum_c, sum_d


@kernel(inline=True)
def _curvature(net: Block) -> Lanes:
    """Step 2: −pᵀHp at `best` along `direction`, which is positive where Q bends down."""
    product(net.v, state_inputs(net), net.direction, len(net.direction), net.zeros, net.per_unit)
    total = 0.0
    for m in range(len(net.v)):
        total = total - bend(net.w[m], net.next_z[m]) * net.per_unit[m] * net.per_unit[m]
    return total


@kernel(inline=True)
def _turn(
    net: Block, retry: Mask, beta: Lanes, low: Lanes, high: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """p = r + βp unless retrying, or r if p does not climb. Returns μ = pᵀr, |p|² and |r|²."""
    mu = length = steepness = 0.0 * net.best[0]
    for j in range(len(net.best)):
        r, p = net.ascent[j], net.direction[j]
        p = unblocked(np.where(retry, p, r + beta * p), net.best[j], low, high)
        mu, length, steepness = mu + p * r, length + p * p, steepness + r * r
        net.direction[j] = p
    climbs = mu > 0
    for j in range(len(net.best)):
        net.direction[j] = np.where(climbs, net.direction[j], net.ascent[j])
    return np.where(climbs, mu, steepness), np.where(climbs, length, steepness), steepness


@kernel(inline=True)
def conjugate_gradient(net: Block, low: Lanes, high: Lanes, iterations: int) -> Lanes:
    """Climb from `best`, within bounds that may be infinite. Returns Q at the new `best`.

    Leaves the hidden outputs there in `next_z`. Q never falls. A lane that has finished stays as it
    is while the others go on.
    """
    size = len(net.best)
    q = action_value(net, net.best, net.next_z)
    _gradient(net, net.next_z, net.ascent)
    for j in range(size):
        net.ascent[j] = unblocked(net.ascent[j], net.best[j], low, high)
        net.direction[j] = 0.0
    scale, beta = FIRST_SCALE + 0.0 * q, 0.0 * q
    retry = beta > 0
    for k in range(1, iterations + 1):
        mu, length, steepness = _turn(net, retry, beta, low, high)
        searching = steepness > FLAT * FLAT
        if not any_lane(searching):
            break
        alpha, scale = step_size(mu, _curvature(net), length, scale)
        promised = cut = change = 0.0 * q
        for j in range(size):
            free = net.best[j] + alpha * net.direction[j]
            net.trial[j] = np.clip(free, low, high)
            promised = promised + net.ascent[j] * (net.trial[j] - net.best[j])
            cut = cut + abs(net.trial[j] - free)
        trial_q = action_value(net, net.trial, net.z)
        success = searching & (trial_q >= q)
        _gradient(net, net.z, net.trial_ascent)
        for j in range(size):
            r = unblocked(net.trial_ascent[j], net.trial[j], low, high)
            change = change + r * (r - net.ascent[j])
            net.ascent[j] = np.where(success, r, net.ascent[j])
            net.best[j] = np.where(success, net.trial[j], net.best[j])
        for m in range(len(net.v)):
            net.next_z[m] = np.where(success, net.z[m], net.next_z[m])
        # Every `size` steps, the search starts again from the gradient.
        retry, beta = next_turn(success, cut != 0, change / mu if k % size else 0.0 * q)
        scale = next_scale(scale, trial_q - q, promised, mu, alpha, length)
        q = np.where(success, trial_q, q)
    return q
