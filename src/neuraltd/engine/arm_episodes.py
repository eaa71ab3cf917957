"""Agents and arms side by side, each lane in an episode of its own.

Episodes differ fiftyfold in length, so lanes cannot keep in step. A run is instead a generator
that asks for one episode after another. The kernel plays all lanes until one of them finishes, and
a lane whose run has ended takes the next from the queue.
"""

import math
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from neuraltd.core.environments import octopus_model as model
from neuraltd.core.environments.octopus import advance, feel_for_goal, make_arms
from neuraltd.core.environments.octopus_model import ACTION_SIZE, STATE_SIZE, UPPER
from neuraltd.core.types import Floats
from neuraltd.engine import q_agent
from neuraltd.engine.block import LANES, Block
from neuraltd.engine.compiled import inlined, kernel
from neuraltd.engine.greedy_gq import Rule, overflowed
from neuraltd.engine.lanes import where
from neuraltd.engine.q_agent import DICTATED, Policy, respond
from neuraltd.engine.tanh_network import get_weights

CHOICES = 6
_PROGRESS = ("playing", "training", "recording", "steps", "bearing", "finished", "reached")
_AT_REST = model.initial_state()


class Task(NamedTuple):
    """What all the runs of a job share."""

    goal: tuple[float, float]
    max_steps: int
    discount: float
    search_iterations: int
    shift: Floats  # see `input_scaling`
    gain: Floats


class Tapes(NamedTuple):
    """One row for each lane and step."""

    uniform: Floats
    actions: Floats  # the exploration noise before the step, and the action taken after it
    states: Floats  # only if the lane is recording


class Outcome(NamedTuple):
    """How an episode ended."""

    steps: int
    touched: bool
    turn: float  # the net angle of the arm's centre about the base, in radians anticlockwise
    overflowed: bool


@inlined
def _unwrapped_bearing(arms: Block, lane: int, before: float) -> float:
    """The direction of the arm's centre from the base, within half a turn of its last value."""
    x = y = 0.0
    for row in range(UPPER, STATE_SIZE, 4):
        x, y = x + (arms.state[row, lane] - model.PIVOT_X), y + arms.state[row + 1, lane]
    bearing = math.atan2(y, x)
    return bearing + math.tau * np.rint((before - bearing) / math.tau)


@inlined
def _observe(arms: Block, agents: Block, task: Task, tapes: Tapes) -> None:
    for i in range(STATE_SIZE):
        agents.next_x[i] = (arms.state[i] - task.shift[i]) * task.gain[i]
    agents.reward[:] = where(arms.touched[:] > 0, model.GOAL_REWARD, model.STEP_REWARD)
    agents.discount[:] = where(arms.touched[:] > 0, 0.0, task.discount)  # the time limit bootstraps
    agents.learning[:] = where(agents.steps[:] > 0, agents.training[:], 0.0)
    for lane in range(LANES):
        if agents.playing[lane]:
            step = int(agents.steps[lane])
            agents.bearing[lane] = _unwrapped_bearing(arms, lane, agents.bearing[lane])
            agents.uniform[lane] = tapes.uniform[lane, step]
            for j in range(ACTION_SIZE):
                agents.noise[j, lane] = tapes.actions[lane, step, j]
            for i in range(STATE_SIZE if agents.recording[lane] else 0):
                tapes.states[lane, step, i] = arms.state[i, lane]


@inlined
def _conclude(arms: Block, agents: Block, task: Task, tapes: Tapes) -> bool:
    """Record each action and count its step, or mark the episode's end. True if one ended."""
    ended = False
    for lane in range(LANES):
        if agents.playing[lane]:
            step = int(agents.steps[lane])
            for j in range(ACTION_SIZE):
                tapes.actions[lane, step, j] = agents.action[j, lane]
            if (
                arms.touched[lane]
                or step == task.max_steps
                or not math.isfinite(agents.delta[lane])
            ):
                agents.finished[lane], agents.reached[lane], ended = 1.0, arms.touched[lane], True
            else:
                agents.steps[lane] = step + 1
    return ended


