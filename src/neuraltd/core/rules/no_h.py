"""Algorithm 1 without h."""

from neuraltd.core.rules import Transition
from neuraltd.core.rules.greedy_gq import terms
from neuraltd.core.types import Floats

LABEL = "Greedy-GQ without h"


def no_h(t: Transition, g: Floats, *, alpha: float, beta: float) -> tuple[Floats, Floats]:
    """The step in θ, and the new g."""
    td, correction, _, residual = terms(t, g)
    return alpha * (td - correction), g + beta * residual
