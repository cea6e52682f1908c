"""Records what is known so far of where the wheels stand, and propagates it to their mates.

A wheel's place has three parts, which may be settled in any order: the direction of its axle
(`aim`), the line of that axle (`line`), and the plane that it turns in (`level`). A *tier* is a set
of wheels whose planes follow from one another, by meshes, belts or offsets.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from ....geometry.arrays import Array, basis, cross, norm, parallel, unit, vector
from ....geometry.gears.form import Form
from ....geometry.gears.rack import Rack
from ...multibody.placed_wheels import Pivot
from .fitting import Fitting
from .spatial_hash import BoundingCylinder, SpatialHash, span_cylinders
from .train import Axes, GearGraph, groups

Z = vector([0, 0, 1])
GAP = 0.15  # between stacked wheels, as a share of the narrower one's height


def across(direction: Array, axis: Array) -> Array:
    """Return the part of a vector that is perpendicular to a unit axis."""
    return vector(direction - (direction @ axis) * axis)


def heading(axis: Array, degrees: float) -> Array:
    """Return a unit vector across an axis, turned about it from +X. Right angles are exact."""
    x, y = (round(part(math.radians(degrees)), 15) for part in (math.cos, math.sin))
    return basis(axis) @ vector([x, y, 0])


@dataclass(frozen=True, eq=False)
class Given:
    """What the file says of a wheel's place, in the assembled linkage."""

    point: Array | None  # on its axle
    axis: Array | None
    guide: Array | None  # the direction in which the link that it is on slides
    rider: Array | None  # the first joint of that link


@dataclass(frozen=True)
class Choices:
    """Departures from the default layout, where the file leaves a place open.

    A tier or an axle is identified by the name of its first wheel.
    """

    lowered: frozenset[str] = frozenset()  # the tiers that are stacked downward
    turns: Mapping[str, float] = field(default_factory=dict)  # of axles round their mates, degrees


def given_places(
    train: GearGraph, pivots: Mapping[str, Pivot], moved: Mapping[str, Array]
) -> dict[str, Given]:
    """Return what the file says of each wheel's place, carried into the assembled pose."""
    places = {}
    for name in train.names:
        wheel, mount, joint = train.wheels[name], train.mounts[name], train.joint(name)
        matrix = moved.get(mount.carrier, moved.get(mount.body))
        turn, shift = (basis(Z), 0 * Z) if matrix is None else (matrix[:3, :3], matrix[:3, 3])
        point, axis = (None, None) if joint is None else (pivots[joint].at, pivots[joint].axis)
        if wheel.at is not None:
            point = turn @ vector(wheel.at) + shift
        if wheel.axis is not None:
            axis = turn @ unit(wheel.axis)
        if wheel.offset is not None and point is None and name not in train.parent:
            text = "this counts from a `joint`, an `at`, or a part that it is `on`; give one"
            raise train.error(name, "offset", text)
        link, guide, rider = train.design.links.get(mount.body), None, None
        if link is not None and link.slides is not None:
            ends = [pivots[end].at for end in link.slides.ends]
            guide = unit(ends[1] - ends[0] if ends else turn @ vector(link.slides.along))
            rider = pivots[link.joints[0]].at
        places[name] = Given(point, axis, guide, rider)
    for name in train.gears:
        unplaced = all(places[each].point is None for each in train.axles[name])
        if unplaced and (joint := train.arm_pivot(name)) is not None:
            kin = (*train.axles[name], *train.level_with(name))
            aimed = any(places[each].axis is not None for each in kin)
            axis = places[name].axis if aimed else pivots[joint].axis
            places[name] = replace(places[name], point=pivots[joint].at, axis=axis)
    return places


