"""The settings that the experiments on the two-state model share, and how they are trained."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
import xarray as xr
from pydantic import Field, ValidationError, WrapValidator

from neuraltd.core.exploration import DiscreteExploration
from neuraltd.core.rules import Projection
from neuraltd.engine.agent import Agent, Task, agent_for
from neuraltd.engine.driver import train
from neuraltd.seeds import Seeds
from neuraltd.settings import Count, Discount, Number, Positive, Rate, Section, Units, ours, paper
from neuraltd.tasks.q_runs import as_dataset

Coding = Literal["one_two", "zero_one", "plus_minus"]
CODES = {"one_two": (1.0, 2.0), "zero_one": (0.0, 1.0), "plus_minus": (-1.0, 1.0)}
STARTS = {"random": None, "state_1": (1.0,), "state_2": (2.0,)}


def _scale_or_fan_in(value: object, validate: Callable[[object], object]) -> object:
    try:
        return validate(value)
    except ValidationError:
        raise ValueError("expected fan_in, or a number above 0 and at most 1000") from None


InitialWeights = Annotated[Positive | Literal["fan_in"], WrapValidator(_scale_or_fan_in)]


def coded(coding: Coding) -> dict[str, Any]:
    """The fields of an Agent that turn the states and actions 1 and 2 into its inputs."""
    one, two = CODES[coding]
    return {"shift": 1 - one / (two - one), "gain": two - one, "choices": [[one], [two]]}


def starting_from(weights: float | Literal["fan_in"]) -> dict[str, Any]:
    """The fields of an Agent that stand for a value of `initial_weights`."""
    return {"init_scale": 1.0 if weights == "fan_in" else weights, "fan_in": weights == "fan_in"}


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
    next_action: Literal["greedy", "taken"] = ours("whether a′ is the greedy or the taken action")
    start: Literal["random", "state_1", "state_2"] = ours("the state in which an episode starts")
    updates: Literal["every_step", "after_episode"] = ours(
        "whether weights are updated at every step or after each episode"
    )

    def agent(self, rule: str | None, parameters: Mapping[str, Any], **changes: Any) -> Agent:
        """A learner under this reading. `changes` replace fields of the Agent."""
        shared = "hidden biases projection cross_block next_action updates exploration"
        fields = {name: getattr(self, name) for name in [*shared.split(), "final_exploration"]}
        fields |= coded(self.coding) | starting_from(self.initial_weights) | changes
        return agent_for(rule, parameters, **fields)

    def greedy_gq(self, beta_v: float, beta_w: float) -> Agent:
        """Algorithm 1 with these step sizes for g."""
        alpha = self.alpha_v, self.alpha_w
        return self.agent("greedy_gq", {"alpha": alpha, "beta": (beta_v, beta_w)})

    def trained(
        self,
        agents: Sequence[Agent],
        seeds: Seeds,
        grid: Mapping[str, tuple[Sequence[Any], str]],
        terms: Sequence[str] = (),
        trace_every: int = 1,
    ) -> xr.Dataset:
        """Train agents that fill `grid`, which gives each dimension's labels and long name.

        From its divergence on, a run earns the lower reward at every step, its hidden units count
        as saturated, and its other `terms` are infinite.
        """
        task = Task("two_state", self.episodes, self.steps, self.discount, start=STARTS[self.start])
        runs = train(task, agents, seeds, terms=terms, trace_every=trace_every)
        data = as_dataset(runs, seeds, grid, worst=self.steps).drop_vars(["steps", "terminated"])
        for term in terms:
            data[term] = data[term].fillna(1.0 if term == "saturation" else np.inf)
        return data


class PaperMethods(TwoStateSection):
    """The step sizes of the three methods in Fig. 3."""

    beta_v: Rate = paper("the hidden layer's correction step size β_v")
    beta_w: Rate = paper("the output layer's correction step size β_w")
    linear_alpha: Rate = paper("linear Greedy-GQ's α")
    linear_beta: Rate = paper("linear Greedy-GQ's β")
    linear_features: Literal["inputs", "tabular"] = paper(
        "linear Greedy-GQ's features, which in the paper cannot fit the optimal values"
    )

    def step_sizes(self, linear: bool = False) -> dict[str, Any]:
        """α and β for the linear method, or for a network's hidden and output layers."""
        if linear:
            return {"alpha": self.linear_alpha, "beta": self.linear_beta}
        return {"alpha": (self.alpha_v, self.alpha_w), "beta": (self.beta_v, self.beta_w)}

    def linear(self, tabular: bool = False) -> dict[str, Any]:
        """The fields of an Agent that is linear in the inputs, or in a table's indicators."""
        if tabular or self.linear_features == "tabular":
            indicators = np.eye(4).reshape(2, 2, 4)
            return {"hidden": 0, "biases": False, "features": indicators, "first_state": 1}
        return {"hidden": 0}
