"""How a Gymnasium environment's observations and actions become the engine's, and back."""

from dataclasses import dataclass, fields
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from neuraltd.core.types import Floats
from neuraltd.engine.worlds import Spaces
from neuraltd.errors import UserError
from neuraltd.library.checks import floats
from neuraltd.library.gym_checks import indices

Space = gym.spaces.Box | gym.spaces.Discrete


@dataclass(frozen=True)
class Encoding:
    """A Box observation is flattened, and a Discrete one becomes one-hot."""

    observations: Any  # a `Space`, as is the next
    actions: Any

    @classmethod
    def of(cls, env: gym.Env) -> Encoding:
        """Refuses spaces that a Q-network cannot serve."""
        if not isinstance(env, gym.Env):
            raise UserError(f"env must be a single Gymnasium environment, not {env!r}")
        observations, actions = env.observation_space, env.action_space
        if not isinstance(observations, Space):
            raise UserError(
                f"env must have Box or Discrete observations, not {observations};"
                " gymnasium.wrappers.FlattenObservation converts most spaces"
            )
        if not isinstance(actions, Space):
            raise UserError(f"env must have Box or Discrete actions, not {actions}")
        if isinstance(actions, gym.spaces.Box) and not (
            actions.is_bounded() and np.issubdtype(actions.dtype, np.floating)
        ):
            raise UserError(f"env must have real Box actions with finite bounds, not {actions}")
        return cls(observations, actions)

    @classmethod
    def described(cls, parts: dict[str, Any]) -> Encoding:
        """From a stored network's description; the inverse of `interface`."""
        observations: Space
        if "observation_count" in parts:
            first = parts.get("first_observation", 0)
            observations = gym.spaces.Discrete(parts["observation_count"], start=first)
        else:
            shape = tuple(parts["observation_shape"])
            observations = gym.spaces.Box(-np.inf, np.inf, shape, np.float64)
        if (choices := parts.get("choices")) is not None:
            return cls(
                observations, gym.spaces.Discrete(len(choices), start=parts.get("first_choice", 0))
            )
        low, high = np.array([parts["action_low"], parts["action_high"]], float)
        return cls(observations, gym.spaces.Box(np.array(low), np.array(high), dtype=np.float64))

    @property
    def listed(self) -> bool:
        """Whether the actions are Discrete."""
        return isinstance(self.actions, gym.spaces.Discrete)

    @property
    def interface(self) -> dict[str, Any]:
        """The part of a stored network's description that these spaces decide."""
        seen, actions = self.observations, self.actions
        parts: dict[str, Any] = {"observation_shape": seen.shape}
        if isinstance(seen, gym.spaces.Discrete):
            parts |= {"observation_count": int(seen.n), "first_observation": int(seen.start)}
        if self.listed:
            return parts | {"first_choice": int(actions.start)}
        return parts | {"action_low": actions.low.tolist(), "action_high": actions.high.tolist()}

    @property
    def spaces(self) -> Spaces:
        """The same spaces, for the engine."""
        size, actions = gym.spaces.flatdim(self.observations), self.actions
        if self.listed:
            return Spaces(size, actions.start + np.arange(float(actions.n))[:, None], False)
        return Spaces(size, np.array([actions.low.ravel(), actions.high.ravel()], float), True)

    def check(self, env: gym.Env) -> None:
        """Refuse an environment whose spaces are not the ones encoded."""

        def outline(encoding: Encoding) -> str:
            spaces = {part.name: getattr(encoding, part.name) for part in fields(encoding)}
            return " and ".join(
                f"{space.n} Discrete {name} from {space.start}"
                if isinstance(space, gym.spaces.Discrete)
                else f"Box {name} of shape {space.shape}"
                for name, space in spaces.items()
            )

        if (wanted := outline(self)) != (found := outline(Encoding.of(env))):
            raise UserError(f"env must have {wanted}, not {found}")

    def state(self, observation: ArrayLike, name: str = "observation") -> Floats:
        """An observation as a flat vector."""
        space = self.observations
        if isinstance(space, gym.spaces.Box):
            return floats(name, observation, space.shape).ravel()
        index = indices(name, observation, (), int(space.n), int(space.start))
        return (np.arange(space.n) == index).astype(float)

    def action(self, values: Floats) -> Any:
        """One of the engine's actions as the environment takes it."""
        if self.listed:
            return int(values[0])
        return np.array(values, self.actions.dtype).reshape(self.actions.shape)
