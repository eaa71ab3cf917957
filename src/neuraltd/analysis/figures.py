"""The one plot style, and the drawing steps that figures share."""

import matplotlib
import numpy as np
import seaborn as sns
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from neuraltd.analysis.statistics import band, by_seed

matplotlib.use("agg")
sns.set_theme(
    context="paper",
    style="whitegrid",
    palette="colorblind",
    font="DejaVu Sans",
    font_scale=1.1,
    rc={"grid.color": "0.9", "legend.frameon": False, "savefig.dpi": 130, "pdf.fonttype": 3},
)

BLUE, ORANGE, GREEN, RED, PURPLE, BROWN, PINK, GREY, YELLOW, SKY = sns.color_palette("colorblind")
BLACK = (0.1, 0.1, 0.1)
INDIGO, MAGENTA = (0.2, 0.133, 0.533), (0.667, 0.267, 0.6)  # from Paul Tol's muted scheme
HEATMAP = "viridis"
WIDTH = 9.0
MOST_POINTS = 400

# A method keeps its colour in every figure. Variants of a method differ by line style.
METHODS = {
    "greedy_gq": ("Greedy-GQ", BLUE),
    "td": ("TD", ORANGE),
    "linear_greedy_gq": ("Linear Greedy-GQ", GREEN),
    "maei": ("Maei's global form", PURPLE),
    "gradient_full": ("Gradient, with the target's gradient", INDIGO),
    "gradient_semi": ("Gradient, without (semi-gradient)", SKY),
    "newton_full": ("Newton, with the target's gradient", RED),
    "newton_semi": ("Newton, without", MAGENTA),
    "ours": ("Ours", BLACK),
    "control": ("Control", GREY),
}


def label(method: str) -> str:
    """A method's name in a legend."""
    return METHODS[method][0]


def colour(method: str) -> tuple[float, float, float]:
    """A method's colour."""
    return METHODS[method][1]


def panels(
    rows: int = 1, columns: int = 1, height: float = 3.2, **options: object
) -> tuple[Figure, NDArray]:
    """A figure of the common width, `height` inches a row, and its (rows, columns) axes."""
    figure = Figure(figsize=(WIDTH, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)  # type: ignore[call-overload]


def curve(
    axes: Axes, x: ArrayLike, curves: ArrayLike, centre: str = "mean", **line: object
) -> None:
    """Draw the `mean` or `median` of (seed, x) curves with its 95% band.

    Score diverged runs first: the worst return for a mean, infinity for a median. The line stops
    where the centre is not finite, and an unbounded band runs off the axes.
    """
    x = np.asarray(x)
    shown = np.unique(np.linspace(0, len(x) - 1, MOST_POINTS).round().astype(int))
    middle, low, high = band(by_seed(curves)[:, shown], centre)
    drawable = np.abs(middle) < 1e100
    (drawn,) = axes.plot(x[shown], np.where(drawable, middle, np.nan), **line)  # type: ignore[arg-type]
    limits = axes.dataLim.frozen()
    low, high = np.clip(low, -1e100, 1e100), np.clip(high, -1e100, 1e100)
    axes.fill_between(x[shown], low, high, where=drawable, color=drawn.get_color(), alpha=0.2, lw=0)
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
