"""Our hypotheses about Algorithm 1 on the two-state model, and our variant of it.

The hypotheses came from pilot runs, and are judged here on other seeds.
"""

from collections.abc import Iterator
from functools import partial

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuraltd.analysis.claims import above, claim, summary
from neuraltd.analysis.declarations import LEE_ANDERSON, figure
from neuraltd.analysis.figures import colour, curve, label, panels, with_diverged
from neuraltd.analysis.statistics import Estimate, band, by_seed, mean, proportion
from neuraltd.analysis.two_state import (
    CHANCE,
    LATE_RETURN,
    OPTIMUM,
    RETURN_AXIS,
    SOLVED,
    SOLVED_REASON,
    WORST,
    counted,
    late,
    late_score,
    learning_curve,
    mark_levels,
    mean_late_score,
    scores,
)
from neuraltd.storage import settings_of

TITLE = "What holds Algorithm 1 back on the two-state model"
PAPER = LEE_ANDERSON

PAPERS_METHODS = ("linear_greedy_gq", "td", "greedy_gq")
VARIANTS = {
    "greedy_gq": "All terms",
    "no_h": "No h",
    "no_hidden_correction": "No hidden γφ′(φᵀg)",
    "no_output_correction": "No output γφ′(φᵀg)",
    "no_h_or_hidden_correction": "No h, no hidden γφ′(φᵀg)",
    "no_h_or_output_correction": "No h, no output γφ′(φᵀg)",
    "flipped_h": "Sign of h flipped",
    "td": "None (TD)",
}
SATURATION_LINES = {"greedy_gq": "-", "no_h": "--", "no_output_correction": "-.", "td": "-"}
RULES = {
    "td": (label("td"), colour("td"), "s-"),
    "greedy_gq": (label("greedy_gq"), colour("greedy_gq"), "o-"),
    "per_layer": ("Greedy-GQ, φᵀg per layer", colour("greedy_gq"), "^--"),
    "maei": (label("maei"), colour("maei"), "D-"),
}
DIRECTION = "The hypothesis names a direction, and no size."


def _colour(method: str) -> tuple[float, float, float]:
    return colour("td" if method == "td" else "greedy_gq")


def _saturation(runs: xr.Dataset) -> xr.DataArray:
    """An overflowed network counts as wholly saturated."""
    return runs.saturation.fillna(1.0)


def _removals(axes: Axes, data: xr.Dataset) -> None:
    names = []
    for row, (method, name) in enumerate(VARIANTS.items()):
        runs = data.sel({"method": method})
        middle, low, high = band(by_seed(late_score(runs))[:, None])[:, 0]
        axes.plot([low, high], [row, row], color=_colour(method))
        axes.plot(middle, row, "o", color=_colour(method), markersize=4)
        names.append(counted(name, runs.diverged))
    for level in (CHANCE, OPTIMUM):
        axes.axvline(level, color="0.35", linestyle=":", linewidth=1)
    axes.set_yticks(range(len(names)), names)
    axes.set(title="(a) Correction terms changed", xlabel=f"Final {RETURN_AXIS.lower()}")
    axes.set(xlim=(WORST - 3, OPTIMUM + 3), ylim=(len(names) - 0.5, -0.5))


def _saturations(axes: Axes, data: xr.Dataset) -> None:
    for method, line in SATURATION_LINES.items():
        runs = data.sel({"method": method})
        name = with_diverged(VARIANTS[method], runs.diverged)
        curve(axes, data.episode, _saturation(runs), color=_colour(method), ls=line, label=name)
    axes.set(title="(b) Saturation", xlabel="Episode", ylabel="Share of hidden units saturated")
    axes.legend(fontsize="small", loc="center right")


def _sweep(axes: Axes, data: xr.Dataset) -> None:
    for rule, (name, shade, line) in RULES.items():
        runs = data.sel(rule=rule).sortby("alpha")
        middle, low, high = band(late_score(runs, "sweep_"))
        name = with_diverged(name, runs.sweep_diverged)
        axes.plot(runs.alpha, middle, line, color=shade, markersize=4, label=name)
        axes.fill_between(runs.alpha, low, high, color=shade, alpha=0.2, lw=0)
    mark_levels(axes)
    axes.set(xscale="log", xlabel="α of both layers", ylabel=f"Final {RETURN_AXIS.lower()}")
    axes.set_title("(c) Step size")
    axes.legend(fontsize="x-small", loc="lower right")


def _ours(axes: Axes, data: xr.Dataset) -> None:
    for method in (*PAPERS_METHODS, "ours"):
        learning_curve(axes, data.sel({"method": method}), label(method), color=colour(method))
    mark_levels(axes)
    settings = settings_of(data)
    span = {"unit": "φᵀg per unit", "layer": "φᵀg per layer", "global": "global φᵀg"}
    title = f"(d) Ours: {span[settings['our_projection']]}, α = {settings['our_alpha']:g}"
    axes.set(title=title, xlabel="Episode", ylabel=RETURN_AXIS)
    axes.legend(fontsize="small", columnspacing=1, loc="lower left", ncols=2)


