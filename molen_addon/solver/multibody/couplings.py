"""The interface between the kinds of part that move by a motion law and the rest of Molen.

A `Kind` (see `assembly/kinds`) returns a `Fit` for each of its parts. The other layers read only
that, and so need not tell a cam from a Geneva drive.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from ...geometry.arrays import Array
from ...geometry.gears.form import Form
from ...geometry.outlines import Points, disc
from ...geometry.solids import chords
from ...model.design import Design
from ...model.names import DerivedName
from ..autodiff.expr import Value
from .kinematic_tree import KinematicTree
from .placed_wheels import Wheel

Facts = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Move:
    """A body's turn about `axis` through `center`; without a `center`, its travel along `axis`."""

    body: str
    axis: Array
    center: Array | None

    def views(self, tree: KinematicTree) -> dict[str, Value]:
        """Return the displacement relative to each body in which its axle or guide is fixed."""
        return dict(tree.views(self.body, self.axis, self.center))


@dataclass(frozen=True, eq=False)
class Coupling:
    """A motion law as one equation: follow = law(lead) - law(0), both relative to `frame`.

    The law is traced. Its slope must be continuous, and its pieces joined by `corner`.
    """

    parts: tuple[str, str]  # the user's names for what leads and what follows
    lead: Move
    follow: Move
    frame: str
    law: Callable[[Value], Value]
    stride: float  # radians: a step this long of `lead` jumps over no feature of the law
    # Only for a contact that cannot pull. From the move of `follow` and the law's slope: how far
    # the point of contact gives way along its normal, for a unit of that move.
    leverage: Callable[[Value, Value], Value] | None = None


@dataclass(frozen=True, eq=False)
class Attachment:
    """A flat piece, such as a roller or a shoe, that `body` carries and the `wheels` touch."""

    name: str  # a derived name, such as "cam.roller"
    body: str
    wheels: tuple[str, ...]
    origin: Array
    rotation: Array
    edge: Callable[[float], Points]  # counter-clockwise about its origin, to within a tolerance
    pins: Mapping[str, complex]  # where it is held: by a joint's pin, or a stud with a dotted name
    room: float  # how far it reaches round each pin, at least
    spins: bool = False  # a roller, which is loose on its pin
    bore: float = 0.0  # the diameter of its pin, if a joint declares that


@dataclass(frozen=True, eq=False)
class Fit:
    """The result of shaping one cam or Geneva wheel where it stands."""

    wheel: Wheel  # with its true form, and turned into phase
    reach: float = 0.0  # the radius that it needs, if more than its form's
    couplings: tuple[Coupling, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    facts: Callable[[], Facts] | None = None  # plain data for `molen check`
    settled: Mapping[str, float] = field(default_factory=dict)  # what its keys came to


@dataclass(frozen=True)
class Shift:
    """A request, in place of a `Fit`, to assemble again with these quantities moved further."""

    moves: Mapping[str, float] = field(default_factory=dict)


class Kind(ABC):
    """A kind of part, which handles the entries of one section of a mechanism file.

    Each entry is a `Mounted`, which the gear layout places on its axle.
    """

    section: ClassVar[str]
    heading: ClassVar[str]  # in `molen check`

    def held(self, design: Design) -> Iterable[str]:
        """Return the followers: the links and joints that are held as drawn during assembly."""
        return ()

    @abstractmethod
    def fit(self, tree: KinematicTree, name: str) -> Fit | Shift:
        """Shape the entry `name`. In `tree`, its wheel is placed, but has a blank for a form."""

    @abstractmethod
    def describe(self, name: str, facts: Facts, units: str) -> Iterator[str]:
        """Word a fit's facts as sentences, for `molen check`."""


def flat(wheel: Wheel, direction: Array) -> complex:
    """Project a vector onto a wheel's plane, as x + iy in the wheel's own axes."""
    x, y, _ = (direction @ wheel.rotation).tolist()
    return complex(x, y)


def placed(wheel: Wheel, at: complex, along: complex = 1) -> tuple[Array, Array]:
    """Return the origin and rotation of a frame in a wheel's plane, with X along `along`."""
    turn = np.array([[along.real, -along.imag, 0], [along.imag, along.real, 0], [0, 0, 1]])
    return wheel.center + wheel.rotation @ [at.real, at.imag, 0], wheel.rotation @ turn


def turn_of(wheel: Wheel) -> Move:
    return Move(wheel.body, wheel.axis, wheel.center)


def roller(
    owner: Wheel, at: complex, radius: float, body: str, pin: str, wheels: tuple[str, ...]
) -> Attachment:
    """Return a roller in the plane of the wheel `owner`, on a joint's pin or on a stud."""

    def edge(tolerance: float) -> Points:
        return disc(0, radius, chords(radius, tolerance, 48))

    name, frame = DerivedName(owner.name, "roller"), placed(owner, at)
    return Attachment(name, body, wheels, *frame, edge, {pin: 0j}, radius, spins=True)


def shaped(wheel: Wheel, form: Form, along: complex) -> Wheel:
    """Return the wheel with this form, its X along `along`. Its keyway stays with the shaft's."""
    body = wheel.form.body
    if body.shape != "round":
        body = replace(body, key_angle=-float(np.angle(along)))
    return replace(wheel, form=replace(form, body=body), rotation=placed(wheel, 0, along)[1])
