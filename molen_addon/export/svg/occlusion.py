"""Finds what hides what, by casting a grid of rays at many moments of the motion."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array
from .forms import Index, PaintedForm, PaintedSurface
from .projection import Projection

_LEVEL = 0.05  # surfaces nearer together than this may be painted in either order


@dataclass(frozen=True, eq=False)
class Occlusion:
    """Where rays hit surfaces, and pairs of hits on one ray: the visible one and one behind it."""

    forms: Index  # (hits,)
    points: Array  # (hits, 3): where the point that is hit is in the assembled pose
    seen: Index  # (pairs,): a hit
    hidden: Index  # (pairs,): a hit
    moments: Index  # (pairs,): which of the times


def covered_area(forms: Sequence[PaintedForm]) -> float:
    """About how much of the picture the forms cover, counting every layer."""
    cell, shift = 5.0, np.zeros((1, 3))
    return cell**2 * sum(len(_hits(f.surface, np.eye(3)[None] / cell, shift)[0]) for f in forms)


def look(
    projection: Projection, forms: Sequence[PaintedForm], times: Array, cell: float
) -> Occlusion:
    """Cast rays `cell` apart at each time. The grid is jittered, so nothing thin is missed."""
    # Roberts's sequence, which spreads the shifts evenly over a cell.
    jitter = np.zeros((len(times), 3))
    jitter[:, :2] = np.outer(np.arange(len(times)) + 0.5, [0.7548777, 0.5698403]) % 1 * cell
    poses = {
        body: projection.rigid_motions(body, times) for body in {form.piece.body for form in forms}
    }
    found = []
    for index, form in enumerate(forms):
        turned, shift = poses[form.piece.body]
        shift = shift + jitter
        moments, hits = _hits(form.surface, turned / cell, shift / cell)
        column, row = hits[:, :2].astype(np.intp).T
        hits *= cell
        points = np.einsum("nij,ni->nj", turned[moments], hits - shift[moments])
        rays = (moments << 24) + (row << 12) + column
        found.append((np.full(len(rays), index), points, rays, hits[:, 2]))
    owners, points, rays, depths = map(np.concatenate, zip(*found, strict=True))

    depth_steps = (depths - depths.min(initial=0)) / (np.ptp(np.append(depths, 0)) + 1) * 2**24
    order = np.argsort((rays << 24) + depth_steps.astype(np.intp))
    first = np.diff(rays[order], prepend=-1) != 0
    seen = order[np.flatnonzero(first)[np.cumsum(first) - 1]]
    behind = depths[order] - depths[seen] > _LEVEL
    seen, hidden = seen[behind], order[behind]
    return Occlusion(owners, points, seen, hidden, rays[seen] >> 24)


def _hits(surface: PaintedSurface, turned: Array, shift: Array) -> tuple[Index, Array]:
    """Rasterize the front faces: return the pose index and point of each hit at integer X, Y.

    This is a scanline fill: along a row, a face begins and ends at alternate crossings of its
    edges.
    """
    moments, edges = np.nonzero((turned[:, 2] @ surface.normals.T < -1e-12)[:, surface.faces])
    ends = surface.edges[edges] @ turned[moments].transpose(0, 2, 1) + shift[moments, None]
    which, crossings = _whole_steps(ends[:, 0], ends[:, 1], 1)
    moments, faces = moments[which], surface.faces[edges[which]]
    order = np.lexsort((crossings[:, 0], crossings[:, 1], faces + len(surface.normals) * moments))
    starts, stops = order[0:-1:2], order[1::2]
    which, hits = _whole_steps(crossings[starts], crossings[stops], 0)
    return moments[starts[which]], hits


def _whole_steps(starts: Array, stops: Array, axis: int) -> tuple[Index, Array]:
    """Return where segments cross integer values of a coordinate: segment indices and points."""
    low = np.ceil(np.minimum(starts[:, axis], stops[:, axis]))
    counts = (np.ceil(np.maximum(starts[:, axis], stops[:, axis])) - low).astype(np.intp)
    which = np.repeat(np.arange(len(counts)), counts)
    whole = low[which] + np.arange(len(which)) - (np.cumsum(counts) - counts)[which]
    start, step = starts[which], (stops - starts)[which]
    points = start + step * ((whole - start[:, axis]) / step[:, axis])[:, None]
    points[:, axis] = whole
    if axis == 0:
        points[:, 1] = start[:, 1]
    return which, points
