"""Policy iteration with each method, over sample sizes T and evaluation steps i."""

from itertools import product

import numpy as np
import xarray as xr

from neuraltd.seeds import Seeds
from neuraltd.settings import (
    ComparesOptimisers,
    Count,
    Discount,
    Positive,
    Values,
    paper,
    script,
    tuned,
)
from neuraltd.tasks.cartpole import CartpoleSettings
from neuraltd.tasks.evaluation import is_newton, optimiser_of
from neuraltd.tasks.tables import Run, labelled, tabulate


class Settings(CartpoleSettings, ComparesOptimisers):
    methods: Values[str] = paper("the optimisers to compare")
    samples: Values[Count] = paper("T, the actions taken in each sweep")
    iterations: Values[Count] = paper("i, the optimiser's steps in each sweep")
    discounts: Values[Discount] = script("the discounts γ")
    newton_steps: Values[Positive] = script(
        "step sizes of a method whose name starts with `newton`"
    )
    gradient_step: Positive = tuned("the step size of any other method")


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    network, curve = settings.q_network(), np.full(settings.sweeps + 1, np.nan)
    weights = np.full(network.n_weights, np.nan)
    not_run: Run = {"reward": curve, "episode_length": curve, "final_weights": weights}

    def train(index: int, discount: float, step: float, method: str, samples: int, i: int) -> Run:
        if not is_newton(method):
            if step != settings.newton_steps[0]:
                return {**not_run, "diverged": False}
            step = settings.gradient_step
        optimiser = optimiser_of(settings, method, step=step)
        return settings.iterate(seeds, index, optimiser, discount, samples, i)

    grid: dict[str, tuple[list, str]] = {
        "seed": (list(seeds.indices), "seed"),
        "discount": (settings.discounts, "discount γ"),
        "newton_step": (settings.newton_steps, "Newton's step; other methods stand at the first"),
        "algorithm": (settings.methods, "optimiser"),
        "samples": (settings.samples, "actions in a sweep, T"),
        "iterations": (settings.iterations, "optimiser steps in a sweep, i"),
    }
    data = tabulate(
        (train(*cell) for cell in product(*(labels for labels, _ in grid.values()))),
        grid,
        variables={
            "reward": (("sweep",), "mean discounted reward of the greedy policy's roll-outs"),
            "episode_length": (("sweep",), "mean steps until the greedy policy's first fall"),
            "final_weights": (("weight",), "final weights"),
            "diverged": ((), "diverged"),
        },
    )
    worst = [settings.worst_reward(discount) for discount in settings.discounts]
    return settings.network.described(data, network.sizes).assign_coords(
        sweep=labelled("sweep", range(settings.sweeps + 1), "sweeps of policy iteration"),
        worst_reward=labelled("discount", worst, "the least possible reward, given once diverged"),
    )
