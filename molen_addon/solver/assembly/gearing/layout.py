"""Places all wheels by constraint propagation: takes the surest open step until none is left.

A step places one wheel from what is known of its mates. It enters a priority queue when something
that it needs becomes known, so the work grows in proportion to the number of wheels.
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

    FACE_RACK = auto()  # turn a placed rack to face its placed pinion
    SLIDE = auto()  # an angled pair whose axles are both known
    BETWEEN = auto()  # a gear between two placed mates
    TOWARD = auto()  # a gear beside one mate, in its declared direction
    BESIDE = auto()  # the same, in any free direction
    ANGLED_TOWARD = auto()  # a gear at an angle to its mate, with a declared direction or point
    ANGLED = auto()  # the same, on any free side
    UNASKED = auto()  # only its mate names the mesh
    EARLY = auto()  # it names a further mate, which has no place yet
    BELT = auto()  # a pulley, from its neighbour on the belt
    STACK = auto()  # move a tier along its axles to a free height


def lay_out(fitting: Fitting, forms: Mapping[str, Form], given: Mapping[str, Given]) -> Placement:
    """Lay the wheels out; and again, with long pinions, if gears in one plane then overlap."""

    def attempt(fitting: Fitting, forms: Mapping[str, Form]) -> Placement:
        return clear_axles(lambda choices: _Layout(fitting, forms, given, choices).run())

    placement, train = attempt(fitting, forms), fitting.train
    if not (lanes := lanes_for(placement, clashes(placement))).heights:
        return placement
    fitting = Fitting(train, fitting.sizes, fitting.shaft_angles, lanes)
    forms = with_bodies(train, {**forms, **{name: fitting.form(name) for name in train.gears}})
    return min(placement, attempt(fitting, forms), key=lambda each: len(clashes(each)))


class _Layout:
    """One run of the layout, for one set of `Choices`. `run` returns the finished `Placement`."""

    def __init__(
        self,
        fitting: Fitting,
        forms: Mapping[str, Form],
        given: Mapping[str, Given],
        choices: Choices,
    ) -> None:
        self.train, self.given = fitting.train, given
        self.placement = Placement(fitting, forms, given, self.notice, choices)
        self.steps: list[tuple[PlacementStep, tuple[float, ...], str, str]] = []
        self.used: set[str] = set()
        self.storeys = self._storeys()

    def _storeys(self) -> dict[str, tuple[float, ...]]:
        """Return a sort key for stacking each tier: after those it is mounted on, larger first."""
        tiers, forms = self.placement.tiers, self.placement.forms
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
        """Queue the steps that are possible now that a wheel has its axle line, or its centre."""
        placement, train = self.placement, self.train
        if name not in placement.planes:
            tier = placement.tiers[name][0]
            self.queue(PlacementStep.STACK, tier, order=self.storeys[tier])
        for mate in train.mates_with(name, Axes.PARALLEL):
            if mate not in placement.lines:
                self.queue(self._parallel_step(mate), mate)
            elif "rack" in (train.kind(name), train.kind(mate)):
                self.queue(
                    PlacementStep.FACE_RACK,
                    *((name, mate) if train.kind(name) == "rack" else (mate, name)),
                )
        for mate in placement.angled_mates(name):
            if mate in placement.lines:
                self.queue(
                    PlacementStep.SLIDE,
                    *((name, mate) if mate in train.named[name] else (mate, name)),
                )
            elif name in placement.centers:
                says = train.wheels[mate].toward is not None or self.given[mate].point is not None
                self.queue(
                    PlacementStep.ANGLED_TOWARD if says else PlacementStep.ANGLED, mate, name
                )
        for mate in train.belted[name]:
            if mate not in placement.lines:
                order = self._waits(mate), train.wheels[mate].toward is None
                self.queue(PlacementStep.BELT, mate, name, order)

    def _waits(self, name: str) -> bool:
        """Return whether a pulley must wait for the others, since its belt's count places it."""
        counted = (belt.around for belt in self.train.design.belts.values() if belt.count)
        others = (each for around in counted if name in around for each in around if each != name)
        return any(each not in self.placement.lines for each in others)

    def _parallel_step(self, name: str) -> PlacementStep:
        placement, train = self.placement, self.train
        if two_circles(placement, placed_mates(placement, name)):
            return PlacementStep.BETWEEN
        named = [
            mate
            for own in train.axles[name]
            for mate in train.mates_with(own, Axes.PARALLEL)
            if mate in train.named[own]
        ]
        if not all(mate in placement.lines for mate in named):
            return PlacementStep.EARLY
        if not named:
            return PlacementStep.UNASKED
        return PlacementStep.BESIDE if train.wheels[name].toward is None else PlacementStep.TOWARD

    def take(self, step: PlacementStep, name: str, mate: str) -> None:
        placement = self.placement
        if step is PlacementStep.STACK:
            self.stack(placement.tiers[name])
        elif step is PlacementStep.FACE_RACK:
            if name not in placement.normals:
                face_rack(placement, name, mate)
        elif step is PlacementStep.SLIDE:
            place_angled(placement, name, mate)
        elif name in placement.lines:
            return
        elif step in (PlacementStep.ANGLED, PlacementStep.ANGLED_TOWARD):
            place_angled(placement, name, mate)
        elif step is PlacementStep.BELT:
            place_beside(placement, name, leader(placement, name, mate), self.used)
        elif circles := two_circles(placement, meshes := placed_mates(placement, name)):
            place_between(placement, meshes, *circles)
        else:
            place_beside(placement, *meshes[0], self.used)

    def stack(self, tier: list[str]) -> None:
        """Move wheels that share a plane along their axles, to where they are all clear."""
        placement = self.placement
        if tier[0] in placement.planes:
            return
        members = [name for name in tier if name in placement.lines]
        mounted = [name for name in members if self.train.parent.get(name) in placement.centers]
        positioned = [name for name in members if self.given[name].point is not None]
        first = (positioned or mounted or members)[0]
        start = self.given[first].point
        if start is None:
            start = placement.centers.get(self.train.parent.get(first, ""), placement.lines[first])
        up, planes = self._upward(members), placement.spread({first: start})
        up = -up if tier[0] in placement.choices.lowered else up
        blocks = []
        for cylinder in self._cylinders(
            {name: placement.center_in(name, planes[name]) for name in members}
        ):
            name, sense = cylinder.name, 1 if cylinder.axis @ up > 0 else -1
            for other in placement.settled.near(cylinder):
                if other.name not in self.train.mates[name] and (
                    heights := cylinder.blocked_by(other)
                ):
                    gap = self._gap(name, other.name)
                    ends = heights[0] - cylinder.high - gap, heights[1] - cylinder.low + gap
                    blocks.append(sorted(sense * end for end in ends))
        lift = 0.0
        for low, high in sorted(blocks):
            if low + 1e-9 * (high - low) < lift < high:
                lift = high
        placement.level({first: start + lift * up})

    def _cylinders(self, centers: Mapping[str, Array]) -> Iterator[BoundingCylinder]:
        """Yield the bounding cylinders of wheels at these centres, and of their belts."""
        placement, placed = self.placement, {}
        for name, center in centers.items():
            cylinder, placed[name] = placement.cylinder(name, center), center
            if self.train.kind(name) == "worm":  # its wheel will need room along the shaft too
                length = max(
                    [cylinder.high, *(placement.forms[m].radius for m in self.train.mates[name])]
                )
                cylinder = replace(cylinder, low=-length, high=length)
            yield cylinder
            if self.train.belted[name]:
                yield from placement.belt_cylinders(name, placed)

    def _gap(self, a: str, b: str) -> float:
        """Return the axial gap to leave between two stacked wheels.

        A ring that turns with the carrier of the next planetary stage needs room for that carrier.
        """
        train, forms = self.train, self.placement.forms
        for ring, other in ((a, b), (b, a)):
            body = train.mounts[ring].body
            carriers = (train.mounts[each].carrier for each in self.placement.tiers[other])
            if train.kind(ring) == "internal" and body not in (GROUND, ring) and body in carriers:
                return _PLATE * forms[ring].radius
        return GAP * min(forms[a].width, forms[b].width)

    def _upward(self, members: list[str]) -> Array:
        """Return the direction in which to stack a tier. A bevel's apex side stays free."""
        placement, train = self.placement, self.train
        for name in members:
            # A differential's side gear faces away from its cage, to leave its spiders room.
            cages = (train.mounts[mate].carrier for mate in train.mates_with(name, Axes.MEETING))
            if any(cage in train.axles[name] for cage in cages):
                return vector((placement.faces(name) or 1) * placement.axes[name])
        for name in members:
            for other in self.train.axles[name]:
                if other in placement.centers and other in placement.facing:
                    return vector(-placement.facing[other] * placement.axes[other])
        for name in members:
            if self.train.mates_with(name, Axes.MEETING):
                return vector((placement.faces(name) or 1) * placement.axes[name])
        return placement.axes[members[0]]

    def work(self) -> None:
        while self.steps:
            step, _, name, mate = heapq.heappop(self.steps)
            self.take(step, name, mate)

    def run(self) -> Placement:
        placement, train, given = self.placement, self.train, self.given
        placement.aim(
            {name: axis for name in train.names if (axis := given[name].axis) is not None}
        )
        positioned = [name for name in train.names if given[name].point is not None]
        trains = groups(train.names, lambda name: train.shaft[name] + train.level_with(name))
        angled = {trains[name][0] for name in train.names if placement.angled_mates(name)}
        for name in positioned:
            if name not in placement.axes and trains[name][0] not in angled:
                placement.aim({name: Z})
        self.work()
        for name in sorted(positioned, key=self._misfit_upright):
            if name not in placement.axes:
                placement.aim({name: Z})
                self.work()
        edge, measured = None, 0
        for name in sorted(train.wheels, key=self._is_no_start):
            if name in placement.lines:
                continue
            # A train that nothing places stands at the origin, or else beside the others.
            for cylinder in placement.settled.cylinders[measured:]:
                right = float(cylinder.center[0]) + cylinder.radius + norm(cylinder.arm)
                edge = right if edge is None else max(edge, right)
            measured = len(placement.settled.cylinders)
            if name not in placement.axes:
                placement.aim({name: Z})
            radius = max(placement.forms[each].radius for each in train.axles[name])
            start = vector([0 if edge is None else edge + 1.5 * radius, 0, 0])
            placement.level({name: start})
            placement.line(name, start)
            self.work()
        for name in train.names:
            if train.kind(name) == "rack":
                placement.normals.setdefault(name, basis(placement.axes[name])[:, 1])
        return placement

    def _misfit_upright(self, name: str) -> tuple[bool, float]:
        """Rank how badly +Z would suit a gear as its axis: angled mates should be at its rim."""
        mates, own = self.placement.angled_mates(name), self.given[name].point
        misses = (
            abs(norm(across(point - own, Z)) - self.placement.forms[name].pitch_radius)
            for mate in mates
            if own is not None and (point := self.given[mate].point) is not None
        )
        return bool(mates), min(misses, default=0.0)

    def _is_no_start(self, name: str) -> bool:
        """Return whether a wheel is a poor one to start a train from: a rack, or a planet."""
        return self.train.kind(name) == "rack" or bool(self.train.mounts[name].copies)
