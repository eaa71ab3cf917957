"""Nonlinear Greedy-GQ on the two-state model, at the paper's shape and at others."""

from collections.abc import Iterator
from functools import partial

import jax
import numpy as np

from benchmarks.harness import Comparison
from benchmarks.peers import greedy_gq_jax as peer
from neuraltd.core.exploration import schedule
from neuraltd.engine.agent import Agent, Task
from neuraltd.engine.driver import train
from neuraltd.seeds import Purpose, Seeds

RATES = {"alpha": (peer.ALPHA_V, peer.ALPHA_W), "beta": (peer.BETA_V, peer.BETA_W)}
SHAPES = [(100, 20, 300), (1, 20, 1500), (1000, 20, 30), (100, 7, 300), (100, 200, 30)]
"""Runs, hidden units and episodes."""


def _flat(v: jax.Array, w: jax.Array, bias: jax.Array) -> np.ndarray:
    """The peer's weights in our order. It has a column for each unit, with the bias first."""
    return np.concatenate([np.roll(v, -1, axis=0).T.ravel(), w, [bias]])


class _PeersNumbers:
    """Stands in for `Seeds` and its generators, to give our loop the peer's random numbers."""

    indices = range(1)

    def __init__(self, key: jax.Array, hidden: int, episodes: int) -> None:
        first, rest = jax.random.split(key)
        theta = jax.random.uniform(first, (4 * hidden + 1,))
        self._weights = _flat(theta[: 3 * hidden].reshape(3, -1), theta[3 * hidden : -1], theta[-1])
        uniform = partial(jax.random.uniform, shape=(peer.STEPS + 2,))
        draws = np.asarray(jax.vmap(uniform)(jax.random.split(rest, episodes)))
        self._starts, self._waiting = np.where(draws[:, -1] < 0.5, 2, 1), draws[:, :-1].ravel()

    def rng(self, index: int, purpose: Purpose) -> _PeersNumbers:
        return self

    def integers(self, low: int, high: int, count: int) -> np.ndarray:
        return self._starts

    def random(self, size: int = 0, out: np.ndarray | None = None) -> np.ndarray:
        if out is None:
            return self._weights
        out[:], self._waiting = np.resize(self._waiting, len(out)), self._waiting[len(out) :]
        return out


def _comparison(runs: int, hidden: int, episodes: int) -> Comparison:
    task = Task("two_state", episodes, peer.STEPS, peer.GAMMA)
    agent = Agent("greedy_gq", RATES, hidden=hidden, init_scale=0.1, choices=[1, 2])
    levels = schedule(np.arange(episodes), episodes, agent.final_exploration)
    keys = jax.random.split(jax.random.key(0), runs)
    returns = jax.jit(jax.vmap(lambda key: peer.run(key, levels, hidden)[1]))
    alone = jax.jit(lambda key: peer.run(key, levels, hidden)[1])

    def difference() -> float:
        """Over the final weights and every episode's return of one run."""
        parameters, theirs = peer.run(keys[0], levels, hidden)
        ours = train(task, [agent], _PeersNumbers(keys[0], hidden, episodes))
        gaps = ours.weights[0, 0] - _flat(*parameters[:3]), ours.returns[0, 0] - theirs
        return float(np.abs(np.concatenate(gaps)).max())

    steps = episodes * peer.STEPS
    peers = [(lambda: returns(keys).block_until_ready(), runs * steps)]
    if runs == 1:
        peers.append((lambda: alone(keys[0]).block_until_ready(), steps))
    return Comparison(
        work=f"Two-state Greedy-GQ, {runs} {'run' if runs == 1 else 'runs'}, {hidden} hidden units",
        unit="step",
        ours=(partial(train, task, [agent], Seeds(1000, range(runs))), runs * steps),
        peers=peers,
        difference=difference,
        tolerance=1e-8,
    )


def comparisons() -> Iterator[Comparison]:
    """Whole runs, with their random numbers and initial weights."""
    return (_comparison(*shape) for shape in SHAPES)
