"""The Gymnasium environments that `import neuraltd` registers."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from neuraltd.core.environments import Environment, baird
from neuraltd.core.environments.two_state import two_state
from neuraltd.core.types import Floats
from neuraltd.library.arm_envs import OctopusArmEnv, OctopusArmVectorEnv
from neuraltd.library.checks import number, whole
from neuraltd.library.gym_checks import indices, known_options, one_of

__all__ = ["BairdStarEnv", "OctopusArmEnv", "OctopusArmVectorEnv", "TwoStateEnv"]


class _Chain(gym.Env):
    """A few numbered states, none terminal. `reset` picks one at random, or `options["state"]`."""

    def __init__(
        self, plugin: Environment, states: range, max_steps: int | None, render_mode: None
    ) -> None:
        self.render_mode = one_of("render_mode", render_mode, (None,))
        self.max_steps = None if max_steps is None else whole("max_steps", max_steps)
        self.action_space = gym.spaces.Discrete(len(plugin.actions))
        self._plugin, self._states, self._state, self._steps = plugin, states, states[0], 0
        self._parameters: dict[str, float] = {}

    def _observation(self) -> Floats:
        return np.array([float(self._state)])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Start an episode."""
        super().reset(seed=seed)
        start = self._plugin.starts(self.np_random, 1).item()
        state = known_options(options, "state").get("state", start)
        self._state = whole("options['state']", state, self._states[0], self._states[-1])
        self._steps = 0
        return self._observation(), {}

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Make one transition."""
        plugin = self._plugin
        chosen = plugin.actions[indices("action", action, (), len(plugin.actions))]
        draws = [self.np_random.random()] if plugin.random else []
        (state,), reward, _ = plugin((self._state,), chosen, *draws, **self._parameters)
        self._state, self._steps = int(state), self._steps + 1
        late = self.max_steps is not None and self._steps >= self.max_steps
        return self._observation(), float(reward), False, late, {}


class TwoStateEnv(_Chain):
    """Lee & Anderson's two-state model. The observation is [1] or [2].

    Actions 0 and 1 are the paper's 1 (change state) and 2 (stay).
    """

    def __init__(self, max_steps: int | None = None, render_mode: None = None) -> None:
        super().__init__(two_state, range(1, 3), max_steps, render_mode)
        self.observation_space = gym.spaces.Box(1.0, 2.0, (1,), np.float64)

    def compiled(self) -> tuple[Environment, dict[str, float], Floats | None, int | None]:
        """The plug-in, its parameters, its discrete actions, and `max_steps`."""
        return two_state, {}, two_state.actions, self.max_steps


class BairdStarEnv(_Chain):
    """Baird's star as in Gottwald et al.: a prediction problem, so there is only action 0.

    The observation is one-hot, with the centre last. `stay` is the chance of staying there.
    """

    def __init__(
        self, stay: float = baird.STAY, max_steps: int | None = None, render_mode: None = None
    ) -> None:
        super().__init__(baird.baird, range(baird.N_STATES), max_steps, render_mode)
        self.observation_space = gym.spaces.Box(0.0, 1.0, (baird.N_STATES,), np.float64)
        self._parameters = {"stay": number("stay", stay, 0, 1)}

    def _observation(self) -> Floats:
        return np.eye(baird.N_STATES)[self._state]
