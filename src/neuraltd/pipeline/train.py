"""The training job: some seeds of one method of one experiment."""

import json
import platform
import sys
from pathlib import Path
from typing import Any, get_args

from neuraltd import plugins
from neuraltd.errors import UserError
from neuraltd.pipeline.batches import require_room, save_batch
from neuraltd.pipeline.trainings import NUMERICAL_LIBRARIES, Training, versions
from neuraltd.seeds import Seeds


def library_versions() -> str:
    """The versions that a dataset records, as JSON."""
    libraries = versions("neuraltd", *NUMERICAL_LIBRARIES, "xarray", "netCDF4")
    return json.dumps({"python": platform.python_version()} | libraries)


def _refuse_untracked(training: Training) -> None:
    """An edit to a plug-in that the training's name does not cover would retrain nothing."""
    loaded = {vars(module).get("__file__") for module in list(sys.modules.values()) if module}
    for kind in get_args(plugins.Kind):
        for name, file in plugins.files(kind).items():
            if str(file) in loaded and file not in training.files:
                raise UserError(
                    f"{training.experiment} loaded the plug-in {name}, which this job's method and"
                    " settings do not name. Name it in a setting or in VARIANTS, or import it."
                )


def main(
    experiment: str,
    settings: dict[str, Any],
    code_hash: str,
    seeds: Seeds,
    batches: int,
    output: str,
) -> None:
    """Train these seeds. The whole dataset will consist of `batches` such results."""
    module = plugins.experiment_module(experiment, "run")
    section = module.Settings(**settings, seeds=len(seeds.indices), batch=len(seeds.indices))
    training = Training(experiment, section, seeds.base)
    if training.code_hash != code_hash:
        raise UserError("The source has changed since Snakemake started. Run it again.")
    data = module.run(section, seeds)
    _refuse_untracked(training)
    require_room(experiment, data.nbytes * batches)
    data = data.assign_coords(seed=("seed", list(seeds.indices), {"long_name": "seed index"}))
    data.attrs |= {
        "experiment": experiment,
        "settings": json.dumps(settings),
        "base_seed": seeds.base,
        "code_hash": code_hash,
        "library_versions": library_versions(),
    }
    save_batch(data, Path(output))
