"""A specification curve (Simonsohn, Simmons and Nelson 2020)."""

import textwrap

import numpy as np
from matplotlib.figure import Figure

from neuraltd.analysis.claims import FAILS, INCONCLUSIVE, REPLICATES
from neuraltd.analysis.figures import BLUE, GREY, RED, WIDTH
from neuraltd.analysis.statistics import UNBOUNDED
from neuraltd.records import Record

STYLES = {REPLICATES: (BLUE, "o"), INCONCLUSIVE: (GREY, "s"), FAILS: (RED, "X")}
TOP, ROW, MARGIN = 2.4, 0.15, 0.8  # inches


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
    rows = [
        (choice, value)
        for choice in dict.fromkeys([*curve["influence"], *points[0]["choices"]])
        for value in sorted({point["choices"][choice] for point in points})
    ]
    heights = [TOP, ROW * max(len(rows), 1)]
    total = sum(heights) + MARGIN
    figure = Figure(figsize=(WIDTH, total))
    box = {"left": 0.3, "right": 0.99, "bottom": 0.45 / total, "top": 1 - 0.3 / total}
    top, bottom = figure.subplots(
        2, sharex=True, height_ratios=heights, gridspec_kw=box | {"hspace": 0.05}
    )
    values = np.array([point["estimate"] for point in points], dtype=float)
    intervals = np.array([point["interval"] for point in points], dtype=float)
    limits = _limits(values, intervals, curve["threshold"])
    size = float(np.clip(1500 / len(points), 5, 26))
    for verdict, (colour, marker) in STYLES.items():
        at = np.flatnonzero([point["verdict"] == verdict for point in points])
        style = {"color": colour, "marker": marker, "s": size, "linewidths": 0}
        top.vlines(at + 1, *np.clip(intervals[at], *limits).T, color=colour, alpha=0.5, lw=1)
        top.scatter(at + 1, np.clip(values[at], *limits), label=verdict, clip_on=False, **style)
        cells = [(i + 1, rows.index(pair)) for i in at for pair in points[i]["choices"].items()]
        bottom.scatter(*np.array(cells).reshape(-1, 2).T, **style)
    top.axhline(curve["threshold"], color="0.2", ls=":", label=f"holds {curve['side']} this")
    top.set(
        ylim=limits, xlim=(0.5, len(points) + 0.5), ylabel=textwrap.fill(curve["statistic"], 34)
    )
    top.yaxis.label.set_fontsize("small")
    top.legend(loc="lower center", bbox_to_anchor=(0.5, 0.98), ncols=4, fontsize="small")
    labels = [
        textwrap.shorten(f"{choice} = {value}", 46, placeholder="…") for choice, value in rows
    ]
    bottom.set_yticks(range(len(rows)), labels, fontsize="x-small")
    bottom.set(ylim=(max(len(rows), 1) - 0.5, -0.5), xlabel="reading, sorted by its estimate")
    bottom.xaxis.get_major_locator().set_params(integer=True)
    bottom.grid(False)
    for row in range(1, len(rows)):
        if rows[row][0] != rows[row - 1][0]:
            bottom.axhline(row - 0.5, color="0.8", lw=0.6)
    return figure
