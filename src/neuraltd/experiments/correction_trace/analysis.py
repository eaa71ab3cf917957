"""Fig. 5 of Lee & Anderson, and their claims about the terms of the update."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from neuraltd.analysis.claims import above, claim, summary
from neuraltd.analysis.declarations import LEE_ANDERSON, figure
from neuraltd.analysis.figures import RED, colour, curve, panels, shared_legend, with_diverged
from neuraltd.analysis.numbers import percent
from neuraltd.analysis.statistics import Estimate, by_seed, median, proportion
from neuraltd.analysis.two_state import (
    CHANCE,
    LARGE_BETA,
    RETURN_AXIS,
    SOLVED,
    late_score,
    mark_levels,
    scores,
    smoothed,
    window,
)

TITLE = "The terms of the update"
PAPER = LEE_ANDERSON

JUMP, NOTICEABLE = 20.0, 0.25
EXAMPLE = (
    "The paper shows one run, at a setting that it ran ten times, so we ask for one such run in "
    "ten."
)
SIZE = (
    "It gives no sizes. A correction under a quarter of the TD term turns the update by less than "
    "15 degrees."
)
PANELS = {
    "td_error": ("(b) TD error", "Mean absolute value"),
    "hidden_td": ("(c) TD term, hidden", "Mean norm"),
    "hidden_correction": ("(d) Correction, hidden", "Mean norm"),
    "output_td": ("(e) TD term, output", "Mean norm"),
    "output_correction": ("(f) Correction, output", "Mean norm"),
}


def _lightly_smoothed(values: xr.DataArray) -> xr.DataArray:
    return smoothed(values, max(1, window(values) // 4))


def _six_panels(data: xr.Dataset, name: str, draw: Callable[..., None]) -> Figure:
    """The paper's panels, where `draw(axes, curves, **line)` draws one quantity."""
    drawing, grid = panels(3, 2, height=1.7, narrow=2, sharex=True)
    line = {"color": colour("greedy_gq"), "label": with_diverged(name, data.diverged)}
    draw(grid[0, 0], scores(data), **line)
    grid[0, 0].set(title="(a) Learning curve", ylabel=RETURN_AXIS)
    mark_levels(grid[0, 0])
    for left, right in grid[1:]:
        right.sharey(left)
    for axes, (term, (title, unit)) in zip(grid.flat[1:], PANELS.items(), strict=True):
        draw(axes, data[term], **line)
        axes.set(title=title, ylabel=unit)
    draw(
        grid[0, 1], data.td_estimate, color=RED, linestyle="--", label="The TD error's estimate φᵀg"
    )
    for axes in grid.flat[1:]:
        axes.set_ylim(bottom=0)
    for axes in grid[-1]:
        axes.set_xlabel("Episode")
    shared_legend(drawing)
    return drawing


@figure(
    "One run, term by term",
    original="Fig. 5",
    says="The return jumps just as the TD error drops. The correction changes the hidden layer's "
    "gradient a great deal, and the output layer's hardly at all.",
    shows="The first seed. Dots are means over an episode, and lines are moving averages. The TD "
    "term is δφ, where φ is the gradient of Q. The correction is γφ′(φᵀg) + h, where g is a second "
    "set of weights and h holds the second derivatives of Q. Each TD term shares its scale with "
    "its correction.",
    alt="Six line charts against episode: the return, the TD error with its estimate, and the "
    "sizes of the TD term and the correction in the hidden and the output layer.",
)
def correction_trace(data: xr.Dataset) -> Figure:
    def draw(axes: Axes, values: xr.DataArray, **line: Any) -> None:
        values = values.where(values < 1e100)
        axes.plot(data.episode, values, ".", color=line["color"], markersize=0.8, alpha=0.3)
        axes.plot(data.episode, _lightly_smoothed(values), linewidth=0.9, **line)

    return _six_panels(data.isel(seed=0), "The first seed", draw)


@figure(
    "The same terms over all seeds",
    shows="Medians over seeds with 95% bands, as moving averages over a sixtieth of the run. A "
    "diverged run has the worst return and infinite terms.",
    alt="The same six line charts as for one run, each now a median over seeds with a band.",
)
def correction_trace_seeds(data: xr.Dataset) -> Figure:
    def draw(axes: Axes, values: xr.DataArray, **line: Any) -> None:
        curve(axes, data.episode, _lightly_smoothed(values), "median", **line)

    return _six_panels(data, "Median over seeds", draw)


def _share(data: xr.Dataset, holds: ArrayLike) -> Estimate:
    """The share of runs in which something holds. It never does in one that diverged."""
    return proportion(np.asarray(holds) & ~data.diverged.values, diverged=data.diverged)


def _ratio(data: xr.Dataset, term: str, td_term: str) -> xr.DataArray:
    """A term's mean norm over the TD term's, in each run; infinite if the run diverged."""
    return (data[term].mean("episode") / data[td_term].mean("episode")).fillna(np.inf)


@claim(
    "In some runs, the return jumps as the TD error falls.",
    statistic="share of runs in which, from one fifteenth of the episodes to the next, the return "
    "rises by 20 to at least 170 while the mean |δ| falls",
    threshold=above(0.1),
    reason=f"{EXAMPLE} A jump from chance to the optimal policy at the episode that it names "
    "would be worth about 33.",
    floor=0.1,
    section="IV.A",
    cause=LARGE_BETA,
    plain=percent,
)
def return_jumps_as_error_falls(data: xr.Dataset) -> Estimate:
    width = window(data.episode_return)
    score, error = (by_seed(smoothed(c))[:, width - 1 :] for c in (scores(data), data.td_error))
    jumps = score[:, width:] >= np.maximum(score[:, :-width], CHANCE) + JUMP
    return _share(data, (jumps & (error[:, width:] < error[:, :-width])).any(axis=1))


@claim(
    "In some runs, a large correction in the hidden layer leads to the optimal policy.",
    statistic="share of runs that end above 195 with a hidden-layer correction whose mean norm is "
    "over a quarter of the TD term's",
    threshold=above(0.1),
    reason=f"{EXAMPLE} {SIZE}",
    floor=0.1,
    section="IV.A",
    cause=LARGE_BETA,
    plain=percent,
)
def hidden_correction_is_large(data: xr.Dataset) -> Estimate:
    large = _ratio(data, "hidden_correction", "hidden_td") > NOTICEABLE
    return _share(data, large & (late_score(data) > SOLVED))


@claim(
    "In some runs, the correction has little effect in the output layer, unlike the hidden one.",
    statistic="share of runs in which the correction's mean norm is under a quarter of the TD "
    "term's in the output layer, and over a quarter in the hidden layer",
    threshold=above(0.1),
    reason=f"{EXAMPLE} {SIZE}",
    floor=0.1,
    section="IV.A",
    plain=percent,
)
def output_correction_is_small(data: xr.Dataset) -> Estimate:
    small = _ratio(data, "output_correction", "output_td") < NOTICEABLE
    return _share(data, small & (_ratio(data, "hidden_correction", "hidden_td") > NOTICEABLE))


@summary(
    "the correction's mean norm as a share of the TD term's, in the median run",
    floor=0.3,
    figure="correction_trace_seeds",
    plain=percent,
)
def correction_size(data: xr.Dataset) -> Iterator[Estimate]:
    for name, terms in {
        "the hidden layer": ("hidden_correction", "hidden_td"),
        "h alone": ("hidden_h", "hidden_td"),
        "the output layer": ("output_correction", "output_td"),
    }.items():
        yield median(_ratio(data, *terms), diverged=data.diverged).named(name)
