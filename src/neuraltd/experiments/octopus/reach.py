"""The learned reach that the report shows: which one it is, and its poses."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from neuraltd.analysis import figures
from neuraltd.core.environments import octopus_model as model
from neuraltd.storage import settings_of


def typical_reach(data: xr.Dataset) -> xr.Dataset | None:
    """Of continuous Greedy-GQ's final networks that touch the goal, the one of median length."""
    if "greedy_gq" not in data.method or "continuous" not in data.actions:
        return None
    runs = data.sel({"method": "greedy_gq", "actions": "continuous"})
    steps = runs.greedy_steps.where(runs.greedy_touched).transpose("init_scale", "seed").values
    if not (successes := np.isfinite(steps).sum()):
        return None
    middle = np.argsort(steps, axis=None, kind="stable")[(successes - 1) // 2]
    scale, seed = np.unravel_index(middle, steps.shape)
    return runs.isel(init_scale=scale, seed=seed)


def describe(reach: xr.Dataset) -> str:
    steps, scale = int(reach.greedy_steps), float(reach.init_scale)
    return f"{steps} steps (seed {int(reach.seed)}, weights ±{scale:g})"


def draw_poses(axes: Axes, data: xr.Dataset) -> None:
    reach = typical_reach(data)
    if reach is None:
        poses, title = model.outline(model.initial_state())[None], "No learned reach to show"
    else:
        shown = np.linspace(0, data.sizes["frame"] - 1, 6).round().astype(int)
        poses, title = reach.pose.values[shown], f"A learned reach\n{describe(reach)}"
    blue = figures.colour("greedy_gq")
    for pose, alpha in zip(poses, np.linspace(0.08, 0.85, len(poses)), strict=True):
        axes.add_patch(Polygon(pose, facecolor=(*blue, alpha), edgecolor=blue, linewidth=0.6))
    goal = settings_of(data)["goal"]
    axes.plot(*goal, "*", color=figures.RED, markeredgecolor="white", markersize=13)
    axes.set(title=title, xlabel="x", ylabel="y")
    axes.set_aspect("equal", adjustable="datalim")
