"""Do the methods learn the target policy's values from the behaviour policy's steps?"""

from collections.abc import Callable, Iterator

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.figure import Figure

from neuraltd.analysis import evaluation as td
from neuraltd.analysis import figures
from neuraltd.analysis.claims import above, below, claim, summary
from neuraltd.analysis.declarations import GOTTWALD, figure
from neuraltd.analysis.statistics import Estimate, median

TITLE = "Off-policy evaluation on mountain car"
PAPER = GOTTWALD

RIVALS = ["gradient_full", "gradient_semi", "newton_semi"]
PAPER_METHODS = [*RIVALS, "newton_full"]
COMPARED = ["gradient_semi", "newton_full"]
TESTS = {"uniform": "uniform states", "visited": "visited states"}
EARLY = 0.1  # the share of the shorter run that counts as its initial phase
HALF = float(np.log10(0.5))
STEPS = "the step sizes"

Score = Callable[[xr.Dataset], xr.DataArray]


def final(curves: xr.DataArray) -> xr.DataArray:
    """log10 of each method's value after its own last iteration."""
    return td.log10(curves.sel(iteration=curves.last_iteration))


def backtracking(curves: xr.DataArray) -> xr.DataArray:
    """How far one method's log10 error moves back and forth in the second half of its run.

    It is 0 for a curve that only falls or only rises, and infinite for one that diverges.
    """
    last = int(curves.last_iteration)
    late = curves.sel(iteration=slice(last // 2, last))
    moves = td.log10(late).diff("iteration")
    wasted = abs(moves).sum("iteration") - abs(moves.sum("iteration"))
    return wasted.where(late.notnull().all("iteration"), np.inf)


def _conditions(
    data: xr.Dataset, score: Score, methods: list[str], deciding: str = "roll_outs"
) -> Iterator[Estimate]:
    """The score under the deciding source, on uniform test states, then under the controls.

    Where the settings leave out the deciding source, the other stands in; the label says which.
    """
    sources = sorted(data.source.values, key=lambda source: source != deciding)
    for source in sources:
        for test in TESTS if source == "roll_outs" else ["uniform"]:
            runs = td.of(data, methods).sel(source=source, test=test)
            estimate = median(score(runs), diverged=runs.diverged)
            name = f"trained on {td.SOURCES[source]}, scored on {TESTS[test]}"
            decides = source == sources[0] and test == "uniform"
            yield estimate.named(name) if decides else estimate.as_control(name)


@claim(
    "The off-policy estimate of Newton with the target's gradient nears the Monte Carlo values.",
    statistic="median log10 of its final RMS error over the best constant's",
    threshold=below(HALF),
    reason="'Close' is taken as at most half the error of a constant, which knows nothing of the "
    "state. Training on behaviour roll-outs decides, as in the paper.",
    floor=0.3,
    tuned=STEPS,
)
def nears_monte_carlo(data: xr.Dataset) -> Iterator[Estimate]:
    def score(runs: xr.Dataset) -> xr.DataArray:
        return td.of(final(runs.error), "newton_full") - td.log10(runs.constant_error)

    return _conditions(data, score, ["newton_full"])


@claim(
    "Off-policy, Newton with the target's gradient is the best of the four methods.",
    statistic="median log10 of its final RMS error over the best rival's",
    threshold=below(0),
    reason="Best means nearest to Monte Carlo, from the same weights on the same steps.",
    floor=0.3,
    tuned=STEPS,
)
def newton_full_is_best(data: xr.Dataset) -> Iterator[Estimate]:
    def lead(curves: xr.DataArray) -> xr.DataArray:
        finals = final(curves)
        return td.of(finals, "newton_full") - td.of(finals, RIVALS).min("method")

    yield from _conditions(data, lambda runs: lead(runs.error), PAPER_METHODS)
    runs = td.of(data, PAPER_METHODS).sel(source="roll_outs")
    on_loss = median(lead(runs.loss), diverged=runs.diverged)
    yield on_loss.as_control("trained on behaviour roll-outs, scored by the training loss")


@claim(
    "Early on, the semi-gradient is about as fast as Newton with the target's gradient.",
    statistic="median log10 of its RMS error over Newton's, a tenth into Newton's run",
    threshold=below(float(np.log10(1.25))),
    reason="'Comparably fast' is taken as an error at most a quarter larger after equally many "
    "iterations.",
    floor=0.15,
    tuned=STEPS,
)
def semi_gradient_is_fast_early(data: xr.Dataset) -> Iterator[Estimate]:
    def score(runs: xr.Dataset) -> xr.DataArray:
        early = EARLY * float(runs.last_iteration.min())
        errors = td.log10(runs.error.sel(iteration=early, method="nearest"))
        return td.of(errors, "gradient_semi") - td.of(errors, "newton_full")

    return _conditions(data, score, COMPARED)


@claim(
    "Later, the semi-gradient is less steady than Newton with the target's gradient.",
    statistic="median excess, over Newton's, of its log10 error's movement back and forth in the "
    "second half of the run",
    threshold=above(0.01),
    reason="A steady curve only falls or only rises. Less than 0.01, a swing of about 1% there and "
    "back, would not show in a plot.",
    floor=0.3,
    tuned=STEPS,
)
def semi_gradient_is_unsteady_later(data: xr.Dataset) -> Iterator[Estimate]:
    def score(runs: xr.Dataset) -> xr.DataArray:
        semi, newton = (td.ranked(backtracking(td.of(runs.error, m))) for m in COMPARED)
        return semi - newton

    return _conditions(data, score, COMPARED)


@claim(
    "Given uniform states, our damped Newton step toward the TD fixed point at least halves the "
    "error of the paper's best method.",
    statistic="median log10 of its final RMS error over the least of the paper's four methods'",
    threshold=below(HALF),
    reason="Half the error, on the same seeds and steps, is a gain that would matter in practice.",
    floor=0.25,
    tuned="our method's step size and regulariser",
    ours=True,
)
def ours_halves_the_error(data: xr.Dataset) -> Iterator[Estimate]:
    def score(runs: xr.Dataset) -> xr.DataArray:
        finals = final(runs.error)
        return td.of(finals, "ours") - td.of(finals, PAPER_METHODS).min("method")

    if "uniform" in data.source:
        yield from _conditions(data, score, [*PAPER_METHODS, "ours"], deciding="uniform")


@summary(
    "median log10 of the final RMS error against Monte Carlo, on uniform test states", floor=0.3
)
def final_error(data: xr.Dataset) -> Iterator[Estimate]:
    errors = final(data.error.sel(test="uniform"))
    for source in data.source.values:
        for method in data.method.values:
            at = {"source": source, "method": method}
            estimate = median(errors.sel(at), diverged=data.diverged.sel(at))
            yield estimate.named(f"{figures.label(method)}; {td.SOURCES[source]}")


@figure(
    "Error against Monte Carlo",
    original="Fig. 3",
    says="The estimate comes close to the Monte Carlo values, and Newton with the target's "
    "gradient does best. The semi-gradient keeps up at first, and is less stable later.",
    shows="Medians over seeds with 95% bands; a diverged run ranks last. Each row is one source of "
    "training states. The columns give the error on uniformly drawn states, the error on states "
    "that the behaviour policy visits, and the paper's loss. 'Ours' is not in the paper: it is "
    "Newton without the target's gradient, with a longer step and more damping.",
)
def off_policy(data: xr.Dataset) -> Figure:
    drawing, grid = figures.panels(data.source.size, 3, height=3.3)
    for row, source in zip(grid, data.source.values, strict=True):
        runs = data.sel(source=source)
        scores = [*(runs.error.sel(test=test) for test in TESTS), runs.loss]
        for axes, curves in zip(row, scores, strict=True):
            for method in data.method.values:
                last = int(td.of(runs.last_iteration, method))
                shown = td.of(curves, method).sel(iteration=slice(1, last))
                style = {"color": figures.colour(method), "label": figures.label(method)}
                td.median_curve(axes, shown.iteration, shown, **style)
            axes.set(xscale="log", xlabel="Iteration", xlim=(1, max(2, int(data.iteration[-1]))))
        for axes, test in zip(row, TESTS, strict=False):
            constant = float(data.constant_error.sel(test=test).median())
            axes.axhline(constant, color=figures.GREY, linestyle=":", label="Best constant")
            td.log_errors(axes, highest=1e3)
            axes.set_ylabel(f"RMS error on {TESTS[test]}")
        td.log_errors(row[2], highest=100)
        row[1].set_title(f"Trained on {td.SOURCES[source]}")
        row[2].set_ylabel("Importance-weighted loss")
        td.note_diverged(row[0], runs.diverged)
    figures.shared_legend(drawing, columns=3)
    return drawing


@figure(
    "Learned and true value surfaces",
    original="Fig. 3",
    says="The learned values resemble those found by Monte Carlo.",
    shows="The first seed's values over position and velocity, all on the colour scale of the "
    "Monte Carlo surface; dark and light grey mark values well below and above that scale. Each "
    "row is one source of training states.",
)
def off_policy_surfaces(data: xr.Dataset) -> Figure:
    shape = data.source.size, data.method.size + 1
    drawing, grid = figures.panels(*shape, height=2.1, sharex=True, sharey=True)
    first = data.isel(seed=0)
    lowest = float(first.true_surface.fillna(0).min()) or -1.0
    palette = colormaps[figures.HEATMAP].with_extremes(under="0.25", over="0.85")
    scale = {"vmin": 1.1 * lowest, "vmax": -0.1 * lowest, "cmap": palette}
    for row, source in zip(grid, data.source.values, strict=True):
        surfaces = {"Monte Carlo": first.true_surface}
        for method in data.method.values:
            runs = {"source": source, "method": method}
            lost = f"{int(data.diverged.sel(runs).sum())} of {data.seed.size} diverged"
            surfaces[f"{method.replace('_', ' ').capitalize()}\n{lost}"] = first.surface.sel(runs)
        for axes, (title, surface) in zip(row, surfaces.items(), strict=True):
            values = surface.transpose("velocity", "position")
            mesh = axes.pcolormesh(data.position, data.velocity, values, rasterized=True, **scale)
            axes.set_title(title, fontsize="small")
            axes.grid(visible=False)
        row[0].set_ylabel(f"{td.SOURCES[source].capitalize()}\nVelocity")
    for axes in grid[-1]:
        axes.set_xlabel("Position")
    drawing.colorbar(mesh, ax=grid, label="Value", extend="both", pad=0.02)
    return drawing
