"""The figures and the claims of policy iteration on cartpole.

A run's score is its mean over the last fifth of the sweeps. The paper plots the reward, so that
is judged, and the episode length stands beside it as a control.
"""

from collections.abc import Callable, Iterator
from functools import partial, wraps
from itertools import product

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from neuraltd.analysis.claims import above, claim, pick, summary
from neuraltd.analysis.declarations import GOTTWALD, figure
from neuraltd.analysis.figures import colour, curve, label, panels, shared_legend
from neuraltd.analysis.numbers import difference, percent, unit
from neuraltd.analysis.statistics import Estimate, bootstrap, mean
from neuraltd.storage import settings_of

TITLE = "Policy iteration on cartpole"
PAPER = GOTTWALD

FIRST_ORDER = ["gradient_full", "gradient_semi"]


def late(curves: xr.DataArray) -> xr.DataArray:
    """The mean over the last fifth of the sweeps."""
    fifth = max(1, (curves.sizes["sweep"] - 1) // 5)
    return curves.isel(sweep=slice(-fifth, None)).mean("sweep")


def untrained(curves: xr.DataArray) -> xr.DataArray:
    """The score before the first sweep."""
    return curves.isel(sweep=0, drop=True)


def _readings(data: xr.Dataset) -> Iterator[tuple[str, xr.Dataset]]:
    """The runs under each discount and Newton step, with T and i in increasing order."""
    data = data.sortby(["samples", "iterations"])
    newton = data.algorithm.str.startswith("newton")
    for discount, at in product(data.discount.values, range(data.newton_step.size)):
        name = f"γ = {discount:g} and Newton's step {data.newton_step.values[at]:g}"
        yield name, data.sel(discount=discount).isel(newton_step=newton * at, drop=True)


def _judged(
    measure: Callable[[xr.Dataset], Estimate],
) -> Callable[[xr.Dataset], Iterator[Estimate]]:
    """Apply `measure` to runs with a `score` whose best value is 0."""

    @wraps(measure)
    def estimates(data: xr.Dataset) -> Iterator[Estimate]:
        for name, runs in _readings(data):
            yield measure(runs.assign(score=runs.reward)).named(name)
        for name, runs in _readings(data):
            shortfall = runs.episode_length / settings_of(data)["horizon"] - 1
            estimate = measure(runs.assign(score=shortfall))
            yield estimate.as_control(
                f"{name}, scored by the share of a test that the pole stays up"
            )

    return estimates


def _several(runs: xr.Dataset, name: str) -> xr.Dataset:
    """The runs, if they have a second value of T or i to compare with the least."""
    values = runs[name].values.tolist()
    return pick(runs, **{name: values if len(values) > 1 else [*values, 2 * values[0]]})


def _cost_of_few_samples(runs: xr.Dataset) -> xr.DataArray:
    """The score at the larger values of T less that at the smallest."""
    scores = late(_several(runs, "samples").score)
    return scores.isel(samples=slice(1, None)).mean("samples") - scores.isel(samples=0, drop=True)


def _closed(runs: xr.Dataset) -> Estimate:
    """The share of the way from the untrained score to 0, in the condition where it is least."""

    def least(ends: NDArray, starts: NDArray) -> NDArray:
        shares = 1 - ends.mean(axis=1) / starts.mean(axis=1)
        return shares.reshape(len(shares), -1).min(axis=1)

    return bootstrap(least, late(runs.score), untrained(runs.score), diverged=runs.diverged)


_claim = partial(
    claim,
    section="3, Policy Iteration",
    floor=0.05,
    choice="the discount γ or Newton's step size",
    plain=difference(more="higher", less="lower"),
)
_newton_claim = partial(_claim, ignores=("gradient_step",))


@_claim(
    "Full-gradient Newton needs fewer evaluation steps than gradient descent to do well.",
    statistic="Newton's reward less the better gradient method's, or the untrained policy's if "
    "that is higher, at the fewest evaluation steps and averaged over T",
    threshold=above(0),
    reason="If it needs fewer steps, it is ahead of both gradient methods when steps are few.",
)
@_judged
def newton_needs_fewer_steps(runs: xr.Dataset) -> Estimate:
    runs = pick(runs, algorithm=["newton_full", *FIRST_ORDER]).isel(iterations=0)

    def lead(ends: NDArray, starts: NDArray) -> NDArray:
        means = ends.mean(axis=1)
        return means[:, 0] - np.maximum(means[:, 1:].max(axis=1), starts.mean(axis=1)[:, 0])

    scores = runs.score.mean("samples")
    return bootstrap(lead, late(scores), untrained(scores), diverged=runs.diverged)


@_newton_claim(
    "Few samples hurt full-gradient Newton on cartpole.",
    statistic="Newton's mean reward at the larger values of T less that at the smallest, averaged "
    "over the evaluation steps",
    threshold=above(0),
    reason="The paper gives a direction and no size.",
)
@_judged
def few_samples_hurt_newton(runs: xr.Dataset) -> Estimate:
    runs = pick(runs, algorithm="newton_full")
    return mean(_cost_of_few_samples(runs).mean("iterations"), diverged=runs.diverged)


@_newton_claim(
    "Few samples hurt full-gradient Newton more when it takes more evaluation steps.",
    statistic="the reward that Newton loses at the smallest T, with the most evaluation steps less "
    "with the fewest",
    threshold=above(0),
    reason="The paper gives a direction and no size.",
)
@_judged
def more_steps_hurt_more(runs: xr.Dataset) -> Estimate:
    runs = _several(pick(runs, algorithm="newton_full"), "iterations")
    costs = _cost_of_few_samples(runs)
    return mean(costs.isel(iterations=-1) - costs.isel(iterations=0), diverged=runs.diverged)


@_claim(
    "Gradient descent learns steadily with few samples and many evaluation steps.",
    statistic="share of the two gradient methods' runs that end above both their untrained "
    "policy and their mean over the first half, at the smallest T and the most evaluation steps",
    threshold=above(0.75),
    reason="A run that wanders ends above its own past half of the time at most, and a steady "
    "learner always does. We ask for half-way between. A diverged run counts against.",
    floor=0.15,
    plain=percent,
)
@_judged
def first_order_stays_steady(runs: xr.Dataset) -> Estimate:
    runs = pick(runs, algorithm=FIRST_ORDER).isel(samples=0, iterations=-1)
    first_half = runs.score.isel(sweep=slice(runs.sweep.size // 2)).mean("sweep")
    steady = (late(runs.score) > first_half.clip(min=untrained(runs.score))) & ~runs.diverged
    return mean(steady.mean("algorithm"), diverged=runs.diverged)


@_claim(
    "With very few samples, semi-gradient descent works reasonably well.",
    statistic="share of the way from the untrained policy's reward to 0 that it covers at the "
    "smallest T, under the number of evaluation steps that suits it less",
    threshold=above(0.5),
    reason="We take “reasonably well” as more than half of the way.",
    section="4",
    floor=0.15,
    plain=percent,
)
@_judged
def semi_gradient_copes_with_few_samples(runs: xr.Dataset) -> Estimate:
    return _closed(pick(runs, algorithm="gradient_semi").isel(samples=0))


@_newton_claim(
    "Full-gradient Newton recovers once it has enough samples.",
    statistic="share of the way from the untrained policy's reward to 0 that Newton covers with "
    "the most evaluation steps, at the largest T",
    threshold=above(0.9),
    reason="We call its problem resolved if it covers nine tenths of the way.",
    plain=percent,
)
@_judged
def newton_recovers(runs: xr.Dataset) -> Estimate:
    return _closed(pick(runs, algorithm="newton_full").isel(samples=-1, iterations=-1))


def _collapsed(runs: xr.Dataset) -> xr.DataArray:
    return runs.diverged | (late(runs.score) <= untrained(runs.score).mean("seed"))


@_newton_claim(
    "Semi-gradient Newton, which drops the target's gradient, may collapse in policy iteration.",
    statistic="share of Newton's runs that collapse without the target's gradient less the share "
    "with it, over all T and i",
    threshold=above(0),
    reason="The paper says “may”, so any excess counts. A run has collapsed if it diverges, or "
    "ends no better than the average untrained policy.",
    floor=0.1,
    main=True,
    plain=lambda excess: difference("", "more collapses in 100 runs", "fewer in 100 runs")(
        100 * excess
    ),
)
@_judged
def newton_collapses_without_target(runs: xr.Dataset) -> Estimate:
    runs = pick(runs, algorithm=["newton_full", "newton_semi"])
    shares = _collapsed(runs).mean(["samples", "iterations"])
    return mean(shares.diff("algorithm").squeeze("algorithm"), diverged=runs.diverged)


@summary("share of semi-gradient Newton's runs that collapse", floor=0.25, plain=percent)
def collapses(data: xr.Dataset) -> Iterator[Estimate]:
    runs = pick(next(_readings(data))[1], algorithm="newton_semi")
    for i, samples in product(runs.iterations.values, runs.samples.values):
        cell = runs.sel(iterations=i, samples=samples)
        collapsed = _collapsed(cell.assign(score=cell.reward))
        yield mean(collapsed, diverged=cell.diverged).named(f"T = {samples}, i = {i}")


@summary(
    "late episode length, averaged over T and i",
    floor=15,
    figure="cartpole_variants",
    plain=unit("steps"),
)
def grid_mean(data: xr.Dataset) -> Iterator[Estimate]:
    runs = next(_readings(data))[1]
    for name in data.algorithm.values:
        own = runs.sel(algorithm=name)
        lengths = late(own.episode_length).mean(["samples", "iterations"])
        yield mean(lengths, diverged=own.diverged).named(label(name))


def _draw_panel(axes: Axes, runs: xr.Dataset, name: str, title: str) -> None:
    window = max(1, runs.sizes["sweep"] // 40)
    curves = runs[name].rolling(sweep=window, min_periods=1).mean()
    for method in runs.algorithm.values:
        line: dict = {"label": label(method), "color": colour(method), "linewidth": 1}
        curve(axes, runs.sweep, curves.sel(algorithm=method), **line)
    lost = [
        (m, n) for m in runs.algorithm.values if (n := int(runs.diverged.sel(algorithm=m).sum()))
    ]
    for row, (method, count) in enumerate(lost):
        text = f"{count} of {runs.seed.size} diverged"
        place: dict = {"transform": axes.transAxes, "ha": "right", "va": "bottom", "size": "small"}
        axes.text(0.97, 0.02 + 0.08 * row, text, color=colour(method), **place)
    axes.set_title(f"{title}T = {int(runs.samples)}, i = {int(runs.iterations)}")
    axes.set(xlim=(0, int(runs.sweep[-1])), xlabel="Sweep")


@figure(
    "Policy iteration by sample size and evaluation steps",
    original="Fig. 4",
    says="Newton does well with fewer evaluation steps than gradient descent, suffers when samples "
    "are few, above all with many steps, and may collapse without the target's gradient.",
    shows="The greedy policy's discounted reward, where 0 means that the pole stays up. Panels (a) "
    "to (d) have gradient descent and any other method, and (e) to (h) Newton's method. "
    "T is the number of actions in a "
    "sweep, and i the optimiser's steps in it. Lines are means over seeds with 95% bands, lightly "
    "smoothed. A diverged run gets the worst possible reward from then on.",
    alt="Eight panels of reward against sweep, for the least and the greatest T and i. Each has a "
    "line with the target's gradient and a line without it.",
)
def cartpole(data: xr.Dataset) -> Figure:
    runs = next(_readings(data))[1]
    newton = runs.algorithm.str.startswith("newton")
    drawing, grid = panels(2, 4, height=1.9, sharey=True)
    letters = iter("abcdefgh")
    for row, chosen in zip(grid, (~newton, newton), strict=True):
        for axes, (i, samples) in zip(row, product((0, -1), repeat=2), strict=True):
            cell = runs.sel(algorithm=chosen).isel(iterations=i, samples=samples)
            _draw_panel(axes, cell, "reward", f"({next(letters)}) ")
    worst = float(runs.worst_reward) or -1.0
    grid[0, 0].set_ylim(1.2 * worst, -0.05 * worst)
    drawing.supylabel("Discounted reward")
    shared_legend(drawing, columns=2)
    return drawing


@figure(
    "Episode length at every sample size",
    shows="The discounted reward hardly tells a fall after 50 steps from none, so these panels "
    "give the steps until the greedy policy's first fall. Lines are means over seeds with 95% "
    "bands, lightly smoothed. A diverged run counts as 0 from then on.",
    alt="A panel of episode length against sweep for every T and i, with a line for each method.",
)
def cartpole_variants(data: xr.Dataset) -> Figure:
    readings = dict(_readings(data))
    rows = list(product(readings, np.sort(data.samples.values)))
    drawing, grid = panels(len(rows), data.iterations.size, 1.8, narrow=2, sharey=True)
    for row, (name, samples) in zip(grid, rows, strict=True):
        title = f"{name}\n" if len(readings) > 1 else ""
        for at, axes in enumerate(row):
            cell = readings[name].sel(samples=samples).isel(iterations=at)
            _draw_panel(axes, cell, "episode_length", title)
    horizon = settings_of(data)["horizon"]
    grid[0, 0].set_ylim(-0.18 * horizon, 1.05 * horizon)
    drawing.supylabel("Steps until the first fall")
    shared_legend(drawing, columns=2)
    return drawing
