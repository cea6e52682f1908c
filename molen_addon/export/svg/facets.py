"""Draws solids face by face, with flat shading."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...geometry.piece import Piece, Solid
from ...geometry.topology import components, normals_of
from ..keyframes import with_rates
from .forms import Cut, Index, PaintedForm, PaintedSurface, ring_edges
from .markup import element
from .palette import edge, lighting, toned
from .paths import complex_of, polyline_data
from .projection import Projection

_CREASE = np.cos(np.radians(25))  # faces that meet more sharply have a line between them
_MORPH_TOLERANCE = 0.45


@dataclass(frozen=True, eq=False)
class Face:
    """A convex face of a solid, in the picture's coordinates."""

    points: Array  # (n, 3)
    normal: Array
    inked: NDArray[np.bool_]  # (n,): whether the edge from each point to the next is drawn

    def clipped(self, cut: Cut) -> Face | None:
        """Return the part that a cut keeps (Sutherland-Hodgman). The new edge is not inked."""
        heights = self.points @ cut.normal - cut.level
        if (heights <= 0).all():
            return self
        points, inked = [], []
        for a, (start, end) in enumerate(ring_edges(self.points)):
            here, there = heights[a], heights[(a + 1) % len(heights)]
            if here <= 0:
                points.append(start)
                inked.append(self.inked[a])
            if (here <= 0) != (there <= 0):
                points.append(start + here / (here - there) * (end - start))
                inked.append(self.inked[a] and there <= 0)
        return Face(np.array(points), self.normal, np.array(inked)) if points else None


class Facets(PaintedForm):
    """Faces that never hide one another, or, if they stand still, are in order of depth."""

    filled = False

    def __init__(self, projection: Projection, piece: Piece, faces: Sequence[Face]) -> None:
        self.projection, self.piece, self.faces = projection, piece, faces
        self.surface = PaintedSurface(
            np.concatenate([ring_edges(face.points) for face in faces]),
            np.repeat(np.arange(len(faces)), [len(face.points) for face in faces]),
            np.array([face.normal for face in faces]),
        )
        self.directions = np.linalg.eigh(np.cov(self.surface.edges[:, 0].T))[1].T
        self.price = 16.0 if piece.body in projection.moving else 1.0

    def markup(self, cuts: Sequence[Cut]) -> str:
        faces = list(self.faces)
        for cut in cuts:
            faces = [part for face in faces if (part := face.clipped(cut))]
        if not faces:
            return ""
        return (
            self._moving(faces) if self.piece.body in self.projection.moving else self._still(faces)
        )

    def _still(self, faces: list[Face]) -> str:
        color = self.projection.colors[self.piece]
        found = []
        for shade, alike in groupby(faces, lambda face: toned(color, lighting(face.normal))):
            data = "".join(polyline_data(complex_of(face.points)) + "z" for face in alike)
            # The stroke closes the hairline between faces.
            found.append(element("path", d=data, fill=shade, stroke=shade))
        lines = {
            polyline_data(np.sort(complex_of(line).round(1))): None
            for face in faces
            for line in ring_edges(face.points)[face.inked]
        }
        if lines:
            found.append(element("path", d="".join(lines), fill="none", stroke=edge(color)))
        return element("g", "".join(found), stroke_width=0.6, fill_rule="nonzero")

    def _moving(self, faces: list[Face]) -> str:
        """Animate each face's corners linearly, and show it only while it faces the eye."""
        projection, body, timeline = self.projection, self.piece.body, self.projection.timeline
        corners = np.unique(np.concatenate([face.points for face in faces]), axis=0)

        def seen(points: Array, times: Array) -> Array:
            turned, shift = projection.rigid_motions(body, times)
            return np.asarray(points @ turned.transpose(0, 2, 1) + shift[:, None])[..., :2]

        period = projection.periods[body]
        sample = with_rates(
            lambda times: seen(corners, times).reshape(len(times), -1).T, 0, timeline.span(period)
        )
        times = timeline.keys(sample, period, _MORPH_TOLERANCE, "linear").times
        turned = projection.rigid_motions(body, times)[0]
        color = projection.colors[self.piece]
        found = []
        for face in faces:
            shapes = [polyline_data(each) + "z" for each in complex_of(seen(face.points, times))]
            few = np.append(np.arange(0, len(times) - 1, 3), len(times) - 1)
            shades = [toned(color, lighting(normal)) for normal in turned[few] @ face.normal]
            changes = timeline.sequence("d", times, shapes)
            changes += timeline.sequence("color", times[few], shades)
            path = element("path", changes, d=shapes[0], color=shades[0], fill="currentColor")
            found.append(timeline.while_positive(path, times, -turned[:, 2] @ face.normal))
        return element("g", "".join(found), stroke=edge(color), stroke_width=0.5)


def facets_of(projection: Projection, piece: Piece, solid: Solid) -> list[Facets]:
    """Return a form for each convex component of a solid, and for each plane of the others."""
    vertices = projection.placed(solid.vertices)
    still = piece.body not in projection.moving
    forms = []
    every = solid.triangles.astype(np.intp)
    labels = components(len(vertices), every.ravel(), every[:, [1, 2, 0]].ravel())[every[:, 0]]
    for triangles in (every[labels == label] for label in np.unique(labels)):
        faces = _faces(vertices, triangles, still)
        points = vertices[np.unique(triangles)]
        if all(((points - face.points[0]) @ face.normal).max() < 0.05 for face in faces):
            groups = [faces]
        else:
            planes: dict[tuple[float, ...], list[Face]] = {}
            for face in faces:
                plane = np.append(face.normal, face.normal @ face.points[0] / 100).round(3)
                planes.setdefault(tuple(plane), []).append(face)
            groups = list(planes.values())
        forms += [Facets(projection, piece, group) for group in groups if group]
    return forms


def _faces(vertices: Array, triangles: Index, still: bool) -> list[Face]:
    """Merge neighbouring coplanar triangles into convex faces. If `still`, drop back faces."""
    normals = normals_of(vertices, triangles)
    areas = np.linalg.norm(normals, axis=1)
    normals = normals[areas > 1e-9] / areas[areas > 1e-9, None]
    rings: dict[int, list[int]] = dict(enumerate(triangles[areas > 1e-9].tolist()))

    def sides(ring: list[int]) -> list[tuple[int, int]]:
        return list(zip(ring, ring[1:] + ring[:1], strict=True))

    owners = {side: index for index, ring in rings.items() for side in sides(ring)}
    for start, end in list(owners):
        mine, other = owners.get((start, end)), owners.get((end, start))
        if mine is None or other in (None, mine) or normals[mine] @ normals[other] < 1 - 1e-9:
            continue
        assert other is not None
        first, second = rings[mine], rings[other]
        i, j = first.index(end), second.index(start)
        ring = (first[i:] + first[:i])[:-1] + (second[j:] + second[:j])[:-1]
        steps = np.diff(vertices[ring + ring[:2]], axis=0)
        if (np.cross(steps[:-1], steps[1:]) @ normals[mine] > -1e-9).all():
            rings[mine] = ring
            del rings[other], owners[start, end], owners[end, start]
            owners.update(dict.fromkeys(sides(ring), mine))

    faces = []
    for index, ring in rings.items():
        if normals[index, 2] < -1e-9 or not still:
            beyond = normals[[owners.get((end, start), index) for start, end in sides(ring)]]
            inked = (beyond @ normals[index] < _CREASE) | (beyond[:, 2] >= -1e-9)
            faces.append(Face(vertices[ring], normals[index], inked))
    return faces
