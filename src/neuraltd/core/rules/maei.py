"""Nonlinear Greedy-GQ in the form of Maei et al. (2009): one φᵀg, and the whole Hessian in h."""

from neuraltd.core.rules import Transition
from neuraltd.core.types import Floats

LABEL = "Maei's form"


def maei(t: Transition, g: Floats, *, alpha: float, beta: float) -> tuple[Floats, Floats]:
    """The step in θ, and the new g."""
    estimate = t.dot(t.phi, g, "global")
    h = (t.delta - estimate) * t.hessian_times(g, "exact")
    step = alpha * (t.delta * t.phi - t.discount * estimate * t.next_phi - h)
    return step, g + beta * (t.delta - estimate) * t.phi
