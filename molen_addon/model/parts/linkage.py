"""Joints and links, as declared."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..keys import GROUND, REQUIRED, Entry, Precondition, Table, key
from ..values import (
    JOINT,
    LENGTH,
    PART_OR_GROUND,
    Choice,
    Direction,
    Either,
    Flag,
    Interval,
    ListOf,
    Name,
    Point,
    Position,
)
from .loads import Massive

PIN_SHARE = 0.4  # of a link's width: the diameter of a pin that is not given
THICKEST_PIN = 0.9  # of a link's width


@dataclass(frozen=True)
class JointType:
    """What is known of a joint's `type` before solving. Its equations are in `multibody.pairs`."""

    has_axis: bool  # its `axis` counts; a joint without one is a ball
    is_hinge: bool  # it only turns about that axis, so it has one angle and can lie in a plane


JOINT_TYPES = {
    "revolute": JointType(has_axis=True, is_hinge=True),
    "ball": JointType(has_axis=False, is_hinge=False),
}

ALONG = Either(
    Direction(), ListOf(JOINT, 2, 2, distinct=True), "a direction, or the names of two joints"
)
_HAS_AXIS = Precondition(
    lambda design, name, joint: joint.has_axis or name in design.axle_joints,
    "a ball turns about every axis",
)
_HAS_PATH = Precondition(
    lambda design, name, joint: not (joint.ground and joint.trace),
    "a joint on the ground has no path",
)
_HAS_BODY = Precondition(
    lambda design, name, link: (
        len(link.joints) > 1
        or design.joints[link.joints[0]].has_axis
        or link.density
        or (link.mass and design.may_turn(name))
    ),
    "a link of one ball is shown as a cup, so this counts only for a `density` or a turning `mass`",
)


@dataclass(frozen=True)
class Slide(Entry):
    """The straight guide on which a joint or a link slides."""

    on: str = key(Name(("links", "ground")), "The part that guides it.", GROUND)
    along: Point | tuple[str, str] = key(
        ALONG, "A direction, or two joints of the guiding part.", REQUIRED
    )

    @property
    def ends(self) -> tuple[str, ...]:
        """The two joints that `along` names; none if it is a direction."""
        return tuple(end for end in self.along if isinstance(end, str))


@dataclass(frozen=True)
class Joint(Entry):
    """An entry of [joints]: a named point, where the parts that hold it are pinned together."""

    at: Point = key(Position(), "Where it is drawn, as [x, y] or [x, y, z].", REQUIRED)
    ground: bool = key(Flag(), "The ground holds it too.", False)
    type: str = key(Choice(tuple(JOINT_TYPES)), "A pin about an axis, or a ball.", "revolute")
    axis: Point = key(
        Direction(), "The pin's direction, as drawn.", (0.0, 0.0, 1.0), requires=(_HAS_AXIS,)
    )
    slides: Slide | None = key(Table(Slide), "The straight slot that the pin runs in.")
    limits: tuple[float, float] | None = key(Interval(), "The range of its travel or angle.")
    between: tuple[str, ...] | None = key(
        ListOf(PART_OR_GROUND, 2, 2, distinct=True), "The parts that its angle is between."
    )
    trace: bool | None = key(
        Flag(), "Draw its path. Default: if only one link holds it.", requires=(_HAS_PATH,)
    )
    pin: float | None = key(LENGTH, "The diameter of its pin, or of its ball.")

    @property
    def has_axis(self) -> bool:
        return JOINT_TYPES[self.type].has_axis

    @property
    def is_hinge(self) -> bool:
        return JOINT_TYPES[self.type].is_hinge


@dataclass(frozen=True)
class Link(Massive):
    """An entry of [links]: a rigid body through some joints."""

    joints: tuple[str, ...] = key(
        ListOf(JOINT, distinct=True), "The joints of one rigid body.", REQUIRED
    )
    length: float | None = key(LENGTH, "The distance between its two joints.")
    lengths: tuple[float, float, float] | None = key(
        ListOf(LENGTH, 3, 3), "For three joints P, Q, R: [PQ, QR, RP]."
    )
    slides: Slide | None = key(Table(Slide), "The guide that it slides on, without turning.")
    limits: tuple[float, float] | None = key(Interval(), "The range of its travel.")
    width: float | None = key(
        LENGTH, "Across its bars and their round ends; a rod's diameter.", requires=(_HAS_BODY,)
    )
    thickness: float | None = key(LENGTH, "Along its pins.", requires=(_HAS_BODY,))

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        count = len(self.joints)
        if self.length is not None and count != 2:
            mend = "; three joints take `lengths`" if count == 3 else ""
            yield "length", f"this is for a link of two joints, and it has {count}{mend}"
        if self.lengths is not None and count != 3:
            yield "lengths", f"this is for a link of three joints, and it has {count}"
        if self.lengths is not None:
            short, middle, long = sorted(self.lengths)
            if long > (short + middle) * (1 + 1e-12):
                yield "lengths", f"no triangle has these: {long:g} exceeds {short:g} + {middle:g}"
        if self.limits is not None and self.slides is None:
            yield "limits", "only a link that `slides` has limits; limit its joint instead"
