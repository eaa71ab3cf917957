"""Policy iteration with the four methods, over sample sizes T and evaluation steps i."""

from functools import cache
from itertools import product
from typing import Annotated

import numpy as np
import xarray as xr
from pydantic import Field

from neuraltd.engine.policy_iteration import N_INPUTS, Schedule, Streams, iterate_policy
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import (
    Count,
    Discount,
    Positive,
    Probability,
    Rate,
    Section,
    Units,
    Values,
    ours,
    paper,
    tuned,
)
from neuraltd.tasks.evaluation import Method, NetworkSettings, is_newton, optimiser_for
from neuraltd.tasks.tables import Run, labelled, tabulate


class Settings(Section):
    methods: Values[Method] = paper("gradient descent or Newton, with the target's gradient or not")
    hidden: Annotated[list[Units], Field(min_length=1, max_length=20)] = paper(
        "units in each hidden layer"
    )
    network: NetworkSettings
    samples: Values[Count] = paper("T, the actions taken in each sweep")
    iterations: Values[Count] = paper("i, the optimiser's steps in each sweep")
    epsilon: Probability = paper("the probability of a random action")
    regulariser: Rate = paper("c of Eq. 8; 0 takes the pseudo-inverse")
    discounts: Values[Discount] = tuned("the discounts γ; 0.9 was added after 0.99 had failed")
    gradient_step: Positive = tuned("the step size of gradient descent")
    newton_steps: Values[Positive] = tuned("the step sizes of Newton's method")
    sweeps: Count = ours("rounds of collecting fresh data and learning from it")
    horizon: Count = ours("the steps after which an episode is cut")
    test_episodes: Count = ours("greedy episodes played after each sweep")


PROBE = {"sweeps": 2, "samples": [50, 200], "iterations": [2], "newton_steps": [0.01]}


def _conditions(settings: Settings) -> dict[str, tuple[list, str]]:
    """The values and the long name of each dimension of the grid."""
    return {
        "discount": (settings.discounts, "discount γ"),
        "newton_step": (settings.newton_steps, "Newton's step (gradient runs repeat along it)"),
        "method": (settings.methods, "method"),
        "samples": (settings.samples, "actions in a sweep, T"),
        "iterations": (settings.iterations, "optimiser steps in a sweep, i"),
    }


def _runs(settings: Settings, seeds: Seeds, index: int) -> list[Run]:
    network = settings.network.build(N_INPUTS, settings.hidden)
    weights = settings.network.initial_weights(network, seeds, index)

    @cache
    def train(discount: float, step: float, method: Method, samples: int, i: int) -> Run:
        schedule = Schedule(
            sweeps=settings.sweeps,
            samples=samples,
            iterations=i,
            discount=discount,
            epsilon=settings.epsilon,
            horizon=settings.horizon,
            test_episodes=settings.test_episodes,
        )
        purposes = Purpose.DATA, Purpose.EXPLORATION, Purpose.EVALUATION
        streams = Streams(*(seeds.rng(index, purpose) for purpose in purposes))
        optimiser = optimiser_for(method, step, settings.regulariser)
        return iterate_policy(network, weights, optimiser, schedule, streams)._asdict()

    grid = product(*(values for values, _ in _conditions(settings).values()))
    return [
        train(discount, step if is_newton(method) else settings.gradient_step, method, samples, i)
        for discount, step, method, samples, i in grid
    ]


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    return tabulate(
        (result for index in seeds.indices for result in _runs(settings, seeds, index)),
        grid={"seed": (seeds.indices, "seed"), **_conditions(settings)},
        variables={
            "episode_length": (("sweep",), "mean length of the greedy policy's episodes"),
            "final_weights": (("weight",), "final weights"),
            "diverged": ((), "diverged"),
        },
    ).assign_coords(
        sweep=labelled("sweep", range(settings.sweeps + 1), "sweeps of policy iteration"),
        layer_sizes=labelled("layer", (N_INPUTS, *settings.hidden, 1), "units in each layer"),
    )


def megabytes(settings: Settings) -> float:
    weights = settings.network.build(N_INPUTS, settings.hidden).n_weights
    runs = np.prod([len(values) for values, _ in _conditions(settings).values()])
    samples = max(settings.samples)
    newton = weights * (samples if settings.regulariser == 0 else 2 * min(samples, weights))
    data = 20 * (samples + settings.test_episodes)
    return 8e-6 * float(newton + data + 2 * runs * (settings.sweeps + weights))
