"""Train agents on the octopus arm with continuous and discrete actions, beside two controls."""

from dataclasses import replace
from itertools import combinations
from typing import ClassVar, Literal, Self

import xarray as xr

from neuraltd.engine.agent import Agent
from neuraltd.engine.driver import train
from neuraltd.seeds import Seeds
from neuraltd.settings import ComparesRules, Count, Positive, Values, ours, paper, tuned
from neuraltd.tasks.arm import TURN, Actions, ActionSet, ArmSection, Grid, turn
from neuraltd.tasks.tables import labelled, tabulate

EIGHT = range(8)  # the simulator's discrete actions


class Settings(ArmSection, ComparesRules):
    """Figs. 6 and 7."""

    VARIANTS: ClassVar = {"untrained": None, "random": None}

    methods: Values[str] = ours(
        "any rules, and two controls: `untrained` plays the late episodes and never updates, and "
        "`random` tries continuous actions and every set of six discrete ones"
    )
    actions: Values[Literal["continuous", "discrete", "discrete_matched"]] = paper(
        "the kinds of action"
    )
    matched_action_set: ActionSet = tuned(
        "the `discrete_matched` actions, picked because under random actions they behave as the "
        "paper describes"
    )
    init_scales: Values[Positive] = tuned(
        "initial weights are uniform within ± each of these; the wider was tried after the narrower"
    )
    random_episodes: Count = ours("episodes that `random` plays for each seed and set of actions")

    def training_parts(self) -> list[Self]:
        """A learner trains on each kind of action apart."""
        if self.methods[0] in self.VARIANTS:
            return [self]
        return [self.model_copy(update={"actions": [kind]}) for kind in self.actions]


def _agent(settings: Settings, method: str, actions: Actions, scale: float) -> Agent:
    first = settings.episodes - settings.late_episodes if method == "untrained" else 0
    rule, parameters = settings.plugin_of(method), settings.parameters_of(method)
    return settings.agent(actions, rule, parameters, init_scale=scale, first_episode=first)


def _networks(settings: Settings, methods: list[str], seeds: Seeds) -> xr.Dataset:
    """The runs of each method, with every kind of action and initial scale."""
    sets = {"discrete": settings.action_set, "discrete_matched": settings.matched_action_set}
    scales, parts = settings.init_scales, []
    for kind in settings.actions:
        agents = [_agent(settings, m, sets.get(kind), scale) for m in methods for scale in scales]
        grid: Grid = {
            "algorithm": (methods, "algorithm"),
            "actions": ([kind], "kind of action"),
            "init_scale": (scales, "half-width of the initial weights"),
        }
        parts.append(settings.trained(sets.get(kind), agents, seeds, grid))
    return xr.concat(parts, "actions", data_vars="minimal", join="exact")


def _random(settings: Settings, seeds: Seeds) -> xr.Dataset:
    """Random continuous actions, and random actions from each set of six."""
    sets: dict[str, Actions] = {"continuous": None} | {
        f"without {one} and {other}": [action for action in EIGHT if action not in (one, other)]
        for one, other in combinations(EIGHT, 2)
    }
    played = []
    for actions in sets.values():
        task = replace(settings.task(actions), episodes=settings.random_episodes)
        agent = settings.agent(actions, None, {}, exploration="random")
        runs = train(task, [agent], seeds, watch=turn)
        played += [
            {
                "random_episode_return": runs.returns[0, seed],
                "random_steps": runs.steps[0, seed],
                "random_touched": runs.terminated[0, seed],
                "random_turn": runs.measures["turn"][0, seed],
            }
            for seed in range(len(seeds.indices))
        ]
    grid = {
        "random_actions": (list(sets), "continuous, or the two discrete actions left out"),
        "seed": (seeds.indices, "seed"),
    }
    each = ("random_episode",)
    variables = {
        "random_episode_return": (each, "sum of rewards under random actions"),
        "random_steps": (each, "steps in the episode"),
        "random_touched": (each, "1 if the arm touched the goal"),
        "random_turn": (each, TURN),
    }
    episodes = labelled(each, range(1, settings.random_episodes + 1), "episode")
    return tabulate(played, grid, variables).assign_coords(random_episode=episodes)


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    """Networks by `algorithm`, and random actions in the variables that begin with `random_`."""
    methods = [method for method in settings.methods if method != "random"]
    data = _networks(settings, methods, seeds) if methods else xr.Dataset()
    return data.assign(_random(settings, seeds)) if "random" in settings.methods else data
