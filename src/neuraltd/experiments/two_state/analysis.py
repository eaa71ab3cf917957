"""Fig. 3 of Lee & Anderson, and their claims about the three methods."""

from collections.abc import Iterator

import xarray as xr
from matplotlib.figure import Figure

from neuraltd.analysis.claims import above, below, claim
from neuraltd.analysis.declarations import LEE_ANDERSON, figure
from neuraltd.analysis.figures import colour, label, panels
from neuraltd.analysis.statistics import Estimate
from neuraltd.analysis.two_state import (
    LATE_RETURN,
    RETURN_AXIS,
    SOLVED,
    SOLVED_REASON,
    describe_weights,
    learning_curve,
    mark_levels,
    mean_late_score,
)
from neuraltd.storage import settings_of

TITLE = "The two-state model"
PAPER = LEE_ANDERSON

METHODS = ("linear_greedy_gq", "td", "greedy_gq")
WIDTHS = {"": "initial_weights", "_wide": "wide_initial_weights"}
CONTROLS = {  # the method whose control it is, its colour, its name and its line
    "tabular_greedy_gq": ("linear_greedy_gq", "linear_greedy_gq", "Linear, tabular features", "--"),
    "td_large_step": ("td", "td", "TD, α = {large_step:g}", "--"),
    "td_centred_inputs": ("td", "td", "TD, inputs ±1", "-."),
    "maei_large_step": ("greedy_gq", "maei", "Maei's form, α = {large_step:g}", "-"),
}


@figure(
    "Three methods on the two-state model",
    original="Fig. 3",
    says="Nonlinear Greedy-GQ finds the optimal policy. Linear Greedy-GQ and TD do not.",
    shows="Mean return with its 95% band, as a moving average over a fifteenth of the run. The "
    "first two panels differ only in the initial weights, which the paper does not state. The "
    "third holds controls, each of which departs from the paper's settings as its label says.",
)
def two_state(data: xr.Dataset) -> Figure:
    settings, present = settings_of(data), set(data.method.values)
    drawing, ((*by_width, controls),) = panels(1, 3, height=4.0, sharex=True, sharey=True)
    for axes, (suffix, setting) in zip(by_width, WIDTHS.items(), strict=True):
        words = describe_weights(settings[setting])
        axes.set_title(words[0].upper() + words[1:])
        for method in METHODS:
            if method + suffix in present:
                runs = data.sel({"method": method + suffix})
                learning_curve(axes, runs, label(method), color=colour(method))
    controls.set_title("Controls")
    for control, (_, family, name, line) in CONTROLS.items():
        if control in present:
            runs = data.sel({"method": control})
            learning_curve(controls, runs, name.format(**settings), color=colour(family), ls=line)
    for axes in drawing.axes:
        mark_levels(axes)
        axes.set_xlabel("Episode")
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17))
    by_width[0].set_ylabel(RETURN_AXIS)
    return drawing


def _late_scores(data: xr.Dataset, method: str) -> Iterator[Estimate]:
    settings, present = settings_of(data), set(data.method.values)
    for suffix, setting in WIDTHS.items():
        if method + suffix in present:
            estimate = mean_late_score(data.sel({"method": method + suffix}))
            yield estimate.named(describe_weights(settings[setting]))
    for control, (owner, _, name, _) in CONTROLS.items():
        if owner == method and control in present:
            yield mean_late_score(data.sel({"method": control})).as_control(name.format(**settings))


@claim(
    "Linear Greedy-GQ misses the two-state optimum.",
    statistic=LATE_RETURN,
    threshold=below(SOLVED),
    reason=SOLVED_REASON,
    floor=3,
    choice="initial weights",
)
def linear_misses_optimum(data: xr.Dataset) -> Iterator[Estimate]:
    return _late_scores(data, "linear_greedy_gq")


@claim(
    "TD with a network misses the two-state optimum.",
    statistic=LATE_RETURN,
    threshold=below(SOLVED),
    reason=SOLVED_REASON,
    floor=3,
    choice="initial weights",
)
def td_misses_optimum(data: xr.Dataset) -> Iterator[Estimate]:
    return _late_scores(data, "td")


@claim(
    "Nonlinear Greedy-GQ reaches the two-state optimum.",
    statistic=LATE_RETURN,
    threshold=above(SOLVED),
    reason=SOLVED_REASON,
    floor=3,
    choice="initial weights",
)
def greedy_gq_reaches_optimum(data: xr.Dataset) -> Iterator[Estimate]:
    return _late_scores(data, "greedy_gq")
