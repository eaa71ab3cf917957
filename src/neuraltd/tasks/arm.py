"""The settings of the octopus arm's task and agents, and how its runs become a dataset."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
import xarray as xr
from pydantic import Field, ValidationError, WrapValidator, model_validator

from neuraltd.core import arm
from neuraltd.core.exploration import ContinuousExploration, DiscreteExploration
from neuraltd.core.rules import Projection
from neuraltd.core.types import Floats
from neuraltd.engine import exact
from neuraltd.engine.agent import Agent, Task, agent_for
from neuraltd.engine.driver import demonstrate, train
from neuraltd.seeds import Seeds
from neuraltd.settings import (
    Count,
    Discount,
    Number,
    Rate,
    Section,
    Units,
    Values,
    Whole,
    ours,
    paper,
)
from neuraltd.tasks.q_runs import as_dataset
from neuraltd.tasks.tables import labelled, tabulate

CORNERS = 2 * (arm.COMPARTMENTS + 1)
TURN = "net turn of the arm's centre about the base, degrees anticlockwise"
Grid = Mapping[str, tuple[Sequence[Any], str]]
Actions = str | Sequence[int] | None  # a set of discrete actions, or None for continuous ones


def _six_actions(value: object, validate: Any) -> object:
    try:
        return validate(value)
    except ValidationError:
        expected = "expected muscles, with_torques, or six different numbers from 0 to 7"
        raise ValueError(expected) from None


Six = Annotated[Values[Annotated[Whole, Field(ge=0, le=7)]], Field(min_length=6, max_length=6)]
ActionSet = Annotated[Literal["muscles", "with_torques"] | Six, WrapValidator(_six_actions)]
Rates = Annotated[list[Rate], Field(min_length=2, max_length=2)]
Coordinate = Annotated[Number, Field(ge=-1_000, le=1_000)]


def turn(states: Floats, _weights: Floats) -> dict[str, float]:
    """How far the centre of the free nodes went round the base in an episode, in degrees."""
    x, y = (sum(states[:, arm.UPPER + axis :: 4].T) / (2 * arm.COMPARTMENTS) for axis in (0, 1))
    bearing = exact.arctan2(y, x - arm.PIVOT_X)
    jumps = np.rint(np.diff(bearing) / (2 * np.pi)).sum()  # where the bearing passes ±π
    return {"turn": bearing[-1] * (180 / np.pi) - 360 * jumps}


class ArmSection(Section):
    """The arm's task, the network, and our readings of what the paper leaves open."""

    episodes: Count = paper("training episodes")
    max_steps: Annotated[Whole, Field(ge=1, le=50_000)] = paper("the step limit of an episode")
    goal: Annotated[list[Coordinate], Field(min_length=2, max_length=2)] = paper("the goal (x, y)")
    late_episodes: Count = ours("the last episodes, by which the end of training is judged")
    alpha: Rates = paper("the step sizes (α_v, α_w)")
    beta: Rates = paper("Greedy-GQ's step sizes (β_v, β_w)")
    discount: Discount = ours("the discount γ")
    hidden: Units = ours("hidden units")
    fan_in: bool = ours("divide the initial weights by the root of their layer's inputs")
    biases: bool = ours("both layers have biases")
    inputs: Literal["scaled", "raw"] = ours("whether states and actions are scaled to about ±1")
    action_set: ActionSet = ours(
        "the `discrete` actions: any six of the simulator's 0 to 7, `muscles` (2 to 7) or "
        "`with_torques` (0 to 5)"
    )
    search_iterations: Annotated[Whole, Field(ge=0, le=10_000)] = ours(
        "scaled conjugate gradient iterations in each search"
    )
    search_bounds: Literal["projected", "clipped"] = ours(
        "keep the search within the bounds, or clip the result of an unconstrained one"
    )
    search_start: Literal["mid_range", "last_action"] = ours("where each search starts")
    continuous_exploration: ContinuousExploration = paper("exploration with continuous actions")
    discrete_exploration: DiscreteExploration = paper("exploration with discrete actions")
    final_exploration: Annotated[Number, Field(gt=0, le=1)] = paper(
        "ε, temperature or noise falls from 1 toward this"
    )
    projection: Projection = ours("the span of each φᵀg: a hidden unit, a layer or all weights")
    cross_block: bool = paper("keep the Hessian's hidden-output block in h")
    next_action: Literal["greedy", "taken"] = ours("the a′ of the correction term")
    updates: Literal["every_step", "after_episode"] = ours(
        "learn at every step, or after each episode"
    )
    frames: Annotated[Whole, Field(ge=2, le=10_000)] = ours("poses kept of each greedy episode")

    @model_validator(mode="after")
    def _late_episodes_exist(self) -> Self:
        if self.late_episodes > self.episodes:
            raise ValueError(
                f"late_episodes ({self.late_episodes}) cannot exceed episodes ({self.episodes})"
            )
        return self

    def task(self, actions: Actions) -> Task:
        """The paper's task, with continuous actions or with a set of discrete ones."""
        return Task(
            "octopus",
            self.episodes,
            self.max_steps,
            self.discount,
            actions=None if actions is None else arm.discrete_actions(actions),
            continuous=actions is None,
            parameters={"goal_x": self.goal[0], "goal_y": self.goal[1]},
        )

    def agent(
        self, actions: Actions, rule: str | None, parameters: Mapping[str, Any], **changes: Any
    ) -> Agent:
        """An agent under this reading. A discrete action enters its network as its 32 values."""
        shared = (
            "hidden biases fan_in projection cross_block next_action updates final_exploration "
            "search_iterations search_start search_bounds"
        )
        shift, gain, low = arm.input_scaling(self.inputs == "scaled")
        fields = {name: getattr(self, name) for name in shared.split()}
        fields |= {"shift": shift, "gain": gain, "action_low": low}
        if actions is None:
            fields["exploration"] = self.continuous_exploration
        else:
            fields["exploration"] = self.discrete_exploration
            fields["choices"] = low + (1 - low) * arm.discrete_actions(actions)
        return agent_for(rule, parameters, **fields | changes)

    def trained(
        self, actions: Actions, agents: Sequence[Agent], seeds: Seeds, grid: Grid
    ) -> xr.Dataset:
        """Train agents that fill `grid`, and play one greedy episode with each final network.

        From its divergence on, a run has the return and the length of a failed episode.
        """
        task = self.task(actions)
        runs = train(task, agents, seeds, watch=turn)
        data = as_dataset(runs, seeds, grid).rename(terminated="touched")
        failure = {
            "episode_return": self.max_steps * arm.STEP_REWARD,
            "steps": self.max_steps,
            "touched": 0.0,
        }
        for name, worst in failure.items():
            data[name] = data[name].where(data[name].notnull() | ~data.diverged, worst)
        data.touched.attrs["long_name"] = "1 if the arm touched the goal"
        # `turn` is absent if every run diverged in its first episode.
        data["turn"] = data.get("turn", data.steps * np.nan).assign_attrs(long_name=TURN)

        shown = [self._greedy(episode) for row in demonstrate(task, runs, seeds) for episode in row]
        variables = {
            "greedy_steps": ((), "steps in a greedy episode of the final network"),
            "greedy_touched": ((), "1 if that episode touched the goal"),
            "pose": (("frame", "corner", "axis"), "the arm's outline at even intervals in it"),
        }
        data.update(tabulate(shown, {**grid, "seed": (seeds.indices, "seed")}, variables))
        outline = "node: upper ones from the base, then lower ones back to it"
        return data.assign_coords(
            frame=labelled("frame", np.linspace(0, 1, self.frames), "share of the episode"),
            corner=labelled("corner", range(CORNERS), outline),
            axis=labelled("axis", ["x", "y"], "coordinate"),
        )

    def _greedy(self, episode: tuple[Floats, bool] | None) -> dict[str, Any]:
        if episode is None:  # the run diverged
            steps, touched, pose = self.max_steps, False, np.full((self.frames, CORNERS, 2), np.nan)
        else:
            states, touched = episode
            steps = len(states) - 1
            pose = arm.outline(states[np.linspace(0, steps, self.frames).round().astype(int)])
        return {"greedy_steps": float(steps), "greedy_touched": float(touched), "pose": pose}
