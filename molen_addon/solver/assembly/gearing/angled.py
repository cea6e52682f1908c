"""Places gear pairs whose axes are not parallel: meeting (bevels, crowns) or skew (worms).

For meeting axes the pitch cones share an apex. A gear of pitch radius r, whose mate has the radius
R, stands (R + r cos S) / sin S from it, where S is the shaft angle.
"""

from __future__ import annotations

import math
from itertools import product

import numpy as np

from ....geometry.arrays import Array, cross, norm, parallel, unit
from .parallel import HEADINGS, SLACK
from .placement import Placement, across, heading
from .train import Axes, cannot_mesh, pair


def nearest_points(a: Array, u: Array, b: Array, v: Array) -> tuple[Array, Array]:
    """Return the closest points of the line through a along u, and that through b along v."""
    normal = cross(u, v)
    square = float(normal @ normal)
    along_u, along_v = (float(cross(b - a, w) @ normal) / square for w in (v, u))
    return a + along_u * u, b + along_v * v


def angle_between(u: Array, v: Array) -> float:
    return math.atan2(norm(cross(u, v)), u @ v)


def apex_distance(radius: float, mate_radius: float, shaft_angle: float) -> float:
    """Return the distance from a gear's centre to the apex, when the two pitch circles touch."""
    return (mate_radius + radius * math.cos(shaft_angle)) / math.sin(shaft_angle)


def skew_angle(axis: Array, mate_axis: Array, line: Array, hand: float) -> float:
    """Return the shaft angle of a worm and its wheel. `line` leads from `axis` to `mate_axis`."""
    return hand * math.atan2(mate_axis @ cross(axis, unit(line)), mate_axis @ axis) % math.pi


def hand_of(placement: Placement, a: str, b: str) -> float:
    """Return 1 for a right-handed worm pair, and -1 for a left-handed one."""
    return math.copysign(1, placement.fitting.sizes[a].helix + placement.fitting.sizes[b].helix)


def place_angled(placement: Placement, name: str, mate: str) -> None:
    """Place a gear against a mate that has its centre, or slide both along their known axles."""
    meeting = placement.train.meshes[pair(name, mate)] is Axes.MEETING
    if name not in placement.axes:
        (_aim_meeting if meeting else _aim_skew)(placement, name, mate)
    elif parallel(placement.axes[name], placement.axes[mate]):
        text = "their axes are parallel; give one of them an `axis` that crosses the other's"
        raise cannot_mesh(name, mate, text)
    else:
        (_slide_meeting if meeting else _slide_skew)(placement, name, mate)


def _declared_point(placement: Placement, name: str) -> Array | None:
    """Return a declared point on the wheel's axle, if it or a wheel on its shaft has one."""
    points = (placement.given[each].point for each in (name, *placement.train.axles[name]))
    return next((point for point in points if point is not None), None)


def _direction(placement: Placement, name: str, mate: str) -> Array:
    """Return the direction from its mate in which a gear stands.

    It comes from the gear's declared point, or else from its `toward`, or else is a free side.
    """
    axis, center, point = (
        placement.axes[mate],
        placement.centers[mate],
        _declared_point(placement, name),
    )
    slack = SLACK * placement.fitting.sizes[name].module
    if point is not None and norm(line := across(point - center, axis)) > slack:
        return unit(line)
    if (toward := placement.toward(name, axis)) is not None:
        return toward
    others = (
        placement.centers[each] - center
        for each in placement.train.mates[mate]
        if each in placement.centers
    )
    taken = [unit(line) for each in others if norm(line := across(each, axis)) > slack]
    tries = (heading(axis, degrees) for degrees in HEADINGS)
    return next((each for each in tries if all(each @ t < 0.4 for t in taken)), heading(axis, 0))


def _put(placement: Placement, name: str, center: Array) -> None:
    placement.level({name: center})
    placement.line(name, center)


def _tidy(direction: Array) -> Array:
    """Return a unit vector without the rounding that a right angle's cosine leaves."""
    return unit(np.round(direction, 15) + 0.0)


def _aim_meeting(placement: Placement, name: str, mate: str) -> None:
    """Place a gear that has no axis yet, so that its pitch circle touches its mate's."""
    own, center = placement.given[name].point, placement.centers[mate]
    side = 1 if own is None or (own - center) @ placement.axes[mate] >= 0 else -1
    up = placement.axes[mate] * placement.facing.setdefault(mate, placement.faces(mate) or side)
    out, angle = _direction(placement, name, mate), placement.fitting.shaft_angles[pair(name, mate)]
    sin, cos = math.sin(angle), round(math.cos(angle), 15)
    center = center + placement.forms[mate].pitch_radius * out
    center += placement.forms[name].pitch_radius * (cos * out + sin * up)
    facing = placement.facing.setdefault(name, placement.faces(name) or 1)
    placement.aim({name: _tidy(facing * (cos * up - sin * out))})
    _put(placement, name, center)


