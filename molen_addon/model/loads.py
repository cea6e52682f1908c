"""Masses and loads, as declared. Lengths are in the file's units, and all else in SI."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from .keys import GROUND, Entry, Precondition, key
from .values import Number, Point, Position

_MOVES = Precondition(
    lambda design, name, _: design.body_of(name) != GROUND, "it is fixed to the ground"
)
_TURNS = Precondition(
    lambda design, name, _: design.may_turn(name), "it never turns, so only its mass counts"
)
_HAS_ANGLE = Precondition(
    lambda design, name, _: design.guide_of(name) is None,
    "a part that slides takes a `force`; put the torque on a part that turns",
    refused=True,
)


@dataclass(frozen=True)
class Massive(Entry):
    """The keys that give a part its mass."""

    mass: float | None = key(Number("kg", least=0), "Its mass.", requires=(_MOVES,))
    inertia: float | None = key(
        Number("kg m^2", least=0),
        "About its axis, through its centre of mass.",
        requires=(_MOVES, _TURNS),
    )
    center_of_mass: Point | None = key(
        Position(), "A position as drawn.", requires=(_MOVES, _TURNS)
    )
    density: float | None = key(
        Number("kg/m^3", positive=True),
        "Take its mass from its solid.",
        excludes=("mass",),
        requires=(_MOVES,),
    )

    @property
    def has_mass(self) -> bool:
        return (self.mass, self.inertia, self.density) != (None, None, None)

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.center_of_mass is not None and self.mass is None and self.density is None:
            yield "center_of_mass", "give the part a `mass` or a `density` too"


@dataclass(frozen=True)
class Load(Entry):
    force: Point | None = key(
        Position(),
        "On a joint or a part that slides: newtons, in a fixed direction.",
        requires=(_MOVES,),
    )
    torque: float | None = key(
        Number("N m"), "On a part, about its axis.", requires=(_HAS_ANGLE, _MOVES)
    )

    def faults(self) -> Iterator[tuple[str, str]]:
        if (self.force is None) == (self.torque is None):
            yield "", "give a `force` for a joint, or a `torque` for a part"
