"""Three controls, each of which takes one suspect away.

Objective: a table solved exactly over ample uniform states, so only the objective varies.
Coverage: the network regressed on true values, so only where the states lie varies.
Optimiser: the paper's method started from that regression, with nothing left to find.
"""

from collections.abc import Iterator
from typing import Annotated, get_args

import numpy as np
import xarray as xr
from pydantic import Field

from neuraltd.core.environments.mountain_car import HIGH, LOW, action_probabilities, every_action
from neuraltd.core.types import Floats
from neuraltd.engine.td_minimisation import Transitions, minimise
from neuraltd.experiments.off_policy_diagnosis import table
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import Count, Group, Positive, Whole, ours, tuned
from neuraltd.tasks import mountain_car as car
from neuraltd.tasks.evaluation import optimiser_for
from neuraltd.tasks.off_policy import OffPolicySettings
from neuraltd.tasks.tables import Run, checkpoints, labelled, tabulate

PROBE = {
    "transitions": 300,
    "iterations": 3,
    "regulariser": 0.01,
    "test_states": 10,
    "roll_outs": 2,
    "table_points": 6,
    "table_states": 1000,
    "regression": {"roll_outs": 1, "iterations": 3},
}
SOURCES: tuple[car.Source, ...] = get_args(car.Source)
CELLS = 30  # along each side of the map of visits


class Regression(Group):
    """Newton's method on the squared distance from Monte Carlo returns."""

    roll_outs: Count = ours("Monte Carlo roll-outs from each training state")
    step: Positive = ours("the regression's step size")
    regulariser: Positive = ours("the regression's c")
    iterations: Count = ours("the regression's iterations")


class Settings(OffPolicySettings):
    table_points: Annotated[Whole, Field(ge=2, le=300)] = ours("entries along a side of the table")
    table_states: Count = ours("uniform states over which the table is solved")
    regression: Regression
    step: Positive = tuned("the step size α of Newton with the target's gradient")
    iterations: Count = ours("its iterations, starting from the regression's weights")


def megabytes(settings: Settings) -> float:
    factors = 24e-6 * settings.table_points**3 * max(1.0, settings.table_points / 16)
    samples = max(settings.transitions, settings.test_states)
    fit = car.fit_megabytes(settings.value_network(), samples, settings.iterations)
    return factors + 1.5e-3 * settings.table_states + fit


def _tables(settings: Settings, seeds: Seeds, index: int, test: car.Truth) -> Iterator[Run]:
    rng = seeds.rng(index, Purpose.DATA)
    states = car.collect("uniform", rng, settings.table_states, settings.behaviour).states
    tables = table.solutions(states, settings.target, settings.discount, settings.table_points)
    phi = table.interpolation(test.states, settings.table_points)
    for objective in table.OBJECTIVES:
        yield {"table_error": test.error_of(phi @ tables[objective])}


def expected_batch(settings: OffPolicySettings, states: Floats) -> Transitions:
    """The exact residual V − T V of Eq. 2 at `states`, which is free of double sampling."""
    actions = every_action(states)
    batches = [settings.batch_of(steps) for steps in actions]
    chances = np.column_stack([action_probabilities(steps, settings.target) for steps in actions])
    return Transitions(
        settings.inputs(states),
        np.stack([batch.next_states for batch in batches], axis=1),
        (chances * np.column_stack([batch.rewards for batch in batches])).sum(axis=1),
        chances * np.column_stack([batch.discounts for batch in batches]),
    )


def _networks(settings: Settings, seeds: Seeds, index: int, test: car.Truth) -> Iterator[Run]:
    network, kept = settings.value_network(), checkpoints(settings.iterations)
    start = settings.network.initial_weights(network, seeds, index)
    regression = settings.regression
    regress = optimiser_for("newton_semi", regression.step, regression.regulariser)
    newton = settings.optimiser("newton_full", settings.step)
    for source in SOURCES:
        steps = settings.experience(seeds, index, source)
        rng = seeds.rng(index, Purpose.EXPLORATION)
        returns = settings.truth(rng, steps.states, settings.target, regression.roll_outs)
        # With no discount, the TD error is the distance from the "reward".
        inputs, no_discount = returns.inputs, np.zeros(settings.transitions)
        examples = Transitions(inputs, inputs, returns.values, no_discount)
        near_truth = minimise(network, start, examples, regress, regression.iterations).weights
        batch = settings.weighted_batch(steps)
        fit = minimise(network, near_truth, batch, newton, settings.iterations, record=kept)
        expected = expected_batch(settings, steps.states)
        control = minimise(network, near_truth, expected, newton, settings.iterations, record=kept)
        yield {
            "loss": fit.loss[kept],
            "error": [test.error(network, weights) for weights in fit.snapshots],
            "expected_error": [test.error(network, weights) for weights in control.snapshots],
            "expected_diverged": control.diverged,
            "visits": np.histogramdd(steps.states, CELLS, list(zip(LOW, HIGH, strict=True)))[0],
            "goals": steps.terminal.sum(),
            "final_weights": fit.weights,
            "diverged": fit.diverged,
        }


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    tests = {i: settings.uniform_test(seeds.rng(i, Purpose.EVALUATION)) for i in seeds.indices}
    by_seed = {"seed": (seeds.indices, "seed")}
    tables = tabulate(
        (result for index in tests for result in _tables(settings, seeds, index, tests[index])),
        grid={**by_seed, "objective": (table.OBJECTIVES, "what the table solves")},
        variables={"table_error": ((), "the table's RMS error against Monte Carlo")},
    )
    networks = tabulate(
        (result for index in tests for result in _networks(settings, seeds, index, tests[index])),
        grid={**by_seed, "source": (SOURCES, "where the training states come from")},
        variables={
            "loss": (("iteration",), "half the mean importance-weighted squared TD error"),
            "error": (("iteration",), "RMS error against Monte Carlo on uniform states"),
            "expected_error": (("iteration",), "the same, minimising the expected residual"),
            "expected_diverged": ((), "diverged, minimising the expected residual"),
            "visits": (("position", "velocity"), "training states in the cell"),
            "goals": ((), "training steps that reach the goal"),
            "final_weights": (("weight",), "final weights"),
            "diverged": ((), "diverged"),
        },
    )
    spreads = [test.values.std() for test in tests.values()]
    positions, velocities = car.cell_centres(CELLS)
    data = networks.assign(
        table_error=tables.table_error,
        constant_error=labelled("seed", spreads, "RMS error of the best constant"),
    ).assign_coords(
        iteration=labelled(
            "iteration", checkpoints(settings.iterations), "Newton iterations after the regression"
        ),
        position=labelled("position", positions, "position"),
        velocity=labelled("velocity", velocities, "velocity"),
        layer_sizes=labelled("layer", settings.value_network().sizes, "units in each layer"),
    )
    return data.assign_coords(settings.scaling_coordinates())
