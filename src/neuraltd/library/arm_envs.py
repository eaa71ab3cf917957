"""The octopus arm as a Gymnasium environment, single and vectorised. See docs/arm.md."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray
lazy from matplotlib.backends.backend_agg import FigureCanvasAgg
lazy from matplotlib.figure import Figure

from neuraltd.core import arm
from neuraltd.core.arm import ACTION_SIZE, STATE_SIZE
from neuraltd.core.environments import Environment
from neuraltd.core.environments.octopus import octopus
from neuraltd.core.types import Bools, Floats
from neuraltd.engine.environments import Simulator
from neuraltd.library.checks import floats, whole
from neuraltd.library.gym_checks import indices, known_options, one_of

Info = dict[str, Any]
METADATA = {"render_modes": ["rgb_array"], "render_fps": 20}
PIXELS, VIEW = 480, 12.0  # the picture's side, and how far it reaches from the origin


def _picture(state: Floats, goal: Floats) -> NDArray[np.uint8]:
    """One arm and its goal, drawn without pyplot and so without a display."""
    canvas = FigureCanvasAgg(Figure(figsize=(4, 4), dpi=PIXELS / 4, facecolor="white"))
    axes = canvas.figure.add_axes((0, 0, 1, 1), xlim=(-VIEW, VIEW), ylim=(-VIEW, VIEW))
    axes.set_axis_off()
    axes.axhspan(-VIEW, arm.SURFACE, color="#e3f1fa", linewidth=0)
    axes.fill(*arm.outline(state).T, color="#0173b2")
    axes.plot(*goal, "*", color="#d55e00", markersize=10)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()


class _Arms:
    """What the two environments share: the task, and the states of some arms."""

    def __init__(
        self,
        count: int,
        actions: str,
        action_set: str | Sequence[int],
        goal: ArrayLike,
        max_steps: int | None,
        render_mode: str | None,
    ) -> None:
        self._discrete = one_of("actions", actions, ("continuous", "discrete")) == "discrete"
        self._choices = arm.discrete_actions(action_set)
        self.render_mode = one_of("render_mode", render_mode, (None, "rgb_array"))
        self.goal, self.max_steps = (
            goal,
            None if max_steps is None else whole("max_steps", max_steps),
        )
        self._simulate, self._rest = Simulator(octopus), arm.initial_state()
        self._states = np.tile(self._rest, (count, 1))
        self._steps = np.zeros(count, dtype=np.int64)

    @property
    def goal(self) -> Floats:
        """The point (x, y) to touch. It may be set at any time."""
        return self._goal.copy()

    @goal.setter
    def goal(self, point: ArrayLike) -> None:
        self._goal = floats("goal", point, (2,))

    def compiled(self) -> tuple[Environment, dict[str, float], Floats | None, int | None]:
        """The plug-in, its parameters, the discrete actions if those are used, and `max_steps`."""
        parameters = {"goal_x": self._goal[0], "goal_y": self._goal[1]}
        return octopus, parameters, self._choices if self._discrete else None, self.max_steps

    def _spaces(self) -> tuple[gym.Space, gym.Space]:
        observations = gym.spaces.Box(-np.inf, np.inf, (STATE_SIZE,), np.float64)
        if self._discrete:
            return observations, gym.spaces.Discrete(len(self._choices))
        return observations, gym.spaces.Box(0.0, 1.0, (ACTION_SIZE,), np.float64)

    def _activations(self, name: str, actions: ArrayLike, batch: tuple[int, ...]) -> Floats:
        if self._discrete:
            return self._choices[indices(name, actions, batch, len(self._choices)).ravel()]
        return floats(name, actions, (*batch, ACTION_SIZE)).reshape(-1, ACTION_SIZE)

    def _advance(self, activations: Floats) -> tuple[Floats, Bools, Bools]:
        """Each arm's reward, and whether it has terminated or been truncated."""
        goal = tuple(self._goal.tolist())
        self._states, rewards, touched = self._simulate(self._states, activations, None, goal)
        self._steps += 1
        return rewards, touched, (self._steps >= (self.max_steps or np.inf)) & ~touched


