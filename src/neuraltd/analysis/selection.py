"""Select a condition's runs, telling one that the settings leave out from a misspelt one."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import numpy as np
import xarray as xr

from neuraltd.errors import UserError


class LeftOut(UserError):
    """The dataset lacks a label. `vouched` says that the caller knows the label to be valid."""

    def __init__(self, dimension: str, label: Any, vouched: bool) -> None:
        super().__init__(f"The dataset has no runs with {dimension} = {label!r}.")
        self.dimension, self.label, self.vouched = dimension, label, vouched


_absent: ContextVar[list[LeftOut]] = ContextVar("absent")


def pick[Data: (xr.DataArray, xr.Dataset)](
    data: Data, valid: Collection[str] = (), /, **labels: Any
) -> Data:
    """`data.sel(labels)`, which raises LeftOut for a label that the dataset lacks.

    A claim may ask for an absent label only if other settings could supply it: a number, the name
    of a plug-in, a word that the experiment's `Settings` allow, or one of `valid`.
    """
    for dimension, wanted in labels.items():
        if dimension not in data.coords:
            raise UserError(f"pick: {dimension!r} is not among {', '.join(map(str, data.coords))}.")
        present = np.ravel(data[dimension]).tolist()
        absent = [
            LeftOut(dimension, label, not isinstance(label, str) or label in valid)
            for label in np.ravel(wanted).tolist()
            if label not in present
        ]
        if absent:
            _absent.get([]).extend(absent)
            raise absent[0]
    return data.sel(labels)


def optional() -> AbstractContextManager[None]:
    """Skip the block if the settings leave out a condition that it picks."""
    return suppress(LeftOut)


@contextmanager
def noting_absent() -> Iterator[list[LeftOut]]:
    """Collect every absent label that `pick` is asked for within the block."""
    absent: list[LeftOut] = []
    token = _absent.set(absent)
    try:
        yield absent
    finally:
        _absent.reset(token)
