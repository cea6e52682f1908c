"""Assembles the animated SVG of a mechanism."""

from __future__ import annotations

import warnings
from contextlib import suppress

from ...embodiment.build import Embodiment, build_embodiment
from ...model.errors import InputError, MolenWarning
from ..keyframes import TooManyKeys
from .flat import flat_markup
from .markup import document
from .notes import labels_markup, legend_markup, traces_markup
from .projection import Projection, signals_of
from .spatial import spatial_markup
from .timeline import Timeline
from .view import parse_view


def animated_svg(embodiment: Embodiment, view: str | None = None) -> str:
    """Return an SVG that plays the mechanism in real time, seen from `view` (see `parse_view`)."""
    angles = None if view is None else parse_view(view)
    poses = embodiment.poses

    def picture(shown: Embodiment, loops: bool, sparing: bool) -> str:
        timeline = Timeline(signals_of(shown), shown.poses.duration, loops, sparing)
        return _picture(Projection(shown, angles, timeline))

    # A motion that is too long to store whole is shown as far as a scene would show it.
    with suppress(TooManyKeys):
        signals = signals_of(embodiment)
        if not signals or (poses.period and all(signal.period for signal in signals)):
            return picture(embodiment, loops=True, sparing=True)
        if poses.whole is not poses:
            return picture(build_embodiment(poses.whole), loops=False, sparing=True)
    try:
        markup = picture(embodiment, loops=False, sparing=False)
    except TooManyKeys:
        raise InputError(
            f"run.duration: {poses.duration:g} s of this motion is too much for an SVG;"
            " shorten the run"
        ) from None
    if poses.whole is not poses:
        warnings.warn(poses.shortening(), MolenWarning, stacklevel=3)
    return markup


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
