"""The memory layout of runs that are trained side by side (see `neuraltd.engine.lanes`).

A `Block` is a set of named float64 arrays, each with the lanes on its last axis, in one aligned
buffer. Its shapes are part of its numba type, so a kernel that takes a block is compiled (and
cached) once for each layout, with every loop bound and offset a constant, and receives one pointer.

In Python the fields are ordinary numpy arrays. In a kernel, for a field `v` of shape (M, I, lanes)
and a field `rate` of shape (lanes,):

    block.v[m, i]          all lanes, as `Lanes`; assign `Lanes` or a plain number to it
    block.rate[:]          the same for a field with no other axis
    block.v[m, i, lane]    one float, to read or to assign
    block.v[m]             a smaller field
    block.v.shape, len(block.v), a, b = block.pair
    np.empty_like(block.v) a field for scratch work, which the function may not return

A negative index counts from the end, as in numpy. Indices are checked in users' functions, and
everywhere under NUMBA_BOUNDSCHECK=1.
"""

import hashlib
import math
from functools import cache
from operator import getitem, setitem
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, config, errors, types
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)

from neuraltd.engine.allocation import LINE, aligned_zeros
from neuraltd.engine.arrays import read, write
from neuraltd.engine.lanes import SCALARS, Lanes, LanesType, define
from neuraltd.engine.target import REGISTER

Shape = tuple[int, ...]
Field = Any
"""One array of a block, or a part of one."""

LANES = max(REGISTER, 4)
"""The runs in a block: a register's worth, or two of the narrowest. It changes only the speed."""


class _Uncompiled(np.ndarray):
    """A field under NUMBA_DISABLE_JIT=1. Lanes read from it are values, as they are in a kernel."""

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return item.copy() if np.ndim(item) == 1 else item

    def __setitem__(self, index: Any, value: Any) -> None:
        np.asarray(self)[index] = value

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        if (out := options.pop("out", None)) and out[0].ndim > 1:  # else a += b makes a new value
            options["out"] = tuple(map(np.asarray, out))
        result = getattr(ufunc, method)(*map(np.asarray, operands), **options)
        return result.view(_Uncompiled) if np.ndim(result) == 1 else result


class Block:
    """Named arrays of zeros; each has the shape given, and then an axis of `lanes`."""

    def __init__(self, lanes: int, **shapes: Shape) -> None:
        kind = _block_type(tuple((name, (*shape, lanes)) for name, shape in shapes.items()))
        buffer = aligned_zeros(kind.size)
        view = _Uncompiled if config.DISABLE_JIT else np.ndarray  # type: ignore[attr-defined]
        for name, (start, shape) in kind.fields.items():
            vars(self)[name] = buffer[start : start + math.prod(shape)].reshape(shape).view(view)
        vars(self).update(_numba_type_=kind, _address=buffer.ctypes.data, _buffer=buffer)

    def __getattr__(self, name: str) -> Field:
        raise AttributeError(f"the block has no field {name!r}")

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a field cannot be replaced; write block.{name}[:] = ...")

    def __reduce__(self) -> tuple[Any, ...]:
        """Give a copy a buffer of its own, which its fields view."""
        shapes = {name: shape for name, (_, shape) in self._numba_type_.fields.items()}
        return _restored, (shapes, self._buffer)


def _restored(shapes: dict[str, Shape], buffer: np.ndarray) -> Block:
    lanes = next(iter(shapes.values()))[-1]
    block = Block(lanes, **{name: shape[:-1] for name, shape in shapes.items()})
    block._buffer[:] = buffer
    return block


def rows(array: np.ndarray, like: Lanes) -> Field:
    """In a kernel, index a C-contiguous float64 array of shape (any, lanes) as a field.

    For lengths that should not cause a new compilation, such as an episode's. The array must come
    from the caller, who keeps it alive; `like` only tells the number of lanes.
    """
    return array


class _FieldType(types.IterableType):
    def __init__(self, shape: Shape) -> None:
        self.shape = shape  # a leading 0 stands for a length that is unknown at compile time
        super().__init__("Field" + "x".join(map(str, shape)))

    @property
    def iterator_type(self) -> Any:
        return _IteratorType(self)


class _IteratorType(types.SimpleIteratorType):
    def __init__(self, field: _FieldType) -> None:
        self.field = field
        super().__init__(f"iter({field})", _item_type(field, types.intp))


class _BlockType(types.Type):
    def __init__(self, layout: tuple[tuple[str, Shape], ...]) -> None:
        self.fields: dict[str, tuple[int, Shape]] = {}
        self.size = 0
        for name, shape in layout:
            self.fields[name] = (self.size, shape)
            self.size += math.prod(shape)
        super().__init__("Block" + hashlib.sha256(repr(layout).encode()).hexdigest()[:16])


_block_type = cache(_BlockType)
_POINTER = ir.DoubleType().as_pointer()


@register_model(_FieldType)
@register_model(_BlockType)
class _PointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: types.Type) -> None:
        super().__init__(manager, kind, _POINTER)


@register_model(_IteratorType)
class _IteratorModel(models.StructModel):
    def __init__(self, manager: Any, kind: _IteratorType) -> None:
        members = [("field", kind.field), ("next", types.EphemeralPointer(types.intp))]
        super().__init__(manager, kind, members)


@unbox(_BlockType)
def _unbox_block(kind: _BlockType, block: Any, c: Any) -> NativeValue:
    address = c.pyapi.object_getattr_string(block, "_address")
    pointer = c.builder.bitcast(c.pyapi.long_as_voidptr(address), _POINTER)
    c.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _BlockAttributes(AttributeTemplate):
    key = _BlockType

    def generic_resolve(self, block: _BlockType, name: str) -> Any:  # type: ignore[override]
        return _FieldType(block.fields[name][1]) if name in block.fields else None


