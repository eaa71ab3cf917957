"""Which method ends lowest on a fixed batch of mountain-car steps, and at what cost?"""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuraltd.analysis import evaluation as td
from neuraltd.analysis import figures
from neuraltd.analysis.claims import below, claim, pick, summary
from neuraltd.analysis.declarations import GOTTWALD, figure
from neuraltd.analysis.numbers import log_ratio, power_of_ten, unit
from neuraltd.analysis.statistics import Estimate, median

TITLE = "Convergence on mountain car"
PAPER = GOTTWALD

FIRST_ORDER = ["gradient_full", "gradient_semi"]
PAPER_COST = 7.1 / 4.4  # of a Newton iteration, in gradient iterations


def at_best_step(data: xr.Dataset) -> xr.Dataset:
    """If `steps` were tried, each method at the one with the least median final loss."""
    if "step" not in data.dims:
        return data
    finals = td.ranked(data.loss.isel(iteration=-1)).median("seed")
    return data.isel(step=finals.argmin("step").drop_vars("iteration"))


def final(runs: xr.Dataset, name: str = "loss") -> xr.DataArray:
    """log10 of the last loss or error."""
    return td.log10(runs[name].isel(iteration=-1, drop=True))


def _to_beat(rivals: xr.Dataset, name: str = "loss") -> xr.DataArray:
    """log10 of the least final value among some methods and the best constant."""
    return final(rivals, name).min("algorithm").clip(max=td.log10(rivals[f"constant_{name}"]))


@claim(
    "On mountain car, full-gradient Newton ends with the lowest loss.",
    statistic="median log10 of its final loss over the least of any rival or constant",
    threshold=below(0),
    reason="Lowest means below every other method, from the same weights on the same batch.",
    floor=0.7,
    section="3, Convergence",
    main=True,
    plain=lambda power: f"a loss {log_ratio(power)}",
)
def newton_full_ends_lowest(data: xr.Dataset) -> Iterator[Estimate]:
    data = at_best_step(data)
    newton, rivals = pick(data, algorithm="newton_full"), td.rivals(data)
    loss, error = (
        median(final(newton, name) - _to_beat(rivals, name), diverged=data.diverged)
        for name in ("loss", "error")
    )
    yield loss.named("the loss")
    yield error.as_control("the error against the true values")


@claim(
    "Newton's method gains more over gradient descent when the target's gradient is kept.",
    statistic="median log10 of Newton's final loss over gradient descent's with the target's "
    "gradient, less the same without it",
    threshold=below(0),
    reason="The paper gives a direction and no size. A loss above the best constant's counts as "
    "that constant's, so that a gain cannot come from failure alone.",
    floor=0.5,
    section="3, Convergence",
    plain=log_ratio,
)
def target_gradient_gains_most_from_newton(data: xr.Dataset) -> Estimate:
    runs = pick(at_best_step(data), algorithm=["newton_full", "newton_semi", *FIRST_ORDER])
    losses = final(runs).clip(max=td.log10(runs.constant_loss))
    full, semi = (
        losses.sel(algorithm=f"newton_{kind}") - losses.sel(algorithm=f"gradient_{kind}")
        for kind in ("full", "semi")
    )
    return median(full - semi, diverged=runs.diverged)


def _arithmetic(runs: xr.Dataset) -> xr.DataArray:
    """The multiply-adds spent by each iteration, in the run that lasted longest."""
    return runs.arithmetic.max("seed")


@claim(
    "At equal cost, full-gradient Newton still ends below gradient descent.",
    statistic="median log10 of its loss, once it has spent what a whole gradient run costs, over "
    "the least final loss of either gradient method or a constant",
    threshold=below(0),
    reason="Footnote 1 argues that the gain justifies the dearer iterations. We judge it at the "
    "footnote's ratio of run times, and by counting multiply-adds.",
    floor=0.7,
    section="3, footnote 1",
    choice="how cost is measured",
    figure="convergence_variants",
    plain=log_ratio,
)
def newton_is_worth_its_cost(data: xr.Dataset) -> Iterator[Estimate]:
    runs = pick(at_best_step(data), algorithm=["newton_full", *FIRST_ORDER])
    newton, rivals = runs.sel(algorithm="newton_full"), runs.sel(algorithm=FIRST_ORDER)
    affordable = {
        "the footnote's run times": runs.iteration * PAPER_COST <= runs.iteration.max(),
        "counted arithmetic": _arithmetic(newton) <= _arithmetic(rivals).max(),
    }
    for name, within in affordable.items():
        loss = td.log10(newton.loss.isel(iteration=int(within.sum()) - 1))
        yield median(loss - _to_beat(rivals), diverged=runs.diverged).named(name)


