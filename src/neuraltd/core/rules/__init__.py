"""Learning rules, one to a file, and the transition that each is given.

A rule is `rule(t, *state, **parameters)`. It returns the step in the weights θ, followed by its new
state. The state has one value for each weight and starts at zero. The arithmetic is elementwise
over the weights, and `t.dot` and `t.hessian_times` supply what is not.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from neuraltd.core.q_network import Hessian, hessian_times, layers, slope, td_error
from neuraltd.core.types import Floats

Projection = Literal["unit", "layer", "global"]


@dataclass(frozen=True)
class Transition:
    """One step from (s, a) to s′. Given only the first four fields, Q is linear in φ."""

    delta: Any  # the TD error δ
    discount: Any  # γ, or 0 if s′ is terminal
    phi: Floats  # φ = ∇Q(s, a)
    next_phi: Floats  # φ′ = ∇Q(s′, a′)
    first: Any = 0.0  # 1 on an episode's first transition
    explored: Any = 0.0  # 1 if a was not the greedy action
    next_explored: Any = 0.0  # 1 if the action chosen in s′ is not the greedy one
    count: Any = 1.0  # the updates so far, with this one
    theta: Any = 0.0  # the weights
    output: Any = 1.0  # 1 at the output layer's weights, and 0 at the hidden layer's
    z: Any = 0.0  # at each weight, the output of its hidden unit; 0 at the output's bias
    x: Any = None  # the network's inputs
    projection: Projection = "unit"
    cross_block: bool = False

    @classmethod
    def of(
        cls,
        theta: Floats,
        hidden: int,
        x: Floats,
        reward: Any,
        discount: Any,
        next_x: Floats,
        **fields: Any,
    ) -> Transition:
        """A network's transition from the inputs x to x′, which both end in the bias's constant."""
        v, w = layers(theta, hidden)

        def gradient(x: Floats) -> tuple[Floats, Floats]:
            z = np.tanh(v @ x)
            return np.append(np.outer(slope(w[:-1], z), x), [*z, x[-1]]), np.append(z, x[-1])

        (phi, z), (next_phi, next_z) = gradient(x), gradient(next_x)
        delta = td_error(reward, discount, next_z @ w, z @ w)
        output = np.repeat([0.0, 1.0], [v.size, w.size])
        units = np.append(np.repeat(z[:-1], len(x)), [*z[:-1], 0.0])
        return cls(
            delta, discount, phi, next_phi, theta=theta, output=output, z=units, x=x, **fields
        )

    def dot(self, a: ArrayLike, b: ArrayLike, span: Projection | None = None) -> Any:
        """At each weight, aᵀb over its hidden unit, its layer or all the weights.

        The output layer counts as one unit. The span defaults to the agent's `projection`.
        """
        products = np.multiply(a, b) * np.ones_like(self.phi)
        if (span or self.projection) == "global" or self.x is None:
            return products.sum()
        v, w = self._layers(products)
        sums = {"unit": v.sum(axis=1), "layer": np.full(len(v), v.sum())}[span or self.projection]
        return np.append(np.repeat(sums, len(self.x)), np.full(len(w), w.sum()))

    def hessian_times(self, g: Floats, form: Hessian | None = None) -> Floats:
        """∇²Q(s, a)·g. The form defaults to the paper's, or with `cross_block` to the exact one."""
        if self.x is None:
            return 0.0 * g
        form = form or ("exact" if self.cross_block else "block")
        z, w, g_w = (self._layers(values)[1][:-1, None] for values in (self.z, self.theta, g))
        g_v = self._layers(g)[0]
        h_v, h_w = hessian_times(form, self.x, z, w, g_v, g_w, (g_v @ self.x)[:, None])
        return np.append(h_v, np.append(h_w, 0.0))

    def _layers(self, values: Floats) -> tuple[Floats, Floats]:
        return layers(values, int(self.output.sum()) - 1)