@infer_getattr
class _FieldAttributes(AttributeTemplate):
    key = _FieldType

    def resolve_shape(self, field: _FieldType) -> types.Type | None:
        return types.UniTuple(types.intp, len(field.shape)) if field.shape[0] else None


@lower_getattr_generic(_BlockType)
def _field(context: Any, builder: Any, block: _BlockType, pointer: Any, name: str) -> Any:
    return builder.gep(pointer, [cgutils.intp_t(block.fields[name][0])], inbounds=True)


@lower_getattr(_FieldType, "shape")
def _shape(context: Any, builder: Any, field: _FieldType, pointer: Any) -> Any:
    return cgutils.pack_array(builder, [cgutils.intp_t(length) for length in field.shape])


@type_callable(len)
def _type_len(context: Any) -> Any:
    return lambda field: types.intp if isinstance(field, _FieldType) and field.shape[0] else None


@lower_builtin(len, _FieldType)
def _len(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return cgutils.intp_t(signature.args[0].shape[0])


def _rows_type(array: Any, like: Any) -> types.Type | None:
    fits = array == types.float64[:, ::1] and isinstance(like, LanesType)
    return _FieldType((0, like.count)) if fits else None


def _rows(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.make_array(signature.args[0])(context, builder, values[0]).data


define(rows, _rows_type, _rows)


def _index_types(index: Any) -> list[types.Type]:
    """The types of the indices, of which `[:]` has none."""
    if isinstance(index, types.SliceType):
        return []
    return list(getattr(index, "types", [index]))


def _item_type(field: types.Type, index: types.Type) -> Any:
    if not isinstance(field, _FieldType):
        return None
    indices = _index_types(index)
    if len(indices) > len(field.shape) or not all(isinstance(i, types.Integer) for i in indices):
        return None
    rest = field.shape[len(indices) :]
    if len(rest) > 1:
        return _FieldType(rest)
    return LanesType(rest[0]) if rest else types.float64


def _locate(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    """The type of `field[index]`, and its address."""
    (field, index), (pointer, value) = signature.args[:2], values[:2]
    parts = cgutils.unpack_tuple(builder, value) if isinstance(index, types.BaseTuple) else [value]
    if isinstance(index, types.SliceType):
        whole = context.get_constant_generic(builder, types.slice2_type, slice(None))
        for part in range(3):
            ours, theirs = (builder.extract_value(bounds, part) for bounds in (whole, value))
            with cgutils.if_unlikely(builder, builder.icmp_signed("!=", ours, theirs)):
                message = "compiled code can take [:] of this array, but no other slice"
                context.call_conv.return_user_exc(builder, IndexError, (message,))
    for axis, kind in enumerate(_index_types(index)):
        position = context.cast(builder, parts[axis], kind, types.intp)
        if field.shape[axis]:
            length = cgutils.intp_t(field.shape[axis])
            from_end = builder.add(position, length)
            position = builder.select(cgutils.is_neg_int(builder, position), from_end, position)
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, position, length)
        stride = cgutils.intp_t(math.prod(field.shape[axis + 1 :]))
        pointer = builder.gep(pointer, [builder.mul(position, stride)], inbounds=True)
    return _item_type(field, index), pointer


@type_callable(getitem)
def _type_getitem(context: Any) -> Any:
    return _item_type


@type_callable(setitem)
def _type_setitem(context: Any) -> Any:
    def typer(field: Any, index: Any, value: Any) -> types.Type | None:
        item = _item_type(field, index)
        number = isinstance(value, SCALARS)
        fits = isinstance(item, LanesType | types.Float) and (number or value == item)
        return types.none if fits else None

    return typer


@lower_builtin(getitem, _FieldType, types.Any)
def _getitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    item, pointer = _locate(context, builder, signature, values)
    if isinstance(item, _FieldType):
        return pointer
    return read(builder, pointer, context.get_value_type(item))


@lower_builtin(setitem, _FieldType, types.Any, types.Any)
def _setitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    item, pointer = _locate(context, builder, signature, values)
    write(builder, pointer, context.cast(builder, values[2], signature.args[2], item))
    return context.get_dummy_value()


@lower_builtin("getiter", _FieldType)
def _iterate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    iterator = context.make_helper(builder, signature.return_type)
    iterator.field, iterator.next = values[0], cgutils.alloca_once_value(builder, cgutils.intp_t(0))
    return iterator._getvalue()


@lower_builtin("iternext", _IteratorType)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    kind = signature.args[0]
    iterator = context.make_helper(builder, kind, values[0])
    position = builder.load(iterator.next)
    remains = builder.icmp_signed("<", position, cgutils.intp_t(kind.field.shape[0]))
    result.set_valid(remains)
    with builder.if_then(remains):
        indexing = kind.yield_type(kind.field, types.intp)
        result.yield_(_getitem(context, builder, indexing, (iterator.field, position)))
        builder.store(builder.add(position, cgutils.intp_t(1)), iterator.next)


@type_callable(np.empty_like)
def _type_scratch(context: Any) -> Any:
    return lambda field: field if isinstance(field, _FieldType) and field.shape[0] else None


@lower_builtin(np.empty_like, _FieldType)
def _scratch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if "Field" in str(context.fndesc.restype):  # the room is on the stack
        raise errors.TypingError("a function that makes an array cannot return one; use a tuple")
    room = cgutils.alloca_once(builder, ir.DoubleType(), math.prod(signature.args[0].shape))
    room.align = 8 * LINE
    return room
