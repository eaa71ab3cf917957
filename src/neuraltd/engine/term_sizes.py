"""How large each term of Algorithm 1 is, as Lee & Anderson plot in their Fig. 5."""

import numpy as np

from neuraltd.engine.block import Block, Field
from neuraltd.engine.compiled import inlined
from neuraltd.engine.greedy_gq import estimates, hidden_terms, output_h, output_terms
from neuraltd.engine.lanes import Lanes, where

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


@inlined
def add_term_sizes(agents: Block, delta: Lanes, discount: Lanes, totals: Field) -> None:
    """Add the `TERMS` of the coming `update` to `totals`, in that order. No weight changes."""
    hidden_estimate, output_estimate = estimates(agents)
    units = len(agents.v)
    hidden_td = hidden_correction = hidden_h = output_td = output_correction = saturated = 0.0
    for m in range(units):
        td, correction, h, _ = hidden_terms(agents, m, delta, discount, hidden_estimate)
        for i in range(len(agents.x)):
            x = agents.x[i]
            hidden_td += _squared(td * x)
            hidden_correction += _squared(correction * agents.next_x[i] + h * x)
            hidden_h += _squared(h * x)
        saturated += where(abs(agents.z[m]) > SATURATED, 1.0, 0.0)
    for m in range(units + 1):
        td, correction = output_terms(agents, m, delta, discount, output_estimate)
        if m < units:
            correction += output_h(agents, m, delta, output_estimate)
        output_td += _squared(td)
        output_correction += _squared(correction)
    totals[0] += abs(delta)
    totals[1] += abs(output_estimate)
    totals[2] += np.sqrt(hidden_td)
    totals[3] += np.sqrt(hidden_correction)
    totals[4] += np.sqrt(hidden_h)
    totals[5] += np.sqrt(output_td)
    totals[6] += np.sqrt(output_correction)
    totals[7] += saturated / units


@inlined
def _squared(x: Lanes) -> Lanes:
    return x * x
