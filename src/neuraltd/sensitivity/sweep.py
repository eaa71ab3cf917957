"""The job that draws a sweep: a score against the swept setting, with 95% intervals."""

import itertools
import math
from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuraltd.analysis.draw import save_figure
from neuraltd.analysis.figures import BLUE, colour, label, panels, shared_legend, symbols
from neuraltd.analysis.statistics import band
from neuraltd.records import Record
from neuraltd.storage import load_runs

PROGRESS = ("episode", "iteration", "sweep", "step", "update", "checkpoint")
MOST_PANELS, ACROSS = 12, 3


def late_scores(scores: xr.DataArray, swept: list[str]) -> xr.DataArray:
    """Each run's mean over the last tenth of training, as far as its reading went."""

    def late(curve: np.ndarray) -> float:
        stored = np.flatnonzero(~np.isnan(curve))
        end = stored[-1] + 1 if stored.size else 0
        return curve[end - max(1, end // 10) : end].mean() if end else math.nan

    for name in [name for name in PROGRESS if name in scores.dims and name not in swept]:
        scores = xr.apply_ufunc(late, scores, input_core_dims=[[name]], vectorize=True)
    return scores


def _places(axes: Axes, values: xr.DataArray) -> np.ndarray:
    """Where each swept value stands on the x axis, which this sets up."""
    x = values.to_numpy()
    axes.set_xlabel(str(values.name))
    if x.dtype.kind in "iuf" and x.min() > 0:
        axes.set_xscale("log" if x.max() >= 20 * x.min() else "linear")
        if len(x) <= 8:
            axes.set_xticks(x, [f"{value:g}" for value in x])
            axes.minorticks_off()
        return x
    names = [symbols(str(value)) for value in x]
    slant: Record = {"rotation": 40, "ha": "right"} if sum(map(len, names)) > 24 else {}
    axes.set_xticks(np.arange(len(x)), names, **slant)
    return np.arange(len(x))


def _draw(axes: Axes, scores: xr.DataArray, along: str, centre: str) -> None:
    x = _places(axes, scores[along])
    joined = "-" if scores[along].dtype.kind in "iuf" else "none"
    for name in scores.algorithm.values if "algorithm" in scores.dims else [""]:
        drawn = band(scores.sel(algorithm=name) if name else scores, centre)
        middle, low, high = np.where(np.isfinite(drawn), drawn, np.nan)
        text, shade = (label(name), colour(name)) if name else (centre.capitalize(), BLUE)
        axes.plot(x, middle, "o", ls=joined, color=shade, label=text)
        axes.vlines(x, low, high, color=shade, label=f"_{text}")
        if (unbounded := np.isinf(drawn).any(axis=0)).any():
            top: Record = {
                "transform": axes.get_xaxis_transform(),
                "clip_on": False,
                "color": shade,
            }
            axes.plot(x[unbounded], np.ones(unbounded.sum()), "^", **top)


def sweep_figure(data: xr.Dataset, variable: str, swept: list[str]) -> Figure:
    """One line for each algorithm, and one panel for each value of any further dimension."""
    scores = late_scores(data[variable], swept)
    along = max(swept, key=lambda name: data.sizes[name])
    if scores[along].dtype.kind in "iuf":
        scores = scores.sortby(along)
    centre = "median" if np.isinf(scores).any() else "mean"
    others = [str(name) for name in scores.dims if name not in ("seed", "algorithm", along)]
    cells = list(itertools.product(*(range(scores.sizes[name]) for name in others)))
    shown = min(len(cells), MOST_PANELS)
    figure, grid = panels(math.ceil(shown / ACROSS), min(shown, ACROSS), sharey=True)
    for axes, cell in zip(grid.flat, cells[:shown], strict=False):
        part = scores.isel(dict(zip(others, cell, strict=True)))
        _draw(axes, part, along, centre)
        axes.set_title(", ".join(f"{name} = {part[name].item()}" for name in others))
    for axes in grid.flat[shown:]:
        axes.remove()
    for axes in grid[:, 0]:
        axes.set_ylabel(data[variable].attrs.get("long_name", variable))
    notes = [f"{centre.capitalize()} of {data.sizes['seed']} seeds, with its 95% interval."]
    notes += ["Each run is scored over its last tenth."] * (scores.ndim < data[variable].ndim)
    notes += ["A triangle marks an unbounded interval."] * (centre == "median")
    notes += [f"The first {shown} of {len(cells)} panels."] * (shown < len(cells))
    if "diverged" in data and (count := int((data.diverged == 1).sum())):
        notes.append(f"{count} of {int(data.diverged.count())} runs diverged.")
    figure.suptitle(" ".join(notes), fontsize="small")
    shared_legend(figure, ACROSS)
    return figure


def main(dataset: str, variable: str, swept: list[str], outputs: list[str], width: float) -> None:
    save_figure(partial(sweep_figure, load_runs(dataset), variable, swept), outputs[0], width)
