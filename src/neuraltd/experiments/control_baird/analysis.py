"""Which rules stay bounded off-policy, and which converge?"""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from neuraltd.analysis import figures
from neuraltd.analysis.claims import above, claim, pick, summary
from neuraltd.analysis.declarations import figure
from neuraltd.analysis.numbers import log_ratio, percent, power_of_ten
from neuraltd.analysis.statistics import Estimate, median, proportion

TITLE, PAPER = "Off-policy divergence: Baird's counterexample", "ours"
MODELS = {
    "linear": "linear features",
    "frozen": "a frozen hidden layer",
    "network": "a whole network",
}
ERRORS = {"value_error": "Value error", "bellman_error": "TD error"}
ROUND_OFF = 1e-12
PEAK = "median log₁₀ of the largest value error over the first"
FINAL = "median log₁₀ of the last value error over the first"
RESIDUAL = "median log₁₀ of the last TD error over the first"


def _growth(errors: xr.DataArray) -> xr.DataArray:
    """The errors as multiples of the first."""
    return (errors / errors.isel(step=0, drop=True)).clip(min=ROUND_OFF)


def _peak(runs: xr.Dataset) -> xr.DataArray:
    return _growth(runs.value_error).max("step")


def _last(errors: xr.DataArray) -> xr.DataArray:
    return _growth(errors).isel(step=-1)


def _median_log(growth: xr.DataArray, runs: xr.Dataset) -> Estimate:
    return median(np.log10(growth), diverged=runs.diverged)


def _by_model(runs: xr.Dataset, growth: xr.DataArray, prefix: str = "") -> Iterator[Estimate]:
    for model in runs.model.values:
        estimate = _median_log(growth.sel(model=model), runs.sel(model=model))
        yield estimate.named(prefix + MODELS[model])


def _by_rule_and_model(data: xr.Dataset, growth: xr.DataArray) -> Iterator[Estimate]:
    for name in data.algorithm.values:
        at = {"algorithm": name}
        yield from _by_model(data.sel(at), growth.sel(at), f"{figures.label(name)}, ")


@claim(
    "Off-policy, TD's error grows more than tenfold.",
    statistic=PEAK,
    threshold=above(1),
    reason="Noise alone does not move the error by a factor of ten.",
    floor=1,
    choice="model of Q",
    ours=True,
    plain=log_ratio,
)
def td_runs_away(data: xr.Dataset) -> Iterator[Estimate]:
    runs = pick(data, algorithm="td")
    return _by_model(runs, _peak(runs))


@claim(
    "Off-policy, TD diverges and does not come back.",
    statistic=FINAL,
    threshold=above(3),
    reason="An error that ends a thousand times above its start has diverged.",
    floor=4,
    choice="model of Q",
    ours=True,
    plain=log_ratio,
)
def td_diverges(data: xr.Dataset) -> Iterator[Estimate]:
    runs = pick(data, algorithm="td")
    return _by_model(runs, _last(runs.value_error))


@claim(
    "A rule stays bounded off-policy, and converges, with every model of Q.",
    statistic="share of seeds in which, with every model, the value error never grows tenfold and"
    " the TD error ends a hundred times lower",
    threshold=above(0.5),
    reason="It should be so in most runs. A rule that learns nothing fails the second test.",
    floor=0.5,
    choice="rule",
    ours=True,
    plain=percent,
)
def bounded_and_converges(data: xr.Dataset) -> Iterator[Estimate]:
    for name in data.algorithm.values:
        runs = data.sel(algorithm=name)
        passed = ((_peak(runs) < 10) & (_last(runs.bellman_error) < 0.01)).all("model")
        yield proportion(passed, diverged=runs.diverged).named(figures.label(name))


@summary(
    f"{PEAK}, under the worst model", floor=4, plain=lambda p: f"{power_of_ten(p)} times its start"
)
def worst_peak(data: xr.Dataset) -> Iterator[Estimate]:
    for name in data.algorithm.values:
        runs = data.sel(algorithm=name)
        yield _median_log(_peak(runs).max("model"), runs).named(figures.label(name))


@summary(FINAL, floor=12, plain=log_ratio)
def final_error(data: xr.Dataset) -> Iterator[Estimate]:
    return _by_rule_and_model(data, _last(data.value_error))


@summary(RESIDUAL, floor=12, plain=log_ratio)
def final_td_error(data: xr.Dataset) -> Iterator[Estimate]:
    return _by_rule_and_model(data, _last(data.bellman_error))


@figure(
    "Errors on Baird's counterexample",
    shows="The root mean square, over the seven states, of the error in the solid action's value"
    " and of its TD error, each as a multiple of its start: medians over seeds with 95% bands. A"
    " line that leaves a panel has moved by more than a factor of ten thousand.",
    alt="For each model of Q, two panels with a line for each rule: the value error and the TD"
    " error on a logarithmic axis, against the steps taken.",
)
def control_baird(data: xr.Dataset) -> Figure:
    drawing, axes = figures.panels(2, data.sizes["model"], height=2.2, sharey=True)
    for row, (error, text) in zip(axes, ERRORS.items(), strict=True):
        for panel, model in zip(row, data.model.values, strict=True):
            for name in data.algorithm.values:
                growth = _growth(data[error].sel(algorithm=name, model=model))
                label = figures.with_diverged(
                    figures.label(name), data.diverged.sel(algorithm=name)
                )
                line = {"label": label, "color": figures.colour(name)}
                figures.curve(panel, data.step / 1000, growth, "median", **line)
            panel.set(title=f"With {MODELS[model]}", xlabel="Steps (thousands)")
            panel.set(ylabel=f"{text} / its start", yscale="log", ylim=(1e-4, 1e4))
    figures.shared_legend(drawing, columns=3)
    return drawing
