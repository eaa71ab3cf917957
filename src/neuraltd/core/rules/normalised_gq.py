"""The library's default: Greedy-GQ(λ) without h, with steps that do not depend on any units.

Each weight's step is divided by its running root mean square, and by the number of inputs of its
unit. g has QRC's penalty, and its step is divided by 1 + ‖φ‖². docs/beyond.md says how the defaults
were chosen.
"""

import numpy as np

from neuraltd.core.rules import Transition
from neuraltd.core.rules.greedy_gq_lambda import correction, traced
from neuraltd.core.types import Floats

LABEL = "Normalised GQ(λ)"
AGENT = {
    "scale_observations": True,
    "scale_rewards": True,
    "init_scale": (2.0, 0.1),
    "fan_in": (True, False),
}


def normalised_gq(
    t: Transition,
    g: Floats,
    e: Floats,
    mean_square: Floats,
    *,
    alpha: float = 0.02,
    beta: float = 0.003,
    lam: float = 0.8,
    penalty: float = 1.0,
    output_share: float = 0.2,
    forgetting: float = 1e-4,
    divide_by_rms: bool = True,
) -> tuple[Floats, Floats, Floats, Floats]:
    """The step in θ, then the new g, the trace of φ faded by γλ, and the mean square."""
    e = traced(t, e, t.phi)
    direction = t.delta * e - correction(t, g, e, lam)
    residual = t.delta * e - t.dot(t.phi, g, "global") * t.phi - penalty * g
    g = g + beta / (1 + t.dot(t.phi, t.phi, "global")) * residual

    mean_square = mean_square + np.maximum(forgetting, 1 / t.count) * (direction**2 - mean_square)
    if divide_by_rms:
        direction = direction / np.sqrt(mean_square + 1e-16)
    share = 1 + (output_share - 1) * t.output
    step = alpha * share / t.dot(1.0, 1.0, "unit") * direction
    return step, g, t.discount * lam * e, mean_square
