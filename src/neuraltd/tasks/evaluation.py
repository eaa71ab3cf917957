"""What the experiments of Gottwald et al. share: the network's settings and the optimisers."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from pydantic import Field

from neuraltd.core.types import Floats
from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import Optimiser
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import ActivationName, ComparesOptimisers, Group, Positive, Units, script
from neuraltd.tasks.tables import labelled

Hidden = Annotated[list[Units], Field(min_length=1, max_length=20)]


def is_newton(method: str) -> bool:
    """Whether a method takes the settings that are meant for Newton's."""
    return method.startswith("newton")


def optimiser_of(settings: ComparesOptimisers, method: str, **shared: Any) -> Optimiser:
    """A method's optimiser. Its own `parameters` override `shared`, and that the section."""
    return Optimiser(method, **settings.parameters_of(method, **shared))


def or_infinite(errors: ArrayLike) -> Floats:
    """Errors as they are stored: that of a diverged run is infinite."""
    return np.where(np.isnan(errors), np.inf, errors)


class NetworkSettings(Group):
    """What the paper leaves open about a network of given layer sizes."""

    activation: ActivationName = script(
        "the hidden units' activation; the paper names `bent_identity` and `softplus`"
    )
    init_scale: Positive = script("the initial weights' bound if uniform, or deviation if normal")
    init_distribution: Literal["uniform", "normal"] = script("the initial weights' distribution")

    def build(self, inputs: int, hidden: Sequence[int]) -> Network:
        """F(inputs, *hidden, 1)."""
        return Network((inputs, *hidden, 1), self.activation)

    def initial_weights(self, network: Network, seeds: Seeds, index: int) -> Floats:
        """The weights from which every condition of one seed starts."""
        rng = seeds.rng(index, Purpose.WEIGHTS)
        return network.initial_weights(rng, self.init_scale, self.init_distribution)

    def described(self, data: xr.Dataset, sizes: ArrayLike, *dims: str) -> xr.Dataset:
        """`data`, with what rebuilds a network from its weights. `sizes` may vary along `dims`."""
        layers = labelled((*dims, "layer"), sizes, "units in each layer, padded with 0")
        data = data.assign_coords(layer_sizes=layers)
        return data.assign_attrs(kind="value_networks", activation=self.activation)
