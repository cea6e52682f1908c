"""Draws a mechanism in three dimensions: its pieces as forms, painted from back to front."""

from __future__ import annotations

from itertools import groupby

import numpy as np

from ...geometry.arrays import Array, parallel
from ...geometry.forms import members_of
from ...geometry.piece import Piece
from ...geometry.solids import extrude, transformed
from .facets import facets_of
from .forms import PaintedForm
from .lofts import runs_of
from .markup import element, identifier
from .occlusion import covered_area, look
from .ordering import Ordering, Portion
from .projection import Projection, corners_of
from .stacks import SPACING, PaintedBall, Stack, is_ball
from .timeline import common_period, nested

_LONG = 32 * SPACING  # a plain bar that is longer is painted by its few faces, not by many copies
_HITS = 1e6  # the budget of ray hits, over all the moments
_EDGES = 3e6  # the budget of edges to rasterize, over all the moments


def spatial_markup(projection: Projection) -> str:
    forms = [form for piece in projection.pieces for form in _forms(projection, piece)]
    if not forms:
        return ""
    beats = {piece: _beat(projection, piece) for piece in projection.pieces}
    span, timed = _span(projection, beats)
    times = _moments(projection, [piece for piece in timed if beats[piece]], span, forms)
    cell = max(2.0, (covered_area(forms) * len(times) / _HITS) ** 0.5)
    depths = {body: projection.rigid_motions(body, times)[0][:, 2] for body in projection.periods}
    coats = Ordering(
        forms,
        look(projection, forms, times, cell),
        np.array([depths[form.piece.body] for form in forms]),
        np.array([form.piece in timed for form in forms]),
        np.array([beats[form.piece] > 0 for form in forms]),
        cell**2,
    ).coats()

    repeated = {coat.portion for coat in coats if coat.moments is not None}
    starts = np.arange(len(times)) * span / len(times)
    names: dict[Portion, str] = {}
    named, found = set(), []
    # Neighbours that are painted again at the same moments share one switch.
    for _, group in groupby(coats, lambda c: c if c.moments is None else c.moments.tobytes()):
        coat, *alike = group
        if coat.moments is not None:
            again = "".join(element("use", href=f"#{names[c.portion]}") for c in (coat, *alike))
            found.append(projection.timeline.shown(again, starts, coat.moments, span))
            continue
        portion, form = coat.portion, forms[coat.portion.form]
        piece, name = form.piece, form.piece.name
        if piece.role == "pin" and name in projection.poses.assembly.pivots:
            name += ".pin"
            if piece not in named:
                found.append(_joint(projection, piece, forms))
                named.add(piece)
        markup = form.markup(portion.cuts)
        if portion in repeated:
            names[portion] = identifier(markup + piece.name)
        found.append(element("g", markup, id=names.get(portion), data_name=name))
    return "\n".join(found)


def _joint(projection: Projection, pin: Piece, forms: list[PaintedForm]) -> str:
    """Return the one element that bears a joint's name, and is centred on the joint.

    Face-on that is its whole pin, painted before the pin's portions. From elsewhere a pin may reach
    farther to one side, so it is an unpainted circle.
    """
    if projection.face_on:
        whole = "".join(form.markup(()) for form in forms if form.piece is pin)
        return element("g", whole, data_name=pin.name)
    steps = projection.carry(pin.body, projection.poses.assembly.pivots[pin.name].at)
    return nested(steps, element("circle", r=4, fill="none"), data_name=pin.name)


def _forms(projection: Projection, piece: Piece) -> list[PaintedForm]:
    forms: list[PaintedForm] = []
    for member in members_of(piece):
        for slabs in runs_of(member.slabs):
            stack = Stack(projection, piece, member, slabs)
            corners = sum(len(loop.whole()) for slab in slabs for loop in slab.loops)
            plain = corners <= 8 and len(slabs) == 1 and piece.band is None
            if plain and (piece.body not in projection.moving or stack.length > _LONG):
                solid = transformed(extrude(slabs), member.rotation, member.origin)
                forms += facets_of(projection, piece, solid)
            else:
                forms.append(PaintedBall(stack) if is_ball(stack) else stack)
    return forms


def _beat(projection: Projection, piece: Piece) -> float:
    """Return the time after which a piece takes up the same space again; 0 if it always does."""
    poses, body = projection.poses, piece.body
    if body not in projection.moving:
        return 0.0
    axis = poses.axis(body)
    if (
        piece.role in ("gear", "pulley")
        and axis is not None
        and parallel(axis, piece.rotation[:, 2])
    ):
        signals = poses.point(body, piece.origin), poses.orientation(poses.base(body))
        periods = [signal.period for signal in signals if not signal.still]
        return projection.timeline.span(common_period(periods)) if periods else 0.0
    return projection.timeline.span(projection.periods[body])


def _span(projection: Projection, beats: dict[Piece, float]) -> tuple[float, set[Piece]]:
    """Return the period of the painting order, and the pieces whose motion repeats with it."""
    spans = sorted(set(filter(None, beats.values())))
    whole = common_period(spans)
    if whole and whole <= 6 * spans[0]:
        spans.append(projection.timeline.span(whole))

    def keeping_step(span: float) -> set[Piece]:
        if not projection.timeline.loops and span == projection.timeline.duration:
            return {piece for piece, beat in beats.items() if span <= 12 * beat or not beat}
        return {
            p for p, beat in beats.items() if not beat or abs((span / beat + 0.5) % 1 - 0.5) < 1e-6
        }

    sizes = {piece: float(np.linalg.norm(np.ptp(corners_of(piece), axis=0))) for piece in beats}
    span = max(
        spans or [projection.timeline.span(projection.poses.period)],
        key=lambda span: sum(sizes[p] for p in keeping_step(span) if span <= 12 * beats[p]),
    )
    return span, keeping_step(span)


def _moments(
    projection: Projection, pieces: list[Piece], span: float, forms: list[PaintedForm]
) -> Array:
    """Return the times at which to test occlusion: close together, as far as the budget allows."""
    travel, probes = 0.0, np.linspace(0, span, 257)
    for piece in pieces:
        turned, shift = projection.rigid_motions(piece.body, probes)
        path = projection.placed(corners_of(piece)) @ turned.transpose(0, 2, 1) + shift[:, None]
        travel = max(travel, np.linalg.norm(np.diff(path, axis=0), axis=2).sum(axis=0).max())
    affordable = _EDGES / sum(len(form.surface.edges) for form in forms)
    count = int(max(min(max(travel / 14, 32), 240, affordable), 8)) | 1
    return (np.arange(count) + 0.5) * span / count
