"""Fig. 4 of Lee & Anderson, and their claim about the hidden layer's correction."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from numpy.typing import NDArray

from neuraltd.analysis.claims import above, claim, summary
from neuraltd.analysis.declarations import LEE_ANDERSON, figure
from neuraltd.analysis.figures import (
    GREY,
    YELLOW,
    colour,
    narrow,
    panels,
    shared_legend,
    with_diverged,
)
from neuraltd.analysis.numbers import fixed
from neuraltd.analysis.statistics import Estimate, band, bootstrap, mean
from neuraltd.analysis.two_state import LARGE_BETA, OPTIMUM, WORST, area, gain, mark_levels

TITLE = "The correction's step sizes"
PAPER = LEE_ANDERSON

SMALL, LARGE = 0.1, 0.5  # the two groups of β_v in Fig. 4
PAIR = ("beta_v", "beta_w")
AREA_AXIS = "Area per episode"
MOST_LABELLED_CELLS = 150


def _ticks(betas: xr.DataArray) -> list[str]:
    return [f"{beta:g}" for beta in betas.values]


@figure(
    "Every pair of correction step sizes",
    original="Fig. 4",
    says="With little or no correction in the hidden layer the agent learns poorly, and with a "
    "large β_v it learns well. Runs that overflow are left out.",
    shows="The correction uses a second set of weights, g, which is learned with the step sizes "
    "β_v in the hidden layer and β_w in the output layer. Each point is one pair's area under the "
    "learning curve, per episode, with a 95% interval. Dotted lines mark the optimum and chance.",
    alt="A dot chart of area under the learning curve for each pair of step sizes, sorted by the "
    "hidden layer's and then the output layer's. The small hidden step sizes are shaded.",
)
def beta_grid(data: xr.Dataset) -> Figure:
    drawing, ((axes,),) = panels(height=2.8)
    data = data.sortby(list(PAIR))
    areas = area(data).transpose("seed", *PAIR).values.reshape(data.seed.size, -1)
    finished = ~data.diverged.transpose("seed", *PAIR).values.reshape(areas.shape)
    kept = np.flatnonzero(finished.any(axis=0))
    bands = [band(areas[finished[:, cell], cell, None])[:, 0] for cell in kept]
    middle, low, high = np.reshape(bands, (-1, 3)).T
    axes.vlines(kept, low, high, color=colour("greedy_gq"), linewidth=0.8)
    axes.plot(kept, middle, "o", ms=2, color=colour("greedy_gq"), label="Diverged runs left out")
    spoilt = np.flatnonzero(~finished.all(axis=0))
    name = with_diverged("Scored as the worst return", data.diverged)
    axes.plot(spoilt, areas.mean(axis=0)[spoilt], "x", ms=3, color=GREY, label=name)

    width = data.beta_w.size
    edge = width * int((data.beta_v <= SMALL).sum()) - 0.5
    axes.axvspan(-0.5, edge, color=YELLOW, alpha=0.2, lw=0, label=f"β_v ≤ {SMALL}")
    centres = np.arange(data.beta_v.size) * width + (width - 1) / 2
    axes.set_xticks(centres, _ticks(data.beta_v), rotation=90 if narrow() else 0)
    axes.set_xticks(centres + width / 2, minor=True)
    axes.grid(False, axis="x")
    axes.grid(True, axis="x", which="minor")
    axes.set(xlabel="β_v, with β_w rising in each group", ylabel=AREA_AXIS)
    axes.set_xlim(-0.5, areas.shape[1] - 0.5)
    mark_levels(axes)
    shared_legend(drawing, columns=3)
    return drawing


@figure(
    "The same pairs as a map",
    shows="The area under the learning curve, per episode, of the runs that did not diverge. A "
    "star marks a pair under which some runs diverged, and a grey cell one under which all did.",
    alt="A heat map of area under the learning curve, with the hidden layer's step size up the "
    "side and the output layer's along the bottom.",
)
def beta_grid_map(data: xr.Dataset) -> Figure:
    drawing, ((axes,),) = panels(height=3.8)
    data = data.sortby(list(PAIR))
    areas = area(data).where(~data.diverged).mean("seed").transpose(*PAIR).values
    spoilt = data.diverged.any("seed").transpose(*PAIR).values
    image = axes.imshow(areas, origin="lower", aspect="auto", vmin=WORST, vmax=OPTIMUM)
    drawing.colorbar(image, label=AREA_AXIS, location="top" if narrow() else "right", pad=0.02)
    for (row, column), value in np.ndenumerate(areas):
        if np.isfinite(value) and areas.size <= MOST_LABELLED_CELLS:
            text = fixed(value) + "*" * int(spoilt[row, column])
            ink = "white" if value < 155 else "black"
            axes.text(column, row, text, ha="center", va="center", color=ink, size="x-small")
    axes.set_xticks(range(data.beta_w.size), _ticks(data.beta_w), rotation=90 if narrow() else 0)
    axes.set_yticks(range(data.beta_v.size), _ticks(data.beta_v))
    axes.set(xlabel="β_w (output layer)", ylabel="β_v (hidden layer)", facecolor="0.92")
    axes.grid(False)
    return drawing


def _contrast(*sums: NDArray) -> NDArray:
    large_total, large_count, small_total, small_count = (values.sum(axis=1) for values in sums)
    return large_total / large_count - small_total / small_count


@claim(
    "A large hidden-layer correction (β_v ≥ 0.5) beats a small one (β_v ≤ 0.1).",
    statistic="difference in area under the curve, as mean return per 100 steps",
    threshold=above(0),
    reason="The paper says that one group does better, without saying by how much. Diverged "
    "runs are left out, as it leaves them out.",
    floor=3,
    section="IV.A",
    main=True,
    cause=LARGE_BETA,
    plain=gain,
)
def large_beta_v_is_better(data: xr.Dataset) -> Iterator[Estimate]:
    large, small = (data.sel(beta_v=kept) for kept in (data.beta_v >= LARGE, data.beta_v <= SMALL))
    if large.beta_v.size and small.beta_v.size:
        diverged = xr.concat([large.diverged, small.diverged], "beta_v")
        sums = [
            values.sum(PAIR)
            for group in (large, small)
            for values in (area(group).where(~group.diverged, 0), ~group.diverged)
        ]
        yield bootstrap(_contrast, *sums, diverged=diverged).named("diverged runs left out")
        scored = mean(area(large).mean(PAIR) - area(small).mean(PAIR), diverged=diverged)
        yield scored.as_control("diverged runs scored as the worst return")


@summary(
    "area under the curve over the whole grid, with diverged runs scored as the worst return",
    floor=2,
)
def mean_area(data: xr.Dataset) -> Estimate:
    return mean(area(data).mean(PAIR), diverged=data.diverged)
