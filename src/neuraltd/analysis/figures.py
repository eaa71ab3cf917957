"""The drawing steps that figures share. Nothing here changes matplotlib's global settings."""

import zlib
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from neuraltd import plugins
from neuraltd.analysis.statistics import band, by_seed
from neuraltd.analysis.style import PALETTE, StyledFigure
from neuraltd.analysis.style import WIDTH as WIDTH
from neuraltd.analysis.style import narrow as narrow
from neuraltd.analysis.style import style as style
from neuraltd.analysis.style import width as width
from neuraltd.analysis.symbols import as_mathtext

BLUE, ORANGE, GREEN, RED, PURPLE, BROWN, PINK, GREY, YELLOW, SKY = map(to_rgb, PALETTE)
BLACK = (0.1, 0.1, 0.1)
# These two and the spare colours are from Paul Tol's schemes.
INDIGO, MAGENTA = to_rgb("#332288"), to_rgb("#aa4499")
SPARE = ["#117733", "#882255", "#999933", "#44aa99", "#cc6677", "#663333", "#ee3377", "#225555"]
USERS = ["#6a00f4", "#00b8d4", "#7a5c00", "#cc3311", "#6ab300", "#444444"]
HEATMAP = "viridis"
MOST_POINTS = 400
symbols = as_mathtext
KINDS: tuple[plugins.Kind, ...] = ("rules", "optimisers", "activations", "environments")

# A method keeps its colour in every figure, and its variants differ by line style.
COLOURS = {
    "greedy_gq": BLUE,
    "td": ORANGE,
    "linear_greedy_gq": GREEN,
    "maei": PURPLE,
    "greedy_gq_lambda": INDIGO,
    "qrc": RED,
    "normalised_gq": BLACK,
    "gradient_full": INDIGO,
    "gradient_semi": SKY,
    "newton_full": RED,
    "newton_semi": MAGENTA,
    "ours": BLACK,
    "control": GREY,
}
LABELS = {"linear_greedy_gq": "Linear Greedy-GQ"}  # a rule on other features, so not a plug-in


def label(name: str) -> str:
    """A method's name for readers: its plug-in's `LABEL`, or else its name spelt out."""
    name = str(name)
    spelt = LABELS.get(name, name[:1].upper() + name[1:].replace("_", " "))
    kind = next((kind for kind in KINDS if name in plugins.files(kind)), None)
    return getattr(plugins.module(kind, name), "LABEL", spelt) if kind else spelt


def colour(name: str) -> tuple[float, float, float]:
    """A method's colour. Plug-ins of one kind take the spare colours in turn, or the users'."""
    if name in COLOURS:
        return COLOURS[name]
    for kind in KINDS:
        ours = {n: file.is_relative_to(plugins.CORE) for n, file in plugins.files(kind).items()}
        if name in ours:
            palette = SPARE if ours[name] else USERS
            peers = [n for n in ours if ours[n] == ours[name] and n not in COLOURS]
            turn, place = divmod(peers.index(name), len(palette))
            red, green, blue = (1 - (1 - part) * 0.6**turn for part in to_rgb(palette[place]))
            return red, green, blue  # paler on each further turn
    return to_rgb(SPARE[zlib.crc32(str(name).encode()) % len(SPARE)])


def panels(
    rows: int = 1, columns: int = 1, height: float = 2.5, narrow: int | None = None, **options: Any
) -> tuple[Figure, NDArray]:
    """A figure and its (rows, columns) axes. `options` go to matplotlib's `subplots`.

    height: the inches of a row at the default width.
    narrow: the columns in which the same axes stand in a figure under 5 inches wide.
    """
    figure = StyledFigure(layout="constrained")
    return figure, figure.panels(rows, columns, height, narrow, **options)


def curve(axes: Axes, x: ArrayLike, curves: ArrayLike, centre: str = "mean", **line: Any) -> None:
    """Draw the `mean` or `median` of (seed, x) curves with its 95% band.

    Score diverged runs first: the worst return for a mean, infinity for a median. The line stops
    where the centre is not finite, and an unbounded band runs off the axes.
    """
    x = np.asarray(x)
    shown = np.unique(np.linspace(0, len(x) - 1, MOST_POINTS).round().astype(int))
    middle, low, high = band(by_seed(curves)[:, shown], centre)
    drawable = np.abs(middle) < 1e100
    (drawn,) = axes.plot(x[shown], np.where(drawable, middle, np.nan), **line)
    limits = axes.dataLim.frozen()
    low, high = np.clip(low, -1e100, 1e100), np.clip(high, -1e100, 1e100)
    shade: dict[str, Any] = {"color": drawn.get_color(), "label": f"_{drawn.get_label()}"}
    axes.fill_between(x[shown], low, high, where=drawable, alpha=0.2, lw=0, **shade)
    if max(high[drawable].max(initial=0), -low[drawable].min(initial=0)) >= 1e100:
        axes.dataLim.set(limits)


def reference_line(axes: Axes, y: float, text: str) -> None:
    """A labelled horizontal line, such as the optimum or chance."""
    axes.axhline(y, color="0.35", linestyle=":", linewidth=1)
    place = axes.get_yaxis_transform()
    axes.annotate(text, (0.01, y), xycoords=place, va="bottom", color="0.35", fontsize="small")


def with_diverged(text: str, diverged: xr.DataArray) -> str:
    """`text`, with the number of diverged runs if there are any."""
    count = int(diverged.sum())
    return f"{text} ({count} of {diverged.size} diverged)" if count else text


def shared_legend(figure: Figure, columns: int = 2) -> None:
    """One legend below all panels, with each label once."""
    entries = {
        text: handle
        for axes in figure.axes
        for handle, text in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)
