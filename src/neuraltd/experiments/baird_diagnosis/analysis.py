"""Does the regulariser set Newton's rate on Baird's star, and the sampled loss its limit?"""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuraltd.analysis import evaluation as td
from neuraltd.analysis import figures
from neuraltd.analysis.claims import above, below, claim
from neuraltd.analysis.declarations import GOTTWALD, figure
from neuraltd.analysis.statistics import Estimate, median
from neuraltd.storage import settings_of

TITLE = "Diagnosis: the rate and the limit on Baird's star"
PAPER = GOTTWALD


def predicted_factors(data: xr.Dataset) -> xr.DataArray:
    """What a step leaves of the error along the flattest direction: c/(σ² + c) when α is 1."""
    step = settings_of(data)["step"]
    return abs(1 - step * data.curvature / (data.curvature + data.regulariser))


def _largest(differences: xr.DataArray) -> xr.DataArray:
    return abs(differences).max("state", skipna=False)


@claim(
    "The regulariser makes the convergence linear, with the factor c/(σ² + c).",
    statistic="median relative gap between the measured and the predicted factor, at the paper's c",
    threshold=below(0.05),
    reason="The prediction has no free parameter, so agreement within 5% is no accident. A run "
    "that does not converge ranks last.",
    floor=0.02,
    ours=True,
)
def regulariser_sets_rate(data: xr.Dataset) -> Estimate:
    runs = data.sel(regulariser=settings_of(data)["regulariser"])
    gaps = abs(td.of_each_run(td.factor, runs.distance) / predicted_factors(runs) - 1)
    return median(td.ranked(gaps), diverged=runs.diverged)


@claim(
    "The limit's error belongs to the sampled loss: the network finds that loss's exact minimiser.",
    statistic="median distance from the exact minimiser, as a share of the error against the "
    "true values, with the longest roll-out",
    threshold=below(0.1),
    reason="The network and the optimiser then account for under a tenth of the error.",
    floor=0.02,
    ours=True,
)
def limit_minimises_sampled_loss(data: xr.Dataset) -> Estimate:
    runs = data.sel(sample_size=data.sample_size.max())
    share = _largest(runs.value - runs.minimiser) / _largest(runs.value - runs.exact_value)
    return median(td.ranked(share), diverged=runs.limit_diverged)


@claim(
    "With ample data the sampled loss's error is bias, not sampling noise.",
    statistic="median log10 of its minimiser's error over that of the TD fixed point of the same, "
    "longest roll-out",
    threshold=above(float(np.log10(2))),
    reason="The fixed point carries the noise alone, so beyond twice its error bias is the "
    "larger part.",
    floor=0.3,
    ours=True,
)
def sampled_loss_is_biased(data: xr.Dataset) -> Estimate:
    runs = data.sel(sample_size=data.sample_size.max())
    biased = td.log10(_largest(runs.minimiser - runs.exact_value))
    noisy = td.log10(_largest(runs.fixed_point - runs.exact_value))
    return median(biased - noisy, diverged=np.zeros(runs.seed.size, bool))  # both are exact solves


def _draw_factors(axes: Axes, data: xr.Dataset) -> None:
    measured, predicted = td.of_each_run(td.factor, data.distance), predicted_factors(data)
    for regulariser in data.regulariser.values:
        at = {"regulariser": regulariser}
        count = f"{int(measured.sel(at).count())} of {data.seed.size} measured"
        name = figures.with_diverged(f"c = {regulariser:g}: {count}", data.diverged.sel(at))
        axes.plot(predicted.sel(at), measured.sel(at), "o", markersize=4, alpha=0.7, label=name)
    ends = float(predicted.where(predicted > 0).fillna(0.1).min()) / 2, 1.5
    axes.plot(ends, ends, ":", color="0.35", linewidth=1, label="Equal")
    axes.set(xlim=ends, ylim=ends, xscale="log", yscale="log", title="The rate")
    axes.set(xlabel="Predicted factor, c/(σ² + c) at α = 1", ylabel="Measured factor per step")


def _draw_limits(axes: Axes, data: xr.Dataset) -> None:
    data = data.sortby("sample_size")
    network = figures.with_diverged("Newton's limit", data.limit_diverged)
    lines = (
        (data.value, network, figures.colour("newton_full"), "o", "-"),
        (data.minimiser, "Exact minimiser of the sampled loss", figures.BLACK, "x", "--"),
        (data.fixed_point, "TD fixed point of the same sample", figures.GREY, "s", "-"),
    )
    for values, name, colour, marker, dashes in lines:
        style = {"color": colour, "marker": marker, "linestyle": dashes, "label": name}
        td.median_curve(axes, data.sample_size, _largest(values - data.exact_value), **style)
    bias = float(_largest(data.endless_minimiser - data.exact_value))
    axes.axhline(bias, color="0.35", linestyle=":", label="Sampled loss, endless data")
    td.log_errors(axes, highest=1e3)
    td.log_sample_sizes(axes, data.sample_size, "Transitions")
    axes.set(title="The limit", ylabel="Largest error against the exact values")


@figure(
    "What sets the rate and the limit",
    shows="Left: each run's shrinkage per step near its limit, against the value "
    "predicted from the Hessian's least non-zero eigenvalue σ². Where that is tiny, round-off "
    "can arrive before the linear phase does. Right: the median error, with 95% bands, of the "
    "network and of two tables solved exactly on the same roll-out. Noise falls with more data; "
    "bias does not.",
    explains=("baird.converges_quadratically", "baird.limit_is_true_value"),
)
def baird_diagnosis(data: xr.Dataset) -> Figure:
    drawing, ((rate, limit),) = figures.panels(1, 2, height=3.8)
    _draw_factors(rate, data)
    _draw_limits(limit, data)
    rate.legend(fontsize="small", loc="lower right")
    limit.legend(fontsize="small", loc="lower left")
    return drawing
