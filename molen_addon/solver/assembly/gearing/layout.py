"""Places all wheels, by taking the surest step that is open until none is left.

Each step is queued when something that it needs becomes known, so the work grows in proportion
to the number of wheels.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import IntEnum, auto

from ....geometry.arrays import Array, basis, norm, vector
from ....geometry.gears.form import Form
from ....model.keys import GROUND
from .angled import place_angled
from .axles import clear_axles
from .bodies import with_bodies
from .counts import leader
from .fitting import Fitting
from .lanes import clashes, lanes_for
from .parallel import face_rack, place_beside, place_between, placed_mates, two_circles
from .placement import GAP, Choices, Given, Placement, Z, across
from .spatial_hash import BoundingCylinder
from .train import Axes, groups

_PLATE = 0.25  # of a ring's radius: room for a carrier's plate between two planetary stages


class PlacementStep(IntEnum):
    """The kinds of step, the surest first."""

    FACE_RACK = auto()
    SLIDE = auto()  # an angled pair whose axles are both known
    BETWEEN = auto()
    TOWARD = auto()
    BESIDE = auto()
    ANGLED_TOWARD = auto()
    ANGLED = auto()
    UNASKED = auto()  # only its mate names the mesh
    EARLY = auto()  # it names a further mate, which has no place yet
    BELT = auto()
    STACK = auto()


def lay_out(fitting: Fitting, forms: Mapping[str, Form], given: Mapping[str, Given]) -> Placement:
    """Lay the wheels out; and again, with long pinions, if gears in one plane then overlap."""

    def attempt(fitting: Fitting, forms: Mapping[str, Form]) -> Placement:
        return clear_axles(lambda choices: _Layout(fitting, forms, given, choices).run())

    site, train = attempt(fitting, forms), fitting.train
    if not (lanes := lanes_for(site, clashes(site))).heights:
        return site
    fitting = Fitting(train, fitting.sizes, fitting.shaft_angles, lanes)
    forms = with_bodies(train, {**forms, **{name: fitting.form(name) for name in train.gears}})
    return min(site, attempt(fitting, forms), key=lambda each: len(clashes(each)))


class _Layout:
    def __init__(
        self,
        fitting: Fitting,
        forms: Mapping[str, Form],
        given: Mapping[str, Given],
        choices: Choices,
    ) -> None:
        self.train, self.given = fitting.train, given
        self.site = Placement(fitting, forms, given, self.notice, choices)
        self.steps: list[tuple[PlacementStep, tuple[float, ...], str, str]] = []
        self.used: set[str] = set()
        self.storeys = self._storeys()

    def _storeys(self) -> dict[str, tuple[float, ...]]:
        """The order of stacking: a tier follows those that it is mounted on, larger ones first."""
        tiers, forms = self.site.tiers, self.site.forms
        above: dict[str, list[str]] = {tier[0]: [] for tier in tiers.values()}
        waits = dict.fromkeys(above, 0)
        for child, parent in self.train.parent.items():
            if tiers[child] is not tiers[parent]:
                above[tiers[parent][0]].append(tiers[child][0])
                waits[tiers[child][0]] += 1
        order = [tier for tier, count in waits.items() if not count]
        storeys = dict.fromkeys(order, 0)
        for tier in order:
            for other in above[tier]:
                waits[other] -= 1
                if not waits[other]:
                    storeys[other] = storeys[tier] + 1
                    order.append(other)
        return {
            tier: (storeys.get(tier, len(above)), -max(forms[each].radius for each in tiers[tier]))
            for tier in above
        }

    def queue(
        self, step: PlacementStep, name: str, mate: str = "", order: tuple[float, ...] = ()
    ) -> None:
        heapq.heappush(self.steps, (step, order, name, mate))

    def notice(self, name: str) -> None:
        """Queue what has become possible now that a wheel has its line, or its centre."""
        site, train = self.site, self.train
        if name not in site.planes:
            tier = site.tiers[name][0]
            self.queue(PlacementStep.STACK, tier, order=self.storeys[tier])
        for mate in train.mates_with(name, Axes.PARALLEL):
            if mate not in site.lines:
                self.queue(self._parallel_step(mate), mate)
            elif "rack" in (train.kind(name), train.kind(mate)):
                self.queue(
                    PlacementStep.FACE_RACK,
                    *((name, mate) if train.kind(name) == "rack" else (mate, name)),
                )
        for mate in site.angled_mates(name):
            if mate in site.lines:
                self.queue(
                    PlacementStep.SLIDE,
                    *((name, mate) if mate in train.named[name] else (mate, name)),
                )
            elif name in site.centers:
                says = train.wheels[mate].toward is not None or self.given[mate].point is not None
                self.queue(
                    PlacementStep.ANGLED_TOWARD if says else PlacementStep.ANGLED, mate, name
                )
        for mate in train.belted[name]:
            if mate not in site.lines:
                order = self._waits(mate), train.wheels[mate].toward is None
                self.queue(PlacementStep.BELT, mate, name, order)

    def _waits(self, name: str) -> bool:
        """Whether a belt's count is to place it, but first needs its other pulleys placed."""
        counted = (belt.around for belt in self.train.design.belts.values() if belt.count)
        others = (each for around in counted if name in around for each in around if each != name)
        return any(each not in self.site.lines for each in others)

    def _parallel_step(self, name: str) -> PlacementStep:
        site, train = self.site, self.train
        if two_circles(site, placed_mates(site, name)):
            return PlacementStep.BETWEEN
        named = [
            mate
            for own in train.axles[name]
            for mate in train.mates_with(own, Axes.PARALLEL)
            if mate in train.named[own]
        ]
        if not all(mate in site.lines for mate in named):
            return PlacementStep.EARLY
        if not named:
            return PlacementStep.UNASKED
        return PlacementStep.BESIDE if train.wheels[name].toward is None else PlacementStep.TOWARD

    def take(self, step: PlacementStep, name: str, mate: str) -> None:
        site = self.site
        if step is PlacementStep.STACK:
            self.stack(site.tiers[name])
        elif step is PlacementStep.FACE_RACK:
            if name not in site.normals:
                face_rack(site, name, mate)
        elif step is PlacementStep.SLIDE:
            place_angled(site, name, mate)
        elif name in site.lines:
            return
        elif step in (PlacementStep.ANGLED, PlacementStep.ANGLED_TOWARD):
            place_angled(site, name, mate)
        elif step is PlacementStep.BELT:
            place_beside(site, name, leader(site, name, mate), self.used)
        elif circles := two_circles(site, meshes := placed_mates(site, name)):
            place_between(site, meshes, *circles)
        else:
            place_beside(site, *meshes[0], self.used)

    def stack(self, tier: list[str]) -> None:
        """Move wheels that share a plane along their axles, to where they are all clear."""
        site = self.site
        if tier[0] in site.planes:
            return
        members = [name for name in tier if name in site.lines]
        mounted = [name for name in members if self.train.parent.get(name) in site.centers]
        anchored = [name for name in members if self.given[name].point is not None]
        first = (anchored or mounted or members)[0]
        start = self.given[first].point
        if start is None:
            start = site.centers.get(self.train.parent.get(first, ""), site.lines[first])
        up, planes = self._upward(members), site.spread({first: start})
        up = -up if tier[0] in site.choices.lowered else up
        blocks = []
        for room in self._rooms({name: site.center_in(name, planes[name]) for name in members}):
            name, sense = room.name, 1 if room.axis @ up > 0 else -1
            for other in site.settled.near(room):
                if other.name not in self.train.mates[name] and (heights := room.blocked_by(other)):
                    gap = self._gap(name, other.name)
                    ends = heights[0] - room.high - gap, heights[1] - room.low + gap
                    blocks.append(sorted(sense * end for end in ends))
        lift = 0.0
        for low, high in sorted(blocks):
            if low + 1e-9 * (high - low) < lift < high:
                lift = high
        site.level({first: start + lift * up})

    def _rooms(self, centers: Mapping[str, Array]) -> Iterator[BoundingCylinder]:
        """What wheels at these centres would take up, with their belts."""
        site, placed = self.site, {}
        for name, center in centers.items():
            room, placed[name] = site.room(name, center), center
            if self.train.kind(name) == "worm":  # its wheel will need room along the shaft too
                length = max([room.high, *(site.forms[m].radius for m in self.train.mates[name])])
                room = replace(room, low=-length, high=length)
            yield room
            if self.train.belted[name]:
                yield from site.belt_rooms(name, placed)

    def _gap(self, a: str, b: str) -> float:
        """A ring that turns with the carrier of the next stage needs that carrier between them."""
        train, forms = self.train, self.site.forms
        for ring, other in ((a, b), (b, a)):
            body = train.mounts[ring].body
            carriers = (train.mounts[each].carrier for each in self.site.tiers[other])
            if train.kind(ring) == "internal" and body not in (GROUND, ring) and body in carriers:
                return _PLATE * forms[ring].radius
        return GAP * min(forms[a].width, forms[b].width)

    def _upward(self, members: list[str]) -> Array:
        """The way to stack: the side of an apex stays free for the mate."""
        site, train = self.site, self.train
        for name in members:
            # A differential's side gear faces away from its cage, to leave its spiders room.
            cages = (train.mounts[mate].carrier for mate in train.mates_with(name, Axes.MEETING))
            if any(cage in train.axles[name] for cage in cages):
                return vector((site.faces(name) or 1) * site.axes[name])
        for name in members:
            for other in self.train.axles[name]:
                if other in site.centers and other in site.facing:
                    return vector(-site.facing[other] * site.axes[other])
        for name in members:
            if self.train.mates_with(name, Axes.MEETING):
                return vector((site.faces(name) or 1) * site.axes[name])
        return site.axes[members[0]]

    def work(self) -> None:
        while self.steps:
            step, _, name, mate = heapq.heappop(self.steps)
            self.take(step, name, mate)

    def run(self) -> Placement:
        site, train, given = self.site, self.train, self.given
        site.aim({name: axis for name in train.names if (axis := given[name].axis) is not None})
        anchored = [name for name in train.names if given[name].point is not None]
        families = groups(train.names, lambda name: train.shaft[name] + train.level_with(name))
        angled = {families[name][0] for name in train.names if site.angled_mates(name)}
        for name in anchored:
            if name not in site.axes and families[name][0] not in angled:
                site.aim({name: Z})
        self.work()
        for name in sorted(anchored, key=self._misfit_upright):
            if name not in site.axes:
                site.aim({name: Z})
                self.work()
        edge, measured = None, 0
        for name in sorted(train.wheels, key=self._is_no_start):
            if name in site.lines:
                continue
            # A train that nothing places stands at the origin, or else beside the others.
            for room in site.settled.rooms[measured:]:
                right = float(room.center[0]) + room.radius + norm(room.arm)
                edge = right if edge is None else max(edge, right)
            measured = len(site.settled.rooms)
            if name not in site.axes:
                site.aim({name: Z})
            radius = max(site.forms[each].radius for each in train.axles[name])
            start = vector([0 if edge is None else edge + 1.5 * radius, 0, 0])
            site.level({name: start})
            site.line(name, start)
            self.work()
        for name in train.names:
            if train.kind(name) == "rack":
                site.normals.setdefault(name, basis(site.axes[name])[:, 1])
        return site

    def _misfit_upright(self, name: str) -> tuple[bool, float]:
        """How ill +Z would suit a gear as its axis: its angled mates stand round its rim."""
        mates, own = self.site.angled_mates(name), self.given[name].point
        misses = (
            abs(norm(across(point - own, Z)) - self.site.forms[name].pitch_radius)
            for mate in mates
            if own is not None and (point := self.given[mate].point) is not None
        )
        return bool(mates), min(misses, default=0.0)

    def _is_no_start(self, name: str) -> bool:
        return self.train.kind(name) == "rack" or bool(self.train.mounts[name].copies)
