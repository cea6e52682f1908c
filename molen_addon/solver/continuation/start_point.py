"""Finds the first knot of a branch.

The knot must be on the branch that the user drew, and far enough from a singular pose to have
derivatives. The distance is judged by the least singular value of each block's Jacobian. If the
drawn pose is itself singular, several branches leave it, and one of them is chosen.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...geometry.arrays import Array
from ..autodiff.algebra import dot
from ..autodiff.calculus import Substitution, rate
from ..autodiff.expr import mask_of, sqrt
from ..autodiff.tape import compile_tape
from ..multibody.system import SINGULAR
from ..planning.blocks import Block
from ..planning.plan import Plan, jets_of
from .branch import Branch
from .predictor_corrector import STRIDE, Continuation, Knot, Path, is_closed, knot_at, stencil_knot

_CLEAR = 0.05  # radians from a singular pose that count as clear of it
_TRIES = 24  # random guesses at each singular block's branches


def find_start_knot(plan: Plan, path: Path, pose: Array) -> Knot | None:
    """Return a knot at or near the parameter 0, where the unknowns are `pose`.

    Return None if the mechanism cannot move from there.
    """
    inputs = path.inputs(np.zeros(1))[0, :, 0]
    values = zip((*plan.inputs, *plan.unknowns), (*inputs.tolist(), *pose.tolist()), strict=True)
    here = Substitution(dict(values))
    margins = np.array([block.least_singular_value(plan.system, here) for block in plan.blocks])
    reach = _CLEAR / STRIDE * path.stride(0.0)
    if (margins <= _CLEAR / 10).any() and (beside := _start_with_stencil(path, pose)):
        return beside
    if any(singular := (margins <= SINGULAR).tolist()):
        knots = (_leave_singular_pose(plan, path, pose, singular, at) for at in (reach, -reach))
        return next((knot for knot in knots if knot is not None), None)
    knot = knot_at(plan, path, 0.0, pose, np.where(np.less(here.numbers(plan.sides), 0), -1.0, 1.0))
    if not is_closed(plan, knot):
        return None
    # A singular value changes by about one for each radian, in links no longer than the size.
    speed = max(
        1.0, float(np.abs(knot.jets[1] / plan.scales).max(initial=0.0)) * path.stride(0.0) / STRIDE
    )
    knot = replace(knot, clear=float(margins.min(initial=1.0)) / (3 * speed))
    if (margins > _CLEAR / 10).all():
        return knot
    # A change point may be near. Walk clear of it, so that the way back can bridge it.
    ends = [knot]
    for direction in (1, -1):
        continuation = Continuation(plan, path, knot, direction)
        while not (continuation.stuck or continuation.passed(direction * reach)):
            continuation.advance()
        ends.append(continuation.knots[-1])
    best = max(ends, key=lambda end: float(np.log(end.abs_dets).sum()))
    return knot_at(plan, path, best.at, best.jets[0], best.signs)


def straight_inputs(start: Array, direction: Array) -> Callable[[Array], Array]:
    """Return the `Path.inputs` function for inputs = `start` + `direction` * parameter."""
    slope = np.array([direction, direction, 0 * direction])[..., None]

    def inputs(at: Array) -> Array:
        jets = slope.repeat(len(at), axis=2)
        jets[0] *= at
        jets[0] += start[:, None]
        return jets

    return inputs


def _start_with_stencil(path: Path, pose: Array) -> Knot | None:
    """Return a start knot on a change point that the path may rest on, or None.

    The branch is found along a straight line of the inputs that crosses the change point.
    """
    if (solver := path.stencils) is None:
        return None
    inputs = path.inputs(np.zeros(1))
    sources = solver.sources(inputs[0], pose[:, None])[:, 0]
    for way in solver.directions.T:
        line = Path(straight_inputs(sources, way), lambda _: STRIDE)
        first = find_start_knot(solver.loops, line, pose[~solver.follows])
        if first is None or (branch := Branch(solver.loops, line, first, None)).extend(0.0) != 0:
            continue
        found = solver.fit(inputs[0, :, 0], pose, way[:, None], branch.jets(np.zeros(1)))
        if found.stencil is not None:
            knot = stencil_knot(path, 0.0, pose, found.stencil)
            return replace(knot, singular_parts=first.singular_parts)
    return None


def _leave_singular_pose(
    plan: Plan, path: Path, pose: Array, singular: list[bool], at: float
) -> Knot | None:
    """Choose a branch that leaves a singular pose, and return its knot at the parameter `at`.

    The choice is a branch on which the most joints move, and among those the one whose speeds
    change least. So a parallelogram drawn with its links in line moves as a parallelogram.
    """
    random = np.random.default_rng(0)
    inputs = path.inputs(np.full(_TRIES, at))
    index = {equation: i for i, equation in enumerate(plan.equations)}
    best, first, parts = pose, 0, []
    signs = plan.inspect(path.inputs(np.zeros(1))[0, :, 0], pose)[0]
    for number, block in enumerate(plan.blocks):
        own = slice(first, first := first + len(block.unknowns))
        if not singular[number]:
            continue
        scales = plan.scales[own, None]
        guesses = np.repeat(best[:, None], _TRIES, axis=1)
        scatter = random.normal(size=(len(block.unknowns), _TRIES))
        guesses[own] = pose[own, None] + 2 * _CLEAR * scales * scatter
        sides = np.repeat(signs[:, None], _TRIES, axis=1)
        sides[number, ::2] *= -1
        found = plan.solve(inputs, guesses, sides, rounds=40)
        closed = found.gaps <= plan.system.tolerance
        fits = closed[[index[equation] for equation in block.equations]].all(axis=0)
        fits &= (np.abs(found.jets[0, own] - pose[own, None]) < 20 * _CLEAR * scales).all(axis=0)
        bend = np.linalg.norm(found.jets[2, own] / scales, axis=0)
        if not (fits := fits & np.isfinite(bend)).any():
            return None
        still = _still_joints(plan, block, inputs, found.jets)
        parts += [part for equation in block.equations for part in equation.parts]
        # Redundant equations may rule a branch out, so the number that hold comes first.
        choice = min(np.flatnonzero(fits), key=lambda i: (-closed[:, i].sum(), still[i], bend[i]))
        solved = found.jets[0, :, choice]
        best = np.concatenate([solved[: own.stop], pose[own.stop :]])
        signs = sides[:, choice]
    knot = replace(knot_at(plan, path, at, best, signs), singular_parts=tuple(parts))
    return knot if is_closed(plan, knot) else None


def _still_joints(plan: Plan, block: Block, inputs: Array, unknowns: Array) -> Array:
    """Count, for each candidate solution, the joints placed by the block that stand still."""
    system, variables = plan.system, [*jets_of(plan.inputs), *jets_of(plan.unknowns)]
    speeds = []
    for name in system.tree.body_graph.pins:
        velocity = [rate(x) for x in system.reduce(system.tree.joint(name))]
        if mask_of(*velocity) & block.mask and not mask_of(*velocity) & ~mask_of(*variables):
            speeds.append(sqrt(dot(velocity, velocity)))
    found = plan.backend.run(compile_tape(speeds, variables), np.concatenate([*inputs, *unknowns]))
    pace = np.abs(inputs[1]).max() * system.tree.body_graph.size
    count: Array = (found <= 1e-7 * pace).sum(axis=0)
    return count
