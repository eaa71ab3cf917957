"""List every difference between the reference and a run that should repeat it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from neuraltd.records import Record
from neuraltd.verify.measurement import conditions

# Statistics pass through numpy's own logarithms, whose last bit depends on the processor.
ROUND_OFF = 1e-9
DECLARED = ("side", "threshold", "main", "control")
RESULTS = ("estimate", "interval", "seeds", "runs", "diverged", "verdict", "repeats")


def _same(old: Any, new: Any, tolerance: float) -> bool:
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return all(_same(a, b, tolerance) for a, b in zip(old, new, strict=True))
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=tolerance, abs_tol=tolerance / 100)
    return bool(old == new)


def _unmatched(old: Record, new: Record) -> Iterator[str]:
    yield from (f"{name} is no longer made" for name in old if name not in new)
    yield from (f"{name} has no reference" for name in new if name not in old)


def _variable_matches(old: Record, new: Record) -> bool:
    if old["digest"] != new["digest"] or old.keys() != new.keys():
        return False
    sums = old.keys() & {"size", "projection"}
    return all(abs(new[part] - old[part]) <= old["tolerance"] * old["size"] for part in sums)


def differences(old: Record, new: Record, same_seed: bool) -> Iterator[str]:
    """Variables first, then statistics and verdicts. Under another seed, only what is declared."""
    before, after = old["variables"], new["variables"]
    yield from _unmatched(before, after)
    tolerances: dict[str, float] = defaultdict(lambda: ROUND_OFF)
    for name, expected in before.items():
        experiment = name.partition(".")[0]
        tolerances[experiment] = max(tolerances[experiment], expected.get("tolerance", 0))
        if same_seed and name in after and not _variable_matches(expected, after[name]):
            yield f"{name} has other values"

    claims = [{f"{claim['id']} as a whole": claim for claim in run["claims"]} for run in (old, new)]
    for before, after in ([conditions(old), conditions(new)], claims):
        yield from _unmatched(before, after)
        for name in (name for name in before if name in after):
            for field in DECLARED + RESULTS * same_seed:
                expected, found = before[name].get(field), after[name].get(field)
                if not _same(expected, found, tolerances[name.partition(".")[0]]):
                    yield f"{name}: {field} is {found}, and was {expected}"
