"""Compile a learning rule: run it once on symbols, and write out the loops that it implies.

So a rule costs only what it uses, and a user's rule is treated exactly as ours are. Each kernel
takes the block of `neuraltd.engine.agent` and the rule's `memory`, an array of (rows, lanes). The
memory holds two rows for each numeric parameter, and then each of the rule's states.
"""

import inspect
import linecache
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from typing import Any

import numpy as np

from neuraltd import plugins
from neuraltd.core import q_network
from neuraltd.core.rules import Projection, Transition
from neuraltd.core.terms import term_sizes
from neuraltd.core.types import Floats
from neuraltd.engine.block import rows
from neuraltd.engine.compiled import kernel
from neuraltd.engine.expressions import Expression, Node, Scope, node, plus, summed, times
from neuraltd.engine.symbols import Symbol, Terms, symbol, whole
from neuraltd.errors import UserError
from neuraltd.sources import digest

Kernel = Callable[..., None]
_X, _Z, _W = (
    node("net.x[i]", indices="i"),
    node("net.z[m]", indices="m"),
    node("net.w[m]", indices="m"),
)
_BIAS = node("net.bias[:]")


@dataclass(frozen=True)
class _Symbolic(Transition):
    """A transition of symbols. A linear agent has no hidden layer, so its `columns` are 0."""

    units: int = 0
    columns: int = 0

    def dot(self, a: Any, b: Any, span: Projection | None = None) -> Symbol:
        hidden, output, bias = (symbol(a) * b).parts
        per_unit, last = (
            self._over_inputs(hidden),
            plus(summed(whole(output), "m", self.units), whole(bias)),
        )
        layer = summed(per_unit, "m", self.units)
        spans = {"unit": (per_unit, last, last), "layer": (layer, last, last)}
        return Symbol.of(*(spans | {"global": (plus(layer, last),)})[span or self.projection])

    def hessian_times(self, g: Any, form: q_network.Hessian | None = None) -> Any:
        if not self.columns:
            return Symbol.of(0.0)
        form = form or ("exact" if self.cross_block else "block")
        g_v, g_w = (Symbol(part, part, part) for part in symbol(g).parts[:2])
        xg = Symbol.of(self._over_inputs((self.x * g_v).parts[0]))
        operands: list[Any] = [self.x, Symbol.of(_Z), Symbol.of(_W), g_v, g_w, xg]
        h_v, h_w = map(symbol, q_network.hessian_times(form, *operands))
        return Symbol(h_v.parts[0], h_w.parts[0], {1.0: 0.0})

    def _over_inputs(self, terms: Terms) -> Expression:
        sums = (times(factor, summed(term, "i", self.columns)) for term, factor in terms.items())
        return reduce(plus, sums) if self.columns else 0.0


def _transition(units: int, columns: int, projection: Projection, cross_block: bool) -> Any:
    def gradient(x: Node, z: Node) -> Symbol:
        w_m, z_m = (Symbol.of(value) for value in (_W, z))
        hidden = Symbol.of(x) * q_network.slope(w_m, z_m)  # type: ignore[arg-type]
        return Symbol(hidden.parts[0], *Symbol.of(0.0, z, _BIAS).parts[1:])

    scalars = "delta", "discount", "first", "explored", "next_explored", "count"
    fields: dict[str, Any] = {name: Symbol.of(node(f"net.{name}[:]")) for name in scalars}
    fields |= {
        "phi": gradient(_X, _Z),
        "next_phi": gradient(
            node("net.next_x[i]", indices="i"), node("net.next_z[m]", indices="m")
        ),
        "theta": Symbol.of(node("net.v[m, i]", indices="mi"), _W, node(f"net.w[{units}]")),
        "output": Symbol.of(0.0, 1.0, 1.0),
        "z": Symbol.of(_Z, _Z, 0.0),
        "x": Symbol.of(_X),
    }
    return _Symbolic(
        **fields, projection=projection, cross_block=cross_block, units=units, columns=columns
    )


def is_switch(value: object) -> bool:
    """Whether a parameter is fixed at compile time, so that the rule may branch on it."""
    return isinstance(value, bool | np.bool_ | str)


