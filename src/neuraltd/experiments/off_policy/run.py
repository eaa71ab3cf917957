"""The paper's four methods and ours, learning one policy's values from another's steps."""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
import xarray as xr
from pydantic import Field

from neuraltd.core.types import Ints
from neuraltd.engine.td_minimisation import Optimiser, minimise
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import Count, Group, Positive, Values, Whole, ours, tuned
from neuraltd.tasks import mountain_car as car
from neuraltd.tasks.evaluation import Method, optimiser_for
from neuraltd.tasks.off_policy import OffPolicySettings
from neuraltd.tasks.tables import Run, checkpoints, labelled, tabulate

PROBE = {
    "transitions": 300,
    "newton_iterations": 3,
    "gradient_iterations": 3,
    "regulariser": 0.01,
    "test_states": 10,
    "roll_outs": 2,
    "surface_points": 2,
}
TESTS = ("uniform", "visited")


class DampedFixedPoint(Group):
    """Ours: Newton without the target's gradient, with a longer step and far more damping.

    Such a step fits the network to a held target, so it carries out the share α of one backup
    of Bellman's operator. The values need about 1/(1 − γ) whole backups, hence the long step;
    the damping keeps that step where the linearised network can be trusted.
    """

    step: Positive = tuned("the step size α of our method")
    regulariser: Positive = tuned("c of Eq. 8 in our method")


class Settings(OffPolicySettings):
    methods: Values[Method | Literal["ours"]] = ours("the paper's four methods, and ours")
    sources: Values[car.Source] = ours(
        "where the training states come from: the paper's roll_outs, and uniform as a control"
    )
    full_step: Positive = tuned("the step size α with the target's gradient")
    semi_step: Positive = tuned("the step size α without it")
    newton_iterations: Count = ours("iterations of the Newton methods, ours included")
    gradient_iterations: Count = ours("iterations of the gradient methods")
    damped: DampedFixedPoint
    surface_points: Annotated[Whole, Field(ge=2, le=500)] = ours(
        "grid points along each side of a value surface"
    )


def megabytes(settings: Settings) -> float:
    surfaces = 16e-6 * (len(settings.methods) * len(settings.sources) + 5)
    samples = max(settings.transitions, settings.test_states)
    fit = car.fit_megabytes(settings.value_network(), samples, _kept(settings)[-1])
    return fit + surfaces * settings.surface_points**2


def _optimiser(settings: Settings, method: Method | Literal["ours"]) -> Optimiser:
    if method == "ours":
        return optimiser_for("newton_semi", settings.damped.step, settings.damped.regulariser)
    step = settings.full_step if method.endswith("full") else settings.semi_step
    return settings.optimiser(method, step)


def _iterations(settings: Settings, method: Method | Literal["ours"]) -> int:
    newton = _optimiser(settings, method).newton
    return settings.newton_iterations if newton else settings.gradient_iterations


def _kept(settings: Settings) -> Ints:
    lengths = settings.newton_iterations, settings.gradient_iterations
    return np.union1d(*map(checkpoints, lengths))


def _truths(settings: Settings, seeds: Seeds, index: int) -> dict[str, car.Truth]:
    rng = seeds.rng(index, Purpose.EVALUATION)
    uniform = settings.uniform_test(rng)
    unseen = car.collect("roll_outs", rng, settings.transitions, settings.behaviour).states
    visited = rng.choice(unseen, settings.test_states)
    sides = car.cell_centres(settings.surface_points)
    grid = np.stack(np.meshgrid(*sides, indexing="ij"), axis=-1).reshape(-1, 2)
    return {
        "uniform": uniform,
        "visited": settings.truth(rng, visited, settings.target, settings.roll_outs),
        "surface": settings.truth(rng, grid, settings.target, settings.roll_outs),
    }


def _runs(
    settings: Settings, seeds: Seeds, index: int, truths: dict[str, car.Truth]
) -> Iterator[Run]:
    network, kept = settings.value_network(), _kept(settings)
    start = settings.network.initial_weights(network, seeds, index)
    for source in settings.sources:
        batch = settings.weighted_batch(settings.experience(seeds, index, source))
        for method in settings.methods:
            iterations = _iterations(settings, method)
            record = kept[kept <= iterations]
            fit = minimise(network, start, batch, _optimiser(settings, method), iterations, record)
            loss, error = np.full(len(kept), np.nan), np.full((len(TESTS), len(kept)), np.nan)
            loss[: len(record)] = fit.loss[record]
            for row, test in zip(error, TESTS, strict=True):
                row[: len(record)] = [truths[test].error(network, w) for w in fit.snapshots]
            surface = network.values(fit.weights, truths["surface"].inputs)
            yield {
                "loss": loss,
                "error": error,
                "surface": surface.reshape(settings.surface_points, -1),
                "final_weights": fit.weights,
                "diverged": fit.diverged,
            }


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    truths = {index: _truths(settings, seeds, index) for index in seeds.indices}
    plane = ("position", "velocity")
    data = tabulate(
        (result for index in truths for result in _runs(settings, seeds, index, truths[index])),
        grid={
            "seed": (seeds.indices, "seed"),
            "source": (settings.sources, "where the training states come from"),
            "method": (settings.methods, "method"),
        },
        variables={
            "loss": (("iteration",), "half the mean importance-weighted squared TD error"),
            "error": (("test", "iteration"), "RMS error against Monte Carlo"),
            "surface": (plane, "learned value"),
            "final_weights": (("weight",), "final weights"),
            "diverged": ((), "diverged"),
        },
    )
    spreads = [[truth[test].values.std() for test in TESTS] for truth in truths.values()]
    surfaces = [t["surface"].values.reshape(settings.surface_points, -1) for t in truths.values()]
    lengths = [_iterations(settings, method) for method in settings.methods]
    positions, velocities = car.cell_centres(settings.surface_points)
    data = data.assign(
        constant_error=labelled(("seed", "test"), spreads, "RMS error of the best constant"),
        true_surface=labelled(("seed", *plane), surfaces, "Monte Carlo value"),
    ).assign_coords(
        test=labelled("test", TESTS, "test states: uniform, or visited by the behaviour policy"),
        iteration=labelled("iteration", _kept(settings), "iteration"),
        last_iteration=labelled("method", lengths, "iteration after which the curves are NaN"),
        position=labelled("position", positions, "position"),
        velocity=labelled("velocity", velocities, "velocity"),
        layer_sizes=labelled("layer", settings.value_network().sizes, "units in each layer"),
    )
    return data.assign_coords(settings.scaling_coordinates())
