"""How the figures of the experiment `octopus` are drawn."""

from itertools import product
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuraltd.analysis.arm import LONG_REACH, action_sets, draw_poses, final_return
from neuraltd.analysis.figures import (
    BLACK,
    RED,
    colour,
    curve,
    label,
    panels,
    shared_legend,
    with_diverged,
)
from neuraltd.core import arm
from neuraltd.storage import settings_of

POINTS, POSES = 50, 6
ACTIONS = {
    "continuous": "continuous actions",
    "discrete": "our six actions",
    "discrete_matched": "the matched six actions",
}
TURNS = {"Turned anticlockwise": colour("greedy_gq"), "Turned clockwise": RED}


def learners(data: xr.Dataset) -> list[str]:
    """Every rule that was trained, a user's among them."""
    return [name for name in settings_of(data)["methods"] if name not in ("untrained", "random")]


def _learning_curve(axes: Axes, values: xr.DataArray, **line: Any) -> None:
    block = max(1, values.sizes["episode"] // POINTS)
    means = values.coarsen(episode=block, boundary="trim", side="right").mean()  # type: ignore[attr-defined]
    curve(axes, means.episode, means, **line)


def _return_axis(axes: Axes, data: xr.Dataset, title: str) -> None:
    worst = settings_of(data)["max_steps"] * arm.STEP_REWARD
    limits = worst - 0.5, arm.GOAL_REWARD + 0.5
    axes.set(title=title, xlabel="Episode", ylabel="Return", ylim=limits)


def _finished(drawing: Figure, columns: int) -> Figure:
    if any(axes.get_legend_handles_labels()[0] for axes in drawing.axes):
        shared_legend(drawing, columns)
    return drawing


def returns_and_steps(data: xr.Dataset) -> Figure:
    """A panel for each kind of action, with return on the left axis and steps on the right."""
    kinds, limit = settings_of(data)["actions"], settings_of(data)["max_steps"]
    drawing, (row,) = panels(1, len(kinds), height=2.1)
    for letter, axes, kind in zip("abc", row, kinds, strict=False):
        steps = axes.twinx()
        steps.set(ylabel="Steps", ylim=(-0.025 * limit, 1.025 * limit))
        steps.grid(False)
        title = f"({letter}) {ACTIONS[kind].capitalize()}"
        for name in learners(data):
            runs = data[["episode_return", "steps"]].sel(algorithm=name, actions=kind)
            runs, words = runs.mean("init_scale"), label(name)
            thick = {"color": colour(name), "linewidth": 1.8, "label": f"{words}, return"}
            dashed = {"color": colour(name), "linewidth": 0.8, "label": f"{words}, steps"}
            _learning_curve(axes, runs.episode_return, **thick)
            _learning_curve(steps, runs.steps, linestyle="--", **dashed)
        for band in list(steps.collections):
            band.remove()
        if learners(data):
            title = with_diverged(title, data.diverged.sel(algorithm=learners(data), actions=kind))
        _return_axis(axes, data, title)
    return _finished(drawing, 4)


def returns_and_controls(data: xr.Dataset) -> Figure:
    """A panel for each kind of action and width of the initial weights."""
    settings = settings_of(data)
    kinds, scales = settings["actions"], settings["init_scales"]
    drawing, grid = panels(len(kinds), len(scales), 1.7, narrow=2, sharex=True, sharey=True)
    ends = 1, settings["episodes"]
    for axes, (kind, scale) in zip(grid.flat, product(kinds, scales), strict=True):
        title = f"{ACTIONS[kind].capitalize()}, weights ±{scale:g}"
        cell = {"actions": kind, "init_scale": scale}
        for name in learners(data):
            returns = data.episode_return.sel(algorithm=name, **cell)
            _learning_curve(axes, returns, color=colour(name), label=label(name))
        if learners(data):
            title = with_diverged(title, data.diverged.sel(algorithm=learners(data), **cell))
        levels = {}
        if "untrained" in settings["methods"]:
            levels["Untrained network", "--"] = final_return(
                data.sel(algorithm="untrained", **cell)
            )
        if "random" in settings["methods"]:
            played = data.sel(random_actions=action_sets(data).get(kind, kind))
            levels["Random actions", ":"] = played.random_episode_return.mean("random_episode")
        for (name, line), level in levels.items():
            curve(axes, ends, np.column_stack([level, level]), label=name, color="0.4", ls=line)
        _return_axis(axes, data, title)
        axes.label_outer()
    return _finished(drawing, 4)


def start_and_reach(reach: xr.Dataset | None, goal: list[float], title: str) -> Figure:
    """The arm at rest, and poses at even intervals in a reach."""
    drawing, ((start, moving),) = panels(1, 2, height=2.1, sharex=True, sharey=True)
    poses = arm.outline(arm.initial_state())[None]
    draw_poses(start, poses, goal)
    if reach is not None:
        poses = reach.pose.values[np.linspace(0, reach.frame.size - 1, POSES).round().astype(int)]
    draw_poses(moving, poses, goal)
    start.set_title("(a) Initial position")
    moving.set_title(f"(b) {title}")
    return drawing


def successes(data: xr.Dataset) -> Figure:
    """A histogram of the lengths of Greedy-GQ's successes, for each kind of action."""
    settings = settings_of(data)
    drawing, (row,) = panels(1, len(settings["actions"]), height=2.0, sharex=True)
    edges = np.linspace(0, settings["max_steps"], 26)
    for axes, kind in zip(row, settings["actions"], strict=True):
        title, below = ACTIONS[kind].capitalize(), np.zeros(len(edges) - 1)
        if "greedy_gq" in settings["methods"]:
            runs = data.sel(algorithm="greedy_gq", actions=kind)
            title = with_diverged(title, runs.diverged)
            for (name, shade), turned in zip(TURNS.items(), _by_turn(runs), strict=True):
                counts, _ = np.histogram(runs.steps.values[turned.values], edges)
                axes.bar(
                    edges[:-1], counts, edges[1], below, align="edge", color=shade, label=name, lw=0
                )
                below = below + counts
        axes.set(title=title, xlabel="Steps to the goal", ylabel="Episodes")
        axes.set_ylim(0, max(1.05 * below.max(), 1))
    return _finished(drawing, 2)


def _by_turn(runs: xr.Dataset, prefix: str = "") -> tuple[xr.DataArray, xr.DataArray]:
    """The successes that turned anticlockwise, and those that turned clockwise."""
    touched, turn = runs[f"{prefix}touched"] == 1, runs[f"{prefix}turn"]
    return touched & (turn >= 0), touched & (turn < 0)


def sets_of_six(data: xr.Dataset) -> Figure:
    """A row for each set of six actions, with a mark for each success under random actions."""
    drawing, ((axes,),) = panels(height=5.2)
    axes.set(xlabel="Steps to the goal", ylabel="Actions left out")
    if "random_steps" not in data:
        axes.set_title("The control `random` was not run")
        return drawing
    sets = data.drop_sel(random_actions="continuous")
    sets = sets.sortby(sets.random_steps.mean(["seed", "random_episode"]))
    rows, steps = np.indices(sets.random_steps.shape)[0], sets.random_steps.values
    for (name, shade), turned in zip(TURNS.items(), _by_turn(sets, "random_"), strict=True):
        axes.plot(steps[turned], rows[turned], "|", color=shade, alpha=0.7, label=name)
    ours, matched = action_sets(data).values()
    notes = {ours: "ours: ", matched: "matched: "}
    names = [notes.get(n, "") + n.removeprefix("without ") for n in sets.random_actions.values]
    axes.set_yticks(range(len(names)), names)
    limit = settings_of(data)["max_steps"]
    axes.set(xlim=(0, 1.01 * limit), ylim=(len(names) - 0.3, -0.7))
    axes.axvline(LONG_REACH, color=BLACK, linestyle=":", linewidth=0.8)
    shares = sets.random_touched.mean(["seed", "random_episode"]).values
    right = axes.secondary_yaxis("right", ylabel="Episodes that touch the goal")
    right.set_yticks(range(len(names)), [f"{share:.0%}" for share in shares])
    return _finished(drawing, 2)
