"""Where a claim's estimates stand in its row of the report's opening chart."""

from neuraltd.analysis.numbers import UNBOUNDED
from neuraltd.analysis.verdicts import Threshold
from neuraltd.records import Record

REACH = 46  # per cent of the row, on each side of the threshold


def marks(claim: Record) -> list[Record]:
    """Each judged condition's estimate and interval, in per cent of the row's width.

    The threshold is at 50, and the claim holds to its right. Claims have different units, so each
    row has its own scale. What is unbounded, or far beyond every estimate, stops at the edge.
    """
    margin = Threshold(claim["side"], claim["threshold"]).margin
    judged = [c for c in claim["conditions"] if not c["control"] and c["estimate"] is not None]
    rows = [[margin(c["estimate"]), *sorted(map(margin, c["interval"]))] for c in judged]
    sizes = [abs(value) for row in rows for value in row if abs(value) < UNBOUNDED / 2]
    nearest_ends = [min(abs(low), abs(high)) for _, low, high in rows]
    needed = [size for size in [abs(row[0]) for row in rows] + nearest_ends if size in sizes]
    scale = min(max(sizes, default=0), 4 * max(needed, default=0)) or 1.0
    return [
        dict(
            zip(
                ("at", "low", "high"),
                (round(50 + REACH * max(-1.06, min(1.06, value / scale)), 1) for value in row),
                strict=True,
            )
        )
        | condition
        for condition, row in zip(judged, rows, strict=True)
    ]
