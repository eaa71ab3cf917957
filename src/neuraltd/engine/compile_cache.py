"""The disk cache of compiled kernels.

numba's own cache misses edits to a callee in another file, cannot keep a closure over a function,
and trusts what it reads. Here each variant is one file, named by all that it depends on: the
bytecode of the kernel and of all that it calls, the values that these read from their closures and
modules, the argument types, the processor, the compiler's own source and the library versions.
A file that is damaged, or cannot be read or written, costs a compilation and nothing else.
"""

import hashlib
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import config, types
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.cpython import hashing  # noqa: F401 - defines symbols that a user's cached code may use
from platformdirs import user_cache_path

from neuraltd.files import replacing
from neuraltd.plugins import resolved
from neuraltd.sources import code_hash

CACHE = Path(config.CACHE_DIR or user_cache_path("neuraltd"))  # type: ignore[attr-defined]
_LIBRARIES = ("numpy", "numba", "math", "builtins")  # their versions stand for their contents
_PLAIN = int | float | complex | str | bytes | frozenset | slice | Enum | np.dtype | type


def fingerprint(value: object) -> str:
    """A name for all that compiled code can learn from a value, the same in every process."""
    return hashlib.sha256(repr(_describe(value, (), [])).encode()).hexdigest()[:20]


def globals_read(function: FunctionType) -> dict[str, Any]:
    """The globals that a function mentions, with their present values."""
    known = function.__globals__
    return {name: resolved(known[name]) for name in _names(function.__code__) if name in known}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _describe(value: Any, names: tuple[str, ...], seen: list[object]) -> object:
    """`names` are those that the calling code mentions; `seen` has been described already."""
    if isinstance(value, ModuleType):
        if value.__name__.partition(".")[0] in _LIBRARIES or (value, names) in seen:
            return value.__name__
        seen.append((value, names))
        return [(n, _describe(getattr(value, n), names, seen)) for n in names if n in vars(value)]
    if isinstance(value, FunctionType):
        if value in seen:
            return seen.index(value)
        seen.append(value)
        names = tuple(_names(value.__code__))
        outside = list(globals_read(value).items())
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        defaults = value.__defaults__, [*(value.__kwdefaults__ or {}).items()]
        return _describe([value.__code__, outside, closure, defaults], names, seen)
    if isinstance(value, CodeType):
        arguments = value.co_argcount + value.co_kwonlyargcount, value.co_varnames
        return value.co_code, value.co_names, arguments, _describe(value.co_consts, (), seen)
    if isinstance(value, tuple | list):
        return getattr(value, "_fields", ()), [_describe(item, names, seen) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, types.BaseTuple):
        return getattr(value, "fields", ()), _describe(value.types, (), seen)  # type: ignore[attr-defined]
    if hasattr(value, "py_func"):  # a kernel
        return getattr(value, "options", ()), _describe(value.py_func, (), seen)
    if isinstance(value, type) and issubclass(value, Enum):
        return repr(list(value))
    if isinstance(value, _PLAIN | types.Type):
        return repr(value), getattr(value, "_fields", ()), getattr(value, "_field_defaults", ())
    return type(value).__name__, getattr(value, "__name__", "")  # a built-in, or not compilable


@cache
def _toolchain() -> str:
    """What shapes compiled code unseen by `_describe`: numba, and the modules that extend it."""
    files = sorted(Path(__file__).parent.glob("*.py"))
    extensions = [f"{__package__}.{f.stem}" for f in files if b"from numba" in f.read_bytes()]
    sources = code_hash(*extensions)
    switches = config.BOUNDSCHECK, repr(config.OPT)  # type: ignore[attr-defined]
    return fingerprint([sources, sys.version, numba.__version__, np.__version__, switches])


class Cache(NullCache):
    """The compiled variants of one kernel."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _file(self, arguments: object, codegen: Any) -> Path:
        return (
            CACHE / f"{self.name}-{fingerprint([arguments, codegen.magic_tuple(), _toolchain()])}"
        )

    def load_overload(self, sig: object, target_context: Any) -> CompileResult | None:
        """The variant for these argument types, if an intact file holds it."""
        rtsys.initialize(target_context)  # numba's own cache loads its whole compiler here
        file = self._file(sig, target_context.codegen())
        with suppress(OSError, ImportError, AttributeError):  # an argument's class may have moved
            stored = file.read_bytes()
            if stored == _sealed(file, stored[32:]):
                return CompileResult._rebuild(target_context, *pickle.loads(stored[32:]))
        return None

    def save_overload(self, sig: object, cres: Any) -> None:
        """Keep a variant, unless it holds addresses, which are good for one process only."""
        file = self._file(sig, cres.codegen)
        if not cres.library.has_dynamic_globals:
            with suppress(OSError), replacing(file) as scratch:
                scratch.write_bytes(_sealed(file, dumps(cres._reduce())))


def _sealed(file: Path, payload: bytes) -> bytes:
    return hashlib.sha256(file.name.encode() + payload).digest() + payload
