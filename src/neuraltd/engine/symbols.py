"""A stand-in for an array over a network's weights, which records what numpy is asked to do to it.

A hidden weight's φ is a number for its unit times an input. So a value is kept as a sum of terms
that depend on the input, each with a coefficient that does not. Most of a rule's arithmetic then
acts on the coefficients, once for each unit in place of once for each weight.
"""

from collections.abc import Callable
from functools import reduce
from numbers import Real
from typing import Any

import numpy as np

from neuraltd.engine.expressions import Expression, indices_of, node, plus, times

Terms = dict[Expression, Expression]
"""The coefficient of each term. The term 1.0 holds what does not depend on the input."""

_FUNCTIONS = "exp expm1 log log1p logaddexp tanh sin cos arctan2 hypot sqrt sign floor rint"
_COMPARISONS = {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="}
# A truth value is held as 1 or 0.
_TEXT = {
    "divide": "{0} / {1}",
    "power": "{0} ** {1}",
    "absolute": "abs({0})",
    "where": "np.where({0} != 0.0, {1}, {2})",
    "invert": "np.where({0} != 0.0, 0.0, 1.0)",
    "bitwise_and": "np.where(({0} != 0.0) & ({1} != 0.0), 1.0, 0.0)",
    "bitwise_or": "np.where(({0} != 0.0) | ({1} != 0.0), 1.0, 0.0)",
    "isfinite": "np.where(np.isfinite({0}), 1.0, 0.0)",
} | {
    name: f"np.where({{0}} {sign} {{1}}, 1.0, 0.0)"
    for name, sign in (_COMPARISONS | {"equal": "==", "not_equal": "!="}).items()
}
_TEXT |= {f"logical_{a}": _TEXT[b] for a, b in [("and", "bitwise_and"), ("or", "bitwise_or")]}
_TEXT["logical_not"] = _TEXT["invert"]
_CALLED = {*_FUNCTIONS.split(), "maximum", "minimum", "clip", "copysign"}


def terms_of(expression: Expression) -> Terms:
    """An expression as a single term."""
    return {expression: 1.0} if "i" in indices_of(expression) else {1.0: expression}


def whole(terms: Terms) -> Expression:
    """The terms, added up."""
    return reduce(plus, (times(factor, term) for term, factor in terms.items()))


def _add(a: Terms, b: Terms) -> Terms:
    total = {term: plus(a.get(term, 0.0), b.get(term, 0.0)) for term in a | b}
    return {term: factor for term, factor in total.items() if factor != 0} or {1.0: 0.0}


def _multiply(a: Terms, b: Terms) -> Terms:
    if list(a) != [1.0] and list(b) != [1.0]:
        a, b = (terms if len(terms) == 1 else terms_of(whole(terms)) for terms in (a, b))
    return _add({times(s, t): times(c, d) for s, c in a.items() for t, d in b.items()}, {})


def _apply(name: str, *operands: Terms) -> Terms:
    if name in _ALGEBRA:
        return _ALGEBRA[name](*operands)
    values = [whole(terms) for terms in operands]
    if name == "where" and isinstance(values[0], float):
        return operands[1 if values[0] else 2]
    if name == "power" and isinstance(values[1], float) and values[1].is_integer():
        return terms_of(node(f"{{}} ** {int(values[1])}", values[0]))
    if name == "divide" and "i" not in indices_of(values[1]):
        return {term: node(_TEXT[name], factor, values[1]) for term, factor in operands[0].items()}
    if name in _CALLED:
        return terms_of(node(f"np.{name}({', '.join(['{}'] * len(values))})", *values))
    if name in _TEXT:
        return terms_of(node(_TEXT[name], *values))
    raise TypeError(f"np.{name} cannot be used in a rule; t.dot sums over the weights")


_ALGEBRA: dict[str, Callable[..., Terms]] = {
    "add": _add,
    "multiply": _multiply,
    "negative": lambda a: _multiply({1.0: -1.0}, a),
    "subtract": lambda a, b: _add(a, _apply("negative", b)),
    "square": lambda a: _multiply(a, a),
    "positive": lambda a: a,
    "zeros_like": lambda a: {1.0: 0.0},
    "ones_like": lambda a: {1.0: 1.0},
}


class Symbol(np.lib.mixins.NDArrayOperatorsMixin):
    """A value at each hidden weight v[m, i], each output weight w[m], and the output's bias."""

    def __init__(self, *parts: Terms) -> None:
        self.parts = parts

    @classmethod
    def of(cls, *parts: Expression) -> Symbol:
        """From an expression for each of the three parts, or from one for all."""
        return cls(*map(terms_of, parts * (3 // len(parts))))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        # `g += x` names g as the output, and rebinds it to the result.
        if options.get("out", [None])[0] is operands[0]:
            del options["out"]
        return _call(name, operands, options)

    def __array_function__(self, function: Any, types: Any, operands: Any, options: Any) -> Any:
        return _call(function.__name__, operands, options)

    def __bool__(self) -> bool:
        raise TypeError("a rule cannot branch on a number; use np.where, np.maximum or np.minimum")

    def __float__(self) -> float:
        raise TypeError("a rule's values are arrays; use numpy's functions in place of math's")


def symbol(value: object) -> Symbol:
    """A symbol, or a constant as one."""
    if isinstance(value, Symbol):
        return value
    if isinstance(value, Real | np.bool_):
        return Symbol.of(float(value))
    raise TypeError(f"a rule computes with numbers and values for each weight, not with {value!r}")


def _call(name: str, operands: tuple[Any, ...], options: dict[str, Any]) -> Symbol:
    if options:
        raise TypeError(f"np.{name} takes no keyword arguments in a rule")
    if name == "clip":  # either bound may be None
        value, low, high = operands
        operands = value, -np.inf if low is None else low, np.inf if high is None else high
    parts = zip(*(symbol(operand).parts for operand in operands), strict=True)
    return Symbol(*(_apply(name, *part) for part in parts))
