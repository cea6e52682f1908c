"""Primitive solids in space (prisms, rods, beams, turned parts), and pieces made of several."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..model.names import DerivedName
from .arrays import Array, basis, norm, parallel, unit, vector
from .outlines import convex_hull, loop_of, strip
from .piece import Loop, Piece, Role, Slab, Solid
from .solids import circle, extrude, lifted, merge, revolve, transformed

Step = tuple[float, float, float]  # one cylinder of a stepped shaft: bottom, top and radius
SEGMENTS = 32


@dataclass(frozen=True, eq=False)
class Member:
    """A primitive solid in its own coordinates, with the origin and rotation that place it."""

    origin: Array
    rotation: Array
    slabs: tuple[Slab, ...]
    solid: Callable[[], Solid]

    def moved(self, matrix: Array) -> Member:
        turn = matrix[:3, :3]
        origin = turn @ self.origin + matrix[:3, 3]
        return Member(origin, turn @ self.rotation, self.slabs, self.solid)

    def corners(self) -> Array:
        """Return the corners of all its slabs, (n, 3), placed by its origin and rotation."""
        local = [
            lifted(loop.whole(), height)
            for slab in self.slabs
            for loop in slab.loops
            for height in (slab.bottom, slab.top)
        ]
        return np.concatenate(local) @ self.rotation.T + self.origin


@dataclass(frozen=True, eq=False)
class Compound(Piece):
    """A piece whose members point in several directions; its own slabs only approximate them."""

    members: tuple[Member, ...] = ()


def members_of(piece: Piece) -> tuple[Member, ...]:
    """Return a compound's members, or any other piece as a single member."""
    if isinstance(piece, Compound):
        return piece.members
    return (Member(piece.origin, piece.rotation, piece.slabs, piece.solid),)


def prism(origin: Array, rotation: Array, slabs: Iterable[Slab]) -> Member:
    kept = tuple(slabs)
    return Member(origin, rotation, kept, lambda: extrude(kept))


def tube(
    origin: Array, axis: Array, bottom: float, top: float, radius: float, bore: float
) -> Member:
    """Return a cylinder along an axis, with a hole of radius `bore` unless that is 0."""
    loops = [circle(radius, segments=SEGMENTS)]
    loops += [circle(bore, hole=True, segments=SEGMENTS)] if bore else []
    return prism(origin, basis(axis), [Slab(tuple(loops), bottom, top)])


def rod(start: Array, end: Array, radius: float) -> Member:
    return tube(start, unit(end - start), 0.0, norm(end - start), radius, 0.0)


def beam(
    start: Array, end: Array, width: float, depth: float, toward: Array | None = None
) -> Member:
    """Return a bar of rectangular section, with its depth as nearly along `toward` as possible."""
    section = loop_of(strip(-depth / 2, depth / 2, width / 2))
    rotation = basis(unit(end - start), toward)
    return prism(start, rotation, [Slab((section,), 0.0, norm(end - start))])


def stepped(origin: Array, rotation: Array, steps: Sequence[Step]) -> Member:
    """Return coaxial cylinders, given bottom first. Those that touch become one solid."""
    slabs = tuple(
        # SVG drawings blend neighbouring slabs of equal point counts, so alternate the count to
        # keep the steps sharp.
        Slab((circle(radius, segments=SEGMENTS - 4 * (index % 2)),), bottom, top)
        for index, (bottom, top, radius) in enumerate(steps)
    )

    def solid() -> Solid:
        profiles: list[list[tuple[float, float]]] = []
        for bottom, top, radius in steps:
            if not profiles or bottom > profiles[-1][-1][1]:
                profiles.append([])
            profiles[-1] += [(radius, bottom), (radius, top)]
        return merge(revolve([(0, p[0][1]), *p, (0, p[-1][1])], SEGMENTS) for p in profiles)

    return Member(origin, rotation, slabs, solid)


def turned(
    origin: Array, rotation: Array, profile: Sequence[tuple[float, float]], sides: int = 48
) -> Member:
    """Return a smooth solid of revolution from (radius, height) pairs in rising order."""
    slabs = tuple(
        Slab((circle((r0 + r1) / 2, segments=sides),), z0, z1)
        for (r0, z0), (r1, z1) in itertools.pairwise(profile)
        if z1 > z0
    )
    closed = [(0.0, profile[0][1]), *profile, (0.0, profile[-1][1])]
    return Member(origin, rotation, slabs, lambda: revolve(closed, sides))


def ball(center: Array, radius: float, rotation: Array | None = None) -> Member:
    angles = np.linspace(0, np.pi, 17)[1:-1]
    profile = [(radius * float(np.sin(a)), -radius * float(np.cos(a))) for a in angles]
    frame = np.eye(3) if rotation is None else rotation
    return turned(center, frame, [(0.0, -radius), *profile, (0.0, radius)], SEGMENTS)


def pieces_of(
    name: str,
    body: str,
    role: Role,
    frame: tuple[Array, Array],
    members: Sequence[Member],
    color: str | None = None,
    whole: bool = False,
) -> list[Piece]:
    """Group members into pieces: one in `frame` (origin, rotation), one per other Z direction.

    With `whole` they make a single `Compound`, which suits parts that do not move.
    """
    if whole:
        slabs, solid = _gathered(frame, members)
        return [Compound(name, body, role, *frame, slabs, solid, None, color, tuple(members))]
    groups: list[tuple[tuple[Array, Array], list[Member]]] = [(frame, [])]
    for member in members:
        for (_, rotation), group in groups:
            if parallel(rotation[:, 2], member.rotation[:, 2]):
                group.append(member)
                break
        else:
            groups.append(((member.origin, member.rotation), [member]))
    if not groups[0][1]:
        groups = [((frame[0], groups[1][0][1]), groups[1][1]), *groups[2:]]
    names = [name, *(DerivedName(name, "", index) for index in range(1, len(groups)))]
    return [
        Piece(each, body, role, *place, *_gathered(place, group), color=color)
        for each, (place, group) in zip(names, groups, strict=True)
    ]


def _gathered(
    frame: tuple[Array, Array], members: Sequence[Member]
) -> tuple[tuple[Slab, ...], Callable[[], Solid]]:
    """Return the members' slabs, and a builder of their merged solid, in `frame`'s coordinates."""
    origin, rotation = frame
    inward = np.eye(4)
    inward[:3, :3], inward[:3, 3] = rotation.T, -rotation.T @ origin
    local = [member.moved(inward) for member in members]
    slabs = tuple(slab for member in local for slab in _upright_slabs(member))
    return slabs, lambda: merge(transformed(m.solid(), m.rotation, m.origin) for m in local)


def _upright_slabs(member: Member) -> list[Slab]:
    """Return a member's slabs along Z: exact if its own Z is parallel, else their convex hull."""
    sense = parallel(member.rotation[:, 2], vector([0, 0, 1]))
    if not sense:
        x, y, z = member.corners().T
        return [Slab((loop_of(np.array(convex_hull(x + 1j * y))),), z.min(), z.max())]
    turn, shift, lift = member.rotation[:2, :2], member.origin[:2], member.origin[2]
    return [
        Slab(
            tuple(Loop((loop.whole() @ turn.T + shift)[::sense]) for loop in slab.loops),
            *sorted((lift + sense * slab.bottom, lift + sense * slab.top)),
        )
        for slab in member.slabs[::sense]
    ]
