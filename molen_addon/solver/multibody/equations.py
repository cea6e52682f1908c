"""Traces the mechanism's constraints into equations f(q) = 0, which remember their parts.

The loop-closure equations come from `pair_equations`. Meshes, belts, cams, Geneva drives and the
user's own constraints add theirs.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from ...model.errors import InputError, listing
from ...model.keys import GROUND
from ...model.names import owner_of
from ..autodiff.calculus import Substitution, partials
from ..autodiff.expr import Expr, Value, mask_of
from .constraints.base import Constraint, Pose
from .couplings import Coupling
from .kinematic_tree import KinematicTree
from .pairs.base import KinematicPair
from .pairs.spherical import quaternion_rows, rod_rows
from .placed_wheels import RatioConstraint
from .quantities import Quantity


@dataclass(frozen=True, eq=False)
class Equation:
    """Residuals (`rows`) that must be zero. Times `scale`, they are fractions of the size.

    `exact` says that the factors of a linear row are meant as the decimals that they spell, so that
    it can be eliminated in exact fractions. For a motion law, `pace` is a linear value that one
    step of the continuation may change by at most 1, so that it skips no feature of the law.
    """

    label: str  # for messages: "joint 'C'"
    parts: tuple[str, ...]
    rows: Sequence[Value]
    scale: float
    exact: bool = False
    pace: Value = 0.0

    @cached_property
    def mask(self) -> int:
        return mask_of(*self.rows)

    @cached_property
    def scaled(self) -> list[Value]:
        return [self.scale * row for row in self.rows]


def pair_equations(tree: KinematicTree) -> Iterator[Equation]:
    """Yield the unit-quaternion equations, then the loop-closure equations of each cut joint."""
    scale = 1 / tree.body_graph.size
    idle = {body: line for rod, line in tree.body_graph.idle_spins() for body in rod}
    for body, frame in tree.frames.items():
        if frame.attitude.body == body != GROUND and frame.attitude.axis is None:
            rows = quaternion_rows(frame.attitude, idle.get(body), tree.body_graph.size)
            yield Equation(f"link {owner_of(body)!r}", (owner_of(body),), rows, scale)

    def is_bare_rod(body: str, closing: KinematicPair) -> bool:
        if body not in idle or not closing.swivels:
            return False
        shared = [pair for pair in tree.body_graph.bodies[body] if len(pair.points) > 1]
        apart = (closing.points[body] != tree.frames[body].anchor).any()
        return bool(apart) and len(shared) == 2 and all(pair.swivels for pair in shared)

    for closure in tree.closures:
        pair, bodies = closure.pair, (closure.reference, closure.body)
        parts = tuple(owner_of(body) for body in bodies if body != GROUND)
        rods = [body for body in bodies if is_bare_rod(body, pair)]
        for rows in rod_rows(closure, rods[-1]) if rods else [pair.placing_rows(closure)]:
            yield Equation(pair.label, parts, rows, scale)
        yield Equation(pair.label, parts, pair.turning_rows(closure), scale, exact=True)


def ratio_equations(tree: KinematicTree, ratios: Iterable[RatioConstraint]) -> Iterator[Equation]:
    """Yield z2 a2 - z1 a1 = 0 for each mesh or belt, where z1 / z2 is its ratio.

    Both angles are relative to the body that holds the two axles. That body may itself move, so
    planetaries and differentials need nothing more. The factors are whole numbers, which floats
    hold exactly.
    """
    for constraint in ratios:
        parts = (constraint.first, constraint.second)
        label = f"belt {constraint.belt!r}" if constraint.belt else f"the mesh of {listing(parts)}"
        _, (first, second) = tree.common_view(parts)
        row = constraint.ratio.denominator * second - constraint.ratio.numerator * first
        yield Equation(label, parts, [row], 1.0, exact=True)


def coupling_equations(tree: KinematicTree, couplings: Iterable[Coupling]) -> Iterator[Equation]:
    """Yield follow - (law(lead) - law(0)) = 0 for each cam and Geneva drive."""
    for each in couplings:
        lead, follow = (move.views(tree)[each.frame] for move in (each.lead, each.follow))
        row = follow - (each.law(lead) - each.law(0.0))
        scale = 1 / tree.body_graph.size if each.follow.center is None else 1.0
        label = f"the contact of {listing(each.parts)}"
        yield Equation(label, each.parts, [row], scale, pace=lead * (1 / each.stride))


def declared_equations(
    tree: KinematicTree, quantities: Mapping[str, Quantity]
) -> Iterator[Equation]:
    """Yield the user's own constraints. Their units are unknown, so gradients set the scale."""
    constraint: Constraint
    for name, constraint in tree.body_graph.design.constraints.items():
        pose = Pose(tree, quantities)
        try:
            rows = constraint.residual(pose)
        except InputError as error:
            raise InputError(f"constraints.{name}: {error}", [name]) from None
        if not isinstance(rows, Sequence) or not all(isinstance(r, Expr | Real) for r in rows):
            raise InputError(f"constraints.{name}: `residual` must return a list of values", [name])
        assembled = Substitution(dict.fromkeys(tree.coordinates, 0.0))
        gradient = [
            np.multiply(assembled.numbers(partials(rows, variable)), tree.scale(variable))
            for variable in tree.graph.variables_in(mask_of(*rows))
        ]
        scale = 1 / (float(np.linalg.norm(np.nan_to_num(gradient))) or 1.0)
        yield Equation(f"constraint {name!r}", (name, *pose._used), rows, scale, exact=True)
