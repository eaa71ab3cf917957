"""Our hypotheses about Algorithm 1 on the two-state model, and two programs that solve it.

The hypotheses came from pilot runs, and are judged here on other seeds.
"""

from collections.abc import Iterator
from functools import partial

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuraltd.analysis.claims import above, below, claim, pick, summary
from neuraltd.analysis.declarations import LEE_ANDERSON, figure
from neuraltd.analysis.figures import (
    MAGENTA,
    colour,
    curve,
    label,
    panels,
    shared_legend,
    with_diverged,
)
from neuraltd.analysis.numbers import difference, number, percent
from neuraltd.analysis.statistics import Estimate, band, by_seed, mean, proportion
from neuraltd.analysis.two_state import (
    CHANCE,
    LATE_RETURN,
    OPTIMUM,
    RETURN_AXIS,
    SOLVED,
    SOLVED_REASON,
    WORST,
    area,
    gain,
    late,
    late_score,
    learning_curve,
    mark_levels,
    mean_late_score,
)
from neuraltd.storage import settings_of

TITLE = "What holds Algorithm 1 back on the two-state model"
PAPER = LEE_ANDERSON

PAPERS_METHODS = ("linear_greedy_gq", "td", "greedy_gq")
CHANGES = {
    "greedy_gq": "All terms",
    "no_h": "No h",
    "no_hidden_correction": "No hidden γφ′(φᵀg)",
    "no_output_correction": "No output γφ′(φᵀg)",
    "no_h_or_hidden_correction": "No h, no hidden γφ′(φᵀg)",
    "no_h_or_output_correction": "No h, no output γφ′(φᵀg)",
    "flipped_h": "Sign of h flipped",
    "td": "TD, with no correction",
}
SATURATION_LINES = {"greedy_gq": "-", "no_h": "--", "no_output_correction": "-.", "td": "-"}
SWEPT_LINES = {"td": "s-", "greedy_gq": "o-", "per_layer": "^--", "maei": "D-"}
FINAL_AXIS = f"Final {RETURN_AXIS.lower()}"
DIRECTION = "The hypothesis names a direction, and no size."
OURS, NEAREST, SWEEP = ("our_projection", "our_alpha"), ("nearest_rule",), ("alphas",)
FAILURES = ("two_state.greedy_gq_reaches_optimum", "two_state.greedy_gq_is_best")


def _colour(name: str) -> tuple[float, float, float]:
    return colour(name if name in ("td", "maei") else "greedy_gq")


def _label(name: str) -> str:
    return f"{label('greedy_gq')}, φᵀg per layer" if name == "per_layer" else label(name)


def _difference(values: xr.DataArray, diverged: xr.DataArray, **pair: list[str]) -> Estimate:
    """The first of a pair of conditions minus the second, seed by seed."""
    first, second = values.sel(pair).transpose(*pair, "seed")
    return mean(first.values - second.values, diverged=diverged.sel(pair))


@figure(
    "The step size",
    shows="The final return of four update rules as α varies, with 95% bands. The vertical line "
    "marks the paper's α. Greedy-GQ takes the inner product φᵀg for each hidden unit unless its "
    "label says otherwise. Maei's form takes one over all weights and keeps every second "
    "derivative.",
    alt="A line chart of final return against step size on a logarithmic axis, with a line for "
    "each of four update rules.",
    explains=(
        *FAILURES,
        "two_state.td_misses_optimum",
    ),
)
def two_state_step_sizes(data: xr.Dataset) -> Figure:
    drawing, ((axes,),) = panels(height=2.6)
    papers = settings_of(data)["alpha_v"]
    for rule, line in SWEPT_LINES.items():
        stated, swept = data.sel(algorithm=rule), data.sel(rule=rule)
        first = late_score(stated).reset_coords(drop=True).expand_dims(alpha=[papers])
        rest = late_score(swept, "sweep_").reset_coords(drop=True)
        finals = xr.concat([first, rest], "alpha").sortby("alpha")
        middle, low, high = band(finals)
        name = with_diverged(_label(rule), swept.sweep_diverged)
        axes.plot(finals.alpha, middle, line, color=_colour(rule), label=name)
        axes.fill_between(finals.alpha, low, high, color=_colour(rule), alpha=0.2, lw=0)
    axes.axvline(papers, color="0.35", linewidth=0.8)
    mark_levels(axes)
    axes.set(xscale="log", xlabel="α of both layers", ylabel=FINAL_AXIS)
    shared_legend(drawing)
    return drawing


