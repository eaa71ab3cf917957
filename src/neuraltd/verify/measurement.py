"""What `verify` measures of a run, in the form that the reference keeps."""

import hashlib

import numpy as np
import xarray as xr

from neuraltd.records import Record, read_json
from neuraltd.storage import load_runs


def fingerprint(variable: xr.Variable) -> Record:
    """A digest of every bit or, for a variable that declares a `tolerance`, sums to compare."""
    values = variable.to_numpy()
    if values.dtype.kind not in "biuf":
        return {"digest": _digest(variable, repr(values.tolist()).encode())}
    values = values.astype("<f8").ravel()
    if "tolerance" not in variable.attrs:
        # The sign of a zero and the bits of a NaN differ between processors, and mean nothing.
        canonical = np.where(np.isnan(values), np.nan, values + 0.0)
        return {"digest": _digest(variable, canonical.tobytes())}
    finite = np.isfinite(values)
    shares = np.where(finite, values, 0) / max(finite.sum(), 1)
    return {
        "digest": _digest(variable, finite.tobytes() + np.isnan(values).tobytes()),
        "tolerance": float(variable.attrs["tolerance"]),
        "size": float(np.abs(shares).sum()),
        "projection": float((shares * np.cos(np.arange(values.size))).sum()),  # sees a reordering
    }


def _digest(variable: xr.Variable, content: bytes) -> str:
    return hashlib.sha256(repr(dict(variable.sizes)).encode() + content).hexdigest()[:16]


def measured(datasets: dict[str, str], statistics: list[str]) -> Record:
    """Every variable's fingerprint, and the records of these experiments' claims and summaries."""
    records = [r for file in statistics for r in read_json(file) if r["experiment"] in datasets]
    return {
        "variables": {
            f"{experiment}.{name}": fingerprint(variable)
            for experiment, path in datasets.items()
            for name, variable in load_runs(path).variables.items()
        },
        "claims": [record for record in records if "verdict" in record],
        "summaries": [record for record in records if "verdict" not in record],
    }


def conditions(measurement: Record) -> dict[str, Record]:
    """Each statistic under each of its conditions, by name."""
    found = {}
    for record in measurement["claims"] + measurement["summaries"]:
        for condition in record["conditions"]:
            label = f" [{condition['label']}]" if condition["label"] else ""
            found[record["id"] + label] = condition | {"floor": record["floor"]}
    return found
