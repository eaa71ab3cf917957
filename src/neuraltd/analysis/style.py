"""The one plot style, and a Figure that fits its panels and texts to the width asked for."""

import math
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.offsetbox import VPacker
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from numpy.typing import NDArray

from neuraltd.analysis.symbols import as_mathtext

WIDTH, COLUMN, NARROW_BELOW = 7.0, 3.4, 5.0  # inches: a page of two columns, and one of them
# Seaborn's palette for colour-blind readers.
PALETTE = ["#0173b2", "#de8f05", "#029e73", "#d55e00", "#cc78bc"]
PALETTE += ["#ca9161", "#fbafe4", "#949494", "#ece133", "#56b4e9"]
RC: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": 8,
    "axes.titlesize": "medium",
    "figure.titlesize": "medium",
    "figure.labelsize": "medium",
    "legend.fontsize": 7,
    "legend.title_fontsize": 7,
    "legend.frameon": False,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.minor.size": 0,
    "ytick.minor.size": 0,
    "axes.edgecolor": "0.75",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=PALETTE),
    "grid.color": "0.9",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "image.cmap": "viridis",
    "savefig.dpi": 220,
    "pdf.fonttype": 42,  # TrueType; publishers refuse the default, Type 3
    "ps.fonttype": 42,
}
SMALLEST_TEXT = 6.0  # points

_width: ContextVar[float] = ContextVar("width", default=WIDTH)


@contextmanager
def style(width: float = WIDTH) -> Iterator[None]:
    """Within the block, figures have our style and are `width` inches wide."""
    token = _width.set(width)
    try:
        with matplotlib.rc_context(RC):
            yield
    finally:
        _width.reset(token)


def width() -> float:
    """The inches across of the figure being drawn."""
    return _width.get()


def narrow() -> bool:
    """Whether the figure being drawn is for one column of a paper, or for a phone."""
    return width() < NARROW_BELOW


class StyledFigure(Figure):
    """A Figure that keeps its style, and its TrueType fonts, wherever it is saved."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with matplotlib.rc_context(RC):
            super().savefig(*args, **options)

    def panels(
        self, rows: int, columns: int, height: float, across: int | None, **options: Any
    ) -> NDArray:
        """Add a grid of axes. In a narrow figure they stand `across` to a row, in order."""
        across = min(columns, across or (1 if rows * columns < 6 else 2)) if narrow() else columns
        down = rows * math.ceil(columns / across)
        shrink = (width() / across) / (WIDTH / columns)  # of a panel's width
        self.set_size_inches(width(), down * height * min(shrink**0.35, 1 if narrow() else 2))
        grid = self.subplots(rows, columns, squeeze=False, **options)
        if across != columns:
            cells = self.add_gridspec(down, across)
            for row in range(rows):
                for column, axes in enumerate(grid[row]):
                    line, place = divmod(column, across)
                    axes.set_subplotspec(cells[row * down // rows + line, place])
                    axes.tick_params(labelbottom=True)
                    if place == 0:
                        axes.tick_params(labelleft=True)
        return grid


def _wrap(text: Text, inches: float) -> None:
    """Break the lines of a text that are longer than `inches`."""
    letters = max(12, int(inches * 72 / (0.56 * float(text.get_fontsize()))))
    if "$" not in text.get_text():
        lines = text.get_text().split("\n")
        text.set_text("\n".join(textwrap.fill(s, letters, break_long_words=False) for s in lines))


def _refit(figure: Figure, legend: Legend) -> None:
    """Give a figure's legend as many of its columns as fit, and room of its own."""
    labels = [text.get_text() for text in legend.get_texts()]
    title, page = legend.get_title().get_text(), figure.bbox.width
    columns = len(legend.findobj(VPacker)) - 1
    while legend.get_window_extent().width > page and columns > 1:
        columns -= 1
        legend.remove()
        handles: Any = legend.legend_handles
        legend = figure.legend(
            handles, labels, title=title, loc="outside lower center", ncols=columns
        )
    for text in legend.get_texts():
        _wrap(text, figure.get_figwidth() - 0.5)
    figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / figure.dpi)


def fit(figure: Figure) -> None:
    """Wrap a finished figure's titles and labels, fit its legends, and set its symbols."""
    for text in figure.findobj(Text):
        text.set_fontsize(max(float(text.get_fontsize()), SMALLEST_TEXT))
    across, down = figure.get_size_inches()
    for text in figure.texts:
        _wrap(text, (down if text.get_rotation() else across) - 0.2)
    for axes in figure.axes:
        if cell := axes.get_subplotspec():
            grid: Any = cell.get_gridspec()
            widths, heights = grid.get_width_ratios(), grid.get_height_ratios()
            room = (across - 0.35) * sum(widths[at] for at in cell.colspan) / sum(widths) - 0.2
            legend = axes.get_legend()
            for text in (axes.title, axes.xaxis.label):
                _wrap(text, room)
            for text in legend.get_texts() if legend else []:
                _wrap(text, room - 0.5)
            _wrap(
                axes.yaxis.label,
                down * sum(heights[at] for at in cell.rowspan) / sum(heights) - 0.4,
            )
    for legend in list(figure.legends):
        _refit(figure, legend)
    for text in figure.findobj(Text):
        text.set_text(as_mathtext(text.get_text()))
