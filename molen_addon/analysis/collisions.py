"""Collision detection: finds parts that run into each other at some time of the cycle.

In the broad phase, bounding boxes rule out most pairs and times. In the narrow phase, the edges of
each piece are tested against the other's prisms. A wheel counts as the ring that it sweeps, so two
that mesh are not compared.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..embodiment.build import Embodiment
from ..embodiment.clearance import CollisionPrism, CollisionShape, collision_shape_of, on_own_axle
from ..embodiment.cycle import Cycle, carried, inverse
from ..embodiment.proportions import proportions_of
from ..geometry.arrays import Array, parallel
from ..geometry.piece import Piece
from ..model.cancellation import checkpoint
from ..model.errors import TimedText
from ..model.keys import GROUND
from ..model.names import DerivedName, owner_of, role_of, source_of
from ..model.parts.shapes import Shaft
from ..solver.trajectory.poses import PoseSampler

DEPTH = 0.06  # in boss radii: a shallower overlap is a touch, or the likeness of a slanted face
EDGES = 40  # about how many are followed round each prism
STRETCH = 32  # times that are examined at once
MOST_WARNINGS = 12


def collision_warnings(embodiment: Embodiment) -> list[str]:
    """Return a warning for each pair of parts that overlap, with the first time it was seen."""
    found = sorted(_collisions(embodiment).items(), key=lambda item: item[1])
    lines = [
        TimedText(f"{a} and {b} run into each other at ", time, spec=".4g")
        if time
        else f"{a} and {b} overlap"
        for (a, b), time in found[:MOST_WARNINGS]
    ]
    more = len(found) - len(lines)
    return lines + ([f"{more} more pairs of parts run into each other"] if more else [])


def _collisions(embodiment: Embodiment) -> dict[tuple[str, str], float]:
    poses = embodiment.poses
    radius = proportions_of(poses).radius
    colliders = [
        part for piece in embodiment.pieces for part in _parts(collision_shape_of(poses, piece))
    ]
    probes: dict[str, list[Array]] = {}
    for collider in colliders:
        probes.setdefault(collider.body, []).append(collider.corners)
    cycle = Cycle(poses, {body: np.concatenate(each) for body, each in probes.items()}, radius)
    excused, wire = _Excuses(embodiment), cache(_wire)
    found: dict[tuple[str, str], float] = {}
    for a, b, times in _near_pairs(cycle, colliders, excused, 1e-3 * radius):
        checkpoint()
        matrices = inverse(cycle.matrices(b.body)[times]) @ cycle.matrices(a.body)[times]
        back = inverse(matrices)
        close = np.flatnonzero(_boxes_meet(a, b, matrices) & _boxes_meet(b, a, back))
        if _only_spins(a, matrices, radius) or _only_spins(b, back, radius):
            close = close[:1]
        elif len(close) > 4 * STRETCH:
            close = close[_distinct(a, matrices[close], radius)]
        if len(close):
            slim, other, moves = (a, b, matrices) if a.beads[1] < b.beads[1] else (b, a, back)
            beads = carried(moves[close], slim.beads[0]).reshape(-1, 3)
            near = other.within(beads, np.full(len(beads), slim.beads[1]))
            close = close[near.reshape(len(close), -1).any(axis=1)]
        for start in range(0, len(close), STRETCH):
            some = close[start : start + STRETCH]
            hit = _enters(wire(a), b, matrices[some], DEPTH * radius)
            hit |= _enters(wire(b), a, back[some], DEPTH * radius)
            if hit.any():
                time = float(cycle.times[times[some[hit.argmax()]]])
                pair = _label(embodiment, a.piece), _label(embodiment, b.piece)
                found[pair] = min(time, found.get(pair, time))
                break
    return found


def _parts(collider: CollisionShape) -> list[CollisionShape]:
    """Split a tower or a crankshaft into its prisms, whose bounding boxes are tighter."""
    if collider.piece.role == "pin" or all(block.ring for block in collider.blocks):
        return [collider]
    return [CollisionShape(collider.piece, collider.body, (block,)) for block in collider.blocks]


def _distinct(collider: CollisionShape, matrices: Array, step: float) -> NDArray[np.intp]:
    """Return the indices of the matrices that put a shape where no earlier one has put it."""
    cells = (carried(matrices, collider.corners[[0, 3, 5]]) // step).reshape(len(matrices), -1)
    return np.sort(np.unique(cells, axis=0, return_index=True)[1])


def _label(embodiment: Embodiment, piece: Piece) -> str:
    owner, kind = owner_of(piece.name), role_of(piece.name)
    if owner == GROUND:
        return "the frame"
    if owner in embodiment.poses.assembly.design.joints:
        return f"the {kind or 'pin'} of {owner!r}"
    return repr(owner) if kind in ("", "copy") else f"the {kind} of {owner!r}"


class _Excuses:
    """Called with two pieces, says whether they are meant to touch."""

    def __init__(self, embodiment: Embodiment) -> None:
        poses = embodiment.poses
        self.design, gearing = poses.assembly.design, poses.assembly.gearing
        pairs = [
            (constraint.first, constraint.second)
            for constraint in gearing.ratio_constraints
            if constraint.belt is None
        ]
        pairs += [(name, pulley) for name, run in gearing.belts.items() for pulley in run.pulleys]
        for name, joint in self.design.joints.items():
            pairs += () if joint.has_axis else itertools.combinations(self.design.holders[name], 2)
        self.mates = {*pairs, *(pair[::-1] for pair in pairs)}
        assembly = poses.assembly
        touching = [each.parts for each in assembly.couplings if each.parts[1] in gearing.wheels]
        for name, each in assembly.attachments.items():
            touching += itertools.product(
                each.wheels, (name, DerivedName(name, "mount"), *each.pins)
            )
        self.touching = set(map(frozenset, touching))  # by the names of the pieces themselves
        self.shafts = {
            piece.name
            for piece in embodiment.pieces
            if isinstance(self.design.shapes.get(piece.name), Shaft)
            and (on_own_axle(poses, piece) or _slides_endwise(poses, piece))
        }

    def __call__(self, a: Piece, b: Piece) -> bool:
        owners = owner_of(a.name), owner_of(b.name)
        if a is b or owners in self.mates or frozenset((a.name, b.name)) in self.touching:
            return True
        if a.body == b.body and "belt" not in (a.role, b.role):
            return owners[0] == owners[1] or not {a.role, b.role} <= {"gear", "pulley"}
        return self._bears(a, b) or self._bears(b, a)

    def _bears(self, axle: Piece, other: Piece) -> bool:
        """Whether `axle` belongs in `other`: a block in its slot, a shaft in a wall, or a pin."""
        slider = self.design.joints.get(source_of(axle.body, "slider"))
        slide = slider.slides if slider else None
        if slide and other.name in (slide.on, DerivedName(owner_of(axle.name), "rail")):
            return True
        if axle.name in self.shafts:
            return other.body == GROUND and other.role in ("shape", "frame")
        return other.body in self.design.holders.get(axle.name, ()) and other.role == "link"


def _slides_endwise(poses: PoseSampler, piece: Piece) -> bool:
    guide = poses.assembly.guides.get(piece.body)
    return guide is not None and bool(parallel(guide, piece.rotation[:, 2]))


def _near_pairs(
    cycle: Cycle, colliders: Sequence[CollisionShape], excused: _Excuses, touch: float
) -> Iterator[tuple[CollisionShape, CollisionShape, NDArray[np.intp]]]:
    """Pairs whose boxes overlap, with the times (as indices) at which they do."""
    sweeps = [cycle.paths(collider.body, collider.corners) for collider in colliders]
    low = np.array([paths.min(axis=1) for paths in sweeps]) + touch
    high = np.array([paths.max(axis=1) for paths in sweeps])
    near = (low.min(axis=1)[:, None] < high.max(axis=1)).all(axis=2)
    for i, row in enumerate(np.triu(near & near.T, 1)):
        others = np.flatnonzero(row)
        meets = ((low[i] < high[others]) & (low[others] < high[i])).all(axis=2)
        for k in np.flatnonzero(meets.any(axis=1)):
            a, b = colliders[i], colliders[others[k]]
            if not excused(a.piece, b.piece):
                yield a, b, np.flatnonzero(meets[k])[: 1 if a.body == b.body else None]


def _only_spins(collider: CollisionShape, matrices: Array, radius: float) -> bool:
    """Return whether a shape is round and only spins in place, so that one test is enough."""
    if collider.piece.role != "pin" and not all(block.ring for block in collider.blocks):
        return False
    axis = carried(matrices, collider.blocks[0].placed(np.array([[0, 0, 0], [0, 0, radius]])))
    return bool(np.abs(axis - axis[0]).max() < 1e-4 * radius)


def _boxes_meet(a: CollisionShape, b: CollisionShape, matrices: Array) -> NDArray[np.bool_]:
    """Whether a's box, moved by each matrix, reaches b's along every one of b's directions."""
    seen, own = carried(matrices, a.corners) @ b.rotation, b.corners @ b.rotation
    apart = (seen.min(axis=1) >= own.max(axis=0)) | (seen.max(axis=1) <= own.min(axis=0))
    meets: NDArray[np.bool_] = ~apart.any(axis=1)
    return meets


