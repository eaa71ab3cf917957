"""Linear Greedy-GQ, TD and nonlinear Greedy-GQ under three readings, with controls."""

from typing import Any, ClassVar

import xarray as xr

from neuraltd.engine.agent import Agent
from neuraltd.seeds import Seeds
from neuraltd.settings import ComparesRules, Positive, Rate, SeedCount, Values, ours, paper, tuned
from neuraltd.tasks.two_state import PaperMethods, coded, starting_from


class Settings(PaperMethods, ComparesRules):
    """Fig. 3."""

    VARIANTS: ClassVar = {
        "linear_greedy_gq": "greedy_gq",
        "linear_greedy_gq_wide": "greedy_gq",
        "td_wide": "td",
        "greedy_gq_wide": "greedy_gq",
        "linear_greedy_gq_centred_inputs": "greedy_gq",
        "td_centred_inputs": "td",
        "greedy_gq_centred_inputs": "greedy_gq",
        "tabular_greedy_gq": "greedy_gq",
        "td_large_step": "td",
        "maei_large_step": "maei",
    }

    seeds: SeedCount = paper("independent runs of each condition")
    methods: Values[str] = ours(
        "any rules, `linear_greedy_gq`, the paper's three with `_wide` or `_centred_inputs` (±1), "
        "and the controls `tabular_greedy_gq`, `td_large_step` and `maei_large_step`"
    )
    wide_initial_weights: Positive = ours("the `_wide` methods start from U(± this)")
    large_step: Rate = tuned("α of both layers in the `_large_step` controls")


def agent_of(method: str, settings: Settings) -> Agent:
    """A rule under the section's reading, or a variant that departs from it as its name says."""
    variant = method if method in settings.VARIANTS else ""
    linear = variant.startswith(("linear", "tabular"))
    steps = settings.step_sizes(linear)
    changes: dict[str, Any] = settings.linear(variant.startswith("tabular")) if linear else {}
    if variant.endswith("_wide"):
        changes |= starting_from(settings.wide_initial_weights)
    if variant.endswith("_centred_inputs"):
        changes |= coded("plus_minus")
    if variant.endswith("_large_step"):
        steps["alpha"] = settings.large_step
    parameters = settings.parameters_of(method, **steps)
    return settings.agent(settings.plugin_of(method), parameters, **changes)


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    """Every listed method's return in each episode."""
    agents = [agent_of(method, settings) for method in settings.methods]
    return settings.trained(agents, seeds, {"algorithm": (settings.methods, "algorithm")})
