"""Places pairs whose axes are not parallel: those that meet at an apex, and worms."""

from __future__ import annotations

import math
from itertools import product

import numpy as np

from ....geometry.arrays import Array, cross, norm, parallel, unit
from .parallel import HEADINGS, SLACK
from .placement import Placement, across, heading
from .train import Axes, cannot_mesh, pair


def nearest_points(a: Array, u: Array, b: Array, v: Array) -> tuple[Array, Array]:
    """Where the lines through a along u and through b along v come nearest each other."""
    normal = cross(u, v)
    square = float(normal @ normal)
    along_u, along_v = (float(cross(b - a, w) @ normal) / square for w in (v, u))
    return a + along_u * u, b + along_v * v


def angle_between(u: Array, v: Array) -> float:
    return math.atan2(norm(cross(u, v)), u @ v)


def apex_distance(radius: float, mate_radius: float, shaft_angle: float) -> float:
    """From the centre of a pitch circle to the apex, where both circles touch."""
    return (mate_radius + radius * math.cos(shaft_angle)) / math.sin(shaft_angle)


def skew_angle(axis: Array, mate_axis: Array, line: Array, hand: float) -> float:
    """The shaft angle of a worm and its wheel, `line` leading from the first to the other."""
    return hand * math.atan2(mate_axis @ cross(axis, unit(line)), mate_axis @ axis) % math.pi


def hand_of(site: Placement, a: str, b: str) -> float:
    return math.copysign(1, site.fitting.sizes[a].helix + site.fitting.sizes[b].helix)


def place_angled(site: Placement, name: str, mate: str) -> None:
    """Place a gear from a mate that has its centre, or both along axles that they have."""
    meeting = site.train.meshes[pair(name, mate)] is Axes.MEETING
    if name not in site.axes:
        (_aim_meeting if meeting else _aim_skew)(site, name, mate)
    elif parallel(site.axes[name], site.axes[mate]):
        text = "their axes are parallel; give one of them an `axis` that crosses the other's"
        raise cannot_mesh(name, mate, text)
    else:
        (_slide_meeting if meeting else _slide_skew)(site, name, mate)


def _anchor(site: Placement, name: str) -> Array | None:
    points = (site.given[each].point for each in (name, *site.train.axles[name]))
    return next((point for point in points if point is not None), None)


def _direction(site: Placement, name: str, mate: str) -> Array:
    """Where round its mate a gear stands: by its own point, its `toward`, or else where clear."""
    axis, center, anchor = site.axes[mate], site.centers[mate], _anchor(site, name)
    slack = SLACK * site.fitting.sizes[name].module
    if anchor is not None and norm(line := across(anchor - center, axis)) > slack:
        return unit(line)
    if (toward := site.toward(name, axis)) is not None:
        return toward
    others = (
        site.centers[each] - center for each in site.train.mates[mate] if each in site.centers
    )
    taken = [unit(line) for each in others if norm(line := across(each, axis)) > slack]
    tries = (heading(axis, degrees) for degrees in HEADINGS)
    return next((each for each in tries if all(each @ t < 0.4 for t in taken)), heading(axis, 0))


def _put(site: Placement, name: str, center: Array) -> None:
    site.level({name: center})
    site.line(name, center)


def _tidy(direction: Array) -> Array:
    """A unit vector without the rounding that a right angle's cosine leaves."""
    return unit(np.round(direction, 15) + 0.0)


def _aim_meeting(site: Placement, name: str, mate: str) -> None:
    own, center = site.given[name].point, site.centers[mate]
    side = 1 if own is None or (own - center) @ site.axes[mate] >= 0 else -1
    up = site.axes[mate] * site.facing.setdefault(mate, site.faces(mate) or side)
    out, angle = _direction(site, name, mate), site.fitting.shaft_angles[pair(name, mate)]
    sin, cos = math.sin(angle), round(math.cos(angle), 15)
    center = center + site.forms[mate].pitch_radius * out
    center += site.forms[name].pitch_radius * (cos * out + sin * up)
    facing = site.facing.setdefault(name, site.faces(name) or 1)
    site.aim({name: _tidy(facing * (cos * up - sin * out))})
    _put(site, name, center)


