"""Greedy-GQ after Lee & Anderson: Algorithm 1, and with linear features section II, where h = 0."""

from neuraltd.core.q_network import Hessian
from neuraltd.core.rules import Transition
from neuraltd.core.types import Floats

LABEL = "Greedy-GQ"


def terms(
    t: Transition, g: Floats, hessian: Hessian | None = None
) -> tuple[Floats, Floats, Floats, Floats]:
    """Section III.A: δφ, the correction γφ′(φᵀg), h, and the direction in which g moves."""
    estimate = t.dot(t.phi, g)
    correction = t.discount * t.next_phi * estimate
    h = (t.delta - estimate) * t.hessian_times(g, hessian)
    return t.delta * t.phi, correction, h, (t.delta - estimate) * t.phi


def greedy_gq(t: Transition, g: Floats, *, alpha: float, beta: float) -> tuple[Floats, Floats]:
    """The step in θ, and the new g."""
    td, correction, h, residual = terms(t, g)
    return alpha * (td - correction - h), g + beta * residual
