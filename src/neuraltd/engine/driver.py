"""Train any mix of agents on a task, over many seeds.

Agents that can share compiled code go side by side in the lanes of one block, and a lane whose run
has ended takes the next. A run's values depend on neither its lane nor its companions.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuraltd.core.q_network import initial_weights, weight_count
from neuraltd.core.types import Bools, Floats
from neuraltd.engine.acting import choose_in_box, choose_listed
from neuraltd.engine.agent import (
    Agent,
    install,
    new_block,
    set_weights,
    switches,
    weights_of,
    whole_lane,
)
from neuraltd.engine.allocation import aligned_zeros
from neuraltd.engine.block import LANES
from neuraltd.engine.episodes import RESULTS, SAMPLE_NUMBERS, play
from neuraltd.engine.linking import address_for
from neuraltd.engine.rule_kernels import CompiledRule, is_switch
from neuraltd.engine.worlds import Task
from neuraltd.seeds import Purpose, Seeds

Watch = Callable[[Floats, Floats], Mapping[str, ArrayLike]]
"""Takes an episode's states and the weights at its end, and gives numbers or arrays by name."""

_DRAWS = 4096  # the random numbers that a lane takes from its generator at a time


@dataclass(frozen=True)
class Runs:
    """Results on the axes (agent, seed, ...). What was not played, or has diverged, is NaN."""

    task: Task
    agents: Sequence[Agent]
    returns: Floats  # (..., episode), as are the next three
    steps: Floats
    terminated: Floats
    levels: Floats  # of exploration
    measures: dict[str, Floats]  # (..., episode or watched episode, ...)
    diverged: Bools
    weights: Floats  # (..., weight), padded with NaN
    shift: Floats  # (..., component): the final scaling of the observations
    gain: Floats


@dataclass
class _Run:
    """One agent and seed, and what came of it."""

    agent: Agent
    index: int
    watched: dict[int, Mapping[str, ArrayLike]] = field(default_factory=dict)
    results: Any = None  # (episode, result)
    weights: Any = None  # None if the run diverged
    scaling: Any = None


@dataclass(frozen=True)
class _Options:
    terms: Sequence[str] = ()
    trace_every: int = 1
    watch: Watch | None = None
    watch_every: int = 1
    lanes: int = LANES
    progress: Callable[[int], object] | None = None


def train(task: Task, agents: Sequence[Agent], seeds: Seeds, **options: Any) -> Runs:
    """Train each agent on each seed.

    Options:
        terms, trace_every: those of `neuraltd.core.terms` to average over each episode, and the
            steps between measurements.
        watch, watch_every: a `Watch`, and the episodes between its calls.
        lanes: the runs in a block. It changes only the speed.
        progress: is told how many more episodes have been played.
    """
    given = _Options(**options)
    runs = [_Run(agent, index) for agent in agents for index in seeds.indices]
    _play_all(task, runs, seeds, given)

    def stacked(values: Any) -> Any:
        array = np.array(values)
        return array.reshape(len(agents), len(seeds.indices), *array.shape[1:])

    results = np.moveaxis(stacked([run.results for run in runs]), -1, 0)
    measures = dict(zip(given.terms, results[len(RESULTS) :], strict=True))
    longest = max(weight_count(agent.inputs(task.spaces), agent.hidden) for agent in agents)
    weights = np.full((len(runs), longest), np.nan)
    watched: dict[str, Floats] = {}
    for at, run in enumerate(runs):
        if run.weights is not None:
            weights[at, : len(run.weights)] = run.weights
        for point, values in run.watched.items():
            for name, value in values.items():
                if name not in watched:
                    shape = len(runs), task.episodes // given.watch_every, *np.shape(value)
                    watched[name] = np.full(shape, np.nan)
                watched[name][at, point] = value
    return Runs(
        task,
        agents,
        **dict(zip(RESULTS, results, strict=False)),
        measures=measures | {name: stacked(values) for name, values in watched.items()},
        diverged=stacked([run.weights is None for run in runs]),
        weights=stacked(weights),
        shift=stacked([run.scaling[0] for run in runs]),
        gain=stacked([run.scaling[1] for run in runs]),
    )


def demonstrate(task: Task, runs: Runs, seeds: Seeds) -> list[list[tuple[Floats, bool] | None]]:
    """A greedy episode of each final network, by agent and seed; None if the run diverged.

    Gives all the episode's states, and whether it terminated.
    """
    shown = {}
    for a, s in np.argwhere(~runs.diverged):
        agent = runs.agents[a]
        frozen = replace(
            agent,
            rule=None,
            weights=runs.weights[a, s, : weight_count(agent.inputs(task.spaces), agent.hidden)],
            shift=runs.shift[a, s],
            gain=runs.gain[a, s],
            input_limit=agent.limit,
            scale_observations=False,
            scale_rewards=False,
            exploration="greedy",
            first_episode=0,
        )
        shown[a, s] = _Run(frozen, seeds.indices[s])
    options = _Options(watch=lambda states, _: {"states": states.copy()})
    _play_all(replace(task, episodes=1), list(shown.values()), seeds, options)
    found: Any = [[None] * len(seeds.indices) for _ in runs.agents]
    for (a, s), run in shown.items():
        found[a][s] = run.watched[0]["states"], bool(run.results[0, RESULTS.index("terminated")])
    return found


