"""Adam with the target's gradient."""

from neuraltd.core.adam import adam
from neuraltd.core.td_loss import Batch, gradient
from neuraltd.core.types import Floats

LABEL = "Full-gradient Adam"


def adam_full(
    batch: Batch,
    mean: Floats,
    square: Floats,
    mass1: float = 0.0,
    mass2: float = 0.0,
    *,
    step: float = 0.001,
    beta1: float = 0.9,
    beta2: float = 0.999,
) -> tuple[Floats, Floats, Floats, float, float]:
    """The change of the weights, and the new moments."""
    slope = gradient(batch.full, batch.errors)
    return adam(slope, mean, square, mass1, mass2, step, beta1, beta2)
