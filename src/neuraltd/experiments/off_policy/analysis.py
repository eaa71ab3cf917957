"""Do the methods learn the target policy's values from the behaviour policy's steps?"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuraltd.analysis import evaluation as td
from neuraltd.analysis import figures
from neuraltd.analysis.claims import above, below, claim, pick, summary
from neuraltd.analysis.declarations import GOTTWALD, figure
from neuraltd.analysis.numbers import log_ratio, number, power_of_ten
from neuraltd.analysis.statistics import Estimate, median

TITLE = "Off-policy evaluation on mountain car"
PAPER = GOTTWALD

COMPARED = ["gradient_semi", "newton_full"]
TESTS = {"uniform": "the grid", "visited": "visited states"}
EARLY = 0.1  # the share of the shorter run that counts as its initial phase
HALF = math.log10(0.5)

_claim = partial(claim, section="3, Off-Policy Policy Evaluation", plain=log_ratio)


def final(curves: xr.DataArray) -> xr.DataArray:
    """log10 of each method's value after its own last iteration."""
    return td.log10(curves.sel(iteration=curves.last_iteration))


def setbacks(curves: xr.DataArray) -> xr.DataArray:
    """The sum of the rises in one method's log10 error, in the second half of its run.

    It is 0 only for a curve that never rises, and unbounded for one that has diverged.
    """
    last = int(curves.last_iteration)
    late = curves.sel(iteration=slice(last // 2, last))
    rises = td.log10(late).diff("iteration").clip(min=0).sum("iteration")
    return td.ranked(rises.where((late < np.inf).all("iteration")))


def _roll_outs_first(data: xr.Dataset) -> xr.Dataset:
    """Where the settings leave out the paper's roll-outs, the other source stands in."""
    return data.sel(source=sorted(data.source.values, key=lambda source: source != "roll_outs"))


def _conditions(
    data: xr.Dataset, score: Callable[[xr.Dataset], xr.DataArray]
) -> Iterator[Estimate]:
    """The score as the paper and the script measure it, and then under our controls."""
    for place, source in enumerate(_roll_outs_first(data).source.values):
        for test, states in TESTS.items():
            runs = data.sel(source=source, test=test)
            estimate = median(score(runs), diverged=runs.diverged)
            name = f"training on {td.SOURCES[source]} and scoring on {states}"
            yield estimate.as_control(name) if place or test != "uniform" else estimate.named(name)


@_claim(
    "The off-policy estimate of full-gradient Newton gets close to the Monte Carlo values.",
    statistic="median log10 of its final RMS error over its error before training",
    threshold=below(-1),
    reason="We take “getting close” as removing nine tenths of the initial error. The paper does "
    "not compare with a constant; our own claim below does.",
    floor=0.3,
)
def nears_monte_carlo(data: xr.Dataset) -> Iterator[Estimate]:
    def score(runs: xr.Dataset) -> xr.DataArray:
        return final(runs.error) - td.log10(runs.error.isel(iteration=0, drop=True))

    return _conditions(pick(data, algorithm="newton_full"), score)


@_claim(
    "Off-policy, full-gradient Newton ends nearest to the Monte Carlo values.",
    statistic="median log10 of its final RMS error over the best rival's",
    threshold=below(0),
    reason="Best means below every other method, from the same weights on the same steps.",
    floor=0.3,
    main=True,
    caveat="off_policy.newton_learns_the_shape",
    plain=lambda power: f"an error {log_ratio(power)}",
)
def newton_full_is_best(data: xr.Dataset) -> Iterator[Estimate]:
    return _conditions(data, lambda runs: td.lead(final(runs.error)))


@_claim(
    "Early on, semi-gradient descent is about as fast as full-gradient Newton.",
    statistic="median log10 of its RMS error, a tenth into the run, over Newton's or over half of "
    "the initial error, whichever is less",
    threshold=below(math.log10(1.25)),
    reason="We take “comparably fast” as an error at most a quarter larger after equally many "
    "iterations. It must also have learned something by then.",
    floor=0.15,
)
def semi_gradient_is_fast_early(data: xr.Dataset) -> Iterator[Estimate]:
    def score(runs: xr.Dataset) -> xr.DataArray:
        early = EARLY * float(runs.last_iteration.min())
        errors = td.log10(runs.error.sel(iteration=early, method="nearest", drop=True))
        halved = td.log10(runs.error.isel(iteration=0, algorithm=0, drop=True)) + HALF
        semi, newton = (errors.sel(algorithm=name, drop=True) for name in COMPARED)
        return semi - newton.clip(max=halved)

    return _conditions(pick(data, algorithm=COMPARED), score)


@_claim(
    "Later, semi-gradient descent is less steady than full-gradient Newton.",
    statistic="median excess, over Newton's, of the summed rises of its log10 error in the second "
    "half of the run",
    threshold=above(0.01),
    reason="A steady error does not rise. An excess under 0.01, or about 2% of the error, would "
    "not show in a plot.",
    floor=0.3,
    plain=lambda excess: f"{number(excess)} decades more",
)
def semi_gradient_is_unsteady_later(data: xr.Dataset) -> Iterator[Estimate]:
    def score(runs: xr.Dataset) -> xr.DataArray:
        semi, newton = (setbacks(runs.error.sel(algorithm=name)) for name in COMPARED)
        return semi - newton

    return _conditions(pick(data, algorithm=COMPARED), score)


@claim(
    "Off-policy, full-gradient Newton learns the shape of the value function, and so does far "
    "better than a constant.",
    statistic="median log10 of its final RMS error over the best constant's",
    threshold=below(HALF),
    reason="A constant knows nothing of the state. We ask for at most half of its error.",
    floor=0.3,
    ours=True,
    plain=log_ratio,
)
def newton_learns_the_shape(data: xr.Dataset) -> Iterator[Estimate]:
    newton = pick(data, algorithm="newton_full")
    return _conditions(newton, lambda runs: final(runs.error) - td.log10(runs.constant_error))


@summary("median log10 of the final RMS error on the grid", floor=0.3, plain=power_of_ten)
def final_error(data: xr.Dataset) -> Iterator[Estimate]:
    data = data.sel(test="uniform")
    for source in data.source.values:
        for name in data.algorithm.values:
            runs = data.sel(source=source, algorithm=name)
            estimate = median(final(runs.error), diverged=runs.diverged)
            yield estimate.named(f"{figures.label(name)}; {td.SOURCES[source]}")
    constant = td.log10(data.constant_error).expand_dims(seed=data.seed)
    yield median(constant, diverged=np.zeros(data.seed.size, bool)).named("The best constant")


def _draw_errors(axes: Axes, runs: xr.Dataset) -> None:
    td.method_curves(axes, runs.error, runs.diverged)
    td.constant_line(axes, runs.constant_error)
    td.log_errors(axes, highest=1e3)
    axes.set(xlabel="Iteration", xlim=(0, int(runs.iteration[-1])))
    axes.set_ylabel(f"RMS error on {TESTS[runs.test.item()]}")


@figure(
    "Error against Monte Carlo",
    original="Fig. 3",
    says="The estimate comes close to the Monte Carlo values, and full-gradient Newton does "
    "best. Semi-gradient descent keeps up at first, and is less stable later.",
    shows="The root mean square error on an even grid of states, as medians over seeds with 95% "
    "bands. A diverged run ranks last. The script's Euclidean distance is this error times the "
    "number of points along a side of the grid.",
    alt="The error, on a logarithmic axis, against the iteration, with a line for each method and "
    "a dotted line for the best constant.",
)
def off_policy(data: xr.Dataset) -> Figure:
    drawing, ((axes,),) = figures.panels(height=3.0)
    _draw_errors(axes, _roll_outs_first(data).isel(source=0).sel(test="uniform"))
    figures.shared_legend(drawing)
    return drawing


@figure(
    "Single runs, and the error on visited states",
    shows="A median hides how much a run wanders, so the first panel has the first seed alone. The "
    "second has medians with 95% bands on the states that the behaviour policy visits. There is a "
    "row for each source of training states.",
    alt="Pairs of panels with the error, on a logarithmic axis, against the iteration, and a line "
    "for each method.",
)
def off_policy_variants(data: xr.Dataset) -> Figure:
    drawing, grid = figures.panels(data.source.size, 2)
    for (single, visited), source in zip(grid, data.source.values, strict=True):
        runs = data.sel(source=source)
        first = runs.isel(seed=[0]).assign(diverged=runs.diverged.rename(seed="every_seed"))
        _draw_errors(single, first.sel(test="uniform"))
        _draw_errors(visited, runs.sel(test="visited"))
        single.set_title(f"One seed, {td.SOURCES[source]}")
        visited.set_title(f"All seeds, {td.SOURCES[source]}")
    figures.shared_legend(drawing)
    return drawing


@figure(
    "Learned and true value surfaces",
    shows="The first seed's final values over position and velocity, all on the colour scale of "
    "the Monte Carlo surface. Dark and light grey mark values below and above that scale, and a "
    "diverged run is blank.",
    alt="Heat maps over position and velocity: the Monte Carlo values, and then each method's.",
)
def off_policy_surfaces(data: xr.Dataset) -> Figure:
    first = _roll_outs_first(data).isel(seed=0, source=0)
    surfaces = {"Monte Carlo": first.true_surface}
    surfaces |= {figures.label(m): first.surface.sel(algorithm=m) for m in data.algorithm.values}
    across = 2 if figures.narrow() else 3
    drawing, grid = figures.panels(math.ceil(len(surfaces) / across), across, 2.1, narrow=across)
    low, high = float(first.true_surface.min()), float(first.true_surface.max())
    palette = colormaps[figures.HEATMAP].with_extremes(under="0.25", over="0.85")
    margin = (high - low) / 2 or 1.0
    scale = {"vmin": low - margin, "vmax": high + margin, "cmap": palette}
    for axes, (title, surface) in zip(grid.flat, surfaces.items(), strict=False):
        values = surface.transpose("velocity", "position")
        mesh = axes.pcolormesh(data.position, data.velocity, values, rasterized=True, **scale)
        axes.set(title=title, xlabel="Position", ylabel="Velocity", yticks=[-0.05, 0, 0.05])
        axes.grid(visible=False)
        axes.set_ylabel("Velocity" if axes in grid[:, 0] else "")
        axes.tick_params(labelleft=axes in grid[:, 0])
    for axes in grid.flat[len(surfaces) :]:
        axes.set_axis_off()
    drawing.colorbar(mesh, ax=grid, label="Value", extend="both", location="bottom", aspect=40)
    return drawing
