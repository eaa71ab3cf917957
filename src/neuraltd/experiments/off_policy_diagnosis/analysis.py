"""Does the off-policy result carry over to a harder problem, and which change breaks it?"""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from neuraltd.analysis import evaluation as td
from neuraltd.analysis import figures
from neuraltd.analysis.claims import below, claim, optional, pick, summary
from neuraltd.analysis.declarations import GOTTWALD, figure
from neuraltd.analysis.numbers import listed, log_ratio, unit
from neuraltd.analysis.statistics import Estimate, mean, median
from neuraltd.analysis.verdicts import FAILS, INCONCLUSIVE, REPLICATES

TITLE = "Does the off-policy result carry over?"
PAPER = GOTTWALD

PROBLEMS = {
    "unchanged": "no change",
    "discount": "a larger discount",
    "goal": "a terminal goal",
    "batch": "one fixed batch",
    "hessian": "the full Hessian",
    "inputs": "scaled inputs",
    "harder": "all the changes",
}
AHEAD = below(0)
HARDER_STEPS = ("harder.full_step", "harder.semi_step")


def _lead(data: xr.Dataset, problem: str, test: str = "uniform") -> Estimate:
    runs = pick(data, problem=problem, test=test)
    return median(td.lead(td.log10(runs.error)), diverged=runs.diverged).named(PROBLEMS[problem])


@claim(
    "Full-gradient Newton stays the best method on our harder problem.",
    statistic="median log10 of its final RMS error over the best rival's, with all the changes",
    threshold=AHEAD,
    reason="This is the test of the paper's own claim.",
    floor=0.3,
    ours=True,
    plain=log_ratio,
)
def result_carries_over(data: xr.Dataset) -> Iterator[Estimate]:
    yield _lead(data, "harder")
    yield _lead(data, "harder", "visited").as_control("all the changes, scored on visited states")


@claim(
    "Full-gradient Newton stays the best method after any one change.",
    statistic="median log10 of its final RMS error over the best rival's",
    threshold=AHEAD,
    reason="This is the test of the paper's own claim.",
    floor=0.3,
    ours=True,
    choice="which change is made",
    plain=log_ratio,
    ignores=HARDER_STEPS,
)
def result_survives_one_change(data: xr.Dataset) -> Iterator[Estimate]:
    for problem in ("discount", "goal", "batch", "hessian", "inputs"):
        with optional():
            yield _lead(data, problem)
    with optional():
        yield _lead(data, "unchanged").as_control(PROBLEMS["unchanged"])


@summary(
    "median log10 of full-gradient Newton's final RMS error over the best constant's",
    floor=0.3,
    plain=log_ratio,
)
def newton_against_a_constant(data: xr.Dataset) -> Iterator[Estimate]:
    for problem in data.problem.values:
        runs = pick(data, problem=problem, test="uniform", algorithm="newton_full")
        ratios = td.log10(runs.error) - td.log10(runs.constant_error)
        yield median(ratios, diverged=runs.diverged).named(PROBLEMS[problem])


@summary("mean number of training steps that reach the goal", floor=3, plain=unit("steps"))
def goals_reached(data: xr.Dataset) -> Iterator[Estimate]:
    for problem in data.problem.values:
        goals = data.goals.sel(problem=problem).max("algorithm")
        yield mean(goals, diverged=np.zeros(data.seed.size, bool)).named(PROBLEMS[problem])


def _conclusion(data: xr.Dataset) -> str:
    leads: list[Estimate] = []
    with optional():
        leads = [_lead(data, problem) for problem in data.problem.values]
    words = {
        REPLICATES: "is the best method with",
        FAILS: "is behind another method with",
        INCONCLUSIVE: "cannot be told from the best of the others with",
    }
    parts = [
        f"{text} {listed(labels)}"
        for verdict, text in words.items()
        if (labels := [lead.label for lead in leads if AHEAD.verdict(lead) == verdict])
    ]
    return f"Full-gradient Newton {'. It '.join(parts) or 'is not compared here'}."


@figure(
    "The final error after each change",
    shows="The off-policy experiment on seeds of its own: unchanged, with one change at a time, "
    "and with all of them, which is our harder problem and has step sizes of its own. Each dot is "
    "a seed's final error on the grid, as a multiple of the best constant's, and each bar is a "
    "median. A diverged run ranks last and has no dot.",
    alt="Groups of dots, one group for each change and one colour for each method, on a "
    "logarithmic axis of relative error. A dotted line at 1 marks the best constant.",
    explains=("off_policy.newton_full_is_best",),
    concludes=_conclusion,
)
def off_policy_diagnosis(data: xr.Dataset) -> Figure:
    drawing, ((axes,),) = figures.panels(height=3.3)
    errors = (data.error / data.constant_error).sel(test="uniform")
    width = 0.8 / data.algorithm.size
    for at, name in enumerate(data.algorithm.values):
        text = figures.with_diverged(figures.label(name), data.diverged.sel(algorithm=name))
        for place, problem in enumerate(data.problem.values):
            x, values = (
                place - 0.4 + (at + 0.5) * width,
                errors.sel(problem=problem, algorithm=name),
            )
            td.dots(axes, x, values, 0.45 * width, color=figures.colour(name), label=text)
    td.constant_line(axes, xr.DataArray(1.0))
    td.log_errors(axes, highest=1e4)
    names = [PROBLEMS[problem] for problem in data.problem.values]
    slant: dict = (
        {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if figures.narrow() else {}
    )
    axes.set_xticks(range(len(names)), names, **slant)
    axes.set_ylabel("Error over the constant's")
    axes.grid(axis="x", visible=False)
    figures.shared_legend(drawing)
    return drawing
