"""numpy's transcendental functions for ordinary arrays, with the same bits on every processor.

numpy's own choose their method by the processor, so whatever training stores uses these instead.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuraltd.core.types import Floats
from neuraltd.engine import elementary
from neuraltd.engine.compiled import kernel


def _elementwise(function: Callable[..., Any]) -> Callable[..., Floats]:
    def unary(result: Floats, x: Floats) -> None:
        for n in range(len(result)):
            result[n] = function(x[n])

    def binary(result: Floats, x: Floats, y: Floats) -> None:
        for n in range(len(result)):
            result[n] = function(x[n], y[n])

    fill: Any = kernel(unary if function.__code__.co_argcount == 1 else binary)

    def apply(*operands: ArrayLike) -> Floats:
        arrays = np.broadcast_arrays(*operands)
        result = np.empty(arrays[0].shape)
        fill(result.ravel(), *(array.astype(np.float64).ravel() for array in arrays))
        return result[()]

    return apply


exp = _elementwise(elementary.exp)
log = _elementwise(elementary.log)
power = _elementwise(elementary.power)
sin = _elementwise(elementary.sin)
cos = _elementwise(elementary.cos)
tanh = _elementwise(elementary.tanh)
arctan2 = _elementwise(elementary.arctan2)
