"""How large each term of Algorithm 1 is, as Lee & Anderson plot in their Fig. 5."""

import numpy as np

from neuraltd.core.rules import Transition
from neuraltd.core.types import Floats

SATURATED = 0.99

TERMS = {
    "td_error": "|δ|",
    "td_estimate": "|φᵀg| of the output layer",
    "hidden_td": "norm of δφ in the hidden layer",
    "hidden_correction": "norm of γφ′(φᵀg) + h in the hidden layer",
    "hidden_h": "norm of h in the hidden layer",
    "output_td": "norm of δφ in the output layer",
    "output_correction": "norm of γφ′(φᵀg) + h in the output layer",
    "saturation": f"share of hidden units with |z| above {SATURATED}",
}


def term_sizes(
    t: Transition, g: Floats, td: Floats, correction: Floats, h: Floats
) -> dict[str, Floats]:
    """The `TERMS` of one transition, from the vectors that `rules.greedy_gq.terms` gives."""
    hidden, output = 1 - t.output, t.output
    span = 1.0 if t.projection == "global" else output
    units = t.dot(output, 1.0, "global") - 1

    def norm(vector: Floats) -> Floats:
        return np.sqrt(t.dot(vector, vector, "global"))

    return {
        "td_error": abs(t.delta),
        "td_estimate": abs(t.dot(span * t.phi, g, "global")),
        "hidden_td": norm(hidden * td),
        "hidden_correction": norm(hidden * (correction + h)),
        "hidden_h": norm(hidden * h),
        "output_td": norm(output * td),
        "output_correction": norm(output * (correction + h)),
        "saturation": t.dot(output, abs(t.z) > SATURATED, "global") / units,
    }
