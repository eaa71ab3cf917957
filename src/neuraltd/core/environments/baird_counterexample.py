"""Baird's counterexample, on which off-policy TD diverges. Every reward and true value is zero.

The solid action leads to the last of seven states, and the dashed one to any of the other six.
"""

import numpy as np

from neuraltd.core.environments import environment
from neuraltd.core.types import Floats

SOLID, DASHED, LAST = 0, 1, 6
BEHAVIOUR = 1 / 7, 6 / 7
"""The chance of each action under the policy that visits all states equally often."""

FEATURES = np.column_stack([np.diag([2.0, 2, 2, 2, 2, 2, 1]), [1, 1, 1, 1, 1, 1, 2]])
"""Baird's eight features, with a row for each state."""

WEIGHTS = np.array([1.0, 1, 1, 1, 1, 1, 10, 1])
"""The usual initial weights of those features."""


@environment(
    starts=lambda rng, count: rng.integers(LAST + 1, size=count),
    actions=[SOLID, DASHED],
    step_limit=1000,
)
def baird_counterexample(
    state: Floats, action: Floats, draw: Floats
) -> tuple[tuple[Floats], float, bool]:
    """The next state, whatever the present one. No state is terminal."""
    return (np.where(action[0] == SOLID, float(LAST), np.floor(LAST * draw)),), 0.0, False
