"""Baird's star as a batch of transitions, for the experiments that fit a network to it."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from neuraltd.core.environments import baird
from neuraltd.core.types import Floats, Ints
from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import Fit, Optimiser, Transitions, minimise
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import Count, Discount, Number, Positive, Section, Whole, ours, paper
from neuraltd.tasks.evaluation import Hidden, NetworkSettings, or_infinite

Loss = Literal["sampled", "expected"]
Stay = Annotated[Number, Field(ge=0, lt=1)]
FEATURES = 2


class StarSettings(Section):
    """The chain, the network and the optimiser."""

    hidden: Hidden = paper("hidden layer sizes")
    network: NetworkSettings
    discount: Discount = ours("the discount γ")
    stay: Stay = ours("the chance that the centre leads to itself")
    transitions: Count = paper("steps in the roll-out")
    step: Positive = paper("the step size α")
    block_diagonal: bool = ours("drop the Hessian's terms between layers, as J = diag implies")
    iterations: Annotated[Whole, Field(ge=1, le=100_000)] = ours("the most Newton steps")
    tolerance: Annotated[Number, Field(ge=0, le=1)] = ours("stop after a step shorter than this")

    def value_network(self) -> Network:
        """F(2, hidden..., 1)."""
        return self.network.build(FEATURES, self.hidden)

    def fit(self, seeds: Seeds, index: int, batch: Transitions, regulariser: float) -> Fit:
        """Approximate Newton from one seed's initial weights, keeping every iterate."""
        network = self.value_network()
        start = self.network.initial_weights(network, seeds, index)
        newton = Optimiser(
            "newton_full",
            step=self.step,
            regulariser=regulariser,
            block_diagonal=self.block_diagonal,
        )
        every = np.arange(self.iterations + 1)
        return minimise(network, start, batch, newton, self.iterations, every, self.tolerance)


def roll_out(rng: np.random.Generator, start: int, steps: int, stay: float) -> Ints:
    """The `steps + 1` states of one roll-out, `start` first."""
    # Each step's successor is drawn for every state at once; the walk then only looks them up.
    thresholds = np.cumsum(baird.transition_matrix(stay), axis=1)[:, :-1]
    draws = rng.random(steps)
    successors = [np.searchsorted(row, draws, side="right").tolist() for row in thresholds]
    states = [start]
    for step in range(steps):
        states.append(successors[states[-1]][step])
    return np.array(states, dtype=np.int64)


def count_transitions(states: Ints) -> Ints:
    """counts[s, s′]: how often a roll-out stepped from s to s′."""
    size = baird.N_STATES
    return np.bincount(states[:-1] * size + states[1:], minlength=size * size).reshape(size, size)


def observe(seeds: Seeds, index: int, transitions: int, stay: float) -> tuple[Floats, Ints]:
    """Each state's random features, (7, 2), and one roll-out's counts of s → s′, (7, 7)."""
    rng = seeds.rng(index, Purpose.DATA)
    features = rng.standard_normal((baird.N_STATES, FEATURES))
    states = roll_out(rng, int(rng.integers(baird.N_STATES)), transitions, stay)
    return features, count_transitions(states)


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


def distances(fit: Fit) -> Floats:
    """‖W − W*‖ at every iteration, with the last iterate as W*; infinite if the run diverged."""
    with np.errstate(over="ignore"):
        return or_infinite(np.sqrt(np.square(fit.snapshots - fit.weights).sum(axis=1)))
