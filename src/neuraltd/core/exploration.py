"""The exploration rules that Lee & Anderson name (sections III.B and IV).

All share one decaying level: it is ε for ε-greedy, the temperature for softmax, and the standard
deviation of Gaussian noise. Greedy selection is ε-greedy at level 0. Each `uniform` is a draw from
U[0, 1), and an action's index is a float.
"""

from typing import Literal

import numpy as np

from neuraltd.core.types import Bools, Floats

DiscreteExploration = Literal["epsilon_greedy", "greedy", "softmax"]
ContinuousExploration = Literal["epsilon_greedy", "greedy", "gaussian"]


def schedule(episode: Floats, episodes: Floats, final: Floats) -> Floats:
    """The level in an episode, counted from 0. It falls exponentially from 1 toward `final`."""
    return final ** (episode / episodes)


def greedy(values: Floats) -> tuple[Floats, Floats]:
    """The index of the largest of `values` (the first, in a tie), and that value."""
    best = values[0]
    index = 0.0 * best
    for action in range(1, len(values)):
        index = np.where(values[action] > best, action, index)
        best = np.maximum(values[action], best)
    return index, best


def sample(chances: Floats, uniform: Floats) -> Floats:
    """An index, with probability proportional to its element of `chances`."""
    index = total = passed = 0.0 * uniform
    for action in range(len(chances)):
        total = total + chances[action]
    for action in range(1, len(chances)):
        passed = passed + chances[action - 1]
        index = np.where(uniform * total >= passed, action, index)
    return index


def explores(uniform: Floats, epsilon: Floats) -> Bools:
    """Whether ε-greedy acts at random. If it does, uniform / ε is again from U[0, 1)."""
    return uniform < epsilon


def epsilon_greedy(best: Floats, random: Floats, uniform: Floats, epsilon: Floats) -> Floats:
    """The random action with probability ε, and otherwise the best."""
    return np.where(explores(uniform, epsilon), random, best)


def boltzmann(value: Floats, best: Floats, temperature: Floats) -> Floats:
    """Softmax's chance of an action, relative to that of the action with the best value."""
    return np.exp((value - best) / temperature)


def normal(uniform: Floats, other_uniform: Floats) -> Floats:
    """A draw from N(0, 1), by the Box-Muller transform."""
    return np.sqrt(-2.0 * np.log(1.0 - uniform)) * np.cos(2.0 * np.pi * other_uniform)


def gaussian(action: Floats, noise: Floats, deviation: Floats, low: Floats, high: float) -> Floats:
    """An action plus noise from N(0, 1), within bounds. `deviation` is in half-ranges."""
    return np.clip(action + 0.5 * (high - low) * deviation * noise, low, high)
