"""How many samples does each architecture need, and does depth sharpen that threshold?"""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.figure import Figure
from numpy.typing import NDArray

from neuraltd.analysis import evaluation as td
from neuraltd.analysis import figures
from neuraltd.analysis.claims import above, below, claim, pick, summary
from neuraltd.analysis.declarations import GOTTWALD, figure
from neuraltd.analysis.numbers import fixed, log_ratio, number, power_of_ten
from neuraltd.analysis.statistics import UNBOUNDED, Estimate, bootstrap, median
from neuraltd.storage import settings_of

TITLE = "Generalisation on mountain car"
PAPER = GOTTWALD

SECTION = "3, Generalisation"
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


def _power_of_two(power: float) -> str:
    return number(2**power if power < 100 else UNBOUNDED)


@claim(
    "At every depth, about 600 samples bring Z, the sum of squared TD errors on unseen steps, down "
    "to 0.1.",
    statistic="doublings between 600 and the size at which the median Z gets there, at the depth "
    "that is furthest off",
    threshold=below(float(np.log2(MARGIN))),
    reason="We take “about” as within a factor of two. A depth that never gets there is infinitely "
    "far off.",
    floor=0.75,
    section=SECTION,
    plain=lambda doublings: f"a factor of {_power_of_two(doublings)} from 600",
)
def threshold_is_about_600(data: xr.Dataset) -> Iterator[Estimate]:
    settings, scores = settings_of(data), _by_depth(data)
    yield _worst_miss(scores, data.diverged).named(f"Z as a {settings['score']}")
    count = np.log10(settings["test_transitions"])
    other, shift = ("mean", -count) if settings["score"] == "sum" else ("sum", count)
    yield _worst_miss(scores + shift, data.diverged).as_control(f"Z as a {other}")


@summary(
    "log2 of the sample size at which the median Z falls to 0.1",
    floor=0.75,
    plain=lambda power: f"{_power_of_two(power)} samples",
)
def threshold_by_depth(data: xr.Dataset) -> Iterator[Estimate]:
    scores = _by_depth(data)
    for depth in data.depth.values:
        yield bootstrap(
            lambda x: samples_needed(np.median(x, axis=1), scores.sample_size.values),
            scores.sel(depth=depth),
            diverged=data.diverged.sel(depth=depth),
        ).named(f"depth {depth}")


@claim(
    "A simple network is able to generalise over the continuous states.",
    statistic="median log10 Z of the shallowest networks, at the largest sample size",
    threshold=below(GOOD),
    reason="This is the paper's own threshold for good performance.",
    floor=0.3,
    section=SECTION,
    plain=lambda power: f"Z = {power_of_ten(power)}",
)
def simple_network_generalises(data: xr.Dataset) -> Iterator[Estimate]:
    runs = data.sel(depth=data.depth.min(), sample_size=data.sample_size.max())
    yield median(td.log10(runs.score).median("width"), diverged=runs.diverged).named("the network")
    constant = median(td.log10(data.constant_score), diverged=np.zeros(data.seed.size, bool))
    yield constant.as_control("the best constant")


def depth_effects(data: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray, xr.DataArray]:
    """Each seed's log10 Z of the deepest networks less the shallowest's, with few and with many
    samples, and the runs' flags of divergence."""
    shallow, sizes = int(data.depth.min()), data.sample_size.values
    ends = pick(data, depth=[shallow, max(int(data.depth.max()), shallow + 1)])
    low, high = PAPER_SAMPLES / MARGIN, PAPER_SAMPLES * MARGIN
    few, many = (
        pick(ends, sample_size=chosen.tolist() or [bound])
        for chosen, bound in ((sizes[sizes <= low], low), (sizes[sizes >= high], high))
    )
    with_few, with_many = (
        td.log10(runs.score).diff("depth").mean(["depth", "width", "sample_size"])
        for runs in (few, many)
    )
    return with_few, with_many, xr.concat([few.diverged, many.diverged], "sample_size")


def _beyond(effect: NDArray, other: NDArray) -> NDArray:
    """The median of `effect`, or of its excess over `other` if that is less."""
    return np.minimum(np.median(effect, axis=1), np.median(effect - other, axis=1))


@claim(
    "Well above the threshold, deeper networks generalise better.",
    statistic="median of the deepest networks' mean log10 Z less the shallowest's, from 1,200 "
    "samples up, counting only what exceeds the gain up to 300 samples",
    threshold=below(0),
    reason="Any gain counts, unless it is there whatever the data. We take “far from the "
    "threshold” as a factor of two from 600.",
    floor=0.3,
    section=SECTION,
    plain=log_ratio,
)
def depth_helps_with_many_samples(data: xr.Dataset) -> Estimate:
    few, many, diverged = depth_effects(data)
    return bootstrap(lambda few, many: -_beyond(-many, -few), few, many, diverged=diverged)


