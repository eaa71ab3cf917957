"""Is the off-policy error due to the objective, the optimiser or the data's coverage?"""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuraltd.analysis import evaluation as td
from neuraltd.analysis import figures
from neuraltd.analysis.claims import above, below, claim, summary
from neuraltd.analysis.declarations import GOTTWALD, figure
from neuraltd.analysis.statistics import Estimate, mean, median

TITLE = "Diagnosis: the off-policy error"
PAPER = GOTTWALD

DOUBLE = float(np.log10(2))
OBJECTIVES = {
    "sampled_loss": ("The paper's\nloss", figures.colour("newton_full")),
    "expected_residual": ("Without double\nsampling", figures.GREY),
    "fixed_point": ("TD fixed\npoint", figures.colour("ours")),
}
SOURCE_STYLES = {"roll_outs": "--", "uniform": "-"}


def _table_ratio(data: xr.Dataset, objective: str, other: str) -> Estimate:
    errors = td.log10(data.table_error.sel(objective=[objective, other]))
    ratios = errors.sel(objective=objective) - errors.sel(objective=other)
    return median(ratios, diverged=np.zeros(errors.shape, bool))  # exact solves


def _change_from_truth(data: xr.Dataset, name: str) -> Iterator[Estimate]:
    curves = td.log10(data[name])
    changes = curves.isel(iteration=-1) - curves.isel(iteration=0)
    uniform, roll_outs = (
        median(changes.sel(source=source), diverged=data.diverged.sel(source=source))
        for source in ("uniform", "roll_outs")
    )
    yield uniform.named(td.SOURCES["uniform"])
    yield roll_outs.as_control(td.SOURCES["roll_outs"])


@claim(
    "The objective is a cause: solved exactly on a table, the paper's loss misses the true values "
    "by far more than the TD fixed point does.",
    statistic="median log10 of the RMS error of the loss's minimiser over the fixed point's",
    threshold=above(DOUBLE),
    reason="Both have the same table and states and no optimiser. A cause should at least double "
    "the error.",
    floor=0.15,
    ours=True,
)
def objective_is_a_cause(data: xr.Dataset) -> Estimate:
    return _table_ratio(data, "sampled_loss", "fixed_point")


@claim(
    "On the table, removing double sampling does not mend the objective.",
    statistic="median log10 of the table's RMS error under the paper's loss over that under the "
    "expected residual",
    threshold=below(DOUBLE),
    reason="A remedy should at least halve the error.",
    floor=0.1,
    ours=True,
)
def double_sampling_is_minor_on_the_table(data: xr.Dataset) -> Estimate:
    return _table_ratio(data, "sampled_loss", "expected_residual")


@claim(
    "On the network, removing double sampling does not mend the objective.",
    statistic="median log10 of the network's final RMS error under the paper's loss over that "
    "under the expected residual, on uniform states",
    threshold=below(DOUBLE),
    reason="A remedy should at least halve the error. Both runs start near the true values.",
    floor=0.2,
    ours=True,
)
def double_sampling_is_minor_on_the_network(data: xr.Dataset) -> Estimate:
    ends = data.sel(source="uniform").isel(iteration=-1)
    ratios = td.log10(ends.error) - td.log10(ends.expected_error)
    return median(ratios, diverged=[ends.diverged, ends.expected_diverged])


@claim(
    "The optimiser does its job: started from a network fitted to the true values, Newton with the "
    "target's gradient finds a lower loss.",
    statistic="median log10 of the final loss over the loss at the start",
    threshold=below(0),
    reason="Any fall shows that the loss prefers where Newton goes to the fitted true values.",
    floor=0.25,
    ours=True,
)
def newton_lowers_the_loss(data: xr.Dataset) -> Iterator[Estimate]:
    return _change_from_truth(data, "loss")


@claim(
    "A better start would not help: from a network fitted to the true values, Newton with the "
    "target's gradient moves away from them.",
    statistic="median log10 of the final RMS error over the error at the start",
    threshold=above(DOUBLE),
    reason="Moving away is taken as at least doubling the error.",
    floor=0.25,
    ours=True,
)
def newton_leaves_the_truth(data: xr.Dataset) -> Iterator[Estimate]:
    return _change_from_truth(data, "error")


