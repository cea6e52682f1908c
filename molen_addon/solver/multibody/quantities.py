"""The angle or travel that each joint's and part's name stands for."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Literal, TypeVar

from ...geometry.arrays import PARALLEL, Array, parallel, vector
from ...model.keys import GROUND
from ..autodiff.expr import Value
from .kinematic_tree import KinematicTree
from .placed_wheels import RatioConstraint

Headings = dict[str, float | None]
Numbers = TypeVar("Numbers", float, Array)
_Z = vector([0, 0, 1])


@dataclass(frozen=True, eq=False)
class Quantity:
    """An angle or a travel that the user can name, drive, limit or plot.

    `move` is its displacement from the assembled pose, in radians or lengths, and is linear in the
    joint coordinates. The user sees `zero + gain * move`, in degrees or lengths.
    """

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


def measure(tree: KinematicTree, ratios: Sequence[RatioConstraint] = ()) -> dict[str, Quantity]:
    """Return the quantity of each link, wheel and joint, by name.

    A rod between ball joints, a ball joint and a joint that joins nothing have none.
    """
    headings = {name: _heading(tree, name) for name in tree.body_graph.design.links}
    return dict((*_links(tree, headings), *_wheels(tree, ratios), *_joints(tree, headings)))


def _travel(tree: KinematicTree, name: str) -> Value:
    pair = tree.body_graph.guides[name]
    guide, body = pair.points
    return tree.moves[pair][body] - tree.moves[pair][guide]


def wrapped(degrees: Numbers) -> Numbers:
    """Wrap degrees into (-180, 180], without letting rounding turn 180 into -180."""
    return degrees + 360 * ((180 + 1e-10 - degrees) // 360)


def _heading(tree: KinematicTree, part: str) -> float | None:
    """Return a link's direction in degrees from +X, if it lies and moves parallel to XY."""
    link = tree.body_graph.design.links[part]
    if len(link.joints) < 2 or tree.planar_turn(part, GROUND, _Z) is None:
        return None
    first, second = (tree.body_graph.pins[joint].points[part] for joint in link.joints[:2])
    x, y, z = (second - first).tolist()
    flat = abs(z) < PARALLEL * math.hypot(x, y, z)
    return wrapped(math.degrees(math.atan2(y, x))) if flat else None


def _links(tree: KinematicTree, headings: Headings) -> Iterator[tuple[str, Quantity]]:
    for name, link in tree.body_graph.design.links.items():
        pins = (tree.body_graph.pins[joint] for joint in link.joints)
        pair = next((pin for pin in pins if pin.turns and len(pin.points) > 1), None)
        if link.slides is not None:
            yield name, Quantity("travel", _travel(tree, name), limits=link.limits)
        elif (heading := headings[name]) is not None:
            yield name, Quantity("angle", tree.frames[name].attitude.about(_Z)[1], heading, axis=_Z)
        elif pair is not None and (turn := tree.planar_turn(name, GROUND, pair.axis)) is not None:
            yield name, Quantity("angle", turn, axis=pair.axis)
        elif (fixed := tree.fixed_axis(name)) is not None:
            yield name, Quantity("angle", fixed[1], axis=fixed[0])
        elif pair is not None:
            other = next(body for body in pair.points if body != name)
            turn = tree.moves[pair][name] - tree.moves[pair][other]
            yield name, Quantity("angle", turn, axis=pair.axis)


def _wheels(
    tree: KinematicTree, ratios: Sequence[RatioConstraint]
) -> Iterator[tuple[str, Quantity]]:
    mates = {
        a: b
        for constraint in ratios[::-1]
        for a, b in permutations((constraint.first, constraint.second))
    }
    for name, wheel in tree.body_graph.wheels.items():
        slides = wheel.slides and wheel.body != GROUND
        move = None if slides else tree.planar_turn(wheel.body, GROUND, wheel.axis)
        fixed = None if slides else tree.fixed_axes.get(wheel.body)
        if fixed and (sign := parallel(fixed[0], wheel.axis)):
            move = sign * fixed[1]
        if move is None:
            views = dict(tree.wheel_views(name))
            del views[wheel.body]
            move = views.get(wheel.carrier, next(iter(views.values()), 0.0))
        if wheel.slides:
            past = tree.common_view((name, mates[name]))[1][0] if name in mates else None
            yield name, Quantity("travel", move, limits=wheel.limits, past_mate=past)
        else:
            yield name, Quantity("angle", move, axis=wheel.axis)


def _joints(tree: KinematicTree, headings: Headings) -> Iterator[tuple[str, Quantity]]:
    body_graph = tree.body_graph
    for name, joint in body_graph.design.joints.items():
        pair, parts = body_graph.pins[name], body_graph.design.between(name)
        bodies = [
            body_graph.wheels[part].body if part in body_graph.wheels else part for part in parts
        ]
        if joint.slides is not None:
            yield name, Quantity("travel", _travel(tree, name), limits=joint.limits)
        elif parts and all(body in tree.frames for body in bodies):
            first, second = bodies
            turn: Value | None
            if first in pair.points and second in pair.points:
                turn = tree.moves[pair][second] - tree.moves[pair][first]
            else:
                center = next(iter(pair.points.values()))
                turn = dict(tree.views(second, pair.axis, center)).get(first)
            before, after = (headings.get(part) or 0.0 for part in parts)
            zero = wrapped(parallel(pair.axis, _Z) * (after - before))
            if turn is not None:
                yield name, Quantity("angle", turn, zero, joint.limits)
