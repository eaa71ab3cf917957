"""From an observation to an action, for the block of `neuraltd.engine.agent`.

`choose_listed` and `choose_in_box` both read `world.state`, and `level` and `uniform` for
exploration. They leave the state's inputs in `next_x`, a* in `best`, q* in `best_q`, the hidden
outputs at a* in `next_z`, and the action to take in `action` and, in the environment's own units,
in `world.action`.
"""

import numpy as np

from neuraltd.core import exploration, scaling
from neuraltd.engine.block import Block, Field
from neuraltd.engine.box_search import conjugate_gradient
from neuraltd.engine.compiled import kernel
from neuraltd.engine.lanes import Lanes, any_lane
from neuraltd.engine.q_passes import action_value, state_inputs, state_share


@kernel(inline=True)
def _observe(net: Block, observation: Field) -> None:
    if net.scale_observations[0]:
        net.observed[:] += 1.0
        share = 1.0 / net.observed[:]
        for i in range(state_inputs(net)):
            mean, variance = scaling.moments(net.shift[i], net.variance[i], observation[i], share)
            net.shift[i], net.variance[i] = mean, variance
            net.gain[i] = scaling.inverse_root(variance)
    limit = net.input_limit[:]
    for i in range(state_inputs(net)):
        net.next_x[i] = np.clip((observation[i] - net.shift[i]) * net.gain[i], -limit, limit)
    state_share(net, net.next_x)


@kernel(inline=True)
def _searches(net: Block) -> bool:
    """Whether any lane needs a*. One that acts at random and does not learn has no use for it."""
    epsilon = (1.0 - net.noisy[:]) * net.level[:]
    random = exploration.explores(net.uniform[:], epsilon) | (net.playing[:] == 0)
    return net.learns[0] > 0 or any_lane(~random)


@kernel(inline=True)
def _pick(table: Field, index: Lanes, out: Field) -> None:
    """In each lane, copy the row of `table` whose number is `index`."""
    for j in range(len(out)):
        value = table[0, j]
        for row in range(1, len(table)):
            value = np.where(index == row, table[row, j], value)
        out[j] = value


@kernel(allocates=False)
def choose_listed(net: Block, world: Block) -> None:
    """Choose among the rows of `choices`. Also leaves the action's number in `index`."""
    _observe(net, world.state)
    if _searches(net):
        for row in range(len(net.choices)):
            net.values[row] = action_value(net, net.choices[row], net.choice_z[row])
    best, best_q = exploration.greedy(net.values)
    uniform, level = net.uniform[:], net.level[:]
    if net.noisy[0]:
        for row in range(len(net.choices)):
            net.chances[row] = exploration.boltzmann(net.values[row], best_q, level)
        index = exploration.sample(net.chances, uniform)
    else:
        random = exploration.sample(net.chances, uniform / level)
        index = exploration.epsilon_greedy(best, random, uniform, level)
    net.index[:], net.best_q[:], net.next_explored[:] = (
        index,
        best_q,
        np.where(index == best, 0.0, 1.0),
    )
    _pick(net.choice_z, best, net.next_z)
    _pick(net.choices, best, net.best)
    _pick(net.choices, index, net.action)
    _pick(net.controls, index, world.action)


@kernel(allocates=False)
def choose_in_box(net: Block, world: Block) -> None:
    """Choose inputs from `action_low` to 1. Exploring uses the draws in `noise`."""
    _observe(net, world.state)
    low, free = net.action_low[:], net.clipped[:] > 0
    if _searches(net):
        for j in range(len(net.best)):
            restart = (net.from_last[:] == 0) | (net.steps[:] == 0)
            net.best[j] = np.where(restart, 0.5 * (low + 1.0), net.action[j])
        bounds = np.where(free, -np.inf, low), np.where(free, np.inf, 1.0)
        net.best_q[:] = conjugate_gradient(net, *bounds, int(net.search_iterations[0]))
        if net.clipped[0]:
            for j in range(len(net.best)):
                net.best[j] = np.clip(net.best[j], low, 1.0)
            net.best_q[:] = action_value(net, net.best, net.next_z)
    net.next_explored[:] = 0.0
    for j in range(len(net.action)):
        if net.noisy[0]:
            noise = exploration.normal(net.noise[j], net.noise[len(net.action) + j])
            action = exploration.gaussian(net.best[j], noise, net.level[:], low, 1.0)
        else:
            random = low + (1.0 - low) * net.noise[j]
            action = exploration.epsilon_greedy(net.best[j], random, net.uniform[:], net.level[:])
        net.next_explored[:] = np.where(action == net.best[j], net.next_explored[:], 1.0)
        net.action[j] = action
        least, most = net.controls[0, j], net.controls[1, j]
        world.action[j] = np.minimum(
            least + (action - low) * (1 / (1.0 - low)) * (most - least), most
        )


@kernel(allocates=False)
def value_of_trial(net: Block, world: Block) -> None:
    """Leave in `best_q` the value of the action whose inputs are in `trial`."""
    _observe(net, world.state)
    net.best_q[:] = action_value(net, net.trial, net.z)
