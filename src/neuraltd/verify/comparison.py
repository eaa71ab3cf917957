"""Decide what has moved between the reference and a run. docs/verification.md has the design."""

import math
from dataclasses import dataclass

from scipy.special import stdtr

from neuraltd.analysis.claims import FEWEST_SEEDS
from neuraltd.analysis.statistics import UNBOUNDED
from neuraltd.records import Record

FAMILY_ERROR_RATE = 0.005  # half of the 1% aimed for, as standard errors are estimates too


@dataclass(frozen=True)
class Check:
    name: str
    expected: float | None
    found: float | None
    change: str
    moved: bool


def holm(p_values: dict[str, float], rate: float) -> set[str]:
    """The names that Holm's step-down procedure rejects."""
    rejected: set[str] = set()
    for name in sorted(p_values, key=p_values.__getitem__):
        if p_values[name] > rate / (len(p_values) - len(rejected)):
            break
        rejected.add(name)
    return rejected


def p_value(old: Record, new: Record) -> float:
    """A two-sided t test on both runs' variances, with the smaller run's degrees of freedom."""
    seeds = min(old["seeds"], new["seeds"])
    defined = [run for run in (old, new) if run["estimate"] is not None]
    if seeds < 2 or not defined:
        return 1.0
    if len(defined) == 1:  # news only if the other run had the statistic beyond doubt
        firm = seeds >= FEWEST_SEEDS and defined[0]["standard_error"] < UNBOUNDED / 10
        return 0.0 if firm else 1.0
    error = math.hypot(old["standard_error"], new["standard_error"]) * (seeds / (seeds - 1)) ** 0.5
    error = max(error, old["floor"] / 10, 1e-300)  # a few seeds can agree by chance
    return float(2 * stdtr(seeds - 1, -abs(new["estimate"] - old["estimate"]) / error))


def _unmatched(old: Record, new: Record, value: str) -> list[Check]:
    gone = [Check(n, old[n][value], None, "no longer made", True) for n in old if n not in new]
    return gone + [Check(n, None, new[n][value], "no reference", True) for n in new if n not in old]


def statistical_checks(old: Record, new: Record) -> list[Check]:
    """A statistic has moved if the change is significant over all checks and above its floor."""
    p_values = {name: p_value(old[name], new[name]) for name in old if name in new}
    significant = holm(p_values, FAMILY_ERROR_RATE)
    checks = []
    for name, p in p_values.items():
        expected, found = old[name]["estimate"], new[name]["estimate"]
        if expected is None or found is None:
            change, large = "undefined", True
        else:
            change = f"{found - expected:+.3g} (p = {p:.1g})"
            large = abs(found - expected) > old[name]["floor"]
        checks.append(Check(name, expected, found, change, large and name in significant))
    return checks + _unmatched(old, new, "estimate")


def _probe_check(name: str, old: Record, new: Record) -> Check:
    if old["finite"] != new["finite"]:
        return Check(name, old["finite"], new["finite"], "count of finite values", True)
    gap = max(abs(new[part] - old[part]) for part in ("size", "projection"))
    relative = gap / max(old["size"], new["size"]) if gap else 0.0
    change = f"{relative:.1e} (limit {old['tolerance']:.0e})"
    return Check(name, old["size"], new["size"], change, relative > old["tolerance"])


def probe_checks(old: Record, new: Record) -> list[Check]:
    """A probe has moved if its fingerprint changes by more than its relative tolerance."""
    checks = [_probe_check(name, old[name], new[name]) for name in old if name in new]
    return checks + _unmatched(old, new, "size")
