"""Cartpole with Gym's equations and Euler step, and by default the reward of Gottwald et al.

A state is (position, velocity, angle, angular velocity). The actions −1 and 1 push left and right.
"""

import numpy as np

from neuraltd.core.environments import environment
from neuraltd.core.types import Bools, Floats

LABEL = "Cartpole"
GRAVITY, FORCE, TIME_STEP = 9.8, 10.0, 0.02
CART_MASS, POLE_MASS, HALF_LENGTH = 1.0, 0.1, 0.5
MAX_POSITION, MAX_ANGLE = 2.4, 12 * np.pi / 180
MAX_START = 0.05


@environment(
    starts=lambda rng, count: rng.uniform(-MAX_START, MAX_START, (count, 4)),
    actions=[-1, 1],
    step_limit=200,
)
def cartpole(
    state: Floats, action: Floats, *, step_reward: float = 0.0, fall_reward: float = -1.0
) -> tuple[tuple[Floats, ...], Floats, Bools]:
    """The episode ends when the pole falls or the cart leaves the track."""
    position, velocity, angle, spin = state[0], state[1], state[2], state[3]
    mass, sin, cos = CART_MASS + POLE_MASS, np.sin(angle), np.cos(angle)
    push = (action[0] * FORCE + POLE_MASS * HALF_LENGTH * spin * spin * sin) / mass
    inertia = HALF_LENGTH * (4 / 3 - POLE_MASS * cos * cos / mass)
    angular_acceleration = (GRAVITY * sin - cos * push) / inertia
    acceleration = push - POLE_MASS * HALF_LENGTH * angular_acceleration * cos / mass
    position, velocity = position + TIME_STEP * velocity, velocity + TIME_STEP * acceleration
    angle, spin = angle + TIME_STEP * spin, spin + TIME_STEP * angular_acceleration
    fell = (abs(position) > MAX_POSITION) | (abs(angle) > MAX_ANGLE)
    return (position, velocity, angle, spin), np.where(fell, fall_reward, step_reward), fell
