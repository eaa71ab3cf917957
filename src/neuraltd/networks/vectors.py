"""Short float64 vectors that compiled code keeps in registers.

LLVM's own vectoriser will not hold a block of sums in registers across a loop, which is what a
fast matrix product needs. Each function here is plain numpy, and that is its meaning under
NUMBA_DISABLE_JIT=1; the rest of the file tells numba to emit the same operation on one LLVM
vector. Widths must be compile-time constants. Compiled loads and stores check no bounds and do
not wrap negative indices. Vectors take + - * / with each other and with floats.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from neuraltd.compiled import Floats

Vector = Floats
Index = tuple[int, ...]

_FEATURES = config.CPU_FEATURES  # type: ignore[attr-defined]
if _FEATURES is None:
    _FEATURES = binding.get_host_cpu_features().flatten()

LINE = 8  # the floats in a cache line
REGISTER = 8 if "+avx512f" in _FEATURES else 4  # the floats in a register, for sizing blocks


def aligned_zeros(rows: int, columns: int) -> Floats:
    """Zeros, at least this wide, whose rows start on cache lines and end in one spare line.

    A row is an odd number of lines long, so a walk down a column uses every set of the cache.
    """
    pitch = LINE * ((-(-columns // LINE) + 1) | 1)
    memory = np.zeros(rows * pitch + LINE)
    start = -memory.ctypes.data // memory.itemsize % LINE
    return memory[start : start + rows * pitch].reshape(rows, pitch)


def element(array: Floats, index: Index) -> float:
    """array[index], without the cost of allowing for a negative index."""
    return array[index]


def load(array: Floats, index: Index, width: int) -> Vector:
    """The `width` entries that start at `index` and run along the last axis."""
    return array[index[:-1]][index[-1] + np.arange(width)]


def store(array: Floats, index: Index, vector: Vector) -> None:
    """The reverse of `load`."""
    array[index[:-1]][index[-1] + np.arange(len(vector))] = vector


def filled(value: float, width: int) -> Vector:
    return np.full(width, value)


def fold(vector: Vector, width: int) -> Vector:
    """Add the two halves of a vector until it is `width` long."""
    while len(vector) > width:
        vector = vector[: len(vector) // 2] + vector[len(vector) // 2 :]
    return vector


def total(vector: Vector) -> float:
    return fold(vector, 1)[0]


def sqrt(vector: Vector) -> Vector:
    return np.sqrt(vector)


def absolute(vector: Vector) -> Vector:
    return np.abs(vector)


def copysign(size: Vector, sign: Vector) -> Vector:
    return np.copysign(size, sign)


def at_most(vector: Vector, bound: float) -> Vector:
    return np.fmin(vector, bound)


def transpose(source: Floats, target: Floats, row: int, column: int, to: Index) -> None:
    """Write the LINE × LINE block at source[row, column], transposed, at target[to]."""
    block = source[row : row + LINE, column : column + LINE]
    target[to[0] : to[0] + LINE, to[1] : to[1] + LINE] = block.T


class _VectorType(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"Vector({width})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.DoubleType(), kind.width))


def _define(function: Callable, typer: Callable, emit: Callable, *accepted: Any) -> None:
    """Give `function` its result type and its LLVM code, `emit(context, builder, sig, args)`."""
    type_callable(function)(lambda context: typer)
    lower_builtin(function, *(accepted or [types.VarArg(types.Any)]))(emit)


def _of_width(width: Any) -> _VectorType | None:
    return _VectorType(width.literal_value) if isinstance(width, types.IntegerLiteral) else None


def _shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), list(picks))
    return builder.shuffle_vector(first, second, mask)


def _splat(builder: Any, value: Any, width: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, 1)(None), value, ir.IntType(32)(0))
    return _shuffle(builder, one, one, [0] * width)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: list, item: Any) -> Any:
    if kind.layout != "C" or kind.dtype != types.float64 or kind.ndim != len(index):
        raise TypeError(f"expected a contiguous float64 array of {len(index)} axes, got {kind}")
    fields = context.make_array(kind)(context, builder, array)
    pointer = cgutils.get_item_pointer(context, builder, kind, fields, index)
    return builder.bitcast(pointer, item.as_pointer())


def _emit_load(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    item, index = context.get_value_type(sig.return_type), cgutils.unpack_tuple(builder, args[1])
    pointer = _address(context, builder, sig.args[0], args[0], index, item)
    return builder.load(pointer, align=8, typ=item)


def _emit_store(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    index = cgutils.unpack_tuple(builder, args[1])
    pointer = _address(context, builder, sig.args[0], args[0], index, args[2].type)
    builder.store(args[2], pointer, align=8)
    return context.get_dummy_value()


def _emit_filled(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return _splat(builder, args[0], sig.return_type.width)


def _emit_fold(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    vector, scalar = args[0], sig.return_type == types.float64
    while (width := vector.type.count) > (1 if scalar else sig.return_type.width):
        low = _shuffle(builder, vector, vector, range(width // 2))
        high = _shuffle(builder, vector, vector, range(width // 2, width))
        vector = builder.fadd(low, high, flags=["contract"])
    return builder.extract_element(vector, ir.IntType(32)(0)) if scalar else vector


def _as_vectors(builder: Any, sig: Any, args: Any) -> list:
    return [
        _splat(builder, value, sig.return_type.width) if kind == types.float64 else value
        for kind, value in zip(sig.args, args, strict=True)
    ]


def _emit_arithmetic(name: str, context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return getattr(builder, name)(*_as_vectors(builder, sig, args), flags=["contract"])


def _emit_intrinsic(name: str, context: Any, builder: Any, sig: Any, args: Any) -> Any:
    args = _as_vectors(builder, sig, args)
    kind = ir.FunctionType(args[0].type, [value.type for value in args])
    symbol = f"llvm.{name}.v{sig.return_type.width}f64"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), args)


def _emit_transpose(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    line = ir.VectorType(ir.DoubleType(), LINE)

    def address(which: int, row: Any, column: Any, down: int) -> Any:
        index = [builder.add(row, row.type(down)), column]
        return _address(context, builder, sig.args[which], args[which], index, line)

    rows = [builder.load(address(0, args[2], args[3], i), align=8, typ=line) for i in range(LINE)]
    for bit in (1, 2, 4):  # exchange this bit of the row's index with that of the column's
        low = [j - bit + LINE if j & bit else j for j in range(LINE)]
        high = [j + LINE if j & bit else j + bit for j in range(LINE)]
        rows = [
            _shuffle(builder, rows[i & ~bit], rows[i | bit], high if i & bit else low)
            for i in range(LINE)
        ]
    row, column = cgutils.unpack_tuple(builder, args[4])
    for i in range(LINE):
        builder.store(rows[i], address(1, row, column, i), align=8)
    return context.get_dummy_value()


def _arithmetic_type(left: Any, right: Any) -> Any:
    kinds = {left, right} - {types.float64}
    return kinds.pop() if [type(kind) for kind in kinds] == [_VectorType] else None


_define(element, lambda array, index: types.float64, _emit_load)
_define(load, lambda array, index, width: _of_width(width), _emit_load)
_define(store, lambda array, index, vector: types.none, _emit_store)
_define(filled, lambda value, width: _of_width(width), _emit_filled)
_define(fold, lambda vector, width: _of_width(width), _emit_fold)
_define(total, lambda vector: types.float64, _emit_fold)
_define(sqrt, lambda vector: vector, partial(_emit_intrinsic, "sqrt"))
_define(absolute, lambda vector: vector, partial(_emit_intrinsic, "fabs"))
_define(copysign, lambda size, sign: size, partial(_emit_intrinsic, "copysign"))
_define(at_most, lambda vector, bound: vector, partial(_emit_intrinsic, "minnum"))
_define(transpose, lambda source, target, row, column, to: types.none, _emit_transpose)
for _name, _operators in {
    "fadd": (operator.add, operator.iadd),
    "fsub": (operator.sub, operator.isub),
    "fmul": (operator.mul,),
    "fdiv": (operator.truediv,),
}.items():
    for _operator in _operators:
        _emit = partial(_emit_arithmetic, _name)
        _define(_operator, _arithmetic_type, _emit, _VectorType, _VectorType)
        lower_builtin(_operator, _VectorType, types.Float)(_emit)
        lower_builtin(_operator, types.Float, _VectorType)(_emit)
