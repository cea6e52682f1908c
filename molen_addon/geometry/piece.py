"""`Piece`, the rigid visible object that scenes and drawings are made of, and its geometry.

Exporters see only these types, so they need to know no kind of part.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .arrays import Array

Role = Literal["gear", "pulley", "belt", "link", "pin", "frame", "shape"]


@dataclass(frozen=True, eq=False)
class Solid:
    """Closed surfaces whose triangles run counter-clockwise seen from outside."""

    vertices: Array  # (n, 3)
    triangles: NDArray[np.int32]  # (m, 3)


@dataclass(frozen=True, eq=False)
class Loop:
    """A closed polygon in a piece's XY plane: counter-clockwise round material, else a hole.

    With `repeats` above 1, `points` is one sector, and the rest follows by turning it about the
    origin, in the direction in which the polygon runs.
    """

    points: Array  # (n, 2); the first is not repeated at the end
    repeats: int = 1

    def whole(self) -> Array:
        """The points of the whole polygon, (n * repeats, 2)."""
        sector = self.points[:, 0] + 1j * self.points[:, 1]
        sense = 1 if np.angle(sector[1:] * sector[:-1].conj()).sum() >= 0 else -1
        turns = np.exp(sense * 2j * np.pi * np.arange(self.repeats) / self.repeats)
        points = np.outer(turns, sector).ravel()
        return np.column_stack([points.real, points.imag])


@dataclass(frozen=True, eq=False)
class Slab:
    """An outline with its holes, filled between two heights along a piece's Z."""

    loops: tuple[Loop, ...]
    bottom: float
    top: float


@dataclass(frozen=True, eq=False)
class Repeat:
    """A rigid solid repeated along a band, such as a chain's links or a belt's teeth.

    Each copy rides on two points of the band's path. The solid's origin lies midway between them,
    and its X runs from the rear one to the front one.
    """

    solid: Solid
    starts: Array  # (n,): the travel at each copy's rear point, in the assembled pose
    span: float  # the travel from there to its front point


@dataclass(frozen=True)
class Stroke:
    """A round-capped line that draws a band: dashes of `length`, one per `every`, or solid if 0."""

    width: float
    start: float = 0.0
    length: float = 0.0
    every: float = 0.0
    aside: float = 0.0  # to the right of the path
    light: float = 0.0  # from -1 for shadow to 1 for full light


@dataclass(frozen=True, eq=False)
class Band:
    """The closed path of a belt or chain, in its piece's XY plane.

    "Travel" is distance along the belt. The piece's solid ends with the vertices of `copies`.
    """

    path: Array  # (n, 2): the closed pitch line, in the direction of positive travel
    length: float
    thickness: float
    width: float
    # (m, 4): x, y and z of the solid's middle line, and its twist in radians, which never wraps.
    spine: Array | None = None
    # (n,): the travel from the first point of the path to each. It need not be the path's length:
    # a chain's links take chords round a sprocket. A band with repeats or strokes has this.
    travels: Array | None = None
    repeats: tuple[Repeat, ...] = ()
    strokes: tuple[Stroke, ...] = ()  # how to draw the band and its repeats, lowest layer first

    def at(self, travel: Array, aside: float = 0.0) -> NDArray[np.complex128]:
        """Return the path's points at these travels as x + iy, moved `aside` to the right."""
        assert self.travels is not None
        points = self.path @ np.array([1, 1j])
        if aside:
            # Weighted so that a long straight span keeps its own direction up to its ends.
            steps = np.roll(points, -1) - np.roll(points, 1)
            points = points - 1j * aside * steps / np.abs(steps)
        return np.asarray(np.interp(travel, self.travels, points, period=self.length))

    def places(
        self, repeat: Repeat, travel: Array | float = 0.0
    ) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
        """Return the origin and the unit X of each copy, after the band has moved by `travel`."""
        rear, front = (self.at(repeat.starts + travel + end) for end in (0, repeat.span))
        return (rear + front) / 2, (front - rear) / np.abs(front - rear)

    def copies(self, repeat: Repeat, travel: float = 0.0) -> Solid:
        """All the copies as one solid, in their order."""
        origins, directions = self.places(repeat, travel)
        vertices, triangles = repeat.solid.vertices, repeat.solid.triangles
        flat = (origins[:, None] + np.outer(directions, vertices @ [1, 1j, 0])).ravel()
        firsts = np.arange(len(origins), dtype=np.int32) * len(vertices)
        return Solid(
            np.column_stack([flat.real, flat.imag, np.tile(vertices[:, 2], len(origins))]),
            np.asarray(triangles + firsts[:, None, None], dtype=np.int32).reshape(-1, 3),
        )


@dataclass(frozen=True, eq=False)
class Piece:
    """One rigid, visible object, in its own coordinates and the file's units.

    A part's piece has the part's name, its origin on the part's axle, and its Z along that axle. A
    joint's pin has the joint's name, and is centred on it. Every other piece has a dot in its name,
    as in "A.post", so that it cannot clash with a user's name.
    """

    name: str
    body: str  # the body that it moves with
    role: Role
    origin: Array  # (3,), in the assembled pose
    rotation: Array  # (3, 3): its X, Y and Z as columns, in the assembled pose
    slabs: tuple[Slab, ...]  # for drawings: exact if the piece is prismatic, else approximate
    solid: Callable[[], Solid]  # builds the exact mesh on demand
    band: Band | None = None
    color: str | None = None  # "#rrggbb", where the user chose one
    metal: bool = field(default=False, kw_only=True)  # of steel, whatever is usual for its role
