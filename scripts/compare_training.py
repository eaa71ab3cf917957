"""Train at quick scale in this one process, and compare every variable with the quick reference.

This is `verify` without Snakemake or the analysis, for a slow emulator. Arguments name experiments.
"""

import json
import platform
import sys
import tempfile
from pathlib import Path

import yaml

from neuraltd.config.checked import checked, run_module
from neuraltd.config.nested import merged
from neuraltd.pipeline.batches import save_batch
from neuraltd.pipeline.gather import joined
from neuraltd.pipeline.trainings import trainings_of
from neuraltd.records import Record, read_json
from neuraltd.seeds import Seeds
from neuraltd.settings import Section
from neuraltd.verify.exact import differences
from neuraltd.verify.measurement import fingerprint
from neuraltd.verify.reference import part_of

ROOT = Path(__file__).resolve().parent.parent


def fingerprints(experiment: str, section: Section, base_seed: int) -> Record:
    """Those of the dataset that the workflow would gather."""
    indices, batches = range(section.seeds), []
    with tempfile.TemporaryDirectory() as folder:
        for training in trainings_of(experiment, section, base_seed):
            data = run_module(experiment).run(training.section, Seeds(base_seed, indices))
            data.attrs.update(
                experiment=experiment, settings=json.dumps(training.settings), code_hash=""
            )
            batches.append(Path(folder, str(len(batches)), "runs.nc"))
            save_batch(data.assign_coords(seed=list(indices)), batches[-1])
        variables = joined(list(map(str, batches))).variables
    return {f"{experiment}.{name}": fingerprint(values) for name, values in variables.items()}


def main() -> None:
    files = ROOT / "config.yaml", ROOT / "workflow/quick.yaml"
    config = checked(
        merged(*(yaml.safe_load(file.read_bytes()) for file in files)) | {"sensitivity": {}}
    )
    reference = read_json(ROOT / "reports" / config.general.reference)
    if unknown := set(sys.argv[1:]) - set(config.sections):
        sys.exit(f"{unknown.pop()} is not among the experiments: {', '.join(config.sections)}.")
    no_statistics: Record = {"claims": [], "summaries": []}
    failed = False
    for name in sys.argv[1:] or config.sections:
        found = fingerprints(name, config.sections[name], config.general.seed)
        expected = part_of(reference, [name]) | no_statistics
        different = list(differences(expected, {"variables": found} | no_statistics, True))
        agreement = f"{name}: all {len(found)} variables agree on {platform.machine()}"
        print("\n".join(different) or agreement, flush=True)
        failed |= bool(different)
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
