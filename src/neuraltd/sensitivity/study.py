"""The job that judges each reading of one study by its experiment's own claims."""

from typing import Any

import numpy as np
import xarray as xr

from neuraltd.analysis.claims import Claim, Summary, above
from neuraltd.analysis.declarations import analysis_of, declared, marked_settings
from neuraltd.analysis.judge import figures_of, judged, within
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
        if reading["choices"] | {choice: first["choices"][choice]} == first["choices"]
    ]
    scores = [reading["score"] for reading in rivals]

    def lead(values: np.ndarray) -> np.ndarray:
        means = values.mean(axis=1)
        return means[:, 0] - means[:, 1:].max(axis=1, initial=-np.inf)

    flags = [run < score.diverged for score in scores for run in range(score.runs)]
    estimate = bootstrap(lead, np.column_stack([s.per_seed for s in scores]), diverged=flags)
    values = [{"value": r["choices"][choice]} | figures_of(r["score"]) for r in rivals]
    verdict = above(0).verdict(estimate) if len(rivals) > 1 else "inconclusive"
    source = analysis_of(experiment).PAPER
    return best | figures_of(estimate) | {"verdict": verdict, "values": values, "source": source}


def faithful_values(study: Record) -> dict[str, list[Any]]:
    """The values of each choice that keep all that the paper states.

    That is the first value of a setting marked as the paper's, and any value of another, unless
    the study's `keeps_paper` lists them.
    """
    stated = [s.key for s in marked_settings(study["experiment"]) if s.source == "paper"]
    values = dict(study["choices"])
    for setting, choice in ({name: name for name in values} | study["tied"]).items():
        if any(within(setting, key) or within(key, setting) for key in stated):
            values[choice] = values[choice][:1]
    return values | study["keeps_paper"]


def main(name: str, study: Record, sources: list[Record], output: str) -> None:
    experiment, best, faithful = study["experiment"], study["best"], faithful_values(study)
    claims = declared(experiment, Claim)
    readings = []
    for source in sources:
        data, choices = joined(source["batches"]), source["choices"]
        whole = {key: choices[key] for key in faithful if isinstance(choices[key], dict)}
        readings.append(
            {
                "choices": {key: choices[key] for key in faithful},
                "settings": flattened(settings_of(data)) | whole,
                "keeps_paper": all(choices[key] in values for key, values in faithful.items()),
                "points": {f"{experiment}.{key}": points(experiment, key, data) for key in claims},
                "score": best and _score(experiment, best["summary"], data),
            }
        )
    ranking = best and _ranking(experiment, best, readings)
    kept = [{key: r[key] for key in ("settings", "keeps_paper", "points")} for r in readings]
    found = {"name": name, "choices": list(faithful), "ranking": ranking, "readings": kept}
    write_json(output, found)
