"""Algorithm 1 with terms changed, four update rules over a range of α, and a variant of ours."""

from typing import Any

import numpy as np
import xarray as xr

from neuraltd import plugins
from neuraltd.core.rules import Projection
from neuraltd.engine.agent import Agent
from neuraltd.seeds import Seeds
from neuraltd.settings import Count, Positive, Rate, RuleName, Values, ours, tuned
from neuraltd.tasks.two_state import PaperMethods

ABLATIONS = (
    "no_h",
    "no_hidden_correction",
    "no_output_correction",
    "no_h_or_hidden_correction",
    "no_h_or_output_correction",
    "flipped_h",
)
SWEPT: dict[str, tuple[str, dict[str, Any]]] = {  # the rule, and what changes in its agent
    "td": ("td", {}),
    "greedy_gq": ("greedy_gq", {}),
    "per_layer": ("greedy_gq", {"projection": "layer"}),
    "maei": ("maei", {}),
}


class Settings(PaperMethods):
    """The diagnosis of Fig. 3."""

    alphas: Values[Positive] = tuned("α of both layers in the sweep, besides the paper's")
    large_beta_v: Rate = ours("the β_v that the `_large_beta` runs take in place of Fig. 3's")
    nearest_rule: RuleName = tuned("the rule nearest to Algorithm 1 that gave Fig. 3 in a search")
    our_projection: Projection = tuned("the span of φᵀg in our variant")
    our_alpha: Rate = tuned("α of both layers in our variant")
    trace_every: Count = ours("steps between measurements of saturation")
    episodes_per_point: Count = ours("episodes averaged into one stored point of a curve")


def _agent(settings: Settings, rule: str, changes: dict[str, Any], **steps: Any) -> Agent:
    """A rule with those of Fig. 3's step sizes that it takes, unless `steps` gives others."""
    taken = plugins.parameters(plugins.find("rules", rule))
    given = {name: size for name, size in (settings.step_sizes() | steps).items() if name in taken}
    return settings.agent(rule, given, **changes)


def _agents(settings: Settings) -> dict[str, Agent]:
    large = settings.large_beta_v, settings.beta_w
    our_span = {"projection": settings.our_projection}
    linear = settings.step_sizes(linear=True)
    return {
        "linear_greedy_gq": _agent(settings, "greedy_gq", settings.linear(), **linear),
        **{name: _agent(settings, *rule) for name, rule in SWEPT.items()},
        **{rule: _agent(settings, rule, {}) for rule in ABLATIONS},
        "greedy_gq_large_beta": _agent(settings, "greedy_gq", {}, beta=large),
        "flipped_h_large_beta": _agent(settings, "flipped_h", {}, beta=large),
        "nearest": _agent(settings, settings.nearest_rule, {}),
        "nearest_large_beta": _agent(settings, settings.nearest_rule, {}, beta=large),
        "ours": _agent(settings, "greedy_gq", our_span, alpha=settings.our_alpha),
    }


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    """Curves by `algorithm`, and with the prefix `sweep_` by `rule` and `alpha`."""
    agents = _agents(settings)
    names = {"algorithm": (list(agents), "algorithm")}
    data = settings.trained(
        list(agents.values()), seeds, names, ["saturation"], settings.trace_every
    )

    swept = [_agent(settings, *rule, alpha=a) for rule in SWEPT.values() for a in settings.alphas]
    grid: dict[str, Any] = {
        "rule": (list(SWEPT), "update rule"),
        "alpha": (settings.alphas, "step size α"),
    }
    sweep = settings.trained(swept, seeds, grid)
    for name in ("episode_return", "diverged", "final_weights"):
        data[f"sweep_{name}"] = sweep[name]
    return _thinned(data, settings.episodes_per_point)


def _thinned(data: xr.Dataset, width: int) -> xr.Dataset:
    """Means over blocks of episodes, each labelled with its last."""
    firsts = np.arange(0, data.sizes["episode"], width)
    ends = np.minimum(firsts + width, data.sizes["episode"])
    thinned = data.isel(episode=ends - 1)
    for name, curves in data.items():
        if "episode" in curves.dims:
            thinned[name].values[:] = np.add.reduceat(curves.values, firsts, -1) / (ends - firsts)
    return thinned
