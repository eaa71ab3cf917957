"""The job that computes every statistic and gives every claim its verdict."""

import math
from typing import Any

import xarray as xr

from neuraltd.analysis.claims import Claim, Summary
from neuraltd.analysis.declarations import analysis_of, declared
from neuraltd.analysis.statistics import Estimate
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


def judged(experiment: str, name: str, summary: Summary, data: xr.Dataset) -> Record:
    """One statistic under each of its conditions and, if it is a claim, the verdict."""
    estimates = summary.estimates(data)
    conditions = [{"label": e.label, "control": e.control} | figures_of(e) for e in estimates]
    record: dict[str, Any] = {
        "id": f"{experiment}.{name}",
        "experiment": experiment,
        "figure": summary.figure or experiment,
        "statistic": summary.statistic,
        "floor": summary.floor,
    }
    if isinstance(summary, Claim):
        for condition, estimate in zip(conditions, estimates, strict=True):
            condition["verdict"] = summary.threshold.verdict(estimate)
        record |= figures_of(next((e for e in estimates if not e.control), NOTHING)) | {
            "source": "ours" if summary.ours else analysis_of(experiment).PAPER,
            "statement": summary.statement,
            "side": summary.threshold.side,
            "threshold": summary.threshold.value,
            "reason": summary.reason,
            "choice": summary.choice,
            "tuned": summary.tuned,
            "verdict": summary.verdict(estimates),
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
