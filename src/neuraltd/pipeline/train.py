"""The training job: some seeds of one experiment, under all of its conditions."""

import json
import platform
from importlib import import_module
from importlib.metadata import version
from typing import Any

from neuraltd.seeds import Seeds
from neuraltd.storage import save

LIBRARIES = ["neuraltd", "numpy", "scipy", "numba", "llvmlite", "xarray", "netCDF4"]


def library_versions() -> str:
    """The versions that a dataset records, as JSON."""
    versions = {name: version(name) for name in LIBRARIES}
    return json.dumps({"python": platform.python_version()} | versions)


def main(
    experiment: str,
    settings: dict[str, Any],
    base_seed: int,
    first: int,
    last: int,
    stamp: dict[str, str],
    output: str,
) -> None:
    module = import_module(f"neuraltd.experiments.{experiment}.run")
    seeds = Seeds(base_seed, range(first, last + 1))
    count = len(seeds.indices)
    data = module.run(module.Settings(**settings, seeds=count, batch=count), seeds)
    data = data.assign_coords(seed=("seed", list(seeds.indices), {"long_name": "seed index"}))
    data.attrs |= stamp | {
        "experiment": experiment,
        "settings": json.dumps(settings),
        "base_seed": base_seed,
        "library_versions": library_versions(),
    }
    save(data, output)
