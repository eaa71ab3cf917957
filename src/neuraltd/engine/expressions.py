"""Expressions over a network's units (m) and inputs (i), and the loops that evaluate them.

An expression is a float or a `Node`. Equal nodes are one object, so shared work is done once, and
each is evaluated in the outermost loop that has all its indices.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import count

PRODUCT, SUM = "{} * {}", "{} + {}"


@dataclass(frozen=True, eq=False)
class Node:
    """Source text with a {} for each operand, or with `over` the sum of one along that index."""

    text: str
    operands: tuple[Expression, ...]
    indices: frozenset[str]
    over: str = ""


Expression = Node | float


def indices_of(expression: Expression) -> frozenset[str]:
    """The loop indices on which it depends."""
    return expression.indices if isinstance(expression, Node) else frozenset()


@cache
def node(text: str, *operands: Expression, indices: str = "", over: str = "") -> Node:
    """The one node with this text and these operands. The text itself may use `indices`."""
    own = frozenset(indices).union(*map(indices_of, operands))
    return Node(text, operands, own - {over}, over)


def times(a: Expression, b: Expression) -> Expression:
    """a * b. A term that is multiplied by the constant 0 is never computed."""
    if a == 0 or b == 0:
        return 0.0
    if isinstance(a, float) and isinstance(b, float):
        return a * b
    return b if a == 1 else a if b == 1 else node(PRODUCT, a, b)


def plus(a: Expression, b: Expression) -> Expression:
    """a + b."""
    if isinstance(a, float) and isinstance(b, float):
        return a + b
    return b if a == 0 else a if b == 0 else node(SUM, a, b)


def summed(expression: Expression, index: str, length: int) -> Expression:
    """The sum along an index of this length."""
    if index not in indices_of(expression):
        return times(float(length), expression)
    return node(str(length), expression, over=index)


class Scope:
    """The lines of a function's body, or of a loop over one index within it."""

    def __init__(self, parent: Scope | None = None, index: str = "") -> None:
        self.parent, self.index = parent, index
        self.lines: list[str] = []
        self._names: dict[Node, str] = {}
        self._numbers: Iterator[int] = parent._numbers if parent else count()

    @contextmanager
    def loop(self, index: str, length: int) -> Iterator[Scope]:
        """A loop, which follows the lines that were moved out of it."""
        yield (body := Scope(self, index))
        self.lines += [f"for {index} in range({length}):", *(f"    {x}" for x in body.lines)]

    def name(self, expression: Expression) -> str:
        """A variable or literal that holds the expression, whose lines are added if need be."""
        if not isinstance(expression, Node):
            return f"({expression!r})".replace("inf", "np.inf").replace("nan", "np.nan")
        if self.parent and self.index not in expression.indices:
            return self.parent.name(expression)
        if expression not in self._names:
            term = self._term if expression.text == SUM else self.name
            text = (
                self._sum(expression)
                if expression.over
                else expression.text.format(*map(term, expression.operands))
            )
            self._names[expression] = name = f"t{next(self._numbers)}"
            self.lines.append(f"{name} = {text}")
        return self._names[expression]

    def _term(self, term: Expression) -> str:
        """A product of this loop is written out within its sum, so that the two are fused."""
        own = self.parent is None or self.index in indices_of(term)
        if isinstance(term, Node) and term.text == PRODUCT and own:
            return PRODUCT.format(*map(self.name, term.operands))
        return self.name(term)

    def _sum(self, total: Node) -> str:
        """A long sum goes into four parts in turn, so that no addition waits for the last."""
        length = int(total.text)
        parts = [f"t{next(self._numbers)}" for _ in range(4 if length > 32 else 1)]
        self.lines.append(" = ".join([*parts, "0.0"]))
        with self.loop(total.over, length) as body:
            added = f"{parts[0]} + {body._term(total.operands[0])}"
            body.lines.append(f"{', '.join(parts)} = {', '.join([*parts[1:], added])}")
        return " + ".join(parts)
