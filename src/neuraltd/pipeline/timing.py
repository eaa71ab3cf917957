"""The job that runs an experiment's timing.py. Timings vary, so they stay out of datasets."""

from importlib import import_module
from typing import Any

from neuraltd.records import write_json


def main(experiment: str, settings: dict[str, Any], output: str) -> None:
    folder = f"neuraltd.experiments.{experiment}"
    section = import_module(f"{folder}.run").Settings(**settings, seeds=1, batch=1)
    write_json(output, import_module(f"{folder}.timing").measure(section))
