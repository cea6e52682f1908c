"""The angle or travel that each joint's and part's name stands for."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Literal, TypeVar

from ..geometry.arrays import PARALLEL, Array, parallel, vector
from ..model.keys import GROUND
from .gearing.placed import Tie
from .rig import Rig
from .trace.expr import Value

Headings = dict[str, float | None]
Numbers = TypeVar("Numbers", float, Array)
_Z = vector([0, 0, 1])


@dataclass(frozen=True, eq=False)
class Quantity:
    """`move` counts from the assembled pose, in radians or lengths, and is linear in the
    coordinates. The user sees `zero + gain * move`, in degrees or lengths."""

    kind: Literal["angle", "travel"]
    move: Value
    zero: float = 0.0
    limits: tuple[float, float] | None = None
    past_mate: Value | None = None  # of a rack: its move as its pinion's axle sees it
    axis: Array | None = None  # of a part that turns: what its angle grows about, as assembled

    @property
    def limited(self) -> Value:
        """The move that `limits` apply to."""
        return self.move if self.past_mate is None else self.past_mate

    @property
    def gain(self) -> float:
        return 180 / math.pi if self.kind == "angle" else 1.0

    def shown(self, move: float) -> float:
        return self.zero + self.gain * move

    def move_to(self, shown: Numbers) -> Numbers:
        return (shown - self.zero) / self.gain


def measure(rig: Rig, ties: Sequence[Tie] = ()) -> dict[str, Quantity]:
    """Links, wheels, then joints. A rod on balls, a ball and a mere point have no quantity."""
    headings = {name: _heading(rig, name) for name in rig.skeleton.design.links}
    return dict((*_links(rig, headings), *_wheels(rig, ties), *_joints(rig, headings)))


def _travel(rig: Rig, name: str) -> Value:
    hub = rig.skeleton.guides[name]
    guide, body = hub.points
    return rig.moves[hub][body] - rig.moves[hub][guide]


def wrapped(degrees: Numbers) -> Numbers:
    """Into (-180, 180], where rounding must not turn 180 into -180."""
    return degrees + 360 * ((180 + 1e-10 - degrees) // 360)


def _heading(rig: Rig, part: str) -> float | None:
    """The direction of a link from +X, if it lies and moves in a plane parallel to XY."""
    link = rig.skeleton.design.links[part]
    if len(link.joints) < 2 or rig.planar_turn(part, GROUND, _Z) is None:
        return None
    first, second = (rig.skeleton.pins[joint].points[part] for joint in link.joints[:2])
    x, y, z = (second - first).tolist()
    flat = abs(z) < PARALLEL * math.hypot(x, y, z)
    return wrapped(math.degrees(math.atan2(y, x))) if flat else None


def _links(rig: Rig, headings: Headings) -> Iterator[tuple[str, Quantity]]:
    for name, link in rig.skeleton.design.links.items():
        pins = (rig.skeleton.pins[joint] for joint in link.joints)
        hub = next((pin for pin in pins if pin.kind == "revolute" and len(pin.points) > 1), None)
        if link.slides is not None:
            yield name, Quantity("travel", _travel(rig, name), limits=link.limits)
        elif (heading := headings[name]) is not None:
            yield name, Quantity("angle", rig.frames[name].attitude.about(_Z)[1], heading, axis=_Z)
        elif hub is not None and (turn := rig.planar_turn(name, GROUND, hub.axis)) is not None:
            yield name, Quantity("angle", turn, axis=hub.axis)
        elif (fixed := rig.fixed_axis(name)) is not None:
            yield name, Quantity("angle", fixed[1], axis=fixed[0])
        elif hub is not None:
            other = next(body for body in hub.points if body != name)
            turn = rig.moves[hub][name] - rig.moves[hub][other]
            yield name, Quantity("angle", turn, axis=hub.axis)


def _wheels(rig: Rig, ties: Sequence[Tie]) -> Iterator[tuple[str, Quantity]]:
    mates = {a: b for tie in ties[::-1] for a, b in permutations((tie.first, tie.second))}
    for name, wheel in rig.skeleton.wheels.items():
        slides = wheel.slides and wheel.body != GROUND
        move = None if slides else rig.planar_turn(wheel.body, GROUND, wheel.axis)
        fixed = None if slides else rig.fixed_axes.get(wheel.body)
        if fixed and (sign := parallel(fixed[0], wheel.axis)):
            move = sign * fixed[1]
        if move is None:
            views = dict(rig.wheel_views(name))
            del views[wheel.body]
            move = views.get(wheel.carrier, next(iter(views.values()), 0.0))
        if wheel.slides:
            past = rig.common_view((name, mates[name]))[1][0] if name in mates else None
            yield name, Quantity("travel", move, limits=wheel.limits, past_mate=past)
        else:
            yield name, Quantity("angle", move, axis=wheel.axis)


def _joints(rig: Rig, headings: Headings) -> Iterator[tuple[str, Quantity]]:
    skeleton = rig.skeleton
    for name, joint in skeleton.design.joints.items():
        hub, parts = skeleton.pins[name], skeleton.design.between(name)
        bodies = [skeleton.wheels[part].body if part in skeleton.wheels else part for part in parts]
        if joint.slides is not None:
            yield name, Quantity("travel", _travel(rig, name), limits=joint.limits)
        elif parts and all(body in rig.frames for body in bodies):
            first, second = bodies
            turn: Value | None
            if first in hub.points and second in hub.points:
                turn = rig.moves[hub][second] - rig.moves[hub][first]
            else:
                center = next(iter(hub.points.values()))
                turn = dict(rig.views(second, hub.axis, center)).get(first)
            before, after = (headings.get(part) or 0.0 for part in parts)
            zero = wrapped(parallel(hub.axis, _Z) * (after - before))
            if turn is not None:
                yield name, Quantity("angle", turn, zero, joint.limits)
