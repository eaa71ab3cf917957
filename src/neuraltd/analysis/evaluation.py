"""Scores and drawing steps that the analyses of Gottwald et al.'s experiments share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import NDArray

from neuraltd.analysis import figures
from neuraltd.analysis.selection import pick
from neuraltd.analysis.statistics import UNBOUNDED

ROUND_OFF = 1e-8  # a distance below this may owe its size to round-off or to the stopping rule
CLEARANCE = 1e3  # and so may one within this many last steps
LAST_DISTANCES = 3
SOURCES = {"roll_outs": "behaviour roll-outs", "uniform": "uniform states"}


def ranked(errors: xr.DataArray) -> xr.DataArray:
    """Errors with a diverged run ranked last. All are finite and positive, so ratios exist."""
    return errors.fillna(UNBOUNDED).clip(1 / UNBOUNDED, UNBOUNDED)


def log10(errors: xr.DataArray) -> xr.DataArray:
    """The logarithm of `ranked` errors; a difference of two is a paired ratio."""
    return xr.apply_ufunc(np.log10, ranked(errors))


def rivals[Data: (xr.DataArray, xr.Dataset)](data: Data) -> Data:
    """Every algorithm but Newton with the target's gradient, a user's among them."""
    others = [name for name in data.algorithm.values if name != "newton_full"]
    return pick(data, algorithm=others or ["gradient_full"])  # with none, the claim is left out


def lead(logs: xr.DataArray) -> xr.DataArray:
    """The log10 error of Newton with the target's gradient, less that of its best rival."""
    return pick(logs, algorithm="newton_full") - rivals(logs).min("algorithm")


def reliable(distances: NDArray) -> NDArray:
    """A run's distances from its last iterate, for as long as that can stand for the limit.

    The sampled loss keeps a residual at its minimum, whose round-off, divided by c, moves the
    weights for ever. So the last step's length, not a fixed number, says what is too small.
    """
    with np.errstate(over="ignore"):
        floor = np.maximum(ROUND_OFF, CLEARANCE * distances[-2])
    return distances[: np.argmin(distances > floor)]


def _last_logs(distances: NDArray) -> NDArray:
    last = reliable(distances)[-LAST_DISTANCES:]
    return np.log(last) if len(last) == LAST_DISTANCES else np.full(LAST_DISTANCES, np.nan)


def order(distances: NDArray) -> float:
    """q in e′ = C e^q, from the last reliable distances e to the limit; NaN if too few."""
    earlier, later = np.diff(_last_logs(distances))
    return later / earlier if earlier < 0 else np.nan


def factor(distances: NDArray) -> float:
    """e′/e over the last reliable step; NaN if there are too few."""
    return np.exp(np.diff(_last_logs(distances))[-1])


def of_each_run(measure: Callable[[NDArray], float], distances: xr.DataArray) -> xr.DataArray:
    """The `order` or `factor` of every run."""
    return xr.apply_ufunc(measure, distances, input_core_dims=[["iteration"]], vectorize=True)


def median_curve(axes: Axes, x: Any, errors: xr.DataArray, **line: Any) -> None:
    """The median of (seed, x) errors with its band, a diverged run ranking last."""
    figures.curve(axes, x, errors.fillna(np.inf), "median", **line)


def method_curves(axes: Axes, curves: xr.DataArray, diverged: xr.DataArray) -> None:
    """The median curve of each algorithm, over the iterations that it ran."""
    for name in curves.algorithm.values:
        shown = curves.sel(algorithm=name).dropna("iteration", how="all")
        text = figures.with_diverged(figures.label(name), diverged.sel(algorithm=name))
        median_curve(axes, shown.iteration, shown, color=figures.colour(name), label=text)


def constant_line(axes: Axes, errors: xr.DataArray) -> None:
    """The best constant's median error, as a dotted line."""
    axes.axhline(float(errors.median()), color=figures.BLACK, linestyle=":", label="Best constant")


def log_errors(axes: Axes, highest: float = UNBOUNDED) -> None:
    """Give drawn errors a logarithmic axis, which runs that blow up do not stretch."""
    drawn = np.concatenate([[], *(np.asarray(line.get_ydata(), float) for line in axes.lines)])
    shown = drawn[(drawn > 0) & (drawn <= highest)]
    axes.set_ylim((shown.min() / 1.5, shown.max() * 1.5) if shown.size else (0.1, 10))
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    if high < 300 * low:  # too few powers of ten to read the axis by
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())


def log_sample_sizes(axes: Axes, sizes: xr.DataArray, text: str) -> None:
    """A logarithmic x axis over all the sizes, even if every run has diverged."""
    axes.set_xlim(float(sizes.min()) / 1.2, float(sizes.max()) * 1.2)
    axes.set(xscale="log", xlabel=text)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter(NullFormatter())


def dots(axes: Axes, place: float, values: xr.DataArray, half: float = 0.3, **line: Any) -> None:
    """One dot for each seed within `half` of x = `place`, and a bar at their median."""
    offsets = np.linspace(-half, half, values.size + 2)[1:-1]
    quiet: dict = line | {"label": f"_{line.get('label', '')}"}  # named for the CSV, not the legend
    axes.plot(place + 0.7 * offsets, values, "o", markersize=1.8, alpha=0.5, mew=0, **quiet)
    middle = np.median(values.fillna(np.inf))
    axes.plot([place - half, place + half], [middle, middle], linewidth=1.8, **line)
