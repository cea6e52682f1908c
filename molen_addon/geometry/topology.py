"""Connectivity of triangle meshes, as half-edges in arrays.

Corner 3 f + i is vertex i of triangle f. The same number names the half-edge ("side") that runs
from that corner to the next.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Array

Index = NDArray[np.intp]


def following(corners: Index) -> Index:
    """Return the next corner of the same triangle, for each corner."""
    return np.asarray(corners + np.array([1, 1, -2])[corners % 3])


def twins(triangles: Index) -> Index | None:
    """Return each half-edge's opposite half-edge; None unless the surface is closed."""
    tails, heads = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    edges = np.minimum(tails, heads) * (int(tails.max(initial=0)) + 1) + np.maximum(tails, heads)
    order = np.argsort(edges, kind="stable")
    one, other = order[::2], order[1::2]
    if len(one) != len(other) or (tails[one] != heads[other]).any():
        return None
    if (heads[one] != tails[other]).any() or (edges[one[1:]] == edges[one[:-1]]).any():
        return None
    found = np.empty_like(order)
    found[one], found[other] = other, one
    return found


def normals_of(points: Array, triangles: NDArray[Any]) -> Array:
    """Return each triangle's normal, with a length of twice its area."""
    a, b, c = (points.take(column, axis=0) for column in triangles.T)
    return cross(b - a, c - a)


def cross(a: Array, b: Array) -> Array:
    """Return the cross products of two (n, 3) arrays, row by row; quicker than `np.cross`."""
    (ax, ay, az), (bx, by, bz) = a.T, b.T
    return np.column_stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def ends_of(pointers: Index) -> Index:
    """Follow each chain of pointers to the entry that points to itself (pointer jumping)."""
    while not np.array_equal(further := pointers[pointers], pointers):
        pointers = further
    return pointers


def components(count: int, first: Index, second: Index) -> Index:
    """Label the connected components of a graph of `count` nodes, each by its lowest node."""
    least = np.arange(count)
    while len(first):
        least[np.maximum(first, second)] = np.minimum(first, second)
        least = ends_of(least)
        first, second = least[first], least[second]
        apart = first != second
        first, second = first[apart], second[apart]
    return least
