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
        yield late_return(pick(data, algorithm="td", scale=0.1)).named("small weights")
        with optional():
            yield late_return(pick(data, algorithm="td", scale=0.5)).named("large weights")

The id is `<experiment>.<function name>`. The function returns one Estimate or yields several. A
condition is judged if it keeps all that the paper states, and is a control (`as_control`) if it
departs from that. Its label reads well after "with", and depends on the settings alone.

If the settings leave out what `pick` asks for, an `optional()` block is skipped. Anywhere else
the claim has nothing to go on, and is inconclusive.
"""

import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from importlib import import_module

import xarray as xr

from neuraltd import plugins
from neuraltd.analysis.numbers import number
from neuraltd.analysis.selection import LeftOut, noting_absent, optional, pick
from neuraltd.analysis.statistics import Estimate
from neuraltd.analysis.verdicts import (
    DEPENDS,
    FAILS,
    FEWEST_SEEDS,
    INCONCLUSIVE,
    REPLICATES,
    Threshold,
    above,
    below,
    combined,
)
from neuraltd.errors import UserError

__all__ = [
    "DEPENDS",
    "FAILS",
    "FEWEST_SEEDS",
    "INCONCLUSIVE",
    "REPLICATES",
    "Claim",
    "Summary",
    "Threshold",
    "above",
    "below",
    "claim",
    "optional",
    "pick",
    "summary",
]

Measure = Callable[[xr.Dataset], Estimate | Iterable[Estimate]]
Plain = Callable[[float], str]


@dataclass(frozen=True)
class Summary:
    """A statistic that the report shows and `verify` watches."""

    measure: Measure
    statistic: str
    floor: float
    figure: str
    plain: Plain

    def measured(self, data: xr.Dataset) -> tuple[list[Estimate], list[str]]:
        """The statistic under each condition, and the labels that the settings leave out."""
        with noting_absent() as absent:
            try:
                result = self.measure(data)
                found = [result] if isinstance(result, Estimate) else list(result)
            except LeftOut:
                found = []
        for missing in absent:
            if not missing.vouched and not self._allows(missing.label):
                raise UserError(
                    f"{self.measure.__name__} picks {missing.dimension} = {missing.label!r},"
                    " which no setting can supply. Is it misspelt?"
                )
        return found, list(dict.fromkeys(f"`{m.dimension}` = {m.label}" for m in absent))

    def estimates(self, data: xr.Dataset) -> list[Estimate]:
        """The statistic under each condition that the dataset has."""
        return self.measured(data)[0]

    def _allows(self, label: str) -> bool:
        if any(label in plugins.files(kind) for kind in ("rules", "optimisers", "activations")):
            return True
        package = sys.modules[self.measure.__module__].__package__
        settings = import_module(f"{package}.run").Settings
        words = json.dumps([settings.model_json_schema(), getattr(settings, "VARIANTS", {})])
        return json.dumps(label) in words  # with its quotes: a whole key or allowed value


@dataclass(frozen=True)
class Claim(Summary):
    """A statistic with a threshold, which gives a statement its verdict."""

    statement: str
    threshold: Threshold
    reason: str
    section: str
    main: bool
    cause: str
    caveat: str
    choice: str
    ignores: tuple[str, ...]
    ours: bool

    def verdict(self, estimates: list[Estimate]) -> str:
        """The verdict of the conditions that are not controls."""
        return combined(self.threshold.verdict(e) for e in estimates if not e.control)


def claim(
    statement: str,
    *,
    statistic: str,
    threshold: Threshold,
    reason: str,
    floor: float,
    section: str = "",
    main: bool = False,
    cause: str = "",
    caveat: str = "",
    choice: str = "",
    figure: str = "",
    ours: bool = False,
    plain: Plain = number,
    ignores: tuple[str, ...] = (),
) -> Callable[[Measure], Claim]:
    """Declare a claim.

    floor: the smallest change in the statistic that `verify` may call a move. Make it wide enough
        that another base seed cannot raise an alarm where the seeds hardly vary.
    section: where the paper makes the claim, such as "IV.A".
    main: one of the paper's few headline claims, with which the report opens.
    cause: what this verdict shares with others. The id of one of our own hypotheses is given as
        the reason only while that holds. Any other text is a noun phrase.
    caveat: the id of a stricter claim of ours, to be quoted if it fails where this one holds.
    choice: the unstated choice, if several estimates have a say in the verdict.
    figure: the figure that it is shown beside; by default, the one named after the experiment.
    ours: the statement is our own hypothesis or method, not a paper's.
    plain: puts a value of the statistic into words; `neuraltd.analysis.numbers` has several.
    ignores: settings marked as tuned that no judged condition uses. The verdict is said to rest
        on all the experiment's other tuned settings.
    """
    texts = {"statement": statement, "reason": reason, "section": section, "choice": choice}
    return lambda measure: Claim(
        measure,
        statistic,
        floor,
        figure,
        plain,
        threshold=threshold,
        main=main,
        cause=cause,
        caveat=caveat,
        ignores=ignores,
        ours=ours,
        **texts,
    )


def summary(
    statistic: str, *, floor: float, figure: str = "", plain: Plain = number
) -> Callable[[Measure], Summary]:
    """Declare a statistic with no verdict. The arguments are those of `claim`."""
    return partial(Summary, statistic=statistic, floor=floor, figure=figure, plain=plain)
