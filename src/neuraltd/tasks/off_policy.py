"""The off-policy task of Gottwald et al.'s Fig. 3: two policies, their data and the truth."""

from typing import Annotated

import numpy as np
from pydantic import Field

from neuraltd.core.environments.mountain_car import HIGH, LOW, MAX_POSITION
from neuraltd.core.types import Floats, Ints
from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import Transitions, minimise
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import (
    ComparesOptimisers,
    Count,
    Number,
    Positive,
    Probability,
    Values,
    Whole,
    ours,
    paper,
    script,
)
from neuraltd.tasks.car_policies import Steps, action_probabilities
from neuraltd.tasks.evaluation import Hidden, is_newton, optimiser_of
from neuraltd.tasks.mountain_car import CarSettings, Source, Truth, collect
from neuraltd.tasks.tables import Run

TESTS = ("uniform", "visited")
TEST_NAME = "test states: an even grid, or those that the behaviour policy visits"
SPACING = 20  # steps between the visited states that are tested


class OffPolicySettings(CarSettings):
    """The policies, the amount of data and the score."""

    hidden: Hidden = script("hidden layer sizes")
    behaviour: Annotated[Number, Field(gt=0, lt=1)] = paper(
        "the chance that the behaviour policy μ takes the desired action"
    )
    target: Probability = paper("the chance that the target policy π takes the desired action")
    transitions: Count = script("steps of the behaviour policy in a batch")
    fresh_data: bool = script("continue the roll-out for a new batch before every iteration")
    test_states: Count = ours("sampled states at which the error is measured")
    roll_outs: Count = script("Monte Carlo roll-outs from each test state")

    def value_network(self) -> Network:
        """F(2, hidden..., 1)."""
        return self.network.build(2, self.hidden)

    def experience(self, seeds: Seeds, index: int, source: Source, iterations: int = 1) -> Steps:
        """One seed's steps of the behaviour policy, for that many iterations."""
        count = self.transitions * (iterations if self.fresh_data else 1)
        return collect(source, seeds.rng(index, Purpose.DATA), count, self.behaviour)

    def weighted_batch(self, steps: Steps) -> Transitions:
        """`steps`, with ρ = π/μ in front of each squared error."""
        pi, mu = (action_probabilities(steps, chance) for chance in (self.target, self.behaviour))
        return self.batch_of(steps, pi / mu)

    def uniform_test(self, rng: np.random.Generator) -> Truth:
        """The target policy's values at uniformly drawn states."""
        states = collect("uniform", rng, self.test_states, self.behaviour).states
        return self.truth(rng, states, self.target, self.roll_outs)


class OffPolicyComparison(OffPolicySettings, ComparesOptimisers):
    """Several optimisers on the task."""

    methods: Values[str] = paper("the optimisers to compare")
    full_step: Positive = script("the step size α of a method whose name does not end in `_semi`")
    semi_step: Positive = script("the step size α of the methods that drop the target's gradient")
    newton_iterations: Count = script("iterations of a method whose name starts with `newton`")
    gradient_iterations: Count = script("iterations of any other method")
    surface_points: Annotated[Whole, Field(ge=2, le=500)] = script(
        "points along each side of the grid of states on which the error is measured"
    )

    def iterations_of(self, method: str) -> int:
        """The length of a method's run."""
        return self.newton_iterations if is_newton(method) else self.gradient_iterations

    def grid_sides(self) -> Floats:
        """The grid's positions and velocities, (2, points). It spans Gym's observation space."""
        return np.linspace(LOW, [MAX_POSITION, HIGH[1]], self.surface_points, axis=1)

    def truths(self, seeds: Seeds) -> list[Truth]:
        """The target policy's values on each of TESTS. All runs of a base seed share them."""
        rng = seeds.rng(0, Purpose.EVALUATION)
        grid = np.stack(np.meshgrid(*self.grid_sides(), indexing="ij"), axis=-1).reshape(-1, 2)
        visited = collect("roll_outs", rng, SPACING * self.test_states, self.behaviour).states
        tests = grid, visited[::SPACING]
        return [self.truth(rng, states, self.target, self.roll_outs) for states in tests]

    def learn(
        self, seeds: Seeds, index: int, method: str, source: Source, tests: list[Truth], kept: Ints
    ) -> Run:
        """One run, with its errors after each of the `kept` iterations that it has."""
        network, iterations = self.value_network(), self.iterations_of(method)
        steps = self.experience(seeds, index, source, iterations)
        step = self.semi_step if method.endswith("_semi") else self.full_step
        fit = minimise(
            network,
            self.network.initial_weights(network, seeds, index),
            self.weighted_batch(steps),
            optimiser_of(self, method, step=step),
            iterations,
            record=(record := kept[kept <= iterations]),
            fresh=self.transitions if self.fresh_data else None,
        )
        errors = [[test.error(network, weights) for weights in fit.snapshots] for test in tests]
        not_run = np.full(len(kept) - len(record), np.nan)
        return {
            "error": [np.concatenate([curve, not_run]) for curve in errors],
            "loss": np.concatenate([fit.loss[record], not_run]),
            "goals": steps.reached.sum(),
            "surface": network.values(fit.weights, tests[0].inputs),
            "final_weights": fit.weights,
            "diverged": fit.diverged,
        }
