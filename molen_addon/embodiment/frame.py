"""The base that joins the feet of all posts, and legs for it if it stands on edge."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..geometry.arrays import Array
from ..geometry.forms import beam, pieces_of, prism
from ..geometry.outlines import loop_of
from ..geometry.piece import Piece, Slab
from ..model.keys import GROUND
from ..model.names import DerivedName
from .planar.parts import Bar, Foot
from .planar.plane import Plane
from .planar.plates import outline
from .proportions import Proportions, up_of


def frame_pieces(
    plane: Plane,
    proportions: Proportions,
    feet: Sequence[Foot],
    floor: float,
    front: float,
    ground: float | None,
) -> list[Piece]:
    """Return the base as a minimum spanning tree of bars between the feet.

    `floor` is the height of the base's top, and `front` that of the highest piece. `ground` is the
    level, along the design's up direction, that legs must reach; None for no legs.
    """
    if not feet:
        return []
    radius, count = proportions.radius, len(feet)
    pads = [(foot.at, max(1.35 * radius, 1.3 * foot.radius)) for foot in feet]
    points = np.array([foot.at for foot in feet])
    # The lengths of the bars that might be needed. The last node is the plinth.
    lengths = np.full((count + 1, count + 1), np.inf)
    lengths[:count, :count] = np.abs(points[:, None] - points)
    if ground is None:
        lengths = lengths[:count, :count]
        if np.ptp(points.real) + np.ptp(points.imag) < radius:
            pads = [(pads[0][0], 2 * pads[0][1])]
    else:
        rise = plane.flat(up := up_of(plane.assembly.design))
        level = min(ground - radius, *((at / rise).real - 2 * size for at, size in pads))
        drops = (points / rise).real - level
        soles = points - rise * drops
        lengths[count, :count] = lengths[:count, count] = 1.5 * drops
        for leg in _legs((points / rise).imag / radius, drops / radius):
            lengths[count, leg] = lengths[leg, count] = 0.0
    rails = np.array([foot.rail for foot in feet])
    spanned = (rails[:, None] == rails) & (rails != "")
    lengths[:count, :count][spanned] = 0.0
    tree = _spanning_tree(lengths)
    if ground is not None:
        tree |= {(leg, count) for leg in np.flatnonzero(lengths[count] == 0).tolist()}
    edges = [(feet[a].at, feet[b].at) for a, b in sorted(tree) if b < count and not spanned[a, b]]
    bars = [Bar(GROUND, a, b, radius, 0.9 * radius) for a, b in edges if a != b]
    members = []
    if ground is not None:
        legs = sorted((a for a, b in tree if b == count), key=lambda a: (soles[a] / rise).imag)
        bars += [Bar(GROUND, feet[a].at, complex(soles[a]), radius, 0.9 * radius) for a in legs]
        back = floor - max(2.5 * radius, 0.1 * drops.max())
        depth, beyond = max(front + radius - back, 0.35 * drops.max()), 4j * radius * rise
        ends = np.array([soles[legs[0]] - beyond, soles[legs[-1]] + beyond]) - 0.5 * radius * rise
        start, end = (plane.place(at, back + depth / 2) for at in ends)
        members.append(beam(start, end, depth, radius, up))
    loops = tuple(loop_of(loop) for loop in outline(bars, pads, feet[0].at, 1.6 * radius))
    frame = plane.place(feet[0].at, floor), plane.frame
    base = prism(*frame, [Slab(loops, -1.2 * proportions.thickness, 0.0)])
    return pieces_of(
        DerivedName(GROUND, "frame"), GROUND, "frame", frame, [base, *members], whole=True
    )


def _legs(across: Array, drops: Array) -> list[int]:
    """Return the two outermost feet to give legs, if they are wide apart for their height."""
    if np.ptp(across) < 0.7 * drops.min():
        return []
    return [int((side * across + 1e-3 * drops).argmin()) for side in (1, -1)]


def _spanning_tree(lengths: Array) -> set[tuple[int, int]]:
    """Return a minimum spanning tree's edges, lower node first (Prim's algorithm)."""
    gaps, sources = lengths[-1].copy(), np.full(len(lengths), len(lengths) - 1)
    waiting = np.arange(len(lengths)) < len(lengths) - 1
    edges = set()
    while waiting.any():
        node = int(np.where(waiting, gaps, np.inf).argmin())
        edges.add((min(node, int(sources[node])), max(node, int(sources[node]))))
        waiting[node] = False
        sources = np.where(lengths[node] < gaps, node, sources)
        gaps = np.minimum(lengths[node], gaps)
    return edges
