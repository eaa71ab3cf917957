"""How runs on the octopus arm are scored, and how a learned reach is picked and drawn."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from numpy.typing import NDArray

from neuraltd.analysis import figures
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


def short_reaches(runs: xr.Dataset) -> xr.DataArray:
    """Whether each episode touched the goal as quickly as the paper's shorter paths."""
    return (runs.touched == 1) & (runs.steps < SHORT_REACH)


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