def _slide_meeting(site: Placement, name: str, mate: str) -> None:
    """Both axes are known. Each gear may face either way: take the best of the four."""
    train, both = site.train, (name, mate)
    radii = [site.forms[each].pitch_radius for each in both]
    slack = SLACK * site.fitting.sizes[name].module
    if all(each in site.centers and each in site.facing for each in both):
        return  # nothing is left to choose
    placed = all(each in site.centers for each in both)
    toward = None if placed else site.toward(name, site.axes[mate])
    declared = any(train.gears[each].shaft_angle for each in both)
    options: list[tuple[tuple[float, ...], list[Array]]] = []
    for facing in product((1, -1), repeat=2):
        ups = [side * site.axes[each] for side, each in zip(facing, both, strict=True)]
        angle = angle_between(*ups)
        heights = [apex_distance(radii[i], radii[1 - i], angle) for i in (0, 1)]
        if name in site.lines:
            apex = nearest_points(site.lines[mate], ups[1], site.lines[name], ups[0])[0]
        else:
            apex = site.centers[mate] + heights[1] * ups[1]
        centers = [apex - height * up for height, up in zip(heights, ups, strict=True)]
        miss = turned = wrong_side = crowded = 0.0
        for each, side, center in zip(both, facing, centers, strict=True):
            turned += site.faces(each) == -side
            if each in site.centers:
                miss += norm(center - site.centers[each])
                continue
            if (own := site.given[each].point) is not None:
                wrong_side += (own - apex) @ (center - apex) < -slack * radii[0]
            others = (o for o in train.mates[mate if each == name else name] if o in site.centers)
            crowded += any(norm(site.centers[other] - center) < slack for other in others)
        off = abs(angle - site.fitting.shaft_angles[pair(*both)]) > 1e-3 and declared
        against = toward is not None and float(toward @ ups[0]) > 0
        rank = (round(miss / (10 * slack)), turned, off, wrong_side, against, crowded)
        options.append(((*rank, -facing[1], -facing[0]), centers))
    best, centers = min(options, key=lambda option: option[0])
    site.facing.setdefault(name, -int(best[-1]))
    site.facing.setdefault(mate, -int(best[-2]))
    for each, center in zip(both, centers, strict=True):
        _put(site, each, center)


def _aim_skew(site: Placement, name: str, mate: str) -> None:
    """The threads line up when the axis is turned by the sum of the two helices."""
    out, axis = _direction(site, name, mate), site.axes[mate]
    angle = site.fitting.sizes[name].helix + site.fitting.sizes[mate].helix
    turned = _tidy(math.cos(angle) * axis + math.sin(angle) * cross(axis, out))
    site.aim({name: turned * np.sign(turned[np.abs(turned).argmax()]) + 0.0})
    _put(site, name, site.centers[mate] + site.fitting.working(name, mate)[0] * out)


def _slide_skew(site: Placement, name: str, mate: str) -> None:
    axis, mate_axis = site.axes[name], site.axes[mate]
    if name in site.lines:
        feet = nearest_points(site.lines[name], axis, site.lines[mate], mate_axis)
        site.level({name: feet[0], mate: feet[1]})
        return
    normal, hand = unit(cross(mate_axis, axis)), hand_of(site, name, mate)
    wish = _direction(site, name, mate)
    wish = wish + 1e-3 * cross(mate_axis, wish)  # of two as near, the one to the left
    declared = any(site.train.gears[each].shaft_angle for each in (name, mate))

    def faults(out: Array) -> tuple[bool, float]:
        off = skew_angle(mate_axis, axis, out, hand) - site.fitting.shaft_angles[pair(name, mate)]
        return declared and abs(off) > 1e-3, -float(out @ wish)

    out = min((normal, -normal), key=faults)
    _put(site, name, site.centers[mate] + site.fitting.working(name, mate)[0] * out)
