"""The one way in which hot loops are compiled, and the disk cache that keeps them.

`@kernel` compiles a function on its first call; `@inlined` also has LLVM inline it into other
kernels. Both leave the function as it is under NUMBA_DISABLE_JIT=1.

numba's own cache misses edits to a callee in another file, cannot keep a closure over a kernel,
and numbers its files in a way that two cold processes can confuse. Here each compiled variant is
one file, named by all that it depends on: the source of the kernel's module and its imports, the
values that it closes over, its argument types, the processor and the library versions. So a
`functools.cache` factory may fix shapes and switches at compile time by closing over them.
"""

import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from platformdirs import user_cache_path

from neuraltd.files import replacing
from neuraltd.sources import code_hash, digest, source_file

F = TypeVar("F", bound=Callable[..., Any])

CACHE = Path(numba.config.CACHE_DIR or user_cache_path("neuraltd"))  # type: ignore[attr-defined]
OPTIONS: dict[str, Any] = {
    "fastmath": {"contract"},  # fused multiply-add alone: the other flags hide NaN and overflow
    "error_model": "numpy",
    "nogil": True,
    "forceinline": False,
    "no_cfunc_wrapper": True,
}


class _Cache(NullCache):
    """The compiled variants of one kernel."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _file(self, arguments: object, codegen: Any) -> Path:
        versions = sys.version, numba.__version__, np.__version__
        switches = numba.config.BOUNDSCHECK, numba.config.OPT  # type: ignore[attr-defined]
        return CACHE / f"{self.name}-{digest(arguments, codegen.magic_tuple(), versions, switches)}"

    def load_overload(self, sig: object, target_context: Any) -> CompileResult | None:
        target_context.refresh()
        try:
            payload = pickle.loads(self._file(sig, target_context.codegen()).read_bytes())
        except (FileNotFoundError, EOFError, pickle.UnpicklingError):
            return None
        return CompileResult._rebuild(target_context, *payload)

    def save_overload(self, sig: object, cres: Any) -> None:
        if not cres.library.has_dynamic_globals:  # addresses are good for one process only
            with replacing(self._file(sig, cres.codegen)) as scratch:
                scratch.write_bytes(dumps(cres._reduce()))


def _describe(value: Any) -> object:
    """A closed-over value, in a form that is the same in every process."""
    if isinstance(value, tuple):
        return type(value).__name__, [_describe(item) for item in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if hasattr(value, "__qualname__"):  # a kernel's name ends in its own digest
        return value.__module__, value.__qualname__
    return value


def kernel_with(**options: Any) -> Callable[[F], F]:
    """`kernel`, with further numba options."""

    def compile_lazily(function: F) -> F:
        module = function.__module__
        closure = [_describe(cell.cell_contents) for cell in function.__closure__ or ()]
        place = module, function.__qualname__, function.__code__.co_firstlineno
        name = f"{function.__name__}_{digest(code_hash(module), place, closure)}"
        function.__qualname__ = name  # LLVM links by name, so variants must not share one
        compiled: Any = numba.njit(**(OPTIONS | options))(function)
        if compiled is not function and source_file(module):
            compiled._cache = _Cache(name)
        return cast(F, compiled)

    return compile_lazily


kernel = kernel_with()
inlined = kernel_with(forceinline=True)
