"""The compiled loop of episodes on the two-state model, for linear agents and for networks."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from neuraltd.core.environments.two_state import step
from neuraltd.core.types import Floats, Ints
from neuraltd.engine.block import Block, Field, rows
from neuraltd.engine.compiled import inlined, kernel
from neuraltd.engine.exploration import epsilon_greedy, greedy, softmax
from neuraltd.engine.greedy_gq import (
    linear_agents,
    linear_update,
    network_agents,
    td_error,
    update,
)
from neuraltd.engine.lanes import Lanes, where
from neuraltd.engine.tanh_network import dot, forward
from neuraltd.engine.term_sizes import TERMS, add_term_sizes

INPUTS = 2
FEATURES = 4
SAMPLE = 6
"""The rows that one sample takes: s, a, r, s′, a′ and q*."""


class Plan(NamedTuple):
    """What all lanes share. These are run-time values: changing one compiles nothing."""

    discount: float
    start_in_2: float  # the probability that an episode starts in state 2
    period: int  # the samples observed before learning from them: 1, or a whole episode's
    softmax: bool  # else ε-greedy
    next_is_taken: bool  # else a′ is the greedy action
    trace_every: int  # 0 for no trace


def new_agents(linear: bool, hidden: int) -> Block:
    """Agents with room for the loop's own values. An input is `offset + scale × (1 or 2)`."""
    units = FEATURES if linear else hidden
    extra: dict[str, Any] = {
        **dict.fromkeys(("offset", "scale", "tabular"), ()),
        **dict.fromkeys(("x", "next_x", "second_x"), (INPUTS + 1,)),
        "second_z": (units + 1,),
        "values": (2,),
        "totals": (1 + len(TERMS),),  # an episode's terms, and then its return
    }
    return linear_agents(units, **extra) if linear else network_agents(INPUTS, units, **extra)


@inlined
def _encode(agents: Block, state: Lanes, action: Lanes, x: Field) -> None:
    x[0] = agents.offset[:] + agents.scale[:] * state
    x[1] = agents.offset[:] + agents.scale[:] * action


@inlined
def _network_value(agents: Block, state: Lanes, action: Lanes, x: Field, z: Field) -> Lanes:
    _encode(agents, state, action, x)
    return forward(agents, x, z)


@inlined
def _linear_value(agents: Block, state: Lanes, action: Lanes, x: Field, z: Field) -> Lanes:
    """The features are the inputs, or in a tabular lane one indicator for each pair."""
    _encode(agents, state, action, x)
    pair = 2.0 * state + action - 3.0
    for i in range(FEATURES):
        z[i] = where(agents.tabular[:] > 0.0, where(pair == i, 1.0, 0.0), 0.0)
    for i in range(INPUTS):
        z[i] = where(agents.tabular[:] > 0.0, z[i], x[i])
    return dot(z, agents.w)


@inlined
def _network_learn(agents: Block, delta: Lanes, discount: float, traced: bool) -> None:
    if traced:
        add_term_sizes(agents, delta, discount, agents.totals)
    update(agents, delta, discount)


@inlined
def _linear_learn(agents: Block, delta: Lanes, discount: float, traced: bool) -> None:
    linear_update(agents, delta, discount)


@inlined
def _keep_next(agents: Block, action: Lanes) -> None:
    """Of the two passes that chose an action, leave that of `action` in `next_x` and `next_z`."""
    second = action == 2.0
    agents.next_x[1] = where(second, agents.second_x[1], agents.next_x[1])
    for m in range(len(agents.z) - 1):
        agents.next_z[m] = where(second, agents.second_z[m], agents.next_z[m])


