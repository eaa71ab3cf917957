"""Let one kernel call another by its address, so that neither is compiled again for the other.

The loop over episodes is then compiled once for all rules, and the arm once for all networks.
"""

from typing import Any

import numba
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable


def address(function: Any, *arguments: Any) -> Any:
    """What `call` needs to run a kernel that returns nothing, on arguments of these types."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    signature = tuple(map(numba.typeof, arguments))
    function._entry.compile(signature)
    compiled = function._entry.overloads[signature]
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def call(target: Any, first: Any, second: Any) -> None:
    """Run the kernel at an `address`. The arguments' types must be those that gave the address."""
    target(first, second)


@type_callable(call)
def _type_call(context: Any) -> Any:
    return lambda target, first, second: types.none


@lower_builtin(call, types.Integer, types.Any, types.Any)
def _call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    convention, kinds = context.call_conv, signature.args[1:]
    pointer = convention.get_function_type(types.none, kinds).as_pointer()
    function = builder.inttoptr(values[0], pointer)
    status, _ = convention.call_function(builder, function, types.none, kinds, values[1:])
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return context.get_dummy_value()
