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
from neuraltd.analysis.numbers import number, percent, power_of_ten
from neuraltd.analysis.statistics import Estimate, median

TITLE = "Convergence on Baird's star"
PAPER = GOTTWALD

PAPER_REGULARISER = 1e-5
LOSSES = {"sampled": "the sampled loss", "expected": "the expected residual"}
CHAIN = "the chain, which the paper does not give"
CONTROL_COLOURS = (figures.GREY, figures.GREEN, figures.PURPLE, figures.BROWN)
SMALLEST_DRAWN = 1e-12
MOST_DRAWN = 20  # runs in a panel


def orders(data: xr.Dataset) -> xr.DataArray:
    """Each run's order of convergence; a run without one ranks last, at 0."""
    return td.of_each_run(td.order, data.distance).fillna(0.0)


def relative_errors(data: xr.Dataset) -> xr.DataArray:
    """The larger of two errors: in the values' mean, and in their deviations from that mean.

    Each is a share of its true size, so the best constant scores 1, as does the value 0.
    """
    errors, exact = data.value - data.exact_value, data.exact_value
    with np.errstate(over="ignore", invalid="ignore"):
        level = abs(errors.mean("state", skipna=False) / exact.mean("state"))
        shape = errors.std("state", skipna=False) / exact.std("state")
    return td.ranked(level.where(level > shape, shape)).clip(min=SMALLEST_DRAWN)


def _chain(stay: float) -> str:
    return f"a centre that stays with chance {stay:g}"


def _paper_first(data: xr.Dataset) -> xr.Dataset:
    """Where the settings leave out the paper's loss or c, the first listed stands in."""
    losses = sorted(data.loss.values, key=lambda loss: loss != "sampled")
    regularisers = sorted(data.regulariser.values, key=lambda c: c != PAPER_REGULARISER)
    return data.sel(loss=losses, regulariser=regularisers)


def _conditions(data: xr.Dataset, scores: xr.DataArray) -> Iterator[Estimate]:
    data = _paper_first(data)
    for place, (loss, c) in enumerate(product(data.loss.values, data.regulariser.values)):
        for stay in data.stay.values:
            at = {"stay": stay, "loss": loss, "regulariser": c}
            estimate = median(scores.sel(at), diverged=data.diverged.sel(at))
            as_stated = loss == "sampled" and c == PAPER_REGULARISER
            name = _chain(stay) + ("" if as_stated else f", {LOSSES[loss]} and c = {number(c)}")
            yield estimate.as_control(name) if place else estimate.named(name)


@claim(
    "Full-gradient Newton converges locally quadratically on Baird's star.",
    statistic="median order of convergence over the last steps above round-off",
    threshold=above(1.5),
    reason="This is half-way between linear (1) and quadratic (2). A run that does not converge "
    "counts as 0.",
    floor=0.25,
    section="3, Convergence",
    main=True,
    cause="baird_diagnosis.regulariser_sets_rate",
    choice=CHAIN,
    plain=lambda order: f"order {number(order)}",
)
def converges_quadratically(data: xr.Dataset) -> Iterator[Estimate]:
    return _conditions(data, orders(data))


@claim(
    "The limit of full-gradient Newton on Baird's star is the true value function.",
    statistic="median log10 of the relative error in the values' mean or in their deviations from "
    "it, whichever is larger",
    threshold=below(-1),
    reason="The true values lie close together, so a constant is near all of them. It scores 100% "
    "here, and a tenth of that counts as having found the values.",
    floor=0.5,
    section="3, Convergence",
    cause="baird_diagnosis.limit_minimises_sampled_loss",
    choice=CHAIN,
    figure="baird_variants",
    plain=lambda power: f"{percent(10**power) if power < 50 else power_of_ten(power)} error",
)
def limit_is_true_value(data: xr.Dataset) -> Iterator[Estimate]:
    return _conditions(data, td.log10(relative_errors(data)))


