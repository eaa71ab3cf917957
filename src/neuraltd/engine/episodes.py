"""The one loop over steps and episodes, for any rule and environment. Each lane is one run.

Episodes differ in length, so the lanes do not keep in step. In each turn of the loop an agent sees
a state, chooses an action, and learns from the transition that led there. The action comes from
the search that gave a*, before the update. An episode of n steps takes n + 1 turns. A time limit
is not terminal, so its last step bootstraps like any other.
"""

from typing import Any

import numpy as np

from neuraltd.core import exploration, scaling
from neuraltd.core.q_network import td_error
from neuraltd.core.types import Floats
from neuraltd.engine.arrays import element
from neuraltd.engine.block import Block, Field, rows
from neuraltd.engine.compiled import kernel
from neuraltd.engine.lanes import Lanes, Mask, any_lane
from neuraltd.engine.linking import caller
from neuraltd.engine.q_passes import action_value, forward, state_inputs

call = caller()

RESULTS = "returns", "steps", "terminated", "levels"
"""What `results` holds for each episode, before the means of the traced terms."""
CHOOSE, UPDATE, MEASURE, STEP = range(4)
"""The places in `kernels` of the addresses that `play` calls."""
SAMPLE_NUMBERS = 5
"""A stored sample has this many numbers, and then x and x′."""


@kernel(inline=True)
def _read(net: Block, draws: Floats, out: Field) -> None:
    for lane in range(net.x.shape[1]):
        out[lane] = element(draws, (lane, int(net.drawn[lane])))
    net.drawn[:] = net.drawn[:] + net.playing[:]


@kernel(inline=True)
def _draw(net: Block, world: Block, draws: Floats) -> bool:
    """Read a turn's random numbers from each lane's row. True if a row is running out."""
    _read(net, draws, net.uniform)
    if world.random[0]:
        _read(net, draws, world.draw)
    for lane in range(len(draws) if net.continuous[0] else 0):
        noisy, at = net.noisy[0], int(net.drawn[lane])
        if net.playing[lane] and (
            noisy or exploration.explores(net.uniform[lane], net.level[lane])
        ):
            wanted = len(net.action) * (2 if noisy else 1)
            for j in range(wanted):
                net.noise[j, lane] = element(draws, (lane, at + j))
            net.drawn[lane] = at + wanted
    return any_lane(net.drawn[:] + (2 + len(net.noise)) > draws.shape[1])


@kernel(inline=True)
def _look_up(net: Block, world: Block, features: Floats) -> None:
    """Give each listed action its features in the present state."""
    for lane in range(net.x.shape[1]):
        state = world.state[0, lane] - net.first_state[lane]
        known = 0 <= state < len(features)
        for row in range(len(net.choices)):
            for j in range(len(net.action)):
                net.choices[row, j, lane] = features[int(state), row, j] if known else np.nan


@kernel(inline=True)
def _receive(net: Block, world: Block, moved: Mask) -> None:
    """Complete the transition that led to the present state."""
    reward = np.where(moved, world.reward[:], 0.0)
    net.total[:] = net.total[:] + reward
    if net.scale_rewards[0]:
        net.rewarded[:] = net.rewarded[:] + np.where(moved, 1.0, 0.0)
        share = np.where(moved, 1.0 / net.rewarded[:], 0.0)
        before = np.where(moved, net.discounted[:], 0.0)
        net.discounted[:], net.mean_square[:] = scaling.return_square(
            before, net.mean_square[:], reward, net.gamma[:], share
        )
        reward = reward * scaling.inverse_root(net.mean_square[:])
    net.reward[:], net.discount[:] = reward, np.where(world.terminated[:] > 0, 0.0, net.gamma[:])
    net.terminated[:], net.explored[:] = world.terminated[:], net.next_explored[:]


@kernel(inline=True)
def _pair(net: Block) -> None:
    """Put the inputs of (s, a) in `x` and those of (s′, a′) in `next_x`."""
    states, next_action = state_inputs(net), net.action if net.next_is_taken[0] else net.best
    if net.next_is_taken[0]:
        action_value(net, net.action, net.next_z)
    for i in range(states):
        net.x[i] = net.last_x[i]
        net.last_x[i] = net.next_x[i]
    for j in range(len(net.action)):
        net.x[states + j] = net.last_x[states + j]
        net.last_x[states + j], net.next_x[states + j] = net.action[j], next_action[j]


@kernel(allocates=False)
def _learn(net: Block, kernels: Any, memory: Floats, step: Lanes) -> None:
    """One update in the lanes that are `learning`, from an episode's step of this number."""
    q = forward(net, net.x, net.z)
    net.delta[:] = td_error(net.reward[:], net.discount[:], net.best_q[:], q)
    net.count[:], net.first[:] = net.count[:] + net.learning[:], np.where(step == 0, 1.0, 0.0)
    if net.trace_every[0]:
        due = np.floor(step / net.trace_every[:]) * net.trace_every[:] == step
        net.tracing[:] = np.where(due, net.learning[:], 0.0)
        net.traced[:] = net.traced[:] + net.tracing[:]
        if any_lane(net.tracing[:] > 0):
            call(kernels[MEASURE], (net, memory))
    call(kernels[UPDATE], (net, memory))


