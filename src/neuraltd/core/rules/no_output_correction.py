"""Algorithm 1 without γφ′(φᵀg) in the output layer."""

from neuraltd.core.rules import Transition
from neuraltd.core.rules.greedy_gq import terms
from neuraltd.core.types import Floats

LABEL = "Greedy-GQ without the output correction"


def no_output_correction(
    t: Transition, g: Floats, *, alpha: float, beta: float
) -> tuple[Floats, Floats]:
    """The step in θ, and the new g."""
    td, correction, h, residual = terms(t, g)
    return alpha * (td - (1 - t.output) * correction - h), g + beta * residual
