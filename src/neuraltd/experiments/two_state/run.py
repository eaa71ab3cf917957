"""Linear Greedy-GQ, TD and nonlinear Greedy-GQ at two widths of initial weights, with controls."""

from dataclasses import replace
from typing import Literal

import xarray as xr

from neuraltd.seeds import Seeds
from neuraltd.settings import Positive, Rate, SeedCount, Values, ours, paper, tuned
from neuraltd.tasks.two_state import SHORT_PROBE, PaperMethods, as_dataset
from neuraltd.tasks.two_state_training import Agent, train

Method = Literal[
    "linear_greedy_gq",
    "td",
    "greedy_gq",
    "linear_greedy_gq_wide",
    "td_wide",
    "greedy_gq_wide",
    "tabular_greedy_gq",
    "td_large_step",
    "td_centred_inputs",
    "maei_large_step",
]
PROBE = SHORT_PROBE | {"beta_v": 0.1, "beta_w": 0.05, "linear_alpha": 0.01}


class Settings(PaperMethods):
    """Fig. 3."""

    seeds: SeedCount = paper("independent runs of each condition")
    methods: Values[Method] = ours("the paper's methods, the same from wider weights, and controls")
    wide_initial_weights: Positive = ours("the `_wide` methods start from U(± this)")
    large_step: Rate = tuned("α of both layers in the `_large_step` controls")


def agents_by_method(settings: Settings) -> dict[str, Agent]:
    papers = settings.paper_methods()
    wide = {
        f"{name}_wide": replace(agent, initial_weights=settings.wide_initial_weights)
        for name, agent in papers.items()
    }
    large = {"alpha_v": settings.large_step, "alpha_w": settings.large_step}
    controls = {
        "tabular_greedy_gq": settings.linear(settings.linear_alpha, settings.linear_beta, True),
        "td_large_step": settings.network(**large),
        "td_centred_inputs": replace(papers["td"], coding="plus_minus"),
        "maei_large_step": settings.greedy_gq(projection="global", cross_block=True, **large),
    }
    return papers | wide | controls


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    """Every listed method's return in each episode."""
    agents = agents_by_method(settings)
    runs = train([agents[method] for method in settings.methods], settings.training(), seeds)
    return as_dataset(runs, seeds, {"method": (settings.methods, "method")})


def megabytes(settings: Settings) -> float:
    """One seed's arrays."""
    return settings.megabytes(len(settings.methods))