@summary(
    "multiply-adds in an iteration of full-gradient Newton over those in full-gradient descent",
    floor=0.5,
    figure="convergence_variants",
    plain=unit("times as many"),
)
def cost_of_newton(data: xr.Dataset) -> Estimate:
    runs = pick(at_best_step(data), algorithm=["newton_full", "gradient_full"])
    newton, gradient = runs.arithmetic.isel(iteration=1).transpose("algorithm", ...)
    return median(newton / gradient, diverged=runs.diverged)


@summary("median log10 of the final loss", floor=0.7, plain=power_of_ten)
def final_loss(data: xr.Dataset) -> Iterator[Estimate]:
    data = at_best_step(data)
    for name in data.algorithm.values:
        runs = data.sel(algorithm=name)
        yield median(final(runs), diverged=runs.diverged).named(figures.label(name))
    never = np.zeros(data.seed.size, bool)
    yield median(td.log10(data.constant_loss), diverged=never).named("The best constant")


def _finish(axes: Axes, data: xr.Dataset, name: str) -> None:
    td.constant_line(axes, data[f"constant_{name}"])
    td.log_errors(axes, highest=10 * float(td.ranked(data[name].isel(iteration=0)).median()))
    axes.set_ylabel("Loss (Eq. 3)" if name == "loss" else "RMS error against the true V")


@figure(
    "The loss on a fixed batch",
    original="Figs. 1b and 1c",
    says="Approximate Newton gains most from the target's gradient, and with it ends lowest.",
    shows="Medians over seeds with 95% bands, each method at its own step size. A diverged run "
    "ranks last, so a line ends where half of its runs have diverged.",
    alt="Two panels of the loss, on a logarithmic axis, against the iteration: first-order "
    "methods in one and Newton's in the other. A dotted line marks the best constant.",
)
def convergence(data: xr.Dataset) -> Figure:
    data = at_best_step(data)
    drawing, (row,) = figures.panels(1, 2)
    newton, last = data.algorithm.str.startswith("newton"), int(data.iteration[-1])
    titles = "(b) Gradient descent", "(c) Approximate Newton"
    for axes, chosen, title in zip(row, (~newton, newton), titles, strict=True):
        td.method_curves(axes, data.loss.sel(algorithm=chosen), data.diverged)
        _finish(axes, data, "loss")
        axes.set(title=title, xlabel="Iteration", xlim=(-0.02 * last, last))
    if set(data.algorithm.values[~newton]) - set(FIRST_ORDER):
        row[0].set_title("(b) Gradient descent and other methods")
    lows, highs = zip(*(axes.get_ylim() for axes in row), strict=True)
    for axes in row:
        axes.set_ylim(min(lows), max(highs))
    figures.shared_legend(drawing)
    return drawing


@figure(
    "The loss at equal arithmetic, and the error against the true values",
    shows="The same runs, as medians with 95% bands. The first panel counts the multiply-adds that "
    "each method has spent. The second measures the distance from the Monte Carlo values on the "
    "batch's own states, which the paper does not plot.",
    alt="Two panels with logarithmic axes and a line for each method: the loss against "
    "multiply-adds, and the error against the iteration. A dotted line marks the best constant.",
)
def convergence_variants(data: xr.Dataset) -> Figure:
    data = at_best_step(data)
    later = data.isel(iteration=slice(1, None))
    drawing, ((cost, error),) = figures.panels(1, 2)
    for name in data.algorithm.values:
        runs = later.sel(algorithm=name)
        text = figures.with_diverged(figures.label(name), runs.diverged)
        td.median_curve(cost, _arithmetic(runs), runs.loss, color=figures.colour(name), label=text)
    td.method_curves(error, later.error, data.diverged)
    _finish(cost, data, "loss")
    _finish(error, data, "error")
    spent = _arithmetic(later).clip(min=1)
    cost.set(xlim=(float(spent.min()) / 2, 2 * float(spent.max())))
    cost.set(xscale="log", xlabel="Multiply-adds")
    error.set(xlim=(1, max(2, int(data.iteration[-1]))), xscale="log", xlabel="Iteration")
    figures.shared_legend(drawing)
    return drawing
