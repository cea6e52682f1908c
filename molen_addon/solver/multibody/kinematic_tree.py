"""Forward kinematics: the bodies hung on a spanning tree of hubs, as traced formulas.

Every coordinate is zero in the skeleton's own pose. Bodies that turn about parallel axes measure
their angles from one base, not from each other: a planar body's rotation is then one sine and one
cosine, and a gear mesh is linear.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import Literal

from ...geometry.arrays import PARALLEL, Array, cross, norm, parallel
from ...model.errors import MechanismError, listing
from ...model.keys import GROUND
from ..autodiff import algebra
from ..autodiff.algebra import IDENTITY, Matrix, Vector
from ..autodiff.expr import Graph, Value, Variable, cos, is_zero, mask_of, sin
from .body_graph import BodyGraph, KinematicPair, owner

Kind = Literal["angle", "travel", "quaternion"]


@dataclass(frozen=True)
class Coordinate:
    kind: Kind
    part: str  # the user's name for what it moves


@dataclass(frozen=True, eq=False)
class Attitude:
    """A rotation: that of `base`, then `angle` about `axis`; or else a free `quaternion`."""

    body: str
    base: Attitude | None = None
    axis: Array | None = None
    angle: Value = 0.0
    free: Vector = (1.0, 0.0, 0.0, 0.0)

    @cached_property
    def matrix(self) -> Matrix:
        if self.base is None or self.axis is None:
            return IDENTITY if self.body == GROUND else algebra.quaternion_matrix(self.free)
        return algebra.compose(self.base.matrix, algebra.rotation(self.axis.tolist(), self.angle))

    @cached_property
    def quaternion(self) -> Vector:
        if self.base is None or self.axis is None:
            return self.free
        turn = [cos(0.5 * self.angle), *algebra.times(sin(0.5 * self.angle), self.axis.tolist())]
        return algebra.quaternion_product(self.base.quaternion, turn)

    def about(self, axis: Array) -> tuple[Attitude, Value]:
        """The same rotation as a base, and an angle about the given axis."""
        if self.base is not None and self.axis is not None and (sign := parallel(self.axis, axis)):
            return self.base, sign * self.angle
        return self, 0.0


@dataclass(frozen=True, eq=False)
class Frame:
    """A body's pose: its attitude, and the `position` of its point `anchor`."""

    attitude: Attitude
    anchor: Array
    position: Vector


@dataclass(frozen=True, eq=False)
class Closure:
    """A hub that the tree does not use to hang `body`, and that must hold it to `reference`."""

    pair: KinematicPair
    reference: str
    body: str


