"""Chooses the view when the user names none."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...geometry.arrays import PARALLEL, Array, norm
from ...geometry.forms import members_of
from ...geometry.piece import Piece
from ...geometry.solids import area
from .view import THREE_QUARTERS, view_from

_GRID = 56  # cells across the mechanism, in which to judge what is hidden
_POSES = 5


def keeps_plane(matrices: Array, normal: Array, size: float, center: Array) -> bool:
    """Return whether the poses (n, 4, 4) move every point only at right angles to `normal`."""
    turned = matrices[:, :3, :3]
    rise = (turned @ center + matrices[:, :3, 3] - center) @ normal
    return bool(max(np.abs(turned @ normal - normal).max(), np.abs(rise).max() / size) < PARALLEL)


def three_quarters(
    pieces: Sequence[Piece], poses: Mapping[str, Array], size: float, up: str
) -> Array:
    """Return the three-quarter view that best shows every moving body.

    `poses` has each body's matrices; a body that stands still has just one.
    """
    cell, bodies = size / _GRID, list(poses)
    moving = np.array([len(poses[body]) > 1 for body in bodies])
    clouds = [_cloud(piece, cell) for piece in pieces]
    owners = np.repeat([bodies.index(piece.body) for piece in pieces], [len(c) for c in clouds])
    views = [view_from(*angles, up) for angles in THREE_QUARTERS]
    merits = np.zeros(len(views))
    for moment in range(_POSES):
        matrices = [poses[piece.body][moment % len(poses[piece.body])] for piece in pieces]
        points = np.concatenate(
            [cloud @ m[:3, :3].T + m[:3, 3] for cloud, m in zip(clouds, matrices, strict=True)]
        )
        for index, view in enumerate(views):
            x, y, depth = view @ (points - points.mean(axis=0)).T / cell
            order = np.argsort(depth)
            nearest = np.unique((np.floor(x) * 4 * _GRID + np.floor(y))[order], return_index=True)[
                1
            ]
            areas = np.bincount(owners[order[nearest]], minlength=len(bodies))
            # The root makes a glimpse of a hidden body worth more than more of a large one.
            merits[index] += np.sqrt(areas[moving]).sum()
    return views[int(np.argmax(merits * (1 - 0.006 * np.arange(len(views)))))]


def _cloud(piece: Piece, cell: float) -> Array:
    """Points that fill a piece's outer loops densely enough to hide what is behind them."""
    random, found = np.random.default_rng(0), [piece.origin[None]]
    for member in members_of(piece) if piece.band is None else ():
        for slab in member.slabs:
            for outline in (each for loop in slab.loops if area(each := loop.whole()) > 0):
                girth, height = norm(np.ptp(outline, axis=0)), slab.top - slab.bottom
                count = int(4 * (area(outline) + girth * height) / cell**2) + 1
                edge = random.integers(len(outline), size=count)
                along, outward, upward = random.random((3, count, 1))
                rim = outline[edge] + along * (outline[edge - 1] - outline[edge])
                flat = outline.mean(axis=0) + np.sqrt(outward) * (rim - outline.mean(axis=0))
                local = np.hstack([flat, slab.bottom + upward * height])
                found.append(local @ member.rotation.T + member.origin)
    return np.concatenate(found)
