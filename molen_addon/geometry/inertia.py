"""Volume, centroid and second moments of meshes and plates, in the solid's own length unit."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .arrays import Array, vector
from .outlines import Points
from .piece import Solid


@dataclass(frozen=True, eq=False)
class VolumeMoments:
    """A solid's volume, its centroid c, and the integral of (x - c)(x - c)' over it."""

    volume: float
    center: Array
    second: Array  # (3, 3)

    def placed(self, origin: Array, rotation: Array) -> VolumeMoments:
        """Return the moments once the solid is turned by `rotation` and moved to `origin`."""
        second = rotation @ self.second @ rotation.T
        return VolumeMoments(self.volume, origin + rotation @ self.center, second)


def inertia_tensor(second: Array) -> Array:
    """Return the inertia tensor I = trace(S) 1 - S, given the second moments S."""
    tensor: Array = np.trace(second) * np.eye(3) - second
    return tensor


def combined(parts: Iterable[VolumeMoments]) -> VolumeMoments:
    """Return the moments of several solids together, by the parallel axis theorem."""
    found = list(parts)
    volumes, centers = vector([p.volume for p in found]), vector([p.center for p in found])
    center = volumes @ centers / volumes.sum()
    second = sum(p.second for p in found) + (centers - center).T * volumes @ (centers - center)
    return VolumeMoments(float(volumes.sum()), center, second)


def solid_moments(solid: Solid) -> VolumeMoments:
    """Sum the signed tetrahedra that join one point to the triangles of a closed mesh.

    A tetrahedron's second moment is V / 20 (s s' + the sum of v v'), where s sums its corners v.
    """
    origin = solid.vertices.mean(axis=0)
    corners = (solid.vertices - origin)[solid.triangles]
    volumes, sums = np.linalg.det(corners) / 6, corners.sum(axis=1)
    volume = float(volumes.sum())
    center = volumes @ sums / (4 * volume)
    points = np.concatenate([corners, sums[:, None]], axis=1)
    second = np.einsum("t,tvi,tvj->ij", volumes / 20, points, points)
    return VolumeMoments(volume, origin + center, second - volume * np.outer(center, center))


def prism_moments(outlines: Iterable[Points], thickness: float) -> VolumeMoments:
    """Return the moments of a plate centred on the XY plane.

    Outlines run counter-clockwise, and holes clockwise. A triangle's second moment is A / 12 (s s'
    + the sum of v v'), where s sums its corners v.
    """
    edges = np.concatenate([np.column_stack([each, np.roll(each, -1)]) for each in outlines])
    areas = (edges[:, 0].conj() * edges[:, 1]).imag / 2
    flat = np.column_stack([edges, edges.sum(axis=1)])
    points = np.stack([flat.real, flat.imag, np.zeros(flat.shape)], axis=-1)
    area = float(areas.sum())
    center = areas @ points[:, 2] / (3 * area)
    second = np.einsum("t,tvi,tvj->ij", areas / 12, points, points)
    second += area * (np.diag([0, 0, thickness**2 / 12]) - np.outer(center, center))
    return VolumeMoments(area * thickness, center, thickness * second)
