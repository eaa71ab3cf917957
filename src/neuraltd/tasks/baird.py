"""Baird's star as a batch of transitions, for the experiments that fit a network to it."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from neuraltd.core.environments import baird
from neuraltd.core.types import Floats, Ints
from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import Fit, Transitions, minimise
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import Count, Discount, Number, Positive, Section, Units, Whole, ours, paper
from neuraltd.tasks.evaluation import NetworkSettings, optimiser_for

Loss = Literal["sampled", "expected"]
FEATURES = 2


class StarSettings(Section):
    """The chain, the network and the optimiser."""

    hidden: Annotated[list[Units], Field(min_length=1, max_length=10)] = paper("hidden layer sizes")
    network: NetworkSettings
    discount: Discount = ours("the discount γ")
    stay: Annotated[Number, Field(ge=0, lt=1)] = ours("the chance that the centre leads to itself")
    transitions: Count = paper("steps in the roll-out")
    step: Positive = paper("the step size α")
    block_diagonal: bool = ours("drop the Hessian's terms between layers, as 'diag' would imply")
    iterations: Annotated[Whole, Field(ge=1, le=100_000)] = ours("the most Newton steps")
    tolerance: Annotated[Number, Field(ge=0, le=1)] = ours("stop after a step shorter than this")

    def value_network(self) -> Network:
        """F(2, hidden..., 1)."""
        return self.network.build(FEATURES, self.hidden)

    def megabytes(self) -> float:
        """The roll-out's draws, every iterate, and the Hessian."""
        weights = self.value_network().n_weights
        return 8e-6 * (30 * self.transitions + 3 * self.iterations * weights + 2 * weights**2)


def observe(seeds: Seeds, index: int, transitions: int, stay: float) -> tuple[Floats, Ints]:
    """Each state's random features, (7, 2), and one roll-out's counts of s → s′, (7, 7)."""
    rng = seeds.rng(index, Purpose.DATA)
    features = rng.standard_normal((baird.N_STATES, FEATURES))
    states = baird.roll_out(rng, int(rng.integers(baird.N_STATES)), transitions, stay)
    return features, baird.count_transitions(states)


def sampled_batch(features: Floats, counts: Ints, discount: float) -> Transitions:
    """The roll-out with its repeats merged into weights, which leaves Eq. 3 and Eq. 8 unchanged."""
    here, there = np.nonzero(counts)
    weights = counts[here, there] * len(here) / counts.sum()
    discounts = np.full(len(here), discount)
    return Transitions(features[here], features[there], baird.rewards()[here], discounts, weights)


def expected_batch(features: Floats, counts: Ints, discount: float, stay: float) -> Transitions:
    """The exact residual V − T V of Eq. 2 at each state, weighted by the roll-out's visits."""
    weights = counts.sum(axis=1) * baird.N_STATES / counts.sum()
    successors = np.broadcast_to(features, (baird.N_STATES, *features.shape))
    discounts = discount * baird.transition_matrix(stay)
    return Transitions(features, successors, baird.rewards(), discounts, weights)


def newton_fit(
    settings: StarSettings, seeds: Seeds, index: int, batch: Transitions, regulariser: float
) -> Fit:
    """Approximate Newton from one seed's initial weights, keeping every iterate."""
    network = settings.value_network()
    return minimise(
        network,
        settings.network.initial_weights(network, seeds, index),
        batch,
        optimiser_for("newton_full", settings.step, regulariser, settings.block_diagonal),
        settings.iterations,
        record=np.arange(settings.iterations + 1),
        tolerance=settings.tolerance,
    )


def distances(fit: Fit) -> Floats:
    """‖W − W*‖ at every iteration, with the last iterate as W*; all NaN if the run diverged."""
    return np.linalg.norm(fit.snapshots - fit.weights, axis=1)
