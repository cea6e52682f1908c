"""The pieces of `[shapes]`, each placed by the axle of a part."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter

import numpy as np

from ..geometry import shapes as forms
from ..geometry.arrays import Array, basis, norm, unit, vector
from ..geometry.forms import Member, ball, beam, pieces_of
from ..geometry.piece import Piece
from ..model.errors import InputError
from ..model.keys import GROUND
from ..model.names import DerivedName
from ..model.parts.shapes import Ball, Beam, Disc, Dome, Sail, Shaft, Shape, Span, Tower
from ..model.values import Point
from ..solver.assembly.assembly import Assembly
from .proportions import Proportions, up_of

# A shape's least size, as a share of its greatest, and of its distance from the origin.
FINEST, BLUR = 1e-7, 1e-10


@dataclass(frozen=True, eq=False)
class Axle:
    """The axis line by which a shape is placed, and the bore of the wheel on it."""

    center: Array
    axis: Array
    bore: float = 0.0

    def turn(self, angle: float) -> Array:
        """Return the 4 x 4 matrix of a rotation about the axle."""
        frame, c, s = basis(self.axis), math.cos(angle), math.sin(angle)
        matrix = np.eye(4)
        matrix[:3, :3] = frame @ np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]]) @ frame.T
        matrix[:3, 3] = self.center - matrix[:3, :3] @ self.center
        return matrix


@dataclass(frozen=True)
class ShapePlacement:
    """Everything besides the shape that its pieces depend on. Hashable, to serve as a cache key."""

    center: tuple[float, ...]
    axis: tuple[float, ...]
    moved: tuple[float, ...]  # the 4 x 4 matrix that took its part from the sketch to its place
    bore: float
    up: tuple[float, ...]
    collar: float

    @property
    def axle(self) -> Axle:
        return Axle(vector(self.center), vector(self.axis), self.bore)

    def place(self, place: float | Point) -> Array:
        """Return the assembled position of a distance along the axle, or of a point as drawn."""
        if not isinstance(place, tuple):
            return vector(self.center) + place * vector(self.axis)
        moved = np.reshape(self.moved, (4, 4))
        return vector(moved[:3, :3] @ place + moved[:3, 3])


def shape_pieces(assembly: Assembly, proportions: Proportions) -> list[Piece]:
    pieces: list[Piece] = []
    for name, shape in assembly.design.shapes.items():
        for index, (part, guide) in enumerate(_mounts(assembly, shape)):
            wheel = assembly.gearing.wheels.get(part)
            body = wheel.body if wheel else part
            axle = _axle_of(assembly, guide)
            holder = assembly.gearing.wheels.get(shape.on)
            moved = assembly.moved.get(holder.body if holder else shape.on, np.eye(4))
            placement = ShapePlacement(
                tuple(axle.center.tolist()),
                tuple(axle.axis.tolist()),
                tuple(moved.ravel().tolist()),
                axle.bore,
                tuple(up_of(assembly.design).tolist()),
                # Only a shaft with no diameter of its own is sized by the rest of the mechanism.
                proportions.collar if isinstance(shape, Shaft) and not shape.diameter else 0.0,
            )
            pieces += _pieces(
                name,
                DerivedName(name, "copy", index + 1) if index else name,
                body,
                shape,
                placement,
            )
    return pieces


@lru_cache(maxsize=512)  # an edit leaves most shapes as they were
def _pieces(
    name: str, each: str, body: str, shape: Shape, placement: ShapePlacement
) -> tuple[Piece, ...]:
    members = _members(placement, name, shape)
    frame = members[0].origin, members[0].rotation
    if isinstance(shape, Tower):
        frame = placement.place(shape.from_), np.eye(3)
    turns = [placement.axle.turn(math.tau * copy / shape.copies) for copy in range(shape.copies)]
    members = [member.moved(turn) for turn in turns for member in members]
    return tuple(pieces_of(each, body, "shape", frame, members, shape.color, body == GROUND))


def _mounts(assembly: Assembly, shape: Shape) -> Iterator[tuple[str, str]]:
    """Yield (the part that carries the shape, the part that places it) for each gear copy."""

    def parts(name: str) -> tuple[str, ...]:
        wheels = assembly.gearing.wheels
        if name in wheels or name not in assembly.design.gears:
            return (name,)
        return tuple(each for k in range(len(wheels)) if (each := f"{name}_{k + 1}") in wheels)

    holders, guides = parts(shape.on), parts(shape.coaxial or shape.on)
    for index in range(max(len(holders), len(guides))):
        yield holders[index % len(holders)], guides[index % len(guides)]


def _axle_of(assembly: Assembly, part: str) -> Axle:
    if wheel := assembly.gearing.wheels.get(part):
        return Axle(wheel.center, wheel.axis, wheel.bore)
    if part == GROUND:
        return Axle(np.zeros(3), up_of(assembly.design))
    pivot = assembly.pivots[assembly.design.links[part].joints[0]]
    return Axle(pivot.at, pivot.axis)


def _facing(axis: Array, degrees: float) -> Array:
    """Return a rotation with its Z along `axis`, and its X turned by an angle."""
    return Axle(np.zeros(3), axis).turn(math.radians(degrees))[:3, :3] @ basis(axis)


def _check_sizes(placement: ShapePlacement, name: str, shape: Shape) -> None:
    """Refuse a sliver whose corners rounding would merge."""
    sizes = list(shape.sizes())
    if isinstance(shape, Span):
        places = [placement.place(shape.from_), placement.place(shape.to)]
        sizes.append(("to", norm(places[1] - places[0])))
    else:
        assert isinstance(shape, Ball | Sail)
        places = [placement.place(shape.at)]
    blur = BLUR * max(map(norm, (*places, vector(placement.center))))
    (key, least), (other, most) = (pick(sizes, key=itemgetter(1)) for pick in (min, max))
    if least <= blur and key == "to":
        text = "it ends where it begins; move `to` or `from`"
    elif least < FINEST * most:
        text = f"a size of {least:.3g} is too fine beside the {most:.3g} that `{other}` gives it"
        text += "; bring the two nearer"
    elif least <= blur:
        text = f"this is too fine so far from the origin; give more than {1.01 * blur:.3g}"
    else:
        return
    raise InputError(f"shapes.{name}.{key}: {text}", [name])


def _members(placement: ShapePlacement, name: str, shape: Shape) -> list[Member]:
    _check_sizes(placement, name, shape)
    axle = placement.axle
    if isinstance(shape, Ball):
        return [ball(placement.place(shape.at), shape.diameter / 2, basis(axle.axis))]
    if isinstance(shape, Sail):
        root, frame = placement.place(shape.at), _facing(axle.axis, shape.toward)
        return [forms.sail(root, frame, shape.length, shape.width or shape.length / 5)]
    assert isinstance(shape, Span)
    start, end = (placement.place(place) for place in (shape.from_, shape.to))
    length, axis = norm(end - start), unit(end - start)
    match shape:
        case Shaft():
            sizes = shape.diameter or (axle.bore or 2 * placement.collar,)
            return [forms.cone(start, basis(axis), length, (sizes[0] / 2, sizes[-1] / 2))]
        case Disc(bore=float(bore)):
            return [forms.ring(start, basis(axis), length, shape.diameter / 2, bore / 2)]
        case Disc():
            return [forms.wheel(start, basis(axis), length, shape.diameter / 2, shape.spokes)]
        case Dome():
            return [forms.dome(start, basis(axis), length, shape.diameter / 2)]
        case Beam():
            up = vector(placement.up)
            return [beam(start, end, shape.width, shape.height or shape.width, up)]
    assert isinstance(shape, Tower)
    radii = shape.diameter[0] / 2, shape.diameter[-1] / 2
    return forms.tower(start, _facing(axis, shape.toward), length, radii, shape.sides, shape.open)
