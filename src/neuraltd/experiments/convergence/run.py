"""Each method from the same weights on the same fixed batch."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import xarray as xr
from pydantic import Field

from neuraltd.engine.td_minimisation import Optimiser, minimise
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import (
    ComparesOptimisers,
    Count,
    Parameter,
    Positive,
    Values,
    ours,
    paper,
    script,
    tuned,
)
from neuraltd.tasks import mountain_car as car
from neuraltd.tasks.evaluation import Hidden
from neuraltd.tasks.tables import Run, checkpoints, labelled, tabulate


class Settings(car.CarSettings, ComparesOptimisers):
    hidden: Hidden = paper("hidden layer sizes")
    methods: Values[str] = paper("the optimisers to compare")
    step: Positive = tuned("the step size α of a method that has none in `parameters`")
    parameters: dict[str, dict[str, Parameter]] = tuned("each method's own parameters, by its name")
    steps: Annotated[list[Positive], Field(max_length=200)] = ours(
        "step sizes to try with every method in place of its own, if any"
    )
    iterations: Count = paper("iterations, as in footnote 1")
    source: car.Source = paper("where the states come from: `roll_outs`, or `uniform` as a control")
    transitions: Count = script("transitions in the batch")

    def optimisers(self, method: str) -> list[Optimiser]:
        """The method at each of `steps`, or else at its own step size."""
        own = self.parameters_of(method)
        trials = [own | {"step": step} for step in dict.fromkeys(self.steps)] or [own]
        return [Optimiser(method, **parameters) for parameters in trials]


def _runs(settings: Settings, seeds: Seeds, index: int) -> Iterator[Run]:
    network = settings.network.build(2, settings.hidden)
    start = settings.network.initial_weights(network, seeds, index)
    rng = seeds.rng(index, Purpose.DATA)
    experience = car.collect(settings.source, rng, settings.transitions, car.ALWAYS)
    batch = settings.batch_of(experience)
    truth = settings.truth(seeds.rng(index, Purpose.EVALUATION), experience.states)
    kept = checkpoints(settings.iterations)
    for method in settings.methods:
        for optimiser in settings.optimisers(method):
            fit = minimise(network, start, batch, optimiser, settings.iterations, record=kept)
            yield {
                "loss": fit.loss[kept],
                "error": [truth.error(network, weights) for weights in fit.snapshots],
                "arithmetic": fit.arithmetic[kept],
                "final_weights": fit.weights,
                "diverged": fit.diverged,
                "constant_loss": np.square(car.constant_td_errors(batch)).mean() / 2,
                "constant_error": truth.constant_error,
            }


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    steps = list(dict.fromkeys(settings.steps))
    data = tabulate(
        (result for index in seeds.indices for result in _runs(settings, seeds, index)),
        grid={
            "seed": (seeds.indices, "seed"),
            "algorithm": (settings.methods, "optimiser"),
            **({"step": (steps, "step size α")} if steps else {}),
        },
        variables={
            "loss": (("iteration",), "half the mean squared TD error on the batch"),
            "error": (("iteration",), "RMS error against the true value on the batch's states"),
            "arithmetic": (("iteration",), "multiply-adds spent so far"),
            "final_weights": (("weight",), "final weights"),
            "diverged": ((), "diverged"),
            "constant_loss": ((), "the least loss of a constant value"),
            "constant_error": ((), "the least RMS error of a constant value"),
        },
    ).assign_coords(iteration=labelled("iteration", checkpoints(settings.iterations), "iteration"))
    for name in ("constant_loss", "constant_error"):  # these depend on the seed alone
        data[name] = data[name].isel(algorithm=0, step=0, drop=True, missing_dims="ignore")
    return settings.described(data, (2, *settings.hidden, 1))
