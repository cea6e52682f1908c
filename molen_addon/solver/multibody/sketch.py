"""The true shape of each body: as drawn, but with the lengths that were declared.

It is written over traced values, so that a sweep can leave dimensions open.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ...geometry.arrays import Array, basis, parallel, unit
from ...model.design import Design
from ...model.keys import GROUND
from ...model.parts.linkage import Slide
from ..autodiff import algebra
from ..autodiff.algebra import Vector, dot, minus, normalized, plus, times
from ..autodiff.expr import Value, divide, is_zero, larger, select, sqrt
from .body_graph import BodyGraph, build_body_graph, slider


def drawn_points(design: Design, open_values: Mapping[str, Value]) -> dict[str, Vector]:
    """Return each joint's `at`. `open_values` replace numbers by key path, as "joints.A.at.0"."""
    return {
        name: [open_values.get(f"joints.{name}.at.{i}", x) for i, x in enumerate(joint.at)]
        for name, joint in design.joints.items()
    }


def sketch_body_graph(design: Design, open_values: Mapping[str, Value] | None = None) -> BodyGraph:
    """Return the body graph of the linkage alone, with its loops not yet closed.

    Each link keeps its first joint where it is drawn, and its direction to the second.
    """
    given = open_values or {}
    drawn = drawn_points(design, given)
    axes = {name: unit(joint.axis) for name, joint in design.joints.items()}
    shapes = {GROUND: drawn}
    for name, link in design.links.items():
        points = [drawn[joint] for joint in link.joints]
        lengths = [
            given.get(f"links.{name}.lengths.{i}", x) for i, x in enumerate(link.lengths or ())
        ]
        lengths += [given.get(f"links.{name}.length", link.length)] if link.length else []
        if lengths:
            pins = [axes[joint] for joint in link.joints if design.joints[joint].has_axis]
            points = _link_points(points, lengths, pins, axes[link.joints[0]])
        shapes[name] = dict(zip(link.joints, points, strict=True))

    def direction(slide: Slide) -> Vector:
        ends = [shapes[slide.on][end] for end in slide.ends]
        return normalized(minus(ends[1], ends[0])) if ends else unit(slide.along).tolist()

    slides = {name: joint.slides for name, joint in design.joints.items()}
    slides |= {name: link.slides for name, link in design.links.items()}
    directions = {name: direction(slide) for name, slide in slides.items() if slide is not None}
    for name, joint in design.joints.items():
        if joint.slides is not None:
            at, along = drawn[name], directions[name]
            if joint.slides.ends:
                start = shapes[joint.slides.on][joint.slides.ends[0]]
                at = plus(start, times(dot(minus(at, start), along), along))
            shapes[slider(name)] = {name: at}

    def arrays(vectors: Mapping[str, Vector]) -> dict[str, Array]:
        return {name: np.array(vector) for name, vector in vectors.items()}

    bodies = {body: arrays(points) for body, points in shapes.items()}
    return build_body_graph(design, bodies, axes, arrays(directions), {})


def _link_points(
    points: list[Vector], lengths: list[Value], pins: list[Array], axis: Array
) -> list[Vector]:
    """Return a link's joints, moved from where they are drawn to have the declared lengths."""
    offsets = [minus(point, points[0]) for point in points]
    heights = [dot(offset, axis.tolist()) for offset in offsets]
    stepped = not all(map(is_zero, heights))
    if stepped and len(pins) == len(points) and all(parallel(pin, axis) for pin in pins):
        # Parallel pins keep their heights along the axis, which the rest of their loop relies on.
        rises = minus([*heights[1:], heights[0]], heights)
        sides = [
            sqrt(side * side - rise * rise) for side, rise in zip(lengths, rises, strict=False)
        ]
        lifts = [times(height, axis.tolist()) for height in heights]
        flat = _stretched(list(map(minus, offsets, lifts)), sides, axis)
        if all(math.isfinite(x) for at in flat for x in at):
            return [plus(points[0], plus(at, lift)) for at, lift in zip(flat, lifts, strict=True)]
    return [plus(points[0], at) for at in _stretched(offsets, lengths, axis)]


def _stretched(offsets: list[Vector], lengths: Sequence[Value], axis: Array) -> list[Vector]:
    """Return two or three points from the origin with these side lengths, laid over `offsets`.

    They are NaN if no triangle has these sides.
    """
    along = normalized(offsets[1])
    if len(lengths) == 1:
        return [offsets[0], times(lengths[0], along)]
    pq, qr, rp = lengths
    x = divide(pq * pq + (rp - qr) * (rp + qr), 2 * pq)
    # The height is a square root, which would magnify the rounding of lengths that lie on a line.
    longest = larger(larger(pq, qr), rp)
    slack = divide(pq + qr + rp, longest) - 2
    flat = select(slack + 2e-12, 0.0, sqrt(slack))
    height = select(slack - 1e-14, sqrt(larger((rp - x) * (rp + x), 0.0)), flat)
    side = minus(offsets[2], times(dot(offsets[2], along), along))
    # Drawn on a line, the third joint goes to the left.
    left = algebra.cross(axis.tolist(), along)
    if all(map(is_zero, left)):
        left = basis(axis)[:, 0].tolist()
    off_line = dot(side, side) - 1e-24 * dot(offsets[2], offsets[2]) - 1e-300
    side = normalized([select(off_line, a, b) for a, b in zip(side, left, strict=True)])
    return [offsets[0], times(pq, along), plus(times(x, along), times(height, side))]
