"""The fixed rule by which a multiplication and an addition are rounded once, together.

Left to itself, LLVM fuses different pairs on different processors. Here it may fuse none, and the
source decides: a product that is written as an operand of + or − (or of += or −=) is fused with
it. If both operands are products, the right one is. A product is rounded first if it is kept in a
variable, or has to wait for a conditional expression or be chosen by one.
"""

import dis
import operator
import re
from collections import Counter
from functools import cache
from itertools import pairwise
from types import CodeType
from typing import Any

from numba.core import errors, ir, types
from numba.core.bytecode import _FIXED_OFFSET  # type: ignore[attr-defined]
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

from neuraltd.engine.lanes import SCALARS, LanesType, intrinsic

NOT_REPEATABLE = "its result would depend on the processor or on a hidden seed"
_SUBTRACTS = {operator.add: False, operator.iadd: False, operator.sub: True, operator.isub: True}


@cache
def _resolved(typing: Any, function: Any, operands: Any) -> Any:
    return function.get_call_type(typing, operands, {})


@cache
def _ends_of_branches(code: CodeType) -> set[tuple[int | None, int]]:
    """The line and offset of each arithmetic operation whose successor Python has copied.

    Python copies a function's last few operations into both branches of a conditional expression.
    A product and a sum then look like neighbours, which in the source they are not.
    """
    operations: list[Any] = [i for i in dis.get_instructions(code) if i.opname == "BINARY_OP"]
    copies = Counter(operation.positions for operation in operations)
    pairs = [(a, copies[b.positions] > copies[a.positions]) for a, b in pairwise(operations)]
    ends = {(a.positions.lineno, a.offset) for a, before_a_copy in pairs if before_a_copy}
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return ends.union(*map(_ends_of_branches, inner))


class _FusingLower(Lower):
    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        self.products: dict[str, tuple[Any, list[Any]]] = {}

    def _operand(self, variable: Any, kind: Any) -> Any:
        value = self.loadvar(variable.name)
        return self.context.cast(self.builder, value, self.typeof(variable.name), kind)

    def _is_bare_product(self, name: str, line: int) -> bool:
        """numba names a product that is given to no variable by its place in the bytecode."""
        found, code = re.search(r"binop_mul(\d+)", name), self.func_ir.func_id.code
        return bool(found and (line, int(found[1]) - _FIXED_OFFSET) not in _ends_of_branches(code))

    def lower_assign(self, ty: Any, inst: Any) -> Any:
        expr, name = inst.value, inst.target.name
        if isinstance(expr, ir.Expr) and expr.op in ("binop", "inplace_binop"):
            kind, operands = (signature := self.fndesc.calltypes[expr]).return_type, signature.args
            if expr.fn is operator.matmul and all(isinstance(k, types.Array) for k in operands):
                raise errors.TypingError(NOT_REPEATABLE, loc=expr.loc)  # BLAS orders its own sums
            if kind == types.float64 or isinstance(kind, LanesType):
                if expr.fn is operator.mul and self._is_bare_product(name, expr.loc.line):
                    self.products[name] = kind, [self._operand(v, kind) for v in expr.list_vars()]
                elif expr.fn in _SUBTRACTS and {expr.lhs.name, expr.rhs.name} & {*self.products}:
                    return self.context.cast(self.builder, self._fused(expr, kind), kind, ty)
        return super().lower_assign(ty, inst)

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        """numba first tries three forms for constant operands, which numbers never have."""
        signature = self.fndesc.calltypes[expr]
        if not all(isinstance(kind, (LanesType, *SCALARS)) for kind in signature.args):
            return super().lower_binop(resty, expr, op)
        operands = list(map(self._operand, (expr.lhs, expr.rhs), signature.args, strict=True))
        function = self.context.typing_context.resolve_value_type(op)
        signature = _resolved(self.context.typing_context, function, signature.args)
        result = self.context.get_function(function, signature)(self.builder, operands)
        return self.context.cast(self.builder, result, signature.return_type, resty)

    def _fused(self, expr: Any, kind: Any) -> Any:
        on_right = expr.rhs.name in self.products
        product, other = (expr.rhs, expr.lhs) if on_right else (expr.lhs, expr.rhs)
        product_kind, factors = self.products[product.name]
        a, b = (self.context.cast(self.builder, factor, product_kind, kind) for factor in factors)
        c = self._operand(other, kind)
        if _SUBTRACTS[expr.fn]:
            a, c = (self.builder.fneg(a), c) if on_right else (a, self.builder.fneg(c))
        return intrinsic("fma")(self.builder, a, b, c)


@register_pass(mutates_CFG=True, analysis_only=False)
class FusingLowering(NativeLowering):
    """numba's translation to LLVM, with the rule above."""

    _name = "neuraltd_fusing_lowering"
    lowering_class = _FusingLower
