"""The octopus arm's task (Lee & Anderson, section IV.B). docs/arm.md describes the model."""

import numpy as np

from neuraltd.core import arm, arm_physics
from neuraltd.core.environments import environment
from neuraltd.core.types import Bools, Floats

LABEL = "Octopus arm"


@environment(
    starts=lambda rng, count: np.tile(arm.initial_state(), (count, 1)),
    actions=arm.discrete_actions(),
    bounds=(np.zeros(arm.ACTION_SIZE), np.ones(arm.ACTION_SIZE)),
    step_limit=arm.STEP_LIMIT,
)
def octopus(
    state: Floats, action: Floats, *, goal_x: float = arm.GOAL[0], goal_y: float = arm.GOAL[1]
) -> tuple[Floats, Floats, Bools]:
    """Advance the state in place. Touching the goal with any part of the arm ends the episode."""
    arm_physics.advance(state, action)
    touched = arm_physics.touches(state, (goal_x, goal_y))
    return state, np.where(touched, arm.GOAL_REWARD, arm.STEP_REWARD), touched
