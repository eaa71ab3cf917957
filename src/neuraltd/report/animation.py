"""Frames as the attributes of an SVG animation, which plays with no script."""

import numpy as np

from neuraltd.analysis.declarations import Frames
from neuraltd.records import Record

MOST_FRAMES, FRAMES_A_SECOND, HELD_FRAMES, MARGIN = 150, 20, 20, 0.6


def svg_animation(frames: Frames) -> Record:
    count = len(frames.outlines)
    shown = np.linspace(0, count - 1, min(count, MOST_FRAMES)).round().astype(int)
    flip = np.array([1, -1])  # SVG's y points down
    outlines = frames.outlines[[*shown, *[count - 1] * HELD_FRAMES]] * flip
    target = flip * frames.target
    corners = np.vstack([outlines.reshape(-1, 2), target])
    low, size = corners.min(axis=0) - MARGIN, np.ptp(corners, axis=0) + 2 * MARGIN
    return {
        "box": " ".join(f"{value:.2f}" for value in (*low, *size)),
        "shapes": [" ".join(f"{x:.2f},{y:.2f}" for x, y in outline) for outline in outlines],
        "seconds": len(outlines) / FRAMES_A_SECOND,
        "target": target.tolist(),
        "caption": frames.caption,
    }