def _slide_meeting(placement: Placement, name: str, mate: str) -> None:
    """Place a pair whose axes are known. Each may face either way: take the best of the four."""
    train, both = placement.train, (name, mate)
    radii = [placement.forms[each].pitch_radius for each in both]
    slack = SLACK * placement.fitting.sizes[name].module
    if all(each in placement.centers and each in placement.facing for each in both):
        return  # nothing is left to choose
    placed = all(each in placement.centers for each in both)
    toward = None if placed else placement.toward(name, placement.axes[mate])
    declared = any(train.gears[each].shaft_angle for each in both)
    options: list[tuple[tuple[float, ...], list[Array]]] = []
    for facing in product((1, -1), repeat=2):
        ups = [side * placement.axes[each] for side, each in zip(facing, both, strict=True)]
        angle = angle_between(*ups)
        heights = [apex_distance(radii[i], radii[1 - i], angle) for i in (0, 1)]
        if name in placement.lines:
            apex = nearest_points(placement.lines[mate], ups[1], placement.lines[name], ups[0])[0]
        else:
            apex = placement.centers[mate] + heights[1] * ups[1]
        centers = [apex - height * up for height, up in zip(heights, ups, strict=True)]
        miss = turned = wrong_side = crowded = 0.0
        for each, side, center in zip(both, facing, centers, strict=True):
            turned += placement.faces(each) == -side
            if each in placement.centers:
                miss += norm(center - placement.centers[each])
                continue
            if (own := placement.given[each].point) is not None:
                wrong_side += (own - apex) @ (center - apex) < -slack * radii[0]
            others = (
                o for o in train.mates[mate if each == name else name] if o in placement.centers
            )
            crowded += any(norm(placement.centers[other] - center) < slack for other in others)
        off = abs(angle - placement.fitting.shaft_angles[pair(*both)]) > 1e-3 and declared
        against = toward is not None and float(toward @ ups[0]) > 0
        rank = (round(miss / (10 * slack)), turned, off, wrong_side, against, crowded)
        options.append(((*rank, -facing[1], -facing[0]), centers))
    best, centers = min(options, key=lambda option: option[0])
    placement.facing.setdefault(name, -int(best[-1]))
    placement.facing.setdefault(mate, -int(best[-2]))
    for each, center in zip(both, centers, strict=True):
        _put(placement, each, center)


def _aim_skew(placement: Placement, name: str, mate: str) -> None:
    """Place a worm or its wheel that has no axis yet.

    The threads line up when its axis is the mate's, turned by the sum of the two helix angles.
    """
    out, axis = _direction(placement, name, mate), placement.axes[mate]
    angle = placement.fitting.sizes[name].helix + placement.fitting.sizes[mate].helix
    turned = _tidy(math.cos(angle) * axis + math.sin(angle) * cross(axis, out))
    placement.aim({name: turned * np.sign(turned[np.abs(turned).argmax()]) + 0.0})
    _put(placement, name, placement.centers[mate] + placement.fitting.working(name, mate)[0] * out)


def _slide_skew(placement: Placement, name: str, mate: str) -> None:
    """Place a worm pair whose axes are known, on the common normal of their axles."""
    axis, mate_axis = placement.axes[name], placement.axes[mate]
    if name in placement.lines:
        feet = nearest_points(placement.lines[name], axis, placement.lines[mate], mate_axis)
        placement.level({name: feet[0], mate: feet[1]})
        return
    normal, hand = unit(cross(mate_axis, axis)), hand_of(placement, name, mate)
    wish = _direction(placement, name, mate)
    wish = wish + 1e-3 * cross(mate_axis, wish)  # of two as near, the one to the left
    declared = any(placement.train.gears[each].shaft_angle for each in (name, mate))

    def faults(out: Array) -> tuple[bool, float]:
        off = (
            skew_angle(mate_axis, axis, out, hand)
            - placement.fitting.shaft_angles[pair(name, mate)]
        )
        return declared and abs(off) > 1e-3, -float(out @ wish)

    out = min((normal, -normal), key=faults)
    _put(placement, name, placement.centers[mate] + placement.fitting.working(name, mate)[0] * out)
