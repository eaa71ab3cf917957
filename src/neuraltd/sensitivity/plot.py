"""A specification curve (Simonsohn, Simmons and Nelson 2020)."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neuraltd.analysis.claims import FAILS, INCONCLUSIVE, REPLICATES
from neuraltd.analysis.figures import BLUE, GREY, RED, symbols, width
from neuraltd.analysis.statistics import UNBOUNDED
from neuraltd.records import Record

STYLES = {
    REPLICATES: ("holds", BLUE, "o"),
    INCONCLUSIVE: ("undecided", GREY, "s"),
    FAILS: ("fails", RED, "X"),
}
KEEPS = "keeps what the paper states"
TOP, ROW, MARGIN = 1.9, 0.125, 0.8  # inches


def _limits(values: np.ndarray, intervals: np.ndarray, threshold: float) -> tuple[float, float]:
    """Room for the threshold and all finite estimates, and for intervals that are not far wider."""
    core = np.append(values[np.abs(values) < UNBOUNDED], threshold)
    span = float(np.ptp(core)) or 1.0
    near = intervals[(intervals > core.min() - span) & (intervals < core.max() + span)]
    shown = np.append(core, near)
    return shown.min() - 0.06 * span, shown.max() + 0.06 * span


def specification_curve(curve: Record) -> Figure:
    """Sorted estimates with their intervals, above the choices of each reading."""
    points = curve["points"]
    chosen = [point["choices"] for point in points]
    if 0 < curve["keeping_paper"]["readings"] < len(points):
        chosen = [{KEEPS: "yes" if p["keeps_paper"] else "no"} | p["choices"] for p in points]
    rows = [
        (choice, value)
        for choice in dict.fromkeys([*chosen[0].keys() & {KEEPS}, *curve["influence"], *chosen[0]])
        for value in sorted({choices[choice] for choices in chosen})
    ]
    heights = [TOP, ROW * max(len(rows), 1)]
    total = sum(heights) + MARGIN
    figure = Figure(figsize=(width(), total))
    box = {"left": 0.33, "right": 0.99, "bottom": 0.45 / total, "top": 1 - 0.3 / total}
    top, bottom = figure.subplots(
        2, sharex=True, height_ratios=heights, gridspec_kw=box | {"hspace": 0.05}
    )
    values = np.array([point["estimate"] for point in points], dtype=float)
    intervals = np.array([point["interval"] for point in points], dtype=float)
    limits = _limits(values, intervals, curve["threshold"])
    size = float(np.clip(1000 / len(points), 4, 18))
    for verdict, (name, colour, marker) in STYLES.items():
        at = np.flatnonzero([point["verdict"] == verdict for point in points])
        style: dict[str, Any] = {"color": colour, "marker": marker, "s": size, "linewidths": 0}
        ends = np.clip(intervals[at], *limits).T
        top.vlines(at + 1, *ends, color=colour, alpha=0.5, lw=1, label=f"_{name}")
        top.scatter(at + 1, np.clip(values[at], *limits), label=name, clip_on=False, **style)
        cells = [(i + 1, rows.index(pair)) for i in at for pair in chosen[i].items()]
        bottom.scatter(*np.array(cells).reshape(-1, 2).T, **style)
    top.axhline(curve["threshold"], color="0.2", ls=":", label=f"holds {curve['side']} this")
    top.set(
        ylim=limits, xlim=(0.5, len(points) + 0.5), ylabel=textwrap.fill(curve["statistic"], 34)
    )
    top.yaxis.label.set_fontsize("small")
    top.legend(loc="lower center", bbox_to_anchor=(0.5, 0.98), ncols=4, fontsize="small")
    labels = [
        symbols(text if len(text := f"{choice} = {value}") < 48 else f"{text[:20]}…{text[-26:]}")
        for choice, value in rows
    ]
    bottom.set_yticks(range(len(rows)), labels, fontsize=6)
    bottom.set(ylim=(max(len(rows), 1) - 0.5, -0.5), xlabel="reading, sorted by its estimate")
    bottom.locator_params(axis="x", integer=True)
    bottom.grid(False)
    for row in range(1, len(rows)):
        if rows[row][0] != rows[row - 1][0]:
            bottom.axhline(row - 0.5, color="0.8", lw=0.6)
    return figure
