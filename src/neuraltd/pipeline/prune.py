"""List the batches that no settings use, and remove those that were listed."""

import fcntl
import re
from functools import cache
from pathlib import Path
from typing import IO

from neuraltd.errors import UserError
from neuraltd.files import write_text

OURS = re.compile(r"([\w-]+-[0-9a-f]{16}/(\d+-\d+|\.partial-\w+)\.nc)(\.damaged|\.sha256)?")


@cache
def hold(store: Path, exclusive: bool = False) -> IO[str]:
    """Lock the batches until this process ends. Runs share the lock, and removal needs it alone."""
    store.mkdir(parents=True, exist_ok=True)
    lock = (store / ".lock").open("a+")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)
    except BlockingIOError:
        raise UserError(f"A run is using {store}, so nothing was removed. Wait for it.") from None
    return lock


def _unused(store: Path, used: set[str]) -> list[str]:
    """Whatever the workflow did not write is left out."""
    found = (OURS.fullmatch(f"{file.parent.name}/{file.name}") for file in store.glob("*/*"))
    return sorted(m[0] for m in found if m and (m[1] not in used or m[3] == ".damaged"))


def _total(store: Path, names: list[str]) -> str:
    size = sum((store / name).stat().st_size for name in names)
    return f"{len(names)} unused files ({size / 1e6:.1f} MB) from {store}"


def list_unused(store: Path, used: set[str]) -> None:
    names = _unused(store, used)
    write_text(store / "unused.txt", "".join(f"{name}\n" for name in names))
    print(*names, f"The target `prune_listed` would remove these {_total(store, names)}", sep="\n")


def remove_listed(store: Path, used: set[str]) -> None:
    hold(store, exclusive=True)
    if not (listing := store / "unused.txt").exists():
        raise UserError("Nothing is listed. Run the target `prune` first, and read its list.")
    names = sorted({*listing.read_text(encoding="utf-8").splitlines()} & {*_unused(store, used)})
    total = _total(store, names)
    for file in (store / name for name in names):
        file.unlink()
        if not any(file.parent.iterdir()):
            file.parent.rmdir()
    listing.unlink()
    print(f"Removed {total}")
