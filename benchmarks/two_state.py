"""Nonlinear Greedy-GQ on the two-state model, at the paper's shape and at others."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import jax
import numpy as np

from benchmarks.harness import Comparison
from benchmarks.peers import greedy_gq_jax as peer
from neuraltd.engine.exploration import schedule
from neuraltd.engine.greedy_gq import Rule
from neuraltd.seeds import Purpose, Seeds
from neuraltd.tasks.two_state_training import Agent, Training, train

AGENT = Agent(Rule(peer.ALPHA_V, peer.ALPHA_W, peer.BETA_V, peer.BETA_W), initial_weights=0.1)
SHAPES = [(100, 20, 300), (1, 20, 1500), (1000, 20, 30), (100, 7, 300), (100, 200, 30)]
"""Runs, hidden units and episodes."""


def _flat(v: jax.Array, w: jax.Array, bias: jax.Array) -> np.ndarray:
    """The peer's weights in our order. It has a column for each unit, with the bias first."""
    return np.concatenate([np.roll(v, -1, axis=0).T.ravel(), w, [bias]])


@dataclass(frozen=True)
class _PeersNumbers:
    """Stands in for `Seeds` and its generators, to give our loop the peer's random numbers."""

    key: jax.Array
    hidden: int
    indices = range(1)

    def rng(self, index: int, purpose: Purpose) -> "_PeersNumbers":
        return self

    def uniform(self, low: float, high: float, size: int) -> np.ndarray:
        theta = jax.random.uniform(jax.random.split(self.key)[0], (size,), minval=low, maxval=high)
        return _flat(
            theta[: 3 * self.hidden].reshape(3, -1), theta[3 * self.hidden : -1], theta[-1]
        )

    def random(self, out: np.ndarray) -> None:
        keys = jax.random.split(jax.random.split(self.key)[1], len(out))
        out[:] = jax.vmap(partial(jax.random.uniform, shape=out.shape[1:]))(keys)


def _comparison(runs: int, hidden: int, episodes: int) -> Comparison:
    training = Training(episodes, peer.STEPS, peer.GAMMA, hidden, final_exploration=0.01)
    levels = schedule(episodes, training.final_exploration)
    keys = jax.random.split(jax.random.key(0), runs)
    returns = jax.jit(jax.vmap(lambda key: peer.run(key, levels, hidden)[1]))
    alone = jax.jit(lambda key: peer.run(key, levels, hidden)[1])

    def difference() -> float:
        """Over the final weights and every episode's return of one run."""
        parameters, theirs = peer.run(keys[0], levels, hidden)
        ours = train([AGENT], training, _PeersNumbers(keys[0], hidden))
        gaps = ours.weights[0, 0] - _flat(*parameters[:3]), ours.returns[0, 0] - theirs
        return float(np.abs(np.concatenate(gaps)).max())

    steps = episodes * peer.STEPS
    peers = [(lambda: returns(keys).block_until_ready(), runs * steps)]
    if runs == 1:
        peers.append((lambda: alone(keys[0]).block_until_ready(), steps))
    return Comparison(
        work=f"Two-state Greedy-GQ, {runs} {'run' if runs == 1 else 'runs'}, {hidden} hidden units",
        unit="step",
        ours=(partial(train, [AGENT], training, Seeds(1000, range(runs))), runs * steps),
        peers=peers,
        difference=difference,
        tolerance=1e-8,
    )


def comparisons() -> Iterator[Comparison]:
    """Whole runs, with their random numbers and initial weights."""
    return (_comparison(*shape) for shape in SHAPES)
