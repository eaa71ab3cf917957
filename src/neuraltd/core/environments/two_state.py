"""Lee & Anderson's two-state model (section IV.A). States and actions are numbered 1 and 2."""

import numpy as np

from neuraltd.core.environments import environment
from neuraltd.core.types import Floats

LABEL = "Two-state model"
BEST_REWARD = 2.0
WORST_REWARD = 1.0


@environment(starts=lambda rng, count: rng.integers(1, 3, count), actions=[1, 2], step_limit=100)
def two_state(state: Floats, action: Floats) -> tuple[tuple[Floats], Floats, bool]:
    """Action 1 changes the state and action 2 keeps it. The action equal to the state pays best."""
    s, a = state[0], action[0]
    return (np.where(a == 2, s, 3 - s),), np.where(s == a, BEST_REWARD, WORST_REWARD), False
