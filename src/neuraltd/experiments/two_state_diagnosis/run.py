"""Algorithm 1 with terms removed, four update rules over a range of α, and a variant of ours."""

from typing import Any

import xarray as xr

from neuraltd.engine.greedy_gq import Projection
from neuraltd.seeds import Seeds
from neuraltd.settings import Count, Positive, Rate, Values, ours, tuned
from neuraltd.tasks.two_state import SHORT_PROBE, PaperMethods, as_dataset
from neuraltd.tasks.two_state_training import Agent, train

PROBE = SHORT_PROBE | {"beta_v": 0.1, "beta_w": 0.05, "alphas": [0.01], "episodes_per_point": 1}

RULES: dict[str, dict[str, Any]] = {
    "td": {"beta_v": 0.0, "beta_w": 0.0},
    "greedy_gq": {},
    "per_layer": {"projection": "layer"},
    "maei": {"projection": "global", "cross_block": True},
}
REMOVALS = {
    "no_h": ["h"],
    "no_hidden_correction": ["hidden_correction"],
    "no_output_correction": ["output_correction"],
    "no_h_or_hidden_correction": ["h", "hidden_correction"],
    "no_h_or_output_correction": ["h", "output_correction"],
}


class Settings(PaperMethods):
    """The diagnosis of Fig. 3."""

    alphas: Values[Positive] = ours("α of both layers, in the sweep")
    large_beta_v: Rate = ours("the β_v that is set against Fig. 3's when h has its sign flipped")
    our_projection: Projection = tuned("the span of φᵀg in our variant")
    our_alpha: Rate = tuned("α of both layers in our variant")
    trace_every: Count = ours("steps between measurements of saturation")
    episodes_per_point: Count = ours("episodes averaged into one stored point of a curve")


def _methods(settings: Settings) -> dict[str, Agent]:
    alpha, greedy_gq = settings.our_alpha, settings.greedy_gq
    return {
        **settings.paper_methods(),
        "ours": greedy_gq(projection=settings.our_projection, alpha_v=alpha, alpha_w=alpha),
        **{name: greedy_gq(**dict.fromkeys(terms, 0.0)) for name, terms in REMOVALS.items()},
        "flipped_h": greedy_gq(h=-1.0),
        "flipped_h_large_beta": greedy_gq(h=-1.0, beta_v=settings.large_beta_v),
    }


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    """Curves by `method`, and with the prefix `sweep_` by `rule` and `alpha`."""
    methods, training = _methods(settings), settings.training()
    runs = train(list(methods.values()), training, seeds, settings.trace_every)
    data = as_dataset(runs, seeds, {"method": (list(methods), "method")}, terms=["saturation"])

    agents = [
        settings.greedy_gq(alpha_v=alpha, alpha_w=alpha, **changes)
        for changes in RULES.values()
        for alpha in settings.alphas
    ]
    grid: dict[str, Any] = {
        "rule": (list(RULES), "update rule"),
        "alpha": (settings.alphas, "step size α"),
    }
    sweep = as_dataset(train(agents, training, seeds), seeds, grid)
    data.update({f"sweep_{name}": values for name, values in sweep.items()})
    return _thinned(data, settings.episodes_per_point)


def _thinned(data: xr.Dataset, width: int) -> xr.Dataset:
    """Means over blocks of episodes, each labelled with its last. NaN spreads to its block."""
    blocks = [slice(first, first + width) for first in range(0, data.sizes["episode"], width)]
    thinned = data.isel(episode=[min(block.stop, data.sizes["episode"]) - 1 for block in blocks])
    for name, curves in data.items():
        if "episode" in curves.dims:
            for point, block in enumerate(blocks):
                thinned[name].values[..., point] = curves.values[..., block].mean(axis=-1)
    return thinned


def megabytes(settings: Settings) -> float:
    """One seed's arrays."""
    sweep = settings.megabytes(len(RULES) * len(settings.alphas))
    return sweep + settings.megabytes(len(_methods(settings)), traced=True)
