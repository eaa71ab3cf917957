"""How do the paper's four methods stand against later ones, on problems with a long horizon?"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from neuraltd.analysis import evaluation as td
from neuraltd.analysis import figures
from neuraltd.analysis.claims import above, below, claim, pick, summary
from neuraltd.analysis.declarations import figure
from neuraltd.analysis.numbers import difference, log_ratio, power_of_ten, unit
from neuraltd.analysis.statistics import Estimate, bootstrap, mean, median

TITLE, PAPER = "Later optimisers on harder problems", "ours"

PAPERS = ["gradient_full", "gradient_semi", "newton_full", "newton_semi"]
OURS = "fixed_point"

_on_car = partial(claim, ours=True, figure="evaluation_off_policy", floor=0.2, plain=log_ratio)
_on_cartpole = partial(claim, ours=True, figure="evaluation_cartpole", floor=20)


def final(data: xr.Dataset) -> xr.DataArray:
    """log10 of the car's error once the budget is spent."""
    return td.log10(data.error.isel(checkpoint=-1, drop=True))


def late(data: xr.Dataset) -> xr.DataArray:
    """Cartpole's episode length over the last tenth of the tests."""
    return data.episode_length.isel(sweep=slice(-max(1, data.sweep.size // 10), None)).mean("sweep")


def _budgets(data: xr.Dataset, measure: Callable[[xr.Dataset], Estimate]) -> Iterator[Estimate]:
    """Equal arithmetic decides, since an iteration of Newton costs many of gradient descent."""
    yield measure(data.sel(budget="arithmetic")).named("equal arithmetic")
    yield measure(data.sel(budget="iterations")).as_control("equal iterations")


def _others(data: xr.Dataset) -> list[str]:
    """Every rival of ours, a user's among them. With none, the claim is left out."""
    return [name for name in data.algorithm.values if name != OURS] or PAPERS


def _error_ratio(data: xr.Dataset, name: str, rivals: list[str]) -> Iterator[Estimate]:
    def measure(runs: xr.Dataset) -> Estimate:
        best = final(runs.sel(algorithm=rivals)).min("algorithm")
        return median(final(runs.sel(algorithm=name)) - best, diverged=runs.diverged)

    return _budgets(pick(data, algorithm=[name, *rivals]), measure)


def _length(runs: xr.Dataset) -> Estimate:
    return mean(late(runs), diverged=runs.cartpole_diverged)


@_on_car(
    "Off-policy, our step toward the TD fixed point has under half the error of the best of the "
    "paper's methods.",
    statistic="median log10 of its final RMS error over the least of the paper's four",
    threshold=below(math.log10(0.5)),
    reason="Halving the error was our goal. The best of the four is taken seed by seed.",
)
def fixed_point_halves_the_error(data: xr.Dataset) -> Iterator[Estimate]:
    return _error_ratio(data, OURS, PAPERS)


@_on_car(
    "Off-policy, our step toward the TD fixed point ends nearest to the Monte Carlo values.",
    statistic="median log10 of its final RMS error over the best rival's",
    threshold=below(0),
    reason="Best means below every other method, from the same weights on the same transitions.",
)
def fixed_point_is_best_off_policy(data: xr.Dataset) -> Iterator[Estimate]:
    return _error_ratio(data, OURS, _others(data))


@_on_car(
    "Off-policy, semi-gradient Adam ends nearer to the Monte Carlo values than full-gradient "
    "Newton.",
    statistic="median log10 of Adam's final RMS error over Newton's",
    threshold=below(0),
    reason="This is today's usual choice against the method that the paper proposes.",
)
def adam_beats_newton_off_policy(data: xr.Dataset) -> Iterator[Estimate]:
    return _error_ratio(data, "adam_semi", ["newton_full"])


@_on_cartpole(
    "Our step toward the TD fixed point balances the pole for 190 steps.",
    statistic="its mean episode length over the last tenth of the sweeps",
    threshold=above(190),
    reason="Our goal was 190 of the 200 steps that an episode may last by default.",
    plain=unit("steps"),
)
def fixed_point_balances(data: xr.Dataset) -> Iterator[Estimate]:
    return _budgets(pick(data, algorithm=OURS), _length)


@_on_cartpole(
    "On cartpole with a long horizon, full-gradient Newton stays under 50 steps.",
    statistic="its mean episode length over the last tenth of the sweeps",
    threshold=below(50),
    reason="That is a quarter of a default episode, and about twice what random actions last.",
    plain=unit("steps"),
)
def newton_does_not_balance(data: xr.Dataset) -> Iterator[Estimate]:
    return _budgets(pick(data, algorithm="newton_full"), _length)


@_on_cartpole(
    "On cartpole, our step toward the TD fixed point balances the pole for longest.",
    statistic="its mean late episode length, less that of the rival with the highest mean",
    threshold=above(0),
    reason="Best means above every other method, from the same weights.",
    plain=difference("steps"),
)
def fixed_point_is_best_on_cartpole(data: xr.Dataset) -> Iterator[Estimate]:
    def measure(runs: xr.Dataset) -> Estimate:
        lengths = late(runs)
        return bootstrap(
            lambda ours, rivals: ours.mean(axis=1) - rivals.mean(axis=1).max(axis=-1),
            lengths.sel(algorithm=OURS),
            lengths.drop_sel(algorithm=OURS),
            diverged=runs.cartpole_diverged,
        )

    return _budgets(pick(data, algorithm=[OURS, *_others(data)]), measure)


def _each(
    data: xr.Dataset, budget: str, measure: Callable[[xr.Dataset], Estimate]
) -> Iterator[Estimate]:
    for name in data.algorithm.values:
        yield measure(data.sel(budget=budget, algorithm=name)).named(figures.label(name))


def _error(runs: xr.Dataset) -> Estimate:
    return median(final(runs), diverged=runs.diverged)


_car_summary = partial(summary, floor=0.2, figure="evaluation_off_policy", plain=power_of_ten)
_cartpole_summary = partial(summary, floor=20, figure="evaluation_cartpole", plain=unit("steps"))


@_car_summary("median log10 of the final RMS error, at equal arithmetic")
def error(data: xr.Dataset) -> Iterator[Estimate]:
    return _each(data, "arithmetic", _error)


@_car_summary("median log10 of the final RMS error, at equal iterations")
def error_at_equal_iterations(data: xr.Dataset) -> Iterator[Estimate]:
    return _each(data, "iterations", _error)


@_car_summary("median log10 of the final loss, Eq. 3, at equal arithmetic")
def loss(data: xr.Dataset) -> Iterator[Estimate]:
    def measure(runs: xr.Dataset) -> Estimate:
        return median(td.log10(runs.loss.isel(checkpoint=-1)), diverged=runs.diverged)

    return _each(data, "arithmetic", measure)


@_cartpole_summary("mean episode length over the last tenth of the sweeps, at equal arithmetic")
def episode_length(data: xr.Dataset) -> Iterator[Estimate]:
    return _each(data, "arithmetic", _length)


@_cartpole_summary("mean episode length over the last tenth of the sweeps, at equal iterations")
def episode_length_at_equal_iterations(data: xr.Dataset) -> Iterator[Estimate]:
    return _each(data, "iterations", _length)


@_cartpole_summary("mean episode length in each run's best test, at equal arithmetic")
def best_episode_length(data: xr.Dataset) -> Iterator[Estimate]:
    def measure(runs: xr.Dataset) -> Estimate:
        return mean(runs.episode_length.max("sweep"), diverged=runs.cartpole_diverged)

    return _each(data, "arithmetic", measure)


def _full(name: str) -> bool:
    return name.endswith("_full") or name == "levenberg_marquardt"


def _style(name: str, diverged: xr.DataArray) -> dict:
    text = figures.with_diverged(figures.label(name), diverged.sel(algorithm=name))
    dashes = "--" if _full(name) else "-"
    return {"color": figures.colour(name), "label": text, "linestyle": dashes}


@figure(
    "Off-policy error on mountain car",
    shows="The root mean square error against Monte Carlo on uniform states, as medians over seeds "
    "with 95% bands. A diverged run ranks last. Each panel has its own tuned step sizes. Dashed "
    "lines are the built-in methods that keep the target's gradient.",
    alt="Two panels with the error on a logarithmic axis, against iterations and against "
    "multiply-adds, with a line for each method and a dotted line for the best constant.",
)
def evaluation_off_policy(data: xr.Dataset) -> Figure:
    drawing, (row,) = figures.panels(1, 2, height=3.2)
    spent = {"iterations": data.iterations_taken, "arithmetic": data.multiply_adds / 1e9}
    names = {"iterations": "Iteration", "arithmetic": "Multiply-adds (billions)"}
    for axes, budget in zip(row, data.budget.values, strict=True):
        x = data.checkpoint * (float(spent[budget].sel(budget=budget).max()) or 1.0)
        for name in data.algorithm.values:
            errors = data.error.sel(budget=budget, algorithm=name)
            td.median_curve(axes, x, errors, **_style(name, data.diverged))
        td.constant_line(axes, data.constant_error)
        td.log_errors(axes, highest=1e3)
        axes.set(title=f"Equal {budget}", xlabel=names[budget], ylabel="RMS error", xlim=(0, x[-1]))
    limits = np.array([axes.get_ylim() for axes in row])
    for axes in row:
        axes.set_ylim(limits.min(), limits.max())
    figures.shared_legend(drawing, 3)
    return drawing


@figure(
    "Policy iteration on cartpole",
    shows="The length of the greedy policy's episodes, averaged over the preceding tenth of the "
    "sweeps, as means over seeds with 95% bands. A diverged run scores 0. Every sweep gives each "
    "method the same iterations, or the same multiply-adds. The built-in methods that keep the "
    "target's gradient are dashed, and have panels of their own.",
    alt="Four panels with the episode length against the sweep, with a line for each method.",
)
def evaluation_cartpole(data: xr.Dataset) -> Figure:
    drawing, grid = figures.panels(2, 2, height=2.3, narrow=2, sharex=True, sharey=True)
    window = max(1, data.sweep.size // 10)
    smoothed = data.episode_length.rolling(sweep=window, min_periods=1).mean()
    for column, budget in enumerate(data.budget.values):
        for name in data.algorithm.values:
            axes, lengths = (
                grid[int(_full(name)), column],
                smoothed.sel(budget=budget, algorithm=name),
            )
            figures.curve(axes, data.sweep, lengths, **_style(name, data.cartpole_diverged))
        grid[0, column].set(title=f"Equal {budget}")
        grid[1, column].set(xlabel="Sweep", xlim=(0, int(data.sweep[-1])))
    for axes in grid[:, 0]:
        axes.set(ylabel="Episode length", ylim=(0, 1.03 * float(data.episode_length.max())))
    figures.shared_legend(drawing, 3)
    return drawing