class OctopusArmEnv(_Arms, gym.Env):
    """Touch the goal with any part of the arm: +10 ends the episode, and other steps cost 0.01.

    Args:
        actions: "continuous" (32 values in [0, 1]) or "discrete".
        action_set: the discrete ones: "muscles", "with_torques", or a list of numbers from 0 to 7.
        goal: the point (x, y).
        max_steps: a time limit, in place of the one that `gymnasium.make` adds by default.

    `reset` takes the options "state" (82 values, for this episode) and "goal" (from now on).
    """

    metadata: ClassVar[Info] = METADATA  # type: ignore[misc]

    def __init__(
        self,
        actions: Literal["continuous", "discrete"] = "continuous",
        action_set: str | Sequence[int] = "muscles",
        goal: ArrayLike = arm.GOAL,
        max_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(1, actions, action_set, goal, max_steps, render_mode)
        self.observation_space, self.action_space = self._spaces()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """Start an episode. Nothing in the arm is random."""
        super().reset(seed=seed)
        given = known_options(options, "state", "goal")
        state = floats("options['state']", given.get("state", self._rest), (STATE_SIZE,))
        self.goal = given.get("goal", self._goal)
        self._states[0], self._steps[0] = state, 0
        return state, {}

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, Info]:
        """Hold the action for one step."""
        rewards, touched, late = self._advance(self._activations("action", action, ()))
        return self._states[0].copy(), float(rewards[0]), bool(touched[0]), bool(late[0]), {}

    def render(self) -> Any:
        """A picture of shape (480, 480, 3), if `render_mode` is "rgb_array"."""
        return _picture(self._states[0], self._goal) if self.render_mode else None


class OctopusArmVectorEnv(_Arms, VectorEnv):
    """`num_envs` of `OctopusArmEnv` with one goal, stepped by one call of the kernel.

    An arm whose episode has ended is reset by the next step, which ignores its action. `reset`
    takes one "state" for all or one for each, and a "reset_mask" of the arms to reset.
    """

    metadata: ClassVar[Info] = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(
        self,
        num_envs: int = 1,
        actions: Literal["continuous", "discrete"] = "continuous",
        action_set: str | Sequence[int] = "muscles",
        goal: ArrayLike = arm.GOAL,
        max_steps: int | None = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
    ) -> None:
        self.num_envs = count = whole("num_envs", num_envs)
        limit = arm.STEP_LIMIT if max_episode_steps is None else max_episode_steps
        unlimited = limit == -1 or (max_steps is not None and limit == arm.STEP_LIMIT)
        self._time_limit = np.inf if unlimited else whole("max_episode_steps", limit)
        super().__init__(count, actions, action_set, goal, max_steps, render_mode)
        self.single_observation_space, self.single_action_space = self._spaces()
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self._ended = np.zeros(count, dtype=np.bool_)

    @property
    def spec(self) -> EnvSpec | None:
        """How this was made, with the time limit that is in force."""
        return vars(self).get("_spec")

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        limit = min(self._time_limit, self.max_steps or np.inf)
        self._spec = spec and replace(
            spec, max_episode_steps=None if limit == np.inf else int(limit)
        )

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """Start an episode for each arm, or for those of the mask."""
        super().reset(seed=seed)
        given = known_options(options, "state", "goal", "reset_mask")
        mask = given.get("reset_mask", np.ones(self.num_envs))
        chosen = indices("options['reset_mask']", mask, (self.num_envs,), 2) == 1
        states = floats("options['state']", given.get("state", self._rest))
        if states.shape not in (self._rest.shape, self._states.shape):
            shapes = f"{self._rest.shape} or {self._states.shape}"
            raise ValueError(f"options['state'] must have shape {shapes}, not {states.shape}")
        self.goal = given.get("goal", self._goal)
        np.copyto(self._states, states, where=chosen[:, None])
        self._steps[chosen], self._ended[chosen] = 0, False
        return self._states.copy(), {}

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Bools, Bools, Info]:
        """Hold each arm's action for one step."""
        rewards, touched, late = self._advance(
            self._activations("actions", actions, (self.num_envs,))
        )
        late |= self._steps >= self._time_limit  # as Gymnasium's TimeLimit does, touch or no touch
        if (again := self._ended).any():
            self._states[again], self._steps[again] = self._rest, 0
            rewards[again], touched[again], late[again] = 0.0, False, False
        self._ended = touched | late
        return self._states.copy(), rewards, touched, late, {}

    def render(self) -> Any:
        """A picture of each arm, if `render_mode` is "rgb_array"."""
        if self.render_mode is None:
            return None
        return tuple(_picture(state, self._goal) for state in self._states)
