"""The body over which a link's mass is spread. It follows from that link and its joints alone."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import PARALLEL, Array, basis, cross, norm, parallel, unit
from ...geometry.distance import nearest_on
from ...geometry.inertia import VolumeMoments, combined, prism_moments
from ...geometry.outlines import Points, convex_hull, disc, heading, strip, union
from ...model.parts.linkage import PIN_SHARE
from ..assembly.assembly import Assembly
from ..multibody.placed_wheels import Pivot

_SLENDERNESS = 10  # a link's length over its default width
_HUB = 0.02  # metres: the default width of a link that has no length
_SEGMENTS = 2048  # round a circle, which then lacks 2e-6 of its area
_UNION_SEGMENTS = 128  # the same where outlines are joined, at a cost that goes as the square


@dataclass(frozen=True, eq=False)
class LinkBody:
    """The solid over which a link's mass is spread: its volume moments and its sizes."""

    moments: VolumeMoments  # in the assembled pose
    axis: Array  # a plate's normal, or else the direction of its first pin
    width: float
    thickness: float | None  # None for round rods
    is_guessed: bool  # it has no length, width or pin that would give it a size


def link_body(assembly: Assembly, name: str) -> LinkBody:
    """Return a link's body: a flat plate if its pins are parallel, else rods between joints."""
    design, link = assembly.design, assembly.design.links[name]
    joints, pivots = design.joints, assembly.pivots
    points = np.array([pivots[joint].at for joint in link.joints])
    hinges = [joint for joint in link.joints if joints[joint].has_axis]
    # The axis of a point that nothing else holds means nothing.
    pins = [j for j in hinges if len(design.holders[j]) > 1 or joints[j].slides] or hinges
    axis = pivots[pins[0]].axis if pins else _normal(points)
    offsets = points - points[0]
    heights, reach = offsets @ axis, max(map(norm, offsets))
    across = offsets - np.outer(heights, axis)
    is_point = reach <= 1e-12 * np.abs(points).max()
    is_level = np.ptp(heights) <= PARALLEL * reach
    is_flat = all(
        joint in hinges and parallel(pivots[joint].axis, axis)
        for joint in (pins if is_level else link.joints)
    )
    is_plate = is_point or (bool(pins) and is_flat and np.abs(across).max() > PARALLEL * reach)
    spread = across if is_plate else offsets
    length = 0.0 if is_point else float(np.linalg.norm(spread[:, None] - spread, axis=2).max())
    own = max(length / _SLENDERNESS, *(2 * (joints[joint].pin or 0) for joint in link.joints))
    width = link.width or own or _HUB / design.metres
    if not is_plate:
        ends = _yoke([pivots[pin] for pin in pins]) if len(pins) == len(points) == 2 else []
        pair = points.mean(axis=0)
        ends = ends or ([(pair, at) for at in points] if len(points) > 2 else [tuple(points)])
        rods = (_rod(a, b, width, link.thickness, axis) for a, b in ends if norm(b - a))
        return LinkBody(combined(rods), axis, width, link.thickness, False)

    frame = basis(axis, assembly.guides.get(name) if is_point else _farthest(across))
    # Rounded, so that the same link has the same corners in any pose.
    places = (offsets @ frame[:, :2] / width).round(9) @ np.array([width, 1j * width])
    holes: dict[complex, float] = {}
    for joint, at in zip(link.joints, places.tolist(), strict=True):
        if joint in hinges:
            holes[at] = max(holes.get(at, 0.0), joints[joint].pin or 0.0)
    count = _SEGMENTS if _apart(list(holes), width) else _UNION_SEGMENTS
    outlines = [strip(-width, width, width / 2)] if is_point and link.slides else []
    outlines = outlines or plate_outlines(places.tolist(), width)
    bores = [disc(at, (pin or PIN_SHARE * width) / 2, count) for at, pin in holes.items()]
    outlines += [bore[::-1] for bore in (bores if count == _SEGMENTS else union(bores))]
    thickness = link.thickness or width / 2
    moments = prism_moments(outlines, thickness).placed(points[0] + heights.mean() * axis, frame)
    return LinkBody(moments, axis, width, thickness, not (link.width or own))


def _farthest(offsets: Array) -> Array:
    """Return the longest offset; the first of them, if several are equal but for rounding."""
    lengths = np.linalg.norm(offsets, axis=1)
    found: Array = offsets[np.argmax(lengths > (1 - 1e-9) * lengths.max())]
    return found


def _apart(places: Sequence[complex], distance: float) -> bool:
    return all(abs(a - b) >= distance for i, a in enumerate(places) for b in places[:i])


def _normal(points: Array) -> Array:
    """Return the normal of the plane that fits the points best."""
    normal: Array = np.linalg.svd(points - points.mean(axis=0))[2][2]
    return normal


def plate_outlines(places: Sequence[complex], width: float) -> list[Points]:
    """Outline a plate: round-ended bars along the places' convex hull, and to each inner place."""
    corners, radius = convex_hull(places), width / 2
    if len(corners) == 1:
        return [disc(corners[0], radius, _SEGMENTS)]
    if len(corners) == 2:
        start, end = corners
        turns = np.exp(1j * np.pi * np.linspace(-0.5, 0.5, _SEGMENTS // 2 + 1))
        cap = radius * heading(start, end) * turns
        return [np.concatenate([end + cap, start - cap])]
    bars = list(zip(corners, [*corners[1:], corners[0]], strict=True))
    inner = [at for at in dict.fromkeys(places) if at not in corners]
    for at in inner:
        near = min((nearest_on(*bar, at) for bar in bars), key=lambda point: abs(point - at))
        bars += [(near, at)] if abs(near - at) > 1e-6 * width else []
    ends = [disc(at, radius, _UNION_SEGMENTS) for at in (*corners, *inner)]
    return union([*ends, *(strip(*bar, radius) for bar in bars)])


def _yoke(pins: Sequence[Pivot]) -> list[tuple[Array, ...]]:
    """Return the rods' ends for a link whose two axes cross squarely, as in Hooke's joint.

    Equal arms make a cross. Unequal ones make a shaft, with a bar across it. For any other link the
    list is empty.
    """
    first, second = pins
    apart = second.at - first.at
    skew = abs(apart @ cross(first.axis, second.axis)) / norm(apart)
    if max(skew, abs(first.axis @ second.axis)) > 1e-3:
        return []
    center = first.at + (apart @ first.axis) * first.axis
    near, far = sorted((first.at - center, second.at - center), key=norm)
    tail = float(norm(far) < 1.25 * norm(near)) * far
    return [(center - near, center + near), (center - tail, center + far)]


def _rod(
    start: Array, end: Array, width: float, thickness: float | None, pin: Array
) -> VolumeMoments:
    """Return the moments of a round rod, or of a rectangular one with `thickness` along the pin."""
    length = norm(end - start)
    if thickness is None:
        area, section = math.pi / 4 * width**2, [width**2 / 16] * 2
    else:
        area, section = width * thickness, [thickness**2 / 12, width**2 / 12]
    second = area * length * np.diag([*section, length**2 / 12])
    moments = VolumeMoments(area * length, np.zeros(3), second)
    return moments.placed((start + end) / 2, basis(unit(end - start), pin))
