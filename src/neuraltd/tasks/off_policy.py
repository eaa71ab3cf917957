"""The off-policy task of Gottwald et al.'s Fig. 3: two policies, their data and the truth."""

from typing import Annotated

import numpy as np
from pydantic import Field

from neuraltd.core.environments.mountain_car import Steps, importance_weights
from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import Transitions
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import Count, Number, Probability, ours, paper
from neuraltd.tasks.mountain_car import CarSettings, Hidden, Source, Truth, collect


class OffPolicySettings(CarSettings):
    """The policies, the amount of data and the score."""

    hidden: Hidden = ours("hidden layer sizes")
    behaviour: Annotated[Number, Field(gt=0, lt=1)] = paper(
        "the chance that the behaviour policy μ takes the desired action"
    )
    target: Probability = paper("the chance that the target policy π takes the desired action")
    transitions: Count = ours("steps of the behaviour policy to learn from")
    test_states: Count = ours("states at which the error is measured")
    roll_outs: Count = ours("Monte Carlo roll-outs from each test state")

    def value_network(self) -> Network:
        """F(2, hidden..., 1)."""
        return self.network.build(2, self.hidden)

    def experience(self, seeds: Seeds, index: int, source: Source) -> Steps:
        """One seed's steps of the behaviour policy."""
        return collect(source, seeds.rng(index, Purpose.DATA), self.transitions, self.behaviour)

    def weighted_batch(self, steps: Steps) -> Transitions:
        """`steps`, with ρ = π/μ in front of each squared error."""
        return self.batch_of(steps, importance_weights(steps, self.target, self.behaviour))

    def uniform_test(self, rng: np.random.Generator) -> Truth:
        """The target policy's values at uniformly drawn states."""
        states = collect("uniform", rng, self.test_states, self.behaviour).states
        return self.truth(rng, states, self.target, self.roll_outs)
