"""Train any mix of agents on the two-state model, packed into the lanes of a few blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from neuraltd.core.types import Bools, Floats
from neuraltd.engine.allocation import aligned_zeros
from neuraltd.engine.block import LANES, Block
from neuraltd.engine.exploration import DiscreteExploration, schedule
from neuraltd.engine.greedy_gq import Rule, configure, overflowed
from neuraltd.engine.tanh_network import get_weights, initial_weights, set_weights, weight_count
from neuraltd.engine.term_sizes import TERMS
from neuraltd.engine.two_state_episodes import (
    FEATURES,
    INPUTS,
    SAMPLE,
    Plan,
    episodes_kernel,
    new_agents,
)
from neuraltd.seeds import Purpose, Seeds

Coding = Literal["one_two", "zero_one", "plus_minus"]
Model = Literal["network", "linear", "tabular"]
Start = Literal["random", "state_1", "state_2"]
Updates = Literal["every_step", "after_episode"]
NextAction = Literal["greedy", "taken"]

OFFSET_AND_SCALE = {"one_two": (0, 1), "zero_one": (-1, 1), "plus_minus": (-3, 2)}
_START_IN_2 = {"random": 0.5, "state_1": 0.0, "state_2": 1.0}


@dataclass(frozen=True)
class Agent:
    """One condition. Weights start from U(±`initial_weights`), or from U(±1/√inputs)."""

    rule: Rule
    initial_weights: float | Literal["fan_in"]
    model: Model = "network"
    coding: Coding = "one_two"


@dataclass(frozen=True)
class Training:
    """What the conditions of one call share."""

    episodes: int
    steps: int
    discount: float
    hidden: int
    final_exploration: float
    exploration: DiscreteExploration = "epsilon_greedy"
    start: Start = "random"
    updates: Updates = "every_step"
    next_action: NextAction = "greedy"


@dataclass(frozen=True)
class Runs:
    """Results on the axes (agent, seed, ...). Curves are NaN from a run's overflow onward."""

    returns: Floats  # (..., episode)
    terms: Floats  # (..., term, episode): the mean of each of `TERMS`, if traced
    weights: Floats  # (..., weight): as from `get_weights`; a linear agent's w, padded with NaN
    diverged: Bools


def train(agents: Sequence[Agent], training: Training, seeds: Seeds, trace_every: int = 0) -> Runs:
    """Train each agent on each seed. A positive `trace_every` measures the networks' updates."""
    shape = len(agents), len(seeds.indices)
    curves = np.empty((*shape, 1 + len(TERMS) * (trace_every > 0), training.episodes))
    weights = np.full((*shape, weight_count(INPUTS, training.hidden)), np.nan)
    diverged = np.zeros(shape, dtype=bool)
    draws = _Draws(training, seeds)
    for linear in (False, True):
        kept = [a for a, agent in enumerate(agents) if (agent.model != "network") == linear]
        runs = [(a, s) for s in range(shape[1]) for a in kept]
        for first in range(0, len(runs), LANES):
            group = runs[first : first + LANES]
            block = new_agents(linear, training.hidden)
            for lane, (a, s) in enumerate(group):
                _prepare(block, lane, agents[a], seeds.rng(seeds.indices[s], Purpose.WEIGHTS))
            streams = [draws.stream(s) for _, s in group]
            results = _run(block, linear, training, trace_every, draws.pool, streams)
            for lane, (run, failed) in enumerate(zip(group, overflowed(block), strict=False)):
                final = block.w[:, lane] if linear else get_weights(block, lane)
                curves[run], diverged[run] = results[lane], failed
                weights[run][: len(final)] = np.nan if failed else final
    curves[diverged, -1, -1] = np.nan
    returns, terms = curves[:, :, -1], curves[:, :, :-1]
    np.copyto(terms, np.nan, where=np.isnan(returns)[:, :, None])
    terms /= len(range(0, training.steps, trace_every or 1))
    return Runs(returns, terms, weights, diverged)


class _Draws:
    """The exploration draws of the latest few seeds, which a seed's agents share."""

    def __init__(self, training: Training, seeds: Seeds) -> None:
        slots = min(LANES, len(seeds.indices))
        self.pool = np.empty((slots, training.episodes, training.steps + 2))
        self._held = [-1] * slots
        self._seeds = seeds

    def stream(self, position: int) -> int:
        """Where in `pool` the draws of the seed at this position of the batch are."""
        slot = position % len(self.pool)
        if self._held[slot] != position:
            rng = self._seeds.rng(self._seeds.indices[position], Purpose.EXPLORATION)
            rng.random(out=self.pool[slot])
            self._held[slot] = position
        return slot


def _prepare(block: Block, lane: int, agent: Agent, rng: np.random.Generator) -> None:
    configure(block, lane, agent.rule)
    block.offset[lane], block.scale[lane] = OFFSET_AND_SCALE[agent.coding]
    fan_in = agent.initial_weights == "fan_in"
    scale = 1.0 if fan_in else float(agent.initial_weights)
    if agent.model == "network":
        set_weights(block, lane, initial_weights(rng, INPUTS, len(block.v), scale, fan_in))
    else:
        block.tabular[lane] = agent.model == "tabular"
        block.w[:, lane] = rng.uniform(-scale, scale, FEATURES + 1)
        if fan_in:
            block.w[:, lane] /= np.sqrt(FEATURES if agent.model == "tabular" else INPUTS + 1)
    block.second_z[-1, lane] = block.bias[lane]


def _run(
    block: Block,
    linear: bool,
    training: Training,
    trace_every: int,
    draws: Floats,
    streams: list[int],
) -> Floats:
    plan = Plan(
        discount=float(training.discount),
        start_in_2=_START_IN_2[training.start],
        period=1 if training.updates == "every_step" else training.steps,
        softmax=training.exploration == "softmax",
        next_is_taken=training.next_action == "taken",
        trace_every=trace_every,
    )
    levels = schedule(training.episodes, training.final_exploration, training.exploration)
    scratch = aligned_zeros(training.steps + 2, LANES), aligned_zeros(SAMPLE * plan.period, LANES)
    results = np.empty((len(streams), 1 + len(TERMS) * (trace_every > 0), training.episodes))
    with np.errstate(all="ignore"):  # uncompiled, an overflow would warn
        episodes_kernel(linear)(block, plan, levels, draws, np.array(streams), *scratch, results)
    return results