@claim(
    "Well below the threshold, deeper networks generalise worse.",
    statistic="median of the deepest networks' mean log10 Z less the shallowest's, up to 300 "
    "samples, counting only what exceeds the loss from 1,200 samples up",
    threshold=above(0),
    reason="Any loss counts, unless it is there whatever the data, as it is for untrained "
    "networks. We take “far from the threshold” as a factor of two from 600.",
    floor=0.5,
    section=SECTION,
    plain=log_ratio,
)
def depth_hurts_with_few_samples(data: xr.Dataset) -> Estimate:
    few, many, diverged = depth_effects(data)
    return bootstrap(_beyond, few, many, diverged=diverged)


@summary("median over the whole grid of log10 Z", floor=0.25, plain=power_of_ten)
def typical_score(data: xr.Dataset) -> Estimate:
    scores = td.log10(data.score).median(["depth", "width", "sample_size"])
    return median(scores, diverged=data.diverged)


@figure(
    "Error on unseen transitions",
    original="Fig. 2",
    says="About 600 samples bring log10 Z down to −1 whatever the depth. Deeper networks do better "
    "with many more samples than that, and worse with many fewer.",
    shows="Z is the sum of the squared TD errors on unseen steps, unless `score` asks for their "
    "mean. Each cell is a median over seeds, and red is lower, as in the paper. The black line "
    "encloses the cells that reach the paper's threshold. Diverged runs rank last.",
    alt="A heat map of log10 Z, with the sample size across and the networks growing wider and "
    "deeper upward. Each cell has its value written in it.",
)
def generalisation(data: xr.Dataset) -> Figure:
    data = data.sortby(["depth", "width", "sample_size"])
    drawing, ((axes,),) = figures.panels(height=3.0)
    cells = data.stack(network=["depth", "width"]).transpose("seed", "network", "sample_size", ...)
    scores = td.log10(cells.score).median("seed").values
    unbounded = 2 * cells.diverged.sum("seed").values >= data.seed.size
    shown = np.ma.masked_where(unbounded, scores)
    mesh = axes.pcolormesh(shown, cmap="RdBu", vmin=GOOD - 2, vmax=GOOD + 2)
    for (row, column), score in np.ndenumerate(scores):
        text = "∞" if unbounded[row, column] else fixed(score, 1)
        ink = "white" if abs(score - GOOD) > 1.3 and not unbounded[row, column] else "black"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=ink, size="small")
    good = np.pad(scores <= GOOD, 1, mode="edge")
    rows, columns = np.nonzero(good[1:-1, 1:] != good[1:-1, :-1])
    axes.vlines(columns, rows, rows + 1, color=figures.BLACK, linewidth=1.5)
    rows, columns = np.nonzero(good[1:, 1:-1] != good[:-1, 1:-1])
    axes.hlines(rows, columns, columns + 1, color=figures.BLACK, linewidth=1.5)
    place = "bottom" if figures.narrow() else "right"
    bar = drawing.colorbar(mesh, ax=axes, label="Median log10 Z", extend="both", location=place)
    bar.add_lines([GOOD], [figures.BLACK], [1.5])
    names = [f"{depth} × {width}" for depth, width in cells.network.values]
    axes.set_xticks(np.arange(scores.shape[1]) + 0.5, data.sample_size.values)
    axes.set_yticks(np.arange(len(names)) + 0.5, names)
    axes.set(xlabel="Training transitions", ylabel="Hidden layers × units")
    constant = fixed(float(td.log10(data.constant_score).median()), 1)
    axes.set_title(figures.with_diverged(f"The best constant scores {constant}", data.diverged))
    axes.grid(visible=False)
    return drawing


@figure(
    "Z by depth, and the error against the true values",
    shows="The same runs, as the median over widths and then over seeds, with 95% bands. The "
    "second panel measures the distance from the Monte Carlo values on the unseen states, which "
    "the paper does not plot.",
    alt="Two panels with logarithmic axes and a line for each depth: Z, and the error, against the "
    "number of training transitions. A dotted line marks the best constant.",
)
def generalisation_variants(data: xr.Dataset) -> Figure:
    data = data.sortby(["depth", "sample_size"])
    drawing, ((score, error),) = figures.panels(1, 2)
    shades = colormaps["plasma"](np.linspace(0.8, 0.05, data.depth.size))
    score.axhline(10**GOOD, color=figures.GREY, linestyle="--", label="The paper's threshold")
    for axes, name in ((score, "score"), (error, "error")):
        for depth, shade in zip(data.depth.values, shades, strict=True):
            runs = data.sel(depth=depth)
            text = figures.with_diverged(f"Depth {depth}", runs.diverged)
            curves = td.ranked(runs[name]).median("width")
            td.median_curve(axes, data.sample_size, curves, color=shade, marker=".", label=text)
        td.constant_line(axes, data[f"constant_{name}"])
        td.log_sample_sizes(axes, data.sample_size, "Training transitions")
        td.log_errors(axes, highest=1e12)
    score.set_ylabel(f"Z, the {settings_of(data)['score']} of squared TD errors")
    error.set_ylabel("RMS error against the true V")
    figures.shared_legend(drawing, columns=5)
    return drawing
