"""How runs on the two-state model are scored and drawn.

A score is a return per 100 steps, the length of the paper's episodes, so that thresholds keep their
meaning when an episode's length is changed.
"""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from neuraltd.analysis.figures import curve, with_diverged
from neuraltd.analysis.numbers import difference, number
from neuraltd.analysis.statistics import Estimate, mean
from neuraltd.storage import settings_of

WORST, CHANCE, OPTIMUM = 100.0, 150.0, 200.0
SOLVED = 195.0
SOLVED_REASON = (
    "The optimum is 200 and chance is 150. A return within a tenth of that gap counts as "
    "reaching the optimum, which leaves room for the exploration that remains."
)
LATE_RETURN = "mean return per 100 steps over the last fifteenth of the episodes"
RETURN_AXIS = "Return per 100 steps"
# The causes that verdicts share: at the β of Fig. 3, and at the large β_v of Figs. 4 and 5.
SMALL_STEP = "two_state_diagnosis.step_is_too_small"
LARGE_BETA = "two_state_diagnosis.large_beta_does_not_learn"
gain = difference("", "more in return", "less in return")


def a_return(value: float) -> str:
    """A return in words."""
    return f"{number(value)} in return"


def scores(data: xr.Dataset, prefix: str = "") -> xr.DataArray:
    """Each episode's score."""
    return data[f"{prefix}episode_return"] * (100 / settings_of(data)["steps"])


def window(curves: xr.DataArray) -> int:
    """A fifteenth of the run: the paper smooths over 100 of 1500 episodes."""
    return max(1, curves.sizes["episode"] // 15)


def late(curves: xr.DataArray) -> xr.DataArray:
    """The mean over the last window."""
    return curves.isel(episode=slice(-window(curves), None)).mean("episode", skipna=False)


def late_score(data: xr.Dataset, prefix: str = "") -> xr.DataArray:
    """The score at the end of training. A diverged run gets the worst."""
    return late(scores(data, prefix)).where(~data[f"{prefix}diverged"], WORST)


def mean_late_score(data: xr.Dataset, prefix: str = "") -> Estimate:
    """`late_score` over the seeds of one condition."""
    return mean(late_score(data, prefix), diverged=data[f"{prefix}diverged"])


def area(data: xr.Dataset) -> xr.DataArray:
    """The area under each run's curve, as a mean score. A diverged run gets the worst."""
    return scores(data).mean("episode").where(~data.diverged, WORST)


def smoothed(curves: xr.DataArray, width: int = 0) -> xr.DataArray:
    """The mean of the `width` episodes (by default, the window) up to each; fewer at the start."""
    curves = curves.transpose(..., "episode")
    width, episodes = width or window(curves), curves.sizes["episode"]
    totals = np.apply_along_axis(np.convolve, -1, curves.values, np.ones(width))[..., :episodes]
    return curves.copy(data=totals / np.minimum(np.arange(1, episodes + 1), width))


def mark_levels(axes: Axes) -> None:
    """Set up an axis of scores, with lines at the optimum and at chance."""
    for level in (OPTIMUM, CHANCE):
        axes.axhline(level, color="0.35", linestyle=":", linewidth=0.8)
    axes.set(yticks=np.linspace(WORST, OPTIMUM, 5), ylim=(WORST - 3, OPTIMUM + 5))


def learning_curve(axes: Axes, runs: xr.Dataset, name: str, **line: Any) -> None:
    """One condition's smoothed mean score, labelled with its diverged runs."""
    label = with_diverged(name, runs.diverged)
    curve(axes, runs.episode, smoothed(scores(runs)), label=label, **line)
