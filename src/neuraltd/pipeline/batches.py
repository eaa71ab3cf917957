"""The files of training jobs. Each has a checksum beside it, which also covers its name."""

import math
import os
from pathlib import Path

import xarray as xr

from neuraltd.errors import UserError
from neuraltd.files import replacing, write_text
from neuraltd.settings import DISTINCT, Section
from neuraltd.sources import checksum
from neuraltd.storage import save

COPIES = 3  # of a dataset that joining, saving or drawing it holds at once


def require_room(name: str, size: int) -> None:
    """Refuse a dataset of `size` bytes if it would take more than a third of the memory."""
    limit = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / COPIES
    if size > limit:
        raise UserError(
            f"{name}: its dataset would take {size / 1e9:,.1f} GB, and this machine has room for"
            f" {limit / 1e9:,.1f} GB. Lower `seeds`, or the sizes in its settings."
        )


def size_of_scores(section: Section) -> int:
    """Bytes for one score in each episode or sweep of each seed, under each listed condition."""
    fields = type(section).model_fields
    conditions = [len(values) for name, values in section if DISTINCT in fields[name].metadata]
    points = max(getattr(section, name, 1) for name in ("episodes", "sweeps"))
    return 8 * section.seeds * math.prod(conditions) * points


def _seal(batch: Path, content: Path) -> str:
    return f"{checksum(content)}  {batch.parent.name}/{batch.name}\n"


def save_batch(data: xr.Dataset, batch: Path) -> None:
    """Write the checksum first, so that a batch is never seen without one."""
    with replacing(batch) as scratch:
        save(data, scratch)
        write_text(f"{batch}.sha256", _seal(batch, scratch))


def is_intact(batch: Path) -> bool:
    """Whether a batch is, byte for byte, what the job of this name wrote."""
    seal = Path(f"{batch}.sha256")
    return seal.exists() and seal.read_bytes() == _seal(batch, batch).encode()
