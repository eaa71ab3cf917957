"""The numbers that a figure shows, read from its artists."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, LineCollection, PathCollection, QuadMesh
from matplotlib.container import BarContainer
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator
from numpy.typing import NDArray

COLUMNS = ["panel", "title", "series", "mark", "part", "x", "y", "value", "x_label", "y_label"]


def _cells(artist: AxesImage | QuadMesh) -> NDArray:
    """The centre and value of each cell of a heatmap."""
    values: NDArray = np.ma.filled(np.ma.asarray(artist.get_array(), float), np.nan)
    if isinstance(artist, QuadMesh):
        corners = np.asarray(artist.get_coordinates())
        same = corners.shape[:2] == values.shape[:2]  # shaded between points, not cell by cell
        centres = corners if same else (corners[:-1, :-1] + corners[1:, 1:]) / 2
    else:
        left, right, first, last = artist.get_extent()
        first, last = (last, first) if artist.origin == "upper" else (first, last)
        y, x = ((np.arange(count) + 0.5) / count for count in values.shape[:2])
        centres = np.dstack(np.meshgrid(left + x * (right - left), first + y * (last - first)))
    points = centres.reshape(-1, 2)
    return np.column_stack([points, values.reshape(len(points), -1).mean(axis=1)])


def _marks(artist: Artist) -> Iterator[tuple[str, Any]]:
    """Each part of an artist, as rows of x, y and perhaps a value."""
    if isinstance(artist, Line2D):
        solid = getattr(artist, "get_data_3d", None)
        yield "line", np.column_stack(solid()) if solid else artist.get_xydata()
    elif isinstance(artist, AxesImage | QuadMesh):
        yield "cell", _cells(artist)
    elif isinstance(artist, ContourSet):
        for level, path in zip(artist.levels, artist.get_paths(), strict=False):
            yield "contour", np.insert(np.asarray(path.vertices), 2, level, axis=1)
    elif hasattr(artist, "_faces"):  # a surface in three dimensions has no public getter
        yield "surface", np.unique(np.reshape(artist._faces, (-1, 3)), axis=0)
    elif isinstance(artist, PathCollection):
        points, values = np.ma.filled(artist.get_offsets(), np.nan), artist.get_array()
        yield "point", points if values is None else np.column_stack([points, values])
    elif isinstance(artist, Collection):
        mark = "segment" if isinstance(artist, LineCollection) else "outline"
        yield from ((mark, path.vertices) for path in artist.get_paths())
    elif isinstance(artist, Patch):
        yield "outline", artist.get_patch_transform().transform(artist.get_path().vertices)


def _panel(axes: Axes) -> Iterator[pd.DataFrame]:
    bars = {bar: c for c in axes.containers if isinstance(c, BarContainer) for bar in c}
    for at, artist in enumerate([*axes.lines, *axes.collections, *axes.images, *axes.patches]):
        name = str(bars.get(artist, artist).get_label()).lstrip("_")
        unnamed = not name or name.startswith(("child", "nolegend", "container"))
        for part, (mark, points) in enumerate(_marks(artist)):
            table = pd.DataFrame(np.asarray(points, float)).rename(
                columns={0: "x", 1: "y", 2: "value"}
            )
            if isinstance(artist, Line2D) and artist.get_transform() != axes.transData:
                # A line across the whole panel has one coordinate only.
                own = artist.get_transform().contains_branch_separately(axes.transData)
                table.loc[:, [c for c, kept in zip("xy", own, strict=True) if not kept]] = np.nan
            for column, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
                if axis.units is not None or isinstance(axis.get_major_locator(), FixedLocator):
                    ticks = axis.get_majorticklocs()
                    names = axis.get_major_formatter().format_ticks(list(ticks))
                    table[f"{column}_label"] = table[column].map(
                        dict(zip(ticks, names, strict=True))
                    )
            series = f"unlabelled {at + 1}" if unnamed else " ".join(name.split())
            yield table.assign(series=series, mark=mark, part=part + 1)


def plotted(figure: Figure) -> pd.DataFrame:
    """One row for each point drawn. A band, bar or other shape is given by its outline."""
    drawn = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    tables = [
        table.assign(panel=at + 1, title=" ".join(axes.get_title().split()))
        for at, axes in enumerate(drawn)
        for table in _panel(axes)
    ]
    return pd.concat(tables or [pd.DataFrame()]).reindex(columns=COLUMNS)
