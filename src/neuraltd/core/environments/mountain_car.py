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


# The former interface.
# ruff: noqa: E402, F811, I001
import math
from typing import NamedTuple

import numpy as np

from neuraltd.core.types import Bools, Floats, Ints
from neuraltd.engine.compiled import kernel

MIN_POSITION, MAX_POSITION, GOAL_POSITION = -1.2, 0.6, 0.5
MIN_START, MAX_START = -0.6, -0.4
MAX_SPEED = 0.07
FORCE, GRAVITY = 0.001, 0.0025
LEFT, COAST, RIGHT = 0, 1, 2
N_ACTIONS = 3

LOW = np.array([MIN_POSITION, -MAX_SPEED])
HIGH = np.array([GOAL_POSITION, MAX_SPEED])
"""Opposite corners of the box of states outside the goal."""


class Steps(NamedTuple):
    """N steps: states and next_states are (N, 2), the others (N,)."""

    states: Floats
    actions: Ints
    next_states: Floats
    rewards: Floats
    terminal: Bools


@kernel
def step(position: float, velocity: float, action: int) -> tuple[float, float, float, bool]:
    """The next position and velocity, the reward, and whether the goal was reached."""
    velocity += (action - COAST) * FORCE - GRAVITY * math.cos(3.0 * position)
    velocity = min(max(velocity, -MAX_SPEED), MAX_SPEED)
    position = min(max(position + velocity, MIN_POSITION), MAX_POSITION)
    if position == MIN_POSITION and velocity < 0.0:
        velocity = 0.0
    reached = position >= GOAL_POSITION
    return position, velocity, 0.0 if reached else -1.0, reached


@kernel
def desired_action(velocity: float) -> int:
    """Push along the velocity, and right when at rest."""
    return LEFT if velocity < 0.0 else RIGHT


@kernel
def choose_action(velocity: float, obedience: float, draw: float) -> int:
    """The policy's action, given a `draw` that is uniform on [0, 1)."""
    detour = int(draw >= obedience) + int(draw >= (1.0 + obedience) / 2.0)
    return (desired_action(velocity) + detour) % N_ACTIONS


@kernel
def _are_desired(states: Floats, actions: Ints) -> Bools:
    desired = np.empty(len(actions), np.bool_)
    for n in range(len(actions)):
        desired[n] = actions[n] == desired_action(states[n, 1])
    return desired


def action_probabilities(steps: Steps, obedience: float) -> Floats:
    """π(s, a) of each step's state and action."""
    return np.where(_are_desired(steps.states, steps.actions), obedience, (1.0 - obedience) / 2.0)


def importance_weights(steps: Steps, target: float, behaviour: float) -> Floats:
    """ρ(s, a) = π(s, a) / μ(s, a), for policies with the given obediences."""
    return action_probabilities(steps, target) / action_probabilities(steps, behaviour)


@kernel
def _drive(steps: Steps, obedience: float, draws: Floats, consecutive: bool) -> None:
    """Fill in `steps`, whose states hold where each step starts if it begins an episode."""
    states, actions, next_states, rewards, terminal = steps
    for n in range(len(states)):
        if consecutive and n > 0 and not terminal[n - 1]:
            states[n, 0], states[n, 1] = next_states[n - 1, 0], next_states[n - 1, 1]
        actions[n] = choose_action(states[n, 1], obedience, draws[n])
        next_states[n, 0], next_states[n, 1], rewards[n], terminal[n] = step(
            states[n, 0], states[n, 1], actions[n]
        )


def _steps(starts: Floats, obedience: float, draws: Floats, consecutive: bool) -> Steps:
    n = len(starts)
    states = np.array(starts, dtype=np.float64, order="C")
    steps = Steps(states, np.empty(n, np.int64), np.empty((n, 2)), np.empty(n), np.empty(n, bool))
    _drive(steps, float(obedience), np.ascontiguousarray(draws), consecutive)
    return steps


def roll_out(rng: np.random.Generator, n: int, obedience: float) -> Steps:
    """`n` consecutive steps, restarting at the goal. A longer roll-out extends a shorter one."""
    draws = rng.random((n, 2))
    starts = np.column_stack([MIN_START + (MAX_START - MIN_START) * draws[:, 0], np.zeros(n)])
    return _steps(starts, obedience, draws[:, 1], consecutive=True)


def uniform_steps(rng: np.random.Generator, n: int, obedience: float) -> Steps:
    """One step from each of `n` uniformly drawn states. A larger sample extends a smaller one."""
    draws = rng.random((n, 3))
    return _steps(LOW + (HIGH - LOW) * draws[:, :2], obedience, draws[:, 2], consecutive=False)


def every_action(states: Floats) -> list[Steps]:
    """Three sets of steps from `states`: by the desired action, then by each of the others."""
    obedience = 1.0 / N_ACTIONS
    draws = (np.arange(N_ACTIONS) + 0.5) / N_ACTIONS
    return [_steps(states, obedience, np.full(len(states), d), consecutive=False) for d in draws]


@kernel
def monte_carlo_values(
    rng: np.random.Generator,
    states: Floats,
    obedience: float,
    discount: float,
    roll_outs: int,
    horizon: int,
) -> Floats:
    """V of Eq. 1 at `states` (N, 2): the mean return of roll-outs cut at `horizon` steps.

    One roll-out is exact when `obedience` is 1.
    """
    values = np.empty(len(states))
    for n in range(len(states)):
        total = 0.0
        for _ in range(roll_outs):
            position, velocity, weight = states[n, 0], states[n, 1], 1.0
            for _ in range(horizon):
                action = choose_action(velocity, obedience, rng.random())
                position, velocity, reward, reached = step(position, velocity, action)
                total += weight * reward
                weight *= discount
                if reached:
                    break
        values[n] = total / roll_outs
    return values
