"""Train agents on the octopus arm, with continuous and with six discrete actions."""

import itertools
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal, Self

import numpy as np
import xarray as xr
from pydantic import Field, model_validator

from neuraltd.core.environments import octopus_model as model
from neuraltd.engine.arm_episodes import Lane, Outcome, Task, play_all
from neuraltd.engine.exploration import ContinuousExploration, DiscreteExploration, schedule
from neuraltd.engine.greedy_gq import Projection, Rule
from neuraltd.engine.q_agent import Policy
from neuraltd.engine.tanh_network import initial_weights, weight_count
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import (
    Count,
    Discount,
    Number,
    Positive,
    Rate,
    Section,
    Units,
    Values,
    Whole,
    ours,
    paper,
    tuned,
)

INPUTS = model.STATE_SIZE + model.ACTION_SIZE
CORNERS = 2 * (model.COMPARTMENTS + 1)
LEARNERS = ("greedy_gq", "td")
Rates = Annotated[list[Rate], Field(min_length=2, max_length=2)]
Coordinate = Annotated[Number, Field(ge=-1_000, le=1_000)]


class Settings(Section):
    """The arm's task, the agents, and our readings of what the paper leaves open."""

    episodes: Count = paper("training episodes")
    max_steps: Annotated[Whole, Field(ge=1, le=50_000)] = paper("the step limit of an episode")
    goal: Annotated[list[Coordinate], Field(min_length=2, max_length=2)] = paper("the goal (x, y)")
    late_episodes: Count = ours("the last episodes, which claims judge and the controls play")
    methods: Values[Literal["greedy_gq", "td", "untrained", "random"]] = ours(
        "the learners and controls; `untrained` searches and explores, but never updates"
    )
    actions: Values[Literal["continuous", "discrete"]] = paper("the kinds of action")
    alpha: Rates = paper("the step sizes (α_v, α_w)")
    beta: Rates = paper("Greedy-GQ's step sizes (β_v, β_w); TD has zeros")
    discount: Discount = ours("the discount γ")
    hidden: Units = ours("hidden units")
    init_scales: Values[Positive] = tuned(
        "initial weights are uniform within ± each of these; the wider was tried after the narrower"
    )
    fan_in: bool = ours("divide the initial weights by the root of their layer's inputs")
    biases: bool = ours("both layers have biases")
    inputs: Literal["scaled", "raw"] = ours("whether states and actions are scaled to about ±1")
    action_set: Literal["muscles", "with_torques"] = ours(
        "the six discrete actions: the simulator's 2 to 7, or its 0 to 5"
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


PROBE = {
    "episodes": 2,
    "late_episodes": 1,
    "max_steps": 2,
    "frames": 2,
    "alpha": [0.05, 0.05],
    "beta": [0.1, 0.05],
}
PROBE_TOLERANCE = 1e-5  # two steps of the arm can magnify rounding to about 1e-7

_VARIABLES = {
    "episode_return": (("episode",), "sum of rewards"),
    "steps": (("episode",), "steps in the episode"),
    "touched": (("episode",), "the arm touched the goal"),
    "turn": (("episode",), "net turn of the arm's centre about the base, degrees anticlockwise"),
    "weights": (("weight",), "final weights: v row by row, then w, each with its bias last"),
    "greedy_steps": ((), "steps in a greedy episode of the final network"),
    "greedy_touched": ((), "that episode touched the goal"),
    "pose": (("frame", "corner", "axis"), "the arm's outline at even intervals in that episode"),
    "diverged": ((), "the weights overflowed"),
}


def _blank(settings: Settings, seeds: Seeds) -> xr.Dataset:
    """A dataset with nothing played yet: NaN or false throughout."""
    labels: dict[str, tuple[Iterable[object], str]] = {
        "method": (settings.methods, "learner or control"),
        "actions": (settings.actions, "kind of action"),
        "init_scale": (settings.init_scales, "half-width of the initial weights"),
        "seed": (seeds.indices, "seed"),
        "episode": (range(1, settings.episodes + 1), "episode"),
        "weight": (range(weight_count(INPUTS, settings.hidden)), "place in the weight vector"),
        "frame": (np.linspace(0, 1, settings.frames), "share of the episode"),
        "corner": (range(CORNERS), "node: upper ones from the base, then lower ones back to it"),
        "axis": (["x", "y"], "coordinate"),
    }
    data = xr.Dataset(
        coords={name: (name, list(at), {"long_name": text}) for name, (at, text) in labels.items()}
    )
    for name, (own, text) in _VARIABLES.items():
        dims = ("method", "actions", "init_scale", "seed", *own)
        empty = False if name.endswith(("touched", "diverged")) else np.nan
        data[name] = dims, np.full([data.sizes[dim] for dim in dims], empty), {"long_name": text}
    return data


@dataclass(frozen=True)
class _Run:
    """One agent, and the parts of the dataset's arrays that it fills."""

    settings: Settings
    method: str
    discrete: bool
    scale: float
    seeds: Seeds
    seed: int
    results: dict[str, np.ndarray]  # views, with a leading axis of the scales that it stands for

    def rule(self) -> Rule:
        s = self.settings
        beta_v, beta_w = s.beta if self.method == "greedy_gq" else (0.0, 0.0)
        return Rule(s.alpha[0], s.alpha[1], beta_v, beta_w, s.projection, s.cross_block, s.biases)

    def exploration(self) -> str:
        if self.method == "random":
            return "epsilon_greedy"
        s = self.settings
        return s.discrete_exploration if self.discrete else s.continuous_exploration

    def policy(self) -> Policy:
        s = self.settings
        *_, low = model.input_scaling(s.inputs == "scaled")
        return Policy(
            low=low,
            choices=low + (1 - low) * model.discrete_actions(s.action_set)
            if self.discrete
            else None,
            noisy=self.exploration() in ("softmax", "gaussian"),
            from_last=s.search_start == "last_action",
            unconstrained=s.search_bounds == "clipped",
            next_is_taken=s.next_action == "taken",
        )

    def record(self, episode: int | slice, outcome: Outcome) -> None:
        last_reward = model.GOAL_REWARD if outcome.touched else model.STEP_REWARD
        self.results["episode_return"][:, episode] = (
            outcome.steps - 1
        ) * model.STEP_REWARD + last_reward
        self.results["steps"][:, episode] = outcome.steps
        self.results["touched"][:, episode] = outcome.touched
        self.results["turn"][:, episode] = np.degrees(outcome.turn)

    def train(self, lane: Lane, rng: np.random.Generator) -> Generator[None, None, None]:
        s = self.settings
        for episode, level in enumerate(
            schedule(s.episodes, s.final_exploration, self.exploration())
        ):
            outcome = yield from lane.explore(rng, level, train=s.updates == "every_step")
            if s.updates == "after_episode":
                outcome = yield from lane.learn_from_last()
            if outcome.overflowed:
                return
            self.record(episode, outcome)

    def control(self, lane: Lane, rng: np.random.Generator) -> Generator[None, None, None]:
        """A control never changes, so it plays only the episodes in which it is compared."""
        s = self.settings
        levels = schedule(s.episodes, s.final_exploration, self.exploration())
        for episode in range(s.episodes - s.late_episodes, s.episodes):
            level = 1.0 if self.method == "random" else levels[episode]
            if level == 0:
                return  # the greedy episode that follows stands for the rest
            self.record(episode, (yield from lane.explore(rng, level, train=False)))

    def __call__(self, lane: Lane) -> Generator[None, None, None]:
        s, rng = self.settings, partial(self.seeds.rng, self.seed)
        start = initial_weights(rng(Purpose.WEIGHTS), INPUTS, s.hidden, self.scale, s.fan_in)
        lane.install(start, self.rule(), self.policy())
        play = self.train if self.method in LEARNERS else self.control
        yield from play(lane, rng(Purpose.EXPLORATION))
        if self.method == "random":
            return
        if (weights := lane.weights()) is None:
            self.results["diverged"][:] = True
            return
        outcome, states = yield from lane.demonstrate()
        shown = np.linspace(0, outcome.steps, s.frames).round().astype(int)
        self.results["weights"][:], self.results["pose"][:] = weights, model.outline(states[shown])
        self.results["greedy_steps"][:] = outcome.steps
        self.results["greedy_touched"][:] = outcome.touched
        if self.method == "untrained":
            unplayed = np.isnan(self.results["steps"][0, -s.late_episodes :]).sum()
            self.record(slice(s.episodes - unplayed, None), outcome)


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    """Play every method, kind of action and initial scale for each seed."""
    data = _blank(settings, seeds)
    runs = []
    for (m, method), (a, kind), (i, scale), (n, seed) in itertools.product(
        enumerate(settings.methods),
        enumerate(settings.actions),
        enumerate(settings.init_scales),
        enumerate(seeds.indices),
    ):
        if method == "random" and i > 0:
            continue  # it never consults its network, so one run stands for every scale
        scales = slice(None) if method == "random" else slice(i, i + 1)
        results = {name: data[name].values[m, a, scales, n] for name in _VARIABLES}
        runs.append(_Run(settings, method, kind == "discrete", scale, seeds, seed, results))
    # The short controls fill the lanes at the end; lanes with one kind of action share one search.
    runs.sort(key=lambda run: (run.method not in LEARNERS, run.discrete))

    shift, gain, _ = model.input_scaling(settings.inputs == "scaled")
    goal = settings.goal[0], settings.goal[1]
    task = Task(
        goal, settings.max_steps, settings.discount, settings.search_iterations, shift, gain
    )
    play_all(runs, task, settings.hidden)
    return data


def megabytes(settings: Settings) -> float:
    """The arrays that one seed needs."""
    conditions = len(settings.methods) * len(settings.actions) * len(settings.init_scales)
    weights = weight_count(INPUTS, settings.hidden)
    kept = 4 * settings.episodes + weights + 2 * CORNERS * settings.frames
    return 8e-6 * (conditions * kept + 8 * (2 * weights + INPUTS * settings.max_steps))
