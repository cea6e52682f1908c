"""Masses and loads, as declared. Lengths are in the file's units, and all else in SI."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..keys import GROUND, Entry, Precondition, key
from ..values import Either, ListOf, Number, Point, Position, items_of

INERTIA = "kg m^2"
_ROUNDING = 1e-3  # of the greatest principal moment: typed values have about four digits

_MOVES = Precondition(
    lambda design, name, _: design.body_of(name) != GROUND, "it is fixed to the ground"
)
_TURNS = Precondition(
    lambda design, name, _: design.may_turn(name), "it never turns, so only its mass counts"
)


class Tensor(ListOf):
    """An inertia tensor: three rows of three numbers, or just the three of its diagonal."""

    def __init__(self) -> None:
        super().__init__(ListOf(Number(INERTIA), 3, 3), 3, 3)

    def read(self, raw: object) -> tuple[Point, ...]:
        if not any(map(items_of, items := self.items(raw))):
            raw = np.diag(self.item.read(items))
        return super().read(raw)


def _tensor_fault(rows: tuple[Point, ...]) -> str | None:
    """Return why no real body has this inertia tensor, or None if one can."""
    tensor = np.array(rows)
    skew = np.abs(tensor - tensor.T)
    if skew.max() > 1e-9 * np.abs(tensor).max():
        i, j = divmod(int(skew.argmax()), 3)
        return (
            f"a tensor is symmetric, but row {i + 1}, column {j + 1} has {tensor[i, j]:g}, and"
            f" row {j + 1}, column {i + 1} has {tensor[j, i]:g}"
        )
    least, middle, greatest = np.linalg.eigvalsh(tensor).tolist()
    if least + middle < greatest - _ROUNDING * abs(greatest):
        return (
            f"no body has the principal moments {least:.4g}, {middle:.4g} and {greatest:.4g}; none"
            " can be negative, or exceed the sum of the other two"
        )
    return None


@dataclass(frozen=True)
class Massive(Entry):
    """The keys that give a part its mass."""

    mass: float | None = key(
        Number("kg", least=0), "Its mass, spread over its body.", requires=(_MOVES,)
    )
    inertia: float | tuple[Point, ...] | None = key(
        Either(Number(INERTIA, least=0), Tensor(), "a number of at least 0, or a 3 by 3 tensor"),
        "Through its centre of mass: a number about its axis, or a tensor in X, Y and Z as drawn.",
        requires=(_MOVES, _TURNS),
    )
    center_of_mass: Point | None = key(
        Position(),
        "A position as drawn. With a `mass` and no `inertia`, the part is a point there.",
        requires=(_MOVES, _TURNS),
    )
    density: float | None = key(
        Number("kg/m^3", positive=True),
        "Take its mass from the volume of its body.",
        excludes=("mass",),
        requires=(_MOVES,),
    )

    @property
    def has_mass(self) -> bool:
        return (self.mass, self.inertia, self.density) != (None, None, None)

    @property
    def is_point_mass(self) -> bool:
        return self.center_of_mass is not None and (self.inertia, self.density) == (None, None)

    @property
    def is_mass_spread(self) -> bool:
        """Whether it has a `mass` alone, and so takes its inertia from its body."""
        return bool(self.mass) and (self.inertia, self.center_of_mass) == (None, None)

    def faults(self) -> Iterator[tuple[str, str]]:
        if isinstance(self.inertia, tuple) and (fault := _tensor_fault(self.inertia)):
            yield "inertia", fault
        if self.center_of_mass is not None and self.mass is None and self.density is None:
            yield "center_of_mass", "give the part a `mass` or a `density` too"


@dataclass(frozen=True)
class Load(Entry):
    """An entry of [loads]: a constant external force or torque."""

    force: Point | None = key(
        Position(),
        "On a joint or a part that slides: newtons, in a fixed direction.",
        requires=(_MOVES,),
    )
    torque: float | None = key(Number("N m"), "On a part, about its axis.", requires=(_MOVES,))

    def faults(self) -> Iterator[tuple[str, str]]:
        if (self.force is None) == (self.torque is None):
            yield "", "give a `force` for a joint, or a `torque` for a part"
