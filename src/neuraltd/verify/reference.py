"""Find the committed reference, and compare its settings with a run's."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from neuraltd.config.nested import differences
from neuraltd.errors import UserError
from neuraltd.records import Record, read_json

UPDATE = "If that is meant, run the `update_reference` target and commit the file."


def reference_file(home: Path, name: str) -> Path:
    """The working folder's reference if it has one, or else the one beside the Snakefile."""
    local = Path("reports", name)
    return local if local.exists() else home / local


def changed_settings(file: Path, base_seed: int, settings: Record) -> dict[str, tuple[Any, Any]]:
    """A run's value and the reference's, for each setting that differs."""
    reference = read_json(file) if file.exists() else {"base_seed": None, "settings": {}}
    committed = {"seed": reference["base_seed"]} | {
        name: section for name, section in reference["settings"].items() if name in settings
    }
    return differences({"seed": base_seed} | settings, committed)


def matching_reference(file: Path, settings: Record) -> Record:
    """The reference, provided that it has these experiments under these settings."""
    if not file.exists():
        raise UserError(f"These settings match no reference: {file} does not exist. {UPDATE}")
    reference = read_json(file)
    if "variables" not in reference:
        raise UserError(f"{file} has no digests, as an earlier release wrote it. {UPDATE}")
    if changes := differences(settings, part_of(reference, settings)["settings"]):
        lines = [f"  {key}: {now} here, {then} there" for key, (now, then) in changes.items()]
        lines[8:] = [f"  and {len(lines) - 8} more"] if len(lines) > 8 else []
        heading = f"These settings match no reference. They differ from those of {file}:"
        raise UserError("\n".join([heading, *lines, UPDATE]))
    return reference


def part_of(reference: Record, experiments: Collection[str]) -> Record:
    """What a reference holds of some experiments."""
    variables, settings = reference["variables"].items(), reference["settings"].items()
    return {
        "variables": {name: v for name, v in variables if name.partition(".")[0] in experiments},
        "claims": [r for r in reference["claims"] if r["experiment"] in experiments],
        "summaries": [r for r in reference["summaries"] if r["experiment"] in experiments],
        "settings": {name: section for name, section in settings if name in experiments},
    }
