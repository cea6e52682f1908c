"""The path of a belt or chain round its pulleys, either taut or with slack spans.

A taut path is made of arcs on the pitch circles and their common tangents. Between circles of
signed radii r1 and r2, a distance d apart, the tangent's normal is acos((r1 - r2) / d) off the line
of centres. A slack span is a circular arc whose curvature is found by bisection. Points of the
plane are complex numbers.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from .belts import Wrap, spans_of
from .distance import nearest_on
from .gears.involute import boundary

Wraps = tuple[Wrap, ...]

MOST_BOW = math.radians(100)  # how far a slack span may turn


@dataclass(frozen=True)
class Rim:
    """A pulley, reduced to what the belt's path depends on."""

    center: complex
    radius: float  # of the pitch circle; negative if the pulley is outside the belt's loop
    pace: float  # belt travel per radian of the pulley
    reach: float  # the radius that other pulleys must keep out of


def travel_round(wraps: Wraps) -> float:
    """Return the belt's travel in one full circuit: its wraps plus its straight spans."""
    return sum(wrap.travel for wrap in wraps) + sum(abs(b - a) for a, b in spans_of(wraps))


def overlapping(rims: Sequence[Rim]) -> tuple[int, int] | None:
    """Return the indices of the first two pulleys that overlap, or None."""
    for (i, a), (j, b) in combinations(enumerate(rims), 2):
        if abs(a.center - b.center) < a.reach + b.reach:
            return i, j
    return None


def taut(rims: Sequence[Rim]) -> Wraps | None:
    """Return the taut counter-clockwise path round pulleys that do not overlap.

    If all are inside the loop, the path is their convex hull, and may miss some. If any is outside,
    the path meets all in the given order or its reverse; None if neither is possible.
    """
    if all(rim.radius > 0 for rim in rims):
        hull = _hull([rim.center for rim in rims], [rim.radius for rim in rims])
        return tuple(replace(wrap, pace=rims[wrap.pulley or 0].pace) for wrap in hull)
    order = list(range(len(rims)))
    ways = (_threaded(rims, each) for each in (order, order[::-1]))
    return min((way for way in ways if _is_open(way)), key=travel_round, default=None)


def _hull(centers: Sequence[complex], radii: Sequence[float]) -> Wraps:
    """Return the counter-clockwise convex hull of circles that do not overlap (gift wrapping)."""
    slack = 1e-9  # in radians: pulleys in line all touch the belt

    def leave(index: int, normal: float) -> tuple[float, int]:
        """Return the angle that the belt wraps on this pulley, and the next pulley it meets."""
        options = []
        for other, center in enumerate(centers):
            if other != index:
                distance, direction = cmath.polar(center - centers[index])
                tangent = direction - math.acos((radii[index] - radii[other]) / distance)
                options.append(((tangent - normal + slack) % math.tau - slack, distance, other))
        least = min(options)[0]
        return max(least, 0), min(each[1:] for each in options if each[0] <= least + slack)[1]

    normal = 0.7311  # any direction in which no drawing lines its pulleys up
    reach = [(c * cmath.rect(1, -normal)).real + r for c, r in zip(centers, radii, strict=True)]
    turn, index = leave(reach.index(max(reach)), normal)
    normal += turn
    wraps: list[Wrap] = []
    end = normal + math.tau
    while normal < end - 1e-7 or index != wraps[0].pulley:
        turn, following = leave(index, normal)
        wraps.append(Wrap(index, centers[index], radii[index], normal, turn))
        index, normal = following, normal + turn
    return tuple(wraps)


def crossed_wraps(centers: Sequence[complex], radii: Sequence[float]) -> Wraps:
    """Return a figure of eight: counter-clockwise round pulley 0, clockwise round pulley 1."""
    distance, direction = cmath.polar(centers[1] - centers[0])
    free = math.acos(sum(radii) / distance)
    turn = math.tau - 2 * free
    return (
        Wrap(0, centers[0], radii[0], direction + free, turn),
        Wrap(1, centers[1], radii[1], direction + math.pi - free, -turn),
    )


def _wrap(
    index: int | None, center: complex, radius: float, pace: float, ends: list[float]
) -> Wrap:
    """Return a wrap, given the angles of the belt's right-hand normal on arriving and leaving."""
    sense = 1 if radius > 0 else -1
    turn = (sense * (ends[1] - ends[0]) + 1e-9) % math.tau - 1e-9
    return Wrap(index, center, abs(radius), ends[0] + math.pi * (sense < 0), sense * turn, pace)


