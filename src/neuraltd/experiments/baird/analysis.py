"""Is approximate Newton's convergence on Baird's star quadratic, and is its limit the true V?"""

from collections.abc import Iterator
from itertools import cycle, product

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuraltd.analysis import evaluation as td
from neuraltd.analysis import figures
from neuraltd.analysis.claims import above, below, claim
from neuraltd.analysis.declarations import GOTTWALD, figure
from neuraltd.analysis.statistics import Estimate, median

TITLE = "Convergence on Baird's star"
PAPER = GOTTWALD

PAPER_REGULARISER = 1e-5
LOSSES = {"sampled": "sampled loss", "expected": "expected residual"}
CONTROL_COLOURS = (figures.GREY, figures.BLACK, figures.GREEN, figures.PURPLE)
SMALLEST_DRAWN = 1e-12
APPROACH = 8  # the last distances that are drawn against each other


def orders(data: xr.Dataset) -> xr.DataArray:
    """Each run's order of convergence; a run without one ranks last, at 0."""
    return td.of_each_run(td.order, data.distance).fillna(0.0)


def relative_errors(data: xr.Dataset) -> xr.DataArray:
    """Each run's largest error over the states, as a share of the largest exact value."""
    errors = abs(data.value - data.exact_value).max("state", skipna=False)
    return errors / abs(data.exact_value).max()


def _named(regulariser: float) -> str:
    return f"c = {regulariser:g}" if regulariser else "c = 0 (pseudo-inverse)"


def _paper_then_controls(data: xr.Dataset, scores: xr.DataArray) -> Iterator[Estimate]:
    """Where the settings leave out the paper's loss or c, the first listed stands in."""

    def estimate(loss: str, regulariser: float) -> Estimate:
        at = {"loss": loss, "regulariser": regulariser}
        result = median(scores.sel(at), diverged=data.diverged.sel(at))
        return result.named(f"{LOSSES[loss]}, {_named(regulariser)}")

    losses = sorted(data.loss.values, key=lambda loss: loss != "sampled")
    regularisers = sorted(data.regulariser.values, key=lambda c: c != PAPER_REGULARISER)
    deciding, *controls = (estimate(*condition) for condition in product(losses, regularisers))
    yield deciding
    yield from (control.as_control(control.label) for control in controls)


@claim(
    "Approximate Newton converges locally quadratically on Baird's star.",
    statistic="median order of convergence over the last steps above round-off",
    threshold=above(1.5),
    reason="Half-way between linear (1) and quadratic (2). A run that does not converge counts "
    "as 0. The paper's regulariser and sampled loss decide.",
    floor=0.25,
)
def converges_quadratically(data: xr.Dataset) -> Iterator[Estimate]:
    return _paper_then_controls(data, orders(data))


@claim(
    "The limit of approximate Newton on Baird's star is the true value function.",
    statistic="median log10 of the largest error, relative to the largest exact value",
    threshold=below(-2),
    reason="An error under 1% of the values would not show in a plot, and leaves room for the "
    "noise of a finite roll-out. The paper's regulariser and sampled loss decide.",
    floor=0.5,
)
def limit_is_true_value(data: xr.Dataset) -> Iterator[Estimate]:
    return _paper_then_controls(data, td.log10(relative_errors(data).clip(min=SMALLEST_DRAWN)))


def _draw_approach(axes: Axes, data: xr.Dataset, colours: list) -> None:
    for regulariser, colour in zip(data.regulariser.values, colours, strict=True):
        runs = data.sel(regulariser=regulariser)
        for distances in runs.distance.transpose("seed", "iteration").values:
            last = td.reliable(distances)[-APPROACH:]
            axes.plot(last[:-1], last[1:], ".-", color=colour, linewidth=0.5, alpha=0.6)
        name = figures.with_diverged(_named(regulariser), runs.diverged)
        axes.plot([], [], color=colour, label=name)
    ends = np.array([td.ROUND_OFF, 100.0])
    axes.plot(ends, ends, ":", color="0.35", linewidth=1, label="Slope 1: linear")
    axes.plot(ends, ends**2, "--", color="0.35", linewidth=1, label="Slope 2: quadratic")
    axes.set(xlim=ends, ylim=ends, xscale="log", yscale="log")
    axes.set(xlabel="‖W − W*‖ before a step", ylabel="‖W − W*‖ after it")


def _draw_distances(axes: Axes, data: xr.Dataset, colours: list) -> None:
    for regulariser, colour in zip(data.regulariser.values, colours, strict=True):
        distance = data.distance.sel(regulariser=regulariser).transpose("iteration", "seed")
        shown = distance.where(distance > SMALLEST_DRAWN)
        axes.plot(data.iteration + 1, shown, color=colour, linewidth=0.6, alpha=0.6)
    td.log_errors(axes, highest=1e6)
    axes.set(xscale="log", xlim=(1, data.iteration.size), xlabel="Iteration + 1")
    axes.set_ylabel("‖W − W*‖")


@figure(
    "Distance to the limit, order of convergence and error of the limit",
    original="Fig. 1a",
    says="The weights approach their limit at a quadratic rate, and the limit is the true value "
    "function.",
    shows="Above, under the first loss listed: every run's distance from its last iterate, and "
    "its last steps above round-off, whose slope is the order. Below: each seed's measured order "
    "(0 if it did not converge) and error against the exact values, with bars at the medians. The "
    "paper's regulariser is in colour. The flat bands are round-off, and errors below 1e-12 are "
    "drawn at that level.",
)
def baird(data: xr.Dataset) -> Figure:
    drawing, ((every, approach), (order, error)) = figures.panels(2, 2)
    others, regularisers = cycle(CONTROL_COLOURS), data.regulariser.values
    paper = figures.colour("newton_full")
    colours = [paper if c == PAPER_REGULARISER else next(others) for c in regularisers]
    _draw_distances(every, data.isel(loss=0), colours)
    _draw_approach(approach, data.isel(loss=0), colours)
    for axes, title in ((every, "Every run"), (approach, "The final approach")):
        axes.set_title(f"{title}, {LOSSES[data.loss.values[0]]}")

    errors = relative_errors(data).clip(min=SMALLEST_DRAWN)
    for axes, scores in ((order, orders(data)), (error, errors)):
        places = np.arange(data.loss.size * len(colours)).reshape(data.loss.size, -1)
        for (row, column), place in np.ndenumerate(places):
            td.dots(axes, place, scores.isel(loss=row, regulariser=column), colours[column])
        names = [f"{c:g}\n{loss}" for loss in data.loss.values for c in regularisers]
        axes.set_xticks(places.ravel(), names, fontsize="x-small")
        axes.set_xlabel("Regulariser c and loss")
    figures.reference_line(order, 2, "quadratic")
    order.set(ylabel="Measured order", title="Order of convergence")
    order.set_ylim(bottom=-0.1)
    td.log_errors(error, highest=1e3)
    error.set(ylabel="Largest relative error")
    error.set_title(figures.with_diverged("Error of the limit", data.diverged))
    figures.shared_legend(drawing, columns=3)
    return drawing
