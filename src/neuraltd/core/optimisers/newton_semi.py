"""Approximate Newton without the target's gradient."""

from neuraltd.core.td_loss import Batch, newton_direction
from neuraltd.core.types import Floats

LABEL = "Semi-gradient Newton"


def newton_semi(
    batch: Batch, *, step: float, regulariser: float = 1e-5, block_diagonal: bool = False
) -> Floats:
    """Gottwald et al., Eq. 8: the change of the weights."""
    blocks = batch.blocks(block_diagonal)
    return -step * newton_direction(batch.semi, batch.errors, regulariser, blocks)
