"""The job that judges each reading of one study by its experiment's own claims."""

import numpy as np
import xarray as xr

from neuraltd.analysis.claims import Claim, Summary, above
from neuraltd.analysis.declarations import analysis_of, declared
from neuraltd.analysis.judge import figures_of, judged
from neuraltd.analysis.statistics import Estimate, bootstrap
from neuraltd.config.nested import flattened
from neuraltd.errors import UserError
from neuraltd.pipeline.gather import joined
from neuraltd.records import Record, write_json
from neuraltd.storage import settings_of


def points(experiment: str, name: str, data: xr.Dataset) -> list[Record]:
    """A claim's estimate and verdict under each condition of a reading that has a say."""
    record = judged(experiment, name, declared(experiment, Claim)[name], data)
    return [condition for condition in record["conditions"] if not condition["control"]]


def _score(experiment: str, summary: str, data: xr.Dataset) -> Estimate:
    found = declared(experiment, Summary).get(summary.rpartition(".")[2])
    estimates = found.estimates(data) if found else []
    if not estimates or not estimates[0].per_seed:
        raise UserError(f"best.summary: {summary!r} gives no mean over seeds in {experiment}")
    return estimates[0]


def _ranking(experiment: str, best: Record, readings: list[Record]) -> Record:
    """The first reading's lead over the best of those that differ from it in one choice alone."""
    choice, first = best["choice"], readings[0]
    rivals = [
        reading
        for reading in readings
        if reading["settings"] | {choice: first["settings"][choice]} == first["settings"]
    ]
    scores = [reading["score"] for reading in rivals]

    def lead(values: np.ndarray) -> np.ndarray:
        means = values.mean(axis=1)
        return means[:, 0] - means[:, 1:].max(axis=1, initial=-np.inf)

    flags = [run < score.diverged for score in scores for run in range(score.runs)]
    estimate = bootstrap(lead, np.column_stack([s.per_seed for s in scores]), diverged=flags)
    values = [{"value": r["settings"][choice]} | figures_of(r["score"]) for r in rivals]
    verdict = above(0).verdict(estimate) if len(rivals) > 1 else "inconclusive"
    source = analysis_of(experiment).PAPER
    return best | figures_of(estimate) | {"verdict": verdict, "values": values, "source": source}


def main(
    name: str,
    experiment: str,
    best: Record | None,
    choices: list[str],
    sources: list[Record],
    output: str,
) -> None:
    claims = [key for key, claim in declared(experiment, Claim).items() if not claim.ours]
    readings = []
    for source in sources:
        data = joined(**source)
        readings.append(
            {
                "settings": flattened(settings_of(data)),
                "points": {f"{experiment}.{key}": points(experiment, key, data) for key in claims},
                "score": best and _score(experiment, best["summary"], data),
            }
        )
    ranking = best and _ranking(experiment, best, readings)
    kept = [{key: reading[key] for key in ("settings", "points")} for reading in readings]
    write_json(output, {"name": name, "choices": choices, "ranking": ranking, "readings": kept})