class KinematicTree:
    """Positions are measured from the skeleton's origin."""

    def __init__(self, body_graph: BodyGraph, graph: Graph | None = None) -> None:
        self.body_graph = body_graph
        self.graph = graph or Graph()
        self.coordinates: dict[Variable, Coordinate] = {}
        self.frames = {GROUND: Frame(Attitude(GROUND), body_graph.origin, (0.0, 0.0, 0.0))}
        self.closures: list[Closure] = []
        # For each hub, its bodies' turn or travel along its axis, relative to the first of them.
        self.moves: dict[KinematicPair, dict[str, Value]] = {}
        # The bodies that only a loop keeps on an axis, each with that axis and its turn about it.
        self.fixed_axes: dict[str, tuple[Array, Value]] = {}
        self._joints: dict[str, Vector] = {}
        self._grow()

    def _grow(self) -> None:
        """Breadth first, but a ball hangs a body only where no other hub can."""
        queue, balls = deque([GROUND]), deque[tuple[KinematicPair, str]]()
        while queue or balls:
            if not queue:
                queue += self._join(*balls.popleft())
                continue
            body = queue.popleft()
            for pair in self.body_graph.bodies[body]:
                if pair.kind == "ball":
                    balls.append((pair, body))
                else:
                    queue += self._join(pair, body)
        if adrift := [owner(body) for body in self.body_graph.bodies if body not in self.frames]:
            message = f"nothing joins {listing(adrift)} to the ground; give a joint `ground = true`"
            raise MechanismError(message, adrift)

    def _join(self, pair: KinematicPair, parent: str) -> list[str]:
        if pair in self.moves:
            return []
        moves = self.moves[pair] = {parent: 0.0}
        hung = []
        for body in pair.points:
            if body == parent:
                continue
            if body in self.frames:
                self.closures.append(Closure(pair, parent, body))
                moves[body] = self._closing_move(pair, parent, body)
            else:
                self.frames[body], moves[body] = self._hang(pair, parent, body)
                hung.append(body)
        return hung

    def _coordinate(self, kind: Kind, body: str) -> Variable:
        variable = self.graph.variable()
        self.coordinates[variable] = Coordinate(kind, owner(body))
        return variable

    def _hang(self, pair: KinematicPair, parent: str, body: str) -> tuple[Frame, Value]:
        attitude = self.frames[parent].attitude
        frame = Frame(attitude, pair.points[body], self.point(parent, pair.points[parent]))
        if pair.kind == "prismatic":
            travel = self._coordinate("travel", body)
            shift = algebra.times(travel, self.direction(parent, pair.axis))
            return replace(frame, position=algebra.plus(frame.position, shift)), travel
        if pair.kind == "ball":
            w, x, y, z = (self._coordinate("quaternion", body) for _ in range(4))
            return replace(frame, attitude=Attitude(body, free=(1 + w, x, y, z))), 0.0
        base, before = attitude.about(pair.axis)
        angle = self._coordinate("angle", body)
        return replace(frame, attitude=Attitude(body, base, pair.axis, angle)), angle - before

    def _closing_move(self, pair: KinematicPair, parent: str, body: str) -> Value:
        if pair.kind == "ball":
            return 0.0
        if pair.kind == "prismatic":
            return self._coordinate("travel", pair.name)
        turn = self.planar_turn(body, parent, pair.axis)
        return self._coordinate("angle", pair.name) if turn is None else turn

    def fix_axis(self, body: str, axis: Array) -> Value:
        """Add a coordinate for a body's turn about a fixed axis. An equation must decide it."""
        self.fixed_axes[body] = axis, self._coordinate("angle", body)
        return self.fixed_axes[body][1]

    def fixed_axis(self, body: str) -> tuple[Array, Value] | None:
        """The one direction that a body turns about, with its turn as seen from the ground."""
        attitude = self.frames[body].attitude
        if attitude.base is self.frames[GROUND].attitude and attitude.axis is not None:
            return attitude.axis, attitude.angle
        return self.fixed_axes.get(body)

    def scale(self, coordinate: Variable) -> float:
        """The change in a coordinate that counts as much as a radian."""
        return self.body_graph.size if self.coordinates[coordinate].kind == "travel" else 1.0

    def direction(self, body: str, direction: Array) -> Vector:
        return algebra.apply(self.frames[body].attitude.matrix, direction.tolist())

    def point(self, body: str, at: Array) -> Vector:
        frame = self.frames[body]
        offset = at - frame.anchor
        if all(map(is_zero, offset.tolist())):
            return frame.position
        return algebra.plus(frame.position, self.direction(body, offset))

    def joint(self, name: str) -> Vector:
        """A joint's position, by the holder nearest the ground."""
        if name not in self._joints:
            pair = self.body_graph.pins[name]
            body = next(iter(self.moves[pair]))
            self._joints[name] = self.point(body, pair.points[body])
        return self._joints[name]

    def mask(self, body: str) -> int:
        """The coordinates that a body's pose depends on."""
        frame = self.frames[body]
        return mask_of(*frame.position, *(entry for row in frame.attitude.matrix for entry in row))

    def planar_turn(self, body: str, reference: str, axis: Array) -> Value | None:
        """One body's turn relative to another, if they can only differ by a turn about `axis`."""
        base, angle = self.frames[body].attitude.about(axis)
        other_base, other_angle = self.frames[reference].attitude.about(axis)
        return angle - other_angle if base is other_base else None

    def views(self, body: str, axis: Array, center: Array | None) -> Iterator[tuple[str, Value]]:
        """The bodies in which a body's axle stands still, nearest first, with its turn from each.

        With no `center`, the same for its travel along `axis`.
        """
        kind = "prismatic" if center is None else "revolute"
        seen: dict[str, Value] = {body: 0.0}
        queue = deque([body])
        yield body, 0.0
        while queue:
            here = queue.popleft()
            for pair in self.body_graph.bodies[here]:
                if pair.kind != kind or not (sign := parallel(pair.axis, axis)):
                    continue
                apart = 0.0 if center is None else norm(cross(pair.points[here] - center, axis))
                if apart > PARALLEL * self.body_graph.size:
                    continue
                for other, move in self.moves[pair].items():
                    if other not in seen:
                        seen[other] = seen[here] + sign * (self.moves[pair][here] - move)
                        queue.append(other)
                        yield other, seen[other]

    def wheel_views(self, name: str) -> Iterator[tuple[str, Value]]:
        wheel = self.body_graph.wheels[name]
        return self.views(wheel.body, wheel.axis, None if wheel.slides else wheel.center)

    def common_view(self, wheels: Sequence[str]) -> tuple[str, list[Value]]:
        """The body that holds the axles of all these wheels, and each one's move seen from it."""
        seen: list[dict[str, Value]] = [{} for _ in wheels]
        for views in zip_longest(*map(self.wheel_views, wheels)):
            for found, view in zip(seen, views, strict=True):
                if view is not None:
                    body, found[view[0]] = view
                    if all(body in each for each in seen):
                        return body, [each[body] for each in seen]
        raise MechanismError(
            f"no part holds the axles of {listing(wheels)} at a fixed distance; join them by a"
            " link, or give them one `carrier`",
            wheels,
        )