def _threaded(rims: Sequence[Rim], order: list[int]) -> Wraps:
    """Return the path that visits the pulleys in `order`, whether or not it crosses itself."""
    normals = []
    for this, following in zip(order, order[1:] + order[:1], strict=True):
        distance, direction = cmath.polar(rims[following].center - rims[this].center)
        step = (rims[this].radius - rims[following].radius) / distance
        normals.append(direction - math.acos(min(max(step, -1), 1)))
    return tuple(
        _wrap(index, rim.center, rim.radius, rim.pace, [normals[place - 1], normals[place]])
        for place, (index, rim) in enumerate((index, rims[index]) for index in order)
    )


def _is_open(wraps: Wraps) -> bool:
    """Return whether the path goes round once and crosses neither itself nor a pulley."""
    if abs(sum(wrap.turn for wrap in wraps) - math.tau) > 1e-6:
        return False
    if any(_room(wrap, span) < -1e-6 * wrap.radius for wrap in wraps for span in spans_of(wraps)):
        return False
    spans = [(start, end - start) for start, end in spans_of(wraps)]
    for (a, along), (b, other) in combinations(spans, 2):
        if skew := (along.conjugate() * other).imag:
            shares = (((b - a).conjugate() * run).imag / skew for run in (other, along))
            if all(0 < share < 1 for share in shares):
                return False
    return True


def _room(wrap: Wrap, span: tuple[complex, complex]) -> float:
    """Return the distance from a pulley's pitch circle to a span."""
    return abs(nearest_on(*span, wrap.center) - wrap.center) - wrap.radius


def pinched(wraps: Wraps, gap: float) -> tuple[int, float] | None:
    """Find an outside pulley that presses the belt to within `gap` of another of its spans.

    Returns the pulley's index and how much too far it presses, or None.
    """
    spans = spans_of(wraps)
    for place, wrap in enumerate(wraps):
        others = (spans[place + 1 :] + spans[:place])[:-1]  # all but its own two
        facing = [(a, b) for a, b in others if ((b - a).conjugate() * (wrap.center - a)).imag > 0]
        room = min((_room(wrap, span) for span in facing), default=gap)
        if wrap.turn < 0 and room < gap:
            return wrap.pulley or 0, gap - room
    return None


def slackened(wraps: Wraps, length: float, spans: Collection[int]) -> Wraps | None:
    """Return the taut path with the given spans bowed outward until its travel is `length`.

    The bows are arcs of one curvature, each tangent to both its pulleys. Returns None if the belt
    would come off a pulley.
    """

    def is_short(curvature: float) -> bool:
        bowed = _bowed(wraps, curvature, spans)
        return bowed is not None and travel_round(bowed) <= length

    least = 1e-5 / length
    found = _bowed(wraps, boundary(is_short, least, 1 / min(w.radius for w in wraps)), spans)
    return found if found and abs(travel_round(found) - length) < 1e-8 * length else None


def _bowed(wraps: Wraps, curvature: float, spans: Collection[int]) -> Wraps | None:
    """Return the path with `spans` replaced by arcs of this curvature; None if they cannot fit."""
    radii = [math.copysign(wrap.radius, wrap.turn + 1e-6) for wrap in wraps]
    bows: dict[int, Wrap] = {}
    for index in spans:
        following = (index + 1) % len(wraps)
        start, line = wraps[index].center, wraps[following].center - wraps[index].center
        near, far = 1 / curvature - radii[index], 1 / curvature - radii[following]
        along = abs(line) / 2 + (radii[following] - radii[index]) * (near + far) / (2 * abs(line))
        if min(near, far) <= 0 or abs(along) >= near:
            return None
        center = start + complex(along, math.sqrt(near**2 - along**2)) * line / abs(line)
        ends = [cmath.phase(each - center) for each in (start, start + line)]
        bows[index] = _wrap(None, center, 1 / curvature, 1 / curvature, ends)
        if bows[index].turn > MOST_BOW:
            return None
    found: list[Wrap] = []
    for index, (wrap, radius) in enumerate(zip(wraps, radii, strict=True)):
        arriving = wrap.start + math.pi * (radius < 0)
        ends = [arriving, arriving + wrap.turn]
        if before := bows.get((index - 1) % len(wraps)):
            ends[0] = before.start + before.turn
        if index in bows:
            ends[1] = bows[index].start
        found.append(_wrap(wrap.pulley, wrap.center, radius, wrap.pace or wrap.radius, ends))
        found += [bows[index]] if index in bows else []
    return tuple(found) if abs(sum(wrap.turn for wrap in found) - math.tau) < 1e-6 else None
