"""A task, and the copies of its environment that the lanes of a block act in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from neuraltd import plugins
from neuraltd.core.environments import Environment
from neuraltd.core.types import Floats
from neuraltd.engine import environments
from neuraltd.engine.block import Block
from neuraltd.engine.compiled import kernel
from neuraltd.errors import UserError
from neuraltd.seeds import Purpose, Seeds


class Spaces(NamedTuple):
    """The size of a state, and the actions: a row for each, or the two bounds of a box."""

    states: int
    actions: Floats
    continuous: bool

    def block(self, lanes: int) -> Block:
        """Room for each lane's state and action, and for what its last step gave."""
        numbers = dict.fromkeys(
            ("reward", "terminated", "truncated", "draw", "random", "external"), ()
        )
        return Block(lanes, state=(self.states,), action=self.actions.shape[1:], **numbers)


@dataclass(frozen=True, eq=False)
class Task:
    """An environment, and how long to play in it."""

    environment: Any  # a plug-in, or its name
    episodes: int
    max_steps: int
    discount: float
    actions: ArrayLike | None = None  # a row for each listed action; by default the environment's
    continuous: bool = False
    parameters: Mapping[str, Any] = field(default_factory=dict)  # the environment's
    start: ArrayLike | None = None  # one state for every episode, in place of the environment's

    @cached_property
    def spaces(self) -> Spaces:
        """What an agent sees and may do."""
        env = cast(Environment, plugins.find("environments", self.environment))
        if self.continuous and env.bounds is None:
            raise UserError(f"{env.__name__} has no continuous actions.")
        listed = env.actions if self.actions is None else self.actions
        actions = np.array(env.bounds if self.continuous else listed, float)
        return Spaces(env.size, actions.reshape(len(actions), -1), self.continuous)

    @property
    def interface(self) -> dict[str, Any]:
        """How a saved network is given observations and gives actions."""
        states, actions, continuous = self.spaces
        bounds = dict(zip(("action_low", "action_high"), actions.tolist(), strict=False))
        return {"observation_shape": [states]} | (bounds if continuous else {})

    def world(self, lanes: int) -> World:
        """Room for this many runs."""
        return World(self, lanes)


class World:
    """A core environment, which the loop over episodes steps without leaving compiled code."""

    def __init__(self, task: Task, lanes: int) -> None:
        self.task, self.block = task, task.spaces.block(lanes)
        self.starts = np.zeros((lanes, task.episodes, task.spaces.states))
        self.step, self.parameters = self._stepping()

    def _stepping(self) -> tuple[Callable[..., None], tuple[float, ...]]:
        self._env = cast(Environment, plugins.find("environments", self.task.environment))
        self.block.random[:] = self._env.random
        given = environments.parameters(self._env, **self.task.parameters)
        return _step(environments.stepper(self._env)), given

    def begin(self, lane: int, seeds: Seeds, index: int, episode: int) -> None:
        """Start a run in a lane, at the first state of an episode."""
        start, rng = self.task.start, seeds.rng(index, Purpose.DATA)
        self.starts[lane] = self._env.starts(rng, self.task.episodes) if start is None else start
        self.block.state[:, lane] = self.starts[lane, episode]

    def advance(self, net: Block) -> None:
        """Make the step that compiled code could not."""


@cache
def _step(step: Callable[..., Any]) -> Callable[..., None]:
    @kernel(allocates=False)
    def advance(world: Block, parameters: tuple[float, ...]) -> None:
        reward, terminated = step(world.state, world.action, world.draw[:], parameters)
        world.reward[:], world.terminated[:] = reward, np.where(terminated, 1.0, 0.0)

    return advance
