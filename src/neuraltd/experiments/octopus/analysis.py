"""Figures and claims for the octopus arm (Lee & Anderson, section IV.B)."""

from collections.abc import Callable, Iterator

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuraltd.analysis import figures
from neuraltd.analysis.claims import above, below, claim, summary
from neuraltd.analysis.declarations import LEE_ANDERSON, Frames, animation, figure
from neuraltd.analysis.statistics import Estimate, bootstrap, mean
from neuraltd.core.environments import octopus_model as model
from neuraltd.experiments.octopus.reach import describe, draw_poses, typical_reach
from neuraltd.storage import settings_of

TITLE = "The octopus arm"
PAPER = LEE_ANDERSON

CHOICE = "initial weights"
SHORT_REACH, LONG_REACH = 200, 600
POINTS = 50
CONTROLS = {"untrained": ("Untrained network", "--"), "random": ("Random actions", ":")}
POSITIVE = (
    "The paper's sign of learning is a positive learning curve. A return of 0 lies midway between"
    " never touching the goal and touching it at once."
)
ONLY = "The paper allows no exception; we allow one success in ten."


def _scored(runs: xr.Dataset, name: str = "episode_return") -> xr.DataArray:
    """Returns or steps, with those of a failed episode wherever a run had diverged."""
    limit = settings_of(runs)["max_steps"]
    return runs[name].fillna(limit if name == "steps" else limit * model.STEP_REWARD)


def _late(runs: xr.Dataset) -> xr.Dataset:
    """The late episodes, with none at all to the credit of a run that ever diverged."""
    late = runs[["episode_return", "steps", "touched"]]
    late = late.isel(episode=slice(-settings_of(runs)["late_episodes"], None))
    return late.where(~runs.diverged).assign_attrs(runs.attrs)


def _late_return(runs: xr.Dataset) -> xr.DataArray:
    return _scored(_late(runs)).mean("episode")


def _each_scale(data: xr.Dataset, measure: Callable[[xr.Dataset], Estimate]) -> Iterator[Estimate]:
    for scale in data.init_scale.values:
        yield measure(data.sel(init_scale=scale)).named(f"initial weights ±{scale:g}")


def _mean_late_return(data: xr.Dataset, method: str, actions: str) -> Iterator[Estimate]:
    chosen = data.sel({"method": method, "actions": actions})
    return _each_scale(chosen, lambda runs: mean(_late_return(runs), diverged=runs.diverged))


def _advantage(pair: xr.Dataset, dimension: str) -> Iterator[Estimate]:
    """The first's late return minus the second's, paired by seed."""

    def difference(runs: xr.Dataset) -> Estimate:
        first, second = _late_return(runs).transpose(dimension, "seed")
        return mean(first.values - second.values, diverged=runs.diverged)

    return _each_scale(pair, difference)


def _share_of_successes(
    data: xr.Dataset, holds: Callable[[xr.Dataset], xr.DataArray]
) -> Iterator[Estimate]:
    """Among all training episodes in which discrete Greedy-GQ touched the goal."""

    def share(runs: xr.Dataset) -> Estimate:
        counts = (runs.touched & holds(runs)).sum("episode"), runs.touched.sum("episode")
        return bootstrap(lambda k, n: k.sum(1) / n.sum(1), *counts, diverged=runs.diverged)

    return _each_scale(data.sel({"method": "greedy_gq", "actions": "discrete"}), share)


@claim(
    f"With continuous actions, Greedy-GQ learns to reach the goal in under {SHORT_REACH} steps.",
    statistic=f"share of late episodes that touch the goal in under {SHORT_REACH} steps",
    threshold=above(0.5),
    reason="A reach has been learned if most late episodes make it. The length is the paper's.",
    floor=0.1,
    choice=CHOICE,
)
def learns_short_reaches(data: xr.Dataset) -> Iterator[Estimate]:
    def share(runs: xr.Dataset) -> Estimate:
        late = _late(runs)
        short = (late.touched == 1) & (late.steps < SHORT_REACH)
        return mean(short.mean("episode"), diverged=runs.diverged)

    return _each_scale(data.sel({"method": "greedy_gq", "actions": "continuous"}), share)


