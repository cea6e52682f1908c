"""Chamfers a solid's sharp edges narrowly, so that they catch the light in a render.

A chamfer only removes material, so teeth that cleared each other still do. Each half-edge that is
cut (see `topology`) gets a new vertex, which slides back into its face. Strips of triangles then
join the faces again.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from .arrays import Array
from .piece import Piece, Solid
from .topology import Index, components, cross, ends_of, following, normals_of, twins
from .triangulation import triangulate

# Over twice the angle up to which faces are shaded as one, so a chamfer's own edges are crisp.
SHARP = math.radians(68)
_OF_THICKNESS, _OF_PITCH = 0.06, 0.03
_ATTEMPTS = 6


def width_for(piece: Piece, solid: Solid) -> float:
    """Return a chamfer width that suits the solid's thickness and the pitch of its teeth."""
    first = solid.vertices[solid.triangles[:, 0]]
    normals = normals_of(solid.vertices, solid.triangles)
    # Twice its volume over its area, which for a plate is its thickness.
    widths = [_OF_THICKNESS * 2 / 3 * _dot(first, normals).sum() / (_lengths(normals).sum() or 1)]
    for loop in (loop for slab in piece.slabs for loop in slab.loops if loop.repeats > 1):
        widths.append(_OF_PITCH * math.tau * math.hypot(*loop.points[0]) / loop.repeats)
    return max(0.0, float(min(widths)))


