"""Any Gymnasium environment as a task of the driver, which then steps it from Python."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from neuraltd import plugins
from neuraltd.engine.block import Block
from neuraltd.engine.compiled import kernel
from neuraltd.engine.worlds import Spaces, Task, World
from neuraltd.errors import UserError
from neuraltd.library.checks import floats
from neuraltd.library.encoding import Encoding
from neuraltd.seeds import Seeds


def task_for(env: Any, episodes: int, max_steps: int, discount: float, copies: bool) -> Task:
    """The task of a Gymnasium environment or an environment plug-in, or of a plug-in's name.

    Our own Gymnasium environments run compiled, unless a wrapper or a subclass may change them.
    """
    if isinstance(env, str) and env not in (known := plugins.files("environments")):
        raise UserError(f"env must be a Gymnasium id or one of {list(known)}, not {env!r}")
    if isinstance(env, str) or hasattr(env, "starts"):
        plugin: Any = plugins.find("environments", env)
        limit = min(max_steps, plugin.step_limit)
        return Task(plugin, episodes, limit, discount, continuous=not len(plugin.actions))
    Encoding.of(env)
    inner, limit = env, max_steps
    while type(inner) in (TimeLimit, OrderEnforcing, PassiveEnvChecker):
        inner, limit = inner.env, min(limit, vars(inner).get("_max_episode_steps", limit))
    if type(inner).__module__.startswith("neuraltd.") and hasattr(inner, "compiled"):
        plugin, parameters, actions, own_limit = inner.compiled()
        limit = min(limit, own_limit or limit)
        return Task(plugin, episodes, limit, discount, actions, actions is None, parameters)
    return GymTask(env, episodes, max_steps, discount, copies=copies)


@dataclass(frozen=True, eq=False)
class GymTask(Task):
    """With `copies`, each run has its own copy of the environment."""

    copies: bool = False

    @cached_property
    def encoding(self) -> Encoding:
        """The environment's spaces."""
        return Encoding.of(self.environment)

    @cached_property
    def spaces(self) -> Spaces:
        """What an agent sees and may do."""
        return self.encoding.spaces

    @property
    def interface(self) -> dict[str, Any]:
        """How a saved network is given observations and gives actions."""
        return self.encoding.interface

    def world(self, lanes: int) -> World:
        """Room for this many runs."""
        return _GymWorld(self, lanes)


@kernel(allocates=False)
def _wait(world: Block, parameters: tuple[float, ...]) -> None:
    """Leave the step to `_GymWorld.advance`."""


class _GymWorld(World):
    task: GymTask

    def _stepping(self) -> tuple[Callable[..., None], tuple[float, ...]]:
        self.block.external[:] = 1.0
        self._envs: dict[int, gym.Env] = {}
        return _wait, ()

    def begin(self, lane: int, seeds: Seeds, index: int, episode: int) -> None:
        env = self.task.environment
        self._envs[lane] = env = copy.deepcopy(env) if self.task.copies else env
        self._see(lane, env.reset(seed=index)[0])

    def advance(self, net: Block) -> None:
        block = self.block
        for lane, env in self._envs.items():
            if not net.playing[lane]:
                continue
            if net.ended[lane]:
                self._see(lane, env.reset()[0])
                continue
            action = self.task.encoding.action(block.action[:, lane])
            observation, reward, block.terminated[lane], block.truncated[lane], _ = env.step(action)
            block.reward[lane] = floats("env's reward", np.asarray(reward)).item()
            self._see(lane, observation)

    def _see(self, lane: int, observation: Any) -> None:
        self.block.state[:, lane] = self.task.encoding.state(observation, "env's observation")
