"""Run one job of the plan: `python -m neuraltd.pipeline.job`, with its order on standard input."""

import gc
import json
import sys
from importlib import import_module

from neuraltd.errors import UserError
from neuraltd.pipeline.receipts import write_receipt
from neuraltd.sources import code_hash


def main() -> None:
    order = json.load(sys.stdin)
    gc.disable()  # collecting while the libraries load is a tenth of a short job
    task, *_ = [import_module(module) for module in order["modules"]]
    gc.freeze()
    gc.enable()
    try:
        if code_hash(*order["modules"], "neuraltd.pipeline.job") != order["code"]:
            raise UserError("The source has changed since Snakemake started. Run it again.")
        task.main(**order["arguments"])
        if order["receipt"]:
            write_receipt(*order["receipt"])
    except (UserError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
