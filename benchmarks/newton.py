"""Newton and gradient iterations on the squared TD error, against JAX.

The transitions are unrelated to each other, as the peer assumes. Along a roll-out, where each
successor is the next state, our gradient iteration takes about half the time.
"""

import time
from collections.abc import Iterator
from functools import cache

import jax.numpy as jnp
import numpy as np

from benchmarks.harness import Comparison
from benchmarks.peers import newton_jax as peer
from neuraltd.core.types import Floats
from neuraltd.engine.arrays import load, store
from neuraltd.engine.compiled import kernel
from neuraltd.engine.mlp import Network
from neuraltd.engine.target import REGISTER
from neuraltd.engine.td_minimisation import Optimiser, Transitions, minimise

STEP = 1e-4
SUMS = 8 * REGISTER  # enough independent sums to keep the multipliers busy
# Layer sizes, samples, and the iterations in one call of Newton and of gradient descent.
CASES = [
    ((2, 10, 10, 1), 100, 300, 3000),
    ((2, 10, 10, 1), 300, 100, 1000),
    ((2, 10, 10, 1), 2000, 30, 300),
    ((2, 15, 15, 15, 1), 2000, 5, 100),
    ((2, 7, 1), 20_000, 20, 50),
    ((2, 200, 1), 2000, 3, 20),
    ((2, 50, 50, 50, 50, 1), 1000, 1, 20),
    ((2, 50, 50, 50, 50, 1), 20_000, 0, 2),
]


@kernel
def _multiply_add(numbers: Floats, repeats: int) -> None:
    sums, factor = load(numbers, (0,), SUMS), numbers[0]
    for _ in range(repeats):
        sums = sums * factor + factor
    store(numbers, (0,), sums)


@cache
def core_rates() -> tuple[float, float]:
    """Flops a second of BLAS's matrix product, and of multiply-adds that touch no memory."""
    matrix, repeats = np.random.default_rng(0).random((1024, 1024)), 2_000_000
    programs = [
        (lambda: matrix @ matrix, 2 * len(matrix) ** 3),
        (lambda: _multiply_add(np.full(SUMS, 0.5), repeats), 2 * SUMS * repeats),
    ]
    best = [0.0, 0.0]
    for _ in range(5):
        for at, (program, flops) in enumerate(programs):
            start = time.process_time()
            program()
            best[at] = max(best[at], flops / (time.process_time() - start))
    return best[0], best[1]


def _comparison(sizes: tuple[int, ...], samples: int, newton: bool, steps: int) -> Comparison:
    rng, network = np.random.default_rng(0), Network(sizes)
    weights = network.initial_weights(rng, min(1.0, 10 / max(sizes)) ** 1.5)
    states = rng.uniform(-1, 1, (samples, sizes[0]))
    next_states = states + 0.02 * rng.normal(size=states.shape)
    batch = Transitions(states, next_states, -np.ones(samples), np.full(samples, 0.99))
    optimiser = Optimiser("newton_full" if newton else "gradient_full", step=STEP)
    direction = peer.newton_direction if newton else peer.gradient_direction
    arguments = jnp.asarray(weights), tuple(map(jnp.asarray, batch[:4])), sizes, STEP, steps

    def ours() -> Floats:
        return minimise(network, weights, batch, optimiser, steps).weights

    def theirs() -> Floats:
        return peer.train(direction, *arguments).block_until_ready()

    def difference() -> float:
        expected = np.asarray(theirs())
        return float(np.linalg.norm(ours() - expected) / np.linalg.norm(expected - weights))

    def share(seconds: float) -> str:
        if not newton:
            return ""
        small, large = sorted((samples, network.n_weights))
        rate = (small**2 * large + small**3 / 3) / seconds  # the Gram matrix and its factor
        product, peak = core_rates()
        return (
            f"{rate / 1e9:.0f} GFLOP/s: {rate / product:.0%} of BLAS's matrix product,"
            f" {rate / peak:.0%} of the core's peak"
        )

    shape = ",".join(map(str, sizes))
    work = f"{'Newton' if newton else 'Gradient'}, F({shape}), N = {samples}"
    return Comparison(work, "iteration", (ours, steps), [(theirs, steps)], difference, 1e-6, share)


def comparisons() -> Iterator[Comparison]:
    for newton in (True, False):
        for sizes, samples, newton_steps, gradient_steps in CASES:
            if steps := newton_steps if newton else gradient_steps:
                yield _comparison(sizes, samples, newton, steps)
