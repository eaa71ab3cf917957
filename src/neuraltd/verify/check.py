"""The job that compares a run with the reference, and fails if anything differs."""

from pathlib import Path

from neuraltd.errors import UserError
from neuraltd.records import Record
from neuraltd.verify.exact import differences
from neuraltd.verify.measurement import conditions, measured
from neuraltd.verify.reference import UPDATE, matching_reference, part_of
from neuraltd.verify.statistical import moves

MOST_LISTED = 20


def _listed(lines: list[str]) -> list[str]:
    rest = [f"and {len(lines) - MOST_LISTED} more"] if len(lines) > MOST_LISTED else []
    return [f"  {line}" for line in lines[:MOST_LISTED] + rest]


def main(
    reference: str,
    base_seed: int,
    settings: Record,
    datasets: dict[str, str],
    statistics: list[str],
) -> None:
    whole = matching_reference(Path(reference), {name: settings[name] for name in datasets})
    old, new = part_of(whole, datasets), measured(datasets, statistics)
    same_seed = whole["base_seed"] == base_seed
    different = list(differences(old, new, same_seed))
    moved = list(moves(conditions(old), conditions(new)))
    lines = []
    if different:
        lines += [f"verify: the first difference from {reference}: {different[0]}."]
        lines += _listed(different[1:])
    if moved:
        lines += ["verify: these moved beyond noise, so a result has changed:", *_listed(moved)]
    elif different:
        lines += ["No statistic moved beyond noise, so this may be a change of rounding alone."]
    if lines:
        raise UserError("\n".join([*lines, UPDATE]))

    verdicts = {claim["id"]: claim["verdict"] for claim in old["claims"]}
    for claim in new["claims"]:
        if (before := verdicts[claim["id"]]) != claim["verdict"]:
            print(f"note: {claim['id']} is now '{claim['verdict']}', and was '{before}'")
    counted = f"{len(conditions(new))} statistics"
    if same_seed:
        print(f"verify: nothing moved in {len(new['variables'])} variables and {counted}.")
    else:
        print(f"verify: nothing moved beyond noise in {counted}, under another base seed.")
