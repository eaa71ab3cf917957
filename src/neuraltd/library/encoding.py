"""How an environment's observations and actions become a Q-network's inputs, and back."""

from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from neuraltd.core.types import Floats
from neuraltd.library.checks import floats
from neuraltd.library.gym_checks import indices

UNBOUNDED = 1e30  # environments often write float32's largest number for "no bound"


@dataclass(frozen=True, eq=False)
class Encoding:
    """An observation enters as (observation − shift) · gain, flattened.

    A continuous action from `action_low` to `action_high` enters as inputs from `input_low` to 1.
    A discrete one, counted from `first_choice`, enters as its row of `choices`.
    """

    shift: Floats
    gain: Floats
    action_low: Floats | None = None
    action_high: Floats | None = None
    input_low: float = -1.0
    choices: Floats | None = None
    first_choice: int = 0

    @classmethod
    def of(cls, env: gym.Env, centre: ArrayLike | None, radius: ArrayLike | None) -> "Encoding":
        """Bounded observations and actions mapped onto [−1, 1], and discrete actions one-hot."""
        observations, actions = _spaces(env)
        low, high = observations.low.astype(float), observations.high.astype(float)
        bounded = (low > -UNBOUNDED) & (high < UNBOUNDED) & (low < high)
        low, high = np.where(bounded, low, -1.0), np.where(bounded, high, 1.0)
        shift = floats("centre", (low + high) / 2 if centre is None else centre, low.shape)
        spread = floats("radius", (high - low) / 2 if radius is None else radius, low.shape)
        if (spread <= 0).any():
            raise ValueError("radius must be positive")
        if isinstance(actions, gym.spaces.Discrete):
            return cls(
                shift, 1 / spread, choices=np.eye(actions.n), first_choice=int(actions.start)
            )
        return cls(shift, 1 / spread, actions.low.astype(float), actions.high.astype(float))

    @property
    def action_inputs(self) -> int:
        """How many of the network's inputs an action takes."""
        return self._bounds()[0].size if self.choices is None else self.choices.shape[1]

    def check(self, env: gym.Env) -> None:
        """Refuse an environment whose spaces are not the ones encoded."""
        observations, actions = _spaces(env)
        if self.choices is None:
            shape = self._bounds()[0].shape
            wanted = f"Box actions of shape {shape}"
            fits = isinstance(actions, gym.spaces.Box) and actions.shape == shape
        else:
            count, first = len(self.choices), self.first_choice
            wanted = f"{count} Discrete actions from {first}"
            fits = isinstance(actions, gym.spaces.Discrete)
            fits = fits and (actions.n, actions.start) == (count, first)
        if not fits or observations.shape != self.shift.shape:
            raise ValueError(
                f"env must have observations of shape {self.shift.shape} and {wanted},"
                f" not {observations.shape} and {actions}"
            )

    def observation(self, observation: ArrayLike, name: str = "observation") -> Floats:
        """The inputs for an observation."""
        return ((floats(name, observation, self.shift.shape) - self.shift) * self.gain).ravel()

    def action(self, action: ArrayLike) -> Floats:
        """The inputs for an action."""
        if self.choices is not None:
            return self.choices[indices("action", action, (), len(self.choices), self.first_choice)]
        low, high = self._bounds()
        share = (floats("action", action, low.shape) - low) / np.where(high > low, high - low, 1)
        return self.input_low + (1 - self.input_low) * share.ravel()

    def decoded(self, inputs: Floats, index: float) -> Any:
        """The action that has these inputs if continuous, or this index if discrete."""
        if self.choices is not None:
            return self.first_choice + int(index)
        low, high = self._bounds()
        share = (inputs.reshape(low.shape) - self.input_low) / (1 - self.input_low)
        return np.minimum(low + share * (high - low), high)

    def _bounds(self) -> tuple[Floats, Floats]:
        assert self.action_low is not None and self.action_high is not None
        return self.action_low, self.action_high


def _spaces(env: gym.Env) -> tuple[gym.spaces.Box, Any]:
    if not isinstance(env, gym.Env):
        raise ValueError(f"env must be a single Gymnasium environment, not {env!r}")
    observations, actions = env.observation_space, env.action_space
    if not isinstance(observations, gym.spaces.Box):
        raise ValueError(
            f"env must have Box observations, not {observations};"
            " gymnasium.wrappers.FlattenObservation converts most spaces"
        )
    if not isinstance(actions, gym.spaces.Box | gym.spaces.Discrete):
        raise ValueError(f"env must have Box or Discrete actions, not {actions}")
    if isinstance(actions, gym.spaces.Box) and not (
        actions.is_bounded() and np.issubdtype(actions.dtype, np.floating)
    ):
        raise ValueError(f"env must have real Box actions with finite bounds, not {actions}")
    return observations, actions
