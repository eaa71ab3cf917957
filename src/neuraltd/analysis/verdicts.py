"""The one rule that turns estimates into a verdict, and the chance that the verdict repeats."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

from neuraltd.analysis.statistics import Estimate, Z

REPLICATES, FAILS, INCONCLUSIVE = "replicates", "does not replicate", "inconclusive"
DEPENDS = "depends on an unstated choice"
FEWEST_SEEDS = 10


@dataclass(frozen=True)
class Threshold:
    """The side of a value on which a claim holds."""

    side: Literal["above", "below"]
    value: float

    def margin(self, value: float) -> float:
        """How far `value` lies on the claim's side."""
        return value - self.value if self.side == "above" else self.value - value

    def verdict(self, estimate: Estimate) -> str:
        """One condition is decided by enough seeds, with the whole interval on one side."""
        margins = [self.margin(end) for end in estimate.interval]
        if estimate.seeds >= FEWEST_SEEDS:
            if all(margin > 0 for margin in margins):
                return REPLICATES
            if all(margin <= 0 for margin in margins):
                return FAILS
        return INCONCLUSIVE

    def chances(self, estimate: Estimate) -> tuple[float, float]:
        """The chances that as many fresh seeds make the condition hold, and make it fail.

        The estimate lies z standard errors inside the claim's side, measured on the arm of its
        interval that faces the threshold. This run and the next are equally noisy, so the next
        z is normal about this one with variance 2.
        """
        margin = self.margin(estimate.value)
        if estimate.seeds < FEWEST_SEEDS or math.isnan(margin):
            return 0.0, 0.0
        worst, best = sorted(map(self.margin, estimate.interval))
        arm = margin - worst if margin > 0 else best - margin
        if arm <= 0:
            return float(margin > 0), float(margin <= 0)
        fresh = NormalDist(Z * margin / arm, math.sqrt(2))
        return 1 - fresh.cdf(Z), fresh.cdf(-Z)


def above(value: float) -> Threshold:
    """The claim holds if the statistic is greater than `value`."""
    return Threshold("above", value)


def below(value: float) -> Threshold:
    """The claim holds if the statistic is less than `value`."""
    return Threshold("below", value)


def combined(verdicts: Iterable[str]) -> str:
    """A claim's verdict, from those of its judged conditions."""
    found = set(verdicts)
    if {REPLICATES, FAILS} <= found:
        return DEPENDS
    return found.pop() if len(found) == 1 else INCONCLUSIVE


def repeats(threshold: Threshold, judged: list[Estimate]) -> float:
    """The chance of the same verdict on fresh seeds, taking the conditions as independent."""
    if not judged:
        return 1.0
    chances = [threshold.chances(estimate) for estimate in judged]
    none_holds = math.prod(1 - holds for holds, _ in chances)
    none_fails = math.prod(1 - fails for _, fails in chances)
    none_decided = math.prod(1 - holds - fails for holds, fails in chances)
    of = {
        REPLICATES: math.prod(holds for holds, _ in chances),
        FAILS: math.prod(fails for _, fails in chances),
        DEPENDS: 1 - none_holds - none_fails + none_decided,
    }
    of[INCONCLUSIVE] = 1 - sum(of.values())
    return round(of[combined(map(threshold.verdict, judged))], 3)
