"""The rows of a sweep, as they come in, in any order."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array

Indices = NDArray[np.intp]
Shapes = Mapping[str, tuple[int, ...]]  # of one design's figure, for each measure


@dataclass
class Rows:
    """The results of some designs. A figure is valid where `done` is set and no reason is given."""

    done: NDArray[np.bool_]
    figures: dict[str, Array] = field(default_factory=dict)
    reasons: dict[int, str] = field(default_factory=dict)  # why a design failed, by its place here

    @classmethod
    def blank(cls, count: int, shapes: Shapes) -> Rows:
        figures = {name: np.empty((count, *shape)) for name, shape in shapes.items()}
        return cls(np.zeros(count, bool), figures)


class RowStore:
    """Collects the rows of a whole sweep, and reports progress."""

    def __init__(
        self, count: int, shapes: Shapes, progress: Callable[[int, int], object] | None
    ) -> None:
        self.rows = Rows.blank(count, shapes)
        self._finished, self._progress = 0, progress

    def waiting(self) -> Indices:
        return np.flatnonzero(~self.rows.done)

    def keep(self, indices: Indices, rows: Rows) -> None:
        """Store these designs' rows. `done` is set last, so an interrupt leaves no half row."""
        for name, figures in rows.figures.items():
            self.rows.figures[name][indices] = figures
        self.rows.reasons |= {int(indices[place]): text for place, text in rows.reasons.items()}
        self.rows.done[indices] = rows.done
        self._finished += int(rows.done.sum())
        if self._progress is not None:
            self._progress(self._finished, len(self.rows.done))
