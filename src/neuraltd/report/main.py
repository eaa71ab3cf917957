"""The job that writes index.html. Whatever it states comes from datasets and declarations."""

import json
import shlex
from importlib import import_module
from pathlib import Path

from neuraltd.analysis.claims import FEWEST_SEEDS
from neuraltd.analysis.declarations import Animation, Plot, analysis_of, declared
from neuraltd.config.nested import flattened
from neuraltd.config.schema import schema_of, settings_in
from neuraltd.records import Record, read_json
from neuraltd.report.animation import svg_animation
from neuraltd.report.pages import embedded, write_page
from neuraltd.storage import load_runs, settings_of


def _experiment(name: str, dataset: str) -> Record:
    data, analysis = load_runs(dataset), analysis_of(name)
    values = flattened(settings_of(data))
    schema = schema_of(import_module(f"neuraltd.experiments.{name}.run").Settings)
    flags = [flag for key, flag in data.data_vars.items() if str(key).endswith("diverged")]
    reels = [(reel.figure, reel.frames(data)) for reel in declared(name, Animation).values()]
    return {
        "name": name,
        "title": analysis.TITLE,
        "paper": analysis.PAPER,
        "settings": [(s, values[s.key]) for s in settings_in(schema) if s.key in values],
        "attributes": data.attrs,
        "versions": json.loads(data.attrs["library_versions"]),
        "runs": sum(flag.size for flag in flags),
        "diverged": sum(int(flag.sum()) for flag in flags),
        "animations": [(figure, svg_animation(frames)) for figure, frames in reels if frames],
    }


def _command(outdir: str, changes: Record) -> str:
    """The options that, added to the committed config, give this run's settings."""
    values = {"outdir": outdir} if outdir != "." else {}
    sections: Record = {}
    for key, (value, _) in changes.items():
        *groups, leaf = key.split(".")
        node = sections
        for group in groups:
            node = node.setdefault(group, {})
        node[leaf] = value
    values |= {key: json.dumps(value) for key, value in sections.items()}
    return shlex.join(["--config", *(f"{k}={v}" for k, v in values.items())]) if values else ""


def main(
    outdir: str,
    jobs: dict[str, int],
    changes: Record,
    datasets: dict[str, str],
    figures: dict[str, list[str]],
    timings: dict[str, str],
    statistics: list[str],
    output: str,
) -> None:
    claims, summaries = map(read_json, statistics)
    experiments = [_experiment(name, dataset) for name, dataset in datasets.items()]
    for experiment in experiments:
        name = experiment["name"]
        plots = declared(name, Plot)
        drawn = [figure for figure in plots if figure in figures and figures[figure][0] == name]
        records = [record for record in claims + summaries if record["experiment"] == name]
        own = {
            key: change for key, change in changes.items() if key.split(".")[0] in ("seed", name)
        }
        experiment |= {
            "jobs": jobs[name],
            "command": f"snakemake --cores 8 {name} {_command(outdir, own)}".strip(),
            "timings": read_json(timings[name]) if name in timings else {},
            "other_records": [record for record in records if record["figure"] not in drawn],
            "figures": [
                {
                    "name": figure,
                    "plot": plots[figure],
                    "picture": embedded(Path(figures[figure][1]).read_bytes()),
                    "records": [record for record in records if record["figure"] == figure],
                }
                for figure in drawn
            ],
        }
    context = {"experiments": experiments, "claims": claims, "changes": changes}
    write_page("index.html", output, fewest_seeds=FEWEST_SEEDS, **context)
