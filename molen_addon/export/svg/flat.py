"""Draws a planar mechanism face-on, as layers of translucent outlines."""

from __future__ import annotations

import numpy as np

from ...geometry.piece import Piece, Slab
from .belts import belt_markup
from .lofts import runs_of
from .markup import element, number, numbers
from .palette import INK, PAPER, edge
from .paths import circle_of, complex_of
from .projection import Projection, corners_of
from .timeline import TransformStep, nested

_OPACITY = {"link": 0.88, "gear": 0.78, "pulley": 0.78, "shape": 0.8}


def flat_markup(projection: Projection) -> tuple[str, str]:
    """Return the markup of the parts, farthest first, and of the pins, which go over them all."""

    def height(piece: Piece) -> tuple[bool, float]:
        return piece.role != "frame", -projection.placed(corners_of(piece))[:, 2].min()

    drawn = [
        (piece.role, _piece(projection, piece)) for piece in sorted(projection.pieces, key=height)
    ]
    parts = "\n".join(markup for role, markup in drawn if role != "pin")
    return parts, "\n".join(markup for role, markup in drawn if role == "pin")


def index_mark(slab: Slab, scale: float) -> str:
    """Return a dot that shows a wheel's rotation, as identical teeth cannot; "" if none fits."""
    loops = [complex_of(loop.whole()) * scale for loop in slab.loops]
    starts, ends = np.concatenate(loops), np.concatenate([np.roll(each, -1) for each in loops])
    crossing = (starts.imag > 0) != (ends.imag > 0)
    a, b = starts[crossing], ends[crossing]
    rims = np.sort(a.real - a.imag * (b - a).real / (b - a).imag)
    if len(rims) < 2:
        return ""
    root = np.abs(max(loops, key=lambda points: np.abs(points).max())).min()
    inner, outer = max(rims[-2], 0), min(rims[-1], root)
    places = inner + (outer - inner) * np.array([0.85, 0.75, 0.65, 0.5])
    radius = float(np.clip(outer / 22, 1.5, 4))
    for place in places:
        if min(np.abs(starts - place).min(), outer - place, place - inner) > 1.7 * radius:
            return element("circle", cx=place, r=radius, fill=PAPER, stroke_width=0.7)
    return ""


def _outlines(projection: Projection, piece: Piece) -> str:
    away = float(projection.axes[2] @ piece.rotation[:, 2])

    def nearness(slab: Slab) -> float:
        return -away * (slab.bottom + slab.top)

    def reach(slab: Slab) -> float:
        return round(projection.scale * float(np.hypot(*slab.loops[0].points.T).max()))

    # Of a smooth shape's many slabs, the nearest shows its face and the widest its outline.
    slabs = []
    for run in runs_of(piece.slabs):
        nearest = max(run, key=nearness)
        slabs += [max((nearest, *run), key=reach), nearest]
    slabs.sort(key=nearness)
    outlines = reversed(dict.fromkeys(projection.outline(slab) for slab in slabs[::-1]))
    found = "".join(element("use", href=outline) for outline in outlines)
    if piece.role in ("gear", "pulley") and not projection.poses.orientation(piece.body).still:
        found += next(
            filter(None, (index_mark(slab, projection.scale) for slab in slabs[::-1])), ""
        )
    return found


def _piece(projection: Projection, piece: Piece) -> str:
    color = projection.colors[piece]
    rotation = projection.axes @ piece.rotation
    circles = [circle_of(loop) for slab in piece.slabs for loop in slab.loops]
    if piece.role == "pin" and all(c and abs(c[0]) < 1e-6 * c[1] for c in circles):
        steps = projection.carry(piece.body, piece.origin)
        radius = projection.scale * max(each[1] for each in circles if each)
        dot = element("circle", r=min(1.5, radius / 4), fill=INK, stroke="none")
        content = element("circle", r=radius) + dot
    else:
        pivot = projection.pivot(piece)
        reach = projection.scale * np.linalg.norm(corners_of(piece) - pivot, axis=1).max()
        offset = projection.scale * projection.axes[:2] @ (piece.origin - pivot)
        content = (
            belt_markup(projection, piece, piece.band)
            if piece.band
            else _outlines(projection, piece)
        )
        steps = [
            *projection.carry(piece.body, pivot),
            projection.spin(piece.body, projection.axes[2], reach),
            TransformStep(f"matrix({numbers(rotation[:2, :2].T.ravel(), 5)} {numbers(offset)})"),
        ]
    opacity = _OPACITY.get(piece.role)
    return nested(
        steps,
        content,
        data_name=piece.name,
        fill=PAPER if piece.role == "pin" and not piece.color else color,
        fill_opacity=None if opacity is None else number(opacity),
        stroke=INK if piece.role == "pin" else edge(color),
        stroke_width=0.7 if piece.role == "frame" else None,
    )
