"""Fills polygons with triangles.

A sweep from left to right splits the region into monotone parts and fills each as it goes
(de Berg and others, Computational Geometry, chapter 3). It takes n log n steps.
"""

from __future__ import annotations

import cmath
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .arrays import Array

# The sweep runs at an angle that no drawing uses, so that no edge lies across it.
SWEEP = cmath.rect(1.0, 0.7311)
# Three points that bend by less than this, in radians, are in line: they make no triangle.
STRAIGHT = 1e-7
LOWER, UPPER = 1, -1


@dataclass
class _Funnel:
    """The vertices of a monotone part that still await triangles: a chain bent inward."""

    chain: list[int]
    side: int = 0


@dataclass
class _Gap:
    """A stretch of material on the sweep line, between a lower and an upper edge."""

    lower: int  # each edge is named by the vertex that it starts from
    upper: int
    funnels: list[_Funnel]  # two, lower first, just after two gaps have merged


class _Sweep:
    def __init__(self, points: list[complex], following: list[int]) -> None:
        self.points = points
        self.following = following
        self.gaps: list[_Gap] = []  # from the bottom up
        self.ends: dict[int, _Gap] = {}  # by edge
        self.corners: list[int] = []  # three for each triangle

    def bend(self, a: int, b: int, c: int) -> float:
        """The sine of the turn to the left at b."""
        p = self.points
        turn = (p[b] - p[a]).conjugate() * (p[c] - p[b])
        return turn.imag / (abs(turn) or 1.0)

    def feed(self, funnel: _Funnel, vertex: int, side: int) -> None:
        """Add a vertex on one side of a monotone part, with every triangle that it completes."""
        chain, corners = funnel.chain, self.corners
        b = chain[-1]
        if funnel.side != side:  # it sees the whole chain
            last = chain.pop()
            while chain:
                a = chain.pop()
                corners += (a, b, vertex) if funnel.side == LOWER else (b, a, vertex)
                b = a
            funnel.chain, funnel.side = [last, vertex], side
            return
        p = self.points
        while len(chain) > 1:
            a = chain[-2]
            # `bend`, inlined: this is the hottest spot in building a solid.
            turn = (p[b] - p[a]).conjugate() * (p[vertex] - p[b])
            if side * turn.imag <= STRAIGHT * abs(turn):
                break
            chain.pop()
            corners += (a, b, vertex) if side == LOWER else (b, a, vertex)
            b = a
        chain.append(vertex)

    def close(self, funnel: _Funnel, vertex: int) -> None:
        self.feed(funnel, vertex, -funnel.side)

    def advance(self, gap: _Gap, vertex: int, side: int) -> None:
        if len(gap.funnels) == 2:
            self.close(gap.funnels.pop(0 if side == LOWER else 1), vertex)
        self.feed(gap.funnels[0], vertex, side)

    def put(self, index: int, gap: _Gap) -> None:
        self.gaps.insert(index, gap)
        self.ends[gap.lower] = self.ends[gap.upper] = gap

    def lower_edge_over(self, vertex: int) -> Callable[[_Gap], float]:
        def height(gap: _Gap) -> float:
            start, end = self.points[gap.lower], self.points[self.following[gap.lower]]
            return -((end - start).conjugate() * (self.points[vertex] - start)).imag

        return height

    def open(self, before: int, vertex: int) -> None:
        """Both edges leave to the right: new material begins, or a gap is split in two."""
        index = bisect_left(self.gaps, 0.0, key=self.lower_edge_over(vertex))
        if self.bend(before, vertex, self.following[vertex]) > 0:
            self.put(index, _Gap(vertex, before, [_Funnel([vertex])]))
            return
        if index == 0:
            raise ValueError("a hole lies outside the outline")
        gap = self.gaps.pop(index - 1)
        if len(gap.funnels) == 1:
            old = gap.funnels[0]
            gap.funnels.insert(0 if old.side == LOWER else 1, _Funnel([old.chain[-1]]))
        below, above = gap.funnels
        self.feed(below, vertex, UPPER)
        self.feed(above, vertex, LOWER)
        self.put(index - 1, _Gap(vertex, gap.upper, [above]))
        self.put(index - 1, _Gap(gap.lower, before, [below]))

    def finish(self, before: int, vertex: int) -> None:
        """Both edges arrive from the left: material ends, or two gaps merge."""
        above, below = self.ends.pop(before), self.ends.pop(vertex)
        self.gaps[:] = [gap for gap in self.gaps if gap is not above]
        if above is below:
            for funnel in above.funnels:
                self.close(funnel, vertex)
            return
        self.advance(below, vertex, UPPER)
        self.advance(above, vertex, LOWER)
        below.funnels += above.funnels
        below.upper = above.upper
        self.ends[below.upper] = below

    def run(self, order: list[int], preceding: list[int]) -> None:
        ends, feed = self.ends, self.feed
        for vertex in order:
            before = preceding[vertex]
            if before in ends:
                if vertex in ends:
                    self.finish(before, vertex)
                    continue
                gap = ends[vertex] = ends.pop(before)
                gap.lower, side = vertex, LOWER
            elif vertex in ends:
                gap = ends[before] = ends.pop(vertex)
                gap.upper, side = before, UPPER
            else:
                self.open(before, vertex)
                continue
            if len(gap.funnels) == 1:  # nearly always
                feed(gap.funnels[0], vertex, side)
            else:
                self.advance(gap, vertex, side)


def triangulate(polygons: Sequence[Array]) -> NDArray[np.int32]:
    """Counter-clockwise triangles, as indices into the polygons' points laid end to end.

    Outlines run counter-clockwise and holes clockwise, in any number and order. They must not
    cross or touch. Every point is used, so the triangles join walls along the same edges.
    """
    flat = np.concatenate(polygons, dtype=np.float64) + 0.0
    return _triangles(flat.tobytes(), tuple(len(each) for each in polygons)).copy()


@lru_cache(maxsize=8)  # a wheel's two faces mostly have one outline
def _triangles(coordinates: bytes, counts: tuple[int, ...]) -> NDArray[np.int32]:
    flat = np.frombuffer(coordinates).reshape(sum(counts), -1)
    points = (flat[:, 0] + 1j * flat[:, 1]) * SWEEP
    sizes = np.array([count for count in counts if count], dtype=np.intp)
    lasts = sizes.cumsum() - 1
    firsts = lasts - sizes + 1
    preceding, following = np.arange(len(flat)) - 1, np.arange(len(flat)) + 1
    preceding[firsts], following[lasts] = lasts, firsts
    sweep = _Sweep(points.tolist(), following.tolist())
    sweep.run(np.argsort(points, kind="stable").tolist(), preceding.tolist())  # by x, then by y
    return np.fromiter(sweep.corners, np.int32, len(sweep.corners)).reshape(-1, 3)
