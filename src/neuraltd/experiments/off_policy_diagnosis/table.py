"""Mountain car's values as an interpolated table, where each objective has an exact solution.

The table is linear in its entries, so no optimiser, step size or local minimum is involved.
"""

from itertools import product

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from neuraltd.core.environments.mountain_car import HIGH, LOW, action_probabilities, every_action
from neuraltd.core.types import Floats

OBJECTIVES = ("sampled_loss", "expected_residual", "fixed_point")
RIDGE = 1e-10  # gives a value to entries that no state touches


def interpolation(states: Floats, points: int) -> sparse.csr_array:
    """Φ, (N, points²), such that Φ @ table interpolates bilinearly at `states`."""
    place = np.clip((states - LOW) / (HIGH - LOW), 0.0, 1.0) * (points - 1)
    cell = np.minimum(place.astype(np.int64), points - 2)
    shares = np.stack([1.0 - (place - cell), place - cell])
    corners = list(product((0, 1), repeat=2))
    weights = np.column_stack([shares[i, :, 0] * shares[j, :, 1] for i, j in corners])
    entries = np.column_stack([(cell[:, 0] + i) * points + cell[:, 1] + j for i, j in corners])
    starts = np.arange(0, weights.size + 1, len(corners))
    return sparse.csr_array((weights.ravel(), entries.ravel(), starts), (len(states), points**2))


def _solve(matrix: sparse.csr_array, vector: Floats) -> Floats:
    regular = sparse.csc_array(matrix + RIDGE * sparse.eye_array(len(vector)))
    return splu(regular).solve(vector)


def solutions(states: Floats, obedience: float, discount: float, points: int) -> dict[str, Floats]:
    """The table that solves each objective over `states`, every action weighted by π exactly.

    With δ_a = A_a @ table − r_a the TD errors of action a, the objectives are Σ π_a δ_a² (Eq. 3),
    (Σ π_a δ_a)², which is free of the double-sampling bias, and Φᵀ Σ π_a δ_a = 0.
    """
    phi = interpolation(states, points)
    actions = []
    for steps in every_action(states):
        discounts = sparse.diags_array(np.where(steps.terminal, 0.0, discount))
        design = phi - discounts @ interpolation(steps.next_states, points)
        actions.append((action_probabilities(steps, obedience)[0], design, steps.rewards))
    mean_design = sparse.csr_array(sum(pi * design for pi, design, _ in actions))
    mean_rewards = sum(pi * rewards for pi, _, rewards in actions)
    return {
        "sampled_loss": _solve(
            sum(pi * design.T @ design for pi, design, _ in actions),
            np.sum([pi * design.T @ rewards for pi, design, rewards in actions], axis=0),
        ),
        "expected_residual": _solve(mean_design.T @ mean_design, mean_design.T @ mean_rewards),
        "fixed_point": _solve(phi.T @ mean_design, phi.T @ mean_rewards),
    }
