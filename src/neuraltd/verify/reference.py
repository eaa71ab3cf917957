"""Find the committed reference, and compare its settings with a run's."""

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
    committed = {"seed": reference["base_seed"]} | reference["settings"]
    return differences({"seed": base_seed} | settings, committed)


def matching_reference(file: Path, settings: Record) -> Record:
    """The reference, provided that it was made under these settings."""
    if not file.exists():
        raise UserError(f"These settings match no reference: {file} does not exist. {UPDATE}")
    reference = read_json(file)
    if changes := differences(settings, reference["settings"]):
        lines = [f"  {key}: {now} here, {then} there" for key, (now, then) in changes.items()]
        lines[8:] = [f"  and {len(lines) - 8} more"] if len(lines) > 8 else []
        heading = f"These settings match no reference. They differ from those of {file}:"
        raise UserError("\n".join([heading, *lines, UPDATE]))
    return reference
