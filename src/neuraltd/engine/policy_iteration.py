"""Policy iteration on Q-factors for cartpole, as in Section 3 of Gottwald et al.

The network's input is a pair: the state, then the action as 0 or 1. Each sweep plays the
ε-greedy policy for fresh transitions, gives every successor its greedy action, and takes a few
steps on the TD error from the weights of the sweep before. The successors' actions stay fixed
within the sweep, so the target is differentiable.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neuraltd.core.environments import cartpole
from neuraltd.core.environments.cartpole import N_ACTIONS, N_STATE
from neuraltd.core.types import Floats
from neuraltd.engine.allocation import LINE
from neuraltd.engine.kernels import inner, outer
from neuraltd.engine.mlp import Network, dense
from neuraltd.engine.mlp_passes import STRIP, Passes, forward
from neuraltd.engine.td_minimisation import Optimiser, Transitions, minimise

N_INPUTS = N_STATE + 1
_forward = forward


@dataclass(frozen=True)
class Schedule:
    """How the sweeps collect data, learn from it and are scored."""

    sweeps: int
    samples: int  # T, the actions taken in a sweep
    iterations: int  # i, the optimiser's steps in a sweep
    discount: float
    epsilon: float  # the probability of a uniformly drawn action
    horizon: int  # episodes are cut here, which is not a terminal transition
    test_episodes: int


class Streams(NamedTuple):
    """Independent random numbers: training starts, exploration and test starts."""

    data: np.random.Generator
    exploration: np.random.Generator
    evaluation: np.random.Generator


class Outcome(NamedTuple):
    """What a run leaves. From the sweep in which it diverges, everything is NaN."""

    episode_length: Floats  # (sweeps + 1,): the greedy policy's mean, after each number of sweeps
    final_weights: Floats
    diverged: bool


def iterate_policy(
    network: Network, weights: Floats, optimiser: Optimiser, schedule: Schedule, streams: Streams
) -> Outcome:
    """Run all sweeps from `weights`."""
    player = Player(network, schedule)
    lengths = np.full(schedule.sweeps + 1, np.nan)
    lengths[0] = player.test(weights, streams.evaluation)
    for sweep in range(1, schedule.sweeps + 1):
        transitions = player.collect(weights, streams)
        fit = minimise(network, weights, transitions, optimiser, schedule.iterations)
        weights = fit.weights
        if fit.diverged:
            return Outcome(lengths, weights, diverged=True)
        lengths[sweep] = player.test(weights, streams.evaluation)
    return Outcome(lengths, weights, diverged=False)


class Player:
    """Plays cartpole by the Q-factors of a network."""

    def __init__(self, network: Network, schedule: Schedule) -> None:
        if network.sizes[0] != N_INPUTS:
            raise ValueError(f"network must have {N_INPUTS} inputs, not {network.sizes[0]}")
        self._schedule, self._passes = schedule, network.passes(STRIP)
        self._shape = (network.n_weights,)

    def collect(self, weights: Floats, streams: Streams) -> Transitions:
        """One sweep's consecutive ε-greedy transitions between pairs, from a new episode on."""
        schedule, samples = self._schedule, self._schedule.samples
        pairs, next_pairs = np.empty((2, samples, N_INPUTS))
        pairs[:, :N_STATE] = cartpole.starts(streams.data, samples)
        transitions = Transitions(pairs, next_pairs, np.empty(samples), np.empty(samples))
        draws = streams.exploration.random(samples)
        weights = dense("weights", weights, self._shape)
        rates = float(schedule.epsilon), float(schedule.discount)
        _collect(self._passes, weights, *transitions[:4], draws, *rates, schedule.horizon)
        return transitions

    def test(self, weights: Floats, rng: np.random.Generator) -> float:
        """The mean length of the greedy policy's episodes, the failing step included."""
        episodes = self._schedule.test_episodes
        pairs = np.empty((episodes, N_INPUTS))
        pairs[:, :N_STATE] = cartpole.starts(rng, episodes)
        weights = dense("weights", weights, self._shape)
        return _greedy_steps(self._passes, weights, pairs, self._schedule.horizon) / episodes


@inner
def _act_greedily(passes: Passes, weights: Floats, pairs: Floats) -> None:
    """Set each pair's action to argmax Q(s, a); a tie goes to 0."""
    phi, output = passes.phi, len(passes.phi) - 1
    for first in range(0, len(pairs), LINE // N_ACTIONS):
        count = min(LINE // N_ACTIONS, len(pairs) - first)
        for column in range(N_ACTIONS * count):
            for k in range(N_STATE):
                phi[k, column] = pairs[first + column // N_ACTIONS, k]
            phi[N_STATE, column] = column % N_ACTIONS
        _forward(passes, weights, N_ACTIONS * count)
        for n in range(count):
            left, right = phi[output, N_ACTIONS * n], phi[output, N_ACTIONS * n + 1]
            pairs[first + n, N_STATE] = right > left


@inner
def _copy_state(source: Floats, target: Floats) -> None:
    for k in range(N_STATE):
        target[k] = source[k]


@outer
def _collect(
    passes: Passes,
    weights: Floats,
    pairs: Floats,
    next_pairs: Floats,
    rewards: Floats,
    discounts: Floats,
    draws: Floats,
    epsilon: float,
    discount: float,
    horizon: int,
) -> None:
    """Fill in the transitions. On entry, `pairs` holds a fresh start for every step."""
    age = 0
    for t in range(len(pairs)):
        if age > 0:
            _copy_state(next_pairs[t - 1], pairs[t])
        if draws[t] < epsilon:
            pairs[t, N_STATE] = draws[t] < epsilon / 2
        else:
            _act_greedily(passes, weights, pairs[t : t + 1])
        _copy_state(pairs[t], next_pairs[t])
        rewards[t], failed = cartpole.step(next_pairs[t], int(pairs[t, N_STATE]))
        discounts[t] = 0.0 if failed else discount
        age = 0 if failed else (age + 1) % horizon
    _act_greedily(passes, weights, next_pairs)


@outer
def _greedy_steps(passes: Passes, weights: Floats, pairs: Floats, horizon: int) -> int:
    """The total length of greedy episodes from the states in `pairs`, played side by side."""
    running, steps = len(pairs), 0
    for _ in range(horizon):
        _act_greedily(passes, weights, pairs[:running])
        steps += running
        for n in range(running - 1, -1, -1):
            if cartpole.step(pairs[n], int(pairs[n, N_STATE]))[1]:
                running -= 1
                _copy_state(pairs[running], pairs[n])
    return steps