@claim(
    "Coverage is a cause too: even given the true values, a network learns less from the behaviour "
    "policy's states than from uniform ones.",
    statistic="median log10 of the regression's RMS error from roll-outs over that from uniform "
    "states",
    threshold=above(DOUBLE),
    reason="No TD error is involved, and only the states differ. A cause should at least double "
    "the error.",
    floor=0.25,
    ours=True,
)
def coverage_is_a_cause(data: xr.Dataset) -> Estimate:
    errors = data.error.isel(iteration=0)
    ratios = td.log10(errors.sel(source="roll_outs")) - td.log10(errors.sel(source="uniform"))
    return median(ratios, diverged=errors.isnull())


@summary("mean number of training steps that reach the goal", floor=3)
def goals_reached(data: xr.Dataset) -> Iterator[Estimate]:
    for source, name in td.SOURCES.items():
        yield mean(data.goals.sel(source=source), diverged=np.zeros(data.seed.size)).named(name)


def _draw_tables(axes: Axes, data: xr.Dataset) -> None:
    for place, (objective, (_, colour)) in enumerate(OBJECTIVES.items()):
        td.dots(axes, place, data.table_error.sel(objective=objective), colour)
    axes.set_xticks(range(len(OBJECTIVES)), [name for name, _ in OBJECTIVES.values()])
    axes.set(title="Objective: a table, solved exactly")


def _draw_coverage(axes: Axes, data: xr.Dataset) -> None:
    visited = (data.visits.sel(source="roll_outs") > 0).mean("seed").transpose("velocity", ...)
    mesh = axes.pcolormesh(
        data.position, data.velocity, visited, vmin=0, vmax=1, cmap=figures.HEATMAP, rasterized=True
    )
    axes.figure.colorbar(mesh, ax=axes, label="Share of seeds that visit")
    axes.set(title="Coverage: the behaviour roll-outs", xlabel="Position", ylabel="Velocity")
    axes.grid(visible=False)


@figure(
    "Objective, coverage and optimiser, one at a time",
    shows="Top left: each seed's error when an interpolated table solves each objective exactly "
    "over ample uniform states. Top right: where the behaviour policy goes. Below: a network is "
    "first regressed on Monte Carlo values, which gives the errors at iteration 0 and so the "
    "effect of coverage alone, and is then trained by the paper's Newton method. Lines are "
    "medians with 95% bands.",
    explains=("off_policy.nears_monte_carlo", "off_policy.newton_full_is_best"),
)
def off_policy_diagnosis(data: xr.Dataset) -> Figure:
    drawing, ((tables, coverage), (error, loss)) = figures.panels(2, 2)
    _draw_tables(tables, data)
    _draw_coverage(coverage, data)
    for axes, name in ((error, "error"), (loss, "loss")):
        for source, dashes in SOURCE_STYLES.items():
            runs = data.sel(source=source)
            text = figures.with_diverged(f"Trained on {td.SOURCES[source]}", runs.diverged)
            style = {"color": figures.colour("newton_full"), "linestyle": dashes, "label": text}
            td.median_curve(axes, data.iteration, runs[name], **style)
        axes.set_xscale("symlog", linthresh=1, linscale=0.4)
        axes.set(xlim=(0, int(data.iteration[-1])), xlabel="Newton iterations after the regression")
    uniform = data.sel(source="uniform")
    text = figures.with_diverged("Uniform, without double sampling", uniform.expected_diverged)
    td.median_curve(error, data.iteration, uniform.expected_error, color=figures.GREY, label=text)
    for axes in (tables, error):
        constant = float(data.constant_error.median())
        axes.axhline(constant, color=figures.GREY, linestyle=":", label="Best constant")
        td.log_errors(axes, highest=1e3)
        axes.set_ylabel("RMS error on uniform states")
    td.log_errors(loss, highest=1e3)
    error.set_title("Optimiser: started near the truth")
    loss.set(title="The paper's loss in the same runs", ylabel="Importance-weighted loss")
    figures.shared_legend(drawing, columns=2)
    return drawing
