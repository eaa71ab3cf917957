"""Gradient descent with the target's gradient, which follows the residual gradient."""

from neuraltd.core.td_loss import Batch, gradient
from neuraltd.core.types import Floats

LABEL = "Full-gradient descent"


def gradient_full(batch: Batch, *, step: float) -> Floats:
    """Gottwald et al., Eq. 5: the change of the weights."""
    return -step * gradient(batch.full, batch.errors)
