"""Baird's residual algorithm: TD at a share of 0, and the residual gradient at 1."""

from neuraltd.core.rules import Transition
from neuraltd.core.types import Floats

LABEL = "Residual"


def residual(t: Transition, *, alpha: float, share: float) -> Floats:
    return alpha * t.delta * (t.phi - share * t.discount * t.next_phi)
