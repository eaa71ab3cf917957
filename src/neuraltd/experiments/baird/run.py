"""Approximate Newton on Baird's star, for each chain, regulariser and form of the loss."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import xarray as xr
from pydantic import Field

from neuraltd.core.environments import baird
from neuraltd.seeds import Seeds
from neuraltd.settings import Rate, Values, ours, paper
from neuraltd.tasks import baird as star
from neuraltd.tasks.tables import Run, labelled, tabulate


class Settings(star.StarSettings):
    other_stays: Annotated[list[star.Stay], Field(max_length=20)] = ours(
        "further values of `stay` that are judged beside it, since the paper gives no chain"
    )
    regularisers: Values[Rate] = paper(
        "c of Eq. 8; values other than 1e-5 are our controls, and 0 takes the pseudo-inverse"
    )
    losses: Values[star.Loss] = paper(
        "the `sampled` loss of Eq. 3, and as our control the exact `expected` residual"
    )

    @property
    def stays(self) -> list[float]:
        """Each chain once."""
        return list(dict.fromkeys([self.stay, *self.other_stays]))


def _runs(settings: Settings, seeds: Seeds, index: int) -> Iterator[Run]:
    for stay in settings.stays:
        features, counts = star.observe(seeds, index, settings.transitions, stay)
        batches = {
            "sampled": star.sampled_batch(features, counts, settings.discount),
            "expected": star.expected_batch(features, counts, settings.discount, stay),
        }
        for loss in settings.losses:
            for regulariser in settings.regularisers:
                fit = settings.fit(seeds, index, batches[loss], regulariser)
                yield {
                    "distance": star.distances(fit),
                    "value": settings.value_network().values(fit.weights, features),
                    "final_weights": fit.weights,
                    "iterations": fit.iterations,
                    "diverged": fit.diverged,
                }


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    data = tabulate(
        (result for index in seeds.indices for result in _runs(settings, seeds, index)),
        grid={
            "seed": (seeds.indices, "seed"),
            "stay": (settings.stays, "chance that the centre leads to itself"),
            "loss": (settings.losses, "form of the loss"),
            "regulariser": (settings.regularisers, "regulariser c"),
        },
        variables={
            "distance": (("iteration",), "distance of the weights from the last iterate"),
            "value": (("state",), "learned value"),
            "final_weights": (("weight",), "final weights"),
            "iterations": ((), "steps taken"),
            "diverged": ((), "diverged"),
        },
    )
    features = [star.observe(seeds, index, 0, settings.stay)[0] for index in seeds.indices]
    data["features"] = labelled(("seed", "state", "input"), features, "the network's input")
    exact = [baird.exact_values(settings.discount, stay) for stay in settings.stays]
    return settings.network.described(data, settings.value_network().sizes).assign_coords(
        iteration=labelled("iteration", np.arange(settings.iterations + 1), "iteration"),
        state=labelled("state", np.arange(baird.N_STATES), "state (the centre is last)"),
        exact_value=labelled(("stay", "state"), exact, "exact value"),
    )
