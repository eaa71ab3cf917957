"""How do TD and Algorithm 1 stand against later rules on the two-state model?"""

from collections.abc import Iterator

import xarray as xr
from matplotlib.figure import Figure

from neuraltd.analysis import figures, two_state
from neuraltd.analysis.claims import above, claim, pick, summary
from neuraltd.analysis.declarations import figure
from neuraltd.analysis.statistics import Estimate, mean

TITLE, PAPER = "Later rules on the two-state model", "ours"


@claim(
    f"{figures.label('normalised_gq')} reaches the two-state optimum.",
    statistic=two_state.LATE_RETURN,
    threshold=above(two_state.SOLVED),
    reason=two_state.SOLVED_REASON,
    floor=3,
    ours=True,
)
def default_reaches_optimum(data: xr.Dataset) -> Estimate:
    return two_state.mean_late_score(pick(data, algorithm="normalised_gq"))


@summary(two_state.LATE_RETURN, floor=8)
def late_return(data: xr.Dataset) -> Iterator[Estimate]:
    for name in data.algorithm.values:
        yield two_state.mean_late_score(data.sel(algorithm=name)).named(figures.label(name))


@summary("mean return per 100 steps over all episodes, which rewards learning early", floor=8)
def whole_return(data: xr.Dataset) -> Iterator[Estimate]:
    for name in data.algorithm.values:
        runs = data.sel(algorithm=name)
        scores = two_state.scores(runs).mean("episode")
        yield mean(scores, diverged=runs.diverged).named(figures.label(name))


@figure(
    "The paper's rules and later ones on the two-state model",
    shows="Smoothed mean returns, exploring steps included, with 95% bands. Each rule has the best"
    " of an equal number of step sizes tried on other seeds, in place of the paper's.",
    alt="A line for each rule: the return against the episode, between chance and the optimum.",
)
def control_two_state(data: xr.Dataset) -> Figure:
    drawing, ((axes,),) = figures.panels(height=3)
    for name in data.algorithm.values:
        runs = data.sel(algorithm=name)
        two_state.learning_curve(axes, runs, figures.label(name), color=figures.colour(name))
    two_state.mark_levels(axes)
    axes.set(xlabel="Episode", ylabel=two_state.RETURN_AXIS)
    figures.shared_legend(drawing, columns=3)
    return drawing
