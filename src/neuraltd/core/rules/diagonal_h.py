"""Algorithm 1 with the Hessian's diagonal in h, and without γφ′(φᵀg) in the output layer.

This variant was found by a search for programs that give Lee & Anderson's Fig. 3.
"""

from neuraltd.core.rules import Transition
from neuraltd.core.rules.greedy_gq import terms
from neuraltd.core.types import Floats

LABEL = "Greedy-GQ with a diagonal Hessian and no output correction"


def diagonal_h(t: Transition, g: Floats, *, alpha: float, beta: float) -> tuple[Floats, Floats]:
    """The step in θ, and the new g."""
    td, correction, h, residual = terms(t, g, "diagonal")
    return alpha * (td - (1 - t.output) * correction - h), g + beta * residual
