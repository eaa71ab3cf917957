"""Does the regulariser set Newton's rate on Baird's star, and the sampled loss its limit?"""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuraltd.analysis import evaluation as td
from neuraltd.analysis import figures
from neuraltd.analysis.claims import above, below, claim, pick
from neuraltd.analysis.declarations import GOTTWALD, figure
from neuraltd.analysis.numbers import log_ratio, number, percent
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


def _midrange(values: xr.DataArray) -> xr.DataArray:
    return (values.max("state") + values.min("state")) / 2


@claim(
    "The regulariser c makes the convergence linear: each step leaves the share c/(σ² + c) of the "
    "error, where σ² is the Hessian's least non-zero eigenvalue.",
    statistic="median relative gap between the measured and the predicted factor, at the paper's c",
    threshold=below(0.05),
    reason="The prediction has no free parameter, so agreement within 5% is no accident. A run "
    "that does not converge ranks last.",
    floor=0.02,
    plain=percent,
    ours=True,
)
def regulariser_sets_rate(data: xr.Dataset) -> Estimate:
    runs = pick(data, regulariser=settings_of(data)["regulariser"])
    gaps = abs(td.of_each_run(td.factor, runs.distance) / predicted_factors(runs) - 1)
    return median(td.ranked(gaps), diverged=runs.diverged)


@claim(
    "The network finds the exact minimiser of the sampled loss, which is not the true value.",
    statistic="median distance from the exact minimiser, as a share of the error against the "
    "true values, with the longest roll-out",
    threshold=below(0.1),
    reason="The network and the optimiser then account for under a tenth of the error.",
    floor=0.02,
    plain=percent,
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
    plain=log_ratio,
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
        name = figures.with_diverged(f"c = {number(regulariser)}: {count}", data.diverged.sel(at))
        axes.plot(predicted.sel(at), measured.sel(at), "o", markersize=3, alpha=0.7, label=name)
    ends = float(predicted.where(predicted > 0).fillna(0.1).min()) / 2, 1.5
    axes.plot(ends, ends, ":", color="0.35", linewidth=1, label="As predicted")
    axes.set(xlim=ends, ylim=ends, xscale="log", yscale="log", title="The rate")
    axes.set(xlabel="Predicted factor, c/(σ² + c) at α = 1", ylabel="Measured factor per step")


def _draw_limits(axes: Axes, data: xr.Dataset) -> None:
    data = data.sortby("sample_size")
    network = figures.with_diverged(figures.label("newton_full"), data.limit_diverged)
    lines = (
        (data.value, network, figures.colour("newton_full"), "o", "-"),
        (data.minimiser, "Exact minimiser of the sampled loss", figures.BLACK, "x", "--"),
        (data.fixed_point, "TD fixed point of the same sample", figures.GREY, "s", "-"),
    )
    for values, name, colour, marker, dashes in lines:
        style: dict = {"color": colour, "marker": marker, "linestyle": dashes, "label": name}
        style["linewidth"] = 2.5 if name == network else 1  # the minimiser's line lies on top of it
        td.median_curve(axes, data.sample_size, _largest(values - data.exact_value), **style)
    bias = float(_largest(data.endless_minimiser - data.exact_value))
    axes.axhline(bias, color=figures.GREEN, linestyle="-.", label="Sampled loss, endless data")
    td.constant_line(axes, _largest(data.exact_value - _midrange(data.exact_value)))
    td.log_errors(axes, highest=1e3)
    td.log_sample_sizes(axes, data.sample_size, "Transitions")
    axes.set(title="The limit", ylabel="Largest error in V")


def _conclusion(data: xr.Dataset) -> str:
    rates = data.sel(regulariser=settings_of(data)["regulariser"], method="nearest")
    measured = np.median(td.ranked(td.of_each_run(td.factor, rates.distance)))
    predicted = np.median(td.ranked(predicted_factors(rates)))
    runs = data.sel(sample_size=data.sample_size.max())
    network, minimiser, fixed_point = (
        number(float(td.ranked(_largest(runs[name] - runs.exact_value)).median()))
        for name in ("value", "minimiser", "fixed_point")
    )
    return (
        f"At c = {number(float(rates.regulariser))} a step leaves {percent(measured)} of the error "
        f"in the median run, where c/(σ² + c) predicts {percent(predicted)}. With "
        f"{int(runs.sample_size):,} transitions the network misses the true values by {network}, "
        f"the sampled loss's exact minimiser by {minimiser}, and the TD fixed point by "
        f"{fixed_point}."
    )


@figure(
    "What sets the rate and the limit",
    shows="The rate: the share of the error that each run's step leaves near its limit, against "
    "the share predicted from the Hessian's least non-zero eigenvalue σ². Where that is tiny, "
    "round-off can arrive before the linear phase does. The limit: the median error, with 95% "
    "bands, of the network and of two tables solved exactly on the same roll-out. Noise falls with "
    "more data, and bias does not.",
    alt="Two panels with logarithmic axes. The first is a scatter of measured against predicted "
    "factors per step, with a diagonal. The second has the error against the number of "
    "transitions, for the network, the loss's minimiser and the TD fixed point.",
    explains=("baird.converges_quadratically", "baird.limit_is_true_value"),
    concludes=_conclusion,
)
def baird_diagnosis(data: xr.Dataset) -> Figure:
    drawing, ((rate, limit),) = figures.panels(1, 2, height=2.7)
    _draw_factors(rate, data)
    _draw_limits(limit, data)
    figures.shared_legend(drawing, columns=2)
    return drawing
