"""Argument checks that the Gymnasium environments and the agent share."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuraltd.core.types import Ints
from neuraltd.library.checks import floats


def one_of(name: str, value: Any, allowed: Collection[Any]) -> Any:
    """`value`, if it is among those allowed."""
    if not isinstance(value, str | None) or value not in allowed:
        raise ValueError(f"{name} must be one of {list(allowed)}, not {value!r}")
    return value


def indices(
    name: str, value: ArrayLike, shape: tuple[int, ...], count: int, first: int = 0
) -> Ints:
    """Members of a Discrete space, counted from 0."""
    array = floats(name, value, shape) - first
    if ((array % 1 != 0) | (array < 0) | (array >= count)).any():
        raise ValueError(
            f"{name} must be whole, from {first} to {first + count - 1}, not {value!r}"
        )
    return np.asarray(array, dtype=np.int64)


def known_options(options: Mapping[str, Any] | None, *names: str) -> Mapping[str, Any]:
    """The options of a `reset`, none of them misspelt."""
    for name in options or {}:
        one_of("each key of options", name, names)
    return options or {}
