"""UV unwrapping by box projection: six views of a solid, at one scale in the unit square."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .piece import Solid
from .topology import normals_of

_MARGIN = 0.01  # of the solid's size, round each view
# For +X, +Y, +Z, -X, -Y and -Z: right and up as seen from outside, so that nothing is mirrored.
_VIEWS = np.array(
    [
        [[0, 1, 0], [0, 0, 1]],
        [[-1, 0, 0], [0, 0, 1]],
        [[1, 0, 0], [0, 1, 0]],
        [[0, -1, 0], [0, 0, 1]],
        [[1, 0, 0], [0, 0, 1]],
        [[-1, 0, 0], [0, 1, 0]],
    ]
)


def unwrapped(solid: Solid) -> NDArray[np.float32]:
    """Return UVs (triangles, 3, 2). Each triangle uses the view it faces most, so has an area."""
    points = solid.vertices
    if not len(solid.triangles):
        return np.zeros((0, 3, 2), dtype=np.float32)
    normals = normals_of(points, solid.triangles)
    axes = (np.abs(normals) * [1, 1.01, 1.5]).argmax(axis=1)  # a chamfer stays with its flat face
    views = axes + 3 * (normals[np.arange(len(axes)), axes] < 0)

    low, high = (np.array([end(column) for column in points.T]) for end in (np.min, np.max))
    sizes = np.abs(_VIEWS) @ (high - low) + 2 * _MARGIN * (high - low).max()
    # Opposite views lie side by side; the pairs are stacked, with top and bottom uppermost.
    width, heights = sizes[:, 0].max(), sizes[:3, 1]
    centres = np.column_stack(
        [np.repeat([0.5, 1.5], 3) * width, np.tile(np.cumsum(heights) - heights / 2, 2)]
    )
    scale = 1 / max(2 * width, heights.sum(), 1e-300)
    seen = (points - (low + high) / 2) @ _VIEWS.reshape(12, 3).T + centres.ravel()
    table = (seen * scale).astype(np.float32).reshape(-1, 2)
    return np.asarray(table.take(6 * solid.triangles + views[:, None], axis=0))
