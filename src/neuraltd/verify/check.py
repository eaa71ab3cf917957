"""The job that prints the comparison with the reference, and fails if anything moved."""

from pathlib import Path

from neuraltd.analysis.numbers import number
from neuraltd.errors import UserError
from neuraltd.records import Record
from neuraltd.verify.comparison import Check, probe_checks, statistical_checks
from neuraltd.verify.measurement import measured
from neuraltd.verify.reference import UPDATE, matching_reference


def _table(heading: str, checks: list[Check]) -> str:
    lines = [f"{'':5} {'expected':>10} {'found':>10}  {'change':24} {heading}"]
    for check in checks:
        values = f"{number(check.expected):>10} {number(check.found):>10}"
        lines.append(
            f"{'MOVED' if check.moved else 'ok':5} {values}  {check.change:24} {check.name}"
        )
    return "\n".join(lines) + "\n"


def main(
    reference: str, base_seed: int, settings: Record, statistics: list[str], probes: Record
) -> None:
    old, new = matching_reference(Path(reference), settings), measured(statistics, probes)
    layers = {
        "probe": probe_checks(old["probes"], new["probes"]),
        "statistic": statistical_checks(old["statistics"], new["statistics"]),
    }
    for heading, checks in layers.items():
        print(_table(heading, checks))
    for name, claim in new["verdicts"].items():
        if (before := old["verdicts"].get(name, claim)["verdict"]) != claim["verdict"]:
            print(f"note: {name} is now '{claim['verdict']}', and was '{before}'")
    moved = [
        f"  {layer} {check.name}: {number(check.expected)} → {number(check.found)}, {check.change}"
        for layer, checks in layers.items()
        for check in checks
        if check.moved
    ]
    total = f"{sum(map(len, layers.values()))} checks against {reference} (base seed {base_seed})"
    if moved:
        raise UserError("\n".join([f"verify: {len(moved)} of {total} moved:", *moved, UPDATE]))
    print(f"verify: nothing moved in {total}")
