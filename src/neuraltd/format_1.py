"""Bring a dataset of format 1 up to date.

The constants here are those of the release that wrote such files, so they never follow the code.
"""

import json
from typing import Any

import numpy as np
import xarray as xr

Settings = dict[str, Any]

RENAMED = {
    "method": "algorithm",
    "weights": "final_weights",
    "sweep_weights": "sweep_final_weights",
}
ERRORS = (
    *("distance", "loss", "error", "expected_error", "score", "td_error", "td_estimate"),
    *("hidden_td", "hidden_correction", "hidden_h", "output_td", "output_correction"),
)
TWO_STATE = ("two_state", "beta_grid", "correction_trace", "two_state_diagnosis")
EVALUATION = (
    *("baird", "baird_diagnosis", "convergence", "generalisation"),
    *("off_policy", "off_policy_diagnosis", "cartpole"),
)


def upgraded(old: xr.Dataset) -> xr.Dataset:
    """The same runs, under the current names and conventions."""
    data = old.rename({a: b for a, b in RENAMED.items() if a in old.variables or a in old.dims})
    data, experiment = data.copy(), data.attrs.get("experiment")
    if experiment not in (*TWO_STATE, "octopus", *EVALUATION):
        return data
    settings = json.loads(data.attrs["settings"])
    for name, worst in _worst_scores(experiment, settings).items():
        if name in data.data_vars:
            data[name] = _scored(data, name, worst)
    if experiment == "octopus":
        data = _arm(data, settings)
    if experiment == "cartpole":
        repeated = data.newton_step != settings["newton_steps"][0]
        data = _not_run(data, list(data), data.algorithm.str.startswith("gradient") & repeated)
    if experiment in EVALUATION:
        data.attrs |= {"kind": "value_networks", "activation": settings["network"]["activation"]}
    return data


def _worst_scores(experiment: str, settings: Settings) -> dict[str, float]:
    worst = dict.fromkeys(ERRORS, np.inf) | {"episode_length": 0.0, "saturation": 1.0}
    if experiment in TWO_STATE:
        worst |= dict.fromkeys(("episode_return", "sweep_episode_return"), settings["steps"])
    if experiment == "octopus":
        limit = settings["max_steps"]
        worst |= {"episode_return": -0.01 * limit, "steps": limit, "greedy_steps": limit}
    return worst


def _scored(data: xr.Dataset, name: str, worst: float) -> xr.DataArray:
    """A variable with the worst score wherever divergence had left NaN."""
    values = data[name]
    lost = values.isnull() & data.get(f"{name.partition('_')[0]}_diverged", data.diverged)
    if "last_iteration" in data.coords:
        lost &= data.iteration <= data.last_iteration
    return values.where(~lost, worst)


def _not_run(data: xr.Dataset, names: list[Any], cells: xr.DataArray) -> xr.Dataset:
    return data.assign({name: data[name].where(~cells) for name in names}) if cells.any() else data


def _arm(data: xr.Dataset, settings: Settings) -> xr.Dataset:
    """The controls played only the late episodes, and `random` was copied to every scale."""
    data = _not_run(data, ["touched"], data.steps.isnull())
    data = _not_run(data, ["greedy_touched"], data.greedy_steps.isnull())
    copies = (data.algorithm == "random") & (data.init_scale != settings["init_scales"][0])
    return _not_run(data, list(data), copies)
