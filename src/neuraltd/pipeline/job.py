"""What every script of the workflow runs within."""

import gc
import io
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from neuraltd.errors import UserError
from neuraltd.pipeline.keys import write_receipt

gc.set_threshold(100_000)  # collecting while the libraries load is a tenth of a short job


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Copy what is printed to the log, give a user's error as one line, and write the receipt."""
    printed = io.StringIO()
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            yield
        if key := snakemake.input.get("key"):
            unchecked = {key, *snakemake.input.get("batches", [])}  # the key holds their names
            files = [file for file in snakemake.input if file not in unchecked]
            write_receipt(Path(key), [*files, *snakemake.output])
    except Exception as error:
        expected = isinstance(error, UserError | OSError | MemoryError)
        print(error if expected else traceback.format_exc(), file=printed)
        sys.exit(1)
    finally:
        print(printed.getvalue(), end="")
        Path(snakemake.log[0]).write_text(printed.getvalue(), encoding="utf-8")
        gc.freeze()  # spares a last collection of all that is loaded
