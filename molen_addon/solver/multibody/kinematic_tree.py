"""Forward kinematics: each body's pose as traced formulas of the joint coordinates.

The bodies hang on a spanning tree of the body graph, rooted at the ground. Each pair that the tree
does not use closes a loop, and is listed as a `Closure`. Every coordinate is zero in the body
graph's own pose. Bodies that turn about parallel axes measure their angles from one base, not from
each other: a planar body's rotation is then one sine and one cosine, and a gear mesh is linear.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import zip_longest

from ...geometry.arrays import PARALLEL, Array, cross, norm, parallel, vector
from ...model.errors import MechanismError, listing
from ...model.keys import GROUND
from ...model.names import owner_of
from ..autodiff.algebra import Vector
from ..autodiff.expr import Graph, Value, Variable, is_zero, mask_of
from .body_graph import BodyGraph
from .frames import Attitude, Frame
from .pairs.base import Closure, CoordinateKind, KinematicPair


@dataclass(frozen=True)
class Coordinate:
    """What a joint coordinate measures."""

    kind: CoordinateKind
    part: str  # the user's name for what it moves


class KinematicTree:
    """Every body's frame, and the loops to close. Positions count from the body graph's origin."""

    def __init__(self, body_graph: BodyGraph, graph: Graph | None = None) -> None:
        self.body_graph = body_graph
        self.graph = graph or Graph()
        self.coordinates: dict[Variable, Coordinate] = {}
        self.frames = {GROUND: Frame(Attitude(GROUND), body_graph.origin, (0.0, 0.0, 0.0))}
        self.closures: list[Closure] = []
        # For each pair, its bodies' turn or travel along its axis, relative to the first of them.
        self.moves: dict[KinematicPair, dict[str, Value]] = {}
        # The bodies that only a loop keeps on an axis, each with that axis and its turn about it.
        self.fixed_axes: dict[str, tuple[Array, Value]] = {}
        self._joints: dict[str, Vector] = {}
        self._grow()

    def _grow(self) -> None:
        """Build the spanning tree breadth first, using a ball joint only where nothing else can."""
        queue, balls = deque([GROUND]), deque[tuple[KinematicPair, str]]()
        while queue or balls:
            if not queue:
                queue += self._join(*balls.popleft())
                continue
            body = queue.popleft()
            for pair in self.body_graph.bodies[body]:
                if pair.swivels:
                    balls.append((pair, body))
                else:
                    queue += self._join(pair, body)
        if adrift := [owner_of(body) for body in self.body_graph.bodies if body not in self.frames]:
            message = f"nothing joins {listing(adrift)} to the ground; give a joint `ground = true`"
            raise MechanismError(message, adrift)

    def _join(self, pair: KinematicPair, parent: str) -> list[str]:
        """Join a pair's other bodies to `parent`, and return those that are new to the tree."""
        if pair in self.moves:
            return []
        moves = self.moves[pair] = {parent: 0.0}
        hung = []
        for body in pair.points:
            if body == parent:
                continue
            if body in self.frames:
                frames = self.frames[parent], self.frames[body]
                moves[body] = pair.closing_move(*frames, partial(self._coordinate, pair.name))
                size = self.body_graph.size
                self.closures.append(Closure(pair, parent, body, frames, moves[body], size))
            else:
                position = self.point(parent, pair.points[parent])
                locked = Frame(self.frames[parent].attitude, pair.points[body], position)
                coordinate = partial(self._coordinate, body)
                self.frames[body], moves[body] = pair.hang(body, locked, coordinate)
                hung.append(body)
        return hung

    def _coordinate(self, body: str, kind: CoordinateKind) -> Variable:
        variable = self.graph.variable()
        self.coordinates[variable] = Coordinate(kind, owner_of(body))
        return variable

    def fix_axis(self, body: str, axis: Array) -> Value:
        """Add a coordinate for a body's turn about a fixed axis. An equation must decide it."""
        self.fixed_axes[body] = axis, self._coordinate(body, "angle")
        return self.fixed_axes[body][1]

    def fixed_axis(self, body: str) -> tuple[Array, Value] | None:
        """Return the fixed direction that a body turns about, if any, and its angle about it."""
        attitude = self.frames[body].attitude
        if attitude.base is self.frames[GROUND].attitude and attitude.axis is not None:
            return attitude.axis, attitude.angle
        return self.fixed_axes.get(body)

    def scale(self, coordinate: Variable) -> float:
        """Return the change in a coordinate that counts as much as a radian."""
        return self.body_graph.size if self.coordinates[coordinate].kind == "travel" else 1.0

    def direction(self, body: str, direction: Array) -> Vector:
        return self.frames[body].direction(direction)

    def point(self, body: str, at: Array) -> Vector:
        return self.frames[body].point(at)

    def joint(self, name: str) -> Vector:
        """Return a joint's position, as carried by the body nearest to the ground."""
        if name not in self._joints:
            pair = self.body_graph.pins[name]
            body = next(iter(self.moves[pair]))
            self._joints[name] = self.point(body, pair.points[body])
        return self._joints[name]

    @cached_property
    def is_spatial(self) -> bool:
        """Whether anything leaves the XY plane."""
        body_graph, z = self.body_graph, vector([0, 0, 1])
        return bool(
            body_graph.origin[2]
            or any(not is_zero(self.joint(name)[2]) for name in body_graph.pins)
            or any(pair.turns and not parallel(pair.axis, z) for pair in body_graph.pairs)
        )

    def mask(self, body: str) -> int:
        """Return the mask of the coordinates that a body's pose depends on."""
        frame = self.frames[body]
        return mask_of(*frame.position, *(entry for row in frame.attitude.matrix for entry in row))

    def planar_turn(self, body: str, reference: str, axis: Array) -> Value | None:
        """Return a body's angle from `reference`, if they differ only by a turn about `axis`."""
        return self.frames[body].planar_turn(self.frames[reference], axis)

    def views(self, body: str, axis: Array, center: Array | None) -> Iterator[tuple[str, Value]]:
        """Yield each body in which this body's axle is fixed, with the angle relative to it.

        The nearest come first. With no `center`, it does the same for a travel along `axis`.
        """
        seen: dict[str, Value] = {body: 0.0}
        queue = deque([body])
        yield body, 0.0
        while queue:
            here = queue.popleft()
            for pair in self.body_graph.bodies[here]:
                moves_so = pair.only_slides if center is None else pair.only_turns
                if not moves_so or not (sign := parallel(pair.axis, axis)):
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
        """Return the body that holds all these wheels' axles, and their angles relative to it."""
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
