"""Decide which statistics have moved by more than another seed would move them."""

import math
from collections.abc import Iterator

from scipy.special import stdtr

from neuraltd.analysis.claims import FAILS, FEWEST_SEEDS, REPLICATES
from neuraltd.analysis.numbers import number
from neuraltd.analysis.statistics import UNBOUNDED
from neuraltd.records import Record

FAMILY_ERROR_RATE = 0.005  # half of the 1% aimed for, as standard errors are estimates too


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


def divergence_p_value(old: Record, new: Record) -> float:
    """A two-sided test of the shares that diverged. A seed's runs may all go the same way."""
    shares = [run["diverged"] / max(run["runs"], 1) for run in (old, new)]
    pooled, seeds = sum(shares) / 2, min(old["seeds"], new["seeds"])
    if shares[0] == shares[1] or seeds < 2:
        return 1.0
    error = math.sqrt(2 * pooled * (1 - pooled) / seeds)
    return math.erfc(abs(shares[1] - shares[0]) / error / math.sqrt(2))


def moves(old: dict[str, Record], new: dict[str, Record]) -> Iterator[str]:
    """Each estimate, share of diverged runs and verdict that has moved beyond noise."""
    pairs = {name: (old[name], new[name]) for name in old if name in new}
    estimates = holm({name: p_value(*pair) for name, pair in pairs.items()}, FAMILY_ERROR_RATE)
    # Where nothing diverges in either run, there is nothing to test.
    shares = {
        n: divergence_p_value(a, b) for n, (a, b) in pairs.items() if a["diverged"] + b["diverged"]
    }
    divergences = holm(shares, FAMILY_ERROR_RATE)
    for name, (before, after) in pairs.items():
        expected, found = before["estimate"], after["estimate"]
        if name in estimates and (
            None in (expected, found) or abs(found - expected) > before["floor"]
        ):
            yield f"{name}: the estimate is {number(found)}, and was {number(expected)}"
        if name in divergences:
            yield f"{name}: {after['diverged']} runs diverged, where {before['diverged']} had"
        if {before.get("verdict"), after.get("verdict")} == {REPLICATES, FAILS}:
            yield f"{name}: the verdict is '{after['verdict']}', and was '{before['verdict']}'"
