"""The policies that Gottwald et al. evaluate on mountain car: their steps and their values.

Each takes the desired action, a push along the velocity, with the probability `chance`, and
shares the rest between the other two actions. The step that reaches the goal leads to a new
start. Whether anything counts after it is the caller's choice.
"""

from typing import NamedTuple

import numpy as np

from neuraltd.core.environments.mountain_car import HIGH, LOW, mountain_car
from neuraltd.core.types import Bools, Floats
from neuraltd.engine.compiled import kernel
from neuraltd.engine.environments import step_all

MOST_CARS = 10_000  # roll-outs that Monte Carlo drives side by side


class Steps(NamedTuple):
    """N steps. The states and next states are (N, 2), and the others (N,)."""

    states: Floats
    actions: Floats
    next_states: Floats
    rewards: Floats
    reached: Bools


def desired_action(velocity: Floats) -> Floats:
    """Push along the velocity, and to the left when at rest."""
    return np.where(velocity > 0.0, 1.0, -1.0)


def choose_action(velocity: Floats, chance: float, draw: Floats) -> Floats:
    """The policy's action, given a `draw` that is uniform on [0, 1)."""
    desired = desired_action(velocity)
    return np.where(draw < chance, desired, np.where(draw < (1.0 + chance) / 2.0, 0.0, -desired))


def action_probabilities(steps: Steps, chance: float) -> Floats:
    """π(s, a) of each step's state and action."""
    return np.where(steps.actions == desired_action(steps.states[:, 1]), chance, (1 - chance) / 2)


def _steps_from(states: Floats, chance: float, draws: Floats, starts: Floats) -> Steps:
    actions = choose_action(states[:, 1], chance, draws)
    after, rewards, reached = step_all(mountain_car, states, actions[:, None])
    return Steps(states, actions, np.where(reached[:, None], starts, after), rewards, reached)


@kernel
def _drive(states: Floats, chance: float, draws: Floats) -> None:
    """Turn rows of start states into a roll-out. A row keeps its start if the goal was reached."""
    for n in range(len(draws)):
        action = choose_action(states[n, 1], chance, draws[n])
        after, _, reached = mountain_car((states[n, 0], states[n, 1]), (action,))
        if not reached:
            states[n + 1, 0], states[n + 1, 1] = after


def roll_out(rng: np.random.Generator, n: int, chance: float) -> Steps:
    """`n` consecutive steps. A longer roll-out extends a shorter one."""
    for_starts, for_actions = rng.spawn(2)
    states, draws = mountain_car.starts(for_starts, n + 1), for_actions.random(n)
    _drive(states, float(chance), draws)
    return _steps_from(states[:-1], chance, draws, states[1:])


def uniform_steps(rng: np.random.Generator, n: int, chance: float) -> Steps:
    """One step from each of `n` uniformly drawn states. A larger sample extends a smaller one."""
    for_starts, for_steps = rng.spawn(2)
    draws, starts = for_steps.random((n, 3)), mountain_car.starts(for_starts, n)
    return _steps_from(LOW + (HIGH - LOW) * draws[:, :2], chance, draws[:, 2], starts)


def monte_carlo_values(
    rng: np.random.Generator,
    states: Floats,
    chance: float,
    discount: float,
    roll_outs: int,
    horizon: int,
    *,
    restart: bool,
) -> Floats:
    """V of Eq. 1 at `states` (N, 2): the mean return of roll-outs cut at `horizon` steps."""
    values, together = [], max(1, MOST_CARS // roll_outs)
    for first in range(0, len(states), together):
        cars = np.repeat(states[first : first + together], roll_outs, axis=0)
        returns, weights = np.zeros(len(cars)), np.ones(len(cars))
        for _ in range(horizon):
            actions = choose_action(cars[:, 1], chance, rng.random(len(cars)))
            cars, rewards, reached = step_all(mountain_car, cars, actions[:, None])
            cars[reached] = mountain_car.starts(rng, int(reached.sum()))
            returns += weights * rewards
            weights *= discount if restart else discount * ~reached
            if not weights.any():
                break
        values.append(returns.reshape(-1, roll_outs).mean(axis=1))
    return np.concatenate(values)
