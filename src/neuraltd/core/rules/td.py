"""Q-learning, which Lee & Anderson call TD."""

from neuraltd.core.rules import Transition
from neuraltd.core.types import Floats

LABEL = "TD"


def td(t: Transition, *, alpha: float) -> Floats:
    """The step in θ."""
    return alpha * t.delta * t.phi
