"""How many samples does each architecture need, and does depth sharpen that threshold?"""

from collections.abc import Iterator

import numpy as np
import seaborn as sns
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from neuraltd.analysis import evaluation as td
from neuraltd.analysis import figures
from neuraltd.analysis.claims import above, below, claim, summary
from neuraltd.analysis.declarations import GOTTWALD, figure
from neuraltd.analysis.statistics import Estimate, bootstrap, median
from neuraltd.storage import settings_of

TITLE = "Generalisation on mountain car"
PAPER = GOTTWALD

GOOD = -1.0  # the paper's threshold for log10 Z
PAPER_SAMPLES = 600
MARGIN = 2.0  # a sample size within this factor of the paper's is "about" it; beyond it, "far"


def samples_needed(log_scores: NDArray, sizes: NDArray) -> NDArray:
    """log2 of the sample size at which log10 Z first falls to the threshold.

    The last axis runs over the increasing `sizes`, between which the crossing is interpolated.
    It is the first size if that is already good, and infinite if none is.
    """
    good = log_scores <= GOOD
    after = good.argmax(axis=-1)
    before = np.maximum(after - 1, 0)
    high, low = (np.take_along_axis(log_scores, i[..., None], -1)[..., 0] for i in (before, after))
    share = np.divide(high - GOOD, high - low, out=np.zeros_like(high), where=after > 0)
    crossing = (1 - share) * np.log2(sizes[before]) + share * np.log2(sizes[after])
    return np.where(good.any(axis=-1), crossing, np.inf)


def _by_depth(data: xr.Dataset) -> xr.DataArray:
    """log10 Z as (seed, depth, sample size), the median over the widths."""
    scores = td.log10(data.score).median("width").sortby("sample_size")
    return scores.transpose("seed", "depth", "sample_size")


def _worst_miss(scores: xr.DataArray, diverged: xr.DataArray) -> Estimate:
    def statistic(resampled: NDArray) -> NDArray:
        needed = samples_needed(np.median(resampled, axis=1), scores.sample_size.values)
        return np.abs(needed - np.log2(PAPER_SAMPLES)).max(axis=-1)

    return bootstrap(statistic, scores, diverged=diverged)


@claim(
    "The smallest sample size that reaches log10 Z = −1 is about 600 at every depth.",
    statistic="doublings between 600 and the size at which the median Z gets there, at the depth "
    "that is furthest off",
    threshold=below(float(np.log2(MARGIN))),
    reason="'About' is taken as within a factor of two. A depth that never gets there is "
    "infinitely far off.",
    floor=0.75,
)
def threshold_is_about_600(data: xr.Dataset) -> Iterator[Estimate]:
    settings, scores = settings_of(data), _by_depth(data)
    yield _worst_miss(scores, data.diverged).named(f"Z as a {settings['score']}")
    if settings["score"] == "mean":
        sums = scores + np.log10(settings["test_transitions"])
        yield _worst_miss(sums, data.diverged).as_control("Z as a sum")


@summary("log2 of the sample size at which the median log10 Z falls to −1", floor=0.75)
def threshold_by_depth(data: xr.Dataset) -> Iterator[Estimate]:
    scores = _by_depth(data)
    for depth in data.depth.values:
        yield bootstrap(
            lambda x: samples_needed(np.median(x, axis=1), scores.sample_size.values),
            scores.sel(depth=depth),
            diverged=data.diverged.sel(depth=depth),
        ).named(f"depth {depth}")


def depth_effect(data: xr.Dataset, chosen: xr.DataArray) -> Estimate:
    """log10 Z of the deepest networks less that of the shallowest, at the chosen sample sizes."""
    if data.depth.size < 2 or not chosen.any():
        raise KeyError("the grid has one depth, or no such sample size")
    ends = data.sel(depth=[data.depth.values.min(), data.depth.values.max()], sample_size=chosen)
    effects = td.log10(ends.score).diff("depth")
    return median(effects.mean(["depth", "width", "sample_size"]), diverged=ends.diverged)


@claim(
    "Well above the threshold, deeper networks generalise better.",
    statistic="median over seeds of the deepest networks' mean log10 Z less the shallowest's, "
    "from 1,200 samples up",
    threshold=below(0),
    reason="Any gain counts. 'Far from the threshold' is taken as a factor of two from 600.",
    floor=0.3,
)
def depth_helps_with_many_samples(data: xr.Dataset) -> Estimate:
    return depth_effect(data, data.sample_size >= PAPER_SAMPLES * MARGIN)