def _wire(collider: CollisionShape) -> Array:
    """Segments on a piece's surface, in the assembled pose: their ends in turn, (2 n, 3)."""
    wires = []
    for block in collider.blocks:
        lengths = np.abs(block.ends - block.starts)
        spacing = lengths.sum() / EDGES
        # Every long edge, in parts, and a sample of the short ones.
        marks = lengths.cumsum() // (spacing / 2)
        kept = np.flatnonzero(np.diff(marks, prepend=-1))
        parts = np.ceil(lengths[kept] / spacing).astype(int).clip(min=1)
        edge = kept.repeat(parts)
        rank = np.arange(len(edge)) - (parts.cumsum() - parts).repeat(parts)
        shares = (rank[:, None] + np.array([0, 1])) / parts.repeat(parts)[:, None]
        flat = block.starts[edge, None] + shares * (block.ends - block.starts)[edge, None]
        levels = np.linspace(block.bottom, block.top, 3)
        pairs = [(flat, np.full(flat.shape, level)) for level in levels]
        pairs.append((flat[:, [0, 0]], np.broadcast_to(levels[[0, 2]], flat.shape)))
        for points, heights in pairs:
            local = np.stack([points.real, points.imag, heights], axis=-1)
            wires.append(block.placed(local.reshape(-1, 3)))
    return np.concatenate(wires)