def _changed_terms(axes: Axes, data: xr.Dataset) -> None:
    names = []
    for row, (name, words) in enumerate(CHANGES.items()):
        runs = data.sel(algorithm=name)
        middle, low, high = band(by_seed(late_score(runs))[:, None])[:, 0]
        axes.plot([low, high], [row, row], color=_colour(name), label=f"_{words}, interval")
        axes.plot(middle, row, "o", color=_colour(name), label=f"_{words}")
        names.append(with_diverged(words, runs.diverged).replace(" (", "\n("))
    for level in (CHANCE, OPTIMUM):
        axes.axvline(level, color="0.35", linestyle=":", linewidth=0.8)
    axes.set_yticks(range(len(names)), names)
    axes.set(title="(a) Terms changed", xlabel=FINAL_AXIS)
    axes.set(xlim=(WORST - 3, OPTIMUM + 3), ylim=(len(names) - 0.5, -0.5))


@figure(
    "Algorithm 1, taken apart",
    shows="The correction has two terms: γφ′(φᵀg) in each layer, and h, which holds the second "
    "derivatives of Q. (a) The final return at the paper's step sizes when terms are removed or h "
    "is negated. (b) The share of hidden units whose output is close to ±1, where they stop "
    "learning. Means over the same seeds, with 95% intervals.",
    alt="A dot chart of final return for eight changes to the correction, and a line chart of the "
    "share of saturated hidden units against episode.",
    explains=(
        *FAILURES,
        "beta_grid.large_beta_v_is_better",
        "correction_trace.return_jumps_as_error_falls",
        "correction_trace.hidden_correction_is_large",
    ),
)
def two_state_diagnosis(data: xr.Dataset) -> Figure:
    drawing, ((changed, saturated),) = panels(1, 2)
    _changed_terms(changed, data)
    for name, line in SATURATION_LINES.items():
        runs = data.sel(algorithm=name)
        words = with_diverged(CHANGES[name], runs.diverged)
        curve(saturated, data.episode, runs.saturation, color=_colour(name), ls=line, label=words)
    saturated.set(title="(b) Saturation", xlabel="Episode", ylabel="Share of hidden units")
    shared_legend(drawing, columns=4)
    return drawing


@figure(
    "Two programs near Algorithm 1",
    shows="The paper's three methods, as in its Fig. 3, beside two neighbours of Algorithm 1. The "
    "nearest program keeps the paper's settings and changes the rule; it was found by search, and "
    "says nothing of the authors' code. Our variant keeps every term, with the span of φᵀg and the "
    "step size tuned on other seeds.",
    alt="A line chart of return against episode for the paper's three methods, the nearest "
    "program and our variant.",
    explains=FAILURES,
)
def two_state_neighbours(data: xr.Dataset) -> Figure:
    drawing, ((axes,),) = panels(height=2.6)
    for name in PAPERS_METHODS:
        learning_curve(axes, data.sel(algorithm=name), label(name), color=colour(name))
    settings = settings_of(data)
    nearest = f"Nearest program: {label(settings['nearest_rule'])}"
    learning_curve(axes, data.sel(algorithm="nearest"), nearest, color=MAGENTA)
    span = {"unit": "φᵀg per unit", "layer": "φᵀg per layer", "global": "one φᵀg"}
    ours = f"Our variant: {span[settings['our_projection']]}, α = {settings['our_alpha']:g}"
    learning_curve(axes, data.sel(algorithm="ours"), ours, color=colour("ours"), linestyle="--")
    mark_levels(axes)
    axes.set(xlabel="Episode", ylabel=RETURN_AXIS)
    shared_legend(drawing)
    return drawing


hypothesis = partial(claim, ours=True, floor=3, plain=gain, reason=DIRECTION, threshold=above(0))
reaches_optimum = partial(
    hypothesis, statistic=LATE_RETURN, threshold=above(SOLVED), reason=SOLVED_REASON, plain=number
)


@hypothesis(
    "The paper's step size is too small for Greedy-GQ, however φᵀg is taken.",
    statistic=f"{LATE_RETURN} at α = 0.03, minus that at the paper's α",
    threshold=above((OPTIMUM - CHANCE) / 2),
    reason="The step size should account for over half of the way from chance to the optimum.",
    choice="the span of φᵀg",
    figure="two_state_step_sizes",
    ignores=OURS + NEAREST,
)
def step_is_too_small(data: xr.Dataset) -> Iterator[Estimate]:
    spans = {"greedy_gq": "φᵀg per unit", "per_layer": "φᵀg per layer", "maei": label("maei")}
    for rule, words in spans.items():
        large, small = pick(data, rule=rule, alpha=0.03), pick(data, algorithm=rule)
        lead = late_score(large, "sweep_").values - late_score(small).values
        yield mean(lead, diverged=[large.sweep_diverged, small.diverged]).named(words)


