"""Figs. 6 and 7 of Lee & Anderson, and their claims about the octopus arm (section IV.B)."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from neuraltd.analysis import arm_figures
from neuraltd.analysis.arm import (
    CLOCKWISE_REACH,
    LONG_REACH,
    SHORT_REACH,
    action_sets,
    episodes_to_learn,
    final_return,
    finds_short_reach,
    late,
    lead_over_rivals,
    mean_final_return,
    share_among,
    typical_reach,
)
from neuraltd.analysis.arm_figures import ACTIONS, learners
from neuraltd.analysis.claims import above, below, claim, optional, pick, summary
from neuraltd.analysis.declarations import LEE_ANDERSON, Frames, animation, figure
from neuraltd.analysis.numbers import difference, percent
from neuraltd.analysis.statistics import Estimate, mean
from neuraltd.analysis.two_state import gain
from neuraltd.storage import settings_of

TITLE = "The octopus arm"
PAPER = LEE_ANDERSON

CONTINUOUS, DISCRETE = ["continuous"], ["discrete", "discrete_matched"]
POSITIVE = (
    "The paper's sign of learning is a positive learning curve. A return of 0 lies midway between "
    "never touching the goal and touching it at once."
)
ONLY = "The paper allows no exception; we allow one in ten."
DIRECTION = "The paper says which is better, and gives no size for the gap."
TD_LEARNS, SHORT_CUT = "octopus.td_beats_untrained", "octopus.discrete_finds_short_reaches"
Measure = Callable[[xr.Dataset], Estimate]


def _reach(data: xr.Dataset) -> tuple[xr.Dataset | None, str]:
    """The reach that is shown, and its description."""
    settings = settings_of(data)
    if "greedy_gq" in settings["methods"] and "continuous" in settings["actions"]:
        reach = typical_reach(data.sel(algorithm="greedy_gq", actions="continuous"))
        if reach is not None:
            return reach, f"Greedy-GQ's reach in {int(reach.greedy_steps)} steps"
    return None, "No learned reach to show"


@figure(
    "The arm and a learned reach",
    original="Fig. 6",
    says="The arm starts straight, pointing right, and must touch the goal with any part.",
    shows="The star is the goal. In (b), poses run from light to dark as a final network acts "
    "greedily with continuous actions. Of those that touch the goal, it has the median length.",
    alt="Two drawings of the arm and the goal: at rest, and in six poses along a reach.",
)
def octopus_reach(data: xr.Dataset) -> Figure:
    reach, title = _reach(data)
    return arm_figures.start_and_reach(reach, settings_of(data)["goal"], title)


@animation(figure="octopus_reach")
def learned_reach(data: xr.Dataset) -> Frames | None:
    (reach, title), (x, y) = _reach(data), settings_of(data)["goal"]
    return None if reach is None else Frames(reach.pose.values, (x, y), f"{title}.")


@figure(
    "Learning to reach, with continuous and with discrete actions",
    original="Fig. 7",
    says="Greedy-GQ learns the task with continuous actions but not with six discrete ones. TD "
    "learns it with neither, and is left out of the paper's figure.",
    shows="Return, with a 95% band, and episode length, as means over seeds, initial weights and "
    "short blocks of episodes. The paper does not list its six actions, so two sets are shown: "
    "ours, and one picked because it matches the paper's description under random actions.",
    alt="A line chart for each kind of action, with each method's return as a thick line and its "
    "steps as a dashed line against episode.",
)
def octopus(data: xr.Dataset) -> Figure:
    return arm_figures.returns_and_steps(data)


@figure(
    "The same runs by initial weights, with controls",
    shows="Mean return with 95% bands. The level lines are controls that do not learn: random "
    "actions, and the initial network, which searches and explores as the learners do in the "
    "late episodes.",
    alt="A grid of line charts of return against episode, with a row for each kind of action and "
    "a column for each width of the initial weights.",
)
def octopus_controls(data: xr.Dataset) -> Figure:
    return arm_figures.returns_and_controls(data)


@figure(
    "How Greedy-GQ reaches the goal",
    shows="The lengths of its training episodes that touched the goal, from all seeds and initial "
    "weights, stacked by the way that the arm's centre had turned about the base. Runs that "
    "succeed often weigh more here, while the claims count each run once.",
    alt="A histogram of steps to the goal for each kind of action, coloured by direction of turn.",
)
def octopus_successes(data: xr.Dataset) -> Figure:
    return arm_figures.successes(data)


def _sets_like_the_papers(data: xr.Dataset) -> str:
    if "random_steps" not in data:
        return "The control `random` was not run."
    sets, episodes = data.drop_sel(random_actions="continuous"), ["seed", "random_episode"]
    touched = sets.random_touched == 1
    clockwise = touched.any(episodes) & ~(touched & (sets.random_turn >= 0)).any(episodes)
    slow = clockwise & ~(touched & (sets.random_steps <= LONG_REACH)).any(episodes)
    return (
        f"Under random actions, {int(clockwise.sum())} of the {clockwise.size} sets touch the goal "
        f"only clockwise, and {int(slow.sum())} of those only after {LONG_REACH} steps, as the "
        "paper describes."
    )


@figure(
    "Every set of six actions, played at random",
    shows="The simulator has eight discrete actions: the two torques (0 and 1), and the dorsal, "
    "transverse and ventral muscles of the near half (2 to 4) and the far half (5 to 7). Each row "
    "leaves out two, and each mark is an episode that touched the goal. The dotted line is the "
    "length that the paper says every discrete success exceeds.",
    alt="A strip chart with a row for each of 28 sets of actions, and a mark at the length of "
    "each successful episode, coloured by direction of turn.",
    explains=("octopus.discrete_turns_clockwise", "octopus.discrete_is_slow"),
    concludes=_sets_like_the_papers,
)
def octopus_action_sets(data: xr.Dataset) -> Figure:
    return arm_figures.sets_of_six(data)


def _each(data: xr.Dataset, method: Any, kinds: list[str], measure: Measure) -> Iterator[Estimate]:
    """A measure of one or more methods' runs, for each kind of action and initial scale."""
    for kind in kinds if "algorithm" in data.coords else []:
        with optional():
            runs = pick(data, ["untrained"], algorithm=method, actions=kind)
            for scale in runs.init_scale.values:
                actions = f"{ACTIONS[kind]}, " * (kinds != CONTINUOUS)
                estimate = measure(runs.sel(init_scale=scale))
                yield estimate.named(f"{actions}initial weights ±{scale:g}")


