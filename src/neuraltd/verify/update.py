"""The job that writes the reference, one entry a line so that its diff reads well."""

import json
from pathlib import Path

from neuraltd.errors import UserError
from neuraltd.files import write_text
from neuraltd.records import Record, read_json
from neuraltd.verify.measurement import measured
from neuraltd.verify.reference import part_of


def _block(entries: Record | list[Record]) -> str:
    if isinstance(entries, list):
        return "[\n  " + ",\n  ".join(json.dumps(e, ensure_ascii=False) for e in entries) + "\n ]"
    lines = [json.dumps({key: value}, ensure_ascii=False)[1:-1] for key, value in entries.items()]
    return "{\n  " + ",\n  ".join(lines) + "\n }"


def main(
    reference: str,
    base_seed: int,
    settings: Record,
    datasets: dict[str, str],
    statistics: list[str],
) -> None:
    """Renew the entries of `datasets`, and keep those of the other experiments in `settings`."""
    parts = measured(datasets, statistics) | {"settings": {n: settings[n] for n in datasets}}
    if (others := settings.keys() - datasets.keys()) and Path(reference).exists():
        old = read_json(reference)
        kept = part_of(old, others)
        if kept["settings"] and old["base_seed"] != base_seed:
            raise UserError(
                f"{reference} holds other experiments under base seed {old['base_seed']}."
            )
        parts = {k: kept[k] + v if isinstance(v, list) else kept[k] | v for k, v in parts.items()}
    blocks = [f' "{name}": {_block(entries)}' for name, entries in parts.items()]
    write_text(reference, f'{{\n "base_seed": {base_seed},\n' + ",\n".join(blocks) + "\n}\n")
    print(f"Wrote {reference}. Read its diff before you commit it.")