def _play_all(task: Task, runs: list[_Run], seeds: Seeds, options: _Options) -> None:
    groups, kinds = defaultdict(list), {}
    for run in runs:
        if (agent := run.agent) not in kinds:
            given = agent.all_parameters.items()
            kinds[agent] = (
                agent.rule,
                *((name, value if is_switch(value) else None) for name, value in given),
                *(agent.projection, agent.cross_block, agent.updates) * (agent.rule is not None),
                *switches(agent).values(),
                agent.hidden,
                agent.action_inputs(task.spaces).shape,
                None if agent.features is None else np.asarray(agent.features).tobytes(),
            )
        groups[kinds[agent]].append(run)
    for group in groups.values():
        with np.errstate(all="ignore"):  # a divergence is a result, not a warning
            _Group(task, group[0].agent, seeds, options).play(iter(group))


class _Group:
    """A block of agents that are compiled alike, with the arrays that `play` works on."""

    def __init__(self, task: Task, like: Agent, seeds: Seeds, options: _Options) -> None:
        self.task, self.seeds, self.options = task, seeds, options
        spaces, lanes = task.spaces, options.lanes
        self.net, self.world = net, world = new_block(like, spaces, lanes), task.world(lanes)
        self.rule = None
        if like.function:
            form = like.inputs(spaces), like.hidden, like.projection, like.cross_block
            self.rule = CompiledRule(like.function, like.all_parameters, *form)
        self._installed: tuple[Any, ...] = (None,)
        self.memory = memory = aligned_zeros(self.rule.rows if self.rule else 0, lanes)
        self.draws = np.zeros((lanes, _DRAWS + 2 * len(net.noise)))
        self.states = np.zeros((lanes * bool(options.watch), task.max_steps + 1, spaces.states))
        self.results = np.zeros((lanes, task.episodes, len(RESULTS) + len(options.terms)))
        stored = task.max_steps * (like.updates == "after_episode")
        samples = aligned_zeros(stored * (SAMPLE_NUMBERS + 2 * len(net.x)), lanes)
        features = np.array(np.zeros((0, 0, 0)) if like.features is None else like.features, float)

        choose = address_for(
            choose_in_box if spaces.continuous else choose_listed, net, world.block
        )
        update = measure = choose  # never called, unless replaced
        if self.rule:
            update = address_for(self.rule.update, net, memory)
        if self.rule and options.terms:
            measure = address_for(self.rule.measure(options.terms), net, memory)
        kernels = choose, update, measure, address_for(world.step, world.block, world.parameters)
        self.arguments = (
            *(net, world.block, world.parameters, kernels, memory, self.draws, world.starts),
            *(np.ascontiguousarray(features), samples, self.states, self.results),
        )

    def play(self, waiting: Iterator[_Run]) -> None:
        """Carry out the runs, starting them in order."""
        net, progress = self.net, self.options.progress
        lanes = [self._serve(lane, waiting) for lane in range(self.options.lanes)]
        for lane in lanes:
            next(lane, None)
        low = self.draws.shape[1] - 2 - len(net.noise)
        while net.playing.any():
            played = net.episode.sum() if progress else 0
            play(*self.arguments)
            if progress and net.episode.sum() > played:
                progress(int(net.episode.sum() - played))
            self.world.advance(net)
            for due in (net.ended + (net.drawn > low)).nonzero()[0]:
                next(lanes[due], None)

    def _serve(self, lane: int, waiting: Iterator[_Run]) -> Iterator[None]:
        """Look after one lane, which is resumed when its episode ends or its draws run low."""
        net, draws, options = self.net, self.draws[lane], self.options
        for run in waiting:
            self._begin(lane, run)
            rng = self.seeds.rng(run.index, Purpose.EXPLORATION)
            rng.random(out=draws)
            while net.playing[lane]:
                yield
                if (used := int(net.drawn[lane] * net.playing[lane])) > len(draws) // 2:
                    draws[:-used], net.drawn[lane] = draws[used:], 0
                    rng.random(out=draws[-used:])
                points, rest = divmod(episodes := int(net.episode[lane]), options.watch_every)
                if options.watch and net.ended[lane] and not (rest or net.diverged[lane]):
                    steps = int(self.results[lane, episodes - 1, RESULTS.index("steps")])
                    states = self.states[lane, : steps + 1]
                    run.watched[points - 1] = options.watch(states, weights_of(net, lane))
            self._finish(lane, run)
        net.w[:, lane] = net.drawn[lane] = 0.0  # an idle lane's search ends at once

    def _begin(self, lane: int, run: _Run) -> None:
        net, agent, task, options = self.net, run.agent, self.task, self.options
        if self._installed[0] is not agent:  # its further seeds start from a copy
            install(net, lane, agent, task.spaces)
            net.gamma[lane], net.limit[lane] = task.discount, task.max_steps
            net.trace_every[lane] = options.trace_every * bool(options.terms)
            net.watch_every[lane] = options.watch_every * bool(options.watch)
            memory = self.rule.memory(agent.all_parameters) if self.rule else 0.0
            self._installed = agent, whole_lane(net, lane).copy(), memory
        _, whole_lane(net, lane)[:], self.memory[:, lane] = self._installed
        rng, inputs = self.seeds.rng(run.index, Purpose.WEIGHTS), len(net.x) - 1
        drawn = initial_weights(rng, inputs, agent.hidden, agent.init_scale, agent.fan_in)
        given = drawn if agent.weights is None else np.reshape(agent.weights, drawn.shape)
        set_weights(net, lane, given)
        self.results[lane] = np.nan
        self.world.begin(lane, self.seeds, run.index, agent.first_episode)

    def _finish(self, lane: int, run: _Run) -> None:
        net = self.net
        weights, run.results = weights_of(net, lane), self.results[lane].copy()
        run.scaling = net.shift[:, lane].copy(), net.gain[:, lane].copy()
        finite = np.isfinite(weights).all() and np.isfinite(self.memory[:, lane]).all()
        if finite and not net.diverged[lane]:
            run.weights = weights
        else:
            run.results[-1] = np.nan