def _over_discrete(data: xr.Dataset, score: Callable[..., xr.DataArray]) -> Iterator[Estimate]:
    """Greedy-GQ's score with continuous actions, minus that with each set of six."""

    def gap(runs: xr.Dataset) -> Estimate:
        free = pick(data, algorithm="greedy_gq", actions="continuous", init_scale=runs.init_scale)
        gaps = score(free).values - score(runs).values
        return mean(gaps, diverged=[free.diverged, runs.diverged])

    return _each(data, "greedy_gq", DISCRETE, gap)


on_arm = partial(claim, section="IV.B", floor=2)
continuous = partial(on_arm, choice="the initial weights", ignores=("matched_action_set",))
discrete = partial(on_arm, choice="the six discrete actions and the initial weights")
of_successes = partial(
    discrete,
    threshold=above(0.9),
    reason=ONLY,
    floor=0.1,
    plain=percent,
    figure="octopus_successes",
)


@continuous(
    "With continuous actions, Greedy-GQ learns to reach the goal.",
    statistic="mean late return",
    threshold=above(0),
    reason=POSITIVE,
)
def greedy_gq_learns(data: xr.Dataset) -> Iterator[Estimate]:
    return _each(data, "greedy_gq", CONTINUOUS, mean_final_return)


@continuous(
    "On the arm, Greedy-GQ does better than TD.",
    statistic="late return with continuous actions, minus that of TD or of any better rival",
    threshold=above(0),
    reason=f"The paper finds that only Greedy-GQ solves the task. {DIRECTION}",
    main=True,
    cause=TD_LEARNS,
    plain=gain,
)
def greedy_gq_beats_td(data: xr.Dataset) -> Iterator[Estimate]:
    rivals = [name for name in learners(data) if name != "greedy_gq"] or ["td"]
    return _each(data, ["greedy_gq", *rivals], CONTINUOUS, lead_over_rivals)


