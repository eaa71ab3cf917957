"""How do TD and Algorithm 1 stand against later rules on the arm?"""

from collections.abc import Iterator

import xarray as xr
from matplotlib.figure import Figure

from neuraltd.analysis import arm, figures
from neuraltd.analysis.claims import above, claim, optional, pick, summary
from neuraltd.analysis.declarations import Frames, animation, figure
from neuraltd.analysis.numbers import difference, percent
from neuraltd.analysis.statistics import Estimate, mean
from neuraltd.storage import settings_of

TITLE, PAPER = "Later rules on the octopus arm", "ours"
DEFAULT, SHORT, POINTS = "normalised_gq", 100, 50
NAME = figures.label(DEFAULT)
SHARE = f"share of late episodes that touch the goal in under {SHORT} steps"


def _short(runs: xr.Dataset) -> xr.DataArray:
    return (runs.touched == 1) & (runs.steps < SHORT)


def _short_share(runs: xr.Dataset) -> Estimate:
    return mean(arm.late(runs, _short(runs), worst=0), diverged=runs.diverged)


def _conditions(data: xr.Dataset) -> Iterator[tuple[str, xr.Dataset]]:
    for kind in data.actions.values:
        for name in data.algorithm.values:
            yield f"{figures.label(name)}, {kind}", data.sel(algorithm=name, actions=kind)


@claim(
    f"{NAME} touches the goal in under {SHORT} steps in 90% of late episodes.",
    statistic=SHARE,
    threshold=above(0.9),
    reason="This was our goal before any rule was tuned.",
    floor=0.2,
    choice="kind of action",
    ours=True,
    plain=percent,
)
def short_reaches(data: xr.Dataset) -> Iterator[Estimate]:
    for kind in ("continuous", "discrete"):
        with optional():
            runs = pick(data, algorithm=DEFAULT, actions=kind)
            yield _short_share(runs).named(f"{kind} actions")


@claim(
    f"{NAME} ends with a higher return on the arm than every other rule.",
    statistic="its mean late return minus that of the best other rule",
    threshold=above(0),
    reason="At 0 they are equal.",
    floor=3,
    choice="kind of action",
    ours=True,
    plain=difference(),
)
def default_is_best(data: xr.Dataset) -> Iterator[Estimate]:
    rivals = [name for name in data.algorithm.values if name != DEFAULT]
    for kind in data.actions.values if rivals else ():
        runs = pick(data, algorithm=[DEFAULT, *rivals], actions=kind)
        yield arm.lead_over_rivals(runs).named(f"{kind} actions")


@summary("mean late return", floor=4)
def late_return(data: xr.Dataset) -> Iterator[Estimate]:
    for name, runs in _conditions(data):
        yield arm.mean_final_return(runs).named(name)


@summary(SHARE, floor=0.3, plain=percent)
def short_share(data: xr.Dataset) -> Iterator[Estimate]:
    for name, runs in _conditions(data):
        yield _short_share(runs).named(name)


@figure(
    "The paper's rules and later ones on the arm",
    shows=f"The return, and the share of episodes that touch the goal in under {SHORT} steps: means"
    " over seeds and short blocks of episodes, with 95% bands. Each rule has the best of an equal"
    " number of step sizes tried on other seeds. A diverged run counts as failing from then on.",
    alt="For each kind of action, two panels with a line for each rule against the episode: the"
    " return, and the share of short reaches.",
)
def control(data: xr.Dataset) -> Figure:
    drawing, axes = figures.panels(2, data.sizes["actions"], height=2.2, sharey="row")
    block = max(1, data.sizes["episode"] // POINTS)
    for (top, bottom), kind in zip(axes.T, data.actions.values, strict=True):
        for name in data.algorithm.values:
            runs = data.sel(algorithm=name, actions=kind)
            text = figures.with_diverged(figures.label(name), data.diverged.sel(algorithm=name))
            for panel, scores in (top, runs.episode_return), (bottom, 100 * _short(runs)):
                means = scores.coarsen(episode=block, boundary="trim", side="right").mean()
                figures.curve(panel, means.episode, means, label=text, color=figures.colour(name))
        common = {"title": f"{kind.capitalize()} actions", "xlabel": "Episode"}
        top.set(ylabel="Return", **common)
        bottom.set(ylabel=f"Under {SHORT} steps (%)", ylim=(-3, 103), **common)
        figures.reference_line(bottom, 90, "our goal")
    figures.shared_legend(drawing, columns=3)
    return drawing


@animation(figure="control")
def best_reach(data: xr.Dataset) -> Frames | None:
    """Of the best condition's final networks that touch the goal, the one of median length."""
    best = arm.final_return(data).mean("seed").argmax(...)
    if (reach := arm.typical_reach(data.isel(best))) is None:  # type: ignore[arg-type]
        return None
    x, y = settings_of(data)["goal"]
    caption = (
        f"{figures.label(reach.algorithm.item())} with {reach.actions.item()} actions reaches the"
        f" goal in {int(reach.greedy_steps)} steps (seed {int(reach.seed)}, the median reach)."
    )
    return Frames(reach.pose.values, (x, y), caption)
