"""Links that do not lie in the stack's plane, as bosses, rods, yokes, balls and cups."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict

import numpy as np

from ...geometry.arrays import Array, basis, cross, norm, parallel, unit
from ...geometry.forms import Member, Step, ball, beam, pieces_of, prism, rod, tube
from ...geometry.outlines import loop_of
from ...geometry.piece import Piece, Slab
from ...geometry.solids import circle, revolve
from ...model.keys import GROUND
from ...model.names import DerivedName
from ...solver.multibody.body_graph import slider
from ..planar.link_bars import bars_between
from ..planar.parts import Plate, Post
from ..planar.plane import Plane
from ..planar.plates import outline
from ..proportions import FIT, Proportions
from .seats import Seats
from .spindles import Spindle

# In boss radii:
THICKNESS = 1.2  # of a boss
ROD = 0.52  # the radius of a rod
SHAFT = 0.62  # the radius of a rod that ends in a yoke
BALL = 1.0


class SpatialLinks:
    """Builds the links outside the stack.

    `pieces` holds the links, balls and rails. `spindles` lists the pins, which `Stands` makes
    later.
    """

    def __init__(self, plane: Plane, proportions: Proportions) -> None:
        self.cycle, self.assembly, self.proportions = plane.cycle, plane.assembly, proportions
        self.size, self.seats = proportions.radius, Seats(plane, proportions.radius)
        self.design, self.pivots = self.assembly.design, self.seats.pivots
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

    def _half_width(self, link: str, usual: float) -> float:
        """Return half a link's declared width, or else `usual` boss radii."""
        return (self.design.links[link].width or 2 * usual * self.size) / 2

    def _half_thickness(self, link: str, usual: float = THICKNESS / 2) -> float:
        return (self.design.links[link].thickness or 2 * usual * self.size) / 2

    def _pin(self, joint: str) -> float:
        return self.proportions.pin_at(self.design, joint)

    def _ball(self, joint: str) -> float:
        return (self.design.joints[joint].pin or 2 * BALL * self.size) / 2

    def _boss_radius(self, link: str, joint: str) -> float:
        return self._half_width(link, max(1.0, 2 * self._pin(joint) / self.size))

    def _boss(self, link: str, joint: str, solid: bool = False) -> Array:
        seat = self.seats.seat(link, joint)
        self.members[link].append(self._eye(link, joint, seat, solid))
        self._station(link, joint, solid)
        return seat

    def _eye(self, link: str, joint: str, at: Array, solid: bool = False) -> Member:
        half, bore = self._half_thickness(link), 0.0 if solid else FIT * self._pin(joint)
        return tube(at, self.seats.axis(joint), -half, half, self._boss_radius(link, joint), bore)

    def _station(self, link: str, joint: str, solid: bool = False) -> None:
        level, half = self.seats.offsets[link, joint], self._half_thickness(link)
        self.stations[joint].append(
            (level - half, level + half, 0.0 if solid else self._pin(joint))
        )

    def _rod(self, link: str, start: Array, end: Array, usual: float = ROD) -> Member:
        """A round rod; or a rectangular one, if the link has a `thickness`."""
        radius, thickness = self._half_width(link, usual), self.design.links[link].thickness
        if thickness is None:
            return rod(start, end, radius)
        axes = [self.seats.axis(joint) for joint in self.seats.pins(link)]
        return beam(start, end, 2 * radius, thickness, axes[0] if axes else None)

    def _add_link(self, link: str) -> None:
        joints, pins = self.design.links[link].joints, self.seats.pins(link)
        if self.seats.is_cross(link):
            self._add_cross(link)
            return
        if link in self.seats.meetings:
            self._add_bow(link)
            return
        if crosses := self.seats.crosses(link):
            self._add_middle_shaft(link, crosses)
            return
        ends = {joint: self.seats.seat(link, joint) for joint in pins}
        studded = [j for j in joints if j not in pins and self.seats.bearer(j) == link]
        for joint in studded:
            at, axis = self.pivots[joint].at, self.seats.axis(pins[0])
            ends[joint] = at + self.seats.levels[link] * axis
            way = unit(ends[joint] - at)
            ball_radius = self._ball(joint)
            self.members[link].append(rod(at + ball_radius * way, ends[joint], 0.42 * ball_radius))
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
                tips.append(ends[joint] + 0.85 * self._boss_radius(link, joint) * aside)
            elif joint in studded:
                self.members[link].append(ball(ends[joint], 1.3 * self._half_width(link, ROD)))
                tips.append(ends[joint])
            else:
                self.members[link].append(_cup(ends[joint], way, self._ball(joint)))
                tips.append(ends[joint] + 1.25 * self._ball(joint) * way)
        if link in self.seats.railed:
            return
        spokes = [[tip, hub] for tip in tips] if len(tips) > 2 else [tips] * (len(tips) - 1)
        for start, end in spokes:
            if norm(end - start) > 0.1 * self.size:
                self.members[link].append(self._rod(link, start, end))

    def _add_plate(self, link: str, ends: dict[str, Array]) -> bool:
        """Add the link as a flat plate if its pins are parallel and level. Returns whether so."""
        pins, proportions = self.seats.pins(link), self.proportions
        origin, frame = ends[pins[0]], basis(self.seats.axis(pins[0]))
        local = {joint: (end - origin) @ frame for joint, end in ends.items()}
        if not all(parallel(self.pivots[joint].axis, frame[:, 2]) for joint in pins):
            return False
        places = [complex(x, y) for x, y, _ in local.values()]
        crowded = any(abs(a - b) < self.size for a, b in itertools.combinations(places, 2))
        if crowded or any(abs(z) > 0.01 * self.size for _, _, z in local.values()):
            return False
        posts = [Post(j, at, link, [], 0, 0, [j]) for j, at in zip(ends, places, strict=True)]
        width = self.design.links[link].width
        bars = bars_between(Plate(link, link, posts, 0, 0, width=width), proportions)
        bosses = [(post.at, self._boss_radius(link, post.name)) for post in posts]
        loops = [loop_of(loop) for loop in outline(bars, bosses, 0, 0.0 if width else self.size)]
        loops += [circle(FIT * self._pin(joint), local[joint][:2], True, 32) for joint in pins]
        half = self._half_thickness(link)
        self.members[link].insert(0, prism(origin, frame, [Slab(tuple(loops), -half, half)]))
        for joint in pins:
            self._station(link, joint)
        return True

    def _add_cross(self, link: str) -> None:
        """Add a universal joint's cross: two arms carry the joints' pins, and two trunnions."""
        meeting, size = self.seats.meetings[link], self.size
        center, half = meeting.center, self._half_thickness(link)
        arm = self._half_width(link, 0.7)
        for joint, ray, radius in zip(
            self.seats.pins(link), meeting.rays, meeting.radii, strict=True
        ):
            reach = radius + half
            self.members[link] += [
                tube(center, ray, -reach, reach, arm, 0.0),
                tube(center, ray, -reach - 1.15 * self.seats.pitch, -reach, self._pin(joint), 0.0),
            ]
            self._station(link, joint, solid=True)
        normal = unit(cross(*meeting.rays))
        depth, hub = arm + 0.2 * size, arm + 0.8 * size
        self.members[link].append(tube(center, normal, -depth, depth, hub, 0.0))

    def _add_bow(self, link: str) -> None:
        """Add a link as an arc about the point where its axes meet; round a cross, a yoke."""
        meeting, size, joints = self.seats.meetings[link], self.size, self.seats.pins(link)
        far = int(meeting.radii[1] > meeting.radii[0] * (1 + 1e-9))  # rounding breaks no tie
        shaft = meeting.radii[far] > meeting.radii[1 - far] + 3 * size
        seats = [self._boss(link, joints[far], solid=shaft), self._boss(link, joints[1 - far])]
        center, rays = meeting.center, (meeting.rays[far], meeting.rays[1 - far])
        outer, inner = (norm(seat - center) for seat in seats)
        rim = (
            0.75 * self._boss_radius(link, joints[1 - far]) / inner
        )  # the angle at which the arc meets a boss
        first, last = rim, math.acos(float(rays[0] @ rays[1])) - rim
        if shaft:
            self.members[link].append(self._rod(link, center + inner * rays[0], seats[0], SHAFT))
            first, outer = -rim, inner
        if self.seats.crosses(link):
            first = -last
            self.members[link].append(self._eye(link, joints[1 - far], 2 * center - seats[1]))
        self._add_arc(link, center, rays, (first, last), (outer, inner))

    def _add_middle_shaft(self, link: str, crosses: dict[str, str]) -> None:
        """Add a shaft with a yoke round each of its crosses, as in a double Cardan joint."""
        tips = []
        for joint in self.seats.pins(link):
            seat = self._boss(link, joint)
            if joint not in crosses:
                tips.append(seat)
                continue
            center = self.seats.meetings[crosses[joint]].center
            end = self.seats.shaft_end(crosses[joint], joint, center)
            assert end is not None
            rays, radius = (unit(end - center), self.seats.axis(joint)), norm(seat - center)
            last = math.pi / 2 - 0.75 * self._boss_radius(link, joint) / radius
            self.members[link].append(self._eye(link, joint, 2 * center - seat))
            self._add_arc(link, center, rays, (-last, last), (radius, radius))
            tips.append(center + radius * rays[0])
        self.members[link].append(self._rod(link, tips[0], tips[1], SHAFT))

    def _add_arc(
        self,
        link: str,
        center: Array,
        rays: tuple[Array, Array],
        angles: tuple[float, float],
        radii: tuple[float, float],
    ) -> None:
        """Add a curved band in the plane of two rays, between angles measured from the first."""
        turns = np.exp(1j * np.linspace(*angles, 2 + int(12 * (angles[1] - angles[0]))))
        middle, half = np.linspace(*radii, len(turns)), 0.92 * self._half_thickness(link)
        band = np.concatenate([(middle + half) * turns, ((middle - half) * turns)[::-1]])
        side = 0.72 * self._half_width(link, 1.0)
        frame = basis(unit(cross(*rays)), rays[0])
        self.members[link].append(prism(center, frame, [Slab((loop_of(band),), -side, side)]))

    def _add_joint(self, name: str) -> None:
        joint, at = self.design.joints[name], self.pivots[name].at
        holders = self.design.holders[name]
        bearer = None if joint.has_axis else self.seats.bearer(name)
        body = slider(name) if joint.slides else bearer or holders[0]
        if joint.slides:
            block = self._add_slide(name, joint.slides.on, name, body)
            self.pieces += pieces_of(body, body, "link", (at, block[0].rotation), block)
        carrier = GROUND if joint.ground else None
        if joint.has_axis:
            axis = self.seats.axis(name)
            stations = self.stations[name] or [(0.0, 0.0, 0.0)]
            if name in self.reversed:
                axis, stations = -axis, [(-top, -bottom, bore) for bottom, top, bore in stations]
            collar = self.proportions.collar * (self._pin(name) / self.proportions.pin)
            self.spindles.append(Spindle(name, body, at, axis, stations, collar, carrier))
            return
        radius = self._ball(name)
        sphere = ball(at, radius)
        self.pieces.append(Piece(name, body, "pin", at, np.eye(3), sphere.slabs, sphere.solid))
        if joint.ground:
            stations = [(-radius, radius, 0.0)]
            axis = self.pivots[name].axis
            self.spindles.append(
                Spindle(
                    DerivedName(name, "stud"), GROUND, at, axis, stations, 0.42 * radius, GROUND
                )
            )

    def _add_slide(self, name: str, guide: str, joint: str, body: str) -> list[Member]:
        """Add a round rail to the guide, beside a joint. Returns the sleeve that runs on it."""
        size, along, pivot = self.size, self.assembly.guides[name], self.pivots[joint]
        axis = self.seats.axis(joint)
        aside, center, stem = basis(along, axis)[:, 0], pivot.at, list[Member]()
        if self.stations[joint] and abs(float(aside @ axis)) > 0.7:
            center = center + aside * (min(self.stations[joint])[0] - self.proportions.head - size)
        else:
            # A stem leads to the sleeve, which leaves room for the cup or the boss to turn.
            center = center - aside * 3 * size
            stem = [rod(pivot.at - aside * size, center + aside * 0.8 * size, self.proportions.pin)]
        seen = (self.cycle.relative(body, guide) @ np.append(center, 1))[:, :3]
        travel = (seen - center) @ along
        low, high = min(travel.min(), 0.0) - 2.3 * size, max(travel.max(), 0.0) + 2.3 * size
        if guide == GROUND:
            stations = [(low, high, ROD * size)]
            self.spindles.append(
                Spindle(
                    DerivedName(name, "rail"),
                    GROUND,
                    center,
                    along,
                    stations,
                    ROD * size,
                    GROUND,
                    2,
                )
            )
        else:
            seats = [self.seats.seat(guide, other) for other in self.design.links[guide].joints]
            if guide in self.seats.railed:
                places = [float((seat - center) @ along) for seat in seats]
                low, high = min(low, *places), max(high, *places)
            ends = [center + along * low, center + along * high]
            self.members[guide].append(rod(ends[0], ends[1], ROD * size))
            struts = [(seat, min(ends, key=lambda end: norm(end - seat))) for seat in seats]
            struts.sort(key=lambda strut: norm(strut[0] - strut[1]))
            for seat, end in struts[: 2 if guide in self.seats.railed else 1]:
                if norm(end - seat) > size:
                    start = seat + 0.8 * size * unit(end - seat)
                    self.members[guide].append(beam(start, end, size, size))
        return [tube(center, along, -2 * size, 2 * size, size, FIT * ROD * size), *stem]


def _cup(center: Array, way: Array, ball_radius: float) -> Member:
    """A socket that covers a ball on the side toward `way`."""
    angles = np.linspace(math.radians(58), 0, 8)
    inner, outer = FIT * ball_radius, 1.35 * ball_radius
    arc = np.column_stack([np.sin(angles), np.cos(angles)])
    profile = np.concatenate([outer * arc, inner * arc[::-1]])
    slabs: list[Slab] = []
    for (radius, bottom), (_, top) in itertools.pairwise((outer * arc[[0, 2, 4, 7]]).tolist()):
        hole = math.sqrt(max(inner**2 - bottom**2, 0.0))
        slabs += tube(center, way, bottom, top, radius, hole).slabs
    return Member(center, basis(way), tuple(slabs), lambda: revolve(profile, 32))