def _enters(
    wire: Array, collider: CollisionShape, matrices: Array, depth: float
) -> NDArray[np.bool_]:
    """Return, for each matrix, whether any of the moved segments is inside the shape."""
    hit = np.zeros(len(matrices), dtype=bool)
    for _, group in itertools.groupby(collider.blocks, key=lambda block: id(block.matrix)):
        blocks = list(group)
        seen = carried(inverse(blocks[0].matrix) @ matrices, wire).reshape(-1, 2, 3)
        low, high = np.minimum(seen[:, 0], seen[:, 1]), np.maximum(seen[:, 0], seen[:, 1])
        boxes = np.concatenate([block.box for block in blocks])
        near = np.flatnonzero(((low < boxes.max(axis=0)) & (high > boxes.min(axis=0))).all(axis=1))
        for block in blocks if len(near) else ():
            some = near[((low[near] < block.box[1]) & (high[near] > block.box[0])).all(axis=1)]
            if len(some):
                hit[some[_inside(seen[some], block, depth)] // (len(wire) // 2)] = True
    return hit


def _inside(segments: Array, block: CollisionPrism, depth: float) -> NDArray[np.bool_]:
    """Return which segments (n, 2, 3) enter a prism, testing three points within its box."""
    starts, steps = segments[:, 0], segments[:, 1] - segments[:, 0]
    cuts = (block.box[:, None] - starts) / np.where(np.abs(steps) > 1e-100, steps, 1e-100)
    enter = cuts.min(axis=0).max(axis=1).clip(0, 1)
    leave = cuts.max(axis=0).min(axis=1).clip(0, 1)
    shares = enter + np.array([[0.15], [0.5], [0.85]]) * (leave - enter)
    points = (starts + shares[:, :, None] * steps).reshape(-1, 3)
    depth = min(depth, 0.25 * float(np.ptp(block.box, axis=0).min()))
    inside: NDArray[np.bool_] = (
        block.within(points, np.full(len(points), -depth)).reshape(3, -1).any(axis=0)
    )
    return inside
