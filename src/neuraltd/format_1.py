"""Bring a dataset of format 1 up to date.

The constants here are those of the release that wrote such files, so they never follow the code.
"""

import json
from typing import Any

import numpy as np
import xarray as xr

from neuraltd.storage import require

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
    if data.attrs.get("kind") == "q_network":
        return _saved_network(data)
    if experiment not in (*TWO_STATE, "octopus", *EVALUATION):
        return data
    settings = json.loads(data.attrs["settings"])
    for name, worst in _worst_scores(experiment, settings).items():
        if name in data.data_vars:
            data[name] = _scored(data, name, worst)
    if experiment == "octopus":
        data = _arm_networks(_arm(data, settings), settings)
    if experiment == "two_state":
        data = _two_state_networks(data, settings)
    if experiment == "cartpole":
        repeated = data.newton_step != settings["newton_steps"][0]
        data = _not_run(data, list(data), data.algorithm.str.startswith("gradient") & repeated)
    if experiment in EVALUATION:
        data.attrs |= {"kind": "value_networks", "activation": settings["network"]["activation"]}
    return data


def _worst_scores(experiment: str, settings: Settings) -> dict[str, float]:
    worst = dict.fromkeys(ERRORS, np.inf) | {"episode_length": 0.0, "saturation": 1.0}
    if experiment in TWO_STATE:
        worst["episode_return"] = worst["sweep_episode_return"] = settings["steps"]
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


def _described(data: xr.Dataset, shift: Any, gain: Any, network: Any) -> xr.Dataset:
    """The variables and attributes with which Q-networks now describe themselves."""
    data = data.assign(input_shift=shift, input_gain=gain, network=network)
    data.input_shift.attrs["long_name"] = "subtracted from each observation"
    data.input_gain.attrs["long_name"] = "multiplies each shifted observation"
    data.network.attrs["long_name"] = "the network's shape, actions and search, as JSON"
    return data.assign_attrs(kind="q_network", activation="tanh")


def _saved_network(data: xr.Dataset) -> xr.Dataset:
    require(data, ["final_weights", "shift", "gain", "hidden", "from_last", "unconstrained"])
    kept = "hidden biases search_iterations input_low choices first_choice action_low action_high"
    network = {name: data[name].values.tolist() for name in kept.split() if name in data} | {
        "observation_shape": data["shift"].shape,
        "search_start": "last_action" if data.from_last else "mid_range",
        "search_bounds": "clipped" if data.unconstrained else "projected",
    }
    shift, gain = (("input", data[name].values.ravel()) for name in ("shift", "gain"))
    return _described(data.rename(weights_0="weight"), shift, gain, json.dumps(network))


def _two_state_networks(data: xr.Dataset, settings: Settings) -> xr.Dataset:
    def parts(algorithm: str) -> tuple[float, float, str]:
        coding = "plus_minus" if algorithm == "td_centred_inputs" else settings["coding"]
        one, two = {"one_two": (1, 2), "zero_one": (0, 1), "plus_minus": (-1, 1)}[coding]
        network = {key: settings[key] for key in ("hidden", "biases")}
        network |= {"observation_shape": [1], "choices": [[one], [two]]}
        linear = algorithm.startswith(("linear", "tabular"))
        return 1 - one / (two - one), two - one, "" if linear else json.dumps(network)

    shift, gain, network = xr.apply_ufunc(
        np.vectorize(parts, otypes="ddO"), data.algorithm, output_core_dims=[()] * 3
    )
    shift, gain = (values.expand_dims("input", axis=-1) for values in (shift, gain))
    return _described(data, shift, gain, network.astype(str))


def _arm_networks(data: xr.Dataset, settings: Settings) -> xr.Dataset:
    scaled = settings["inputs"] == "scaled"
    shift = np.array([0.0, 0.0, *[0.0, -3.0, 0.0, 0.0] * 20]) if scaled else np.zeros(82)
    gain = 1 / np.array([np.pi, 1.0, *[12.0, 9.0, 1.0, 1.0] * 20]) if scaled else np.ones(82)
    eight, low = np.zeros((8, 32)), -1.0 if scaled else 0.0
    eight[:2, :2], eight[2:, 2:] = np.eye(2), np.kron(np.repeat(np.eye(2), 5, axis=1), np.eye(3))
    six = eight[2:] if settings["action_set"] == "muscles" else eight[:6]
    kept = "hidden", "biases", "search_iterations", "search_start", "search_bounds"
    common = {key: settings[key] for key in kept} | {"observation_shape": [82], "input_low": low}
    discrete = json.dumps(common | {"choices": (low + (1 - low) * six).tolist()})
    continuous = json.dumps(common | {"action_low": [0.0] * 32, "action_high": [1.0] * 32})
    network = xr.where(data.actions == "discrete", discrete, continuous)
    network = network.where(data.algorithm != "random", "")
    return _described(data, ("input", shift), ("input", gain), network.variable)
