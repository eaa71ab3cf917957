"""The job that pools the studies into one specification curve per claim.

It also picks, for each claim of a paper that the main run does not replicate, the reading to
run again.
"""

import json
from collections import defaultdict
from statistics import fmean

from neuraltd.analysis.claims import FAILS, INCONCLUSIVE, REPLICATES, Threshold
from neuraltd.analysis.numbers import setting
from neuraltd.analysis.statistics import UNBOUNDED
from neuraltd.records import Record, read_json, write_json

CONDITION = "condition"  # the pseudo-choice that tells apart several estimates of one reading
NO_EFFECT = ("seeds", "batch", "methods")  # readings that differ in these alone are one reading


def points_of(claim: Record, studies: list[Record]) -> list[Record]:
    """The claim under each distinct reading, with the choices that vary, sorted by estimate."""
    studies = [s for s in studies if any(r["points"].get(claim["id"]) for r in s["readings"])]
    names = {choice: None for study in studies for choice in study["choices"]}
    distinct: dict[tuple[str, str], Record] = {}
    for study in studies:
        for at, reading in enumerate(study["readings"]):
            found = reading["points"][claim["id"]]
            values = {
                k: v for k, v in reading["settings"].items() if k in names or k not in NO_EFFECT
            }
            for point in found:
                choices = {name: setting(reading["settings"].get(name)) for name in names}
                choices[CONDITION] = point["label"] if len(found) > 1 else ""
                origin = {"study": study["name"], "reading": at, "choices": choices}
                origin["keeps_paper"] = reading["keeps_paper"]
                key = json.dumps(values, sort_keys=True), point["label"]
                distinct.setdefault(key, point | origin)
    points = list(distinct.values())
    varied = [n for n in [*names, CONDITION] if len({p["choices"][n] for p in points}) > 1]
    for point in points:
        point["choices"] = {name: point["choices"][name] for name in varied}
    return sorted(points, key=lambda point: (point["estimate"] is not None, point["estimate"] or 0))


def influence(points: list[Record]) -> dict[str, float]:
    """How far apart each choice's values put the mean estimate, largest first.

    An infinite estimate counts as the nearest finite one.
    """
    defined = [point for point in points if point["estimate"] is not None]
    finite = [p["estimate"] for p in defined if abs(p["estimate"]) < UNBOUNDED] or [0.0]
    low, high = min(finite), max(finite)
    groups: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for point in defined:
        for choice, value in point["choices"].items():
            groups[choice][value].append(min(max(point["estimate"], low), high))
    means = {choice: list(map(fmean, values.values())) for choice, values in groups.items()}
    spans = {choice: max(values) - min(values) for choice, values in means.items()}
    return dict(sorted(spans.items(), key=lambda item: -item[1]))


def favourite(claim: Record, points: list[Record]) -> Record | None:
    """The reading whose interval reaches least far from the claim's side; ties go by estimate.

    If the claim holds in readings that keep all that the paper states, it is one of those.
    """
    points = [p for p in points if p["keeps_paper"] and p["verdict"] == REPLICATES] or points
    margin = Threshold(claim["side"], claim["threshold"]).margin
    return max(
        (point for point in points if point["estimate"] is not None),
        key=lambda point: (min(map(margin, point["interval"])), margin(point["estimate"])),
        default=None,
    )


def _counts(points: list[Record]) -> Record:
    verdicts = [point["verdict"] for point in points]
    named = {"holds": REPLICATES, "fails": FAILS, "undecided": INCONCLUSIVE}
    return {"readings": len(points)} | {name: verdicts.count(v) for name, v in named.items()}


def curve_of(claim: Record, points: list[Record]) -> Record:
    kept = ("id", "experiment", "source", "statement", "statistic", "side", "threshold", "verdict")
    spans = influence(points)
    settled = claim["verdict"] == REPLICATES or claim["source"] == "ours"
    return {key: claim[key] for key in (*kept, "main")} | {
        **_counts(points),
        "keeping_paper": _counts([point for point in points if point["keeps_paper"]]),
        "matters_most": next((choice for choice, span in spans.items() if span > 0), None),
        "influence": spans,
        "favourite": None if settled else favourite(claim, points),
        "points": points,
    }


def main(studies: list[str], claims: str, output: str) -> None:
    loaded = [read_json(file) for file in studies]
    found = [(claim, points_of(claim, loaded)) for claim in read_json(claims)]
    write_json(output, [curve_of(claim, points) for claim, points in found if points])
