"""A trained Q-network that can be called, replayed, saved and loaded."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from neuraltd import storage
from neuraltd.core.types import Floats
from neuraltd.engine import q_agent
from neuraltd.engine.action_search import action_value
from neuraltd.engine.block import LANES, Block
from neuraltd.engine.compiled import kernel
from neuraltd.engine.greedy_gq import Rule
from neuraltd.library.checks import floats, whole
from neuraltd.library.encoding import Encoding
from neuraltd.library.workflow_networks import workflow_network

KIND = "q_network"
Source = xr.Dataset | str | os.PathLike[str]


class Transition(NamedTuple):
    """An action and what followed it."""

    action: Any
    reward: float
    observation: Any
    terminated: bool


class Player:
    """One agent of `q_agent`, in lane 0 of a block, facing a Gymnasium environment."""

    def __init__(self, network: "QNetwork", rule: Rule, lanes: int, noisy: bool = False) -> None:
        self.encoding = code = network.encoding
        self.iterations = network.search_iterations
        self.policy = q_agent.Policy(
            code.input_low, 1.0, code.choices, noisy, network.from_last, network.unconstrained
        )
        shape = code.shift.size, code.action_inputs, network.hidden
        choices = 1 if code.choices is None else len(code.choices)
        self.agent: Block = q_agent.make_agents(*shape, choices, lanes, q=())
        q_agent.install(self.agent, 0, network.weights, rule, self.policy)

    def respond(self, observation: ArrayLike, name: str = "observation") -> Any:
        """The action to take, having learned from the last step if `agent.learning` is set."""
        inputs = self.encoding.observation(observation, name)
        self.agent.next_x[: len(inputs), 0] = inputs
        with np.errstate(all="ignore"):  # uncompiled, values that are masked out would warn
            q_agent.respond(self.agent, self.iterations)
        return self.encoding.decoded(self.agent.action[:, 0], self.agent.index[0])

    def episode(
        self,
        env: gym.Env,
        observation: ArrayLike,
        max_steps: int,
        training: tuple[np.random.Generator, float, float] | None = None,
    ) -> Iterator[Transition]:
        """Play on from a reset: greedily, or, in one lane, training with (rng, level, γ).

        Stops early if the TD error overflows, which leaves `agent.delta` not finite.
        """
        agent, ended = self.agent, False
        rng, agent.level[0], discount = training or (None, 0.0, 0.0)
        q_agent.begin_episode(agent, 0)
        agent.learning[0] = 0.0
        for steps in count():
            if rng is not None:
                q_agent.draw(rng, self.policy, agent.level[0], agent.uniform, agent.noise.T)
            action = self.respond(observation, "env's observation")
            if ended or steps == max_steps or not math.isfinite(agent.delta[0]):
                return
            if self.policy.choices is None:
                action = action.astype(env.action_space.dtype)
            observation, reward, terminated, truncated, _ = env.step(action)
            agent.reward[0] = reward = floats("env's reward", np.asarray(reward)).item()
            agent.discount[0] = 0.0 if terminated else discount  # a truncation bootstraps
            agent.learning[0], ended = rng is not None, terminated or truncated
            yield Transition(action, reward, np.array(observation), bool(terminated))


@kernel
def _value(agent: Block) -> None:
    agent.q[:] = action_value(agent, agent.trial, agent.trial_z)


@dataclass(frozen=True, eq=False)
class QNetwork:
    """Lee & Anderson's two-layer network, with the search that makes it a policy."""

    weights: Floats = field(repr=False)
    encoding: Encoding = field(repr=False)
    hidden: int
    biases: bool = True
    search_iterations: int = 10
    from_last: bool = False
    unconstrained: bool = False

    def __getstate__(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @cached_property
    def _player(self) -> Player:
        """As wide as the workflow's blocks: one lane rounds otherwise, and the arm is chaotic."""
        return Player(self, Rule(0.0, 0.0, biases=self.biases), LANES)

    def __call__(self, observation: ArrayLike, action: ArrayLike) -> float:
        """Q(s, a)."""
        inputs = self.encoding.action(action)
        self.act(observation)  # leaves the state's share of the hidden layer
        self._player.agent.trial[:, 0] = inputs
        _value(self._player.agent)
        return float(self._player.agent.q[0])

    def act(self, observation: ArrayLike) -> Any:
        """The greedy action. A continuous one is searched for from mid-range."""
        q_agent.begin_episode(self._player.agent, 0)
        return self._player.respond(observation)

    def replay(
        self,
        env: gym.Env,
        *,
        seed: int | None = None,
        options: dict[str, Any] | None = None,
        max_steps: int = 10_000,
    ) -> xr.Dataset:
        """One greedy episode, from `env.reset(seed=seed, options=options)`.

        Returns `action`, `reward` and the `observation` that followed at each `step`, the
        `first_observation`, `episode_return` and `terminated`.
        """
        self.encoding.check(env)
        limit = whole("max_steps", max_steps)
        first = np.array(env.reset(seed=seed, options=options)[0])
        actions, rewards, observations, terminated = zip(
            *self._player.episode(env, first, limit), strict=True
        )
        variables = {
            "first_observation": _labelled("observation", first),
            "observation": _labelled("observation", observations, "step"),
            "action": _labelled("action", actions, "step"),
            "reward": ("step", list(rewards)),
            "episode_return": sum(rewards),
            "terminated": terminated[-1],
        }
        return xr.Dataset(variables, {"step": np.arange(1, len(rewards) + 1)})

    def to_dataset(self) -> xr.Dataset:
        """All that `from_run` needs to rebuild the network."""
        parts = self.__getstate__() | vars(self.encoding)
        variables = {
            name: _labelled(name, value)
            for name, value in parts.items()
            if value is not None and name != "encoding"
        }
        return xr.Dataset(variables, attrs={"kind": KIND})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a netCDF file that `QNetwork.load` reads."""
        storage.save(self.to_dataset(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "QNetwork":
        """Read what `save` wrote."""
        data = storage.load_runs(path)
        if data.attrs.get("kind") != KIND:
            raise ValueError(
                f"path {str(path)!r} is not a saved Q-network; "
                "QNetwork.from_run reads the workflow's datasets"
            )
        return cls.from_run(data)

    @classmethod
    def from_run(cls, runs: Source, **which: Any) -> "QNetwork":
        """The final network of `train_greedy_gq`, or of a run of `octopus` or `two_state`.

        `runs` is the dataset or its path. For the workflow's, `which` gives a label for each
        dimension that has several, as in `method="td", seed=0`.
        """
        data = runs if isinstance(runs, xr.Dataset) else storage.load_runs(runs)
        if data.attrs.get("kind") != KIND:
            return cls(**workflow_network(data, which))
        if which:
            raise ValueError(f"runs holds a single network, so {next(iter(which))} does not apply")
        if not np.isfinite(data.weights).all():
            raise ValueError("the run diverged, so it has no final weights")

        def stored(kind: type) -> dict[str, Any]:
            found = {part.name: data[part.name] for part in fields(kind) if part.name in data}
            return {name: _unlabelled(name, value) for name, value in found.items()}

        return cls(encoding=Encoding(**stored(Encoding)), **stored(cls))


def _labelled(name: str, values: Any, *leading: str) -> tuple[tuple[str, ...], np.ndarray]:
    array = np.asarray(values)
    return (*leading, *(f"{name}_{axis}" for axis in range(array.ndim - len(leading)))), array


def _unlabelled(name: str, stored: xr.DataArray) -> Any:
    is_array = stored.ndim or name in ("shift", "gain", "action_low", "action_high")
    return stored.values.copy() if is_array else stored.item()
