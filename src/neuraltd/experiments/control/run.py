"""Train the paper's rules and later ones on the octopus arm."""

from dataclasses import replace
from typing import Any, Literal

import xarray as xr

from neuraltd.engine.agent import Agent
from neuraltd.seeds import Seeds
from neuraltd.settings import ComparesRules, Parameter, Positive, Values, ours, tuned
from neuraltd.tasks.arm import Actions, ArmSection, Grid

Part = Literal[
    "nothing",
    "traces",
    "correction",
    "penalty",
    "rms",
    "output_share",
    "observation_scaling",
    "reward_scaling",
    "initial_weights",
]
WITHOUT: dict[Part, dict[str, Any]] = {
    "traces": {"lam": 0.0},
    "correction": {"beta": 0.0},
    "penalty": {"penalty": 0.0},
    "rms": {"divide_by_rms": False},
    "output_share": {"output_share": 1.0},
}
"""The parameters that take a part out of `normalised_gq`. The other parts belong to its agent."""


class Settings(ArmSection, ComparesRules):
    """The arm as in the paper, and the rules to compare on it."""

    parameters: dict[str, dict[str, Parameter]] = tuned("each rule's step sizes, by its name")
    actions: Values[Literal["continuous", "discrete"]] = ours("the kinds of action")
    init_scale: Positive = tuned("initial weights are U(± this), unless a rule sets its own")
    removed: Part = ours("a part to take out of `normalised_gq`, to see whether it matters")


def _agent(settings: Settings, method: str, actions: Actions) -> Agent:
    removed = settings.removed if method == "normalised_gq" else "nothing"
    parameters = settings.parameters_of(method) | WITHOUT.get(removed, {})
    agent = settings.agent(actions, method, parameters, init_scale=settings.init_scale)
    like_the_others: dict[Part, dict[str, Any]] = {
        "observation_scaling": {"scale_observations": False},
        "reward_scaling": {"scale_rewards": False},
        "initial_weights": {"init_scale": settings.init_scale, "fan_in": settings.fan_in},
    }
    return replace(agent, **like_the_others.get(removed, {}))


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    """Train every rule with every kind of action."""
    parts = []
    for kind in settings.actions:
        actions = settings.action_set if kind == "discrete" else None
        agents = [_agent(settings, method, actions) for method in settings.methods]
        grid: Grid = {
            "algorithm": (settings.methods, "learning rule"),
            "actions": ([kind], "kind of action"),
        }
        parts.append(settings.trained(actions, agents, seeds, grid))
    return xr.concat(parts, "actions", data_vars="all")
