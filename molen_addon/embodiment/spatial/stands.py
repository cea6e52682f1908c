"""Makes the pieces of spindles, with the bearings and pillars that hold them.

Candidate routes from each end of a spindle to the base, or to its carrier, are tried cheapest
first. The first that clears all moving parts over the cycle is built.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array, basis, cross, norm, parallel, unit
from ...geometry.forms import Member, beam, pieces_of, rod, stepped, tube
from ...geometry.piece import Piece
from ...model.keys import GROUND
from ...model.names import DerivedName, source_of
from ..clearance import CollisionShape, collision_shape_of
from ..cycle import carried
from ..planar.footprints import is_rim, ring_of
from ..planar.parts import Foot
from ..planar.pins import joined, pin_steps
from ..planar.plane import Plane
from ..proportions import FIT, Proportions
from .spindles import Spindle

LOOKS = 192  # about the most poses at which a route is checked


@dataclass(frozen=True, eq=False)
class _Way:
    """A stand's route from a spindle's end: along it to a bearing, maybe aside, down to a foot."""

    sense: int
    place: float  # of the bearing, along the spindle
    corners: list[Array]  # the bearing first, the foot last
    cost: float


class Stands:
    """Makes each spindle with its stand. `feet` are where stands meet the base."""

    def __init__(
        self,
        plane: Plane,
        proportions: Proportions,
        colliders: Sequence[CollisionShape],
        floor: float,
    ) -> None:
        self.plane, self.proportions, self.floor, self.colliders = (
            plane,
            proportions,
            floor,
            list(colliders),
        )
        self.pieces: list[Piece] = []
        self.feet: list[Foot] = []
        self._collared: set[str | None] = set()
        self._seen: dict[tuple[str, str], Array] = {}

    def add(self, spindle: Spindle) -> None:
        steps = pin_steps(spindle.stations, spindle.reach, self.proportions)
        ways = self._ways(spindle) if spindle.carrier else []
        low, high = min(s[0] for s in spindle.stations), max(s[1] for s in spindle.stations)
        if ways and not any(station[2] for station in spindle.stations) and len(steps) == 1:
            steps = steps if steps[0][0] < high else []
        members: list[Member] = []
        size = self._size(spindle)
        if spindle.carrier and not ways:
            members, inner = self._collar(spindle)
            reached = steps[-1][1] if inner > 0 else steps[0][0]
            steps = sorted([*steps, (min(inner, reached), max(inner, reached), spindle.reach)])
        for way in ways:
            members += self._stand(spindle, way)
            tip = way.place + way.sense * 0.8 * size * (not self._upright(spindle, way))
            if way.sense > 0:
                steps = [*steps, (max(high, steps[-1][1] if steps else high), tip, spindle.reach)]
            else:
                steps = [(tip, min(low, steps[0][0] if steps else low), spindle.reach), *steps]
        rotation = basis(spindle.axis)
        pin = stepped(spindle.at, rotation, joined(steps))
        pieces = [
            Piece(spindle.name, spindle.body, "pin", spindle.at, rotation, pin.slabs, pin.solid)
        ]
        if members and spindle.carrier:
            name = DerivedName(source_of(spindle.name, "axle"), "stand")
            if spindle.carrier == GROUND:
                frame = spindle.at, self.plane.frame
                pieces += pieces_of(name, GROUND, "frame", frame, members, whole=True)
            else:
                frame = members[0].origin, members[0].rotation
                pieces += pieces_of(
                    name, spindle.carrier, "link" if ways else "pin", frame, members
                )
        self.pieces += pieces
        self.colliders += [collision_shape_of(self.plane.cycle.poses, piece) for piece in pieces]

    def _size(self, spindle: Spindle) -> float:
        """Return the outer radius of a spindle's bearings."""
        return 1.8 * spindle.reach

    def _upright(self, spindle: Spindle, way: _Way) -> bool:
        """Return whether the spindle stands straight on its foot."""
        return bool(parallel(unit(way.corners[1] - way.corners[0]), spindle.axis))

    def _carrier(self, spindle: Spindle) -> CollisionShape | None:
        return next(
            (collider for collider in self.colliders if collider.piece.name == spindle.carrier),
            None,
        )

    def _base(self, spindle: Spindle) -> tuple[Array, Array]:
        """Return a point and the normal of the plane that a spindle's stand must reach."""
        if (carrier := self._carrier(spindle)) is None:
            return self.plane.place(0, self.floor), self.plane.axis
        block = max(carrier.blocks, key=lambda b: float(np.ptp(b.box, axis=0).prod()))
        hub = block.placed(np.array([0, 0, (block.bottom + block.top) / 2]))
        return hub, carrier.piece.rotation[:, 2]

    def _crossing(self, spindle: Spindle) -> float | None:
        """Return where a planet's axle meets its carrier's squarely (a differential), or None."""
        base, normal = self._base(spindle)
        apart, square = base - spindle.at, abs(float(normal @ spindle.axis)) < 1e-3
        if spindle.carrier == GROUND or not square or not spindle.wheels:
            return None
        meets = abs(float(apart @ cross(normal, spindle.axis))) < spindle.reach
        return float(apart @ spindle.axis) if meets else None

    def _collar(self, spindle: Spindle) -> tuple[list[Member], float]:
        """Return a collar for the carrier's axle (once only), and where the spindle enters it."""
        place, carrier = self._crossing(spindle), self._carrier(spindle)
        assert place is not None and carrier is not None
        ring, half = ring_of(carrier), 1.3 * spindle.reach
        bore = (
            ring[0] if ring and not is_rim(self.plane, carrier) else FIT * self.proportions.collar
        )
        center, outer = spindle.at + place * spindle.axis, max(bore + 0.6 * half, 1.2 * half)
        collar = tube(center, self._base(spindle)[1], -half, half, outer, bore)
        members = [] if spindle.carrier in self._collared else [collar]
        self._collared.add(spindle.carrier)
        return members, place - float(np.sign(place)) * (bore + 0.1 * half)

    def _candidates(self, spindle: Spindle, sense: int) -> Iterator[_Way]:
        size, (base, normal) = self._size(spindle), self._base(spindle)
        end = spindle.end(sense)
        across = basis(normal, spindle.axis)
        turns = np.exp(2j * np.pi * np.arange(8) / 8)
        sides = [turn.real * across[:, 0] + turn.imag * across[:, 1] for turn in turns]
        sides = [side for side in sides if abs(side @ spindle.axis) < 0.5]
        asides = [np.zeros(3), *(far * size * side for far in (3, 6, 12, 24) for side in sides)]
        for step, aside in itertools.product((1.0, 2.2, 4, 7, 12, 20), asides):
            place = end + sense * (step * size + self.proportions.head)
            bearing = spindle.at + place * spindle.axis
            drop = float((bearing + aside - base) @ normal)
            if drop < 0 and spindle.carrier == GROUND:
                continue
            foot = bearing + aside - drop * normal
            corners = [bearing, *([bearing + aside] if aside.any() else []), foot]
            if abs(drop) > 1e-6 * size:
                yield _Way(sense, place, corners, 1.5 * step * size + 3 * norm(aside) + abs(drop))

    def _ways(self, spindle: Spindle) -> list[_Way]:
        """Return the cheapest clear route, and a straight one from the other end if wanted."""
        ways = [way for sense in (-1, 1) for way in self._candidates(spindle, sense)]
        ways.sort(key=lambda way: way.cost)
        radial = self._crossing(spindle) is not None
        if radial:  # a collar on the carrier's axle is better than a long route
            ways = [way for way in ways if len(way.corners) == 2][:4]
        first = next((way for way in ways if self._clear(spindle, way)), None)
        if first is None:
            return [] if radial else ways[:1]
        plain = (way for way in ways if way.sense != first.sense and len(way.corners) == 2)
        clear = (way for way in plain if self._clear(spindle, way))
        return [first, *itertools.islice(clear, spindle.bearings - 1)]

    def _clear(self, spindle: Spindle, way: _Way) -> bool:
        """Return whether a route keeps clear of the other parts over the whole cycle."""
        assert spindle.carrier is not None
        size = self._size(spindle)
        start = (
            spindle.at + (spindle.end(way.sense) + way.sense * self.proportions.head) * spindle.axis
        )
        corners, base = [start, *way.corners], self._base(spindle)[0]
        if spindle.carrier != GROUND:
            # It must stay above the floor, and go on from its foot toward the carrier's hub.
            if (
                self.plane.cycle.paths(spindle.carrier, np.array(corners)) @ self.plane.axis
            ).min() < self.floor + size:
                return False
            corners.append((corners[-1] + base) / 2)
        lines = [
            np.linspace(a, b, 2 + min(int(norm(b - a) / (0.6 * size)), 200))
            for a, b in itertools.pairwise(corners)
        ]
        points = np.concatenate(lines)
        needs = np.full(len(points), 0.95 * size)
        needs[: len(lines[0])] = spindle.reach
        needs[len(lines[0])] = 1.05 * size
        if (
            self._upright(spindle, way)
            and (way.corners[1] - way.corners[0]) @ spindle.axis * way.sense < 0
        ):
            return False
        # The parts on the spindle touch it, so near its end the route need only stay outside them.
        needs = np.minimum(
            needs, np.linalg.norm(points - start, axis=1) + 0.5 * self.proportions.head
        )
        for collider in self.colliders:
            if collider.piece.name == spindle.carrier:
                continue
            if collider.piece.body == spindle.carrier and collider.piece.role in (
                "frame",
                "shape",
                "link",
            ):
                continue
            seen = carried(self._matrices(spindle.carrier, collider.body), points)
            if collider.within(seen.reshape(-1, 3), np.tile(needs, len(seen))).any():
                return False
        return True

    def _matrices(self, body: str, seen_from: str) -> Array:
        if (body, seen_from) not in self._seen:
            matrices = self.plane.cycle.relative(body, seen_from)
            stride = len(matrices) if body == seen_from else 1 + len(matrices) // LOOKS
            self._seen[body, seen_from] = matrices[::stride]
        return self._seen[body, seen_from]

    def _stand(self, spindle: Spindle, way: _Way) -> list[Member]:
        size, corners = self._size(spindle), list(way.corners)
        foot, (base, normal) = corners[-1], self._base(spindle)
        if self._upright(spindle, way):
            members = [rod(corners[0], foot, 0.9 * size)]
        else:
            half = 0.62 * size
            members = [tube(corners[0], spindle.axis, -half, half, size, FIT * spindle.reach)]
            corners[0] = corners[0] + 0.72 * size * unit(corners[1] - corners[0])
            for index, (start, end) in enumerate(itertools.pairwise(corners)):
                onward = 0.6 * size * unit(end - start) * (index < len(corners) - 2)
                slim = 1 - 0.05 * index  # so that no two faces lie in one plane
                members.append(
                    beam(start, end + onward, 1.3 * size * slim, size * slim, spindle.axis)
                )
        if spindle.carrier == GROUND:
            self.feet.append(Foot(self.plane.flat(foot), 0.95 * size))
        elif (carrier := self._carrier(spindle)) and norm(foot - base) > 2 * size:
            ring = ring_of(carrier)
            hub = base + unit(foot - base) * (
                1.3 * ring[0] if ring and ring[0] else self.proportions.bar
            )
            depth = min(size, 0.8 * float(np.ptp((carrier.corners - base) @ normal)))
            members.append(
                beam(foot + 0.6 * size * unit(foot - base), hub, 1.4 * size, depth, normal)
            )
        return members
