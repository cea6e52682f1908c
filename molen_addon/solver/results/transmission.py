"""Transmission angles: how squarely one link pushes the next. 90 degrees is best; 0 or 180 jams."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

from ...geometry.arrays import parallel, unit
from ..autodiff import algebra
from ..autodiff.expr import Value, atan2, mask_of, sqrt
from ..multibody.kinematic_tree import KinematicTree
from ..multibody.pairs.base import KinematicPair
from ..planning.compiled_model import CompiledModel

Group = tuple[
    KinematicPair, dict[str, KinematicPair]
]  # the middle pair, and the outer pair of each of its two bodies


def transmission_angles(
    model: CompiledModel, tree: KinematicTree | None = None
) -> dict[str, Callable[[], Value]]:
    """Return the transmission angle in degrees at the middle joint of each moving dyad.

    It is the angle between the lines from that joint to the dyad's two outer pins. For a slider,
    the line is square to its guide. Another `tree` of the same design may replace the model's own.
    Each angle is returned as a function that traces its formula.
    """
    angles: dict[str, Callable[[], Value]] = {}
    inputs = mask_of(*model.plan.inputs)
    for middle, outer in _groups(model):
        axes = [pair.axis for pair in (middle, *outer.values()) if pair.turns]
        if middle.slides or not all(parallel(axis, axes[0]) for axis in axes):
            continue
        moves = any(model.needs(body) & inputs for body in outer)
        if moves and all(_has_line(body, middle, pair) for body, pair in outer.items()):
            angles[middle.name] = partial(_angle, tree or model.tree, middle, outer)
    return angles


def _groups(model: CompiledModel) -> Iterator[Group]:
    """Yield the dyads: from the drivers outward and, past a larger group, from the end inward."""
    tree, body_graph = model.tree, model.tree.body_graph
    unknowns = mask_of(*model.plan.unknowns)
    waits = {
        body: mask_of(*model.system.reduce(tree.graph.variables_in(tree.mask(body)))) & unknowns
        for body in (tree.frames if unknowns else ())
    }
    followers = {each.follow.body for each in model.assembly.couplings}
    left = {body for body, mask in waits.items() if mask and mask not in map(waits.get, followers)}
    removed: set[str] = set()

    def peel(holds: Callable[[str], bool], free: Callable[[str], bool]) -> Iterator[Group]:
        """Remove and yield each two joined bodies that have one pair each to a holding body."""
        for middle in body_graph.pairs:
            for dyad in combinations([body for body in middle.points if free(body)], 2):
                held = [
                    pair
                    for body in dyad
                    for pair in body_graph.bodies[body]
                    if any(holds(other) for other in pair.points if other not in dyad)
                ]
                owners = [body for pair in held for body in dyad if body in pair.points]
                if owners == list(dyad) and left.issuperset(dyad):
                    left.difference_update(dyad)
                    yield middle, dict(zip(dyad, held, strict=True))

    def is_settled(body: str) -> bool:
        return body not in left

    while found := list(peel(is_settled, left.__contains__)):
        yield from found
        # A link that is geared to a settled one depends on the same unknown, so it is settled too.
        settled = {mask for body, mask in waits.items() if body not in left}
        left.difference_update([body for body in left if waits[body] in settled])
    driven = {wheel.body for wheel in body_graph.wheels.values()} | set(model.moves)
    driven |= followers
    count = 0
    while len(left) != count:
        count = len(left)
        for group in peel(lambda body: body not in removed, lambda body: body not in driven):
            removed.update(group[1])
            yield group


def _has_line(body: str, middle: KinematicPair, outer: KinematicPair) -> bool:
    if outer.slides:
        return middle.turns and not parallel(middle.axis, outer.axis)
    way = outer.points[body] - middle.points[body]
    pins = (pair for pair in (middle, outer) if pair.turns)
    return bool(way.any()) and not any(parallel(unit(way), pin.axis) for pin in pins)


def _angle(tree: KinematicTree, middle: KinematicPair, outer: dict[str, KinematicPair]) -> Value:
    def own(pair: KinematicPair) -> KinematicPair:
        pairs = (
            (tree.body_graph.guides,)
            if pair.slides
            else (tree.body_graph.pins, tree.body_graph.axles)
        )
        return next(each[pair.name] for each in pairs if pair.name in each)

    lines = []
    for body, pair in outer.items():
        if pair.slides:
            line = algebra.cross(middle.axis.tolist(), own(pair).axis.tolist())
        else:
            line = (own(pair).points[body] - own(middle).points[body]).tolist()
            for axis in (each.axis.tolist() for each in (middle, pair) if each.turns):
                line = algebra.minus(line, algebra.times(algebra.dot(line, axis), axis))
        lines.append(algebra.apply(tree.frames[body].attitude.matrix, line))
    normal = algebra.cross(*lines)
    return atan2(sqrt(algebra.dot(normal, normal)), algebra.dot(*lines)) * (180 / math.pi)
