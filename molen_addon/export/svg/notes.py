"""Annotations over a mechanism: traced paths, targets, labels, a title and a scale bar."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...geometry.arrays import Array
from ...geometry.piece import Piece
from ...model.names import is_derived
from .markup import element, numbers, shortened, text, text_width
from .palette import INK, PAPER, PATHS, QUIET
from .paths import Points, complex_of, curve_data
from .projection import MARGIN, Projection, corners_of
from .timeline import TOLERANCE, common_period, many_beats, nested, without_beats

_LABEL_SIZE = 13
_MOST_LABELS = 24
_BEARINGS = np.exp(1j * np.radians([-45, -135, 45, 135, -90, 90, 0, 180]))
_CROSSHAIR = "M6 0A6 6 0 0 0-6 0A6 6 0 0 0 6 0M3 0h8M-3 0h-8M0 3v8M0-3v-8"


def traces_markup(projection: Projection) -> tuple[str, str]:
    """The paths, and the markers of the targets."""
    paths, markers = [], []
    names = list(dict.fromkeys(trace.name for trace in projection.embodiment.traces))
    for trace in projection.embodiment.traces:
        color = PATHS[names.index(trace.name) % len(PATHS) if len(names) <= len(PATHS) else 0]
        path = projection.projected(trace.path, trace.lift)
        if trace.target:
            marker = element("path", d=_CROSSHAIR, fill="none", stroke=INK, stroke_width=1.3)
            markers.append(
                nested(projection.follow(path), marker, data_name=f"{trace.name}.target")
            )
        if path.still:
            continue
        if projection.timeline.loops and many_beats(path):
            path = replace(path, sample=without_beats(path.sample, path.beat or 1.0))
        keys = projection.timeline.keys(path.sample, path.period, TOLERANCE, "cubic")
        curves = complex_of(np.array([*keys.handles(), keys.values[:, 1:]]).transpose(2, 0, 1))
        paths.append(
            element(
                "path",
                data_name=f"{trace.name}.{'target_path' if trace.target else 'path'}",
                d=curve_data(complex(*keys.values[:, 0]), curves),
                fill="none",
                stroke=QUIET if trace.target else color,
                stroke_width=1.1 if trace.target else 1.6,
                stroke_dasharray="5 4" if trace.target else None,
                stroke_linecap="round",
            )
        )
    return "\n".join(paths), "\n".join(markers)


def labels_markup(projection: Projection) -> str:
    """Return labels for the joints, then the wheels, placed to stay clear of each other."""
    joints = [
        piece for piece in projection.pieces if piece.role == "pin" and not is_derived(piece.name)
    ]
    wheels = [
        p for p in projection.pieces if p.role in ("gear", "pulley") and not is_derived(p.name)
    ]
    if not projection.flat:
        wheels = []
        if any(piece.role == "shape" for piece in projection.pieces):
            return ""
    if len(joints) > _MOST_LABELS:
        return ""
    span = projection.timeline.span(
        common_period(projection.periods[body] for body in projection.moving)
    )
    times = np.arange(48) * 0.618034 % 1 * span

    def seen(piece: Piece, points: Array) -> Points:
        turned, shift = projection.rigid_motions(piece.body, times)
        return complex_of(projection.placed(points) @ turned.transpose(0, 2, 1) + shift[:, None])

    # Labels avoid the parts, which are represented by points between each part's corners.
    shares = np.linspace(0.04, 0.96, 12)[:, None, None]
    obstacles = [np.zeros((len(times), 0), dtype=np.complex128)]
    for piece in projection.pieces:
        if piece.role in ("link", "frame") or not projection.flat:
            corners = corners_of(piece)
            corners = corners[:: max(len(corners) // 8, 1)]
            inside = corners + shares * (np.roll(corners, len(corners) // 4, axis=0) - corners)
            obstacles.append(seen(piece, inside.reshape(-1, 3)))
    parts = np.hstack(obstacles)

    taken = [(seen(joint, joint.origin[None])[:, 0], 4 + 4j) for joint in joints]
    labels = []
    for piece in joints + wheels[: _MOST_LABELS - len(joints)]:
        name = shortened(piece.name, _LABEL_SIZE, 140)
        half = complex(text_width(name, _LABEL_SIZE) / 2 + 1, _LABEL_SIZE / 2 + 1)
        center = seen(piece, piece.origin[None])[:, 0]
        radius = projection.scale * max(np.hypot(*s.loops[0].points.T).min() for s in piece.slabs)
        if piece.role == "pin":
            clear, bearings = (
                min(2.1 * radius, radius + (20 if projection.flat else 6)) + 3,
                _BEARINGS,
            )
        elif radius > 1.2 * half.real:
            bore = projection.scale * min(
                np.hypot(*e.points.T).min() for e in piece.slabs[-1].loops
            )
            middle = 0.42 * radius if bore < 0.4 * radius else (bore + 2 * radius) / 3
            clear, bearings = max(middle - half.imag, 6), np.array([1j, -1j])
        else:
            continue
        offsets = clear * bearings + half.real * bearings.real + 1j * half.imag * bearings.imag
        costs = [_cost(projection, center + offset, half, taken, parts) for offset in offsets]
        if min(costs) < math.inf:
            offset = offsets[int(np.argmin(costs))]
            taken.append((center + offset, half))
            style = None if piece.role == "pin" else "italic"
            words = text(name, offset.real, offset.imag + 0.35 * _LABEL_SIZE, font_style=style)
            labels.append(nested(projection.carry(piece.body, piece.origin), words))
    return element(
        "g",
        "\n".join(labels),
        font_size=_LABEL_SIZE,
        text_anchor="middle",
        stroke=PAPER,
        stroke_width=3,
        stroke_opacity=0.75,
        paint_order="stroke",
    )


def _cost(
    projection: Projection,
    places: Points,
    half: complex,
    taken: list[tuple[Points, complex]],
    parts: Points,
) -> float:
    """Return how much a label at these places overlaps others and the parts; inf if unusable."""

    def within(offsets: Points, box: complex) -> float:
        return float(((abs(offsets.real) < box.real) & (abs(offsets.imag) < box.imag)).mean())

    page = complex(projection.width, projection.height) / 2
    clash = sum(within(places - others, half + size) for others, size in taken)
    if clash > 0.15 or within(places - page, page - half - 14j) < 1:
        return math.inf
    covered = within(parts - places[:, None], half + 5 + 5j) * parts.shape[1] if parts.size else 0
    return 50 * clash + covered


def legend_markup(projection: Projection, title: str) -> str:
    """The title above; below, a scale bar and how long the motion takes."""
    left, base = MARGIN / 2 + 2, projection.height - 18
    most = 130 / projection.scale
    power = 10.0 ** math.floor(math.log10(most))
    length = max(step * power for step in (1, 2, 5) if step * power <= most * (1 + 1e-9))
    bar = length * projection.scale
    found = [
        text(
            shortened(title, 18, projection.width - 2 * left),
            left,
            32,
            font_size=17,
            font_weight="600",
        ),
        element(
            "path",
            d=f"M{numbers([left, base - 7])}v6h{numbers([bar])}v-6",
            fill="none",
            stroke=QUIET,
            stroke_width=1.2,
        ),
        text(
            f"{length:g} {projection.poses.assembly.design.units}", left + bar + 8, base, fill=QUIET
        ),
    ]
    seconds = projection.poses.period if projection.timeline.loops else projection.timeline.duration
    if seconds and seconds < 1e6 and projection.moving:
        words = f"{'Period' if projection.timeline.loops else 'Duration'} {seconds:.6g} s"
        if not projection.timeline.loops and (whole := projection.poses.whole.duration) > seconds:
            words = f"First {seconds:.6g} s of {whole:.6g} s"
        found.append(text(words, projection.width - left, base, fill=QUIET, text_anchor="end"))
    return "\n".join(found)
