"""Tell whether a file with a fixed name was made by the current code and settings.

Dates and Snakemake's own records cannot: both are lost when files are copied. So each job ends
by writing a receipt with its key and the checksums of what it wrote.
"""

import hashlib
import json
from pathlib import Path

from neuraltd.files import write_text


def _receipt_file(outputs: list[str]) -> Path:
    first = Path(outputs[0])
    return first.parent / ".receipts" / first.name


def _receipt(key: str, outputs: list[str]) -> str:
    checksums = []
    for output in outputs:
        with Path(output).open("rb") as file:
            checksums.append(hashlib.file_digest(file, "sha256").hexdigest())
    return json.dumps({"key": key, "sha256": checksums})


def write_receipt(key: str, outputs: list[str]) -> None:
    """Record that the job with this key wrote these files."""
    write_text(_receipt_file(outputs), _receipt(key, outputs))


def is_current(key: str, outputs: list[str]) -> bool:
    """Whether these files are, byte for byte, what the job with this key wrote."""
    try:
        return _receipt_file(outputs).read_bytes() == _receipt(key, outputs).encode()
    except FileNotFoundError:
        return False
