"""Calls from one kernel to another by its address.

numba copies a callee into each caller and optimises it again, which for the network's passes takes
seconds. Called by address, they are compiled once and serve every optimiser and activation, and the
loop over episodes serves every rule. Under NUMBA_DISABLE_JIT=1 a function is its own address.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable


def address(function: Any, signature: Any) -> Any:
    """Where the machine code of a kernel starts, once it is compiled for `signature`."""
    if not hasattr(function, "_entry"):
        return function
    if signature.args not in function._entry.overloads:
        function._entry.compile(signature.args)
    compiled = function._entry.overloads[signature.args]
    assert compiled.signature.return_type == signature.return_type
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def address_for(function: Any, *arguments: Any) -> Any:
    """The `address` of a kernel that returns nothing, for arguments like these."""
    return address(function, types.none(*map(numba.typeof, arguments)))


def caller(signature: Any = None) -> Callable[[Any, tuple], Any]:
    """The function `call(address, arguments)`, for kernels of this signature.

    Without a signature it is for what `address_for` gave, and needs arguments of those same types.
    """
    result = signature.return_type if signature else types.none

    def call(function: Any, arguments: tuple) -> Any:
        return function(*arguments)

    def lower(context: Any, builder: Any, given: Any, values: Any) -> Any:
        wanted = signature.args if signature else tuple(given.args[1])
        kind = context.call_conv.get_function_type(result, wanted).as_pointer()
        passed = zip(cgutils.unpack_tuple(builder, values[1]), given.args[1], wanted, strict=True)
        arguments = [context.cast(builder, *argument) for argument in passed]
        function = builder.inttoptr(values[0], kind)
        status, value = context.call_conv.call_function(
            builder, function, result, wanted, arguments
        )
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return value

    type_callable(call)(lambda context: lambda function, arguments: result)
    lower_builtin(call, types.Integer, types.BaseTuple)(lower)
    return call
