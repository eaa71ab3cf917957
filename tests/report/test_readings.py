"""Counting a claim's readings."""

import json

import xarray as xr

from neuraltd.analysis import judge
from neuraltd.config.studies import Study, readings_of
from neuraltd.records import read_json
from neuraltd.sensitivity import curves, report, study
from neuraltd.sensitivity.curves import curve_of, points_of


def test_a_curve_counts_each_reading_once_and_finds_what_matters():
    def reading(a, b, value, width, verdict):
        point = {"label": "", "estimate": value, "interval": [value - width, value + width]}
        points = {"x.y": [point | {"verdict": verdict}]}
        return {"settings": {"a": a, "b": b}, "keeps_paper": a == 0, "points": points}

    readings = [
        reading(0, 0, -9, 1, "does not replicate"),
        reading(0, 1, 4, 1, "replicates"),
        reading(1, 0, -8, 1, "does not replicate"),
        reading(1, 1, 5, 6, "inconclusive"),
        reading(2, 1, 6, 1, "replicates"),
    ]
    studies = [
        {"name": "first", "choices": ["a", "b"], "readings": readings},
        {"name": "second", "choices": ["a"], "readings": readings[:1]},
    ]
    claim = dict.fromkeys(["experiment", "source", "statement", "statistic", "main"], "")
    claim |= {"id": "x.y", "side": "above", "threshold": 0, "verdict": "does not replicate"}
    curve = curve_of(claim, points_of(claim, studies))
    assert [curve[key] for key in ("readings", "holds", "fails", "undecided")] == [5, 2, 2, 1]
    assert curve["keeping_paper"] == {"readings": 2, "holds": 1, "fails": 1, "undecided": 0}
    assert curve["influence"] == {"b": 13.5, "a": 8.5} and curve["matters_most"] == "b"
    assert curve["favourite"]["choices"] == {"a": "0", "b": "1"}  # the best that keeps the paper


def test_which_values_keep_what_the_paper_states():
    def faithful(**fields):
        choices = {"discount": [0.9, 0.5, 0.1], "bias": [0, 1]}
        return study.faithful_values(
            Study(experiment="race", choices=choices, **fields).model_dump()
        )

    assert faithful() == {"discount": [0.9], "bias": [0, 1]}
    listed = {"discount": [0.9, 0.5], "bias": [0]}
    assert faithful(keeps_paper=listed) == listed


def test_a_study_from_its_runs_to_its_summary(race, tmp_path, monkeypatch):
    """Greedy-GQ wins only at another discount than the paper's."""

    def runs(choices):
        return race({"td": 1, "greedy_gq": 40 if choices["discount"] == 0.9 else 0.1}, **choices)

    for module in (study, report):
        monkeypatch.setattr(module, "joined", runs)
    monkeypatch.setattr(judge, "load_runs", runs)
    declared = Study(experiment="race", choices={"discount": [0.9, 0.5], "bias": [0, 1]})
    sources = [{"choices": choices, "batches": choices} for choices in readings_of(declared)]
    judged, claims, found = (tmp_path / f"{name}.json" for name in ("study", "claims", "curves"))
    study.main("all", declared.model_dump(), sources, judged)
    judge.main({"race": {"discount": 0.9}}, claims, tmp_path / "summaries.json")
    curves.main([judged], claims, found)
    fresh = {
        c["id"]: sources[c["favourite"]["reading"]] for c in read_json(found) if c["favourite"]
    }
    page, summary, dataset = (tmp_path / f"sensitivity.{kind}" for kind in ("html", "json", "nc"))
    stamp, studies = {"base_seed": 0, "key": "0f"}, {"all": declared.model_dump()}
    report.main(found, fresh, studies, [judged], stamp, {}, page, summary, dataset)

    entries = {entry["id"]: entry for entry in read_json(summary)["claims"]}
    assert (entries["race.wins"]["holds"], entries["race.wins"]["fails"]) == (2, 2)
    loses = entries["race.loses"]
    assert loses["keeping_paper"] == {"readings": 2, "holds": 0, "fails": 2, "undecided": 0}
    assert (loses["fresh"]["verdict"], loses["fresh"]["keeps_paper"]) == ("replicates", False)
    assert "departs from what the paper states" in page.read_text(encoding="utf-8")
    points = xr.load_dataset(dataset).to_dataframe().query("claim == 'race.loses' and not fresh")
    discounts = [json.loads(choices)["discount"] for choices in points.choices]
    assert points.keeps_paper.tolist() == [discount == "0.9" for discount in discounts]
