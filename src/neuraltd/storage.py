"""Datasets on disk. docs/datasets.md describes the format."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from neuraltd.errors import UserError
from neuraltd.files import replacing
lazy from neuraltd.format_1 import upgraded

FORMAT_VERSION = 2
Runs = xr.Dataset | str | os.PathLike[str]


class DamagedError(UserError):
    """A file that cannot be read as netCDF."""


def save(data: xr.Dataset, path: str | os.PathLike[str]) -> None:
    """Write a compressed netCDF file, whole or not at all."""
    # Encoding inherited from a loaded file would cut longer labels to that file's width.
    data = data.drop_encoding().assign_attrs(format_version=FORMAT_VERSION)
    encoding = {
        name: {"zlib": True, "complevel": 1, "shuffle": True}
        for name, variable in data.data_vars.items()
        if variable.dtype.kind in "biuf"
    }
    with replacing(path) as scratch:
        try:
            data.to_netcdf(scratch, engine="netcdf4", encoding=encoding)
        except RuntimeError as error:  # netCDF hides the system's own message
            raise OSError(f"Could not write {path} ({error}). Is the disk full?") from error


def load_runs(path: str | os.PathLike[str]) -> xr.Dataset:
    """Read a dataset of this or an earlier release into memory, in the current format."""
    content = Path(path).expanduser().read_bytes()  # HDF5 would refuse a file that is open
    try:
        data = xr.load_dataset(content, engine="netcdf4", decode_timedelta=False)
    except (OSError, RuntimeError, ValueError) as error:
        raise DamagedError(f"{path} is damaged or is not a netCDF file") from error
    if not {"format_version", "kind"} & set(data.attrs):
        raise UserError(f"{path} has no format version, so neuraltd did not write it")
    if (version := data.attrs.get("format_version", 1)) > FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}:"
            " upgrade neuraltd"
        )
    return opened(data)


def opened(runs: Runs) -> xr.Dataset:
    """A dataset, or the one at a path, in the current format."""
    if not isinstance(runs, xr.Dataset):
        return load_runs(runs)
    # In format 1, what `train_greedy_gq` returned had no version until it was saved.
    unsaved = runs.attrs.get("kind") == "q_network" and "weights" in runs
    if runs.attrs.get("format_version") == 1 or unsaved:
        return upgraded(runs).assign_attrs(format_version=FORMAT_VERSION)
    return runs


def require(data: xr.Dataset, variables: Iterable[str], attributes: Iterable[str] = ()) -> None:
    """Refuse a stored network that lacks one of its parts."""
    missing = [f"the variable {name}" for name in variables if name not in data.variables]
    missing += [f"the attribute {name}" for name in attributes if name not in data.attrs]
    if missing:
        raise UserError(f"The dataset holds no whole network: it lacks {' and '.join(missing)}")


def table(runs: Runs, *variables: str) -> pd.DataFrame:
    """A tidy table: a column for each dimension and variable, and a row for each value that ran.

    By default it has the dataset's main score, and every variable that fits the same rows.
    """
    data = opened(runs)
    dims = {str(name): set(values.dims) for name, values in data.data_vars.items()}
    if unknown := [name for name in variables if name not in dims]:
        raise UserError(f"There is no variable {unknown[0]!r}. There are: {', '.join(dims)}.")
    main = max(variables or list(dims)[:1], key=lambda name: len(dims[name]))
    fitting = [name for name in variables or dims if dims[name] <= dims[main]]
    if apart := [name for name in variables if name not in fitting]:
        raise UserError(f"{main} and {apart[0]} have different rows. Make a table of each.")
    scores = [name for name in fitting if dims[name] == dims[main]]
    chosen = data[fitting] if dims[main] else data[fitting].expand_dims("run")
    return chosen.to_dataframe().dropna(how="all", subset=scores).reset_index()


def settings_of(data: xr.Dataset) -> dict[str, Any]:
    """The section of the config under which a dataset was trained."""
    return json.loads(data.attrs["settings"])
