"""How an analysis.py declares its figures, and how the pipeline finds what it declares.

    TITLE = "The two-state model"
    PAPER = LEE_ANDERSON

    @figure("Three methods", original="Fig. 3", says="…", shows="…", alt="…")
    def two_state(data: xr.Dataset) -> Figure: ...

The function's name is the figure's file name.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING

import xarray as xr
from numpy.typing import NDArray

from neuraltd.config.schema import Setting, schema_of, settings_in
from neuraltd.plugins import experiment_module

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEE_ANDERSON, GOTTWALD = "Lee & Anderson", "Gottwald, Guo & Shen"


@dataclass(frozen=True)
class Plot:
    """A figure, and the words around it in the report."""

    draw: Callable[[xr.Dataset], Figure]
    title: str
    shows: str
    alt: str
    original: str
    says: str
    explains: tuple[str, ...]
    concludes: Callable[[xr.Dataset], str] | None


def figure(
    title: str,
    *,
    shows: str,
    alt: str = "",
    original: str = "",
    says: str = "",
    explains: tuple[str, ...] = (),
    concludes: Callable[[xr.Dataset], str] | None = None,
) -> Callable[[Callable[[xr.Dataset], Figure]], Plot]:
    """Declare a figure.

    shows: how to read it. State no result and no number that the config could change.
    alt: its axes and marks, for a reader who cannot see it. By default, `shows`.
    original, says: the paper's figure that it redraws, and what the paper says, in our words.
    explains: for a diagnosis, the ids of the claims beside which it belongs.
    concludes: computes the sentence that ends a diagnosis. By default that is built from the
        verdicts of our own claims beside this figure.
    """
    return lambda draw: Plot(draw, title, shows, alt or shows, original, says, explains, concludes)


@dataclass(frozen=True)
class Frames:
    """A moving shape: `outlines` is (frame, corner, 2), and `target` is a point to mark."""

    outlines: NDArray
    target: tuple[float, float]
    caption: str


@dataclass(frozen=True)
class Animation:
    """Frames for the report to play beside a figure; None if there is nothing to show."""

    frames: Callable[[xr.Dataset], Frames | None]
    figure: str


def animation(*, figure: str) -> Callable[[Callable[[xr.Dataset], Frames | None]], Animation]:
    """Declare an animation that belongs beside `figure`."""
    return partial(Animation, figure=figure)


def analysis_of(experiment: str) -> ModuleType:
    """An experiment's analysis.py."""
    return experiment_module(experiment, "analysis")


def marked_settings(experiment: str) -> list[Setting]:
    """An experiment's settings, each with its description and source."""
    return list(settings_in(schema_of(experiment_module(experiment, "run").Settings)))


def declared[T](experiment: str, kind: type[T]) -> dict[str, T]:
    """What an experiment's analysis.py declares of one kind, by name, in order."""
    members = vars(analysis_of(experiment)).items()
    return {name: member for name, member in members if isinstance(member, kind)}
