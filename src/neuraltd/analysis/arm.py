"""How runs on the octopus arm are scored, and how a learned reach is picked and drawn."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from numpy.typing import ArrayLike, NDArray

from neuraltd.analysis import figures
from neuraltd.analysis.statistics import Estimate, bootstrap, by_seed, mean, proportion
from neuraltd.core import arm
from neuraltd.storage import settings_of

SHORT_REACH, LONG_REACH, CLOCKWISE_REACH = 200, 600, 850  # the steps that section IV.B names


def late(runs: xr.Dataset, values: xr.DataArray, worst: float) -> xr.DataArray:
    """Each run's mean of `values` over the late episodes, or `worst` if it ever diverged."""
    episodes = slice(-settings_of(runs)["late_episodes"], None)
    return values.isel(episode=episodes).mean("episode").where(~runs.diverged, worst)


def final_return(runs: xr.Dataset) -> xr.DataArray:
    """Each run's return at the end of training."""
    return late(runs, runs.episode_return, settings_of(runs)["max_steps"] * arm.STEP_REWARD)


def mean_final_return(runs: xr.Dataset) -> Estimate:
    """`final_return` over the seeds of one condition."""
    return mean(final_return(runs), diverged=runs.diverged)


def lead_over_rivals(runs: xr.Dataset) -> Estimate:
    """The first algorithm's late return, minus that of the best of the others."""
    returns = final_return(runs)
    return bootstrap(
        lambda r: r[..., 0].mean(1) - r[..., 1:].mean(1).max(1), returns, diverged=runs.diverged
    )


def share_among(episodes: xr.DataArray, holds: xr.DataArray, diverged: ArrayLike) -> Estimate:
    """The share of some episodes in which something holds, as a mean over the runs that have any.

    Each run counts once. One that learns a reach repeats it hundreds of times, so a share of all
    runs' episodes together would rest on a few runs, and its interval could not show that.
    """
    counts, totals = by_seed(episodes & holds).sum(1), by_seed(episodes).sum(1)
    shares = counts[totals > 0] / totals[totals > 0]
    return bootstrap(lambda x: x.sum(1) / x.shape[1], shares, diverged=diverged)


def finds_short_reach(runs: xr.Dataset, share_of_run: float = 1) -> Estimate:
    """The share of runs with a short reach within this first part of their episodes."""
    episodes = slice(max(1, round(share_of_run * runs.episode.size)))
    short = (runs.touched == 1) & (runs.steps < SHORT_REACH)
    found = short.isel(episode=episodes).any("episode") & ~runs.diverged
    return proportion(found, diverged=runs.diverged)


def episodes_to_learn(runs: xr.Dataset) -> xr.DataArray:
    """The last episode at which the moving average of the return is not yet positive."""
    positive = runs.episode_return.rolling(episode=settings_of(runs)["late_episodes"]).mean() > 0
    return runs.episode.where(~positive | runs.diverged, 0).max("episode")


def left_out(action_set: str | list[int]) -> str:
    """A set of six discrete actions, named by the two of the simulator's eight that it lacks."""
    kept = arm.ACTION_SETS[action_set] if isinstance(action_set, str) else action_set
    return "without {} and {}".format(*(action for action in range(8) if action not in kept))


def typical_reach(runs: xr.Dataset) -> xr.Dataset | None:
    """Of the final networks that touch the goal when greedy, the one of median length."""
    steps = runs.greedy_steps.where(runs.greedy_touched == 1)
    if not (successes := int(steps.count())):
        return None
    middle = np.argsort(steps.values, axis=None, kind="stable")[(successes - 1) // 2]
    return runs.isel(dict(zip(steps.dims, np.unravel_index(middle, steps.shape), strict=True)))


def draw_poses(axes: Axes, poses: NDArray, goal: list[float]) -> None:
    """The arm's outlines, from light to dark, and the goal as a star."""
    blue = figures.colour("greedy_gq")
    for pose, alpha in zip(poses, np.linspace(0.85, 0.08, len(poses))[::-1], strict=True):
        axes.add_patch(Polygon(pose, facecolor=(*blue, alpha), edgecolor=blue, linewidth=0.6))
    axes.plot(*goal, "*", color=figures.RED, markeredgecolor="white", markersize=12, label="Goal")
    axes.set(xlabel="x", ylabel="y", aspect="equal")


def action_sets(data: xr.Dataset) -> dict[str, str]:
    """The two kinds of discrete action, each with its set's label in `random_actions`."""
    settings = settings_of(data)
    return {
        "discrete": left_out(settings["action_set"]),
        "discrete_matched": left_out(settings["matched_action_set"]),
    }
