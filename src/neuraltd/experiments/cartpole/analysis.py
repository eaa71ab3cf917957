"""The figure and the claims of policy iteration on cartpole.

A run's score is its greedy episode length over the last fifth of the sweeps. The claims compare
the corners of the grid: the fewest and most samples T, and the fewest and most steps i.
"""

from collections.abc import Callable, Iterator
from functools import partial, wraps
from itertools import product

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuraltd.analysis.claims import above, below, claim, summary
from neuraltd.analysis.declarations import GOTTWALD, figure
from neuraltd.analysis.figures import colour, curve, label, panels, shared_legend
from neuraltd.analysis.statistics import Estimate, bootstrap, mean
from neuraltd.storage import settings_of

TITLE = "Policy iteration on cartpole"
PAPER = GOTTWALD

FIRST_ORDER = ["gradient_full", "gradient_semi"]
WORST_LENGTH = 0.0  # the score of a sweep after divergence


def score(runs: xr.Dataset, late: bool = True) -> xr.DataArray:
    """Mean greedy episode length over the last fifth of the sweeps, or over all before it."""
    fifth = max(1, (runs.sizes["sweep"] - 1) // 5)
    sweeps = slice(-fifth, None) if late else slice(-fifth)
    return runs.episode_length.fillna(WORST_LENGTH).isel(sweep=sweeps).mean("sweep")


def _ends(runs: xr.Dataset, name: str) -> list[int]:
    """The least and the greatest value of T or i."""
    if runs.sizes[name] < 2:
        raise KeyError(name)
    return [int(runs[name].min()), int(runs[name].max())]


def _for_each_choice(
    measure: Callable[[xr.Dataset], Estimate],
) -> Callable[[xr.Dataset], Iterator[Estimate]]:
    """Judge every discount and Newton step, since the paper states neither."""

    @wraps(measure)
    def estimates(data: xr.Dataset) -> Iterator[Estimate]:
        for discount, step in product(data.discount.values, data.newton_step.values):
            runs = data.sel(discount=discount, newton_step=step)
            yield measure(runs).named(f"γ = {discount:g}, Newton step {step:g}")

    return estimates


def _newton_lead(runs: xr.Dataset, sign: int = 1) -> Estimate:
    """Newton's mean score less that of the better first-order method, times `sign`."""
    runs = runs.sel({"method": ["newton_full", *FIRST_ORDER]})
    scores = score(runs)
    scores = scores.mean([name for name in scores.dims if name not in ("seed", "method")])

    def lead(resampled: np.ndarray) -> np.ndarray:
        means = resampled.mean(axis=1)
        return sign * (means[:, 0] - means[:, 1:].max(axis=1))

    return bootstrap(lead, scores, diverged=runs.diverged)


def _rise(scores: xr.DataArray, name: str) -> xr.DataArray:
    """The change from the first value of T or i to the last."""
    return scores.isel({name: -1}, drop=True) - scores.isel({name: 0}, drop=True)


def _corners(runs: xr.Dataset) -> xr.Dataset:
    return runs.sel(samples=_ends(runs, "samples"), iterations=_ends(runs, "iterations"))


_claim = partial(claim, floor=10, choice="the discount γ or Newton's step size", tuned="step sizes")


@_claim(
    "Newton needs fewer evaluation steps than first-order methods to do well on cartpole.",
    statistic="Newton's episode length less the better first-order method's, at the fewest "
    "evaluation steps, averaged over the smallest and largest T",
    threshold=above(0),
    reason="If it needs fewer steps, it is ahead of both first-order methods when steps are few.",
)
@_for_each_choice
def newton_needs_fewer_steps(runs: xr.Dataset) -> Estimate:
    return _newton_lead(_corners(runs).isel(iterations=0))


@_claim(
    "Few samples hurt Newton on cartpole.",
    statistic="Newton's episode length at the largest T less that at the smallest, averaged over "
    "the fewest and most evaluation steps",
    threshold=above(0),
    reason="The paper gives a direction and no size.",
)
@_for_each_choice
def few_samples_hurt_newton(runs: xr.Dataset) -> Estimate:
    runs = _corners(runs).sel({"method": "newton_full"})
    return mean(_rise(score(runs), "samples").mean("iterations"), diverged=runs.diverged)


@_claim(
    "Few samples hurt Newton more when it takes more evaluation steps.",
    statistic="the episode length that Newton loses from the largest T to the smallest, at the "
    "most evaluation steps less at the fewest",
    threshold=above(0),
    reason="The paper gives a direction and no size.",
)
@_for_each_choice
def more_steps_hurt_more(runs: xr.Dataset) -> Estimate:
    runs = _corners(runs).sel({"method": "newton_full"})
    return mean(_rise(_rise(score(runs), "samples"), "iterations"), diverged=runs.diverged)


@_claim(
    "First-order methods learn steadily with few samples and many evaluation steps.",
    statistic="the two first-order methods' late episode length less their mean over all earlier "
    "sweeps, at the smallest T and the most evaluation steps",
    threshold=above(0),
    reason="A steady learner ends above its own past; one that stalls or falls back does not.",
    choice="the discount γ",
)
def first_order_stays_steady(data: xr.Dataset) -> Iterator[Estimate]:
    corner = _corners(data).sel({"method": FIRST_ORDER}).isel(samples=0, iterations=-1)
    for discount in data.discount.values:
        runs = corner.sel(discount=discount).isel(newton_step=0)
        gain = (score(runs) - score(runs, late=False)).mean("method")
        yield mean(gain, diverged=runs.diverged).named(f"γ = {discount:g}")


@_claim(
    "With few samples and many evaluation steps, a first-order method does better than Newton.",
    statistic="the better first-order method's episode length less Newton's, at the smallest T "
    "and the most evaluation steps",
    threshold=above(0),
    reason="The paper contrasts steady first-order learning there with Newton's over-adapting.",
)
@_for_each_choice
def first_order_wins_on_few_samples(runs: xr.Dataset) -> Estimate:
    return _newton_lead(_corners(runs).isel(samples=0, iterations=-1), sign=-1)


@_claim(
    "Newton recovers once it has enough samples.",
    statistic="Newton's episode length as a share of the longest possible, at the largest T and "
    "the most evaluation steps",
    threshold=above(0.5),
    reason="We call its problem resolved if it balances the pole for most of an episode.",
    floor=0.05,
)
@_for_each_choice
def newton_recovers(runs: xr.Dataset) -> Estimate:
    runs = _corners(runs).sel({"method": "newton_full"}).isel(samples=-1, iterations=-1)
    return mean(score(runs) / settings_of(runs)["horizon"], diverged=runs.diverged)


@_claim(
    "Without the target's gradient, Newton's policy iteration collapses.",
    statistic="Newton's episode length without the target's gradient over that with it, each "
    "averaged over the corners of the grid",
    threshold=below(0.5),
    reason="We call losing more than half of the episode length a collapse.",
    floor=0.1,
)
@_for_each_choice
def newton_collapses_without_target(runs: xr.Dataset) -> Estimate:
    runs = _corners(runs).sel({"method": ["newton_semi", "newton_full"]})
    scores = score(runs).mean(["samples", "iterations"])
    return bootstrap(
        lambda x: x[..., 0].mean(axis=1) / x[..., 1].mean(axis=1), scores, diverged=runs.diverged
    )


@summary("late greedy episode length, averaged over the whole grid", floor=5)
def grid_mean(data: xr.Dataset) -> Estimate:
    scores = score(data)
    return mean(
        scores.mean([name for name in scores.dims if name != "seed"]), diverged=data.diverged
    )


def _draw_panel(axes: Axes, runs: xr.Dataset, methods: list[str]) -> None:
    window = max(1, runs.sizes["sweep"] // 20)
    lengths = runs.episode_length.fillna(WORST_LENGTH).rolling(sweep=window, min_periods=1).mean()
    counts = []
    for method in methods:
        pick = {"method": method}
        curve(axes, runs.sweep, lengths.sel(pick), label=label(method), color=colour(method))
        if count := int(runs.diverged.sel(pick).sum()):
            counts.append(f"{count} {'with' if method.endswith('full') else 'without'}")
    if counts:
        text = "diverged: " + ",\n".join(counts)
        axes.text(0.03, 0.98, text, size=6.5, va="top", transform=axes.transAxes)


@figure(
    "Policy iteration by sample size and evaluation steps",
    original="Fig. 4",
    says="Newton does well with fewer evaluation steps than gradient descent, suffers when samples "
    "are few, above all with many steps, and may collapse without the target's gradient.",
    shows="The greedy policy's episode length, as a moving average over a twentieth of the sweeps, "
    "with 95% bands over seeds. Each column is one pair of T, the actions in a sweep, and i, the "
    "optimiser's steps in it. For each discount, gradient descent is above and Newton below, one "
    "row for each step size. A diverged run counts as length zero from then on; panels give the "
    "number of such runs with and without the target's gradient.",
)
def cartpole(data: xr.Dataset) -> Figure:
    settings = settings_of(data)
    first_order = [str(name) for name in data.method.values if name in FIRST_ORDER]
    newton = [str(name) for name in data.method.values if name not in FIRST_ORDER]
    kinds = [("Gradient", first_order, settings["gradient_step"], 0)] if first_order else []
    kinds += [("Newton", newton, s, at) for at, s in enumerate(data.newton_step.values) if newton]
    rows = list(product(data.discount.values, kinds))
    columns = list(product(data.iterations.values, data.samples.values))
    fig, grid = panels(len(rows), len(columns), height=1.5 + 1 / len(rows))
    for row, (discount, (name, methods, step, at)) in zip(grid, rows, strict=True):
        runs = data.sel(discount=discount).isel(newton_step=at)
        for axes, (i, samples) in zip(row, columns, strict=True):
            _draw_panel(axes, runs.sel(iterations=i, samples=samples), methods)
            horizon, sweeps = settings["horizon"], settings["sweeps"]
            axes.set(xticks=[0, sweeps // 2, sweeps], yticks=[0, horizon // 2, horizon])
            axes.set(xlim=(0, sweeps), ylim=(0, 1.15 * horizon))
            axes.label_outer()
        row[0].set_ylabel(f"γ = {discount:g}\n{name}, step {step:g}")
    for axes, (i, samples) in zip(grid[0], columns, strict=True):
        axes.set_title(f"T = {samples}, i = {i}")
    for axes in grid[-1]:
        axes.set_xlabel("Sweep")
    fig.supylabel("Greedy episode length (steps)", size="medium")
    shared_legend(fig, columns=2)
    return fig
