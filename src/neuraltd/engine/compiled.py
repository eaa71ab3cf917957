"""The one way in which code is compiled: `kernel` for the engine, `compile_core` for plug-ins.

Compiled code may call plain Python functions, which are compiled with it and inlined. It gives the
same bits on every processor: numpy's functions become those of `elementary`, and `fusion` says
where a multiplication and an addition are fused. A kernel that Python calls is optimised, together
with all that it calls, and kept by `compile_cache`. So a `functools.cache` factory may fix shapes,
switches and plug-ins at compile time by closing over them. Under NUMBA_DISABLE_JIT=1 nothing is
compiled.
"""

import inspect
import math
import re
from collections.abc import Callable
from functools import cache, cached_property, partial, update_wrapper
from types import CellType, FunctionType
from typing import Any, cast, overload

import numba
import numpy as np
from numba.core import config, errors, types, typing
from numba.core.compiler import Flags, compile_extra
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack
from numba.extending import models, register_model

from neuraltd.engine import elementary
from neuraltd.engine.compile_cache import Cache, fingerprint, globals_read
from neuraltd.engine.fusion import NOT_REPEATABLE
from neuraltd.engine.passes import Pipeline, Unoptimised, is_users
from neuraltd.errors import UserError

_TYPING, _TARGET = cpu_target.typing_context, cpu_target.target_context
_UNCOMPILED = config.DISABLE_JIT  # type: ignore[attr-defined]


@overload
def kernel[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def kernel[F: Callable[..., Any]](
    *, inline: bool = False, allocates: bool = True
) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, *, inline: bool = False, allocates: bool = True) -> Any:
    """Compile a function when it is first called.

    `inline` copies it into each kernel that calls it. Without `allocates`, neither it nor what it
    calls counts references to arrays, which is faster; it may then not make or return one.
    """
    if function is None:
        return partial(kernel, inline=inline, allocates=allocates)
    return function if _UNCOMPILED else _Kernel(function, inline, allocates)


_plugins: dict[object, tuple[Any, str]] = {}


def compile_core[F: Callable[..., Any]](function: F) -> F:
    """An inlined kernel of a plain numpy function, as it and the values that it reads are now.

    Equal functions give the same kernel. Keyword-only parameters may also be passed by position.
    """
    if isinstance(function, _Kernel):
        return function
    plain = getattr(function, "py_func", function)
    if not isinstance(plain, FunctionType):
        raise UserError(f"{function!r} cannot be compiled. Give a function made by def or lambda.")
    key = plain.__code__.co_filename, plain.__name__, fingerprint(plain)
    compiled, as_made = _plugins.get(key, (None, ""))
    if fingerprint(compiled) != as_made:  # an array that it reads may have been changed in place
        compiled = kernel(inline=True)(_snapshot(plain, plain.__name__))
        _plugins[key] = compiled, fingerprint(compiled)
    return cast(F, compiled)


def _snapshot(function: Any, name: str) -> FunctionType:
    """A copy that takes every argument by position, and sees no later change to its globals."""
    code = function.__code__
    count = code.co_argcount + code.co_kwonlyargcount
    defaults = function.__defaults__ or ()
    for keyword in code.co_varnames[code.co_argcount : count]:
        if defaults or keyword in (function.__kwdefaults__ or {}):
            defaults += ((function.__kwdefaults__ or {}).get(keyword),)
    closure = tuple(CellType(cell.cell_contents) for cell in function.__closure__ or ())
    code = code.replace(co_argcount=count, co_kwonlyargcount=0)
    outside = function.__globals__ | globals_read(function)
    copy = FunctionType(code, outside, name, defaults or None, closure)
    copy.__qualname__, copy.__module__ = name, __name__
    return copy


class _Callee(types.Callable, types.Dummy):
    """The numba type of a function that is compiled as a part of its caller."""

    def __init__(self, owner: Any) -> None:
        self.owner, self.py_func = owner, getattr(owner, "py_func", None)
        super().__init__(f"{owner.__name__}#{id(owner)}")

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return self.owner.call_type(args, kws)

    def get_call_signatures(self) -> Any:
        return [], True

    def get_impl_key(self, sig: Any) -> Any:
        return self.owner.implementation(sig)


register_model(_Callee)(models.OpaqueModel)


