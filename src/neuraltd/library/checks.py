"""Turn what a user passes into what the kernels take, or say which argument is wrong."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from neuraltd.core.types import Bools, Floats


def floats(
    name: str,
    value: ArrayLike,
    shape: tuple[int | None, ...] | None = None,
    unused: Bools | None = None,
) -> Floats:
    """A finite, contiguous float64 copy of `value`.

    A None in `shape` allows any length. The rows flagged in `unused` may hold anything.
    """
    try:
        given = np.asarray(value)
        if given.dtype.kind not in "biufO":
            raise TypeError(f"its type is {given.dtype}")
        array = np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers: {error}") from None
    if shape is not None and (
        array.ndim != len(shape)
        or any(want not in (None, have) for want, have in zip(shape, array.shape, strict=True))
    ):
        wanted = str(tuple(shape)).replace("None", "any")
        raise ValueError(f"{name} must have shape {wanted}, not {array.shape}")
    finite = np.isfinite(array) & ~np.ma.getmask(value)
    if unused is not None:
        finite[unused] = True
    if not finite.all():
        index = np.argwhere(~np.atleast_1d(finite))[0].tolist()
        where = f", first at {index}" if array.ndim else ""
        raise ValueError(
            f"{name} must be finite, but holds NaN, infinity or a missing value{where}"
        )
    return array


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from `low` to `high`, both included."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    if not low <= float(value) <= high:
        allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be {allowed}, not {value}")
    return float(value)


def whole(name: str, value: object, low: int = 1, high: float = math.inf) -> int:
    """A whole number from `low` to `high`, both included. A float such as 1e3 will do."""
    checked = number(name, value, low, high)
    if checked % 1:
        raise ValueError(f"{name} must be a whole number, not {value}")
    return int(value) if isinstance(value, Integral) else int(checked)


def one_run(weights: xr.DataArray, which: dict[str, Any]) -> dict[str, Any]:
    """One label for each dimension of the runs; one that has a single label needs none."""
    labels = {str(name): weights[name].values.tolist() for name in weights.dims if name != "weight"}
    if unknown := sorted(set(which) - set(labels)):
        raise ValueError(f"{unknown[0]} is not one of the runs' dimensions, {list(labels)}")
    chosen = {name: own[0] for name, own in labels.items() if len(own) == 1} | which
    for name, own in labels.items():
        if name not in chosen or np.ndim(chosen[name]) or chosen[name] not in own:
            raise ValueError(f"{name} must be given as one of {own}")
    return chosen
