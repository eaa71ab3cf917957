"""An agent that searches, explores and learns by Algorithm 1, in any environment.

Each lane of a block is one agent. On arriving in a state, the caller puts it in `next_x[:states]`,
sets the step's own fields, calls `respond` and takes the action in `action`. The step's fields:

    reward, discount    of the transition that led here; the discount is 0 if it was terminal
    learning            1 to learn from that transition; 0 at an episode's start, or when frozen
    level               ε, the softmax temperature or the Gaussian noise's deviation
    uniform, noise      the step's random numbers, from `draw`. If `uniform` is `DICTATED`, the
                        agent takes the action in `noise` whatever its own policy

The action comes from the search that gave a*, before the update. Actions are in the units of the
network's inputs.
"""

from dataclasses import dataclass

import numpy as np

from neuraltd.core.types import Floats
from neuraltd.engine import exploration
from neuraltd.engine.action_search import (
    action_value,
    chosen_component,
    clip,
    conjugate_gradient,
    search_shapes,
    value_choices,
)
from neuraltd.engine.block import LANES, Block, Shape
from neuraltd.engine.compiled import inlined, kernel
from neuraltd.engine.greedy_gq import Rule, configure, network_agents, td_error, update
from neuraltd.engine.lanes import Lanes, Mask, any_lane, where
from neuraltd.engine.tanh_network import forward, set_weights, state_share

DICTATED = -1.0
_SWITCHES = ("low", "high", "noisy", "from_last", "unconstrained", "next_is_taken")
_STEP = ("reward", "discount", "learning", "level", "uniform", "index", "best_q", "delta")


@dataclass(frozen=True)
class Policy:
    """How an agent acts: anywhere from `low` to `high`, or among the rows of `choices`."""

    low: float = -1.0
    high: float = 1.0
    choices: Floats | None = None
    noisy: bool = False  # softmax over choices or Gaussian noise, in place of ε-greedy
    from_last: bool = False  # search from the last action, not from mid-range
    unconstrained: bool = False  # search without bounds, then clip
    next_is_taken: bool = False  # a′ of the correction is the action taken, not a*


def make_agents(
    states: int, actions: int, hidden: int, choices: int, lanes: int = LANES, **extra: Shape
) -> Block:
    """Idle agents. `choices` is the length of any list of actions; `extra` adds fields."""
    own: dict[str, Shape] = {"action": (actions,), "noise": (actions,), "rates": (4,)}
    own |= dict.fromkeys((*_SWITCHES, *_STEP, "listed"), ())
    shapes = search_shapes(actions, hidden, choices) | own | extra
    agents = network_agents(states + actions, hidden, lanes, **shapes)
    agents.uniform[:] = DICTATED
    return agents


def install(agents: Block, lane: int, weights: Floats, rule: Rule, policy: Policy) -> None:
    """Put a new agent in a lane, leaving nothing of the one before."""
    for field in vars(agents).values():
        if np.ndim(field) and field.shape[-1] == len(agents.bias):
            field[..., lane] = 0.0
    configure(agents, lane, rule)
    set_weights(agents, lane, weights)
    agents.rates[:, lane] = rule.alpha_v, rule.alpha_w, rule.beta_v, rule.beta_w
    for name in _SWITCHES:
        getattr(agents, name)[lane] = getattr(policy, name)
    if policy.choices is not None:
        agents.listed[lane] = 1.0
        agents.choices[..., lane] = policy.choices


def begin_episode(agents: Block, lane: int) -> None:
    """Forget the last action."""
    agents.action[:, lane] = 0.5 * (agents.low[lane] + agents.high[lane])


def draw(
    rng: np.random.Generator, policy: Policy, level: float, uniform: Floats, noise: Floats
) -> None:
    """Fill `uniform` (steps) and those rows of `noise` (steps, actions) that will be used."""
    rng.random(out=uniform)
    if policy.choices is None and policy.noisy:
        rng.standard_normal(out=noise)
    elif policy.choices is None:
        exploring = np.flatnonzero(uniform < level)
        noise[exploring] = rng.uniform(policy.low, policy.high, (len(exploring), noise.shape[1]))


