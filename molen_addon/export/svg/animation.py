"""The animated picture of a stage."""

from __future__ import annotations

from contextlib import suppress

from ...embodiment.build import Embodiment
from ...model.errors import InputError
from ..keyframes import TooManyKeys
from .flat import flat_markup
from .markup import document
from .notes import labels_markup, legend_markup, traces_markup
from .projection import Projection, signals_of
from .spatial import spatial_markup
from .timeline import Timeline
from .view import parse_view


def animated_svg(embodiment: Embodiment, view: str | None = None) -> str:
    """An SVG that plays the stage in real time, seen from `view` (see `parse_view`)."""
    angles = None if view is None else parse_view(view)
    signals, duration = signals_of(embodiment), embodiment.poses.duration
    if all(signal.period for signal in signals):
        # A motion whose period is too long to store is shown as far as it was run.
        with suppress(TooManyKeys):
            return _picture(Projection(embodiment, angles, Timeline(signals, duration, loops=True)))
    try:
        return _picture(Projection(embodiment, angles, Timeline(signals, duration, loops=False)))
    except TooManyKeys:
        raise InputError(
            f"run.duration: {duration:g} s of this motion is too much for an SVG; shorten the run"
        ) from None


def _picture(projection: Projection) -> str:
    title = projection.poses.assembly.design.name
    parts, pins = flat_markup(projection) if projection.flat else (spatial_markup(projection), "")
    paths, targets = traces_markup(projection)
    layers = [
        parts,
        paths,
        pins,
        targets,
        labels_markup(projection),
        legend_markup(projection, title),
    ]
    return document(
        title or "Mechanism",
        projection.width,
        projection.height,
        [projection.definitions.markup(), *layers],
    )
