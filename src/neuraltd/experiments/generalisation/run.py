"""Newton with the target's gradient, for every architecture and sample size."""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
import xarray as xr
from pydantic import Field

from neuraltd.core.types import Floats
from neuraltd.engine.td_minimisation import Optimiser, Transitions, minimise, td_errors
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import Count, Positive, Units, Values, Whole, ours, paper, script, tuned
from neuraltd.tasks import mountain_car as car
from neuraltd.tasks.evaluation import or_infinite
from neuraltd.tasks.tables import Run, labelled, tabulate


class Settings(car.CarSettings):
    depths: Values[Annotated[Whole, Field(ge=1, le=10)]] = ours("numbers of hidden layers")
    widths: Values[Units] = ours("units in each hidden layer")
    sample_sizes: Values[Count] = ours("numbers of training transitions")
    step: Positive = tuned("the step size α")
    iterations: Count = ours("Newton iterations")
    source: car.Source = paper(
        "where training and test states come from: `roll_outs`, or `uniform` as a control"
    )
    test_transitions: Count = script("unseen transitions on which Z is measured")
    score: Literal["sum", "mean"] = paper("whether Z adds or averages the squared TD errors")

    def z(self, errors: Floats) -> float:
        """The paper's score, from the TD errors of the unseen transitions."""
        with np.errstate(over="ignore"):
            squares = errors * errors
            return float(or_infinite(squares.sum() if self.score == "sum" else squares.mean()))


def _unseen(settings: Settings, seeds: Seeds, index: int) -> tuple[Transitions, car.Truth]:
    rng = seeds.rng(index, Purpose.EVALUATION)
    steps = car.collect(settings.source, rng, settings.test_transitions, car.ALWAYS)
    return settings.batch_of(steps), settings.truth(rng, steps.states)


def _runs(
    settings: Settings, seeds: Seeds, index: int, test: Transitions, truth: car.Truth
) -> Iterator[Run]:
    draws = [(seeds.rng(index, Purpose.DATA), size) for size in settings.sample_sizes]
    batches = [settings.batch_of(car.collect(settings.source, *d, car.ALWAYS)) for d in draws]
    newton = Optimiser(
        "newton_full",
        step=settings.step,
        regulariser=settings.regulariser,
        block_diagonal=settings.block_diagonal,
    )
    largest = settings.network.build(2, [max(settings.widths)] * max(settings.depths))
    for depth in settings.depths:
        for width in settings.widths:
            network = settings.network.build(2, [width] * depth)
            start = settings.network.initial_weights(network, seeds, index)
            padding = np.full(largest.n_weights - network.n_weights, np.nan)
            for batch in batches:
                fit = minimise(network, start, batch, newton, settings.iterations)
                yield {
                    "score": settings.z(td_errors(network, fit.weights, test)),
                    "error": truth.error(network, fit.weights),
                    "loss": fit.loss[-1],
                    "final_weights": np.concatenate([fit.weights, padding]),
                    "diverged": fit.diverged,
                }


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    unseen = {index: _unseen(settings, seeds, index) for index in seeds.indices}
    scores = [settings.z(car.constant_td_errors(test)) for test, _ in unseen.values()]
    errors = [truth.constant_error for _, truth in unseen.values()]
    data = tabulate(
        (result for index in unseen for result in _runs(settings, seeds, index, *unseen[index])),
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
    ).assign(
        constant_score=labelled("seed", scores, "the least Z of a constant value"),
        constant_error=labelled("seed", errors, "the least RMS error of a constant value"),
    )
    deepest = max(settings.depths)
    sizes = [
        [[2] + [width] * depth + [1] + [0] * (deepest - depth) for width in settings.widths]
        for depth in settings.depths
    ]
    return settings.described(data, sizes, "depth", "width")