class _Kernel:
    def __init__(self, function: Any, inline: bool, allocates: bool) -> None:
        update_wrapper(self, function)  # type: ignore[arg-type]
        self.py_func, self.options = function, (inline, allocates)
        self._variants: dict[object, Any] = {}
        self._compiling = False
        self._numba_type_ = _Callee(self)

    @cached_property
    def _function(self) -> FunctionType:
        """LLVM links by name, so kernels that differ must not share one."""
        name = re.sub(r"\W", "", self.py_func.__name__, flags=re.ASCII)
        return _snapshot(self.py_func, f"{name}_{fingerprint(self)}")

    @cached_property
    def _entry(self) -> Any:
        options = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
        options |= {"_nrt": self.options[1], "pipeline_class": _Pipeline, "forceinline": False}
        entry: Any = numba.njit(**options)(self._function)  # type: ignore[call-overload]
        entry._cache = Cache(self._function.__name__)
        return entry

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._entry(*arguments, **keywords)

    def _variant(self, args: tuple[Any, ...]) -> Any:
        inline, allocates = self.options
        caller = ConfigStack.top_or_none()
        key = args, allocates and (caller is None or caller.nrt)
        if key not in self._variants:
            flags: Any = Flags()
            flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
            flags.error_model, flags.forceinline, flags.nrt = "numpy", inline, key[1]
            flags.boundscheck = is_users(self.py_func)
            library = Unoptimised(_TARGET.codegen(), self._function.__name__)
            if self._compiling:
                raise errors.TypingError(f"{self.py_func.__name__} calls itself; use a loop")
            try:
                self._compiling = True
                result = compile_extra(
                    _TYPING, _TARGET, self._function, args, None, flags, {}, library, _Pipeline
                )
            finally:
                self._compiling = False
            _TARGET.insert_user_function(result.fndesc, result.fndesc, [library])
            self._variants[key] = result
        return self._variants[key]

    def call_type(self, args: Any, kws: Any) -> Any:
        signature = inspect.signature(self._function)
        args = typing.fold_arguments(
            signature,
            args,
            kws,
            lambda index, parameter, kind: kind,
            lambda index, parameter, default: types.Omitted(default),
            lambda index, parameter, kinds: types.StarArgTuple(kinds),
        )
        if not self.options[0]:  # one variant serves all constants
            args = map(types.unliteral, args)
        return self._variant(tuple(args)).signature.replace(pysig=signature)

    def implementation(self, signature: Any) -> Any:
        return self._variant(signature.args).fndesc


@cache
def _on_arrays(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of one or two floats, as a kernel that takes arrays."""

    def unary(x: Any) -> Any:
        result = np.empty(x.shape)
        for n, value in enumerate(x.flat):
            result.flat[n] = function(value)
        return result

    def binary(x: Any, y: Any) -> Any:
        result = np.zeros_like(x + y, np.float64)
        for n, (a, b) in enumerate(np.nditer((np.asarray(x), np.asarray(y)))):
            result.flat[n] = function(a.item(), b.item())
        return result

    return kernel(unary if function.__code__.co_argcount == 1 else binary)


class _StandIn:
    """One of numpy's functions, which becomes ours or stays as it is by its arguments' types."""

    def __init__(self, name: str, original: Any) -> None:
        self.__name__, self.original = name, original
        self._numba_type_ = _Callee(self)

    def _chosen(self, args: Any) -> Any:
        ours = (elementary.INEXACT | elementary.EXACT)[self.__name__]
        whole = [isinstance(getattr(kind, "dtype", kind), types.Integer) for kind in args]
        if ours is elementary.power and whole[-1]:
            ours = elementary.natural_power if whole[0] else elementary.whole_power
        if any(isinstance(kind, types.Array) for kind in args):
            ours = _on_arrays(ours) if self.__name__ in elementary.INEXACT else self.original
        return _TYPING.resolve_value_type(_helper(ours))

    def call_type(self, args: Any, kws: Any) -> Any:
        return self._chosen(args).get_call_type(_TYPING, args, kws)

    def implementation(self, signature: Any) -> Any:
        return self._chosen(signature.args).get_impl_key(signature)


def _named(names: Any) -> dict[int, tuple[str, Any]]:
    found = [
        (name, vars(home)[name]) for home in (np, math) for name in names if name in vars(home)
    ]
    return {id(function): (name, function) for name, function in found}


_STAND_INS = {k: _StandIn(*v) for k, v in _named(elementary.INEXACT | elementary.EXACT).items()}
_STAND_INS[id(pow)] = _STAND_INS[id(np.power)]
_REFUSED = _named(elementary.REFUSED)


def _helper(value: Any) -> Any:
    """A plain function as a kernel, unless numba has code of its own for it."""
    plain = isinstance(value, FunctionType) and _TYPING._get_global_type(value) is None
    return compile_core(value) if plain or numba.extending.is_jitted(value) else value


def _substitute(value: Any, place: Any = None) -> Any:
    """What compiled code gets in the place of a global or closed-over value."""
    if id(value) in _REFUSED or value is np.linalg or value is np.random:
        raise errors.TypingError(NOT_REPEATABLE, loc=place)
    return _STAND_INS.get(id(value)) or _helper(value)


class _Pipeline(Pipeline):
    substitute = staticmethod(_substitute)
