"""Policy iteration on Q-factors (section 3 of Gottwald et al.), for any discrete actions.

The network's input is a pair: the state, then the index of the action. Each sweep plays the
ε-greedy policy for fresh transitions, and takes a few steps on their TD error. The weights and the
optimiser's state carry over from sweep to sweep. The successors' actions stay fixed within a
sweep, so the target is differentiable.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from neuraltd import plugins
from neuraltd.core.environments import Environment
from neuraltd.core.types import Floats, Ints
from neuraltd.engine import environments
from neuraltd.engine.allocation import LINE
from neuraltd.engine.mlp import Network, dense
from neuraltd.engine.mlp_passes import STRIP
from neuraltd.engine.q_factor_play import Draws, Player, act_greedily, roll_outs
from neuraltd.engine.td_minimisation import Optimiser, Transitions, minimise


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """How the sweeps collect data, learn from it and are scored."""

    sweeps: int
    samples: int  # T, the actions taken in a sweep
    iterations: int  # i, the optimiser's steps in a sweep
    discount: float
    epsilon: float  # the probability of a uniformly drawn action
    restart: bool  # an episode's end leads to a new start, and is not terminal
    next_action: Literal["behaviour", "greedy"]  # the policy that gives a′
    random_first: bool  # the first sweep's actions are all random
    time_limit: int | None = None  # training episodes are cut here, which is not terminal
    test_episodes: int  # greedy roll-outs in a test
    test_steps: int  # the length of each
    test_every: int = 1  # sweeps between tests; the first and the last weights are always tested
    budget: float = math.inf  # the multiply-adds after which a sweep takes no further step


class Streams(NamedTuple):
    """Independent random numbers: the training's starts, its exploration, and the tests."""

    data: np.random.Generator
    exploration: np.random.Generator
    evaluation: np.random.Generator


class Outcome(NamedTuple):
    """Each test of a run. From the sweep in which it diverges, its scores and weights are NaN."""

    sweeps: Ints  # the sweeps before each test
    episode_length: Floats  # the mean number of steps to the first end of an episode
    discounted_reward: Floats  # the mean of the roll-outs; with `restart` they go on past an end
    arithmetic: Floats  # the optimiser's multiply-adds so far
    final_weights: Floats
    diverged: bool


def iterate_policy(
    environment: str | Callable[..., Any],
    network: Network,
    weights: Floats,
    optimiser: Optimiser,
    schedule: Schedule,
    streams: Streams,
    parameters: Mapping[str, float] | None = None,
) -> Outcome:
    """Run all sweeps from `weights`. `parameters` are the environment's."""
    task = Task(environment, network, schedule, parameters)
    tested = [*range(0, schedule.sweeps, schedule.test_every), schedule.sweeps]
    scores, arithmetic = np.full((2, len(tested)), np.nan), np.zeros(schedule.sweeps + 1)
    scores[:, 0], state, diverged = task.test(weights, streams.evaluation), None, False
    for sweep in range(1, schedule.sweeps + 1):
        epsilon = 1.0 if schedule.random_first and sweep == 1 else schedule.epsilon
        batch, steps = task.collect(weights, streams, epsilon), schedule.iterations
        fit = minimise(
            network, weights, batch, optimiser, steps, budget=schedule.budget, state=state
        )
        weights, state, diverged = fit.weights, fit.state, fit.diverged
        arithmetic[sweep:] += fit.arithmetic[-1]
        if diverged:
            break
        if sweep in tested:
            scores[:, tested.index(sweep)] = task.test(weights, streams.evaluation)
    return Outcome(np.array(tested), scores[0], scores[1], arithmetic[tested], weights, diverged)


class Task:
    """An environment, played by the Q-factors of a network."""

    def __init__(
        self,
        environment: str | Callable[..., Any],
        network: Network,
        schedule: Schedule,
        parameters: Mapping[str, float] | None = None,
    ) -> None:
        self._environment = cast(Environment, plugins.find("environments", environment))
        self._collect, self._test = roll_outs(environments.stepper(self._environment))
        self._network, self._schedule = network, schedule
        if network.sizes[0] != (inputs := self._environment.size + 1):
            raise ValueError(f"network must have {inputs} inputs, not {network.sizes[0]}")
        if self._environment.actions is None or not len(self._environment.actions):
            raise ValueError("policy iteration needs an environment with discrete actions")
        if schedule.next_action not in ("behaviour", "greedy"):
            raise ValueError(f"next_action must be behaviour or greedy: {schedule.next_action!r}")
        actions = np.array(self._environment.actions, dtype=np.float64, order="C")
        columns = -(-len(actions) // STRIP) * STRIP
        values = environments.parameters(self._environment, **(parameters or {}))
        self._many = Player(network.passes(columns), columns, np.empty(0), actions, values)
        self._one = self._many._replace(passes=network.passes(columns, LINE))

    def _with(self, player: Player, weights: Floats) -> Player:
        return player._replace(weights=dense("weights", weights, (self._network.n_weights,)))

    def _starts(self, rng: np.random.Generator, count: int) -> Floats:
        starts = self._environment.starts(rng, count)
        return dense("starts", starts, (count, self._environment.size))

    def collect(self, weights: Floats, streams: Streams, epsilon: float) -> Transitions:
        """One sweep's consecutive ε-greedy transitions between pairs, from a new episode on."""
        schedule, samples = self._schedule, self._schedule.samples
        pairs, next_pairs = np.empty((2, samples, self._network.sizes[0]))
        rewards, terminal = np.empty(samples), np.empty(samples, np.bool_)
        draws = Draws(self._starts(streams.data, samples + 1), streams.data.random(samples))
        policy = streams.exploration.random(samples + 1), float(epsilon)
        ends = bool(schedule.restart), int(schedule.time_limit or samples)
        out = pairs, next_pairs, rewards, terminal
        self._collect(self._with(self._one, weights), draws, *policy, *ends, *out)
        if schedule.next_action == "greedy":
            act_greedily(self._with(self._many, weights), next_pairs)
        return Transitions(pairs, next_pairs, rewards, np.where(terminal, 0.0, schedule.discount))

    def test(self, weights: Floats, rng: np.random.Generator) -> tuple[float, float]:
        """The greedy policy's mean episode length, the last step included, and mean return."""
        schedule, episodes = self._schedule, self._schedule.test_episodes
        pairs, steps = np.empty((episodes, self._network.sizes[0])), episodes * schedule.test_steps
        pairs[:, :-1] = self._starts(rng, episodes)
        draws = Draws(self._starts(rng, steps if schedule.restart else 1), rng.random(steps))
        rules = float(schedule.discount), bool(schedule.restart)
        first = np.ones(episodes, np.bool_)
        length, earned = self._test(self._with(self._many, weights), draws, *rules, pairs, first)
        return length / episodes, earned / episodes
