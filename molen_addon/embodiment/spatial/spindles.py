"""Pins and axles outside the stack, and the wheels that lie on them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...geometry.arrays import Array, cross, norm, parallel
from ...geometry.forms import Step
from ...model.keys import GROUND
from ...model.names import DerivedName, is_derived
from ..clearance import CollisionShape
from ..planar.footprints import is_rim, ring_of
from ..planar.plane import Plane
from ..proportions import FIT, Proportions


@dataclass(eq=False)
class Spindle:
    """A pin or axle outside the stack, before it is made into a piece."""

    name: str
    body: str
    at: Array
    axis: Array
    stations: list[Step]  # what it passes through, along the axis from `at`; radius 0 for no hole
    reach: float  # its radius between them
    carrier: str | None  # the body that must hold it, unless a link does
    bearings: int = 1  # how many bearings it should have, where there is room
    wheels: list[str] = field(default_factory=list)

    def end(self, sense: int) -> float:
        """Where along it the last station ends: 1 for the upper end, -1 for the lower."""
        return sense * max(sense * place for station in self.stations for place in station[:2])


def add_wheel_spindles(
    plane: Plane,
    proportions: Proportions,
    colliders: Sequence[CollisionShape],
    spindles: list[Spindle],
    framed: frozenset[str],
) -> None:
    """Put each wheel outside the stack on the spindle that it lies on, or on a new one."""
    wheels = plane.assembly.gearing.wheels
    for each in spindles:
        if not framed.isdisjoint(plane.assembly.design.holders.get(each.name, ())):
            each.carrier = None
    for collider in colliders:
        wheel, ring = wheels.get(collider.piece.name), ring_of(collider)
        if wheel is None or ring is None or wheel.name in plane.wheels or wheel.body in framed:
            continue
        if is_rim(plane, collider):
            continue
        bore = ring[0] / FIT
        on_line = (s for s in spindles if _shares(plane, proportions, s, wheel.name))
        if (spindle := next(on_line, None)) is None:
            carrier, reach = wheel.carrier, bore or proportions.collar
            spindle = Spindle(
                DerivedName(wheel.name, "axle"),
                carrier,
                wheel.center,
                wheel.axis,
                [],
                reach,
                carrier,
            )
            spindles.append(spindle)
        places = (collider.corners - spindle.at) @ spindle.axis
        spindle.stations.append((float(places.min()), float(places.max()), bore))
        spindle.wheels.append(wheel.name)
        spindle.bearings = 2 if wheel.carrier == GROUND else 1
        if is_derived(spindle.name) and bore:
            spindle.reach = min(spindle.reach, bore)


def _shares(plane: Plane, proportions: Proportions, spindle: Spindle, name: str) -> bool:
    """Return whether the named wheel belongs on an existing spindle."""
    wheels, design = plane.assembly.gearing.wheels, plane.assembly.design
    wheel = wheels[name]
    if not parallel(spindle.axis, wheel.axis):
        return False
    if norm(cross(wheel.center - spindle.at, spindle.axis)) > 0.02 * proportions.radius:
        return False
    if any(wheels[other].body == wheel.body for other in spindle.wheels):
        return True
    if spindle.name in design.joints:
        return not {wheel.body, wheel.carrier}.isdisjoint(design.holders[spindle.name])
    # Planets that face each other across their carrier's own shaft have an axle each.
    return bool(spindle.wheels) and spindle.carrier == wheel.carrier == GROUND
