"""Newton with the target's gradient, for every architecture and sample size."""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
import xarray as xr
from pydantic import Field

from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import minimise, td_errors
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import Count, Positive, Units, Values, Whole, ours
from neuraltd.tasks import mountain_car as car
from neuraltd.tasks.tables import Run, labelled, tabulate

PROBE = {
    "depths": [1, 2],
    "widths": [5],
    "sample_sizes": [30, 200],
    "iterations": 3,
    "test_transitions": 200,
    "regulariser": 0.01,
}


class Settings(car.CarSettings):
    depths: Values[Annotated[Whole, Field(ge=1, le=10)]] = ours("numbers of hidden layers")
    widths: Values[Units] = ours("units in each hidden layer")
    sample_sizes: Values[Count] = ours("numbers of training transitions")
    step: Positive = ours("the step size α")
    iterations: Count = ours("Newton iterations")
    source: car.Source = ours(
        "where training and test states come from: roll_outs, as in Section 2, or uniform"
    )
    test_transitions: Count = ours("unseen transitions on which Z is measured")
    score: Literal["mean", "sum"] = ours(
        "whether Z averages or adds the squared TD errors; the paper says sum but gives no count"
    )


def _largest(settings: Settings) -> Network:
    return settings.network.build(2, [max(settings.widths)] * max(settings.depths))


def megabytes(settings: Settings) -> float:
    network = _largest(settings)
    cells = len(settings.depths) * len(settings.widths) * len(settings.sample_sizes)
    kept = 8e-6 * (2 * cells * network.n_weights + 30 * settings.test_transitions)
    return kept + car.fit_megabytes(network, max(settings.sample_sizes), settings.iterations)


def _runs(settings: Settings, seeds: Seeds, index: int) -> Iterator[Run]:
    draws = [(seeds.rng(index, Purpose.DATA), size) for size in settings.sample_sizes]
    batches = [settings.batch_of(car.collect(settings.source, *d, car.ALWAYS)) for d in draws]
    rng = seeds.rng(index, Purpose.EVALUATION)
    unseen = car.collect(settings.source, rng, settings.test_transitions, car.ALWAYS)
    test, truth = settings.batch_of(unseen), settings.truth(rng, unseen.states)
    optimiser = settings.optimiser("newton_full", settings.step)
    combine = np.mean if settings.score == "mean" else np.sum
    for depth in settings.depths:
        for width in settings.widths:
            network = settings.network.build(2, [width] * depth)
            start = settings.network.initial_weights(network, seeds, index)
            padding = np.full(_largest(settings).n_weights - network.n_weights, np.nan)
            for batch in batches:
                fit = minimise(network, start, batch, optimiser, settings.iterations)
                with np.errstate(over="ignore"):
                    score = combine(td_errors(network, fit.weights, test) ** 2)
                yield {
                    "score": score,
                    "error": truth.error(network, fit.weights),
                    "loss": fit.loss[-1],
                    "final_weights": np.concatenate([fit.weights, padding]),
                    "diverged": fit.diverged,
                }


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    deepest = max(settings.depths)
    sizes = [
        [[2] + [width] * depth + [1] + [0] * (deepest - depth) for width in settings.widths]
        for depth in settings.depths
    ]
    data = tabulate(
        (result for index in seeds.indices for result in _runs(settings, seeds, index)),
        grid={
            "seed": (seeds.indices, "seed"),
            "depth": (settings.depths, "hidden layers"),
            "width": (settings.widths, "units in each hidden layer"),
            "sample_size": (settings.sample_sizes, "training transitions"),
        },
        variables={
            "score": ((), f"Z, the {settings.score} of the squared TD errors on unseen steps"),
            "error": ((), "RMS error against the true value on unseen states"),
            "loss": ((), "half the mean squared TD error on the training batch"),
            "final_weights": (("weight",), "final weights, padded with NaN"),
            "diverged": ((), "diverged"),
        },
    ).assign_coords(
        layer_sizes=labelled(
            ("depth", "width", "layer"), sizes, "units in each layer, padded with 0"
        ),
    )
    return data.assign_coords(settings.scaling_coordinates())
