"""Turning a grid of runs into a dataset."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from neuraltd.core.types import Ints

Labelled = tuple[str | tuple[str, ...], Any, dict[str, Any]]
Run = Mapping[str, ArrayLike]


def labelled(dims: str | tuple[str, ...], values: Any, long_name: str, **attrs: Any) -> Labelled:
    """A variable or a coordinate, in the form that xarray takes."""
    return dims, np.asarray(values), {"long_name": long_name, **attrs}


def tabulate(
    runs: Iterable[Run],
    grid: Mapping[str, tuple[Sequence[Any], str]],
    variables: Mapping[str, tuple[tuple[str, ...], str]],
) -> xr.Dataset:
    """Stack `runs`, which cover `grid` with its last dimension changing fastest.

    grid: each dimension's labels and long name.
    variables: for each entry of a run, its own dimensions and its long name.
    """
    runs = list(runs)
    shape = tuple(len(labels) for labels, _ in grid.values())
    stacks = {}
    for name, (dims, long_name) in variables.items():
        stack = np.array([run[name] for run in runs])
        stacks[name] = labelled((*grid, *dims), stack.reshape(shape + stack.shape[1:]), long_name)
    return xr.Dataset(stacks, {dim: labelled(dim, *grid[dim]) for dim in grid})


def checkpoints(iterations: int) -> Ints:
    """The iterations at which to keep a curve, for linear and logarithmic axes alike.

    They are unevenly spaced, so that a run that swings back and forth does not look steady.
    """
    # Rounding to whole numbers hides the last bits of geomspace, which differ between processors.
    spread = np.concatenate([np.geomspace(1, iterations, 60), np.linspace(0, iterations, 98)])
    return np.unique(spread.round().astype(np.int64))
