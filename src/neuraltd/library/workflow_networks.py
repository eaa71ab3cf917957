"""Find one Q-network among the workflow's runs, with the inputs that it was trained on."""

from typing import Any

import numpy as np
import xarray as xr

from neuraltd import storage
from neuraltd.core.environments import octopus_model as model
from neuraltd.experiments.two_state.run import Settings, agents_by_method
from neuraltd.library.checks import one_run
from neuraltd.library.encoding import Encoding
from neuraltd.tasks.two_state_training import OFFSET_AND_SCALE


def workflow_network(data: xr.Dataset, which: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `QNetwork` for `neuraltd/OctopusArm-v0` or `neuraltd/TwoState-v0`."""
    settings = storage.settings_of(data) if "settings" in data.attrs else {}
    if "weights" not in data or not {"action_set", "wide_initial_weights"} & set(settings):
        raise ValueError(
            "runs must come from train_greedy_gq or be the workflow's octopus or two_state dataset"
        )
    weights = data.weights.sel(one_run(data.weights, which))
    parts = (_arm if "action_set" in settings else _two_state)(weights, settings)
    if weights.isnull().any():
        raise ValueError(f"the run at {which} diverged, so it has no final weights")
    common = {"hidden": settings["hidden"], "biases": settings["biases"]}
    return {"weights": weights.values.copy()} | common | parts


def _arm(weights: xr.DataArray, settings: dict[str, Any]) -> dict[str, Any]:
    if weights.method == "random":
        raise ValueError("method 'random' has no network")
    shift, gain, low = model.input_scaling(settings["inputs"] == "scaled")
    if weights.actions == "discrete":
        choices = low + (1 - low) * model.discrete_actions(settings["action_set"])
        encoding = Encoding(shift, gain, input_low=low, choices=choices)
    else:
        encoding = Encoding(
            shift, gain, np.zeros(model.ACTION_SIZE), np.ones(model.ACTION_SIZE), low
        )
    return {
        "encoding": encoding,
        "search_iterations": settings["search_iterations"],
        "from_last": settings["search_start"] == "last_action",
        "unconstrained": settings["search_bounds"] == "clipped",
    }


def _two_state(weights: xr.DataArray, settings: dict[str, Any]) -> dict[str, Any]:
    method = weights.method.item()
    agent = agents_by_method(Settings.model_validate({"seeds": 1, "batch": 1} | settings))[method]
    if agent.model != "network":
        raise ValueError(f"method {method!r} is linear, so it has no network")
    offset, scale = OFFSET_AND_SCALE[agent.coding]  # an input is offset + scale × (1 or 2)
    choices = offset + scale * np.array([[1.0], [2.0]])
    shift, gain = np.array([-offset / scale]), np.array([float(scale)])
    return {"encoding": Encoding(shift, gain, choices=choices)}