@claim(
    "With continuous actions, Greedy-GQ does better than its own untrained network.",
    statistic="late return, minus that of the initial network with the same search and exploration",
    threshold=above(0),
    reason="A search over random weights may reach the goal by luck; learning must add to that.",
    floor=2,
    choice=CHOICE,
)
def beats_untrained(data: xr.Dataset) -> Iterator[Estimate]:
    return _advantage(
        data.sel({"method": ["greedy_gq", "untrained"], "actions": "continuous"}), "method"
    )


@claim(
    "Greedy-GQ does better with continuous actions than with six discrete ones.",
    statistic="late return with continuous actions, minus that with discrete ones",
    threshold=above(0),
    reason="The paper says which is better, and gives no size for the gap.",
    floor=2,
    choice=CHOICE,
)
def continuous_beats_discrete(data: xr.Dataset) -> Iterator[Estimate]:
    return _advantage(
        data.sel({"method": "greedy_gq", "actions": ["continuous", "discrete"]}), "actions"
    )


@claim(
    "With discrete actions, Greedy-GQ fails to learn the task.",
    statistic="mean late return",
    threshold=below(0),
    reason=POSITIVE,
    floor=2,
    choice=CHOICE,
)
def discrete_fails(data: xr.Dataset) -> Iterator[Estimate]:
    return _mean_late_return(data, "greedy_gq", "discrete")


@claim(
    "With discrete actions, the arm reaches the goal only by turning clockwise.",
    statistic="share of successes in which the arm's centre has turned clockwise about the base",
    threshold=above(0.9),
    reason=ONLY,
    floor=0.1,
    figure="octopus_reach",
    choice=CHOICE,
)
def discrete_turns_clockwise(data: xr.Dataset) -> Iterator[Estimate]:
    return _share_of_successes(data, lambda runs: runs.turn < 0)


@claim(
    f"With discrete actions, every success takes over {LONG_REACH} steps.",
    statistic=f"share of successes that take over {LONG_REACH} steps",
    threshold=above(0.9),
    reason=ONLY,
    floor=0.1,
    figure="octopus_reach",
    choice=CHOICE,
)
def discrete_is_slow(data: xr.Dataset) -> Iterator[Estimate]:
    return _share_of_successes(data, lambda runs: runs.steps > LONG_REACH)


@claim(
    "TD does not learn the arm with continuous actions.",
    statistic="mean late return",
    threshold=below(0),
    reason=POSITIVE,
    floor=2,
    choice=CHOICE,
)
def td_fails_continuous(data: xr.Dataset) -> Iterator[Estimate]:
    return _mean_late_return(data, "td", "continuous")


@claim(
    "TD does not learn the arm with discrete actions.",
    statistic="mean late return",
    threshold=below(0),
    reason=POSITIVE,
    floor=2,
    choice=CHOICE,
)
def td_fails_discrete(data: xr.Dataset) -> Iterator[Estimate]:
    return _mean_late_return(data, "td", "discrete")


@summary("mean late return of Greedy-GQ with continuous actions", floor=2)
def late_return(data: xr.Dataset) -> Iterator[Estimate]:
    return _mean_late_return(data, "greedy_gq", "continuous")


def _lost(diverged: xr.DataArray) -> str:
    return f"{int(diverged.sum())} of {diverged.size} runs diverged"