@inlined
def _search_box(agents: Block, iterations: int) -> None:
    low, high, free = agents.low[:], agents.high[:], agents.unconstrained[:] > 0
    for j in range(len(agents.best)):
        agents.best[j] = where(agents.from_last[:] > 0, agents.action[j], 0.5 * (low + high))
    conjugate_gradient(agents, where(free, -np.inf, low), where(free, np.inf, high), iterations)
    for j in range(len(agents.best)):
        agents.best[j] = clip(agents.best[j], low, high)


@kernel
def _search_list(agents: Block) -> None:
    """In lanes with a list of actions: a* in `best`, and the one to take in `index`."""
    value_choices(agents)
    values, uniform, level = agents.choice_values, agents.uniform[:], agents.level[:]
    greedy, _ = exploration.greedy(values)
    agents.index[:] = exploration.epsilon_greedy(greedy, len(values), uniform, level)
    softened = (agents.noisy[:] > 0) & (level > 0)
    if any_lane(softened):
        agents.index[:] = where(
            softened, exploration.softmax(values, uniform, level), agents.index[:]
        )
    for j in range(len(agents.best)):
        listed = chosen_component(agents, greedy, j)
        agents.best[j] = where(agents.listed[:] > 0, listed, agents.best[j])


@inlined
def _takes_noise(agents: Block) -> Mask:
    """Whether the action is `noise` itself: dictated, or ε-greedy's random point in the box."""
    random = exploration.explores(agents.uniform[:], agents.level[:])
    return (agents.uniform[:] == DICTATED) | (random & (agents.noisy[:] + agents.listed[:] == 0))


@inlined
def _behaviour(agents: Block, j: int) -> Lanes:
    """Component j of the action to take."""
    deviation = agents.noisy[:] * agents.level[:]
    noisy = exploration.gaussian(
        agents.best[j], agents.noise[j], deviation, agents.low[:], agents.high[:]
    )
    own = where(agents.listed[:] > 0, chosen_component(agents, agents.index[:], j), noisy)
    return where(_takes_noise(agents), agents.noise[j], own)


@kernel
def _choose(agents: Block, iterations: int) -> None:
    """Find a* and the action to take. Work is skipped only where no lane would use it."""
    state_share(agents, agents.next_x, len(agents.x) - 1 - len(agents.best), agents.share)
    searching = (agents.learning[:] > 0) | ~_takes_noise(agents)
    if any_lane(searching & (agents.listed[:] == 0)):
        _search_box(agents, iterations)
    if any_lane(searching & (agents.listed[:] > 0)):
        _search_list(agents)
    for j in range(len(agents.action)):
        agents.action[j] = _behaviour(agents, j)
    agents.best_q[:] = action_value(agents, agents.best, agents.next_z)


@kernel
def _learn(agents: Block) -> None:
    """One update, with step sizes of zero in the lanes that are not learning."""
    states, taken = len(agents.x) - 1 - len(agents.best), agents.next_is_taken[:] > 0
    for j in range(len(agents.best)):
        agents.next_x[states + j] = where(taken, agents.action[j], agents.best[j])
    if any_lane(taken):
        action_value(agents, agents.action, agents.trial_z)
        for m in range(len(agents.v)):
            agents.next_z[m] = where(taken, agents.trial_z[m], agents.next_z[m])

    learning, rates = agents.learning[:], agents.rates
    agents.alpha_v[:], agents.alpha_w[:] = learning * rates[0], learning * rates[1]
    agents.beta_v[:], agents.beta_w[:] = learning * rates[2], learning * rates[3]
    q = forward(agents, agents.x, agents.z)
    delta = td_error(agents.reward[:], agents.discount[:], agents.best_q[:], q)
    agents.delta[:] = where(learning > 0, delta, 0.0)
    update(agents, agents.delta[:], learning * agents.discount[:])


@kernel
def respond(agents: Block, iterations: int) -> None:
    """Choose `action` in the state in `next_x`, and learn from the step that led there.

    Leaves q* in `best_q` and the TD error in `delta`. `iterations` limits the continuous search.
    """
    _choose(agents, iterations)
    _learn(agents)
    states = len(agents.x) - 1 - len(agents.best)
    for i in range(states):
        agents.x[i] = agents.next_x[i]
    for j in range(len(agents.action)):
        agents.x[states + j] = agents.action[j]