@figure(
    "Algorithm 1, taken apart",
    shows="(a) The final return at the paper's step sizes when terms are removed or h is negated. "
    "(b) The share of hidden units whose output is close to ±1, where they stop learning. "
    "(c) The final return of four update rules as α varies. (d) Our variant, tuned on other "
    "seeds, beside the paper's methods. Means over the same seeds, with 95% intervals.",
    explains=(
        "two_state.greedy_gq_reaches_optimum",
        "two_state.td_misses_optimum",
        "beta_grid.large_beta_v_is_better",
    ),
)
def two_state_diagnosis(data: xr.Dataset) -> Figure:
    drawing, grid = panels(2, 2, height=3.4)
    for draw, axes in zip((_removals, _saturations, _sweep, _ours), grid.flat, strict=True):
        draw(axes, data)
    return drawing


def _difference(values: xr.DataArray, diverged: xr.DataArray, **pair: list[str]) -> Estimate:
    """The first of a pair of conditions minus the second, seed by seed."""
    first, second = values.sel(pair).transpose(*pair, "seed")
    return mean(first.values - second.values, diverged=diverged.sel(pair))


@claim(
    "The per-unit h term drives hidden units into saturation.",
    statistic="share of saturated hidden units late in training, with h minus without",
    threshold=above(0),
    reason=DIRECTION,
    floor=0.05,
    ours=True,
)
def h_saturates_hidden_units(data: xr.Dataset) -> Iterator[Estimate]:
    difference = partial(_difference, late(_saturation(data)), data.diverged)
    yield difference(method=["greedy_gq", "no_h"]).named("h")
    other = difference(method=["greedy_gq", "no_output_correction"])
    yield other.as_control("the same for the output layer's correction")


@claim(
    "Without h and the output layer's correction, Algorithm 1 reaches the optimum.",
    statistic=LATE_RETURN,
    threshold=above(SOLVED),
    reason=SOLVED_REASON,
    floor=3,
    ours=True,
)
def removing_two_terms_suffices(data: xr.Dataset) -> Iterator[Estimate]:
    yield mean_late_score(data.sel({"method": "no_h_or_output_correction"})).named("both removed")
    for method in ("no_h", "no_output_correction", "greedy_gq"):
        yield mean_late_score(data.sel({"method": method})).as_control(VARIANTS[method])


@claim(
    "TD is slow rather than unstable here: with α = 0.01 it reaches the optimum.",
    statistic=LATE_RETURN,
    threshold=above(SOLVED),
    reason=SOLVED_REASON,
    floor=3,
    tuned="α",
    ours=True,
)
def td_needs_a_larger_step(data: xr.Dataset) -> Estimate:
    return mean_late_score(data.sel(rule="td", alpha=0.01), "sweep_")


@claim(
    "Maei's global form beats TD at α = 0.001.",
    statistic=f"difference in {LATE_RETURN}",
    threshold=above(0),
    reason=DIRECTION,
    floor=3,
    tuned="α",
    ours=True,
)
def maei_beats_td(data: xr.Dataset) -> Estimate:
    runs = data.sel(alpha=0.001)
    return _difference(late_score(runs, "sweep_"), runs.sweep_diverged, rule=["maei", "td"])


@claim(
    "With the sign of h flipped, a large β_v beats a small one, as in the paper's Fig. 4.",
    statistic="difference in area under the curve, as mean return per 100 steps",
    threshold=above(0),
    reason=f"{DIRECTION} The printed sign is the correct one, and this says nothing of the "
    "authors' code, which we have not seen.",
    floor=3,
    ours=True,
)
def flipped_h_favours_large_beta(data: xr.Dataset) -> Estimate:
    areas = scores(data).mean("episode").where(~data.diverged, WORST)
    return _difference(areas, data.diverged, method=["flipped_h_large_beta", "flipped_h"])


@claim(
    "Our variant of Algorithm 1, with every correction term kept, solves the two-state model.",
    statistic=f"share of runs whose {LATE_RETURN} is above 195",
    threshold=above(0.95),
    reason=f"A dependable method should succeed in 19 runs of 20. {SOLVED_REASON}",
    floor=0.05,
    tuned="our_projection and our_alpha",
    ours=True,
)
def our_variant_solves_it(data: xr.Dataset) -> Iterator[Estimate]:
    for method in ("ours", *PAPERS_METHODS):
        runs = data.sel({"method": method})
        share = proportion(late_score(runs) > SOLVED, diverged=runs.diverged)
        yield share.named(label(method)) if method == "ours" else share.as_control(label(method))


@summary(f"{LATE_RETURN}, over the whole sweep of α", floor=2)
def mean_over_sweep(data: xr.Dataset) -> Estimate:
    return mean(late_score(data, "sweep_").mean(["rule", "alpha"]), diverged=data.sweep_diverged)
