"""Loads, stores and transposes of `Lanes` in C-contiguous float64 arrays of any shape.

Each function is plain numpy, and that is its meaning under NUMBA_DISABLE_JIT=1; the rest of the
file tells numba to emit the same operation on LLVM vectors. Compiled, they check no bounds and do
not wrap negative indices, and a count of lanes must be a compile-time constant.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from neuraltd.core.types import Floats
from neuraltd.engine.allocation import LINE
from neuraltd.engine.lanes import Lanes, define, intrinsic, lanes_of, shuffle
from neuraltd.engine.target import SLOW_MASKED_STORES

Index = tuple[int, ...]


def element(array: Floats, index: Index) -> float:
    """array[index], without the cost of allowing for a negative index."""
    return array[index]


def load(array: Floats, index: Index, count: int) -> Lanes:
    """The `count` entries that start at `index` and run along the last axis."""
    return array[index[:-1]][index[-1] + np.arange(count)]


def store(array: Floats, index: Index, values: Lanes) -> None:
    """The reverse of `load`."""
    array[index[:-1]][index[-1] + np.arange(len(values))] = values


def transpose(source: Floats, target: Floats, row: int, column: int, to: Index) -> None:
    """Write the LINE × LINE block at source[row, column], transposed, at target[to]."""
    block = source[row : row + LINE, column : column + LINE]
    target[to[0] : to[0] + LINE, to[1] : to[1] + LINE] = block.T


def read(builder: Any, pointer: Any, item: ir.Type) -> Any:
    """Emit the load of a float or a vector from the address of its first float."""
    return builder.load(builder.bitcast(pointer, item.as_pointer()), align=8, typ=item)


def write(builder: Any, pointer: Any, value: Any) -> None:
    """The reverse of `read`."""
    if SLOW_MASKED_STORES and isinstance(value.type, ir.VectorType):
        value = intrinsic("arithmetic.fence")(builder, value)  # hides a `where` from the store
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()), align=8)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: list) -> Any:
    if kind.layout != "C" or kind.dtype != types.float64 or kind.ndim != len(index):
        raise TypeError(f"expected a contiguous float64 array of {len(index)} axes, got {kind}")
    fields = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kind, fields, index)


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    index = cgutils.unpack_tuple(builder, values[1])
    pointer = _address(context, builder, signature.args[0], values[0], index)
    return read(builder, pointer, context.get_value_type(signature.return_type))


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    index = cgutils.unpack_tuple(builder, values[1])
    write(builder, _address(context, builder, signature.args[0], values[0], index), values[2])
    return context.get_dummy_value()


def _transpose(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    def address(which: int, row: Any, column: Any, down: int) -> Any:
        index = [builder.add(row, row.type(down)), column]
        return _address(context, builder, signature.args[which], values[which], index)

    line = ir.VectorType(ir.DoubleType(), LINE)
    rows = [read(builder, address(0, values[2], values[3], i), line) for i in range(LINE)]
    for bit in (1, 2, 4):  # exchange this bit of the row's index with that of the column's
        low = [j - bit + LINE if j & bit else j for j in range(LINE)]
        high = [j + LINE if j & bit else j + bit for j in range(LINE)]
        rows = [
            shuffle(builder, rows[i & ~bit], rows[i | bit], high if i & bit else low)
            for i in range(LINE)
        ]
    row, column = cgutils.unpack_tuple(builder, values[4])
    for i in range(LINE):
        write(builder, address(1, row, column, i), rows[i])
    return context.get_dummy_value()


define(element, lambda array, index: types.float64, _load)
define(load, lambda array, index, count: lanes_of(count), _load)
define(store, lambda array, index, values: types.none, _store)
define(transpose, lambda source, target, row, column, to: types.none, _transpose)
