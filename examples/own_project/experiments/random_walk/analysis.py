"""Does following the target's gradient bias the values?"""

import xarray as xr
from matplotlib.figure import Figure

from neuraltd.analysis.claims import below, claim, pick
from neuraltd.analysis.declarations import figure
from neuraltd.analysis.figures import colour, label, panels
from neuraltd.analysis.statistics import Estimate, median

TITLE, PAPER = "A random walk", "ours"


@figure("Error of each method", shows="One point for each seed.", alt="Errors by seed and method.")
def random_walk(data: xr.Dataset) -> Figure:
    drawing, ((axes,),) = panels()
    for name in data.algorithm.values:
        errors = data.error.sel(algorithm=name)
        axes.scatter(data.seed, errors, color=colour(name), label=label(name))
    axes.set(xlabel="Seed", ylabel="RMS error")
    axes.legend()
    return drawing


@claim(
    "TD ends nearer the true values than the residual algorithm.",
    statistic="median ratio of their errors",
    threshold=below(1),
    reason="At 1 they are equal.",
    floor=0.05,
    ours=True,
)
def td_is_nearer(data: xr.Dataset) -> Estimate:
    td, residual = pick(data, algorithm="td"), pick(data, algorithm="residual")
    return median(td.error / residual.error, diverged=td.diverged | residual.diverged)
