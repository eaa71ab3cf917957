"""Optimisers compared on off-policy mountain car and on cartpole, under two kinds of budget."""

import math
from typing import Annotated, Self

import numpy as np
import xarray as xr
from pydantic import Field, model_validator

from neuraltd.engine.td_minimisation import Optimiser, minimise
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import (
    ComparesOptimisers,
    Count,
    Group,
    Number,
    Parameter,
    Positive,
    Probability,
    ours,
    tuned,
)
from neuraltd.tasks.cartpole import INPUTS
from neuraltd.tasks.mountain_car import Source, Truth
from neuraltd.tasks.off_policy import OffPolicySettings
from neuraltd.tasks.policy_iteration import Schedule, Streams, iterate_policy
from neuraltd.tasks.tables import Run, labelled, tabulate

BUDGETS = ("iterations", "arithmetic")
CONDITIONS = [(problem, budget) for problem in ("car", "cartpole") for budget in BUDGETS]
SHARES = np.linspace(0, 1, 21)  # of the budget, at which the car's error is measured

Arithmetic = Annotated[Number, Field(ge=1, le=1e14)]


class Cartpole(Group):
    """Policy iteration with a terminal fall and a greedy a′."""

    samples: Count = ours("T, the actions taken in each sweep")
    epsilon: Probability = ours("the probability of a random action")
    sweeps: Count = ours("rounds of collecting new data and learning from it")
    iterations: Count = ours("the optimiser's steps in a sweep, at equal iterations")
    arithmetic: Arithmetic = ours("the multiply-adds in a sweep, at equal arithmetic")
    horizon: Count = ours("steps after which an episode is cut")
    test_episodes: Count = ours("greedy episodes in a test")
    test_every: Count = ours("sweeps between tests")


class Settings(OffPolicySettings, ComparesOptimisers):
    parameters: dict[str, dict[str, Parameter]] = tuned(
        "each method's own parameters. A list gives four values: for the car at equal iterations "
        "and at equal arithmetic, then the same for cartpole"
    )
    common_step: Positive | None = ours("one step size in place of every method's own, for tuning")
    source: Source = ours("where the car's training states come from")
    iterations: Count = ours("the optimiser's steps on the car, at equal iterations")
    arithmetic: Arithmetic = ours("the multiply-adds on the car, at equal arithmetic")
    cartpole: Cartpole

    @model_validator(mode="after")
    def _one_for_each_condition(self) -> Self:
        if self.fresh_data:
            raise ValueError("fresh_data must be false: the car's batch is fixed here")
        for method, given in self.parameters.items():
            for name, value in given.items():
                if isinstance(value, list) and len(value) != len(CONDITIONS):
                    raise ValueError(f"parameters.{method}.{name} needs one value or four")
        return self

    def optimiser(self, method: str, problem: str, budget: str) -> Optimiser:
        """A method, with its parameters for one problem and budget."""
        place = CONDITIONS.index((problem, budget))
        given = self.parameters_of(method)
        values = {
            k: value[place] if isinstance(value, list) else value for k, value in given.items()
        }
        if self.common_step and "step" in values:
            values["step"] = self.common_step
        return Optimiser(method, **values)


def _car(
    settings: Settings, seeds: Seeds, index: int, method: str, budget: str, truth: Truth
) -> Run:
    network, optimiser = settings.value_network(), settings.optimiser(method, "car", budget)
    start = settings.network.initial_weights(network, seeds, index)
    batch = settings.weighted_batch(settings.experience(seeds, index, settings.source))
    iterations, limit = settings.iterations, math.inf
    if budget == "arithmetic":
        limit, cost = settings.arithmetic, minimise(network, start, batch, optimiser, 1).arithmetic
        iterations = math.ceil(limit / cost[1]) if cost[1] else 1
    record = np.rint(SHARES * iterations).astype(np.int64)
    fit = minimise(network, start, batch, optimiser, iterations, record, budget=limit)
    return {
        "error": [truth.error(network, weights) for weights in fit.snapshots],
        "loss": fit.loss[record],
        "iterations_taken": fit.iterations,
        "multiply_adds": fit.arithmetic[-1],
        "final_weights": fit.weights,
        "diverged": fit.diverged,
    }


def _cartpole(settings: Settings, seeds: Seeds, index: int, method: str, budget: str) -> Run:
    task, network = settings.cartpole, settings.network.build(INPUTS, settings.hidden)
    most = math.ceil(task.arithmetic / (task.samples * network.n_weights))  # forward passes alone
    schedule = Schedule(
        sweeps=task.sweeps,
        samples=task.samples,
        iterations=task.iterations if budget == "iterations" else most,
        budget=math.inf if budget == "iterations" else task.arithmetic,
        discount=settings.discount,
        epsilon=task.epsilon,
        restart=False,
        next_action="greedy",
        random_first=False,
        time_limit=task.horizon,
        test_episodes=task.test_episodes,
        test_steps=task.horizon,
        test_every=task.test_every,
    )
    purposes = Purpose.DATA, Purpose.EXPLORATION, Purpose.EVALUATION
    streams = Streams(*(seeds.rng(index, purpose) for purpose in purposes))
    start = settings.network.initial_weights(network, seeds, index)
    optimiser = settings.optimiser(method, "cartpole", budget)
    outcome = iterate_policy("cartpole", network, start, optimiser, schedule, streams)
    return {
        "sweeps": outcome.sweeps,
        "episode_length": np.nan_to_num(outcome.episode_length),
        "cartpole_multiply_adds": outcome.arithmetic[-1],
        "cartpole_diverged": outcome.diverged,
    }


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    truth = settings.uniform_test(seeds.rng(0, Purpose.EVALUATION))
    runs = [
        {
            **_car(settings, seeds, index, method, budget, truth),
            **_cartpole(settings, seeds, index, method, budget),
        }
        for index in seeds.indices
        for method in settings.methods
        for budget in BUDGETS
    ]
    data = tabulate(
        runs,
        grid={
            "seed": (seeds.indices, "seed"),
            "algorithm": (settings.methods, "algorithm"),
            "budget": (BUDGETS, "what is equal for all methods"),
        },
        variables={
            "error": (("checkpoint",), "the car's RMS error against Monte Carlo"),
            "episode_length": (("sweep",), "mean length of the greedy policy's cartpole episodes"),
            "loss": (("checkpoint",), "the car's loss, Eq. 3"),
            "iterations_taken": ((), "iterations on the car"),
            "multiply_adds": ((), "multiply-adds on the car"),
            "cartpole_multiply_adds": ((), "multiply-adds on cartpole"),
            "final_weights": (("weight",), "final weights on the car"),
            "diverged": ((), "diverged on the car"),
            "cartpole_diverged": ((), "diverged on cartpole"),
        },
    ).assign_coords(
        checkpoint=labelled("checkpoint", SHARES, "share of the budget spent"),
        sweep=labelled("sweep", runs[0]["sweeps"], "sweeps of policy iteration"),
        constant_error=labelled((), truth.constant_error, "RMS error of the best constant"),
    )
    return settings.described(data, settings.value_network().sizes)
