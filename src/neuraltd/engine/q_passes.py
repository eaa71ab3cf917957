"""The passes of `neuraltd.core.q_network`'s network, for the block of `neuraltd.engine.agent`.

Q is found in two stages, because many actions are tried in one state: `state_share` gives the
state's part of xᵀv, and `action_value` adds an action's. A linear agent is a network whose v is the
identity and whose units do not squash.
"""

import numpy as np

from neuraltd.engine.block import Block, Field
from neuraltd.engine.compiled import kernel
from neuraltd.engine.lanes import Lanes


@kernel(inline=True)
def state_inputs(net: Block) -> int:
    """How many of the inputs come before the action's."""
    return len(net.x) - 1 - len(net.action)


@kernel(inline=True)
def four(first: int, count: int) -> tuple[int, int, int, int]:
    """Four indices from `first`, repeating the last of `count` if they run out.

    Matrix products form four sums at once, so that one load serves four multiplications and no
    addition waits for the one before it.
    """
    return first, min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)


@kernel(inline=True)
def product(v: Field, offset: int, x: Field, count: int, start: Field, out: Field) -> None:
    """out[m] = start[m] + Σ v[m, offset + i] x[i] over i < count, for each row m."""
    if count < 8:  # short sums overlap without help
        for m in range(len(v)):
            total = start[m]
            for i in range(count):
                total = total + v[m, offset + i] * x[i]
            out[m] = total
        return
    for first in range(0, len(v), 4):
        a, b, c, d = four(first, len(v))
        sum_a, sum_b, sum_c, sum_d = start[a], start[b], start[c], start[d]
        for i in range(count):
            sum_a = sum_a + v[a, offset + i] * x[i]
            sum_b = sum_b + v[b, offset + i] * x[i]
            sum_c = sum_c + v[c, offset + i] * x[i]
            sum_d = sum_d + v[d, offset + i] * x[i]
        out[a], out[b], out[c], out[d] = sum_a, sum_b, sum_c, sum_d


@kernel(inline=True)
def state_share(net: Block, x: Field) -> None:
    """Fill `share` with the part of xᵀv that comes from the state in x and from the bias."""
    for m in range(len(net.v)):
        net.share[m] = net.v[m, len(x) - 1] * net.bias[:]
    product(net.v, 0, x, state_inputs(net), net.share, net.share)


@kernel(inline=True)
def action_value(net: Block, action: Field, z: Field) -> Lanes:
    """Q of one action in the state that gave `share`. Leaves the hidden outputs in `z`."""
    product(net.v, state_inputs(net), action, len(action), net.share, z)
    q = net.w[len(z)] * net.bias[:]
    if net.linear[0]:
        for m in range(len(z)):
            q = q + net.w[m] * z[m]
        return q
    for m in range(len(z)):
        z[m] = unit = np.tanh(z[m])
        q = q + net.w[m] * unit
    return q


@kernel(inline=True)
def forward(net: Block, x: Field, z: Field) -> Lanes:
    """Q at the inputs x. Leaves the hidden outputs in `z`."""
    state_share(net, x)
    for j in range(len(net.trial)):
        net.trial[j] = x[state_inputs(net) + j]
    return action_value(net, net.trial, z)
