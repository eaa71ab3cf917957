"""Approximate Newton on Baird's star, for each regulariser and each form of the loss."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from neuraltd.core.environments import baird
from neuraltd.seeds import Seeds
from neuraltd.settings import Rate, Values, ours
from neuraltd.tasks import baird as star
from neuraltd.tasks.tables import Run, labelled, tabulate

# Far from its limit, a lightly regularised step magnifies round-off.
PROBE = {"transitions": 500, "iterations": 3, "regularisers": [0.01]}


class Settings(star.StarSettings):
    regularisers: Values[Rate] = ours(
        "values of c in Eq. 8: the paper's 1e-5, then controls; 0 takes the pseudo-inverse"
    )
    losses: Values[star.Loss] = ours(
        "the paper's sampled loss of Eq. 3, and as a control the exact expected residual"
    )


def megabytes(settings: Settings) -> float:
    conditions = len(settings.regularisers) * len(settings.losses)
    return settings.megabytes() + 16e-6 * conditions * settings.iterations


def _runs(settings: Settings, seeds: Seeds, index: int) -> Iterator[Run]:
    features, counts = star.observe(seeds, index, settings.transitions, settings.stay)
    batches = {
        "sampled": star.sampled_batch(features, counts, settings.discount),
        "expected": star.expected_batch(features, counts, settings.discount, settings.stay),
    }
    for loss in settings.losses:
        for regulariser in settings.regularisers:
            fit = star.newton_fit(settings, seeds, index, batches[loss], regulariser)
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
    exact = baird.exact_values(settings.discount, settings.stay)
    return data.assign_coords(
        iteration=labelled("iteration", np.arange(settings.iterations + 1), "iteration"),
        state=labelled("state", np.arange(baird.N_STATES), "state (the centre is last)"),
        exact_value=labelled("state", exact, "exact value"),
        layer_sizes=labelled("layer", settings.value_network().sizes, "units in each layer"),
    )
