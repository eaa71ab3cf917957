"""The off-policy experiment again: as it is, with one change at a time, and with all of them."""

from itertools import product
from typing import Literal, Self

import numpy as np
import xarray as xr

from neuraltd.seeds import Seeds
from neuraltd.settings import Count, Discount, Group, Positive, Values, ours, tuned
from neuraltd.tasks.mountain_car import Goal
from neuraltd.tasks.off_policy import TEST_NAME, TESTS, OffPolicyComparison
from neuraltd.tasks.tables import Run, labelled, tabulate

OWN_SEEDS = 10_000  # added to each seed's index, so that no run of `off_policy` is repeated here
Problem = Literal["unchanged", "discount", "goal", "batch", "hessian", "inputs", "harder"]
CHANGES = {
    "unchanged": [],
    "discount": ["discount", "horizon"],
    "goal": ["goal"],
    "batch": ["fresh_data", "transitions"],
    "hessian": ["block_diagonal"],
    "inputs": ["scale_inputs"],
}


class Harder(Group):
    """Where the harder problem differs. Its step sizes and lengths apply to it alone."""

    discount: Discount = ours("the discount γ")
    horizon: Count = ours("steps after which a roll-out for the true value is cut")
    goal: Goal = ours("what follows the goal")
    fresh_data: bool = ours("continue the roll-out for a new batch before every iteration")
    transitions: Count = ours("steps of the behaviour policy in a batch")
    block_diagonal: bool = ours("drop the Hessian's terms between layers")
    scale_inputs: bool = ours("map position and velocity onto [-1, 1]")
    full_step: Positive = tuned("the step size α with the target's gradient")
    semi_step: Positive = tuned("the step size α without it")
    newton_iterations: Count = ours("iterations of Newton's methods")
    gradient_iterations: Count = ours("iterations of the others")


class Settings(OffPolicyComparison):
    problems: Values[Problem] = ours("the task `unchanged`, with one change, or `harder` with all")
    harder: Harder

    def posed(self, problem: Problem) -> Self:
        """These settings with one problem's changes."""
        harder = dict(self.harder)
        return self.model_copy(update={key: harder[key] for key in CHANGES.get(problem, harder)})


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    tests = {problem: settings.posed(problem).truths(seeds) for problem in settings.problems}

    def learn(index: int, problem: Problem, method: str) -> Run:
        posed = settings.posed(problem)
        end = np.array([posed.iterations_of(method)])
        result = posed.learn(seeds, OWN_SEEDS + index, method, "roll_outs", tests[problem], end)
        return {**result, "error": np.ravel(result["error"])}

    data = tabulate(
        (learn(*cell) for cell in product(seeds.indices, settings.problems, settings.methods)),
        grid={
            "seed": (seeds.indices, "seed"),
            "problem": (settings.problems, "the change to the off-policy task"),
            "algorithm": (settings.methods, "optimiser"),
        },
        variables={
            "error": (("test",), "final RMS error against Monte Carlo"),
            "goals": ((), "training steps that reach the goal"),
            "final_weights": (("weight",), "final weights"),
            "diverged": ((), "diverged"),
        },
    )
    constants = [[test.constant_error for test in pair] for pair in tests.values()]
    return settings.described(data, settings.value_network().sizes).assign_coords(
        test=labelled("test", TESTS, TEST_NAME),
        constant_error=labelled(("problem", "test"), constants, "a constant's least RMS error"),
    )
