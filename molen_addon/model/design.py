"""A whole mechanism, as declared."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .keys import GROUND, Entry, Precondition, Section, Table, Variants, key, keys_of, section
from .parts.cams import Cam
from .parts.genevas import GENEVAS
from .parts.linkage import Joint, Link
from .parts.loads import Load
from .parts.shapes import SHAPES, Shape
from .parts.wheels import Belt, Gear, Mounted, Pulley
from .values import LENGTH, Choice, Number, Point, Position, Rate, Text, Whole

FORMAT = 1
METRES = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254}

# A motion or a kind of constraint declares its keys beside its mathematics, and registers here.
DRIVERS = Variants("motion", default="constant")
TARGETS = Variants("motion", default="point")
CONSTRAINTS = Variants("kind")

_HAS_MASS = Precondition(
    lambda design, *_: (
        any(p.has_mass for p in (*design.links.values(), *design.wheels.values()))
        or any(motion.implied_gravity for motion in design.drivers.values())
    ),
    "no part has a `mass` or a `density`",
)
_HAS_TARGETS = Precondition(
    lambda design, *_: design.targets,
    "there are no [targets], so only `inverse` in Python would use it",
)


@dataclass(frozen=True)
class Run(Entry):
    """The [run] table: the duration, the sample rate and gravity."""

    duration: float | None = key(
        Rate("s", least=0), "Default: the whole motion, to its end or for its period.", first=10
    )
    rate: float | None = key(
        Rate("Hz", positive=True),
        "Samples a second. Default: 1000, or as the motion needs.",
        first=1000,
    )
    gravity: Point | None = key(
        Position(), "In m/s^2, for parts that have mass, and pendulums.", requires=(_HAS_MASS,)
    )


@dataclass(frozen=True)
class Ik(Entry):
    """The [ik] table: the settings of inverse kinematics."""

    max_iterations: int = key(Whole(least=1, most=1e6), "The most steps for one pose.", 100)
    tolerance: float | None = key(LENGTH, "How near counts as there. Default: 1e-9 of the size.")
    damping: float | None = key(
        Number("length", least=0), "Shortens steps near flat poses. Default: follows the error."
    )
    epsilon: float | None = key(
        Number("rad", positive=True, most=1), "The step of a Jacobian by finite differences."
    )


@dataclass(frozen=True)
class Design(Entry):
    """A whole mechanism file: its settings, and its sections of named entries."""

    format: int = key(Whole(least=1), "The version of the file format.", FORMAT)
    name: str = key(Text(), "A title.", "")
    description: str = key(Text(), "What the mechanism is, in a line.", "")
    units: str = key(Choice(tuple(METRES)), "The unit of length.", "mm")
    up: str = key(Choice(("y", "z")), "The axis that points up in Blender.", "z")
    joints: Mapping[str, Joint] = section(Table(Joint), "Named points.")
    links: Mapping[str, Link] = section(Table(Link), "Rigid bodies.")
    gears: Mapping[str, Gear] = section(Table(Gear), "Toothed parts.")
    pulleys: Mapping[str, Pulley] = section(Table(Pulley), "Wheels for belts.")
    belts: Mapping[str, Belt] = section(Table(Belt), "Loops round pulleys.")
    cams: Mapping[str, Cam] = section(Table(Cam), "Discs that lift followers.")
    genevas: Mapping[str, Mounted] = section(GENEVAS, "Cranks, and the wheels that they step.")
    shapes: Mapping[str, Shape] = section(SHAPES, "What shows, but does no work.")
    constraints: Mapping[str, Any] = section(CONSTRAINTS, "Equations of kinds that you define.")
    drivers: Mapping[str, Any] = section(DRIVERS, "What moves it.", declares=False)
    targets: Mapping[str, Any] = section(TARGETS, "Where joints are steered.", declares=False)
    loads: Mapping[str, Load] = section(Table(Load), "Forces and torques.", declares=False)
    ik: Ik = key(Table(Ik), "How inverse kinematics iterates.", Ik(), requires=(_HAS_TARGETS,))
    run: Run = key(Table(Run), "The time axis.", Run())

    @property
    def metres(self) -> float:
        """The length of the file's unit, in metres."""
        return METRES[self.units]

    @property
    def is_loaded(self) -> bool:
        """Whether it has masses or loads, and so torques and forces to compute."""
        parts = (*self.links.values(), *self.wheels.values())
        return bool(self.loads) or any(part.has_mass for part in parts)

    def entries(self) -> Iterator[tuple[str, Section, str, Any]]:
        """Yield every named entry as (section title, section type, name, entry)."""
        for title, declared in keys_of(Design).items():
            if isinstance(declared.type, Section):
                for name, entry in getattr(self, declared.attribute).items():
                    yield title, declared.type, name, entry

    @cached_property
    def sections(self) -> dict[str, str]:
        """The section that declares each name."""
        return {GROUND: GROUND} | {
            each: title
            for title, kind, name, entry in self.entries()
            if kind.declares
            for each in (name, *entry.further_names(name))
        }

    @cached_property
    def wheels(self) -> dict[str, Mounted]:
        """Everything that is mounted on an axle, whichever section declares it."""
        return {name: entry for *_, name, entry in self.entries() if isinstance(entry, Mounted)}

    @cached_property
    def holders(self) -> dict[str, tuple[str, ...]]:
        """For each joint: the ground if it holds it, then the links that do, in file order."""
        found = {name: [GROUND] if joint.ground else [] for name, joint in self.joints.items()}
        for name, link in self.links.items():
            for joint in link.joints:
                found.setdefault(joint, []).append(name)
        return {name: tuple(holders) for name, holders in found.items()}

    @cached_property
    def mates(self) -> dict[str, list[Gear]]:
        """The gears that each gear meshes with, whichever of the two says so."""
        found: dict[str, list[Gear]] = {name: [] for name in self.gears}
        for name, gear in self.gears.items():
            for mate in (self._originals.get(each, each) for each in gear.meshes):
                found[name].append(self.gears[mate])
                found[mate].append(gear)
        return found

    @cached_property
    def engaged(self) -> set[str]:
        """The wheels that work with another: through a mesh or a belt, or as a Geneva drive."""
        found = {name for name, mates in self.mates.items() if mates}
        found.update(name for belt in self.belts.values() for name in belt.around)
        for name, wheel in self.wheels.items():
            if partners := wheel.partners(self.metres):
                found.update([name, *partners])
        return found

    @cached_property
    def _originals(self) -> dict[str, str]:
        """The gear that declares each copy."""
        return {
            each: name for name, gear in self.gears.items() for each in gear.further_names(name)
        }

    @cached_property
    def axle_joints(self) -> set[str]:
        """The joints whose axis a wheel or a shape may be mounted on."""
        mounted: list[Mounted | Shape] = [*self.wheels.values(), *self.shapes.values()]
        links = (self.links.get(each.coaxial or each.on or "") for each in mounted)
        return {
            *(wheel.joint for wheel in self.wheels.values() if wheel.joint),
            *(joint for link in links if link for joint in link.joints),
        }

    def body_of(self, name: str) -> str:
        """The ground, link or free wheel that a part is fixed to; the ground for a joint on it."""
        if name in self.joints and self.joints[name].ground:
            return GROUND
        seen, name = set(), self._originals.get(name, name)
        while name in self.wheels and (on := self.wheels[name].on) and name not in seen:
            seen.add(name)
            name = on
        return name

    def guide_of(self, name: str) -> str | None:
        """The part that a rack or a sliding link slides on; None for any other part."""
        if name in self.gears and self.gears[name].kind == "rack":
            rack = self.gears[name]
            return rack.on or rack.carrier or (*self.holders.get(rack.joint or "", ()), GROUND)[0]
        slide = self.links[name].slides if name in self.links else None
        return slide.on if slide else None

    def may_turn(self, name: str) -> bool:
        """False for a part that the ground holds, or guides through slides alone."""
        seen, name = set(), self.body_of(name)
        while (guide := self.guide_of(name)) and name not in seen:
            seen.add(name)
            name = self.body_of(guide)
        return name != GROUND

    def first_holders(self, name: str) -> tuple[str, ...]:
        """The first two parts at a joint: its holders, then the wheels that turn freely on it."""
        if len(self.holders[name]) > 1:
            return self.holders[name][:2]
        wheels = (
            wheel_name
            for wheel_name, wheel in self.wheels.items()
            if wheel.joint == name and wheel.on is None
        )
        return (*self.holders[name], *wheels)[:2]

    def between(self, name: str) -> tuple[str, ...]:
        """The two parts that a joint's angle is measured between; none if it has no angle."""
        joint = self.joints[name]
        if joint.slides is not None or not joint.is_hinge:
            return ()
        parts = joint.between or self.first_holders(name)
        return parts if len(parts) == 2 else ()
