"""Each method learns the target policy's values from the behaviour policy's steps."""

import math
from itertools import product

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from neuraltd.core.types import Floats
from neuraltd.seeds import Seeds
from neuraltd.settings import Values, paper
from neuraltd.tasks.mountain_car import Source
from neuraltd.tasks.off_policy import TEST_NAME, TESTS, OffPolicyComparison
from neuraltd.tasks.tables import Run, checkpoints, labelled, tabulate

MOST_STORED = 34  # points along each side of a stored surface


class Settings(OffPolicyComparison):
    sources: Values[Source] = paper(
        "where the training states come from: `roll_outs`, or `uniform` as a control"
    )


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    tests, stride = settings.truths(seeds), math.ceil(settings.surface_points / MOST_STORED)
    kept = np.union1d(*map(checkpoints, (settings.newton_iterations, settings.gradient_iterations)))

    def thinned(values: ArrayLike) -> Floats:
        return np.reshape(values, (settings.surface_points, -1))[::stride, ::stride].copy()

    def learn(index: int, source: Source, method: str) -> Run:
        result = settings.learn(seeds, index, method, source, tests, kept)
        return {**result, "surface": thinned(result["surface"])}

    plane = ("position", "velocity")
    data = tabulate(
        (learn(*cell) for cell in product(seeds.indices, settings.sources, settings.methods)),
        grid={
            "seed": (seeds.indices, "seed"),
            "source": (settings.sources, "where the training states come from"),
            "algorithm": (settings.methods, "optimiser"),
        },
        variables={
            "error": (("test", "iteration"), "RMS error against Monte Carlo"),
            "loss": (("iteration",), "half the batch's mean importance-weighted squared TD error"),
            "surface": (plane, "learned value"),
            "goals": ((), "training steps that reach the goal"),
            "final_weights": (("weight",), "final weights"),
            "diverged": ((), "diverged"),
        },
    )
    lengths = [settings.iterations_of(method) for method in settings.methods]
    constants = [test.constant_error for test in tests]
    positions, velocities = settings.grid_sides()[:, ::stride]
    return settings.described(data, settings.value_network().sizes).assign_coords(
        test=labelled("test", TESTS, TEST_NAME),
        iteration=labelled("iteration", kept, "iteration"),
        last_iteration=labelled("algorithm", lengths, "iteration after which the curves are NaN"),
        position=labelled("position", positions, "position"),
        velocity=labelled("velocity", velocities, "velocity"),
        constant_error=labelled("test", constants, "the least RMS error of a constant value"),
        true_surface=labelled(plane, thinned(tests[0].values), "Monte Carlo value"),
    )
