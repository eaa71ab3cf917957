"""Algorithm 1 with the sign of h reversed."""

from neuraltd.core.rules import Transition
from neuraltd.core.rules.greedy_gq import terms
from neuraltd.core.types import Floats

LABEL = "Greedy-GQ with h negated"


def flipped_h(t: Transition, g: Floats, *, alpha: float, beta: float) -> tuple[Floats, Floats]:
    """The step in θ, and the new g."""
    td, correction, h, residual = terms(t, g)
    return alpha * (td - correction + h), g + beta * residual
