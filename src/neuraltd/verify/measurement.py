"""What `verify` measures of a run, in the form that the reference keeps."""

import numpy as np
import xarray as xr

from neuraltd.pipeline.gather import joined
from neuraltd.records import Record, read_json

KEPT = ("estimate", "standard_error", "seeds", "diverged")
KEPT_OF_CLAIM = ("verdict", "choice", "tuned", "source", "statement")


def fingerprint(variable: xr.DataArray) -> Record:
    """How many values are finite, their mean size, and a sum that any reordering changes."""
    values = variable.to_numpy().astype(float).ravel()
    finite = np.isfinite(values)
    shares = np.where(finite, values, 0) / max(finite.sum(), 1)
    return {
        "finite": int(finite.sum()),
        "size": float(f"{np.abs(shares).sum():.13g}"),
        "projection": float(f"{(shares * np.cos(np.arange(values.size))).sum():.13g}"),
    }


def check_name(record: Record, condition: Record) -> str:
    return f"{record['id']} [{condition['label']}]" if condition["label"] else record["id"]


def _rounded(value: object) -> object:
    return float(f"{value:.6g}") if isinstance(value, float) else value


def measured(statistics: list[str], probes: dict[str, Record]) -> dict[str, Record]:
    """Each claim's verdict, each statistic under each condition, and each probe's variables."""
    records = [record for file in statistics for record in read_json(file)]
    return {
        "verdicts": {
            record["id"]: {key: record[key] for key in KEPT_OF_CLAIM}
            for record in records
            if "verdict" in record
        },
        "statistics": {
            check_name(record, condition): {key: _rounded(condition[key]) for key in KEPT}
            | {"floor": record["floor"]}
            for record in records
            for condition in record["conditions"]
        },
        "probes": {
            f"{experiment}.{name}": fingerprint(variable) | {"tolerance": probe["tolerance"]}
            for experiment, probe in probes.items()
            for name, variable in joined(**probe["source"]).data_vars.items()
            if variable.dtype.kind in "biuf"
        },
    }
