"""The job that writes the reference, one entry a line so that its diff reads well."""

import json

from neuraltd.files import write_text
from neuraltd.records import Record
from neuraltd.verify.measurement import measured


def _block(entries: Record) -> str:
    lines = [json.dumps({key: value}, ensure_ascii=False)[1:-1] for key, value in entries.items()]
    return "{\n  " + ",\n  ".join(lines) + "\n }"


def main(
    reference: str, base_seed: int, settings: Record, statistics: list[str], probes: Record
) -> None:
    parts = measured(statistics, probes) | {"settings": settings}
    blocks = [f' "{name}": {_block(entries)}' for name, entries in parts.items()]
    write_text(reference, f'{{\n "base_seed": {base_seed},\n' + ",\n".join(blocks) + "\n}\n")
    print(f"Wrote {reference}. Read its diff before you commit it.")