@discrete(
    "Greedy-GQ does better with continuous actions than with six discrete ones.",
    statistic="late return with continuous actions, minus that with discrete ones",
    threshold=above(0),
    reason=DIRECTION,
    main=True,
    plain=gain,
)
def continuous_beats_discrete(data: xr.Dataset) -> Iterator[Estimate]:
    return _over_discrete(data, final_return)


@discrete(
    "Greedy-GQ learns faster with continuous actions than with six discrete ones.",
    statistic="episodes until the return's moving average stays positive, with continuous "
    "actions minus with discrete ones; a run that never gets there counts all its episodes",
    threshold=below(0),
    reason=DIRECTION,
    floor=50,
    section="V",
    plain=difference("episodes", "later", "sooner"),
)
def continuous_learns_faster(data: xr.Dataset) -> Iterator[Estimate]:
    return _over_discrete(data, episodes_to_learn)


@continuous(
    f"With continuous actions, Greedy-GQ soon finds reaches of under {SHORT_REACH} steps.",
    statistic="share of runs with such a reach in the first half of training",
    threshold=above(0.5),
    reason="Most runs should do what the paper reports. It does not date its early stage of "
    "exploration; we end it halfway, where ε falls below 0.1 and nine actions in ten are greedy.",
    floor=0.1,
    plain=percent,
    figure="octopus_successes",
)
def learns_short_reaches(data: xr.Dataset) -> Iterator[Estimate]:
    return _each(data, "greedy_gq", CONTINUOUS, partial(finds_short_reach, share_of_run=0.5))


@discrete(
    "With discrete actions, Greedy-GQ ends its training failing to reach the goal.",
    statistic="share of late episodes that touch the goal",
    threshold=below(0.1),
    reason=f"The paper reports some slow successes on the way, so the end is judged. {ONLY}",
    floor=0.1,
    cause=SHORT_CUT,
    plain=percent,
)
def discrete_fails(data: xr.Dataset) -> Iterator[Estimate]:
    def share(runs: xr.Dataset) -> Estimate:
        return mean(late(runs, runs.touched, 0), diverged=runs.diverged)

    return _each(data, "greedy_gq", DISCRETE, share)


@of_successes(
    "With discrete actions, the arm reaches the goal only by turning clockwise.",
    statistic="mean share of a run's successes in which the arm's centre has turned clockwise",
    cause=SHORT_CUT,
)
def discrete_turns_clockwise(data: xr.Dataset) -> Iterator[Estimate]:
    def share(runs: xr.Dataset) -> Estimate:
        return share_among(runs.touched == 1, runs.turn < 0, runs.diverged)

    return _each(data, "greedy_gq", DISCRETE, share)


@of_successes(
    f"With discrete actions, every success takes over {LONG_REACH} steps.",
    statistic=f"mean share of a run's successes that take over {LONG_REACH} steps",
    cause=SHORT_CUT,
)
def discrete_is_slow(data: xr.Dataset) -> Iterator[Estimate]:
    def share(runs: xr.Dataset) -> Estimate:
        return share_among(runs.touched == 1, runs.steps > LONG_REACH, runs.diverged)

    return _each(data, "greedy_gq", DISCRETE, share)


