"""Fig. 3 of Lee & Anderson, and their claims about the three methods."""

from collections.abc import Iterator

import xarray as xr
from matplotlib.figure import Figure

from neuraltd.analysis.claims import above, below, claim, optional, pick
from neuraltd.analysis.declarations import LEE_ANDERSON, figure
from neuraltd.analysis.figures import colour, label, panels, shared_legend
from neuraltd.analysis.statistics import Estimate, bootstrap
from neuraltd.analysis.two_state import (
    LATE_RETURN,
    RETURN_AXIS,
    SMALL_STEP,
    SOLVED,
    SOLVED_REASON,
    a_return,
    gain,
    late_score,
    learning_curve,
    mark_levels,
    mean_late_score,
)
from neuraltd.storage import settings_of

TITLE = "The two-state model"
PAPER = LEE_ANDERSON

METHODS = ("linear_greedy_gq", "td", "greedy_gq")
SUFFIXES = ("_wide", "_centred_inputs")  # other readings, which keep all that the paper states
CONTROLS = {  # the method whose control it is, the rule that it runs, and how it departs
    "tabular_greedy_gq": ("linear_greedy_gq", "linear_greedy_gq", "on tabular features"),
    "td_large_step": ("td", "td", "at α = {large_step:g}"),
    "maei_large_step": ("greedy_gq", "maei", "at α = {large_step:g}"),
}
VARIANTS = [*(method + suffix for method in METHODS for suffix in SUFFIXES), *CONTROLS]
NAMES = [*METHODS, *VARIANTS]
CHOICE = "the initial weights and the coding of inputs"


def _readings(data: xr.Dataset) -> dict[str, str]:
    """Each reading's suffix, and the reading in words."""
    settings = settings_of(data)
    weights = settings["initial_weights"]
    return {
        "": "fan-in initial weights" if weights == "fan_in" else f"initial weights ±{weights:g}",
        "_wide": f"wider initial weights ±{settings['wide_initial_weights']:g}",
        "_centred_inputs": "inputs coded as ±1",
    }


def _rules(data: xr.Dataset) -> list[str]:
    """Every algorithm that ran under the section's own reading, a user's rules among them."""
    return [name for name in data.algorithm.values if name not in VARIANTS]


def _control(data: xr.Dataset, control: str) -> str:
    _, rule, change = CONTROLS[control]
    return f"{label(rule)} {change.format(**settings_of(data))}"


@figure(
    "Three methods on the two-state model",
    original="Fig. 3",
    says="Nonlinear Greedy-GQ finds the optimal policy. Linear Greedy-GQ and TD do not.",
    shows="Mean return with its 95% band, as a moving average over a fifteenth of the run. The "
    "dotted lines mark the optimum (200) and chance (150).",
    alt="A line chart of return against episode, with one line and band for each method.",
)
def two_state(data: xr.Dataset) -> Figure:
    drawing, ((axes,),) = panels(height=2.8)
    for name in _rules(data):
        learning_curve(axes, data.sel(algorithm=name), label(name), color=colour(name))
    mark_levels(axes)
    axes.set(xlabel="Episode", ylabel=RETURN_AXIS)
    shared_legend(drawing, columns=3)
    return drawing


@figure(
    "The same methods under other readings, and controls",
    shows="The first two panels change something that the paper does not state, so they have a "
    "say in the verdicts. Each control in the third departs from the paper as its label says. "
    "Maei's form takes one inner product φᵀg over all weights, and keeps every second derivative.",
    alt="Three line charts of return against episode: wider initial weights, inputs coded as "
    "plus and minus one, and controls.",
)
def two_state_readings(data: xr.Dataset) -> Figure:
    drawing, ((*by_reading, controls),) = panels(1, 3, height=2.2, sharex=True, sharey=True)
    for axes, suffix in zip(by_reading, SUFFIXES, strict=True):
        axes.set_title(_readings(data)[suffix].capitalize())
        for method in METHODS:
            if method + suffix in data.algorithm:
                runs = data.sel(algorithm=method + suffix)
                learning_curve(axes, runs, label(method), color=colour(method))
    controls.set_title("Controls")
    for control, (_, rule, _) in CONTROLS.items():
        if control in data.algorithm:
            runs, name = data.sel(algorithm=control), _control(data, control)
            learning_curve(controls, runs, name, color=colour(rule), linestyle="--")
    for axes in drawing.axes:
        mark_levels(axes)
        axes.set(xlabel="Episode", ylabel=RETURN_AXIS)
    shared_legend(drawing, columns=3)
    return drawing


def _late_scores(data: xr.Dataset, method: str) -> Iterator[Estimate]:
    for suffix, reading in _readings(data).items():
        with optional():
            yield mean_late_score(pick(data, NAMES, algorithm=method + suffix)).named(reading)
    for control, (owner, _, _) in CONTROLS.items():
        if owner == method:
            with optional():
                runs = pick(data, NAMES, algorithm=control)
                yield mean_late_score(runs).as_control(_control(data, control))


@claim(
    "Nonlinear Greedy-GQ reaches the two-state optimum.",
    statistic=LATE_RETURN,
    threshold=above(SOLVED),
    reason=SOLVED_REASON,
    plain=a_return,
    floor=3,
    section="IV.A",
    main=True,
    cause=SMALL_STEP,
    choice=CHOICE,
    ignores=("large_step",),
)
def greedy_gq_reaches_optimum(data: xr.Dataset) -> Iterator[Estimate]:
    return _late_scores(data, "greedy_gq")


@claim(
    "Nonlinear Greedy-GQ does best on the two-state model.",
    statistic=f"{LATE_RETURN}, minus that of the best other method under the same reading",
    threshold=above(0),
    reason="Fig. 3 ranks the methods, and the text gives no size for the gap.",
    floor=3,
    section="IV.A",
    cause=SMALL_STEP,
    choice=CHOICE,
    plain=gain,
    ignores=("large_step",),
)
def greedy_gq_is_best(data: xr.Dataset) -> Iterator[Estimate]:
    for suffix, reading in _readings(data).items():
        name = f"greedy_gq{suffix}"
        alike = [method + suffix for method in METHODS] if suffix else _rules(data)
        if rivals := [other for other in alike if other != name and other in data.algorithm]:
            with optional():
                runs = pick(data, NAMES, algorithm=[name, *rivals])
                yield bootstrap(
                    lambda late: late[..., 0].mean(1) - late[..., 1:].mean(1).max(1),
                    late_score(runs),
                    diverged=runs.diverged,
                ).named(reading)


@claim(
    "TD with a network misses the two-state optimum.",
    statistic=LATE_RETURN,
    threshold=below(SOLVED),
    reason=SOLVED_REASON,
    plain=a_return,
    floor=3,
    section="IV.A",
    choice=CHOICE,
    ignores=("large_step",),
)
def td_misses_optimum(data: xr.Dataset) -> Iterator[Estimate]:
    return _late_scores(data, "td")


@claim(
    "Linear Greedy-GQ misses the two-state optimum.",
    statistic=LATE_RETURN,
    threshold=below(SOLVED),
    reason=SOLVED_REASON,
    plain=a_return,
    floor=3,
    section="IV.A",
    choice=CHOICE,
    ignores=("large_step",),
)
def linear_misses_optimum(data: xr.Dataset) -> Iterator[Estimate]:
    return _late_scores(data, "linear_greedy_gq")
