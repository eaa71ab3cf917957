"""The job that writes index.html. Whatever it states comes from datasets and declarations."""

import inspect
import json
import os
import shlex
from pathlib import Path

import yaml

from neuraltd.analysis.claims import FEWEST_SEEDS, Summary
from neuraltd.analysis.declarations import (
    Animation,
    Plot,
    analysis_of,
    declared,
    marked_settings,
)
from neuraltd.analysis.judge import within
from neuraltd.analysis.wording import diagnosis
from neuraltd.config.nested import flattened
from neuraltd.files import write_text
from neuraltd.plugins import experiment_module
from neuraltd.records import Record, read_json
from neuraltd.report.animation import svg_animation
from neuraltd.report.chart import marks
from neuraltd.report.pages import papers, pictured, write_page
from neuraltd.report.tables import as_csv, as_latex
from neuraltd.storage import load_runs, settings_of


def _copy_source(file: str, name: str, folder: Path) -> str:
    """Put a source file beside the report, as a page with an anchor on each line."""
    lines, url = Path(file).read_text(encoding="utf-8").split("\n"), f"sources/{name}.html"
    write_page("source.html", folder / url, name=name.replace(".", "/", 1), lines=lines, changes={})
    return url


def _commands(config: Record | None, folder: Path) -> tuple[str, str]:
    """What stands before a target, and after it, in a command that runs under these settings."""
    file = folder / "settings.yaml"
    if config:
        text = yaml.safe_dump(json.loads(json.dumps(config)), sort_keys=False, allow_unicode=True)
        write_text(file, f"# The config under which this report was built.\n{text}")
    if Path("Snakefile").exists():
        program = "envs/run snakemake" if Path("envs/run").exists() else "snakemake"
    else:
        program = "neuraltd reproduce"
    options = f" --configfile {shlex.quote(os.path.relpath(file))}" if config else ""
    return f"{program} --cores 8", options


def _other_readings(sensitivity: Record, claims: list[Record]) -> dict[str, Record]:
    """The summary's entries for the claims that it judged as they now stand."""
    file = Path(sensitivity["summary"])
    entries = {entry["id"]: entry for entry in read_json(file)["claims"]} if file.exists() else {}
    return {
        claim["id"]: entry
        for claim in claims
        if (entry := entries.get(claim["id"], {})).get("keeping_paper")
        and all(entry[key] == claim[key] for key in ("statistic", "side", "threshold"))
    }


def _experiment(
    name: str, dataset: str, drawn: Record, records: list[Record], changes: Record, folder: Path
) -> Record:
    data, analysis = load_runs(dataset), analysis_of(name)
    sources = {
        f"{part}.py": _copy_source(
            inspect.getfile(experiment_module(name, part)), f"{name}.{part}.py", folder
        )
        for part in ("run", "analysis")
    }
    for key, summary in declared(name, Summary).items():
        code = getattr(summary.measure, "__code__", None)
        here = code and code.co_filename == analysis.__file__
        for record in records:
            if record["id"] == f"{name}.{key}":
                record["code"] = sources["analysis.py"] + (
                    f"#L{code.co_firstlineno}" if code and here else ""
                )
    reels = [(reel.figure, reel.frames(data)) for reel in declared(name, Animation).values()]
    figures = []
    for key, plot in declared(name, Plot).items():
        if key in drawn:
            png = Path(drawn[key][1])
            beside = [record for record in records if record["figure"] == key]
            hypotheses = [record for record in beside if record.get("source") == "ours"]
            ending = diagnosis(hypotheses) if plot.explains else ""
            figures.append(
                vars(plot)
                | pictured([png, png.with_suffix(".pdf"), png.with_suffix(".csv")], folder)
                | {
                    "name": key,
                    "records": beside,
                    "ending": plot.concludes(data) if plot.concludes else ending,
                    "animations": [svg_animation(f) for at, f in reels if f and at == key],
                }
            )
    values = flattened(settings_of(data))
    flags = [flag for key, flag in data.data_vars.items() if str(key).endswith("diverged")]
    return {
        "name": name,
        "title": analysis.TITLE,
        "paper": analysis.PAPER,
        "figures": figures,
        "other_records": [
            r for r in records if r["experiment"] == name and r["figure"] not in drawn
        ],
        "settings": [
            (key, value, setting, f"{name}.{key}" in changes)
            for setting in marked_settings(name)
            for key, value in values.items()
            if within(key, setting.key)
        ],
        "sources": sources,
        "dataset": os.path.relpath(dataset),
        "attributes": data.attrs,
        "versions": json.loads(data.attrs["library_versions"]),
        "diverged": sum(int((flag == 1).sum()) for flag in flags),
    }


def _plain_figure(figure: Record, folder: Path) -> Record:
    """The figure of a rule that declares nothing but its files and a caption."""
    title = figure["name"].replace("_", " ")
    title, caption = title[:1].upper() + title[1:], figure["caption"].strip()
    texts = dict.fromkeys(["original", "says", "ending"], "")
    lists: Record = {key: [] for key in ("explains", "records", "animations")}
    shown = {"title": title, "shows": caption, "alt": caption or title}
    return figure | texts | lists | shown | pictured(figure["files"], folder)


def main(
    config: Record | None,
    jobs: dict[str, int],
    changes: Record,
    datasets: dict[str, str],
    figures: dict[str, list[str]],
    other_figures: list[Record],
    statistics: list[str],
    sensitivity: Record,
    output: str,
    tables: list[str],
) -> None:
    """Write `output` and the CSV and LaTeX `tables`, and beside them sources/ and settings.yaml.

    `config` is the whole config, or None if it is the committed one.
    """
    claims, summaries = map(read_json, statistics)
    for file, table in zip(tables, (as_csv, as_latex), strict=True):
        write_text(file, table(claims))
    folder = Path(output).parent
    experiments = [
        _experiment(name, dataset, figures, claims + summaries, changes, folder)
        for name, dataset in datasets.items()
    ]
    groups: dict[str, list[Record]] = {}
    for experiment in experiments:
        groups.setdefault(experiment["paper"], []).append(experiment)
    further: list[Record] = []
    for figure in other_figures:
        homes = [e["figures"] for e in experiments if figure["experiments"] == [e["name"]]]
        (homes[0] if homes else further).append(_plain_figure(figure, folder))
    shown = [f for group in groups.values() for e in group for f in e["figures"]] + further
    for number, figure in enumerate(shown, 1):
        figure["number"] = number
    diagnoses = {figure["name"] for figure in shown if figure["explains"]}
    charted = [c for c in claims if c["source"] != "ours" or c["figure"] not in diagnoses]
    write_page(
        "index.html",
        output,
        groups=groups,
        experiments=experiments,
        figures={figure["name"]: figure for figure in shown},
        further=further,
        claims=claims,
        charted=[claim | {"marks": marks(claim)} for claim in charted],
        papers=papers(),
        readings=_other_readings(sensitivity, claims),
        own_readings=sensitivity["own"],
        command=_commands(config, folder),
        jobs=jobs,
        changes=changes,
        fewest_seeds=FEWEST_SEEDS,
    )
