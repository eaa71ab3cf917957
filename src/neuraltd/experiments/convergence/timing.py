"""Footnote 1's cost ratio. A timing differs from run to run, so no dataset holds it."""

import math
import time

import numpy as np

from neuraltd.engine.td_minimisation import minimise
from neuraltd.experiments.convergence.run import Settings
from neuraltd.tasks import mountain_car as car
from neuraltd.tasks.evaluation import Method

ROUNDS = 5
SECONDS = 0.15  # of one method in one round
PAPER_RATIO = 7.1 / 4.4


def measure(settings: Settings) -> dict[str, float]:
    """The processor time of an iteration of each kind, on the experiment's network and batch."""
    rng = np.random.default_rng(0)
    network = settings.network.build(2, settings.hidden)
    start = network.initial_weights(rng, settings.network.init_scale)
    batch = settings.batch_of(car.collect(settings.source, rng, settings.transitions, car.ALWAYS))

    def seconds_per_iteration(method: Method, iterations: int) -> float:
        optimiser = settings.optimiser(method, step=1e-9)  # too short a step to diverge
        began = time.process_time()
        fit = minimise(network, start, batch, optimiser, iterations)
        return max(time.process_time() - began, 1e-9) / max(fit.iterations, 1)

    def fastest(method: Method) -> float:
        seconds_per_iteration(method, 1)  # loads the compiled code
        iterations = min(math.ceil(SECONDS / seconds_per_iteration(method, 5)), 10_000)
        return min(seconds_per_iteration(method, iterations) for _ in range(ROUNDS))

    gradient, newton = fastest("gradient_full"), fastest("newton_full")
    return {
        "Gradient iteration (µs)": 1e6 * gradient,
        "Newton iteration (µs)": 1e6 * newton,
        "Cost of Newton over gradient, measured here": newton / gradient,
        "Cost of Newton over gradient, in footnote 1": PAPER_RATIO,
    }