@of_successes(
    f"With discrete actions, the clockwise way to the goal takes over {CLOCKWISE_REACH} steps.",
    statistic=f"mean share of a run's clockwise successes that take over {CLOCKWISE_REACH} steps",
    threshold=above(0.5),
    reason=f"The paper also reports successes from {LONG_REACH} steps up, so we take this as a "
    "typical length and not as a bound.",
)
def clockwise_takes_850_steps(data: xr.Dataset) -> Iterator[Estimate]:
    def share(runs: xr.Dataset) -> Estimate:
        clockwise = (runs.touched == 1) & (runs.turn < 0)
        return share_among(clockwise, runs.steps > CLOCKWISE_REACH, runs.diverged)

    return _each(data, "greedy_gq", DISCRETE, share)


@continuous(
    "TD does not learn the arm with continuous actions.",
    statistic="mean late return",
    threshold=below(0),
    reason=POSITIVE,
    cause=TD_LEARNS,
)
def td_fails_continuous(data: xr.Dataset) -> Iterator[Estimate]:
    return _each(data, "td", CONTINUOUS, mean_final_return)


@discrete(
    "TD does not learn the arm with discrete actions.",
    statistic="mean late return",
    threshold=below(0),
    reason=POSITIVE,
)
def td_fails_discrete(data: xr.Dataset) -> Iterator[Estimate]:
    return _each(data, "td", DISCRETE, mean_final_return)


over_untrained = partial(
    continuous,
    statistic="late return, minus that of the initial network with the same search and exploration",
    threshold=above(0),
    reason="A search over random weights may reach the goal by luck; learning must add to that.",
    section="",
    ours=True,
    plain=gain,
    figure="octopus_controls",
)


@over_untrained("With continuous actions, Greedy-GQ does better than its own untrained network.")
def beats_untrained(data: xr.Dataset) -> Iterator[Estimate]:
    return _each(data, ["greedy_gq", "untrained"], CONTINUOUS, lead_over_rivals)


@over_untrained("TD learns the arm too: it does better than its own untrained network.")
def td_beats_untrained(data: xr.Dataset) -> Iterator[Estimate]:
    return _each(data, ["td", "untrained"], CONTINUOUS, lead_over_rivals)


@of_successes(
    "With either set of discrete actions, some runs of Greedy-GQ find a short reach.",
    statistic=f"share of runs that ever touch the goal in under {SHORT_REACH} steps",
    threshold=above(0.1),
    reason="The paper saw none in its ten runs.",
    section="",
    ours=True,
)
def discrete_finds_short_reaches(data: xr.Dataset) -> Iterator[Estimate]:
    return _each(data, "greedy_gq", DISCRETE, finds_short_reach)


@summary("mean late return of Greedy-GQ with continuous actions", floor=2)
def late_return(data: xr.Dataset) -> Iterator[Estimate]:
    return _each(data, "greedy_gq", CONTINUOUS, mean_final_return)


@summary(
    f"share of Greedy-GQ's runs with a reach of under {SHORT_REACH} steps in the first fifth",
    floor=0.1,
    figure="octopus_successes",
    plain=percent,
)
def earliest_short_reaches(data: xr.Dataset) -> Iterator[Estimate]:
    return _each(data, "greedy_gq", list(ACTIONS), partial(finds_short_reach, share_of_run=0.2))


@summary(
    f"share of successes under random actions that turn clockwise and take over {LONG_REACH} steps",
    floor=0.1,
    figure="octopus_action_sets",
    plain=percent,
)
def random_successes(data: xr.Dataset) -> Iterator[Estimate]:
    for kind, name in action_sets(data).items() if "random_steps" in data else ():
        played = data.sel(random_actions=name)
        fits = (played.random_turn < 0) & (played.random_steps > LONG_REACH)
        none = np.zeros(played.seed.size, bool)
        yield share_among(played.random_touched == 1, fits, none).named(ACTIONS[kind])
