"""The driver's runs as a dataset that describes its own networks. See docs/datasets.md."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from neuraltd.core.terms import TERMS
from neuraltd.engine.agent import Agent, Task
from neuraltd.engine.driver import Runs
from neuraltd.seeds import Seeds

ATTRIBUTES = {"kind": "q_network", "activation": "tanh"}
NETWORK_VARIABLES = {
    "final_weights": "final weights: v by hidden unit, then w, each with its bias last",
    "input_shift": "what is subtracted from an observation before the network sees it",
    "input_gain": "what the observation is then multiplied by",
    "network": "the network's shape, actions and search, as JSON; empty if there is none",
}


def description(agent: Agent, task: Task) -> str:
    """What `QNetwork` needs besides the weights and the scaling of the observations."""
    random = agent.rule is None and agent.exploration == "random"
    if random or agent.hidden == 0 or agent.features is not None:
        return ""
    parts = {
        "hidden": int(agent.hidden),
        "biases": bool(agent.biases),
        "choices": None if task.spaces.continuous else agent.action_inputs(task.spaces).tolist(),
        "input_low": agent.action_low,
        "input_limit": agent.limit if np.isfinite(agent.limit) else None,
        "search_iterations": agent.search_iterations,
        "search_start": agent.search_start,
        "search_bounds": agent.search_bounds,
    }
    return json.dumps(parts | task.interface)


def as_dataset(
    runs: Runs,
    seeds: Seeds,
    conditions: Mapping[str, tuple[Sequence[Any], str]],
    worst: float | None = None,
) -> xr.Dataset:
    """Label runs whose agents fill the grid `conditions`: dimension -> (labels, long name).

    The last dimension changes fastest. From its divergence on, a run's return is `worst`.
    """
    grid = [len(labels) for labels, _ in conditions.values()]

    def variable(values: np.ndarray, long_name: str, *own: str) -> tuple[Any, ...]:
        dims = (*conditions, "seed", *own)[: len(grid) + values.ndim - 1]
        return dims, values.reshape((*grid, *values.shape[1:])), {"long_name": long_name}

    lost = runs.diverged[..., None] & np.isnan(runs.returns)
    returns = runs.returns if worst is None else np.where(lost, worst, runs.returns)
    variables = {
        "episode_return": variable(returns, "sum of rewards in an episode", "episode"),
        "steps": variable(runs.steps, "steps in the episode", "episode"),
        "terminated": variable(runs.terminated, "the episode ended before its limit", "episode"),
        "diverged": variable(runs.diverged, "the run overflowed"),
    }
    for name, values in runs.measures.items():
        when = "episode" if values.shape[2] == runs.task.episodes else "checkpoint"
        text = f"{TERMS[name]}, mean over an episode" if name in TERMS else name.replace("_", " ")
        own = (f"{name}_{axis}" for axis in range(values.ndim - 3))
        variables[name] = variable(values, text, when, *own)
    networks = np.array([description(agent, runs.task) for agent in runs.agents])
    parts = (runs.weights, "weight"), (runs.shift, "input"), (runs.gain, "input"), (networks, "")
    for (name, text), (values, dim) in zip(NETWORK_VARIABLES.items(), parts, strict=True):
        variables[name] = variable(values, text, dim)
    axes = {
        **conditions,
        "seed": (seeds.indices, "seed"),
        "episode": (range(1, runs.task.episodes + 1), "episode"),
    }
    coords = {dim: (dim, list(labels), {"long_name": name}) for dim, (labels, name) in axes.items()}
    return xr.Dataset(variables, coords, ATTRIBUTES)