@kernel
def _play(arms: Block, agents: Block, task: Task, tapes: Tapes) -> None:
    """Play on until the episode of some lane has ended."""
    ended = False
    while not ended:
        _observe(arms, agents, task, tapes)
        respond(agents, task.search_iterations)
        ended = _conclude(arms, agents, task, tapes)
        for j in range(ACTION_SIZE):
            arms.action[j] = (agents.action[j] - agents.low[:]) / (agents.high[:] - agents.low[:])
        advance(arms)
        feel_for_goal(arms, task.goal[0], task.goal[1])


Episode = Generator[None, None, Outcome]


@dataclass
class Lane:
    """A run's hold on one agent and one arm. Episodes are played with `yield from`."""

    arms: Block
    agents: Block
    tapes: Tapes
    index: int
    policy: Policy = field(default_factory=Policy)

    def install(self, weights: Floats, rule: Rule, policy: Policy) -> None:
        """Start a new agent."""
        self.policy = policy
        self.tapes.actions[self.index] = 0.0
        q_agent.install(self.agents, self.index, weights, rule, policy)

    def explore(self, rng: np.random.Generator, level: float, train: bool) -> Episode:
        """An episode at an exploration level."""
        uniform, noise = self.tapes.uniform[self.index], self.tapes.actions[self.index]
        q_agent.draw(rng, self.policy, level, uniform, noise)
        return self._episode(level, train)

    def learn_from_last(self) -> Episode:
        """Repeat the last episode's actions, and so its transitions, learning from each."""
        self.tapes.uniform[self.index] = DICTATED
        return self._episode(0.0, train=True)

    def demonstrate(self) -> Generator[None, None, tuple[Outcome, Floats]]:
        """A greedy episode without learning, and all its states."""
        self.tapes.uniform[self.index] = 0.0
        outcome = yield from self._episode(0.0, train=False, record=True)
        return outcome, self.tapes.states[self.index, : outcome.steps + 1].copy()

    def weights(self) -> Floats | None:
        """The network's weights, or None if they or g have overflowed."""
        return None if overflowed(self.agents)[self.index] else get_weights(self.agents, self.index)

    def _episode(self, level: float, train: bool, record: bool = False) -> Episode:
        agents, lane = self.agents, self.index
        self.arms.state[:, lane], self.arms.touched[lane] = _AT_REST, 0.0
        q_agent.begin_episode(agents, lane)
        agents.steps[lane] = agents.bearing[lane] = agents.finished[lane] = 0.0
        agents.playing[lane], agents.training[lane], agents.recording[lane] = 1.0, train, record
        agents.level[lane] = level
        yield
        agents.playing[lane] = agents.training[lane] = agents.finished[lane] = 0.0
        agents.uniform[lane] = DICTATED  # an idle lane asks for no search
        steps, touched = int(agents.steps[lane]), bool(agents.reached[lane])
        return Outcome(steps, touched, agents.bearing[lane], not math.isfinite(agents.delta[lane]))


Run = Callable[[Lane], Generator[None, None, None]]


def play_all(runs: Iterable[Run], task: Task, hidden: int) -> None:
    """Carry out the runs, starting them in order. Put the longest first, to keep the lanes full."""
    arms = make_arms()
    progress = dict.fromkeys(_PROGRESS, ())
    agents = q_agent.make_agents(STATE_SIZE, ACTION_SIZE, hidden, CHOICES, LANES, **progress)
    rows = LANES, task.max_steps + 1
    tapes = Tapes(np.zeros(rows), np.zeros((*rows, ACTION_SIZE)), np.zeros((*rows, STATE_SIZE)))
    queue = iter(runs)

    def serve(lane: Lane) -> Generator[None, None, None]:
        for run in queue:
            yield from run(lane)

    servers = [serve(Lane(arms, agents, tapes, index)) for index in range(LANES)]
    for server in servers:
        next(server, None)
    while agents.playing.any():
        with np.errstate(all="ignore"):  # uncompiled, lanes that are masked out would warn
            _play(arms, agents, task, tapes)
        for index in np.flatnonzero(agents.finished):
            next(servers[index], None)
