"""The decisions of the search for a* = argmaxₐ Q(s, a) in a box (Lee & Anderson, section III.C).

The search is the scaled conjugate gradient of Møller (1993), written for ascent, with his step
numbers and symbols: r is the gradient, p the direction, μ = pᵀr, and λ the scale. It departs from
his in two ways. The curvature −pᵀHp is exact, the limit of his finite difference. And it keeps to a
box: trial points are projected onto it, and directions lose the components that press against a
bound. Away from the bounds the steps are his. `neuraltd.engine.box_search` forms the sums.
"""

import numpy as np

from neuraltd.core.types import Bools, Floats

FIRST_SCALE = 1e-6  # λ₁
FLAT = 1e-9  # the search ends where the gradient, within the bounds, is shorter than this


def unblocked(move: Floats, at: Floats, low: Floats, high: Floats) -> Floats:
    """A move without the components that press against a bound."""
    return np.where(((at <= low) & (move < 0)) | ((at >= high) & (move > 0)), 0.0, move)


def step_size(
    mu: Floats, curvature: Floats, length: Floats, scale: Floats
) -> tuple[Floats, Floats]:
    """Steps 3 to 5: α, and a λ that makes the scaled curvature positive. `length` is |p|²."""
    scale = np.where(curvature + scale * length > 0, scale, -2.0 * curvature / length)
    return mu / (curvature + scale * length), scale


def next_scale(
    scale: Floats, gain: Floats, promised: Floats, mu: Floats, alpha: Floats, length: Floats
) -> Floats:
    """Steps 6 to 8: lower λ if Q gained what the quadratic predicted, and raise it if not.

    `promised` is rᵀd for the step d that was tried. It is αμ unless a bound cut the step short.
    """
    comparison = np.where(promised > 0, 2.0 * gain / promised, 0.0)
    delta = mu / np.where(promised > 0, promised / mu, alpha)
    raised = scale + delta * (1.0 - comparison) / length
    return np.where(comparison >= 0.75, 0.25 * scale, np.where(comparison < 0.25, raised, scale))


def next_turn(success: Bools, cut: Bools, conjugate: Floats) -> tuple[Bools, Floats]:
    """Step 7: whether to try the same p again, and otherwise the β of the next p = r + βp.

    A step that a bound cut short starts the search again from the gradient.
    """
    return ~success & ~cut, np.where(success & ~cut, conjugate, 0.0)