@claim(
    "Well below the threshold, deeper networks generalise worse.",
    statistic="median over seeds of the deepest networks' mean log10 Z less the shallowest's, "
    "up to 300 samples",
    threshold=above(0),
    reason="Any loss counts. 'Far from the threshold' is taken as a factor of two from 600.",
    floor=0.5,
)
def depth_hurts_with_few_samples(data: xr.Dataset) -> Estimate:
    return depth_effect(data, data.sample_size <= PAPER_SAMPLES / MARGIN)


@summary("median over the whole grid of log10 Z", floor=0.25)
def typical_score(data: xr.Dataset) -> Estimate:
    scores = td.log10(data.score).median(["depth", "width", "sample_size"])
    return median(scores, diverged=data.diverged)


def _draw_grid(axes: Axes, data: xr.Dataset) -> None:
    cells = data.stack(network=["depth", "width"]).transpose("seed", "network", "sample_size", ...)
    scores = td.log10(cells.score).median("seed").values
    lost = cells.diverged.sum("seed").values
    unbounded = 2 * lost >= data.seed.size
    names = [f"{depth} × {width}" for depth, width in cells.network.values]
    palette = sns.color_palette(figures.HEATMAP + "_r", as_cmap=True)
    shown = np.ma.masked_where(unbounded, scores)
    mesh = axes.pcolormesh(shown, cmap=palette, vmin=GOOD - 2, vmax=GOOD + 2)
    for (row, column), score in np.ndenumerate(scores):
        text = "–" if unbounded[row, column] else f"{score:.1f}"
        text += f" ({lost[row, column]}✕)" if lost[row, column] else ""
        ink = "white" if score > GOOD and not unbounded[row, column] else "black"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=ink, size="small")
    good = np.pad(scores <= GOOD, 1, mode="edge")
    rows, columns = np.nonzero(good[1:-1, 1:] != good[1:-1, :-1])
    axes.vlines(columns, rows, rows + 1, color=figures.RED, linewidth=2.5)
    rows, columns = np.nonzero(good[1:, 1:-1] != good[:-1, 1:-1])
    axes.hlines(rows, columns, columns + 1, color=figures.RED, linewidth=2.5)
    bar = axes.figure.colorbar(mesh, ax=axes, label="Median log10 Z", extend="both")
    bar.ax.axhline(GOOD, color=figures.RED, linewidth=2.5)
    axes.set_xticks(np.arange(scores.shape[1]) + 0.5, data.sample_size.values)
    axes.set_yticks(np.arange(len(names)) + 0.5, names)
    axes.set(xlabel="Training transitions", ylabel="Hidden layers × units")
    axes.set_title(f"{int(lost.sum())} of {data.diverged.size} runs diverged")
    axes.grid(visible=False)


@figure(
    "Error on unseen transitions",
    original="Fig. 2",
    says="About 600 samples bring log10 Z down to −1 whatever the depth. Deeper networks do better "
    "with many more samples than that, and worse with many fewer.",
    shows="Above: each cell's median over seeds, with a line around the cells that reach the "
    "paper's threshold and ✕ counting diverged runs, which rank last. Below: the same scores by "
    "depth (the median over widths, then seeds, with 95% bands), and the error against the true "
    "values as a control.",
)
def generalisation(data: xr.Dataset) -> Figure:
    data = data.sortby(["depth", "width", "sample_size"])
    drawing = Figure(figsize=(figures.WIDTH, 7.0), layout="constrained")
    rows = drawing.add_gridspec(2, height_ratios=(4, 3))
    upper, lower = drawing.add_subfigure(rows[0]), drawing.add_subfigure(rows[1])
    _draw_grid(upper.subplots(), data)
    score, error = lower.subplots(1, 2)
    shades = sns.color_palette("flare", data.depth.size)
    for axes, name in ((score, "score"), (error, "error")):
        for depth, shade in zip(data.depth.values, shades, strict=True):
            curves = data[name].sel(depth=depth).fillna(np.inf).median("width")
            style = {"color": shade, "marker": "o", "label": f"Depth {depth}"}
            td.median_curve(axes, data.sample_size, curves, **style)
        td.log_sample_sizes(axes, data.sample_size, "Training transitions")
    figures.reference_line(score, 10**GOOD, "threshold")
    td.log_errors(score, highest=1e12)
    td.log_errors(error, highest=1e12)
    score.set_ylabel(f"Z ({settings_of(data)['score']} of squared TD errors)")
    error.set_ylabel("RMS error against true V")
    score.legend()
    return drawing
