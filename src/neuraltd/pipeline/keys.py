"""Keep files with fixed names current, even where dates and `.snakemake/` have been lost.

Each such job has a key file among its inputs, named by a hash of its code and settings. The job
ends by writing a receipt beside it, with the checksums of the files that it read and wrote. While
the receipt holds, the key file is `ancient`. Otherwise it is renewed, and Snakemake runs the job.
"""

import json
import os
import time
from functools import cache
from pathlib import Path

from neuraltd.files import write_text
from neuraltd.sources import checksum

RECEIPT = "receipt.json"
AHEAD = 2 * 24 * 3600  # seconds: an archive from another time zone can date files in the future


@cache
def _checksum(file: Path, size: int, changed: int) -> str:
    return checksum(file)


def _receipt(key: Path, names: list[str]) -> str:
    files = {name: key.parent / name for name in names}
    sums = {n: _checksum(f, f.stat().st_size, f.stat().st_ctime_ns) for n, f in files.items()}
    return json.dumps({"key": key.name, "sha256": sums})


def write_receipt(key: Path, files: list[str]) -> None:
    """Record that the job with this key read and wrote these files, and drop its former keys."""
    names = [os.path.relpath(Path(file).resolve(), key.parent.resolve()) for file in files]
    write_text(key.with_name(RECEIPT), _receipt(key, names))
    for former in set(key.parent.iterdir()) - {key, key.with_name(RECEIPT)}:
        former.unlink()
    os.utime(key, (0, 0))


def is_current(key: Path) -> bool:
    """Whether the files are, byte for byte, those of the job with this key."""
    try:
        text = key.with_name(RECEIPT).read_text(encoding="utf-8")
        return key.exists() and text == _receipt(key, list(json.loads(text)["sha256"]))
    except FileNotFoundError, ValueError, KeyError:
        return False


def renew(key: Path) -> None:
    """Give a key file new text and a later date than any output, as Snakemake compares both."""
    now = time.time()
    write_text(key, f"{now}\n")
    os.utime(key, (now, now + AHEAD))
