"""Fig. 5 of Lee & Anderson, and their claims about the terms of the update."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from neuraltd.analysis.claims import above, below, claim
from neuraltd.analysis.declarations import LEE_ANDERSON, figure
from neuraltd.analysis.figures import GREY, RED, colour, panels, shared_legend, with_diverged
from neuraltd.analysis.statistics import Estimate, by_seed, median, proportion
from neuraltd.analysis.two_state import (
    CHANCE,
    RETURN_AXIS,
    mark_levels,
    scores,
    smoothed,
    window,
)

TITLE = "The terms of the update"
PAPER = LEE_ANDERSON

JUMP = 20.0
NOTICEABLE = 0.25
RATIO = "median over seeds of the correction's mean norm over the TD term's, in the {} layer"
RATIO_REASON = (
    "The paper sets a large impact on the gradient against little effect, and gives no numbers. A "
    "correction a quarter the size of the TD term turns the update by at most 15 degrees."
)
PANELS = {
    "td_error": ("(b) TD error and its estimate", "Mean absolute value"),
    "hidden_td": ("(c) TD term δφ, hidden layer", "Mean norm"),
    "hidden_correction": ("(d) Correction γφ′(φᵀg) + h, hidden layer", "Mean norm"),
    "output_td": ("(e) TD term δφ, output layer", "Mean norm"),
    "output_correction": ("(f) Correction γφ′(φᵀg), output layer", "Mean norm"),
}


def _lightly_smoothed(curves: xr.DataArray) -> NDArray[np.float64]:
    """Values too large to draw, which precede an overflow, become NaN."""
    return by_seed(smoothed(curves.where(curves < 1e100), max(1, window(curves) // 4)))


def _against_the_rest(axes: Axes, data: xr.Dataset, curves: xr.DataArray) -> None:
    """The first seed over the spread of the others, each counted for as long as it has values."""
    first, *rest = _lightly_smoothed(curves)
    if rest:
        running = np.isfinite(rest).any(axis=0)
        low, high = np.nanquantile(np.where(running, rest, 0.0), [0.025, 0.975], axis=0)
        name = with_diverged("Middle 95% of the other seeds", data.diverged[1:])
        axes.fill_between(
            data.episode, low, high, running, color=GREY, alpha=0.35, lw=0, label=name
        )
    name = with_diverged("The first seed", data.diverged[:1])
    axes.plot(data.episode, first, color=colour("greedy_gq"), linewidth=1.4, label=name)
    raw = curves.where(curves < 1e100).isel(seed=0)
    axes.plot(data.episode, raw, ".", color=colour("greedy_gq"), markersize=1, alpha=0.4)


@figure(
    "One run, term by term",
    original="Fig. 5",
    says="The return jumps just as the TD error drops. The correction changes the hidden layer's "
    "gradient a great deal, and the output layer's hardly at all.",
    shows="The first seed, a choice made in advance, against the spread of the others. Dots are "
    "its means over single episodes; lines and bands are moving averages over a sixtieth of the "
    "run. A diverged run scores the worst return in (a) and leaves the other bands. "
    "A TD term and its correction share their vertical scale.",
)
def correction_trace(data: xr.Dataset) -> Figure:
    drawing, grid = panels(3, 2, height=2.4, sharex=True)
    returns, errors = grid[0]
    _against_the_rest(returns, data, scores(data))
    returns.set(title="(a) Learning curve", ylabel=RETURN_AXIS)
    mark_levels(returns)
    for left, right in grid[1:]:
        right.sharey(left)
    for axes, (term, (title, unit)) in zip(grid.flat[1:], PANELS.items(), strict=True):
        _against_the_rest(axes, data, data[term])
        axes.set(title=title, ylabel=unit)
    estimate = _lightly_smoothed(data.td_estimate)[0]
    errors.plot(data.episode, estimate, color=RED, lw=1, ls="--", label="Its estimate φᵀg in (b)")
    for axes in grid.flat[1:]:
        axes.set_ylim(bottom=0)
    for axes in grid[-1]:
        axes.set_xlabel("Episode")
    shared_legend(drawing, columns=3)
    return drawing


@claim(
    "The return jumps as the TD error falls.",
    statistic="share of runs in which, from one fifteenth of the episodes to the next, the return "
    "rises by 20 to at least 170 while the mean |δ| falls",
    threshold=above(0.5),
    reason="The paper offers its run as an exemplar, so most runs should resemble it. A jump from "
    "chance to the optimal policy at the episode that it names would be worth about 33.",
    floor=0.2,
)
def return_jumps_as_error_falls(data: xr.Dataset) -> Iterator[Estimate]:
    width = window(data.episode_return)
    score, error = (by_seed(smoothed(c))[:, width - 1 :] for c in (scores(data), data.td_error))
    before, after = score[:, :-width], score[:, width:]
    falls = error[:, width:] < error[:, :-width]

    def share(episodes: NDArray[np.bool_]) -> Estimate:
        return proportion(episodes.any(axis=1) & ~data.diverged.values, diverged=data.diverged)

    yield share(falls & (after >= np.maximum(before, CHANCE) + JUMP)).named("as stated")
    yield share(after >= before + JUMP).as_control("a rise of 20 to any level, whatever δ does")


def _ratio(data: xr.Dataset, term: str, td_term: str, if_diverged: float) -> Estimate:
    """A diverged run is given the ratio that counts against the claim."""
    ratio = data[term].mean("episode", skipna=False) / data[td_term].mean("episode", skipna=False)
    return median(ratio.where(~data.diverged).fillna(if_diverged), diverged=data.diverged)


@claim(
    "The correction has a large effect in the hidden layer.",
    statistic=RATIO.format("hidden"),
    threshold=above(NOTICEABLE),
    reason=RATIO_REASON,
    floor=0.3,
)
def hidden_correction_is_large(data: xr.Dataset) -> Iterator[Estimate]:
    yield _ratio(data, "hidden_correction", "hidden_td", 0.0).named("both correction terms")
    yield _ratio(data, "hidden_h", "hidden_td", 0.0).as_control("h alone")


@claim(
    "The correction has little effect in the output layer.",
    statistic=RATIO.format("output"),
    threshold=below(NOTICEABLE),
    reason=RATIO_REASON,
    floor=0.05,
)
def output_correction_is_small(data: xr.Dataset) -> Estimate:
    return _ratio(data, "output_correction", "output_td", np.inf)
