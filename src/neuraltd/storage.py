"""Datasets on disk. docs/datasets.md describes the format."""

import json
import os
from typing import Any

import xarray as xr

from neuraltd.errors import UserError
from neuraltd.files import replacing

FORMAT_VERSION = 1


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
    """Read one of this package's datasets into memory, refusing a damaged or newer one."""
    try:
        data = xr.load_dataset(path, engine="netcdf4", decode_timedelta=False)
    except (FileNotFoundError, PermissionError):
        raise
    except (OSError, RuntimeError) as error:
        raise DamagedError(f"{path} is damaged or is not a netCDF file ({error})") from error
    version = data.attrs.get("format_version")
    if version is None:
        raise UserError(f"{path} has no format version, so neuraltd did not write it")
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}:"
            " upgrade neuraltd"
        )
    return data


def settings_of(data: xr.Dataset) -> dict[str, Any]:
    """The section of the config under which a dataset was trained."""
    return json.loads(data.attrs["settings"])