class CompiledRule:
    """A rule's kernels for one shape of network. Only the kinds of its parameters matter here."""

    def __init__(
        self,
        rule: Callable[..., Any],
        parameters: Mapping[str, Any],
        inputs: int,
        hidden: int,
        projection: Projection,
        cross_block: bool,
    ) -> None:
        self._units, self._columns = units, columns = hidden or inputs, (inputs + 1) * (hidden > 0)
        self._t = t = _transition(units, columns, projection, cross_block)
        self._numeric = [name for name, value in parameters.items() if not is_switch(value)]
        given = dict(parameters)
        for k, name in enumerate(self._numeric):
            first, second = (node(f"memory[{2 * k + layer}]") for layer in range(2))
            given[name] = Symbol.of(first, second, second)
        self._states, self.rows = [], 2 * len(self._numeric)
        for _ in range(len(inspect.signature(rule).parameters) - len(plugins.parameters(rule)) - 1):
            output = self.rows + units * columns
            v = node(f"memory[{self.rows} + {columns} * m + i]", indices="mi")
            w, bias = node(f"memory[{output} + m]", indices="m"), node(f"memory[{output + units}]")
            self._states.append(Symbol.of(v, w, bias))
            self.rows = output + units + 1
        step, *states = _traced(rule, t, self._states, given)
        self.update = self._update([t.theta, *self._states], [t.theta + step, *states])

    def memory(self, parameters: Mapping[str, Any]) -> Floats:
        """One run's column of the memory, at its start."""
        pairs = [np.broadcast_to(parameters[name], 2) for name in self._numeric]
        return np.append(pairs, np.zeros(self.rows - 2 * len(pairs)))

    def measure(self, terms: Sequence[str]) -> Kernel:
        """A kernel that adds these terms to `net.totals`. The rule's first state is taken as g."""
        g: Any = self._states[0] if self._states else Symbol.of(0.0)
        # An import would make every method's results depend on that rule's file.
        td, correction, h, _ = plugins.module("rules", "greedy_gq").terms(self._t, g)
        sizes, body = term_sizes(self._t, g, td, correction, h), Scope()
        for k, term in enumerate(terms):
            size = body.name(whole(symbol(sizes[term]).parts[2]))
            body.lines.append(f"net.totals[{k}] += np.where(net.tracing[:] > 0.0, {size}, 0.0)")
        return _compiled(tuple(body.lines))

    def _update(self, olds: list[Symbol], news: list[Symbol]) -> Kernel:
        """Each value is computed before any weight that it reads is overwritten."""
        learning = node("{} > 0.0", node("net.learning[:]"))

        def stores(scope: Scope, part: int) -> list[str]:
            lines = []
            for old, new in zip(olds, news, strict=True):
                place = whole(old.parts[part])
                assert isinstance(place, Node)
                kept = node("np.where({}, {}, {})", learning, whole(new.parts[part]), place)
                lines.append(f"{place.text} = {scope.name(kept)}")
            return lines

        body = Scope()
        at_bias = stores(body, 2)
        with body.loop("m", self._units) as unit:
            at_output = stores(unit, 1)
            if self._columns:
                with unit.loop("i", self._columns) as weight:
                    at_hidden = stores(weight, 0)
                    weight.lines += at_hidden
            unit.lines += at_output
        return _compiled((*body.lines, *at_bias))


def _traced(
    rule: Callable[..., Any], t: Transition, states: list[Symbol], parameters: dict[str, Any]
) -> list[Symbol]:
    """What the rule returns. An error names the innermost line that is not the engine's."""
    try:
        results = rule(t, *states, **parameters)
    except Exception as error:
        others = Path(__file__).parent, Path(np.__file__).parent, Path(q_network.__file__)
        frames = traceback.extract_tb(error.__traceback__)
        own = [f for f in frames if not any(map(Path(f.filename).is_relative_to, others))]
        place = f"{own[-1].filename}:{own[-1].lineno}" if own else rule_name(rule)
        raise UserError(f"{place}: {type(error).__name__}: {error}") from None
    results = results if isinstance(results, tuple) else (results,)
    if len(results) != 1 + len(states) or not all(
        isinstance(r, Symbol | float | int) for r in results
    ):
        raise UserError(
            f"{rule_name(rule)} must return the step and then its {len(states)} state(s). "
            "Its parameters go after a * in its signature."
        )
    return list(map(symbol, results))


def rule_name(rule: object) -> str:
    """What to call a rule, which may be any callable."""
    return getattr(rule, "__name__", repr(rule))


@cache
def _compiled(lines: tuple[str, ...]) -> Kernel:
    name = f"rule_{digest(lines)}"
    start = f"def {name}(net, array):", "memory = rows(array, net.bias[:])"
    source = "\n    ".join((*start, *lines)) + "\n"
    file = f"<{name}>"
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    namespace: dict[str, Any] = {"__name__": __name__, "np": np, "rows": rows}
    exec(compile(source, file, "exec"), namespace)
    return kernel(allocates=False)(namespace[name])
