"""Q-learning with regularised corrections (Ghiassian et al. 2020).

Its estimate of δ is a linear head g on the last hidden layer, with an L2 penalty, and shares the
step size of θ. No gradient passes from that head into the hidden layer, so there is no h.
"""

from neuraltd.core.rules import Transition
from neuraltd.core.types import Floats

LABEL = "QRC"


def qrc(t: Transition, g: Floats, *, alpha: float, penalty: float = 1.0) -> tuple[Floats, Floats]:
    """The step in θ, and the new g, which stays zero at the hidden layer's weights."""
    features = t.output * t.phi
    estimate = t.dot(features, g, "global")
    step = alpha * (t.delta * t.phi - t.discount * estimate * t.next_phi)
    return step, g + alpha * ((t.delta - estimate) * features - penalty * g)
