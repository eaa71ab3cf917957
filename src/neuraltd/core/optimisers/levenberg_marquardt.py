"""Approximate Newton with the target's gradient, damped as by Levenberg and Marquardt."""

from neuraltd.core.td_loss import Batch, loss, newton_direction
from neuraltd.core.types import Floats

LABEL = "Levenberg–Marquardt"


def levenberg_marquardt(
    batch: Batch,
    damping: float = 1.0,
    *,
    step: float = 1.0,
    regulariser: float = 1e-5,
    factor: float = 3.0,
) -> tuple[Floats, float]:
    """Try Eq. 8 with c = `regulariser` + `damping`, and keep the step only if the loss falls.

    The damping shrinks by `factor` after a success and grows by it after a failure. It stays
    within bounds from which it can return in a few steps when the data change.
    """
    c = regulariser + damping
    change = -step * newton_direction(batch.full, batch.errors, c, batch.blocks(False))
    if batch.loss_after(change) < loss(batch.errors):
        return change, max(damping / factor, 1e-9)
    change[:] = 0.0
    return change, min(damping * factor, 1e9)
