"""The Gymnasium environments that `import neuraltd` registers. Each truncates its own episodes."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from neuraltd.core.environments import baird, two_state
from neuraltd.core.types import Floats
from neuraltd.library.arm_envs import OctopusArmEnv, OctopusArmVectorEnv
from neuraltd.library.checks import number, whole
from neuraltd.library.gym_checks import indices, known_options, one_of

__all__ = ["BairdStarEnv", "OctopusArmEnv", "OctopusArmVectorEnv", "TwoStateEnv"]


class _Chain(gym.Env):
    """A few numbered states, none terminal. `reset` picks one at random, or `options["state"]`."""

    def __init__(self, states: range, actions: int, max_steps: int, render_mode: None) -> None:
        self.render_mode = one_of("render_mode", render_mode, (None,))
        self.max_steps = whole("max_steps", max_steps)
        self.action_space = gym.spaces.Discrete(actions)
        self._states, self._actions, self._state, self._steps = states, actions, states[0], 0

    def _observation(self) -> Floats:
        raise NotImplementedError

    def _transition(self, action: int) -> tuple[int, float]:
        raise NotImplementedError

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Start an episode."""
        super().reset(seed=seed)
        state = known_options(options, "state").get("state", self.np_random.choice(self._states))
        self._state = whole("options['state']", state, self._states[0], self._states[-1])
        self._steps = 0
        return self._observation(), {}

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Make one transition."""
        self._state, reward = self._transition(int(indices("action", action, (), self._actions)))
        self._steps += 1
        return self._observation(), reward, False, self._steps >= self.max_steps, {}


class TwoStateEnv(_Chain):
    """Lee & Anderson's two-state model. The observation is [1] or [2].

    Actions 0 and 1 are the paper's 1 (change state) and 2 (stay).
    """

    def __init__(self, max_steps: int = 100, render_mode: None = None) -> None:
        super().__init__(range(1, 3), 2, max_steps, render_mode)
        self.observation_space = gym.spaces.Box(1.0, 2.0, (1,), np.float64)

    def _observation(self) -> Floats:
        return np.array([float(self._state)])

    def _transition(self, action: int) -> tuple[int, float]:
        state, reward = two_state.step(float(self._state), action + 1.0)
        return int(state), float(reward)


class BairdStarEnv(_Chain):
    """Baird's star as in Gottwald et al.: a prediction problem, so there is only action 0.

    The observation is one-hot, with the centre last. `stay` is the chance of staying there.
    """

    def __init__(
        self, stay: float = baird.STAY, max_steps: int = 1000, render_mode: None = None
    ) -> None:
        super().__init__(range(baird.N_STATES), 1, max_steps, render_mode)
        self.observation_space = gym.spaces.Box(0.0, 1.0, (baird.N_STATES,), np.float64)
        self._chain = baird.transition_matrix(number("stay", stay, 0, 1))

    def _observation(self) -> Floats:
        return np.eye(baird.N_STATES)[self._state]

    def _transition(self, action: int) -> tuple[int, float]:
        state = self.np_random.choice(baird.N_STATES, p=self._chain[self._state])
        return int(state), float(baird.rewards()[self._state])
