"""Algorithm 1 without h, and without γφ′(φᵀg) in the hidden layer."""

from neuraltd.core.rules import Transition
from neuraltd.core.rules.greedy_gq import terms
from neuraltd.core.types import Floats

LABEL = "Greedy-GQ without h or the hidden correction"


def no_h_or_hidden_correction(
    t: Transition, g: Floats, *, alpha: float, beta: float
) -> tuple[Floats, Floats]:
    """The step in θ, and the new g."""
    td, correction, _, residual = terms(t, g)
    return alpha * (td - t.output * correction), g + beta * residual
