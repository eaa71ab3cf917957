"""A trained Q-network that can be called, replayed, saved and loaded."""

import json
import os
import threading
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import gymnasium as gym
import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from neuraltd import storage
from neuraltd.core.q_network import weight_count
from neuraltd.core.types import Floats
from neuraltd.engine.acting import choose_in_box, choose_listed, value_of_trial
from neuraltd.engine.agent import Agent, install, new_block, set_weights
from neuraltd.engine.block import Block
from neuraltd.errors import UserError
from neuraltd.library.checks import floats, one_run, whole
from neuraltd.library.encoding import Encoding
from neuraltd.library.gym_checks import indices
from neuraltd.tasks.q_runs import ATTRIBUTES, NETWORK_VARIABLES


class _Form:
    """All that a network's description decides, with one block of scratch space for each thread."""

    def __init__(self, description: str) -> None:
        parts = json.loads(description)
        self.encoding = Encoding.described(parts)
        self.spaces = self.encoding.spaces
        same = "biases", "choices", "search_iterations", "search_start", "search_bounds"
        self.agent = Agent(
            None,
            hidden=parts["hidden"],
            action_low=parts.get("input_low", -1.0),
            input_limit=parts.get("input_limit") or np.inf,
            exploration="greedy",
            **{name: parts[name] for name in same if name in parts},
        )
        self.size = weight_count(self.agent.inputs(self.spaces), self.agent.hidden)
        self._threads = threading.local()

    def blocks(self) -> tuple[Block, Block]:
        if not hasattr(self._threads, "blocks"):
            self._threads.blocks = new_block(self.agent, self.spaces, 1), self.spaces.block(1)
            install(self._threads.blocks[0], 0, self.agent, self.spaces)
        return self._threads.blocks


_form = lru_cache(32)(_Form)


@dataclass(eq=False)
class QNetwork:
    """Lee & Anderson's two-layer network, with the search that makes it a policy.

    Threads may share one. Each call uses the weights as they are at that moment.
    """

    weights: Floats = field(repr=False)  # v by hidden unit, then w, each with its bias last
    shift: Floats = field(repr=False)  # the network sees (observation − shift) · gain
    gain: Floats = field(repr=False)
    description: str = field(repr=False)  # as JSON; see docs/datasets.md

    @property
    def hidden(self) -> int:
        """The number of hidden units."""
        return _form(self.description).agent.hidden

    def __repr__(self) -> str:
        return f"QNetwork(hidden={self.hidden})"

    def __call__(self, observation: ArrayLike, action: ArrayLike) -> float:
        """Q(s, a)."""
        form = _form(self.description)
        space, inputs = form.encoding.actions, form.agent.action_inputs(form.spaces)
        net, world = self._loaded(observation)
        if form.encoding.listed:
            net.trial[:, 0] = inputs[indices("action", action, (), len(inputs), int(space.start))]
        else:
            (low, high), start = form.spaces.actions, form.agent.action_low
            offset = floats("action", action, space.shape).ravel() - low
            net.trial[:, 0] = start + (1 - start) * offset / np.where(high > low, high - low, 1)
        value_of_trial(net, world)
        return float(net.best_q[0])

    def act(self, observation: ArrayLike) -> Any:
        """The greedy action. A continuous one is searched for from mid-range."""
        return self._act(observation, "observation", None)[0]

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
        (encoding := _form(self.description).encoding).check(env)
        limit, last = whole("max_steps", max_steps), None
        observations, actions, rewards = (
            [np.array(env.reset(seed=seed, options=options)[0])],
            [],
            [],
        )
        for _ in range(limit):
            action, last = self._act(observations[-1], "env's observation", last)
            actions.append(action if encoding.listed else action.astype(env.action_space.dtype))
            observation, reward, terminated, truncated, _ = env.step(actions[-1])
            observations.append(np.array(observation))
            rewards.append(floats("env's reward", np.asarray(reward)).item())
            if terminated or truncated:
                break
        variables = {
            "first_observation": _labelled("observation", observations[0]),
            "observation": _labelled("observation", observations[1:], "step"),
            "action": _labelled("action", actions, "step"),
            "reward": ("step", rewards),
            "episode_return": sum(rewards),
            "terminated": bool(terminated),
        }
        return xr.Dataset(variables, {"step": np.arange(1, len(rewards) + 1)})

    def to_dataset(self) -> xr.Dataset:
        """All that `from_run` needs to rebuild the network."""
        parts = ("weight", self.weights), ("input", self.shift), ("input", self.gain)
        values = zip(NETWORK_VARIABLES.items(), (*parts, ((), self.description)), strict=True)
        variables = {name: (*part, {"long_name": text}) for (name, text), part in values}
        return xr.Dataset(variables, attrs=ATTRIBUTES).copy(deep=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a netCDF file that `QNetwork.load` reads."""
        storage.save(self.to_dataset(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> QNetwork:
        """Read what `save` wrote."""
        return cls.from_run(path)

    @classmethod
    def from_run(cls, runs: storage.Runs, **which: Any) -> QNetwork:
        """A final network from `train_greedy_gq`, `compare` or one of the workflow's datasets.

        `runs` is the dataset or its path. `which` gives a label for each dimension that has
        several, as in `algorithm="td", seed=0`.
        """
        data = storage.opened(runs)
        if data.attrs.get("kind") != ATTRIBUTES["kind"]:
            raise UserError(
                "runs must be a dataset of Q-networks: its attribute kind is not q_network"
            )
        storage.require(data, NETWORK_VARIABLES)
        run = data[list(NETWORK_VARIABLES)].sel(one_run(data.final_weights, which))
        if not isinstance(description := run.network.item(), str) or not description:
            raise UserError(f"the run at {which} has no network: it is linear, random or not run")
        try:
            form = _form(description)
        except (KeyError, TypeError, ValueError) as error:
            raise UserError(f"the variable network is not a whole description: {error!r}") from None
        weights = run.final_weights.values[: form.size]
        if np.isnan(weights).all():
            raise UserError("the run diverged or was not played, so it has no final weights")
        shift, gain = (
            floats(name, run[name], (form.spaces.states,)) for name in ("input_shift", "input_gain")
        )
        return cls(floats("final_weights", weights, (form.size,)), shift, gain, description)

    def _loaded(self, observation: ArrayLike, name: str = "observation") -> tuple[Block, Block]:
        form = _form(self.description)
        net, world = form.blocks()
        world.state[:, 0] = form.encoding.state(observation, name)
        net.shift[:, 0], net.gain[:, 0] = self.shift, self.gain
        set_weights(net, 0, floats("weights", self.weights, (form.size,)))
        return net, world

    def _act(self, observation: ArrayLike, name: str, last: Floats | None) -> tuple[Any, Floats]:
        """The greedy action and its inputs, after an action whose inputs were `last`."""
        encoding, (net, world) = _form(self.description).encoding, self._loaded(observation, name)
        net.steps[0], net.action[:, 0] = (0, 0.0) if last is None else (1, last)
        with np.errstate(all="ignore"):  # uncompiled, values that are masked out would warn
            (choose_listed if encoding.listed else choose_in_box)(net, world)
        return encoding.action(world.action[:, 0]), np.array(net.action[:, 0])


def _labelled(name: str, values: Any, *leading: str) -> tuple[tuple[str, ...], np.ndarray]:
    array = np.asarray(values)
    return (*leading, *(f"{name}_{axis}" for axis in range(array.ndim - len(leading)))), array
