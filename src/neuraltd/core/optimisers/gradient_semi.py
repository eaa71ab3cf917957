"""Gradient descent without the target's gradient, which follows the semi-gradient."""

from neuraltd.core.td_loss import Batch, gradient
from neuraltd.core.types import Floats

LABEL = "Semi-gradient descent"


def gradient_semi(batch: Batch, *, step: float) -> Floats:
    """Gottwald et al., Eq. 5: the change of the weights."""
    return -step * gradient(batch.semi, batch.errors)
