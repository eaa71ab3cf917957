"""Fig. 4 of Lee & Anderson, and their claim about the hidden layer's correction."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from neuraltd.analysis.claims import above, claim, summary
from neuraltd.analysis.declarations import LEE_ANDERSON, figure
from neuraltd.analysis.figures import GREY, HEATMAP, YELLOW, colour, panels, with_diverged
from neuraltd.analysis.statistics import Estimate, band, bootstrap, mean
from neuraltd.analysis.two_state import WORST, mark_levels, scores

TITLE = "The correction's step sizes"
PAPER = LEE_ANDERSON

SMALL, LARGE = 0.1, 0.5  # the two groups of β_v in Fig. 4
PAIR = ("beta_v", "beta_w")
AREA_AXIS = "Area per episode"


def _areas(data: xr.Dataset) -> xr.DataArray:
    """The area under each run's curve, as a mean score. A diverged run gets the worst."""
    return scores(data).mean("episode").where(~data.diverged, WORST)


def _heatmap(axes: Axes, data: xr.Dataset) -> None:
    finished = _areas(data).where(~data.diverged).mean("seed", skipna=True).transpose(*PAIR).values
    overflows = data.diverged.sum("seed").transpose(*PAIR).values
    limits = {} if np.isfinite(finished).any() else {"vmin": 100, "vmax": 200}
    image = axes.imshow(finished, origin="lower", aspect="auto", cmap=HEATMAP, **limits)  # type: ignore[arg-type]
    axes.figure.colorbar(image, label=AREA_AXIS, pad=0.01)
    if finished.size <= 400:
        for (row, column), area in np.ndenumerate(finished):
            lines = [f"{area:.0f}"] if np.isfinite(area) else []
            lines += [f"×{overflows[row, column]}"] if overflows[row, column] else []
            dark = np.isfinite(area) and np.less(image.norm(area), 0.55)
            ink = "white" if dark else "black"
            axes.text(column, row, " ".join(lines), ha="center", va="center", color=ink, size=8)
    axes.set_xticks(range(data.beta_w.size), [f"{beta:g}" for beta in data.beta_w.values])
    axes.set_yticks(range(data.beta_v.size), [f"{beta:g}" for beta in data.beta_v.values])
    axes.set(xlabel="β_w (output layer)", ylabel="β_v (hidden layer)", facecolor="0.92")
    axes.set_title(with_diverged("Runs that finished; ×n counts overflows", data.diverged))
    axes.grid(False)


def _sorted_view(axes: Axes, data: xr.Dataset) -> None:
    areas = _areas(data).transpose("seed", *PAIR).values.reshape(data.seed.size, -1)
    finished = ~data.diverged.transpose("seed", *PAIR).values.reshape(areas.shape)
    kept = np.flatnonzero(finished.any(axis=0))
    middle, low, high = (
        np.array([band(areas[finished[:, cell], cell, None])[:, 0] for cell in kept])
        .reshape(-1, 3)
        .T
    )
    axes.vlines(kept, low, high, color=colour("greedy_gq"), linewidth=1)
    axes.plot(kept, middle, "o", ms=3, color=colour("greedy_gq"), label="Overflows omitted")
    spoilt = np.flatnonzero(~finished.all(axis=0))
    scored = areas.mean(axis=0)[spoilt]
    axes.plot(spoilt, scored, "x", ms=4, color=GREY, label="Overflows scored as the worst return")
    width = data.beta_w.size
    edge = width * int((data.beta_v <= SMALL).sum()) - 0.5
    axes.axvspan(-0.5, edge, color=YELLOW, alpha=0.2, lw=0, label=f"β_v ≤ {SMALL}")
    centres = np.arange(data.beta_v.size) * width + (width - 1) / 2
    axes.set_xticks(centres, [f"{beta:g}" for beta in data.beta_v.values])
    axes.set_xticks(centres + width / 2, minor=True)
    axes.grid(False, axis="x")
    axes.grid(True, axis="x", which="minor")
    axes.set(xlabel="β_v, and within each group β_w in rising order", ylabel=AREA_AXIS)
    axes.set_xlim(-0.5, areas.shape[1] - 0.5)
    mark_levels(axes)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=3)


@figure(
    "Every pair of correction step sizes",
    original="Fig. 4",
    says="With little or no correction in the hidden layer the agent learns poorly, and with a "
    "large β_v it learns well. Runs that overflow are left out.",
    shows="The area under the learning curve, divided by the number of episodes. Above, as a map. "
    "Below, sorted as in the paper, with 95% intervals over the seeds that finished.",
)
def beta_grid(data: xr.Dataset) -> Figure:
    drawing, ((upper,), (lower,)) = panels(2, 1, height=3.6)
    data = data.sortby(list(PAIR))
    _heatmap(upper, data)
    _sorted_view(lower, data)
    return drawing


def _contrast(*sums: NDArray) -> NDArray:
    large_total, large_count, small_total, small_count = (values.sum(axis=1) for values in sums)
    return large_total / large_count - small_total / small_count


@claim(
    "A large hidden-layer correction (β_v ≥ 0.5) beats a small one (β_v ≤ 0.1).",
    statistic="difference in area under the curve, as mean return per 100 steps",
    threshold=above(0),
    reason="The paper says that one group does better, without saying by how much. Overflowed "
    "runs are omitted, as it omits them.",
    floor=3,
)
def large_beta_v_is_better(data: xr.Dataset) -> Iterator[Estimate]:
    large, small = (data.sel(beta_v=kept) for kept in (data.beta_v >= LARGE, data.beta_v <= SMALL))
    if large.beta_v.size and small.beta_v.size:
        diverged = xr.concat([large.diverged, small.diverged], "beta_v")
        sums = [
            values.sum(PAIR)
            for group in (large, small)
            for values in (_areas(group).where(~group.diverged, 0), ~group.diverged)
        ]
        yield bootstrap(_contrast, *sums, diverged=diverged).named("overflows omitted")
        scored = mean(_areas(large).mean(PAIR) - _areas(small).mean(PAIR), diverged=diverged)
        yield scored.as_control("overflows scored as the worst return")


@summary("area under the curve over the whole grid, overflows scored as the worst return", floor=2)
def mean_area(data: xr.Dataset) -> Estimate:
    return mean(_areas(data).mean(PAIR), diverged=data.diverged)
