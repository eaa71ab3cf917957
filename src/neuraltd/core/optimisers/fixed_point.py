"""Our step toward the TD fixed point."""

from neuraltd.core.td_loss import Batch, newton_direction
from neuraltd.core.types import Floats

LABEL = "Fixed-point step"


def fixed_point(batch: Batch, *, step: float = 0.15, regulariser: float = 0.1) -> Floats:
    """Eq. 8 without the target's gradient, with a long step and strong damping.

    Such a step fits the network to a held target, so it carries out the share `step` of one backup
    of Bellman's operator. The values need about 1/(1 − γ) whole backups, hence the long step; the
    damping keeps that step where the linearised network can be trusted.
    """
    return -step * newton_direction(batch.semi, batch.errors, regulariser, batch.blocks(False))
