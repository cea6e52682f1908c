"""Geometry of the decorative shapes: cone, dome, spoked wheel, ring, sail and tower."""

from __future__ import annotations

import math

import numpy as np

from .arrays import Array, basis, cross, unit, vector
from .forms import Member, beam, prism, turned
from .outlines import Points, disc, loop_of, strip
from .piece import Slab


def cone(origin: Array, rotation: Array, height: float, radii: tuple[float, float]) -> Member:
    steps = np.linspace(0, 1, 2 if radii[0] == radii[1] else 7).tolist()
    profile = [(radii[0] + t * (radii[1] - radii[0]), t * height) for t in steps]
    return turned(origin, rotation, profile)


def dome(origin: Array, rotation: Array, height: float, radius: float) -> Member:
    """Half an ellipsoid."""
    angles = np.linspace(0, math.pi / 2, 9)[:-1].tolist()
    profile = [(radius * math.cos(angle), height * math.sin(angle)) for angle in angles]
    return turned(origin, rotation, [*profile, (0.0, height)], 32)


def wheel(origin: Array, rotation: Array, height: float, radius: float, spokes: int) -> Member:
    """A disc, or a rim and a hub with spokes between them."""
    loops = [loop_of(disc(0, radius, 96))]
    hub, rim = 0.24 * radius, 0.85 * radius
    half = min(0.055 * radius, 0.6 * hub * math.sin(math.pi / max(spokes, 2)))
    for index in range(spokes):
        arcs = []
        for reach, sense in ((rim, 1), (hub, -1)):
            edge = math.asin(half / reach)
            angles = np.linspace(edge, math.tau / spokes - edge, 2 + 60 // spokes)[::sense]
            arcs.append(reach * np.exp(1j * (angles + index * math.tau / spokes)))
        loops.append(loop_of(np.concatenate(arcs), hole=True))
    return prism(origin, rotation, [Slab(tuple(loops), 0.0, height)])


def ring(origin: Array, rotation: Array, height: float, outer: float, inner: float) -> Member:
    loops = loop_of(disc(0, outer, 96)), loop_of(disc(0, inner, 96), hole=True)
    return prism(origin, rotation, [Slab(loops, 0.0, height)])


def sail(origin: Array, rotation: Array, length: float, width: float) -> Member:
    """Return a windmill sail: a spar along X, a trailing lattice and a leading board."""
    stock, bar = 0.016 * length, min(0.011 * length, width / 10)
    root, rows, columns = 0.2 * length, 10, 3
    along, across = (length - root - bar) / rows, (width - bar) / columns
    windows = [
        strip(root + row * along + bar, root + (row + 1) * along, (across - bar) / 2)
        - 1j * (stock + (column + 0.5) * across + bar / 2)
        for row in range(rows)
        for column in range(columns)
    ]
    lattice = [loop_of(strip(root, length, width / 2) - 1j * (stock + width / 2))]
    lattice += [loop_of(window, hole=True) for window in windows]
    board = strip(root, length, width / 9) + 1j * (stock + width / 9)
    # The stock comes to a point at the axle, so that its copies meet there without overlap.
    spar = np.array(
        [0, stock - 1j * stock, length - 1j * stock, length + 1j * stock, stock * (1 + 1j)]
    )
    slabs = [
        Slab(tuple(lattice), -bar / 2, bar / 2),
        Slab((loop_of(spar),), -stock, stock),
        Slab((loop_of(board),), -bar / 2, bar / 2),
    ]
    return prism(origin, rotation, slabs)


def tower(
    origin: Array, rotation: Array, height: float, radii: tuple[float, float], sides: int, gap: int
) -> list[Member]:
    """A timber frame with boarded walls. The `gap` sides that face X have no boards.

    Where some walls stand, the posts within the gap are left out too, as in a cutaway model.
    """
    timber = min(0.075 * min(radii), 0.1 * height)
    angles = (np.arange(sides + 1) - gap / 2) * math.tau / sides
    around = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) @ rotation.T
    up = rotation[:, 2]
    feet = origin + radii[0] * around + timber / 2 * up
    heads = origin + radii[1] * around + (height - timber / 2) * up
    members = []
    for side in range(sides):
        if not 0 < side < gap or gap == sides:
            members.append(beam(feet[side], heads[side], timber, timber, around[side]))
        for index, ring in enumerate((feet, heads)):
            # Neighbours differ a little in depth, so that no two faces lie in one plane.
            depth = timber * (1.0 - 0.04 * (side % 2) - 0.02 * (side == sides - 1) + index / 100)
            members.append(beam(ring[side], ring[side + 1], 0.9 * timber, depth, up))
        if side >= gap:
            corners = [feet[side], feet[side + 1], heads[side + 1], heads[side]]
            members.append(_board(np.array(corners), timber / 2))
    return members


def _board(corners: Array, thickness: float) -> Member:
    """A flat panel with these corners, (n, 3)."""
    along = corners[1] - corners[0]
    rotation = basis(unit(cross(unit(along), unit(corners[-1] - corners[0]))), along)
    x, y, _ = ((corners - corners[0]) @ rotation).T
    outline: Points = x + 1j * y
    slab = Slab((loop_of(outline),), -thickness / 2, thickness / 2)
    return prism(vector(corners[0]), rotation, [slab])
