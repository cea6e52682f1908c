"""The base types of a 3D picture, in the picture's coordinates and the assembled pose."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...geometry.piece import Piece

Index = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class PaintedSurface:
    """Flat faces, each given by the edges round it and its holes."""

    edges: Array  # (n, 2, 3)
    faces: Index  # (n,): the face of each edge
    normals: Array  # (faces, 3), outward

    @classmethod
    def joined(cls, surfaces: Sequence[PaintedSurface]) -> PaintedSurface:
        firsts = np.cumsum([0] + [len(each.normals) for each in surfaces])
        return cls(
            np.concatenate([each.edges for each in surfaces]),
            np.concatenate([each.faces + n for each, n in zip(surfaces, firsts, strict=False)]),
            np.concatenate([each.normals for each in surfaces]),
        )


@dataclass(frozen=True, eq=False)
class Cut:
    """A half-space that clips a form. It keeps the points p with `normal @ p <= level`."""

    normal: Array
    level: float


class PaintedForm(ABC):
    """A part of a piece that can paint itself correctly, whole or clipped by cuts."""

    piece: Piece
    surface: PaintedSurface
    directions: Array  # (n, 3): the normals that it prefers to be cut by
    # A filled form is cut only by its one direction, and the nearer portion must cover the cut.
    # A hollow one is a skin, and can be cut any way.
    filled: bool
    price = 1.0  # the cost of one more portion, as a multiple of the usual size in the file

    @abstractmethod
    def markup(self, cuts: Sequence[Cut]) -> str: ...


def ring_edges(points: Array) -> Array:
    """The edges of a closed polygon, (n, 2, 3)."""
    return np.stack([points, np.roll(points, -1, axis=0)], axis=1)
