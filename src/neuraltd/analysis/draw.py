"""Draw a declared figure, and write the files that the report links to."""

import os
import re
from collections.abc import Callable
from pathlib import Path

import xarray as xr
from matplotlib.figure import Figure

from neuraltd.analysis.declarations import Plot, declared
from neuraltd.analysis.plotted import plotted
from neuraltd.analysis.style import COLUMN, WIDTH, fit, style
from neuraltd.errors import UserError
from neuraltd.files import replacing, write_text
from neuraltd.storage import load_runs

PHONE_DPI = 260


def _plot(experiment: str, name: str) -> Plot:
    plots = declared(experiment, Plot)
    name = name or (experiment if experiment in plots else next(iter(plots), experiment))
    if name not in plots:
        raise UserError(f"{experiment} has no figure named {name}. It has: {', '.join(plots)}.")
    return plots[name]


def draw_figure(
    runs: xr.Dataset | str | os.PathLike[str], name: str = "", *, width: float = WIDTH
) -> Figure:
    """A figure of an experiment's dataset, `width` inches wide, as a matplotlib Figure.

    `name` is the figure's file name, by default that of the experiment, or else its first figure.
    The caller's rcParams and backend stay as they are.
    """
    data = runs if isinstance(runs, xr.Dataset) else load_runs(runs)
    if "experiment" not in data.attrs:
        raise UserError("draw_figure needs a dataset that the workflow wrote, with its attributes.")
    if not 2 <= width <= 30:
        raise UserError(f"width: {width} is refused. Allowed: 2 to 30 inches.")
    experiment = data.attrs["experiment"]
    with style(width):
        fit(figure := _plot(experiment, name).draw(data))
    return figure


def save_figure(
    draw: Callable[[], Figure], png: str | Path, width: float = WIDTH, phone: bool = True
) -> None:
    """Write `png`, and beside it a PDF, a CSV of its numbers and a narrow picture for phones."""
    path = Path(png)
    with style(width):
        figure = draw()
        with replacing(path.with_suffix(".csv")) as scratch:
            plotted(figure).to_csv(scratch, index=False, float_format="%.8g")
        fit(figure)
        with replacing(path) as scratch:
            figure.savefig(scratch)
        figure.set_layout_engine("none")  # the first file's layout serves the second
        with replacing(path.with_suffix(".pdf")) as scratch:
            figure.savefig(scratch, metadata={"CreationDate": None})
    if phone:
        with style(COLUMN), replacing(path.with_suffix(".narrow.png")) as scratch:
            fit(figure := draw())
            figure.savefig(scratch, dpi=PHONE_DPI)


def main(
    experiment: str, name: str, dataset: str, outputs: list[str], width: float = WIDTH
) -> None:
    """`outputs` starts with the PNG. Its .rst file is the caption for Snakemake's own report."""
    plot, data = _plot(experiment, name), load_runs(dataset)
    title, shows = (re.sub(r"[\\|*_`]", r"\\\g<0>", text) for text in (plot.title, plot.shows))
    caption = next(file for file in outputs if file.endswith(".rst"))
    write_text(caption, f"{{% raw %}}**{title}.** {shows}{{% endraw %}}\n")
    save_figure(lambda: plot.draw(data), outputs[0], width)
