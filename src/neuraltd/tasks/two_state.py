"""The settings and the dataset layout that the experiments on the two-state model share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Annotated, Any, Literal

import numpy as np
import xarray as xr
from pydantic import Field, ValidationError, WrapValidator

from neuraltd.engine.block import LANES
from neuraltd.engine.exploration import DiscreteExploration
from neuraltd.engine.greedy_gq import Projection, Rule
from neuraltd.engine.term_sizes import TERMS
from neuraltd.seeds import Seeds
from neuraltd.settings import Count, Discount, Number, Positive, Rate, Section, Units, ours, paper
from neuraltd.tasks.two_state_training import (
    Agent,
    Coding,
    NextAction,
    Runs,
    Start,
    Training,
    Updates,
)

SHORT_PROBE = {"episodes": 3, "steps": 10, "alpha_v": 0.01, "alpha_w": 0.01}


def _scale_or_fan_in(value: object, validate: Callable[[object], object]) -> object:
    try:
        return validate(value)
    except ValidationError:
        raise ValueError("expected fan_in, or a number above 0 and at most 1000") from None


InitialWeights = Annotated[Positive | Literal["fan_in"], WrapValidator(_scale_or_fan_in)]


class TwoStateSection(Section):
    """The task, the network, and how Algorithm 1 is read."""

    episodes: Count = paper("episodes in a run")
    steps: Count = paper("steps in an episode")
    discount: Discount = paper("the discount γ")
    hidden: Units = paper("hidden units")
    alpha_v: Rate = paper("the hidden layer's step size α_v")
    alpha_w: Rate = paper("the output layer's step size α_w")
    exploration: DiscreteExploration = paper("how actions are selected")
    final_exploration: Annotated[Number, Field(gt=0, le=1)] = paper(
        "where ε, or softmax's temperature, ends after decaying exponentially from 1"
    )
    initial_weights: InitialWeights = ours(
        "weights start from U(± this); fan_in is U(±1/√n) in a layer of n inputs"
    )
    coding: Coding = ours("the numbers that stand for the two states and the two actions")
    biases: bool = ours("whether each layer has a bias")
    projection: Projection = ours("whether φᵀg is taken per hidden unit, per layer or globally")
    cross_block: bool = paper("whether h keeps the Hessian's hidden-output block")
    next_action: NextAction = ours("whether a′ is the greedy action or the one taken")
    start: Start = ours("the state in which an episode starts")
    updates: Updates = ours("whether weights are updated at every step or after each episode")

    def training(self) -> Training:
        """The part that all conditions share."""
        return Training(**{field.name: getattr(self, field.name) for field in fields(Training)})

    def network(self, beta_v: float = 0.0, beta_w: float = 0.0, **changes: Any) -> Agent:
        """Algorithm 1 under this reading, or TD without β. `changes` replace fields of its Rule."""
        reading = self.projection, self.cross_block, self.biases
        rule = replace(Rule(self.alpha_v, self.alpha_w, beta_v, beta_w, *reading), **changes)
        return Agent(rule, self.initial_weights, coding=self.coding)

    def linear(self, alpha: float, beta: float, tabular: bool = False) -> Agent:
        """Linear Greedy-GQ on the inputs, or on one indicator for each state and action."""
        agent = self.network(beta_w=beta, alpha_w=alpha, biases=self.biases and not tabular)
        return replace(agent, model="tabular" if tabular else "linear")

    def megabytes(self, conditions: int, traced: bool = False) -> float:
        """One seed's random draws, curves and weights, and the scratch space of a block."""
        curves = 2 * conditions * self.episodes * (1 + traced * len(TERMS))
        scratch = LANES * (7 * self.steps + self.episodes * (1 + len(TERMS)))
        return 8e-6 * (self.episodes * self.steps + curves + 4 * conditions * self.hidden + scratch)


class PaperMethods(TwoStateSection):
    """The step sizes of the three methods in Fig. 3."""

    beta_v: Rate = paper("the hidden layer's correction step size β_v")
    beta_w: Rate = paper("the output layer's correction step size β_w")
    linear_alpha: Rate = paper("linear Greedy-GQ's α")
    linear_beta: Rate = paper("linear Greedy-GQ's β")
    linear_features: Literal["inputs", "tabular"] = ours("linear Greedy-GQ's features")

    def greedy_gq(self, **changes: Any) -> Agent:
        """Nonlinear Greedy-GQ as in Fig. 3, but for `changes` to its Rule."""
        return self.network(**({"beta_v": self.beta_v, "beta_w": self.beta_w} | changes))

    def paper_methods(self) -> dict[str, Agent]:
        """The three methods by name."""
        tabular = self.linear_features == "tabular"
        return {
            "linear_greedy_gq": self.linear(self.linear_alpha, self.linear_beta, tabular),
            "td": self.network(),
            "greedy_gq": self.greedy_gq(),
        }


def as_dataset(
    runs: Runs,
    seeds: Seeds,
    conditions: Mapping[str, tuple[Sequence[Any], str]],
    terms: Sequence[str] = (),
) -> xr.Dataset:
    """Label runs whose agents fill the grid `conditions`: dimension -> (labels, long name)."""
    dims = (*conditions, "seed")
    grid = [len(labels) for labels, _ in conditions.values()]

    def variable(values: np.ndarray, long_name: str, *last: str) -> tuple[Any, ...]:
        return (*dims, *last), values.reshape(*grid, *values.shape[1:]), {"long_name": long_name}

    variables = {
        "episode_return": variable(runs.returns, "sum of rewards in an episode", "episode"),
        "weights": variable(
            runs.weights, "final weights: v by hidden unit, then w, each bias last", "weight"
        ),
        "diverged": variable(runs.diverged, "whether the run overflowed"),
    }
    for term in terms:
        values = runs.terms[:, :, list(TERMS).index(term)]
        variables[term] = variable(values, f"{TERMS[term]}, mean over an episode", "episode")
    axes = {
        **conditions,
        "seed": (seeds.indices, "seed"),
        "episode": (range(1, runs.returns.shape[-1] + 1), "episode"),
    }
    coords = {dim: (dim, list(labels), {"long_name": name}) for dim, (labels, name) in axes.items()}
    return xr.Dataset(variables, coords)
