"""A trained value network that can be called, saved and loaded."""

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from neuraltd import plugins, storage
from neuraltd.core.types import Floats
from neuraltd.engine.mlp import Network
from neuraltd.library.checks import floats, one_run

KIND = "value_function"


@dataclass(frozen=True, eq=False)
class ValueFunction:
    """V(s) = f(weights, (s − centre) / radius)."""

    network: Network
    weights: Floats = field(repr=False)
    centre: Floats = field(repr=False)
    radius: Floats = field(repr=False)

    def __call__(self, states: ArrayLike) -> Floats:
        """The values of states of shape (..., K), in the shape (...). One state gives a float.

        Where a state is one number, a plain number or a flat list of several will do as well.
        """
        array, inputs = floats("states", states), self.network.sizes[0]
        if inputs == 1 and array.ndim < 2 and array.shape != (1,):
            array = array[..., None]
        if array.shape[-1:] != (inputs,):
            raise ValueError(f"states must have shape (..., {inputs}), not {array.shape}")
        scaled = (array.reshape(-1, inputs) - self.centre) / self.radius
        return self.network.values(self.weights, scaled).reshape(array.shape[:-1])[()]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a netCDF file that `ValueFunction.load` reads."""
        variables = {
            "final_weights": ("weight", self.weights, {"long_name": "weights"}),
            "layer_sizes": (
                "layer",
                list(self.network.sizes),
                {"long_name": "units in each layer"},
            ),
            "input_centre": ("input", self.centre, {"long_name": "subtracted from each state"}),
            "input_radius": ("input", self.radius, {"long_name": "divides each centred state"}),
        }
        function = plugins.find("activations", self.network.activation)
        if plugins.find("activations", function.__name__) is not function:
            raise ValueError(
                f"To be saved, the activation {function.__name__} needs a name of its own"
            )
        attrs = {"kind": KIND, "activation": function.__name__}
        storage.save(xr.Dataset(variables, attrs=attrs), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> ValueFunction:
        """Read what `save` wrote."""
        data = storage.load_runs(path)
        if data.attrs.get("kind") != KIND:
            raise ValueError(
                f"path {str(path)!r} is not a saved value function; "
                "ValueFunction.from_run reads the workflow's datasets"
            )
        return cls._from_variables(data)

    @classmethod
    def from_run(cls, runs: storage.Runs, **which: Any) -> ValueFunction:
        """The final network of one run of an experiment of Gottwald et al.

        `runs` is the experiment's dataset or its path, and `which` gives a label for each of its
        dimensions that has several, as in `seed=0, algorithm="newton_full"`. The result takes raw
        states: features for Baird's star, and the state followed by the action for cartpole.
        """
        data = storage.opened(runs)
        storage.require(data, ["final_weights"])
        run = data.sel(one_run(data.final_weights, which))
        if np.isnan(run.final_weights[0]):
            raise ValueError(f"the run at {which} diverged or was not run, so it has no weights")
        return cls._from_variables(run)

    @classmethod
    def _from_variables(cls, run: xr.Dataset) -> ValueFunction:
        saved = ["input_centre", "input_radius"] if run.attrs.get("kind") == KIND else []
        storage.require(run, ["final_weights", "layer_sizes", *saved], ["activation"])
        activation = run.attrs["activation"]
        # A dataset of several architectures pads the sizes with 0 and the weights with NaN.
        network = Network(tuple(int(size) for size in run.layer_sizes.values if size), activation)
        weights, inputs = run.final_weights.values[: network.n_weights], network.sizes[0]
        centre = np.array(run.get("input_centre", np.zeros(inputs)))
        radius = np.array(run.get("input_radius", np.ones(inputs)))
        return cls(network, weights.copy(), centre, radius)
