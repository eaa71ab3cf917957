"""A vector of float64 *lanes* that compiled code keeps in registers, and its arithmetic.

One small network gives a processor too little to do in parallel, so independent runs, or samples,
go side by side, one in each lane. A kernel is written as for a single one, but each number in it
stands for one number per lane. Under NUMBA_DISABLE_JIT=1 that is a numpy array of shape (lanes,);
compiled, it is the type defined here, one LLVM vector. LLVM's own vectoriser is not dependable on
loops as short as eight, and will not hold a block of sums in registers across a loop.

A kernel may use arithmetic, comparisons, & | ~ on their results, the functions below, and those of
numpy that `neuraltd.engine.elementary` lists. Plain numbers mix in freely. Only `any_lane` and
`total` let one lane see another. A count of lanes must be a compile-time constant.
`neuraltd.engine.block` and `neuraltd.engine.arrays` move lanes to and from memory.
"""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import (
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

Lanes = Any
"""One float per lane."""
Mask = Any
"""One truth value per lane."""

SCALARS = (types.Float, types.Integer, types.Boolean)
_EXPONENT_AT_END = 2.0**52 + 1023  # added to a whole n, it leaves n + 1023 in the last bits


def where(condition: Mask, if_true: Lanes, if_false: Lanes) -> Lanes:
    """Choose lane by lane. What is not chosen has no effect, even if it is NaN."""
    return np.where(condition, if_true, if_false)


def any_lane(condition: Mask) -> bool:
    """Whether the condition holds in at least one lane."""
    return bool(np.any(condition))


def filled(value: float, count: int) -> Lanes:
    """The same value in `count` lanes."""
    return np.full(count, value, dtype=np.float64)


def total(values: Lanes) -> float:
    """The sum of all lanes, by adding the two halves until one is left. They number 2ⁿ."""
    while len(values) > 1:
        values = values[: len(values) // 2] + values[len(values) // 2 :]
    return values[0]


def power_of_two(n: Lanes) -> Lanes:
    """2ⁿ, for a whole n from −1022 to 1023 that is given as a float."""
    return ((np.float64(n) + _EXPONENT_AT_END).view(np.int64) << 52).view(np.float64)


def exponent(x: Lanes) -> Lanes:
    """⌊log₂ x⌋ as a float, for a positive x that is not subnormal."""
    return (np.float64(x).view(np.int64) >> 52) - 1023.0


class LanesType(types.Type):
    """numba's type for `Lanes`."""

    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Lanes{count}")

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        """Let a sum start from the plain number 0.0."""
        return self if isinstance(other, SCALARS) else None


class MaskType(types.Type):
    """numba's type for `Mask`."""

    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Mask{count}")

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        """Let a condition start from True or False."""
        return self if isinstance(other, types.Boolean) else None


@register_model(LanesType)
@register_model(MaskType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType | MaskType) -> None:
        element = ir.DoubleType() if isinstance(kind, LanesType) else ir.IntType(1)
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


def define(function: Any, typer: Callable[..., Any], lower: Callable[..., Any]) -> None:
    """Give one of our functions its result type and its LLVM code."""
    type_callable(function)(lambda context: typer)
    lower_builtin(function, types.VarArg(types.Any))(lower)


def lanes_of(count: types.Type) -> LanesType | None:
    """The type with `count` lanes, if that is a compile-time constant."""
    return LanesType(count.literal_value) if isinstance(count, types.IntegerLiteral) else None


def shuffle(builder: Any, first: Any, second: Any, picks: Sequence[int]) -> Any:
    """Emit the vector of these lanes of `first` and `second`, laid end to end."""
    mask = ir.VectorType(cgutils.int32_t, len(picks))(list(picks))
    return builder.shuffle_vector(first, second, mask)


def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    vector = context.get_value_type(target)(ir.Undefined)
    element = types.float64 if isinstance(target, LanesType) else types.boolean
    number = context.cast(builder, value, source, element)
    first = builder.insert_element(vector, number, cgutils.int32_t(0))
    return shuffle(builder, first, vector, [0] * target.count)


for _scalar in SCALARS:
    lower_cast(_scalar, LanesType)(_broadcast)
lower_cast(types.Boolean, MaskType)(_broadcast)


@lower_cast(MaskType, LanesType)
def _one_or_zero(context: Any, builder: Any, source: Any, target: Any, mask: Any) -> Any:
    return builder.uitofp(mask, context.get_value_type(target))


def _count(*operands: types.Type) -> int | None:
    """The number of lanes, if the operands are numbers and vectors of one length."""
    counts = {kind.count for kind in operands if isinstance(kind, LanesType | MaskType)}
    numeric = all(isinstance(kind, (LanesType, MaskType, *SCALARS)) for kind in operands)
    return counts.pop() if numeric and len(counts) == 1 else None


def _lanewise(function: Any, takes: list[type], gives: Any, emit: Callable[..., Any]) -> None:
    """Compile `function` to `emit(builder, *vectors)`, broadcasting plain numbers first."""
    fitting: Any = {LanesType: (LanesType, MaskType, *SCALARS), MaskType: (MaskType, types.Boolean)}
    options: list[Any] = [fitting[wanted] for wanted in takes]

    def result(*operands: types.Type) -> types.Type | None:
        count = _count(*operands)
        fits = all(map(isinstance, operands, options, strict=True))
        return gives(count) if count and fits else None

    # numba reads the typer's parameters, so it cannot take *operands.
    typers = (lambda a: result(a), lambda a, b: result(a, b), lambda a, b, c: result(a, b, c))
    type_callable(function)(lambda context: typers[len(takes) - 1])

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        count = _count(*signature.args)
        operands = zip(values, signature.args, takes, strict=True)
        return emit(builder, *(context.cast(builder, v, s, t(count)) for v, s, t in operands))

    for kinds in itertools.product(*options):
        if LanesType in kinds or MaskType in kinds:
            lower_builtin(function, *kinds)(lower)


def _instruction(name: str) -> Callable[..., Any]:
    return lambda builder, *vectors: getattr(builder, name)(*vectors)


def intrinsic(name: str) -> Callable[..., Any]:
    """What emits a call of one of LLVM's own functions, on floats or on vectors."""

    def emit(builder: Any, *operands: Any) -> Any:
        kind = operands[0].type
        suffix = f"v{kind.count}f64" if isinstance(kind, ir.VectorType) else "f64"
        signature = ir.FunctionType(kind, [kind] * len(operands))
        function = cgutils.get_or_insert_function(
            builder.module, signature, f"llvm.{name}.{suffix}"
        )
        return builder.call(function, operands)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    """As in Python, NaN is unequal to everything, and neither less nor greater."""
    name = "fcmp_unordered" if symbol == "!=" else "fcmp_ordered"
    return lambda builder, left, right: getattr(builder, name)(symbol, left, right)


def _any_bit(builder: Any, mask: Any) -> Any:
    bits = ir.IntType(mask.type.count)
    return builder.icmp_unsigned("!=", builder.bitcast(mask, bits), bits(0))


def _filled(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.cast(builder, values[0], signature.args[0], signature.return_type)


def _total(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = values[0]
    while (count := vector.type.count) > 1:
        low = shuffle(builder, vector, vector, range(count // 2))
        high = shuffle(builder, vector, vector, range(count // 2, count))
        vector = builder.fadd(low, high)
    return builder.extract_element(vector, cgutils.int32_t(0))


def _integers_like(value: Any) -> Any:
    whole = ir.IntType(64)
    return (
        ir.VectorType(whole, value.type.count) if isinstance(value.type, ir.VectorType) else whole
    )


def _power_of_two(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    floats, integers = values[0].type, _integers_like(values[0])
    bits = builder.bitcast(builder.fadd(values[0], floats(_EXPONENT_AT_END)), integers)
    return builder.bitcast(builder.shl(bits, integers(52)), floats)


def _exponent(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    floats, integers = values[0].type, _integers_like(values[0])
    bits = builder.lshr(builder.bitcast(values[0], integers), integers(52))
    shifted = builder.bitcast(builder.or_(bits, integers((1023 + 52) << 52)), floats)
    return builder.fsub(shifted, floats(_EXPONENT_AT_END))


def _where_type(context: Any) -> Any:
    def typer(condition: Any, if_true: Any, if_false: Any) -> types.Type | None:
        if count := _count(condition, if_true, if_false):
            masks = MaskType(count) in (if_true, if_false) and context.unify_pairs(
                if_true, if_false
            )
            chosen = masks or LanesType(count)
        else:
            chosen = context.unify_pairs(types.unliteral(if_true), types.unliteral(if_false))
        return chosen if isinstance(condition, MaskType | types.Boolean) else None

    return typer


def _where(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    options = zip(values[1:], signature.args[1:], strict=True)
    cast = (context.cast(builder, value, kind, signature.return_type) for value, kind in options)
    return builder.select(values[0], *cast)


def _python_extreme(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, b, a), b, a)


def _modulo(builder: Any, a: Any, b: Any) -> Any:
    """As in Python, the result has the sign of b."""
    rest = builder.frem(a, b)
    signed = intrinsic("copysign")(builder, rest, b)
    return builder.select(builder.fcmp_ordered("==", signed, rest), signed, builder.fadd(rest, b))


_ONE: list[type] = [LanesType]
_TWO = _ONE * 2
for _name, _llvm in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _operator in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _lanewise(_operator, _TWO, LanesType, _instruction(_llvm))
for _name, _symbol in dict(lt="<", le="<=", gt=">", ge=">=", eq="==", ne="!=").items():
    _lanewise(getattr(operator, _name), _TWO, MaskType, _comparison(_symbol))
for _name, _llvm in {"and": "and_", "or": "or_", "xor": "xor"}.items():
    for _operator in (getattr(operator, _llvm), getattr(operator, f"i{_name}")):
        _lanewise(_operator, [MaskType, MaskType], MaskType, _instruction(_llvm))
for _name in ("sqrt", "floor", "ceil", "rint"):
    _lanewise(getattr(np, _name), _ONE, LanesType, intrinsic(_name))
_lanewise(operator.neg, _ONE, LanesType, _instruction("fneg"))
_lanewise(float, _ONE, LanesType, lambda builder, vector: vector)
_lanewise(operator.mod, _TWO, LanesType, _modulo)
_lanewise(abs, _ONE, LanesType, intrinsic("fabs"))
_lanewise(max, _TWO, LanesType, _python_extreme(">"))
_lanewise(min, _TWO, LanesType, _python_extreme("<"))
_lanewise(np.copysign, _TWO, LanesType, intrinsic("copysign"))
_lanewise(operator.invert, [MaskType], MaskType, lambda b, m: b.xor(m, m.type([1] * m.type.count)))
_lanewise(any_lane, [MaskType], lambda count: types.boolean, _any_bit)
type_callable(where)(_where_type)
lower_builtin(where, types.VarArg(types.Any))(_where)
define(filled, lambda value, count: lanes_of(count), _filled)
define(total, lambda values: types.float64, _total)
define(power_of_two, lambda n: n, _power_of_two)
define(exponent, lambda x: x, _exponent)
