"""Join batches into an experiment's dataset, and a study's readings into a sweep's."""

import json
from itertools import groupby
from pathlib import Path
from typing import Any

import xarray as xr

from neuraltd.analysis.numbers import setting
from neuraltd.errors import UserError
from neuraltd.pipeline.batches import is_intact, require_room
from neuraltd.records import Record
from neuraltd.sources import digest
from neuraltd.storage import load_runs, settings_of

OUTER: dict[str, Any] = {"join": "outer", "compat": "equals", "combine_attrs": "drop_conflicts"}
MINIMAL: dict[str, Any] = OUTER | {"data_vars": "minimal", "coords": "minimal"}


def _batch(path: Path) -> xr.Dataset:
    if not is_intact(path):
        raise UserError(f"{path} is damaged. Run the workflow again, which retrains it.")
    return load_runs(path)


def _padded(parts: list[xr.Dataset]) -> list[xr.Dataset]:
    """Pad each dimension that has no labels, such as `weight`, with NaN to its greatest size."""

    def padded(part: xr.Dataset) -> xr.Dataset:
        for dim, size in part.sizes.items():
            most = max(other.sizes.get(dim, 0) for other in parts)
            if size < most and dim not in part.indexes:
                part = part.pad({dim: (0, most - size)}, keep_attrs=True)
        return part

    return [padded(part) for part in parts]


def _along_algorithm(parts: list[xr.Dataset]) -> xr.Dataset:
    """Variables without the dimension must be equal wherever they occur."""
    parts = _padded(parts)
    having = [part for part in parts if "algorithm" in part.dims]
    own = [part[[name for name in part if "algorithm" in part[name].dims]] for part in having]
    shared = [part.drop_dims("algorithm", errors="ignore") for part in parts]
    try:
        stacked = [xr.concat(own, "algorithm", **MINIMAL)] if own else []
        data = xr.merge([*stacked, *shared], **OUTER)
    except ValueError as error:
        raise UserError(
            f"{parts[0].attrs['experiment']}: what differs between methods needs the dimension"
            f" `algorithm` ({str(error).splitlines()[0]})"
        ) from error
    order = dict.fromkeys(name for part in [*having, *parts] for name in part)
    return data[[*order, *data.coords]]


def _one_method(parts: list[xr.Dataset]) -> xr.Dataset:
    """Join a method's parts along the setting in which they differ."""
    each = [settings_of(part) for part in parts]
    for name, value in each[0].items():
        if value != each[-1][name]:
            whole = each[0] | {name: [item for own in each for item in own[name]]}
            data = xr.concat(_padded(parts), name, **MINIMAL)
            return data.assign_attrs(settings=json.dumps(whole))
    return parts[0]


def joined(batches: list[str]) -> xr.Dataset:
    """Each training's batches along `seed`, and then the trainings along `algorithm`."""
    folders = {k: list(files) for k, files in groupby(map(Path, batches), lambda f: f.parent.name)}
    trainings = [
        xr.concat(_padded([_batch(file) for file in files]), "seed", **MINIMAL)
        for files in folders.values()
    ]
    by_method = groupby(trainings, lambda training: settings_of(training).get("methods"))
    parts = [_one_method(list(same)) for _, same in by_method]
    data = _along_algorithm(parts) if len(parts) > 1 else parts[0]
    each = [settings_of(part) for part in parts]
    settings = {"seeds": data.sizes["seed"]} | each[0]
    if "methods" in settings:
        settings["methods"] = [method for own in each for method in own["methods"]]
    if "parameters" in settings:
        settings["parameters"] = {k: v for own in each for k, v in own["parameters"].items()}
    code = digest([part.attrs["code_hash"] for part in parts])
    return data.assign_attrs(settings=json.dumps(settings), key=digest(*folders), code_hash=code)


def swept(name: str, study: Record, sources: list[Record]) -> xr.Dataset:
    """A study's runs, with a dimension for each choice if it has every combination of them.

    Any other design gives the one dimension `reading`. The attribute `swept` lists the dimensions.
    """
    first = joined(sources[0]["batches"])
    require_room(name, first.nbytes * len(sources))
    parts = _padded([first, *(joined(source["batches"]) for source in sources[1:])])
    readings = [source["choices"] for source in sources]
    columns = {key: [reading[key] for reading in readings] for key in readings[0]}
    if study["design"] != "all":
        words = [", ".join(f"{k} = {setting(v)}" for k, v in r.items()) for r in readings]
        columns = {"reading": words}
    dims: list[str] = []
    for key, values in reversed(columns.items()):  # the last choice varies fastest
        numeric = all(type(value) in (int, float) for value in values)
        labels = list(dict.fromkeys(values if numeric else map(setting, values)))
        dims.insert(0, f"{key}_setting" if key in first.variables or key in first.dims else key)
        index = xr.DataArray(labels, dims=dims[0], name=dims[0], attrs={"long_name": key})
        groups = [parts[at : at + len(labels)] for at in range(0, len(parts), len(labels))]
        parts = [xr.concat(g, index, data_vars="all", coords="different", **OUTER) for g in groups]
    (data,) = parts
    score = study["score"] or next(iter(first))
    if score not in first:
        valid = ", ".join(map(str, first))
        raise UserError(f"sensitivity.{name}.score: {score!r} is refused. Allowed: one of {valid}.")
    return data.assign_attrs(study=json.dumps(study), swept=json.dumps(dims), score=score)