@reaches_optimum(
    "TD is slow rather than unstable here: with α = 0.01 it reaches the optimum.",
    figure="two_state_step_sizes",
    ignores=OURS + NEAREST,
)
def td_needs_a_larger_step(data: xr.Dataset) -> Estimate:
    return mean_late_score(pick(data, rule="td", alpha=0.01), "sweep_")


@hypothesis(
    "Maei's form beats TD at α = 0.001.",
    statistic=f"difference in {LATE_RETURN}",
    figure="two_state_step_sizes",
    ignores=OURS + NEAREST,
)
def maei_beats_td(data: xr.Dataset) -> Estimate:
    runs = pick(data, alpha=0.001)
    return _difference(late_score(runs, "sweep_"), runs.sweep_diverged, rule=["maei", "td"])


@hypothesis(
    "Taken per hidden unit, the term h drives the hidden units into saturation.",
    statistic="share of saturated hidden units late in training, with h minus without",
    floor=0.05,
    plain=lambda share: difference("percentage points")(100 * share),
    ignores=OURS + NEAREST + SWEEP,
)
def h_saturates_hidden_units(data: xr.Dataset) -> Iterator[Estimate]:
    saturated = partial(_difference, late(data.saturation), data.diverged)
    yield saturated(algorithm=["greedy_gq", "no_h"]).named("h")
    other = saturated(algorithm=["greedy_gq", "no_output_correction"])
    yield other.as_control("the output layer's correction in place of h")


@reaches_optimum(
    "Without h and the output layer's correction, Algorithm 1 reaches the optimum.",
    ignores=OURS + NEAREST + SWEEP,
)
def removing_two_terms_suffices(data: xr.Dataset) -> Iterator[Estimate]:
    yield mean_late_score(data.sel(algorithm="no_h_or_output_correction")).named("both removed")
    for name in ("no_h", "no_output_correction", "greedy_gq"):
        yield mean_late_score(data.sel(algorithm=name)).as_control(CHANGES[name].lower())


@hypothesis(
    "Algorithm 1 does not learn at the large β_v that Figs. 4 and 5 favour.",
    statistic=LATE_RETURN,
    threshold=below((CHANCE + OPTIMUM) / 2),
    reason="It should end nearer to chance than to the optimum.",
    plain=number,
    ignores=OURS + NEAREST + SWEEP,
)
def large_beta_does_not_learn(data: xr.Dataset) -> Estimate:
    return mean_late_score(data.sel(algorithm="greedy_gq_large_beta"))


@hypothesis(
    "With the sign of h flipped, a large β_v beats a small one, as in the paper's Fig. 4.",
    statistic="difference in area under the curve, as mean return per 100 steps",
    reason=f"{DIRECTION} The printed sign is the correct one, and this says nothing of the "
    "authors' code, which we have not seen.",
    ignores=OURS + NEAREST + SWEEP,
)
def flipped_h_favours_large_beta(data: xr.Dataset) -> Estimate:
    return _difference(area(data), data.diverged, algorithm=["flipped_h_large_beta", "flipped_h"])


@reaches_optimum(
    "A program near Algorithm 1, found by search, reaches the optimum at Fig. 3's own settings.",
    figure="two_state_neighbours",
    ignores=OURS + SWEEP,
)
def nearest_program_gives_fig_3(data: xr.Dataset) -> Iterator[Estimate]:
    yield mean_late_score(data.sel(algorithm="nearest")).named("the β of Fig. 3")
    large = mean_late_score(data.sel(algorithm="nearest_large_beta"))
    yield large.as_control("a large β_v, as Figs. 4 and 5 favour")


@hypothesis(
    "Our variant of Algorithm 1, with every correction term kept, solves the two-state model.",
    statistic=f"share of runs whose {LATE_RETURN} is above 195",
    threshold=above(0.95),
    reason=f"A dependable method should succeed in 19 runs of 20. {SOLVED_REASON}",
    floor=0.05,
    plain=percent,
    figure="two_state_neighbours",
    ignores=NEAREST + SWEEP,
)
def our_variant_solves_it(data: xr.Dataset) -> Iterator[Estimate]:
    for name in ("ours", *PAPERS_METHODS):
        runs = data.sel(algorithm=name)
        share = proportion(late_score(runs) > SOLVED, diverged=runs.diverged)
        yield share.named("our variant") if name == "ours" else share.as_control(label(name))


@summary(f"{LATE_RETURN} at the paper's α", floor=3, figure="two_state_step_sizes")
def at_the_papers_step(data: xr.Dataset) -> Iterator[Estimate]:
    for rule in SWEPT_LINES:
        yield mean_late_score(data.sel(algorithm=rule)).named(_label(rule))