class Placement:
    """The places of the wheels, which `layout` fills in step by step."""

    def __init__(
        self,
        fitting: Fitting,
        forms: Mapping[str, Form],
        given: Mapping[str, Given],
        notify: Callable[[str], None],
        choices: Choices,
    ) -> None:
        """`notify` is called with each wheel whose axle line or centre has become known."""
        self.fitting, self.train, self.forms, self.given = fitting, fitting.train, forms, given
        self.notify, self.choices = notify, choices
        self.axes: dict[str, Array] = {}
        self.lines: dict[str, Array] = {}  # a point of each axle; a rack's middle
        self.planes: dict[str, Array] = {}  # a point of each plane
        self.centers: dict[str, Array] = {}
        self.facing: dict[str, int] = {}  # whether the apex lies along its axis, or against it
        self.normals: dict[str, Array] = {}  # where a rack's teeth point
        self.toward_used: set[str] = set()  # the wheels whose `toward` had a say in a place
        self.tiers = groups(
            self.train.names, lambda name: self._levelled(name, True) | self._levelled(name, False)
        )
        reach = 2 * max(self._reach(form) for form in forms.values())
        self.settled = SpatialHash(reach)
        self.spatial_hashes = {tier[0]: SpatialHash(reach) for tier in self.tiers.values()}

    @staticmethod
    def _reach(form: Form) -> float:
        length = form.length if isinstance(form, Rack) else 0.0
        radius, *heights = form.berth
        return radius + length + max(map(abs, heights))

    def faces(self, name: str) -> int | None:
        """Return whether a gear faces along its axis (1) or against it (-1); None if still open."""
        gear = self.train.gears.get(name)
        return self.facing.get(name, gear.faces if gear else None)

    def toward(self, name: str, axis: Array) -> Array | None:
        """Return the direction that a wheel's `toward` key gives round an axis, if it has one."""
        self.toward_used.add(name)
        toward = self.train.wheels[name].toward
        if toward is None or isinstance(toward, float):
            return None if toward is None else heading(axis, toward)
        if parallel(unit(toward), axis):
            raise self.train.error(
                name, "toward", "this lies along its mate's axis; point it aside"
            )
        return unit(across(vector(toward), axis))

    def cylinder(self, name: str, center: Array, normal: Array | None = None) -> BoundingCylinder:
        """Return the bounding cylinder that a wheel would have at this centre."""
        form, axis = self.forms[name], self.axes[name]
        radius, *heights = form.berth
        low, high = sorted(height * (self.faces(name) or 1) for height in heights)
        normal = self.normals.get(name, normal)
        if isinstance(form, Rack) and normal is not None:
            half, arm = (form.radius + form.tip_radius) / 2, cross(axis, normal) * form.length / 2
            return BoundingCylinder(
                name, center + (form.tip_radius - half) * normal, axis, half, low, high, arm
            )
        return BoundingCylinder(name, center, axis, radius, low, high)

    def aim(self, sources: Mapping[str, Array]) -> None:
        """Give wheels their axes, which pass along shafts first, and then to parallel mates."""
        self.axes.update(sources)
        aimed = list(sources)
        queue = deque((o, name) for name in sources for o in self.train.shaft[name])
        queue += ((o, name) for name in sources for o in self.train.level_with(name))
        while queue:
            name, source = queue.popleft()
            if name not in self.axes:
                self.axes[name] = self.axes[source]
                aimed.append(name)
                queue.extendleft((other, name) for other in self.train.shaft[name])
                queue.extend((other, name) for other in self.train.level_with(name))
        points = {name: at for name in sorted(aimed) if (at := self.given[name].point) is not None}
        self.level(
            {
                name: at + (self.train.wheels[name].offset or 0) * self.axes[name]
                for name, at in points.items()
                if self.is_exact(name)
            }
        )
        for name, point in points.items():
            self.line(name, point)

    def is_exact(self, name: str) -> bool:
        """Return whether a wheel's declared point fixes its plane as well as its axle.

        A joint, or an [x, y], fixes only the axle.
        """
        wheel = self.train.wheels[name]
        if wheel.at is None or wheel.offset is not None:
            return wheel.offset is not None and not self.is_relative(name)
        angled = self.train.kind(name) in ("bevel", "crown", "worm")
        return bool(angled or wheel.at[2] or not parallel(self.axes[name], Z))

    def is_relative(self, name: str) -> bool:
        """Return whether a wheel's `offset` counts from the wheel whose shaft it shares."""
        wheel = self.train.wheels[name]
        return wheel.offset is not None and wheel.joint is None and name in self.train.parent

    def _levelled(self, name: str, exact: bool) -> dict[str, float]:
        """Return the wheels whose planes follow from this one's, each with its axial offset.

        With `exact` they are those related by an `offset`; without, those related by a mesh or a
        belt.
        """
        if not exact:
            return dict.fromkeys(self.train.level_with(name), 0.0)
        found = {}
        for other in self.train.shaft[name]:
            child = name if self.train.parent.get(name) == other else other
            if self.is_relative(child):
                found[other] = (self.train.wheels[child].offset or 0) * (
                    1 if child == other else -1
                )
        return found

    def spread(self, sources: Mapping[str, Array]) -> dict[str, Array]:
        """Return the planes that would follow from these, for wheels that have none yet."""
        found = {name: point for name, point in sources.items() if name not in self.planes}
        queue: deque[tuple[str, Array]] = deque()

        def follow(name: str) -> None:
            for other, offset in self._levelled(name, True).items():
                child = name if self.train.parent.get(name) == other else other
                queue.appendleft((other, found[name] + offset * self.axes[child]))
            for other in self._levelled(name, False):
                queue.append(
                    (other, found[name] + self._lane(name, other) - self._lane(other, name))
                )

        for name in list(found):
            follow(name)
        while queue:
            name, point = queue.popleft()
            if name not in found and name not in self.planes:
                found[name] = point
                follow(name)
        return found

    def _lane(self, long: str, mate: str) -> Array | float:
        """Return the offset from the middle of a long gear's face to the plane of a mate."""
        height = self.fitting.lanes.heights.get((long, mate))
        return height * self.axes[long] if height else 0.0

    def level(self, sources: Mapping[str, Array]) -> None:
        """Fix the planes of these wheels, each through a point, and all planes that follow."""
        planes = self.spread(sources)
        self.planes.update(planes)
        self._settle(name for name in planes if name in self.lines)

    def line(self, name: str, point: Array) -> None:
        """Lay a wheel's axle through a point, unless it is laid already."""
        if name not in self.lines:
            axle = self.train.axles[name]
            for each in axle:
                self.lines[each] = point
                self.spatial_hashes[self.tiers[each][0]].cylinders.append(
                    self.cylinder(each, point)
                )
            self._settle(each for each in axle if each in self.planes)
            for each in axle:
                self.notify(each)

    def center_in(self, name: str, plane: Array) -> Array:
        """Return the point where a wheel's axle meets the plane through the point `plane`."""
        line, axis = self.lines[name], self.axes[name]
        return vector(line + ((plane - line) @ axis) * axis)

    def _settle(self, names: Iterable[str]) -> None:
        """Record the centres of wheels that now have both an axle line and a plane."""
        for name in list(names):
            self.centers[name] = self.center_in(name, self.planes[name])
            self.settled.cylinders.append(self.cylinder(name, self.centers[name]))
            if self.train.belted[name]:
                self.settled.cylinders += self.belt_cylinders(name, self.centers)
            self.notify(name)

    def belt_cylinders(self, name: str, centers: Mapping[str, Array]) -> Iterator[BoundingCylinder]:
        """Yield bounding cylinders for each belt round a pulley, if all its pulleys are placed."""
        for belt in self.train.design.belts.values():
            if name in belt.around and all(each in centers for each in belt.around):
                yield from span_cylinders(name, belt, self.forms, centers, self.axes[name])

    def is_clear(self, name: str, point: Array, normal: Array | None = None) -> bool:
        """Return whether an axle through the point keeps its wheels clear of their tiers."""
        for each in self.train.axles[name]:
            cylinder, mates = self.cylinder(each, point, normal), self.train.mates[each]
            tier = self.spatial_hashes[self.tiers[each][0]]
            for other in tier.near(cylinder):
                if other.name in mates or self.train.kind(other.name) == "internal":
                    continue
                if cylinder.overlaps(other) and self.may_share_plane(each, other.name):
                    return False
        return True

    def may_share_plane(self, a: str, b: str) -> bool:
        if a not in self.planes or b not in self.planes:
            return True
        apart = abs((self.planes[a] - self.planes[b]) @ self.axes[a])
        return bool(apart < (self.forms[a].width + self.forms[b].width) / 2)

    def angled_mates(self, name: str) -> list[str]:
        return self.train.mates_with(name, Axes.MEETING, Axes.SKEW)

    def apart(self, a: str, b: str) -> float:
        """Return the distance between two parallel axles."""
        return norm(across(self.lines[a] - self.lines[b], self.axes[a]))
