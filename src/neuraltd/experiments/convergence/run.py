"""The four methods at each step size, all from the same weights on the same batch."""

from collections.abc import Iterator

import xarray as xr

from neuraltd.engine.td_minimisation import minimise
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import Count, Positive, Values, ours, paper
from neuraltd.tasks import mountain_car as car
from neuraltd.tasks.evaluation import Method
from neuraltd.tasks.tables import Run, checkpoints, labelled, tabulate

PROBE = {"transitions": 200, "iterations": 3, "steps": [0.01], "regulariser": 0.01}


class Settings(car.CarSettings):
    hidden: car.Hidden = paper("hidden layer sizes")
    methods: Values[Method] = paper("gradient or Newton, with the target's gradient (full) or not")
    steps: Values[Positive] = ours("step sizes α, each tried with every method")
    iterations: Count = paper("iterations, as in footnote 1")
    source: car.Source = paper("where the states come from: roll_outs, or uniform as a control")
    transitions: Count = ours("transitions in the batch")


def megabytes(settings: Settings) -> float:
    network = settings.network.build(2, settings.hidden)
    return car.fit_megabytes(network, settings.transitions, settings.iterations)


def _runs(settings: Settings, seeds: Seeds, index: int) -> Iterator[Run]:
    network = settings.network.build(2, settings.hidden)
    start = settings.network.initial_weights(network, seeds, index)
    rng = seeds.rng(index, Purpose.DATA)
    experience = car.collect(settings.source, rng, settings.transitions, car.ALWAYS)
    batch = settings.batch_of(experience)
    truth = settings.truth(seeds.rng(index, Purpose.EVALUATION), experience.states)
    kept = checkpoints(settings.iterations)
    for method in settings.methods:
        for step in settings.steps:
            optimiser = settings.optimiser(method, step)
            fit = minimise(network, start, batch, optimiser, settings.iterations, record=kept)
            yield {
                "loss": fit.loss[kept],
                "error": [truth.error(network, weights) for weights in fit.snapshots],
                "final_weights": fit.weights,
                "diverged": fit.diverged,
            }


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    data = tabulate(
        (result for index in seeds.indices for result in _runs(settings, seeds, index)),
        grid={
            "seed": (seeds.indices, "seed"),
            "method": (settings.methods, "method"),
            "step": (settings.steps, "step size α"),
        },
        variables={
            "loss": (("iteration",), "half the mean squared TD error on the batch"),
            "error": (("iteration",), "RMS error against the true value on the batch's states"),
            "final_weights": (("weight",), "final weights"),
            "diverged": ((), "diverged"),
        },
    ).assign_coords(
        iteration=labelled("iteration", checkpoints(settings.iterations), "iteration"),
        layer_sizes=labelled("layer", (2, *settings.hidden, 1), "units in each layer"),
    )
    return data.assign_coords(settings.scaling_coordinates())
