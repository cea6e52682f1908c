"""Where each link outside the stack sits along its pins, so that it clears its neighbours."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.arrays import Array, cross, norm, parallel, unit
from ...model.keys import GROUND
from ..planar.plane import Plane
from .offsets import skew_offsets

# In boss radii:
PITCH = 1.45  # from one boss to the next on a pin
ARM = 4.0  # from the middle of a cross to its pins, if they are drawn at that middle
STUD = 2.6  # from a ball's centre to the middle of the link that bears it


@dataclass(frozen=True, eq=False)
class Meeting:
    """The point where a link's two pin axes cross, and the direction and distance to each pin."""

    center: Array
    rays: tuple[Array, Array]
    radii: tuple[float, float]

    @property
    def square(self) -> bool:
        return abs(float(self.rays[0] @ self.rays[1])) < 1e-3


class Seats:
    """Decides where each link outside the stack sits along its pins.

    A "seat" is the middle of a link's boss on one pin. `offsets[link, joint]` is its distance along
    that pin from the joint.
    """

    def __init__(self, plane: Plane, size: float) -> None:
        self.cycle, self.assembly, self.size = plane.cycle, plane.assembly, size
        self.design, self.pivots = self.assembly.design, dict(self.assembly.pivots)
        self.links = links = [name for name in self.design.links if name not in plane.bodies]
        self.planar = {*plane.joints, *plane.links}
        self.railed = set(self._railed())
        thickest = max((self.design.links[name].thickness or 0.0 for name in links), default=0.0)
        self.pitch = max(PITCH * size, thickest + 0.25 * size)
        for name in links:
            self._spread_cross(name)
        self.meetings = {name: found for name in links if (found := self._meeting(name))}
        self.levels: dict[str, float] = {}
        for name in sorted(links, key=lambda name: not self.is_cross(name)):
            self.levels[name] = self._level(name)
        self.offsets = {(k, j): self.levels[k] for k in links for j in self.design.links[k].joints}
        skew = {seat: offset for seat, offset in self.offsets.items() if self._is_skew(seat[0])}
        axes = {joint: self.axis(joint) for _, joint in skew}
        if all(
            self._is_skew(other)
            for j in axes
            for other in self.design.holders[j]
            if other != GROUND
        ):
            self.offsets |= skew_offsets(plane, skew, axes, self.size, self.pitch)

    def pins(self, link: str) -> list[str]:
        return [j for j in self.design.links[link].joints if self.design.joints[j].has_axis]

    def neighbours(self, link: str, joints: list[str]) -> list[str]:
        holders = (other for joint in joints for other in self.design.holders[joint])
        return [other for other in holders if other != link]

    def _railed(self) -> Iterator[str]:
        """Yield the two-joint links on whose own line something slides: the rail is their body."""
        links, joints = self.design.links, self.design.joints
        for name, along in self.assembly.guides.items():
            slide = links[name].slides if name in links else joints[name].slides
            at = self.pivots[links[name].joints[0] if name in links else name].at
            if slide and slide.on != GROUND and len(ends := links[slide.on].joints) == 2:
                asides = (norm(cross(self.pivots[end].at - at, along)) for end in ends)
                if max(asides) < self.size and name not in self.planar:
                    yield slide.on

    def _spread_cross(self, link: str) -> None:
        """If a universal joint's cross is drawn as one point, spread its pins along their axes."""
        joints = self.design.links[link].joints
        if len(joints) != 2 or len(self.pins(link)) != 2:
            return
        a, b = (self.pivots[joint] for joint in joints)
        shafts = self.neighbours(link, list(joints))
        if norm(a.at - b.at) > 0.05 * self.size or abs(a.axis @ b.axis) > 1e-3 or len(shafts) != 2:
            return
        drawn = dict(self.pivots)
        for joint, pivot in zip(joints, (a, b), strict=True):
            self.pivots[joint] = replace(pivot, at=pivot.at + ARM * self.size * pivot.axis)
        if not all(self.shaft_end(link, joint, a.at) is not None for joint in joints):
            self.pivots = drawn

    def shaft_end(self, link: str, joint: str, center: Array) -> Array | None:
        """The far end of the shaft whose yoke holds this pin of a cross; None if there is none."""
        shaft = next(other for other in self.design.holders[joint] if other != link)
        ends = [] if shaft == GROUND else [j for j in self.pins(shaft) if j != joint]
        if len(ends) != 1 or len(self.design.links[shaft].joints) != 2:
            return None
        near, far = self.pivots[joint], self.pivots[ends[0]]
        way = far.at - center
        if norm(cross(way, far.axis)) > 0.05 * self.size:  # no bearing, but another cross's pin
            way = way - (way @ far.axis) * far.axis
        is_long = norm(way) > norm(near.at - center) + 3 * self.size
        return center + way if is_long and abs(way @ near.axis) < 1e-3 * norm(way) else None

    def _meeting(self, link: str) -> Meeting | None:
        joints = self.design.links[link].joints
        if len(joints) != 2 or len(self.pins(link)) != 2:
            return None
        a, b = (self.pivots[joint] for joint in joints)
        normal, apart = cross(a.axis, b.axis), b.at - a.at
        if norm(normal) < 0.1 or abs(apart @ unit(normal)) > 0.05 * self.size:
            return None
        center = a.at + a.axis * (cross(apart, b.axis) @ normal) / (normal @ normal)
        radii = norm(a.at - center), norm(b.at - center)
        if min(radii) < 3 * self.size:
            return None
        return Meeting(center, (unit(a.at - center), unit(b.at - center)), radii)

    def is_cross(self, link: str) -> bool:
        """Return whether a link is a Hooke's joint's cross: arms at a right angle, in two yokes."""
        meeting = self.meetings.get(link)
        neighbours = self.neighbours(link, self.pins(link)) if meeting else [GROUND]
        if not meeting or GROUND in neighbours or len(neighbours) != 2:
            return False
        ends = (self.shaft_end(link, joint, meeting.center) for joint in self.pins(link))
        return meeting.square and all(end is not None for end in ends)

    def crosses(self, link: str) -> dict[str, str]:
        """Return, for each pin of the link that holds a cross, the name of that cross."""
        pairs = ((j, other) for j in self.pins(link) for other in self.neighbours(link, [j]))
        return {joint: other for joint, other in pairs if self.is_cross(other)}

    def _is_skew(self, link: str) -> bool:
        """Return whether a link has two pins whose axes neither meet nor are parallel."""
        pins = self.pins(link)
        if len(pins) != 2 or len(self.design.links[link].joints) != 2 or self.crosses(link):
            return False
        a, b = (self.pivots[joint] for joint in pins)
        return abs(float((b.at - a.at) @ cross(a.axis, b.axis))) > 0.05 * self.size

    def bearer(self, joint: str) -> str | None:
        """Return the holder that carries a ball on a stud: the ground, or a link with a pin."""
        holders = self.design.holders[joint]
        return next((part for part in holders if part == GROUND or self.pins(part)), None)

    def _level(self, link: str) -> float:
        """Return the offset along its pins at which a link clears its neighbours."""
        pins = self.pins(link)
        taken = [self.levels[n] for n in self.neighbours(link, pins) if n in self.levels]
        pitch = self.pitch
        wishes = (sense * step * pitch for step in itertools.count() for sense in (1, -1))
        balls = [j for j in self.design.links[link].joints if j not in pins]
        if pins and balls:
            lean = 0.0
            for other in self.neighbours(link, balls):
                if other != GROUND:
                    points = np.array([self.pivots[j].at for j in self.design.links[other].joints])
                    seen = self.cycle.relative(other, link) @ np.append(points.mean(axis=0), 1)
                    lean += float(
                        (seen[:, :3].mean(axis=0) - self.pivots[balls[0]].at) @ self.axis(pins[0])
                    )
            side = -1 if lean > -1e-6 * self.size else 1
            ball = max(self.size, *((self.design.joints[j].pin or 0.0) / 2 for j in balls))
            stud = STUD * ball + (pitch - PITCH * self.size) / 2
            wishes = (side * (stud + step * pitch) for step in itertools.count())
        elif pins and (behind := min(self._behind_cams(link, pins[0]), default=0.0)) < 0:
            wishes = (behind - step * pitch for step in itertools.count())
        return next(w for w in wishes if all(abs(w - level) > 0.99 * pitch for level in taken))

    def _behind_cams(self, link: str, pin: str) -> Iterator[float]:
        """Yield the offset just behind each cam that the link follows and would collide with."""
        axis, room = self.axis(pin), self.pitch
        for attachment in self.assembly.attachments.values():
            wheel = self.assembly.gearing.wheels[attachment.wheels[0]]
            if attachment.body == link and (sense := parallel(wheel.axis, axis)):
                middle = float((wheel.center - self.pivots[pin].at) @ axis)
                low, high = sorted(middle + sense * end for end in wheel.extent)
                if low - room < 0 < high + room:
                    yield low - room

    def axis(self, joint: str) -> Array:
        """A pin's direction, the same for all its holders: outward if axes meet."""
        for holder in self.design.holders[joint]:
            if meeting := self.meetings.get(holder):
                return meeting.rays[self.design.links[holder].joints.index(joint)]
        axis = self.pivots[joint].axis
        signed: Array = axis * np.sign(axis[np.abs(axis).round(6).argmax()])
        return signed

    def seat(self, link: str, joint: str) -> Array:
        return self.pivots[joint].at + self.offsets[link, joint] * self.axis(joint)
