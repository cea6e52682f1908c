"""Draws a belt or chain as dashed strokes, which one animation of the dash offset moves."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from ...geometry.arrays import Array, vector
from ...geometry.piece import Band, Loop, Piece, Stroke
from ...solver.trajectory.poses import Signal
from .markup import element, number
from .palette import PAPER, mixed, toned
from .paths import fitted_data, outline_data
from .projection import Projection, mapped
from .timeline import TOLERANCE

_PITCH = 22  # the rough spacing of a flat belt's marks, in picture units
_THINNEST = 3.0
_DOT = 0.1  # the shortest dash: one of no length could slip between two stretches


def belt_markup(projection: Projection, piece: Piece, band: Band) -> str:
    """Return a band's markup, in its piece's XY plane and in picture units."""
    length = band.length * projection.scale
    offset = mapped(projection.poses.belt_travel(piece.name), vector([[-projection.scale]]))
    if band.strokes:
        return _strokes(projection, band, offset, projection.colors[piece])
    pitch = length / max(round(length / _PITCH), 1)
    if not offset.still and offset.period is None and projection.timeline.loops:
        offset, pitch = _looped(offset, length, pitch, projection.poses.period)
    travel = projection.timeline.attribute("stroke-dashoffset", offset, TOLERANCE)
    # The belt's one loop keeps its start and its direction, so that the marks run the right way.
    data = outline_data([Loop(band.path)], projection.scale)
    width = max(band.thickness * projection.scale, _THINNEST)
    color = projection.colors[piece]
    marks = element(
        "path",
        travel.animation,
        d=data,
        pathLength=length,
        stroke=mixed(color, PAPER, 0.7),
        stroke_width=0.6 * width,
        stroke_dasharray=f"{number(0.3 * pitch, 4)} {number(0.7 * pitch, 4)}",
        stroke_dashoffset=travel.start,
    )
    strap = element("path", d=data, stroke=color, stroke_width=width)
    return element("g", strap + marks, fill="none")


def _looped(
    offset: Signal, length: float, pitch: float, period: float | None
) -> tuple[Signal, float]:
    """Give a belt's travel a period after which its marks coincide. Returns their pitch too."""
    if offset.steady:
        speed = abs(float(offset.sample(np.zeros(1))[1][0, 0]))
        return replace(offset, period=length / speed if speed else None), pitch
    if period is None:
        return offset, pitch
    advance = float(np.ptp(offset.sample(vector([0, period]))[0]))
    return replace(offset, period=period), advance / max(round(advance / pitch), 1) or pitch


def _strokes(projection: Projection, band: Band, offset: Signal, color: str) -> str:
    pattern = max(stroke.every for stroke in band.strokes) * projection.scale
    if not offset.still and offset.period is None and projection.timeline.loops:
        offset = _looped(offset, band.length * projection.scale, pattern, projection.poses.period)[
            0
        ]
        if offset.period and not offset.steady:
            # After an odd count of teeth, a chain's inner links stand where its outer ones did.
            advance = float(np.ptp(offset.sample(vector([0, offset.period]))[0]))
            periods = Fraction(advance / pattern).limit_denominator(100).denominator
            offset = replace(offset, period=periods * offset.period)
    travel = projection.timeline.attribute("stroke-dashoffset", offset, TOLERANCE)
    lines = "".join(_stroke(band, stroke, projection.scale, color) for stroke in band.strokes)
    style = {"fill": "none", "stroke_linecap": "round", "stroke_dashoffset": travel.start}
    return element("g", travel.animation + lines, **style)


def _stroke(band: Band, stroke: Stroke, scale: float, color: str) -> str:
    assert band.travels is not None
    ink = {"stroke": toned(color, stroke.light), "stroke_width": number(stroke.width * scale)}
    if not stroke.every:
        points = band.at(band.travels, stroke.aside)
        data = outline_data([Loop(np.column_stack([points.real, points.imag]))], scale)
        return element("path", d=data, **ink)
    dash = max(stroke.length * scale, _DOT)
    start = stroke.start - (dash / scale - stroke.length) / 2
    marks = start + stroke.every * np.arange(round(band.length / stroke.every) + 1)
    corners = (band.travels + band.length * np.arange(-1, 3)[:, None]).ravel()
    travels = np.union1d(marks, corners[(corners > marks[0]) & (corners < marks[-1])])
    points = band.at(travels, stroke.aside) * scale
    along = np.append(0, np.cumsum(np.abs(np.diff(points))))
    ends = np.searchsorted(travels, marks[_even_stretches(marks, np.interp(marks, travels, along))])
    paths = "".join(
        element(
            "path",
            d=fitted_data(points[first : last + 1]),
            pathLength=number((travels[last] - travels[first]) * scale, 3),
        )
        for first, last in pairwise(ends)
    )
    # A dash's error adds up over a whole lap of the animation.
    digits = 2 + math.ceil(math.log10(len(marks)))
    dashes = f"{number(dash, digits)} {number(stroke.every * scale - dash, digits)}"
    return element("g", paths, stroke_dasharray=dashes, **ink)


def _even_stretches(travels: Array, lengths: Array) -> list[int]:
    """Return where to cut a line so that travel is proportional to length in each part."""
    cuts = [0, len(travels) - 1]
    while True:
        miss = np.abs(lengths - np.interp(travels, travels[cuts], lengths[cuts]))
        if miss.max() <= TOLERANCE:
            return cuts
        cuts = sorted([*cuts, int(miss.argmax())])
