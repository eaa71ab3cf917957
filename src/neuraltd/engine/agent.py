"""What an agent is: its rule, network, inputs and policy; and the block in which agents run."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from neuraltd import plugins
from neuraltd.core.q_network import layers
from neuraltd.core.rules import Projection
from neuraltd.core.scaling import INPUT_LIMIT
from neuraltd.core.terms import TERMS
from neuraltd.core.types import Floats
from neuraltd.engine.block import Block, Shape
from neuraltd.engine.rule_kernels import rule_name
from neuraltd.engine.worlds import Spaces, Task
from neuraltd.errors import UserError

__all__ = ["Agent", "Task", "agent_for"]

Rule = str | Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Agent:
    """One way of learning and acting. A pair of values is for the hidden and the output layer."""

    rule: Rule | None  # None never learns
    parameters: Mapping[str, Any] = field(default_factory=dict)
    projection: Projection = "unit"  # the span of `t.dot`, where the rule names none
    cross_block: bool = False  # `t.hessian_times` is exact, where the rule names no form
    next_action: Literal["greedy", "taken"] = "greedy"  # the a′ of φ′
    updates: Literal["every_step", "after_episode"] = "every_step"

    hidden: int = 20  # with 0, Q is linear in the inputs
    biases: bool = True
    init_scale: float | tuple[float, float] = 0.5
    fan_in: bool | tuple[bool, bool] = False
    weights: ArrayLike | None = None  # initial weights, in place of random ones

    shift: ArrayLike = 0.0  # a state's inputs are (state − shift) · gain
    gain: ArrayLike = 1.0
    input_limit: float = np.inf  # and are clipped to ± this
    scale_observations: bool = False  # shift and gain follow the running mean and variance
    scale_rewards: bool = False  # rewards are divided by the running RMS of the return
    choices: ArrayLike | None = None  # the inputs of each listed action; one-hot by default
    action_low: float = -1.0  # a continuous action's inputs run from this to 1
    features: ArrayLike | None = None  # [state − first_state, action] replaces all the inputs
    first_state: int = 0

    exploration: Literal["epsilon_greedy", "greedy", "softmax", "gaussian", "random"] = (
        "epsilon_greedy"
    )
    final_exploration: float = 0.01
    behaviour: ArrayLike | None = None  # the chance of each listed action, when exploring
    first_episode: int = 0  # a control may skip the episodes in which it is not compared
    search_iterations: int = 10
    search_start: Literal["mid_range", "last_action"] = "mid_range"
    search_bounds: Literal["projected", "clipped"] = "projected"

    @property
    def limit(self) -> float:
        """The largest input that an observation can give."""
        return INPUT_LIMIT if self.scale_observations else self.input_limit

    def action_inputs(self, spaces: Spaces) -> Floats:
        """A row for each listed action, or one row of the length that a continuous action takes."""
        if self.features is not None:
            return np.asarray(self.features, float)[0]
        if spaces.continuous:
            return np.zeros((1, spaces.actions.shape[1]))
        count = len(spaces.actions)
        return np.eye(count) if self.choices is None else np.reshape(self.choices, (count, -1))

    def inputs(self, spaces: Spaces) -> int:
        """How many inputs the network has, without the bias's constant."""
        return spaces.states * (self.features is None) + self.action_inputs(spaces).shape[1]

    @cached_property
    def function(self) -> Callable[..., Any] | None:
        """The rule's function."""
        return None if self.rule is None else plugins.find("rules", self.rule)

    @cached_property
    def all_parameters(self) -> dict[str, Any]:
        """The rule's parameters, with its defaults for those that were left out."""
        if (rule := self.function) is None:
            return {}
        known = plugins.parameters(rule)
        for name, value in (given := known | dict(self.parameters)).items():
            if name not in known:
                raise UserError(f"{rule_name(rule)} has no parameter {name}; it has {list(known)}.")
            if value is None:
                raise UserError(f"{rule_name(rule)} needs a value for its parameter {name}.")
            if np.shape(value) not in ((), (2,)):
                raise UserError(f"{name} must be one value, or two for the two layers: {value!r}")
        return given


def preferences(rule: Rule) -> dict[str, Any]:
    """The fields of `Agent` that a rule's file asks for in its dictionary `AGENT`."""
    function = plugins.find("rules", rule)
    found = plugins.resolved(getattr(function, "__globals__", {}).get("AGENT"))
    asked = dict(found) if isinstance(found, Mapping) else {}
    if unknown := sorted(set(asked) - {part.name for part in fields(Agent)}):
        raise UserError(f"The AGENT of {rule_name(function)} has an unknown key, {unknown[0]}.")
    return asked


