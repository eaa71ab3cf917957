"""Lee & Anderson's two-state model (section IV.A). States and actions are numbered 1 and 2."""

from neuraltd.engine.compiled import inlined
from neuraltd.engine.lanes import Lanes, where

BEST_REWARD = 2.0
WORST_REWARD = 1.0


@inlined
def step(state: Lanes, action: Lanes) -> tuple[Lanes, Lanes]:
    """The next state and the reward, for lanes or for plain numbers.

    Action 1 changes the state and action 2 keeps it. The action equal to the state pays best.
    """
    next_state = where(action == 2, state, 3 - state)
    return next_state, where(state == action, BEST_REWARD, WORST_REWARD)
