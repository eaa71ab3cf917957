"""Time two programs in turn, after checking that they compute the same thing."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Comparison:
    """The same work, done by our code and by the peer.

    `ours` and each of `peers` return only when their work is done. `peers` holds the variants to
    try, such as batch sizes, and the fastest counts. Each comes with the units of work in one
    call. `difference` gives the largest disagreement between the two, from the same inputs.
    """

    work: str
    unit: str
    ours: tuple[Callable[[], object], float]
    peers: list[tuple[Callable[[], object], float]]
    difference: Callable[[], float]
    tolerance: float
    remark: Callable[[float], str] = lambda seconds_per_unit: ""


def seconds_per_unit(comparison: Comparison, repeats: int) -> tuple[float, float]:
    """Our best time and the peer's, taken in turn so that both meet the same noise."""
    programs = [comparison.ours, *comparison.peers]
    best = [float("inf")] * len(programs)
    for _ in range(repeats + 1):  # the first round compiles
        for at, (program, units) in enumerate(programs):
            start = time.process_time()
            program()
            best[at] = min(best[at], (time.process_time() - start) / units)
    return best[0], min(best[1:])
