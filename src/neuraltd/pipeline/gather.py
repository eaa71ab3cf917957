"""Join the training jobs of one experiment into its dataset."""

import json
from pathlib import Path

import xarray as xr

from neuraltd.errors import UserError
from neuraltd.storage import DamagedError, load_runs, save, settings_of


def _batch(path: str, key: str) -> xr.Dataset:
    try:
        data = load_runs(path)
    except DamagedError as error:
        aside = Path(path).rename(f"{path}.damaged")
        raise UserError(f"{error}. It is now {aside.name}: run again to retrain it.") from error
    seeds = f"{int(data.seed[0])}-{int(data.seed[-1])}"
    if data.attrs.get("key") != key or Path(path).stem != seeds:
        raise UserError(f"{path} holds other runs than its name says. Remove it and run again.")
    return data


def joined(batches: list[str], key: str) -> xr.Dataset:
    """The batches of the training named by `key`, along the seed dimension."""
    data = xr.concat(
        [_batch(path, key) for path in batches],
        "seed",
        data_vars="minimal",
        coords="minimal",
        compat="equals",
        join="exact",
    )
    return data.assign_attrs(settings=json.dumps({"seeds": data.sizes["seed"]} | settings_of(data)))


def main(batches: list[str], key: str, output: str) -> None:
    save(joined(batches, key), output)