def chamfered(solid: Solid, width: float) -> Solid:
    """Return the solid with its sharp convex edges chamfered, less widely where room is short.

    A mesh that is not closed, or whose faces cannot be kept from folding, is returned unchanged.
    """
    old = solid.triangles.astype(np.intp)
    twin = twins(old) if width > 0 else None
    if twin is None:
        return solid
    points, at = solid.vertices, old.ravel()
    normals = _unit(normals_of(points, old))
    bends = _dot(normals.repeat(3, axis=0), normals.take(twin // 3, axis=0))
    sides = np.flatnonzero((bends < math.cos(SHARP)) & (np.arange(len(at)) < twin))
    runs = points[at[following(sides)]] - points[at[sides]]
    sides = sides[_dot(cross(normals[sides // 3], normals[twin[sides] // 3]), runs) > 0]  # convex
    if not len(sides):
        return solid
    cut = np.concatenate([sides, twin[sides]])
    home = at[cut]
    corners = _split(at, twin, cut, len(points))
    slides, widths = _slides(points, normals, at, corners, cut, width)
    faces, strips = corners.reshape(-1, 3), _strips(corners, twin, cut, home)
    touched = np.flatnonzero(faces.max(axis=1) >= len(points))
    patches: Index | None = None
    for _ in range(_ATTEMPTS):
        moved = np.concatenate([points, points[home] + slides * widths[home, None]])
        folded = touched[_dot(normals_of(moved, faces[touched]), normals[touched]) <= 0]
        kept, filled, cramped = np.ones(len(faces), dtype=bool), [], []
        if len(folded) and patches is None:
            flat = np.flatnonzero((bends > 1 - 1e-10) & (np.arange(len(at)) < twin))
            patches = components(len(faces), flat // 3, twin[flat] // 3)
        if patches is not None:
            # A flat face's thin triangles fold over when its border moves: triangulate it again.
            small = np.bincount(patches)[patches[folded]] <= 2
            cramped += [folded[small]] if small.any() else []
            for patch in () if cramped else np.unique(patches[folded]):
                inside = patches == patch
                fresh = _refilled(moved, corners, twin, inside, normals[patch])
                if fresh is None:
                    cramped.append(np.flatnonzero(inside))
                else:
                    kept[inside] = False
                    filled.append(fresh)
        if not cramped:
            return _tidied(moved, np.concatenate([faces[kept], *filled, strips]))
        widths[old[np.concatenate(cramped)].ravel()] *= 0.4
    return solid


def _split(at: Index, twin: Index, cut: Index, count: int) -> Index:
    """Return each corner's vertex; the fan of corners that ends at `cut[i]` gets `count + i`."""
    is_split = np.zeros(count, dtype=bool)
    is_split[at[cut]] = True
    round_about = np.flatnonzero(is_split[at])
    place = np.zeros(len(at), dtype=np.intp)
    place[round_about] = np.arange(len(round_about))
    onward = place[following(twin[round_about])]
    onward[place[cut]] = place[cut]
    corners = at.copy()
    corners[cut] = count + np.arange(len(cut))
    corners[round_about] = corners[round_about[ends_of(onward)]]
    return corners


def _slides(
    points: Array, normals: Array, at: Index, corners: Index, cut: Index, width: float
) -> tuple[Array, Array]:
    """Return each new vertex's displacement per unit width, and the width at each old vertex.

    The displacement takes the vertex to a distance of 1 from both edges that bound its fan.
    """
    runs = points[at[following(cut)]] - points[at[cut]]
    along, lengths = _unit(runs), _lengths(runs)
    inward = cross(normals[cut // 3], along)
    arriving = np.empty(len(cut), dtype=np.intp)
    arriving[corners[following(cut)] - len(points)] = np.arange(len(cut))
    slides = inward + inward[arriving]
    slides /= np.maximum(1 + _dot(inward, inward[arriving]), 0.25)[:, None]
    slides[np.bincount(at[cut])[at[cut]] == 1] = 0  # a chamfer runs out where its edge ends
    # Neither end of a side may slide more than a third of the way along it.
    greed = np.maximum(
        _dot(slides, along) / lengths, -_dot(slides, along[arriving]) / lengths[arriving]
    )
    widths = np.full(len(points), width)
    np.minimum.at(widths, at[cut], 1 / np.maximum(3 * greed, 1 / width))
    return slides, widths


def _strips(corners: Index, twin: Index, cut: Index, home: Index) -> Index:
    """Return two triangles along each cut edge, and a cap where three or more edges meet."""
    mine, ahead, beside = corners[cut], corners[following(cut)], corners[following(twin[cut])]
    hub = np.empty(home.max() + 1, dtype=np.intp)
    hub[home] = mine
    found = np.concatenate(
        [np.column_stack([ahead, mine, beside]), np.column_stack([hub[home], beside, mine])]
    )
    return np.asarray(found[(found != found[:, [1, 2, 0]]).all(axis=1)])


def _refilled(
    points: Array, corners: Index, twin: Index, inside: NDArray[np.bool_], normal: Array
) -> Index | None:
    """Triangulate a flat patch again within its moved border; None if that crosses itself."""
    sides = (3 * np.flatnonzero(inside)[:, None] + np.arange(3)).ravel()
    sides = sides[~inside[twin[sides] // 3]]
    before = dict(zip(corners[following(sides)].tolist(), corners[sides].tolist(), strict=True))
    if len(before) < len(sides):
        return None
    rings = []
    while before:
        ring = [next(iter(before))]
        while (vertex := before.pop(ring[-1])) != ring[0]:
            ring.append(vertex)
        rings.append(ring[::-1])
    across = _unit(np.cross(normal, np.eye(3)[np.abs(normal).argmin()])[None])[0]
    plane = np.column_stack([across, np.cross(normal, across)])
    try:
        found = np.concatenate(rings)[triangulate([points[ring] @ plane for ring in rings])]
    except (IndexError, ValueError):
        return None
    is_whole = len(found) == len(sides) + 2 * len(rings) - 4
    return found if is_whole and (normals_of(points, found) @ normal > 0).all() else None


def _tidied(points: Array, triangles: Index) -> Solid:
    """Return the mesh without its unused vertices."""
    used = np.zeros(len(points), dtype=bool)
    used[triangles.ravel()] = True
    return Solid(points[used], (np.cumsum(used, dtype=np.int32) - 1)[triangles])


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", a, b))


def _lengths(a: Array) -> Array:
    return np.sqrt(_dot(a, a))


def _unit(a: Array) -> Array:
    return np.asarray(a / np.maximum(_lengths(a), 1e-300)[:, None])
