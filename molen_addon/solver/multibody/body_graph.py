"""The body graph: the rigid bodies, and the kinematic pairs that join them.

Every joint, slot, guide and axle becomes a pair of one of the classes in `pairs`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.arrays import PARALLEL, Array, norm
from ...model.design import Design
from ...model.keys import GROUND
from ...model.names import DerivedName
from .pairs import JOINT_PAIRS
from .pairs.base import KinematicPair
from .pairs.prismatic import PrismaticPair
from .pairs.revolute import RevolutePair
from .placed_wheels import Wheel

Shapes = Mapping[str, Mapping[str, Array]]  # body -> joint -> where that body holds it


@dataclass(frozen=True, eq=False)
class BodyGraph:
    """The bodies and their kinematic pairs.

    Each body has coordinates of its own. They all coincide once the mechanism is assembled.
    """

    design: Design
    pins: Mapping[str, KinematicPair]  # by joint
    guides: Mapping[str, KinematicPair]  # by sliding joint, sliding link or rack
    axles: Mapping[str, KinematicPair]  # by wheel that turns freely
    wheels: Mapping[str, Wheel]

    @cached_property
    def pairs(self) -> list[KinematicPair]:
        return [*self.guides.values(), *self.pins.values(), *self.axles.values()]

    @cached_property
    def bodies(self) -> dict[str, list[KinematicPair]]:
        found: dict[str, list[KinematicPair]] = {GROUND: []}
        for pair in self.pairs:
            for body in pair.points:
                found.setdefault(body, []).append(pair)
        return found

    @cached_property
    def _points(self) -> Array:
        held = [point for pair in self.pairs for point in pair.points.values()]
        return np.array([*held, *(wheel.center for wheel in self.wheels.values())])

    @cached_property
    def size(self) -> float:
        """The length that tolerances are fractions of."""
        return norm(np.ptp(self._points, axis=0)) or 1.0

    @cached_property
    def origin(self) -> Array:
        """Where positions are measured from, so that a far mechanism keeps its digits."""
        first: Array = self._points[0]
        return np.where(np.abs(first) > 16 * self.size, first, 0.0)

    @cached_property
    def noise(self) -> float:
        """How far rounding may have moved the points themselves, as a fraction of the size."""
        return 1e-15 * (1 + norm(self.origin) / self.size)

    def idle_spins(self) -> Iterator[tuple[list[str], Array]]:
        """Yield each rod that hangs on ball joints along one line: its bodies, and that direction.

        Such a rod, plain or telescoping, can spin about the line to no effect: an idle degree of
        freedom.
        """
        if not any(pair.swivels for pair in self.pairs):
            return
        seen = {GROUND}
        for name in (name for name in self.design.links if name not in seen):
            rod = [name]
            for body in rod:
                guides = (pair for pair in self.bodies[body] if pair.slides)
                rod += [other for pair in guides for other in pair.points if other not in rod]
            seen.update(rod)
            holds = [(pair, body) for body in rod for pair in self.bodies[body]]
            if GROUND in rod or any(h.turns and len(h.points) > 1 for h, _ in holds):
                continue
            points = np.array([pair.points[body] for pair, body in holds])
            slides = [self.size * pair.axis for pair, _ in holds if pair.slides]
            _, spread, directions = np.linalg.svd(np.vstack([points - points[0], *slides]))
            if spread[0] > 0 and spread[1:].sum() <= PARALLEL * spread[0]:
                yield rod, directions[0]


def slider(joint: str) -> str:
    """Return the name of the hidden sliding body that carries a pin in a slot."""
    return DerivedName(joint, "slider")


def build_body_graph(
    design: Design,
    shapes: Shapes,
    axes: Mapping[str, Array],
    directions: Mapping[str, Array],
    wheels: Mapping[str, Wheel],
) -> BodyGraph:
    """Make the pairs of a design. `axes` are the joints', and `directions` those of the slides."""
    pins: dict[str, KinematicPair] = {}
    guides, axles = {}, {}

    def guide(name: str, on: str, body: str, at: Array, direction: Array) -> None:
        guides[name] = PrismaticPair(name, {on: at, body: at}, direction)

    for name, joint in design.joints.items():
        holders = design.holders[name]
        if joint.slides is not None:
            holders += (slider(name),)
            guide(name, joint.slides.on, slider(name), shapes[slider(name)][name], directions[name])
        points = {body: shapes[body][name] for body in holders}
        pins[name] = JOINT_PAIRS[joint.type](name, points, axes[name])
    for name, link in design.links.items():
        if link.slides is not None:
            guide(name, link.slides.on, name, shapes[name][link.joints[0]], directions[name])
    for name, wheel in wheels.items():
        if wheel.body == name and wheel.slides:
            guide(name, wheel.carrier, name, wheel.center, wheel.axis)
        elif wheel.body == name:
            points = {wheel.carrier: wheel.center, name: wheel.center}
            axles[name] = RevolutePair(name, points, wheel.axis)
    return BodyGraph(design, pins, guides, axles, wheels)
