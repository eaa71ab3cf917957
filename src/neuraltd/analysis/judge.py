"""The job that computes every statistic and gives every claim its verdict."""

import math

import xarray as xr

from neuraltd.analysis.claims import Claim, Summary
from neuraltd.analysis.declarations import analysis_of, declared, marked_settings
from neuraltd.analysis.numbers import EQUAL, NO_DIFFERENCE, listed, span
from neuraltd.analysis.statistics import Estimate
from neuraltd.analysis.verdicts import FAILS, FEWEST_SEEDS, INCONCLUSIVE, REPLICATES, repeats
from neuraltd.errors import UserError
from neuraltd.records import Record, write_json
from neuraltd.storage import load_runs

NOTHING = Estimate(math.nan, (math.nan, math.nan), math.nan, seeds=0, runs=0, diverged=0)


def figures_of(estimate: Estimate) -> Record:
    """An estimate's numbers, where null stands for undefined."""

    def number(value: float) -> float | None:
        return None if math.isnan(value) else value

    return {
        "estimate": number(estimate.value),
        "interval": [number(end) for end in estimate.interval],
        "standard_error": number(estimate.standard_error),
        "seeds": estimate.seeds,
        "runs": estimate.runs,
        "diverged": estimate.diverged,
    }


def _in_words(summary: Summary, estimate: Estimate) -> Record:
    if math.isnan(estimate.value):
        return {"plain": "undefined", "plain_interval": ""}
    low, high = map(summary.plain, estimate.interval)
    return {"plain": summary.plain(estimate.value), "plain_interval": span(low, high)}


def conclusion(conditions: list[Record], limit: str = "") -> str:
    """One sentence on the judged conditions, which names only what decides the verdict.

    The parts of labels are separated by commas. A part that all labels share is dropped, and a
    part that alone separates the verdicts stands for its conditions.
    """
    if not conditions:
        return "Not judged, since the settings leave out what it needs."
    if (seeds := max(condition["seeds"] for condition in conditions)) < FEWEST_SEEDS:
        return f"Undecided, since a verdict needs {FEWEST_SEEDS} seeds and this run has {seeds}."
    words = {REPLICATES: "holds", FAILS: "fails", INCONCLUSIVE: "is undecided"}
    groups = {word: [c for c in conditions if c["verdict"] == key] for key, word in words.items()}
    groups = {word: group for word, group in groups.items() if group}
    if len(groups) == 1:
        ends = [f(conditions, key=lambda c: c["estimate"] or 0)["plain"] for f in (min, max)]
        where = f" in all {len(conditions)} conditions" * (len(conditions) > 1)
        where = where.replace("all 2 ", "both ")
        values = span(*ends)
        clauses = [f"{next(iter(groups))}{where}: {values}" + f", against {limit}" * bool(limit)]
    else:
        parts = {w: [c["label"].split(", ") for c in group] for w, group in groups.items()}
        clauses = []
        for word, own in parts.items():
            others = [label for w, labels in parts.items() if w != word for label in labels]
            shared = {p for p in own[0] if all(p in label for label in own + others)}
            names = []
            for label in own:
                telling = [p for p in label if not any(p in other for other in others)]
                telling.sort(key=lambda part: -sum(part in mine for mine in own))
                names.append(" and ".join(telling[:1] or [p for p in label if p not in shared]))
            clauses.append(f"{word} with {listed(list(dict.fromkeys(names)), 'or')}")
    sentence = "; ".join(clauses).removeprefix("is ")
    return f"{sentence[0].upper()}{sentence[1:]}."


def within(key: str, group: str) -> bool:
    """Whether a dotted key is `group`, or lies inside it."""
    return f"{key}.".startswith(f"{group}.")


def _tuned(experiment: str, name: str, claim: Claim) -> str:
    marked = [s.key for s in marked_settings(experiment) if s.source == "tuned"]
    for group in claim.ignores:
        if not any(within(key, group) for key in marked):
            raise UserError(f"{name} ignores {group!r}, which is not a setting marked as tuned.")
    return ", ".join(key for key in marked if not any(within(key, g) for g in claim.ignores))


def judged(experiment: str, name: str, summary: Summary, data: xr.Dataset) -> Record:
    """One statistic under each of its conditions and, if it is a claim, the verdict."""
    estimates, left_out = summary.measured(data)
    conditions = [
        {"label": e.label, "control": e.control} | figures_of(e) | _in_words(summary, e)
        for e in estimates
    ]
    record: Record = {
        "id": f"{experiment}.{name}",
        "experiment": experiment,
        "figure": summary.figure or experiment,
        "statistic": summary.statistic,
        "floor": summary.floor,
        "left_out": left_out,
    }
    if isinstance(summary, Claim):
        for condition, estimate in zip(conditions, estimates, strict=True):
            condition["verdict"] = summary.threshold.verdict(estimate)
        deciding = [estimate for estimate in estimates if not estimate.control]
        plain_threshold = summary.plain(summary.threshold.value)
        # "40 times lower" needs no threshold beside it, if that is a tie.
        tie = plain_threshold.endswith((EQUAL, NO_DIFFERENCE))
        limit = "" if tie else f"a threshold of {plain_threshold}"
        record |= figures_of(next(iter(deciding), NOTHING)) | {
            "source": "ours" if summary.ours else analysis_of(experiment).PAPER,
            "section": summary.section,
            "main": summary.main,
            "statement": summary.statement,
            "side": summary.threshold.side,
            "threshold": summary.threshold.value,
            "plain_threshold": plain_threshold,
            "reason": summary.reason,
            "choice": summary.choice,
            "cause": summary.cause,
            "caveat": summary.caveat,
            "tuned": _tuned(experiment, name, summary),
            "verdict": summary.verdict(estimates),
            "conclusion": conclusion([c for c in conditions if not c["control"]], limit),
            "repeats": repeats(summary.threshold, deciding),
        }
    return record | {"conditions": conditions}


def main(datasets: dict[str, str], claims: str, summaries: str) -> None:
    records = []
    for experiment, path in datasets.items():
        data = load_runs(path)
        members = declared(experiment, Summary).items()
        records += [judged(experiment, name, summary, data) for name, summary in members]
    write_json(claims, [record for record in records if "verdict" in record])
    write_json(summaries, [record for record in records if "verdict" not in record])
