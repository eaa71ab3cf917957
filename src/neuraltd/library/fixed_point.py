"""Reach the TD fixed point of some transitions by fitted value iteration.

Each iteration holds the targets r + γV(s′) still and takes one Levenberg–Marquardt step toward
them. Where that comes to rest, the TD errors are orthogonal to every way in which the network can
change. Unlike the minimum of Eq. 3, that point has no bias where transitions are random.
"""

import math
from collections import deque

import numpy as np
from tqdm.auto import tqdm

from neuraltd.core.types import Floats
from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import Optimiser, Transitions, minimise

REGULARISER = 1e-4
SETTLED = 0.01  # the values' movement over one horizon, as a share of their spread


def horizon(batch: Transitions) -> int:
    """About how many backups shrink the error by a factor e."""
    return math.ceil(1 / max(1 - np.average(batch.discounts, weights=batch.importance), 1e-4))


def iterate(
    network: Network,
    weights: Floats,
    batch: Transitions,
    optimiser: Optimiser,
    iterations: int,
    tolerance: float,
    bar: tqdm,
) -> tuple[Floats, Floats, bool]:
    """The final weights, the loss after each number of iterations, and whether they settled."""
    # The network learns in units of a typical return, so that the damping suits any rewards.
    span, units = horizon(batch), np.ones(network.n_weights)
    size = math.sqrt(span) * _rms(batch.rewards, batch) or 1.0
    units[network.output_layer] = size
    recent, losses = deque([weights / units], maxlen=span + 1), []
    state, length, no_discount = None, math.inf, np.zeros(len(batch.states))
    while True:
        ahead = batch.discounts * network.values(recent[-1], batch.next_states)
        held = batch._replace(rewards=batch.rewards / size + ahead, discounts=no_discount)
        fit = minimise(network, recent[-1], held, optimiser, 1, state=state)
        losses.append(fit.loss[0] * size**2)
        if fit.diverged:
            return fit.weights, np.array([*losses[:-1], np.inf]), False
        if len(losses) > iterations or 0 < length < tolerance:  # a refused step has length 0
            break
        state, length = fit.state, float(np.linalg.norm(fit.weights - recent[-1]))
        recent.append(fit.weights)
        bar.set_postfix(loss=losses[-1], refresh=False)
        bar.update()
    before, after = (network.values(recent[at] * units, batch.states) for at in (0, -1))
    # Values that are all alike have no spread, so a little of their level counts as well.
    spread = _rms(after - np.average(after, weights=batch.importance), batch)
    allowed = SETTLED * (spread + 0.01 * _rms(after, batch)) * (len(recent) - 1) / span
    settled = len(recent) > 1 and _rms(after - before, batch) <= allowed
    return recent[-1] * units, np.array(losses), settled


def _rms(values: Floats, batch: Transitions) -> float:
    return math.sqrt(np.average(values**2, weights=batch.importance))
