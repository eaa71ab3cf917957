"""Greedy-GQ(λ): Maei's form with eligibility traces, which are cut when the agent explores."""

from neuraltd.core.rules import Transition
from neuraltd.core.types import Floats

LABEL = "Greedy-GQ(λ)"


def traced(t: Transition, trace: Floats, new: Floats) -> Floats:
    """A trace with `new` added. A new episode or an exploring action cuts off its past."""
    return (1 - t.first) * (1 - t.explored) * trace + new


def correction(t: Transition, g: Floats, e: Floats, lam: float) -> Floats:
    """γ(1 − λ′)(eᵀg)φ′, where λ′ is 0 if the next action cuts the trace, and otherwise λ."""
    next_lam = (1 - t.next_explored) * lam
    return t.discount * (1 - next_lam) * t.dot(e, g, "global") * t.next_phi


def greedy_gq_lambda(
    t: Transition, g: Floats, e: Floats, d: Floats, *, alpha: float, beta: float, lam: float = 0.8
) -> tuple[Floats, Floats, Floats, Floats]:
    """The step in θ, then the new g, and the traces of φ (e) and of ∇²Q·g (d), faded by γλ."""
    estimate, hessian_g = t.dot(t.phi, g, "global"), t.hessian_times(g, "exact")
    e, d = traced(t, e, t.phi), traced(t, d, hessian_g)
    h = t.delta * d - estimate * hessian_g
    step = alpha * (t.delta * e - correction(t, g, e, lam) - h)
    fade = t.discount * lam
    return step, g + beta * (t.delta * e - estimate * t.phi), fade * e, fade * d