def _draw_falls(axes: Axes, runs: xr.Dataset) -> None:
    falls = [td.reliable(row) for row in runs.distance.transpose("seed", ...).values[:MOST_DRAWN]]
    colour = figures.colour("newton_full")
    for seed, fall in zip(runs.seed.values, falls, strict=False):
        axes.plot(fall, color=colour, linewidth=0.6, alpha=0.45, label=f"_seed {seed}")
    lengths = [len(fall) for fall in falls if len(fall)] or [1]
    typical = sorted(falls, key=lambda fall: len(fall) or np.inf)[(len(lengths) - 1) // 2]
    axes.plot(typical, ".-", color=figures.BLACK, label="The run of median length")
    axes.set(yscale="log", ylim=(td.ROUND_OFF / 3, 1e4), xlim=(0, 2 * len(typical) + 1))
    axes.locator_params(axis="x", integer=True, steps=[1, 2, 5, 10])
    axes.set(xlabel="Iteration k", ylabel="Distance ‖W − W*‖")
    title = f"The centre stays with chance {float(runs.stay):g}"
    axes.set_title(figures.with_diverged(title, runs.diverged))


@figure(
    "Distance of the weights from their limit",
    original="Fig. 1a",
    says="The weights approach their limit at a quadratic rate, and the limit is the true value "
    "function.",
    shows="The first runs' distances from their last iterate W*, until round-off takes over, with "
    "one panel for each chain. Linear convergence ends in a straight line on this axis, and "
    "quadratic convergence keeps bending down.",
    alt="One panel for each chain, with the distance on a logarithmic axis against the iteration. "
    "Each run is a thin line, and the run of median length is black.",
)
def baird(data: xr.Dataset) -> Figure:
    runs = _paper_first(data).isel(loss=0, regulariser=0)
    drawing, (row,) = figures.panels(1, data.stay.size)
    for axes, stay in zip(row, data.stay.values, strict=True):
        _draw_falls(axes, runs.sel(stay=stay))
    figures.shared_legend(drawing)
    return drawing


@figure(
    "Order of convergence and error of the limit, under other losses and regularisers",
    shows="Each dot is a seed and each bar a median, with a row for each chain. The order is 0 for "
    "a run that did not converge. The error is relative, so that the best constant scores 1, and "
    "is drawn no lower than 10⁻¹². The paper uses the sampled loss, and c = 0 stands for the "
    "pseudo-inverse.",
    alt="For each chain, two panels of dots grouped by loss and coloured by regulariser: the "
    "measured order, with a line at 2, and the limit's error on a logarithmic axis.",
)
def baird_variants(data: xr.Dataset) -> Figure:
    data = _paper_first(data)
    drawing, grid = figures.panels(data.stay.size, 2, height=2.2)
    colours = [figures.colour("newton_full"), *CONTROL_COLOURS]
    width = 0.9 / data.regulariser.size
    for (order, error), stay in zip(grid, data.stay.values, strict=True):
        runs = data.sel(stay=stay)
        for axes, scores in ((order, orders(runs)), (error, relative_errors(runs))):
            for (at, c), colour in zip(enumerate(data.regulariser.values), cycle(colours)):
                for place, loss in enumerate(data.loss.values):
                    x, style = place - 0.45 + (at + 0.5) * width, {"label": f"c = {number(c)}"}
                    values = scores.sel(loss=loss, regulariser=c)
                    td.dots(axes, x, values, 0.4 * width, color=colour, **style)
            names = [LOSSES[loss].removeprefix("the ").capitalize() for loss in data.loss.values]
            axes.set_xticks(range(len(names)), names)
            axes.set_title(figures.with_diverged(f"Stays with chance {stay:g}", runs.diverged))
        order.axhline(2, color=figures.BLACK, linestyle="--", linewidth=0.8, label="Quadratic")
        order.set(ylabel="Order of convergence", ylim=(-0.1, 3))
        td.constant_line(error, xr.DataArray(1.0))
        td.log_errors(error, highest=1e3)
        error.set_ylabel("Relative error of the limit")
    figures.shared_legend(drawing, columns=5)
    return drawing
