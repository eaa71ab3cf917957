"""Mountain car with Gym's equations, and by default the reward of Gottwald et al.

A state is (position, velocity). The actions −1, 0 and 1 push left, coast and push right.
"""

import numpy as np

from neuraltd.core.environments import environment
from neuraltd.core.types import Bools, Floats

LABEL = "Mountain car"
MIN_POSITION, MAX_POSITION, GOAL_POSITION = -1.2, 0.6, 0.5
MIN_START, MAX_START = -0.6, -0.4
MAX_SPEED = 0.07
FORCE, GRAVITY = 0.001, 0.0025

LOW = np.array([MIN_POSITION, -MAX_SPEED])
HIGH = np.array([GOAL_POSITION, MAX_SPEED])
"""Opposite corners of the box of states outside the goal."""


def _at_rest_in_the_valley(rng: np.random.Generator, count: int) -> Floats:
    positions = MIN_START + (MAX_START - MIN_START) * rng.random(count)
    return np.column_stack([positions, np.zeros(count)])


@environment(starts=_at_rest_in_the_valley, actions=[-1, 0, 1], step_limit=200)
def mountain_car(
    state: Floats, action: Floats, *, goal_reward: float = 0.0
) -> tuple[tuple[Floats, Floats], Floats, Bools]:
    """Each step costs 1, except the one that reaches the goal and so ends the episode."""
    velocity = state[1] + (action[0] * FORCE - GRAVITY * np.cos(3 * state[0]))
    velocity = np.clip(velocity, -MAX_SPEED, MAX_SPEED)
    position = np.clip(state[0] + velocity, MIN_POSITION, MAX_POSITION)
    velocity = np.where((position == MIN_POSITION) & (velocity < 0), 0.0, velocity)
    reached = position >= GOAL_POSITION
    return (position, velocity), np.where(reached, goal_reward, -1.0), reached
