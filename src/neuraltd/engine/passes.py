"""How our compilation differs from that of numba, and what it tells a user who hits a limit."""

import gc
import linecache
import operator
import re
from collections.abc import Callable
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
from numba.core import errors, ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions
from numba.core.typed_passes import NativeLowering
from numba.core.untyped_passes import InlineClosureLikes

from neuraltd.engine.fusion import FusingLowering
from neuraltd.errors import UserError


class _Library(JITCodeLibrary):
    """LLVM code whose first, function-wise passes skip declarations and Python's wrapper."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout
        for function in ll_module.functions:
            if not function.is_declaration and not function.name.startswith("_ZN7cpython"):
                manager, builder = self._codegen._function_pass_manager()
                manager.run(function, builder)


class Unoptimised(_Library):
    """A callee's LLVM code. Only its caller runs the full optimiser and makes machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@register_pass(mutates_CFG=False, analysis_only=False)
class _Substitute(FunctionPass):
    """Apply the pipeline's `substitute` to each value from outside the function, and to **."""

    _name = "neuraltd_substitute"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        modules: dict[str, ModuleType] = {}
        substitute = state.pipeline.substitute
        for block in state.func_ir.blocks.values():
            for statement in list(block.find_insts(ir.Assign)):
                expr, loc, value = statement.value, statement.loc, None
                operation = getattr(expr, "op", "")
                if isinstance(expr, ir.Global | ir.FreeVar):
                    value = expr.value
                elif operation == "getattr" and expr.value.name in modules:
                    value = getattr(modules[expr.value.name], expr.attr, None)
                elif "binop" in operation and expr.fn in (operator.pow, operator.ipow):
                    power = block.scope.redefine("$power", loc)
                    load = ir.Assign(ir.Global("power", substitute(np.power), loc), power, loc)
                    block.body.insert(block.body.index(statement), load)
                    statement.value = ir.Expr.call(power, [expr.lhs, expr.rhs], (), loc)
                if (ours := substitute(value, loc)) is not value:
                    statement.value = ir.Global(ours.__name__, ours, loc)
                elif isinstance(value, ModuleType):
                    modules[statement.target.name] = value
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return True


class Pipeline(CompilerBase):
    """numba's passes, with a substitution before types are found, and `fusion` in the last."""

    substitute: ClassVar[Callable[..., Any]]

    def define_pipelines(self) -> list[Any]:
        """The passes in order."""
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.add_pass_after(_Substitute, InlineClosureLikes)
        manager.passes = [
            (FusingLowering if step is NativeLowering else step, description)
            for step, description in manager.passes
        ]
        manager.finalize()
        return [manager]

    def compile_extra(self, func: Any) -> Any:
        """Compile one function."""
        if self.state.library is None:
            self.state.library = _Library(self.state.targetctx.codegen(), func.__name__)
            self.state.library.enable_object_caching()
        collecting = gc.isenabled()
        gc.disable()  # numba makes millions of objects, and the search for cycles costs a second
        try:
            return super().compile_extra(func)
        except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
            if not is_users(func) or isinstance(error, errors.ForceLiteralArg):
                raise
            raise UserError(_explain(error, func.__code__)) from None
        finally:
            if collecting:
                gc.enable()


def is_users(function: Any) -> bool:
    """Whether a function comes from outside this package."""
    return not function.__globals__.get("__name__", "").startswith("neuraltd.")


def _explain(error: Exception, code: Any) -> str:
    """numba's pages about a user's function, as one line."""
    text = re.sub(r"\x1b\[\d*m", "", str(error))
    file, line = code.co_filename, code.co_firstlineno
    if place := re.search(rf"{re.escape(file)} \((\d+)\)", f"{getattr(error, 'loc', '')} {text}"):
        line = int(place[1])
    reasons = [part.strip() for part in text.splitlines() if part.strip()]
    reason = next(part for part in reasons if not part.startswith("Failed in"))
    reason = reason.partition(" Raised from")[0]
    if re.search(r"bool.*\((Mask|Lanes)|(Mask|Lanes)\d+ to bool|not_.*\(Mask", text):
        reason = "it runs on many numbers at once, so use np.where, & and | for if, and and or"
    elif call := re.search(r"No implementation of function.*\s+>>> (.*)", text):
        reason = f"there is no compiled form of {call[1]}"
    reason = re.sub(r"Lanes\d+", "float64", re.sub(r"Mask\d+", "bool", re.sub(r"#\d+", "", reason)))
    source = linecache.getline(file, line).strip() or code.co_name
    return f"{file}, line {line}: `{source}` cannot be compiled: {reason.rstrip('.')}."
