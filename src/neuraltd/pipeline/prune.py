"""Remove the training jobs' files that the current settings and code do not use."""

import re
from collections.abc import Iterable
from pathlib import Path

from neuraltd.pipeline.jobs import Training

FOLDER = re.compile(r"\w+-[0-9a-f]{16}")
FILE = re.compile(r"\d+-\d+\.nc(\.damaged)?|\.partial-[0-9a-f]{32}\.nc")


def prune(store: Path, trainings: Iterable[Training]) -> str:
    """Leave alone whatever the workflow did not write, and say what went."""
    used = {Path(file) for training in trainings for file in training.batches}
    count = size = 0
    for folder in store.glob("*/"):
        if not FOLDER.fullmatch(folder.name):
            continue
        for file in list(folder.iterdir()):
            if FILE.fullmatch(file.name) and file not in used:
                count, size = count + 1, size + file.stat().st_size
                file.unlink()
        if not any(folder.iterdir()):
            folder.rmdir()
    return f"Removed {count} unused files ({size / 1e6:.1f} MB) from {store}"
