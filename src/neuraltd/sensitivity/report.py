"""The job that judges the favourites on fresh seeds, and writes the page, dataset and summary."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from neuraltd.analysis.draw import save_figure
from neuraltd.pipeline.gather import joined
from neuraltd.records import Record, read_json, write_json
from neuraltd.report.pages import pictured, write_page
from neuraltd.sensitivity.plot import specification_curve
from neuraltd.sensitivity.study import points
from neuraltd.storage import save

MOST_LISTED = 16
COLUMNS = {
    "claim": "claim id",
    "study": "study",
    "reading": "position of the reading in its study",
    "choices": "the choices that vary for this claim, as JSON",
    "keeps_paper": "the reading keeps all that the paper states",
    "fresh": "a favourite reading, run again on fresh seeds",
    "estimate": "the claim's statistic",
    "low": "lower end of the 95% interval",
    "high": "upper end of the 95% interval",
    "seeds": "seeds",
    "runs": "runs behind the estimate",
    "diverged": "diverged runs among them",
    "verdict": "verdict",
}


def _rerun(curve: Record, source: Record) -> Record:
    found = points(curve["experiment"], curve["id"].partition(".")[2], joined(source["batches"]))
    return curve["favourite"] | next(p for p in found if p["label"] == curve["favourite"]["label"])


def _dataset(curves: list[Record]) -> xr.Dataset:
    rows = [
        point
        | {"claim": curve["id"], "choices": json.dumps(point["choices"])}
        | {"fresh": point is curve["fresh"]}
        | dict(
            zip(
                ("estimate", "low", "high"),
                np.array([point["estimate"], *point["interval"]], dtype=float),
                strict=True,
            )
        )
        for curve in curves
        for point in filter(None, [*curve["points"], curve["fresh"]])
    ]
    columns = {
        name: ("point", [row[name] for row in rows], {"long_name": long_name})
        for name, long_name in COLUMNS.items()
    }
    index = "point", np.arange(len(rows)), {"long_name": "one claim under one reading"}
    return xr.Dataset(columns, coords={"point": index})


def _brief(curve: Record) -> Record:
    """A curve for the summary, which lists its readings in words only if they are few."""
    listed = curve["points"] if curve["readings"] <= MOST_LISTED else []
    kept = "choices", "plain", "plain_interval", "verdict"
    return curve | {"points": [{key: point[key] for key in kept} for point in listed]}


def _picture(curve: Record, folder: Path) -> Record:
    png = folder / "sensitivity" / f"{curve['id']}.png"
    save_figure(partial(specification_curve, curve), png, phone=False)
    return pictured([png, png.with_suffix(".pdf"), png.with_suffix(".csv")], folder)


def main(
    curves: str,
    fresh: dict[str, Record],
    studies: dict[str, Record],
    judged: list[str],
    stamp: Record,
    changes: Record,
    page: str,
    summary: str,
    dataset: str,
) -> None:
    found = read_json(curves)
    for curve in found:
        curve["fresh"] = curve["favourite"] and _rerun(curve, fresh[curve["id"]])
    results = [read_json(file) for file in judged]
    facts = {
        "base_seed": stamp["base_seed"],
        "key": stamp["key"],
        "readings": {study["name"]: len(study["readings"]) for study in results},
        "rankings": [study["ranking"] for study in results if study["ranking"]],
    }
    save(_dataset(found).assign_attrs(stamp, settings=json.dumps(studies)), dataset)
    write_json(summary, facts | {"claims": [_brief(curve) for curve in found]})
    pictures = {curve["id"]: _picture(curve, Path(page).parent) for curve in found}
    context = {"curves": found, "pictures": pictures, "studies": studies, "changes": changes}
    write_page("sensitivity.html", page, **facts, **context)