@kernel(inline=True)
def _learn_afterwards(net: Block, kernels: Any, memory: Floats, samples: Field) -> None:
    """Store the sample, and in lanes whose episode has ended learn from each of its samples.

    As in Algorithm 1, a sample keeps the a′ and the q* that were found when it was observed.
    """
    size, longest = SAMPLE_NUMBERS + 2 * len(net.x), 0
    for lane in range(net.x.shape[1]):
        if net.learning[lane]:
            at = size * (int(net.steps[lane]) - 1)
            samples[at, lane], samples[at + 1, lane] = net.reward[lane], net.discount[lane]
            samples[at + 2, lane], samples[at + 3, lane] = net.best_q[lane], net.explored[lane]
            samples[at + 4, lane] = net.next_explored[lane]
            for i in range(len(net.x)):
                samples[at + SAMPLE_NUMBERS + 2 * i, lane] = net.x[i, lane]
                samples[at + SAMPLE_NUMBERS + 2 * i + 1, lane] = net.next_x[i, lane]
            longest = max(longest, int(net.steps[lane] * net.ended[lane]))
    pending = net.next_explored[:]
    for step in range(longest):
        at = size * step
        net.learning[:] = np.where(step < net.steps[:], net.ended[:], 0.0)
        net.reward[:], net.discount[:] = samples[at], samples[at + 1]
        net.best_q[:], net.explored[:] = samples[at + 2], samples[at + 3]
        net.next_explored[:] = samples[at + 4]
        for i in range(len(net.x) - 1):
            net.x[i] = samples[at + SAMPLE_NUMBERS + 2 * i]
            net.next_x[i] = samples[at + SAMPLE_NUMBERS + 2 * i + 1]
        forward(net, net.next_x, net.next_z)
        _learn(net, kernels, memory, step + 0.0 * net.steps[:])
    net.next_explored[:] = pending


@kernel(allocates=False)
def _next_episode(net: Block, world: Block, starts: Floats, results: Floats) -> bool:
    """Record each episode that has ended, and start the next. True if Python has work to do."""
    pause = False
    for lane in range(len(results)):
        if net.ended[lane]:
            episode, terms = int(net.episode[lane]), results.shape[2] - len(RESULTS)
            if not net.diverged[lane]:
                results[lane, episode, 0] = net.total[lane]
                results[lane, episode, 1] = net.steps[lane] - 1
                results[lane, episode, 2] = net.terminated[lane]
                results[lane, episode, 3] = net.level[lane]
                for k in range(terms):
                    results[lane, episode, len(RESULTS) + k] = (
                        net.totals[k, lane] / net.traced[lane]
                    )
                    net.totals[k, lane] = 0.0
            net.total[lane] = net.steps[lane] = net.traced[lane] = 0.0
            net.episode[lane] = episode = episode + 1
            if net.diverged[lane] or episode == results.shape[1]:
                net.playing[lane], pause = 0.0, True
            else:
                pause |= net.watch_every[0] > 0 and episode % net.watch_every[0] == 0
                for i in range(len(world.state)):
                    world.state[i, lane] = starts[lane, episode, i]
    return pause


@kernel(allocates=False)
def play(
    net: Block,
    world: Block,
    parameters: tuple[float, ...],  # the environment's
    kernels: Any,
    memory: Floats,  # (row, lane): the rule's
    draws: Floats,  # (lane, draw): from U[0, 1)
    starts: Floats,  # (lane, episode, component)
    features: Floats,  # (state, action, feature), or empty
    samples: Floats,  # (row, lane), or empty to learn at every step
    states: Floats,  # (lane, step, component) of the present episodes, or empty
    results: Floats,  # (lane, episode, result)
) -> None:
    """Play until a run ends, a watched episode ends, or random numbers run out.

    An environment that is not compiled is stepped by the caller, so there it plays one turn.
    """
    pause = begins = True
    while begins or not pause:
        if begins or any_lane(net.ended[:] > 0):
            level = exploration.schedule(net.episode[:], results.shape[1], net.final_level[:])
            net.level[:], begins = net.first_level[:] * level, False
        for lane in range(len(states)):
            for i in range(len(world.state) if net.playing[lane] else 0):
                states[lane, int(net.steps[lane]), i] = world.state[i, lane]
        playing, moved = net.playing[:] > 0, net.steps[:] > 0
        pause = _draw(net, world, draws) or world.external[0] > 0
        _receive(net, world, moved)
        if len(features):
            _look_up(net, world, features)
        call(kernels[CHOOSE], (net, world))

        diverged = (net.learns[:] > 0) & ~np.isfinite(net.best_q[:])
        over = moved & (
            (net.terminated[:] + world.truncated[:] > 0) | (net.steps[:] == net.limit[:])
        )
        net.diverged[:] = np.where(diverged, 1.0, 0.0)
        net.ended[:] = np.where(playing & (over | diverged), 1.0, 0.0)
        if net.learns[0]:
            net.learning[:] = np.where(moved, 1.0, 0.0)
            _pair(net)
            if len(samples):
                _learn_afterwards(net, kernels, memory, rows(samples, net.bias[:]))
            else:
                _learn(net, kernels, memory, net.steps[:] - 1.0)

        call(kernels[STEP], (world, parameters))
        net.steps[:] = net.steps[:] + net.playing[:]
        if any_lane(net.ended[:] > 0):
            pause |= _next_episode(net, world, starts, results)
