"""Gruebler's count of degrees of freedom, and Grashof's classes of four-bar linkages.

Gruebler:  F = d (bodies - 1) - constraints, with d = 3 in a plane and 6 in space
Grashof:   a link turns fully if shortest + longest <= the sum of the other two
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..geometry.arrays import PARALLEL, cross, norm, parallel
from ..model.keys import GROUND
from ..solver.multibody.body_graph import BodyGraph
from ..solver.multibody.pairs.base import KinematicPair

_CLASSES = ("double-crank", "crank-rocker", "double-rocker", "crank-rocker")  # by shortest side


def is_planar(body_graph: BodyGraph) -> bool:
    """Whether all motion is in one plane: no balls, parallel axes, and slides across them."""
    pairs = [pair for pair in body_graph.pairs if len(pair.points) > 1]
    axes = [pair.axis for pair in pairs if pair.only_turns]
    slides = [pair.axis for pair in pairs if pair.only_slides]
    if len(axes) + len(slides) < len(pairs):
        return False
    if not axes:
        return len(slides) < 3 or bool(np.linalg.matrix_rank(np.array(slides), PARALLEL) < 3)
    across = all(abs(slide @ axes[0]) < PARALLEL for slide in slides)
    return across and all(parallel(axis, axes[0]) for axis in axes)


def gruebler(body_graph: BodyGraph, further_rows: int) -> int:
    """Return Gruebler's count. `further_rows` counts meshes, belts and other constraints."""
    each = 3 if is_planar(body_graph) else 6
    taken = sum((len(pair.points) - 1) * (each - pair.freedoms) for pair in body_graph.pairs)
    return each * (len(body_graph.bodies) - 1) - taken - further_rows


def four_bars(body_graph: BodyGraph) -> Iterator[dict[str, Any]]:
    """Every planar loop of the ground and three links, with its class."""
    links = {name: i for i, name in enumerate(body_graph.design.links)}

    def pins(body: str) -> list[KinematicPair]:
        return [pair for pair in body_graph.bodies[body] if pair.only_turns]

    pivots = {body: pair for pair in pins(GROUND) for body in pair.points if body in links}
    for coupler in (name for name in links if name not in pivots):
        sides = [(body, pair) for pair in pins(coupler) for body in pair.points if body in pivots]
        for first, near in sides:
            for second, far in sides:
                corners = [pivots[second], pivots[first], near, far]
                if links[first] < links[second] and len(set(corners)) == 4:
                    bodies = (GROUND, first, coupler, second)
                    if (found := _classify(corners, bodies)) is not None:
                        yield {"links": list(bodies[1:]), **found}


def _classify(corners: list[KinematicPair], bodies: tuple[str, ...]) -> dict[str, Any] | None:
    axis = corners[0].axis
    if not all(parallel(pair.axis, axis) for pair in corners):
        return None
    lengths = [
        norm(cross(corners[i].points[body] - corners[(i + 1) % 4].points[body], axis))
        for i, body in enumerate(bodies)
    ]
    extremes = min(lengths) + max(lengths)
    others = sum(lengths) - extremes
    if abs(extremes - others) <= 1e-10 * others:
        kind = "change-point"
    else:
        kind = "triple-rocker" if extremes > others else _CLASSES[lengths.index(min(lengths))]
    return {"class": kind, "shortest_plus_longest": extremes, "other_two": others}
