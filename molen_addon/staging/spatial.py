"""Links that do not lie in the stack's plane, as bosses, rods, yokes, balls and cups."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict

import numpy as np

from ..geometry.arrays import Array, basis, cross, norm, parallel, unit
from ..geometry.forms import Member, Step, ball, beam, pieces_of, prism, rod, tube
from ..geometry.outlines import loop_of
from ..geometry.piece import Piece, Slab
from ..geometry.solids import circle, revolve
from ..model.keys import GROUND
from ..solver.skeleton import slider
from .gauge import FIT, Gauge
from .parts import Column, Plate
from .plane import Plane
from .plates import outline
from .seats import PITCH, Seats
from .skeleton import skeleton
from .spindles import Spindle

# In boss radii:
THICKNESS = 1.2  # of a boss
ROD = 0.52  # the radius of a rod
BALL = 1.0


class SpatialLinks:
    """`pieces` are the links, balls and rails. `spindles` are the pins, yet to be made."""

    def __init__(self, plane: Plane, gauge: Gauge) -> None:
        self.cycle, self.assembly, self.gauge = plane.cycle, plane.assembly, gauge
        self.design, self.pivots = self.assembly.design, self.assembly.pivots
        self.size, self.seats = gauge.radius, Seats(plane, gauge.radius)
        links = self.seats.links
        self.members: dict[str, list[Member]] = defaultdict(list)
        self.stations: dict[str, list[Step]] = defaultdict(list)
        self.pieces: list[Piece] = []
        self.spindles: list[Spindle] = []
        self.reversed: set[str] = set()  # joints whose pins stand out against their axes
        for name in links:
            self._add_link(name)
        for name in self.design.joints:
            if name not in self.seats.planar:
                self._add_joint(name)
        for name in links:
            if slide := self.design.links[name].slides:
                joint = self.design.links[name].joints[0]
                self.members[name] += self._add_slide(name, slide.on, joint, name)
        for name in links:
            pivot = self.pivots[self.design.links[name].joints[0]]
            first = self.members[name][0]
            frame = pivot.at, basis(pivot.axis) if self.seats.pins(name) else first.rotation
            self.pieces += pieces_of(name, name, "link", frame, self.members[name])

    def _boss(self, link: str, joint: str, solid: bool = False) -> Array:
        seat, half = self.seats.seat(link, joint), THICKNESS * self.size / 2
        bore = 0.0 if solid else FIT * self.gauge.pin
        self.members[link].append(tube(seat, self.seats.axis(joint), -half, half, self.size, bore))
        self._station(link, joint, solid)
        return seat

    def _station(self, link: str, joint: str, solid: bool = False) -> None:
        level, half = self.seats.offsets[link, joint], THICKNESS * self.size / 2
        self.stations[joint].append((level - half, level + half, 0.0 if solid else self.gauge.pin))

    def _add_link(self, link: str) -> None:
        joints, pins = self.design.links[link].joints, self.seats.pins(link)
        if self.seats.is_cross(link):
            self._add_cross(link)
            return
        if link in self.seats.meetings:
            self._add_bow(link)
            return
        ends = {joint: self.seats.seat(link, joint) for joint in pins}
        studded = [j for j in joints if j not in pins and self.seats.bearer(j) == link]
        for joint in studded:
            at, axis = self.pivots[joint].at, self.seats.axis(pins[0])
            ends[joint] = at + self.seats.levels[link] * axis
            way = unit(ends[joint] - at)
            self.members[link].append(rod(at + BALL * self.size * way, ends[joint], self.gauge.pin))
        if (
            len(ends) == len(joints) > 1
            and link not in self.seats.railed
            and self._add_plate(link, ends)
        ):
            return
        ends |= {joint: self.pivots[joint].at for joint in joints if joint not in ends}
        hub = np.mean(list(ends.values()), axis=0)
        tips = []
        for joint in joints:
            way = hub - ends[joint]
            way = (
                unit(way) if norm(way) > 1e-6 * self.size else basis(self.pivots[joint].axis)[:, 0]
            )
            if joint in pins:
                axis = self.seats.axis(joint)
                endwise = abs(float(way @ axis)) > 0.7
                self._boss(link, joint, solid=endwise)
                if endwise and way @ axis > 0:
                    self.reversed.add(joint)
                aside = 0 * way if endwise else unit(way - (way @ axis) * axis)
                tips.append(ends[joint] + 0.85 * self.size * aside)
            elif joint in studded:
                self.members[link].append(ball(ends[joint], 1.3 * ROD * self.size))
                tips.append(ends[joint])
            else:
                self.members[link].append(_cup(ends[joint], way, self.size))
                tips.append(ends[joint] + 1.25 * BALL * self.size * way)
        if link in self.seats.railed:
            return
        spokes = [[tip, hub] for tip in tips] if len(tips) > 2 else [tips] * (len(tips) - 1)
        for start, end in spokes:
            if norm(end - start) > 0.1 * self.size:
                self.members[link].append(rod(start, end, ROD * self.size))

    def _add_plate(self, link: str, ends: dict[str, Array]) -> bool:
        """A flat link, if its pins are parallel and its joints level."""
        pins, gauge = self.seats.pins(link), self.gauge
        origin, frame = ends[pins[0]], basis(self.seats.axis(pins[0]))
        local = {joint: (end - origin) @ frame for joint, end in ends.items()}
        if not all(parallel(self.pivots[joint].axis, frame[:, 2]) for joint in pins):
            return False
        places = [complex(x, y) for x, y, _ in local.values()]
        crowded = any(abs(a - b) < self.size for a, b in itertools.combinations(places, 2))
        if crowded or any(abs(z) > 0.01 * self.size for _, _, z in local.values()):
            return False
        columns = [Column(j, at, link, [], 0, 0, [j]) for j, at in zip(ends, places, strict=True)]
        bars = skeleton(Plate(link, link, columns, 0, 0), gauge)
        loops = [
            loop_of(loop) for loop in outline(bars, [(p, self.size) for p in places], 0, self.size)
        ]
        loops += [circle(FIT * gauge.pin, local[joint][:2], True, 32) for joint in pins]
        half = THICKNESS * self.size / 2
        self.members[link].insert(0, prism(origin, frame, [Slab(tuple(loops), -half, half)]))
        for joint in pins:
            self._station(link, joint)
        return True

    def _add_cross(self, link: str) -> None:
        """Four arms. The joints' pins stand on two of them, and trunnions on the others."""
        meeting, size = self.seats.meetings[link], self.size
        center, half = meeting.center, THICKNESS * size / 2
        for joint, ray, radius in zip(
            self.seats.pins(link), meeting.rays, meeting.radii, strict=True
        ):
            reach = radius + half
            self.members[link] += [
                tube(center, ray, -reach, reach, 0.7 * size, 0.0),
                tube(center, ray, -reach - 1.15 * PITCH * size, -reach, self.gauge.pin, 0.0),
            ]
            self._station(link, joint, solid=True)
        normal = unit(cross(*meeting.rays))
        self.members[link].append(tube(center, normal, -0.9 * size, 0.9 * size, 1.5 * size, 0.0))

    def _add_bow(self, link: str) -> None:
        """An arc about the point where its axes meet. On a shaft, round a cross, it is a yoke."""
        meeting, size, joints = self.seats.meetings[link], self.size, self.seats.pins(link)
        far = int(meeting.radii[1] > meeting.radii[0] * (1 + 1e-9))  # rounding breaks no tie
        shaft = meeting.radii[far] > meeting.radii[1 - far] + 3 * size
        seats = [self._boss(link, joints[far], solid=shaft), self._boss(link, joints[1 - far])]
        center, rays = meeting.center, (meeting.rays[far], meeting.rays[1 - far])
        outer, inner = (norm(seat - center) for seat in seats)
        frame = basis(unit(cross(*rays)), rays[0])
        rim = 0.75 * size / inner  # the angle at which the arc meets a boss
        first, last = rim, math.acos(float(rays[0] @ rays[1])) - rim
        if shaft:
            self.members[link].append(rod(center + inner * rays[0], seats[0], 0.62 * size))
            first, outer = -rim, inner
        if any(map(self.seats.is_cross, self.seats.neighbours(link, joints))):
            first, half = -last, THICKNESS * size / 2
            bore = FIT * self.gauge.pin
            self.members[link].append(tube(2 * center - seats[1], rays[1], -half, half, size, bore))
        turns = np.exp(1j * np.linspace(first, last, 2 + int(12 * (last - first))))
        radii, half = np.linspace(outer, inner, len(turns)), 0.46 * THICKNESS * size
        band = np.concatenate([(radii + half) * turns, ((radii - half) * turns)[::-1]])
        slab = Slab((loop_of(band),), -0.72 * size, 0.72 * size)
        self.members[link].append(prism(center, frame, [slab]))

    def _add_joint(self, name: str) -> None:
        joint, at = self.design.joints[name], self.pivots[name].at
        holders = self.design.holders[name]
        bearer = self.seats.bearer(name) if joint.type == "ball" else None
        body = slider(name) if joint.slides else bearer or holders[0]
        if joint.slides:
            block = self._add_slide(name, joint.slides.on, name, body)
            self.pieces += pieces_of(body, body, "link", (at, block[0].rotation), block)
        carrier = GROUND if joint.ground else None
        if joint.type != "ball":
            axis = self.seats.axis(name)
            stations = self.stations[name] or [(0.0, 0.0, 0.0)]
            if name in self.reversed:
                axis, stations = -axis, [(-top, -bottom, bore) for bottom, top, bore in stations]
            self.spindles.append(
                Spindle(name, body, at, axis, stations, self.gauge.collar, carrier)
            )
            return
        sphere = ball(at, BALL * self.size)
        self.pieces.append(Piece(name, body, "pin", at, np.eye(3), sphere.slabs, sphere.solid))
        if joint.ground:
            stations = [(-BALL * self.size, BALL * self.size, 0.0)]
            axis = self.pivots[name].axis
            self.spindles.append(
                Spindle(f"{name}.stud", GROUND, at, axis, stations, self.gauge.pin, GROUND)
            )

    def _add_slide(self, name: str, guide: str, joint: str, body: str) -> list[Member]:
        """A round rail beside a joint, on the guide. Returns the sleeve that runs on it."""
        size, along, pivot = self.size, self.assembly.guides[name], self.pivots[joint]
        axis = self.seats.axis(joint)
        aside, center, stem = basis(along, axis)[:, 0], pivot.at, list[Member]()
        if self.stations[joint] and abs(float(aside @ axis)) > 0.7:
            center = center + aside * (min(self.stations[joint])[0] - self.gauge.head - size)
        else:
            # A stem leads to the sleeve, which leaves room for the cup or the boss to turn.
            center = center - aside * 3 * size
            stem = [rod(pivot.at - aside * size, center + aside * 0.8 * size, self.gauge.pin)]
        seen = (self.cycle.relative(body, guide) @ np.append(center, 1))[:, :3]
        travel = (seen - center) @ along
        low, high = min(travel.min(), 0.0) - 2.3 * size, max(travel.max(), 0.0) + 2.3 * size
        if guide == GROUND:
            stations = [(low, high, ROD * size)]
            self.spindles.append(
                Spindle(f"{name}.rail", GROUND, center, along, stations, ROD * size, GROUND, 2)
            )
        else:
            seats = [self.seats.seat(guide, other) for other in self.design.links[guide].joints]
            if guide in self.seats.railed:
                places = [float((seat - center) @ along) for seat in seats]
                low, high = min(low, *places), max(high, *places)
            ends = [center + along * low, center + along * high]
            self.members[guide].append(rod(ends[0], ends[1], ROD * size))
            ties = [(seat, min(ends, key=lambda end: norm(end - seat))) for seat in seats]
            ties.sort(key=lambda tie: norm(tie[0] - tie[1]))
            for seat, end in ties[: 2 if guide in self.seats.railed else 1]:
                if norm(end - seat) > size:
                    start = seat + 0.8 * size * unit(end - seat)
                    self.members[guide].append(beam(start, end, size, size))
        return [tube(center, along, -2 * size, 2 * size, size, FIT * ROD * size), *stem]


def _cup(center: Array, way: Array, size: float) -> Member:
    """A socket that covers a ball on the side toward `way`."""
    angles = np.linspace(math.radians(58), 0, 8)
    inner, outer = FIT * BALL * size, 1.35 * BALL * size
    arc = np.column_stack([np.sin(angles), np.cos(angles)])
    profile = np.concatenate([outer * arc, inner * arc[::-1]])
    slabs: list[Slab] = []
    for (radius, bottom), (_, top) in itertools.pairwise((outer * arc[[0, 2, 4, 7]]).tolist()):
        hole = math.sqrt(max(inner**2 - bottom**2, 0.0))
        slabs += tube(center, way, bottom, top, radius, hole).slabs
    return Member(center, basis(way), tuple(slabs), lambda: revolve(profile, 32))
