"""The public interface for a user's own constraints: `Constraint`, and the `Pose` that it reads."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from ....geometry.arrays import vector
from ....model.design import CONSTRAINTS
from ....model.errors import InputError, suggestion
from ....model.keys import GROUND, Entry
from ...autodiff import algebra
from ...autodiff.expr import Value
from ..kinematic_tree import KinematicTree
from ..quantities import Quantity


class Pose:
    """The mechanism at any instant, as traced values: lengths in the file's units, and radians."""

    def __init__(self, tree: KinematicTree, quantities: Mapping[str, Quantity]) -> None:
        self._tree = tree
        self._quantities = quantities
        self._used: list[str] = []

    def position(self, joint: str) -> Sequence[Value]:
        """A joint's x, y and z."""
        self._use(joint, "joint", list(self._tree.body_graph.pins))
        return algebra.plus(self._tree.joint(joint), self._tree.body_graph.origin.tolist())

    def point(self, part: str, at: Sequence[float]) -> Sequence[Value]:
        """x, y and z of the part's point that is `at` in the assembled pose."""
        position = self._tree.point(self._body(part), vector([*at, 0][:3]))
        return algebra.plus(position, self._tree.body_graph.origin.tolist())

    def direction(self, part: str, along: Sequence[float]) -> Sequence[Value]:
        """The part's vector that is `along` in the assembled pose."""
        return self._tree.direction(self._body(part), vector([*along, 0][:3]))

    def angle(self, name: str) -> Value:
        """The column NAME.angle, in radians."""
        quantity = self._quantity(name, "angle")
        return math.radians(quantity.zero) + quantity.move

    def travel(self, name: str) -> Value:
        """The column NAME.travel."""
        return self._quantity(name, "travel").move

    def _quantity(self, name: str, kind: str) -> Quantity:
        known = [each for each, quantity in self._quantities.items() if quantity.kind == kind]
        self._use(name, f"{kind} of", known)
        return self._quantities[name]

    def _body(self, part: str) -> str:
        wheels = self._tree.body_graph.wheels
        self._use(part, "part", [GROUND, *self._tree.body_graph.design.links, *wheels])
        return wheels[part].body if part in wheels else part

    def _use(self, name: str, what: str, known: list[str]) -> None:
        if name not in known:
            raise InputError(f"there is no {what} {name!r}{suggestion(str(name), known)}")
        self._used.append(name)


class Constraint(Entry, ABC):
    """Subclass this as a frozen dataclass, naming its `kind`, to define a new constraint.

    Its fields become the keys of an entry in a file's [constraints].
    """

    def __init_subclass__(cls, kind: str | None = None, **others: Any) -> None:
        super().__init_subclass__(**others)
        if kind is not None:
            CONSTRAINTS.classes[kind.lower()] = cls

    @abstractmethod
    def residual(self, pose: Pose) -> Sequence[Value]:
        """The values that must be zero. It is called once, and Molen differentiates the result."""
