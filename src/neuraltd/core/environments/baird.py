"""Baird's seven-state star as a Markov reward process (Gottwald et al., Fig. 1a).

The paper names the problem without giving its chain. Here the six outer states lead to the
centre, and the centre now and then leads back out, so that one long roll-out visits every state.
"""

import numpy as np

from neuraltd.core.environments import environment
from neuraltd.core.types import Floats

LABEL = "Baird's star"
N_STATES = 7
CENTRE = N_STATES - 1
STAY = 0.94
"""The usual probability that the centre leads to itself."""


@environment(
    starts=lambda rng, count: rng.integers(N_STATES, size=count), actions=[0], step_limit=1000
)
def baird(
    state: Floats, action: Floats, draw: Floats, *, stay: float = STAY
) -> tuple[tuple[Floats], Floats, bool]:
    """States are numbered from 0, with the centre last. A step from the centre earns 1."""
    in_centre = state[0] == CENTRE
    leaves = in_centre & (draw < 1 - stay)
    outer = np.floor(CENTRE * (draw / np.where(leaves, 1 - stay, 1.0)))
    return (np.where(leaves, outer, CENTRE),), np.where(in_centre, 1.0, 0.0), False


def transition_matrix(stay: float = STAY) -> Floats:
    """P[s, s']: the centre keeps `stay` and shares the rest evenly among the outer states."""
    chain = np.zeros((N_STATES, N_STATES))
    chain[:CENTRE, CENTRE] = 1.0
    chain[CENTRE, :CENTRE] = (1.0 - stay) / CENTRE
    chain[CENTRE, CENTRE] = stay
    return chain


def rewards() -> Floats:
    """r[s]: 1 on any step taken from the centre, otherwise 0."""
    return (np.arange(N_STATES) == CENTRE).astype(np.float64)


def exact_values(discount: float, stay: float = STAY) -> Floats:
    """The solution of Bellman's equation V = r + γPV (Eq. 2). An outer state has γ V(centre)."""
    centre = 1 / (1 - discount * stay - discount * discount * (1 - stay))
    return np.where(np.arange(N_STATES) == CENTRE, centre, discount * centre)