@cache
def episodes_kernel(linear: bool) -> Callable[..., None]:
    """The training loop for blocks from `new_agents(linear, ...)`."""
    value = _linear_value if linear else _network_value
    learn = _linear_learn if linear else _network_learn

    @inlined
    def select_action(
        agents: Block, plan: Plan, state: Lanes, uniform: Lanes, level: float
    ) -> tuple[Lanes, Lanes, Lanes]:
        """The action to take, a* and q*."""
        agents.values[0] = value(agents, state, 1.0, agents.next_x, agents.next_z)
        agents.values[1] = value(agents, state, 2.0, agents.second_x, agents.second_z)
        best, best_value = greedy(agents.values)
        if plan.softmax:
            return softmax(agents.values, uniform, level) + 1.0, best + 1.0, best_value
        return epsilon_greedy(best, 2, uniform, level) + 1.0, best + 1.0, best_value

    @inlined
    def learn_from(agents: Block, plan: Plan, samples: Field, done: int) -> None:
        """Algorithm 1's loop over the observed samples, after `done` steps of the episode."""
        for k in range(plan.period):
            at = SAMPLE * k
            state, action, reward = samples[at], samples[at + 1], samples[at + 2]
            next_state, next_action, best_value = samples[at + 3], samples[at + 4], samples[at + 5]
            if plan.period == 1:  # the weights are still those that chose the action
                _keep_next(agents, next_action)
            else:
                value(agents, next_state, next_action, agents.next_x, agents.next_z)
            q = value(agents, state, action, agents.x, agents.z)
            traced = plan.trace_every > 0 and (done + k) % plan.trace_every == 0
            learn(agents, td_error(reward, plan.discount, best_value, q), plan.discount, traced)

    @inlined
    def episode(
        agents: Block, plan: Plan, uniforms: Field, samples: Field, steps: int, level: float
    ) -> Lanes:
        """The return. The last step is a truncation, so it bootstraps like any other."""
        state = where(uniforms[steps + 1] < plan.start_in_2, 2.0, 1.0)
        action, _, _ = select_action(agents, plan, state, uniforms[0], level)
        total = 0.0 * state
        for done in range(0, steps, plan.period):
            for k in range(plan.period):
                next_state, reward = step(state, action)
                uniform = uniforms[done + k + 1]
                taken, best, best_value = select_action(agents, plan, next_state, uniform, level)
                at = SAMPLE * k
                samples[at], samples[at + 1], samples[at + 2] = state, action, reward
                samples[at + 3], samples[at + 5] = next_state, best_value
                samples[at + 4] = taken if plan.next_is_taken else best
                state, action, total = next_state, taken, total + reward
            learn_from(agents, plan, samples, done)
        return total

    @kernel
    def run_episodes(
        agents: Block,
        plan: Plan,
        levels: Floats,  # (episode,): the exploration level
        draws: Floats,  # (stream, episode, steps + 2), from U[0, 1)
        streams: Ints,  # (lane,): the stream of draws that each lane uses
        uniforms: Floats,  # (steps + 2, lane), scratch
        samples: Floats,  # (SAMPLE × period, lane), scratch
        results: Floats,  # (lane, 1 + terms, episode): `totals`; may hold the return alone
    ) -> None:
        like, steps = agents.bias[:], len(uniforms) - 2
        last = len(agents.totals) - 1
        for e in range(len(levels)):
            for lane in range(len(streams)):
                for t in range(steps + 2):
                    uniforms[t, lane] = draws[streams[lane], e, t]
            for i in range(last):
                agents.totals[i] = 0.0
            total = episode(
                agents, plan, rows(uniforms, like), rows(samples, like), steps, levels[e]
            )
            agents.totals[last] = total + _nan_if_overflowed(agents)
            for lane in range(len(streams)):
                for i in range(results.shape[1]):
                    results[lane, i, e] = agents.totals[last + 1 - results.shape[1] + i, lane]

    return run_episodes


@inlined
def _nan_if_overflowed(agents: Block) -> Lanes:
    """Zero, unless the output layer holds infinity or NaN. The hidden layer's spread to it."""
    total = 0.0
    for m in range(len(agents.w)):
        total += 0.0 * agents.w[m] + 0.0 * agents.g_w[m]
    return total
