"""The squared TD error of Gottwald et al.: its loss, gradient and approximate Newton direction.

Of N transitions with importance weights ρ, e = √ρ δ is the vector of errors, and J = ∂e/∂W is its
Jacobian, with a row for each transition and a column for each weight. An optimiser is given both
in a `Batch`; `neuraltd.engine.td_minimisation.linearise` makes one to try at a prompt.

The engine compiles these functions without ever storing e or J, so that memory does not grow with
N. There they allow `len(e)`, `e @ e`, `J.T @ e`, `J.T @ J` and `least_squares`, and nothing else.
Compiled, `least_squares` and `solve` run on the engine's own Gram product and Cholesky solve.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from neuraltd.core.types import Floats, Ints


class Batch(NamedTuple):
    """What an optimiser knows of the transitions at the current weights."""

    weights: Floats
    errors: Floats  # e
    full: Floats  # J, with the target's gradient: √ρ (∇f(s) − γ ∇f(s′))
    semi: Floats  # J, with the target held constant: √ρ ∇f(s)
    blocks: Callable[[bool], Ints]  # the edges of each layer's weights if True, else [0, size]
    loss_after: Callable[[Floats], float]  # the loss after a trial change of the weights


def td_error(value: Floats, reward: Floats, discounted_next_value: Floats) -> Floats:
    """δ = f(s) − r − γ f(s′), inside Eq. 3."""
    return value - reward - discounted_next_value


def loss(e: Floats) -> float:
    """Eq. 3: half the mean squared error."""
    return float(e @ e) / (2 * len(e))


def gradient(J: Floats, e: Floats) -> Floats:
    """Eq. 5: the gradient of the loss."""
    return J.T @ e / len(e)


def hessian(J: Floats) -> Floats:
    """The approximate Hessian H, which leaves out the second derivatives of the network."""
    return J.T @ J / len(J)


def newton_direction(J: Floats, e: Floats, c: float, blocks: Ints) -> Floats:
    """Eq. 8: η such that (H + cI) η is the gradient, keeping only H's diagonal `blocks`."""
    return least_squares(J, e, len(e) * c, blocks)


def least_squares(J: Floats, e: Floats, damping: float, blocks: Ints) -> Floats:
    """(JᵀJ + damping I)⁻¹ Jᵀe for each block of J's columns; without damping, its limit J⁺e."""
    parts = [J[:, first:last] for first, last in pairwise(blocks)]
    if damping == 0:
        return np.concatenate([np.linalg.lstsq(K, e)[0] for K in parts])
    return np.concatenate([solve(K.T @ K + damping * np.eye(len(K.T)), K.T @ e) for K in parts])


def solve(A: Floats, b: Floats) -> Floats:
    """x such that Ax = b, for a symmetric and positive definite A."""
    return np.asarray(np.linalg.solve(A, b), dtype=np.float64)