def agent_for(
    rule: Rule | None, parameters: Mapping[str, Any] | None = None, **given: Any
) -> Agent:
    """An agent with these fields, except where the rule's file asks for others."""
    return Agent(rule, parameters or {}, **given | (preferences(rule) if rule else {}))


def switches(agent: Agent) -> dict[str, float]:
    """The settings that all the agents of one block must share."""
    return {
        "learns": agent.rule is not None,
        "linear": agent.hidden == 0,
        "noisy": agent.exploration in ("softmax", "gaussian"),
        "next_is_taken": agent.next_action == "taken",
        "scale_observations": agent.scale_observations,
        "scale_rewards": agent.scale_rewards,
        "search_iterations": agent.search_iterations,
        "clipped": agent.search_bounds == "clipped",
    }


_NUMBERS = """
    learns linear noisy next_is_taken scale_observations scale_rewards search_iterations clipped
    continuous from_last bias action_low input_limit first_state first_level final_level
    gamma limit trace_every watch_every
    playing episode steps drawn total terminated diverged ended level uniform index
    observed rewarded discounted mean_square
    learning reward discount best_q delta first explored next_explored count tracing traced
"""


def new_block(agent: Agent, spaces: Spaces, lanes: int) -> Block:
    """Room for agents of this one's shape, and for the work of `acting` and `episodes`."""
    inputs, (choices, actions) = agent.inputs(spaces), agent.action_inputs(spaces).shape
    if spaces.continuous and (agent.hidden == 0 or agent.features is not None):
        raise UserError("Linear agents and tables of features need a list of actions.")
    units = agent.hidden or inputs
    vectors = {
        "x next_x last_x": inputs + 1,
        "shift gain variance": spaces.states,
        "z next_z share per_unit zeros": units,
        "action best trial ascent trial_ascent direction": actions,
        "values chances": choices,
        "w": units + 1,
        "noise": 2 * actions,
        "totals": len(TERMS),
    }
    shapes: dict[str, Shape] = {
        "v": (units, inputs + 1),
        "choices": (choices, actions),
        "choice_z": (choices, units),
        "controls": spaces.actions.shape,
    }
    shapes |= {name: (length,) for names, length in vectors.items() for name in names.split()}
    return Block(lanes, **shapes, **dict.fromkeys(_NUMBERS.split(), ()))


def whole_lane(net: Block, lane: int) -> Floats:
    """A view of all that one lane holds."""
    return net._buffer[lane :: len(net.bias)]


def install(net: Block, lane: int, agent: Agent, spaces: Spaces) -> None:
    """Put a new agent in a lane, leaving nothing of the one before. It still needs its weights."""
    whole_lane(net, lane)[:] = 0.0
    values: dict[str, Any] = switches(agent) | {
        "continuous": spaces.continuous,
        "controls": spaces.actions,
        "choices": agent.action_inputs(spaces),
        "chances": 1.0 if agent.behaviour is None else agent.behaviour,
        "shift": 0.0 if agent.scale_observations else agent.shift,
        "gain": agent.gain,
        "bias": agent.biases,
        "action_low": agent.action_low,
        "input_limit": agent.limit,
        "first_state": agent.first_state,
        "from_last": agent.search_start == "last_action",
        "first_level": agent.exploration != "greedy",
        "final_level": 1.0 if agent.exploration == "random" else agent.final_exploration,
        "episode": agent.first_episode,
        "playing": 1.0,
    }
    for name, value in values.items():
        getattr(net, name)[..., lane] = value
    net.x[-1, lane] = net.next_x[-1, lane] = agent.biases


def set_weights(net: Block, lane: int, weights: Floats) -> None:
    """Give one lane a flat vector of weights."""
    if net.linear[lane]:
        net.v[..., lane], net.w[:, lane] = np.eye(*net.v.shape[:2]), weights
    else:
        net.v[..., lane], net.w[:, lane] = layers(weights, len(net.v))


def weights_of(net: Block, lane: int) -> Floats:
    """One lane's weights as a flat vector, with Q in the units of the rewards."""
    w = net.w[:, lane] * math.sqrt(net.mean_square[lane] or 1.0)
    return np.concatenate([w] if net.linear[lane] else [net.v[..., lane], w], axis=None)