def _learning_curve(axes: Axes, runs: xr.Dataset, method: str, name: str) -> None:
    if method in CONTROLS:
        text, style = CONTROLS[method]
        level = _scored(_late(runs), name).mean("episode").values
        ends = runs.episode.values[[0, -1]]
        levels = np.column_stack([level, level])
        figures.curve(axes, ends, levels, label=text, color="0.4", linestyle=style, linewidth=1.2)
    else:
        text, colour = figures.label(method), figures.colour(method)
        block = max(1, runs.sizes["episode"] // POINTS)
        means = _scored(runs, name).coarsen(episode=block, boundary="trim", side="right").mean()
        figures.curve(axes, means.episode, means, label=text, color=colour, linewidth=1.4, zorder=3)


@figure(
    "Learning to reach, with continuous and with discrete actions",
    original="Fig. 7",
    says="Greedy-GQ learns the task with continuous actions but not with six discrete ones."
    " TD learns it with neither, and is left out of the paper's figure.",
    shows="Return and episode length for each kind of action and width of the initial weights:"
    " means over seeds and short blocks of episodes, with 95% bands. The level lines are controls"
    " that do not learn; the untrained network explores as the learners do in the late episodes."
    " A diverged run counts as failing from then on.",
)
def octopus(data: xr.Dataset) -> Figure:
    conditions = [(kind, scale) for kind in data.actions.values for scale in data.init_scale.values]
    drawing, axes = figures.panels(2, len(conditions), height=2.7, sharex=True, sharey="row")
    for (top, bottom), (kind, scale) in zip(axes.T, conditions, strict=True):
        runs = data.sel(actions=kind, init_scale=scale)
        for method in data.method.values:
            _learning_curve(top, runs.sel({"method": method}), method, "episode_return")
            _learning_curve(bottom, runs.sel({"method": method}), method, "steps")
        learners = runs.diverged.drop_sel(method=list(CONTROLS), errors="ignore")
        top.set_title(f"{kind.capitalize()}, weights ±{scale:g}\n{_lost(learners)}")
        bottom.set_xlabel("Episode")
    axes[0, 0].set_ylabel("Return")
    axes[1, 0].set_ylabel("Steps")
    figures.shared_legend(drawing, columns=4)
    return drawing


@figure(
    "A learned reach, and the way that successes go",
    original="Fig. 6",
    says="The arm starts straight and must touch the goal. Continuous actions find short"
    " anticlockwise reaches; discrete ones find only a long way round, clockwise.",
    shows="Left: poses at even intervals, light to dark, as a final continuous Greedy-GQ network"
    " acts greedily; of those that touch the goal (the star), it is the one of median length."
    " Right: the lengths of Greedy-GQ's training episodes that touched the goal, from all seeds"
    " and initial weights, stacked by the way that the arm's centre had turned about the base.",
)
def octopus_reach(data: xr.Dataset) -> Figure:
    kinds = data.actions.values if "greedy_gq" in data.method else []
    drawing, axes = figures.panels(1, 1 + len(kinds), height=3.3)
    draw_poses(axes[0, 0], data)
    for panel, kind in zip(axes[0, 1:], kinds, strict=True):
        runs = data.sel({"method": "greedy_gq", "actions": kind})
        steps, turn = (runs[name].values[runs.touched.values] for name in ("steps", "turn"))
        panel.hist(
            [steps[turn >= 0], steps[turn < 0]],
            bins=np.linspace(0, settings_of(data)["max_steps"], 26),
            stacked=True,
            color=[figures.colour("greedy_gq"), figures.BLACK],
            label=["Successes that turned anticlockwise", "Successes that turned clockwise"],
            linewidth=0.3,
        )
        panel.set_title(f"{kind.capitalize()}: {len(steps):,} successes\n{_lost(runs.diverged)}")
        panel.set(
            xlabel="Steps to the goal", ylabel="Episodes", ylim=(0, max(panel.get_ylim()[1], 1))
        )
    if len(kinds):
        figures.shared_legend(drawing)
    return drawing


@animation(figure="octopus_reach")
def learned_reach(data: xr.Dataset) -> Frames | None:
    if (reach := typical_reach(data)) is None:
        return None
    x, y = settings_of(data)["goal"]
    return Frames(reach.pose.values, (x, y), f"Greedy-GQ reaches the goal in {describe(reach)}.")
