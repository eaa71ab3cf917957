"""The exploration rules that Lee & Anderson name (sections III.B and IV).

All share one decaying level: it is ε for ε-greedy, the temperature for softmax, and the noise's
standard deviation for Gaussian noise. Greedy selection is ε-greedy at level 0. The callers draw
the random numbers. Every function takes `Lanes` or plain floats, and an action's index is a float.
"""

from typing import Literal

import numpy as np

from neuraltd.core.types import Floats
from neuraltd.engine.block import Field
from neuraltd.engine.compiled import inlined
from neuraltd.engine.lanes import Lanes, Mask, where
from neuraltd.engine.tanh import tanh

DiscreteExploration = Literal["epsilon_greedy", "greedy", "softmax"]
ContinuousExploration = Literal["epsilon_greedy", "greedy", "gaussian"]


def schedule(episodes: int, final: float, rule: str = "epsilon_greedy") -> Floats:
    """The level in each episode, final^(episode/N): from 1 down toward `final`, or 0 if greedy."""
    return np.zeros(episodes) if rule == "greedy" else final ** (np.arange(episodes) / episodes)


@inlined
def explores(uniform: Lanes, epsilon: Lanes) -> Mask:
    """Whether ε-greedy acts at random, given a draw from U[0, 1)."""
    return uniform < epsilon


@inlined
def greedy(values: Field) -> tuple[Lanes, Lanes]:
    """The index of the largest of `values` (the first, in a tie), and that value."""
    best = values[0]
    index = where(best > best, 0.0, 0.0)  # 0, with as many lanes as `values`
    for action in range(1, len(values)):
        index = where(values[action] > best, action, index)
        best = where(values[action] > best, values[action], best)
    return index, best


@inlined
def epsilon_greedy(greedy_index: Lanes, actions: int, uniform: Lanes, epsilon: Lanes) -> Lanes:
    """An index among `actions`. The one draw from U[0, 1) also picks the random action."""
    random_index = 0.0 * uniform
    for action in range(1, actions):
        random_index = where(uniform >= epsilon * (action / actions), action, random_index)
    return where(explores(uniform, epsilon), random_index, greedy_index)


@inlined
def _boltzmann(value: Lanes, best: Lanes, temperature: Lanes) -> Lanes:
    """exp((value − best) / temperature), by way of the tanh that lanes have."""
    half = tanh(0.5 * (value - best) / temperature)
    return (1.0 + half) / (1.0 - half)


@inlined
def softmax(values: Field, uniform: Lanes, temperature: Lanes) -> Lanes:
    """An index drawn with probability proportional to exp(value / temperature)."""
    _, best = greedy(values)
    total = 0.0 * uniform
    for action in range(len(values)):
        total += _boltzmann(values[action], best, temperature)
    index, passed = 0.0 * uniform, 0.0 * uniform
    for action in range(1, len(values)):
        passed += _boltzmann(values[action - 1], best, temperature)
        index = where(uniform * total >= passed, action, index)
    return index


@inlined
def gaussian(action: Lanes, normal: Lanes, deviation: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """One component of a continuous action plus noise, kept within its bounds.

    `normal` is a draw from N(0, 1), and `deviation` is in units of half the range.
    """
    noisy = action + 0.5 * (high - low) * deviation * normal
    return where(noisy < low, low, where(noisy > high, high, noisy))
