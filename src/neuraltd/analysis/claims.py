"""Claims: a statement, the statistic that tests it, a threshold and the reason for it.

    @claim(
        "TD misses the two-state optimum.",
        statistic="mean return late in training",
        threshold=below(195),
        reason="Within a tenth of the way from chance to the optimum counts as reaching it.",
        floor=3,
        choice="initial weights",
    )
    def td_misses_optimum(data: xr.Dataset) -> Iterator[Estimate]:
        yield mean(late_return(data, "td"), diverged=...).named("narrow")
        yield mean(late_return(data, "td_wide"), diverged=...).named("wide")
        yield mean(late_return(data, "tabular"), diverged=...).as_control("tabular")

The id is `<experiment>.<function name>`. The function returns one Estimate or yields several. A
KeyError (from `.sel`) means that the settings leave out a condition: what was yielded before it
stands, so yield controls last, and a claim with nothing to go on is inconclusive. A label names a
condition, so it is the same on every run with the same settings.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

import xarray as xr

from neuraltd.analysis.statistics import Estimate

REPLICATES, FAILS, INCONCLUSIVE = "replicates", "does not replicate", "inconclusive"
DEPENDS = "depends on an unstated choice"
FEWEST_SEEDS = 10

Measure = Callable[[xr.Dataset], Estimate | Iterable[Estimate]]


@dataclass(frozen=True)
class Threshold:
    """The side of a value on which a claim holds."""

    side: Literal["above", "below"]
    value: float

    def margin(self, value: float) -> float:
        """How far `value` lies on the claim's side."""
        return value - self.value if self.side == "above" else self.value - value

    def verdict(self, estimate: Estimate) -> str:
        """A verdict needs enough seeds, and the whole interval on one side."""
        margins = [self.margin(end) for end in estimate.interval]
        if estimate.seeds >= FEWEST_SEEDS:
            if all(margin > 0 for margin in margins):
                return REPLICATES
            if all(margin <= 0 for margin in margins):
                return FAILS
        return INCONCLUSIVE


def above(value: float) -> Threshold:
    """The claim holds if the statistic is greater than `value`."""
    return Threshold("above", value)


def below(value: float) -> Threshold:
    """The claim holds if the statistic is less than `value`."""
    return Threshold("below", value)


@dataclass(frozen=True)
class Summary:
    """A statistic that the report shows and `verify` watches."""

    measure: Measure
    statistic: str
    floor: float
    figure: str

    def estimates(self, data: xr.Dataset) -> list[Estimate]:
        """The statistic under each condition that the dataset has."""
        found: list[Estimate] = []
        with suppress(KeyError):
            result = self.measure(data)
            for estimate in [result] if isinstance(result, Estimate) else result:
                found.append(estimate)
        return found


@dataclass(frozen=True)
class Claim(Summary):
    """A statistic with a threshold, which gives a statement its verdict."""

    statement: str
    threshold: Threshold
    reason: str
    choice: str
    tuned: str
    ours: bool

    def verdict(self, estimates: list[Estimate]) -> str:
        """The verdict that all values of the unstated choice share, if they share one."""
        verdicts = {self.threshold.verdict(e) for e in estimates if not e.control}
        return DEPENDS if len(verdicts) > 1 else next(iter(verdicts), INCONCLUSIVE)


def claim(
    statement: str,
    *,
    statistic: str,
    threshold: Threshold,
    reason: str,
    floor: float,
    figure: str = "",
    choice: str = "",
    tuned: str = "",
    ours: bool = False,
) -> Callable[[Measure], Claim]:
    """Declare a claim.

    floor: the smallest change in the statistic that `verify` may call a move. Make it wide enough
        that another base seed cannot raise an alarm where the seeds hardly vary.
    figure: the figure that it is shown beside; by default, the one named after the experiment.
    choice: the unstated choice, if several estimates have a say in the verdict.
    tuned: the tuned setting of ours on which the verdict rests, if any.
    ours: the statement is our own hypothesis or method, not a paper's.
    """
    return lambda measure: Claim(
        measure, statistic, floor, figure, statement, threshold, reason, choice, tuned, ours
    )


def summary(statistic: str, *, floor: float, figure: str = "") -> Callable[[Measure], Summary]:
    """Declare a statistic with no verdict. The arguments are those of `claim`."""
    return partial(Summary, statistic=statistic, floor=floor, figure=figure)
