"""Which of the four methods ends lowest on a fixed batch of mountain-car steps?"""

from collections.abc import Iterator

import xarray as xr
from matplotlib.figure import Figure

from neuraltd.analysis import evaluation as td
from neuraltd.analysis import figures
from neuraltd.analysis.claims import below, claim, summary
from neuraltd.analysis.declarations import GOTTWALD, figure
from neuraltd.analysis.statistics import Estimate, median

TITLE = "Convergence on mountain car"
PAPER = GOTTWALD

RIVALS = ["gradient_full", "gradient_semi", "newton_semi"]


def best_final(curves: xr.DataArray) -> xr.DataArray:
    """log10 of each method's last value, at the step size that suits it best on each seed."""
    return td.log10(curves.isel(iteration=-1)).min("step")


def lead(curves: xr.DataArray) -> xr.DataArray:
    """log10 of Newton's last value, with the target's gradient, over its best rival's."""
    finals = best_final(curves)
    return td.of(finals, "newton_full") - td.of(finals, RIVALS).min("method")


@claim(
    "On mountain car, Newton with the target's gradient ends with the lowest loss.",
    statistic="median log10 of its final loss over the best rival's, every method at its best step",
    threshold=below(0),
    reason="Lowest means below every other method, from the same weights on the same batch.",
    floor=0.7,
)
def newton_full_ends_lowest(data: xr.Dataset) -> Iterator[Estimate]:
    yield median(lead(data.loss), diverged=data.diverged).named("the loss")
    yield median(lead(data.error), diverged=data.diverged).as_control("error against the true V")


@summary("median log10 of the final loss, at the method's best step", floor=0.7)
def final_loss(data: xr.Dataset) -> Iterator[Estimate]:
    finals = best_final(data.loss)
    for method in data.method.values:
        estimate = median(td.of(finals, method), diverged=td.of(data.diverged, method))
        yield estimate.named(figures.label(method))


@figure(
    "Four methods on a fixed batch",
    original="Figs. 1b and 1c",
    says="Approximate Newton gains most from the target's gradient, and with it ends lowest.",
    shows="Medians over seeds with 95% bands, one column for each step size. Above: the loss being "
    "minimised. Below: the error against the true values of the same states. A diverged run ranks "
    "last, so a line ends where half of its runs have diverged.",
)
def convergence(data: xr.Dataset) -> Figure:
    drawing, grid = figures.panels(2, data.step.size, height=3.0)
    later = data.sel(iteration=slice(1, None))
    rows = (("loss", "Loss (Eq. 3)"), ("error", "RMS error against true V"))
    for row, (name, text) in zip(grid, rows, strict=True):
        for axes, step in zip(row, data.step.values, strict=True):
            for method in data.method.values:
                style = {"color": figures.colour(method), "label": figures.label(method)}
                curves = td.of(later[name], method).sel(step=step)
                td.median_curve(axes, later.iteration, curves, **style)
            td.log_errors(axes, highest=100 * float(data[name].isel(iteration=0).fillna(1).max()))
            axes.set(xscale="log", xlim=(1, max(2, int(data.iteration[-1]))))
        lows, highs = zip(*(axes.get_ylim() for axes in row), strict=True)
        for axes in row[1:]:
            axes.sharey(row[0])
        row[0].set_ylim(min(lows), max(highs))
        row[0].set_ylabel(text)
    for (upper, lower), step in zip(grid.T, data.step.values, strict=True):
        upper.set_title(f"Step α = {step:g}")
        lower.set_xlabel("Iteration")
        td.note_diverged(upper, data.diverged.sel(step=step))
    figures.shared_legend(drawing)
    return drawing
