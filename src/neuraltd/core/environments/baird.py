"""Baird's seven-state star as a Markov reward process (Gottwald et al., Fig. 1a).

The paper names the problem without giving its chain. Here the six outer states lead to the
centre, and the centre now and then leads back out, so that one long roll-out visits every state.
"""

import numpy as np

from neuraltd.core.types import Floats, Ints

N_STATES = 7
CENTRE = N_STATES - 1
STAY = 0.94
"""The usual probability that the centre leads to itself."""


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
    """The solution of Bellman's equation V = r + γPV (Eq. 2)."""
    bellman = np.eye(N_STATES) - discount * transition_matrix(stay)
    return np.asarray(np.linalg.solve(bellman, rewards()), dtype=np.float64)


def roll_out(rng: np.random.Generator, start: int, steps: int, stay: float = STAY) -> Ints:
    """The `steps + 1` states of one roll-out, `start` first."""
    # Each step's successor is drawn for every state at once; the walk then only looks them up.
    thresholds = np.cumsum(transition_matrix(stay), axis=1)[:, :-1]
    successors = (rng.random(steps)[:, None, None] >= thresholds).sum(axis=2)
    states = [start]
    for successor_of in successors.tolist():
        states.append(successor_of[states[-1]])
    return np.array(states, dtype=np.int64)


def count_transitions(states: Ints) -> Ints:
    """counts[s, s']: how often a roll-out stepped from s to s'."""
    pairs = states[:-1] * N_STATES + states[1:]
    return np.bincount(pairs, minlength=N_STATES**2).reshape(N_STATES, N_STATES)
