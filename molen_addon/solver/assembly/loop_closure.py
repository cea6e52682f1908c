"""Closes the loops of a sketched linkage: finds the pose nearest to the sketch that assembles.

With the system's inputs held at zero, it solves

    minimize the sum of |joint(x) - sketched joint|^2  subject to  f(x) = 0

piece by piece. Dyads come first, from the ground outward: each has two closed-form assembly modes,
and takes the one nearer the sketch. If that leaves a later loop open, the search backtracks over
the dyads that the loop depends on. What has no closed form is solved by a penalty method with
damped Gauss-Newton steps, from several starts.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array
from ...model.errors import MechanismError, listing
from ..autodiff.algebra import minus, times
from ..autodiff.backends import Backend
from ..autodiff.calculus import Substitution
from ..autodiff.expr import Value, Variable, mask_of
from ..multibody.dyads import recognize
from ..multibody.equations import Equation
from ..multibody.system import Linearization, System, shortened

_MOST_ATTEMPTS = 32  # choices of branches, where the nearest ones leave a later loop open
_STARTS = 24  # for a group with no closed form: the sketch, and others scattered round it
_LARGE_GROUP = 40  # unknowns, beyond which those others are tried only if the sketch fails


@dataclass(frozen=True)
class _OpenLoop:
    """Equations that an attempt could not satisfy."""

    equations: Sequence[Equation]
    gap: float  # as a fraction of the size
    depends: int  # the mask of the unknowns that a different branch could change


def close_loops(
    system: System, sketch: Mapping[str, Array], backend: Backend
) -> dict[Variable, float]:
    """Return each unknown's value in the closed pose nearest to the joint positions `sketch`.

    Raises a `MechanismError` that names the parts and the gap if the loops cannot close.
    """
    tree = system.tree
    misses = [
        miss
        for name, at in sketch.items()
        for miss in times(
            1 / tree.body_graph.size,
            minus(system.reduce(tree.joint(name)), (at - tree.body_graph.origin).tolist()),
        )
    ]
    queue, tried, first = deque([0]), {0}, None
    for _ in range(_MOST_ATTEMPTS):
        attempt = _Attempt(system, misses, backend, queue.popleft())
        if (failure := attempt.run()) is None:
            return attempt.values
        first = first or failure
        for choice in reversed(attempt.choices):
            if choice & failure.depends and (flips := attempt.flips | choice) not in tried:
                tried.add(flips)
                queue.append(flips)
        if not queue:
            break
    assert first is not None
    parts = [part for equation in first.equations for part in equation.parts]
    where = " and ".join(dict.fromkeys(equation.label for equation in first.equations[:3]))
    gap = f"{first.gap * tree.body_graph.size:.6g} {tree.body_graph.design.units}"
    raise MechanismError(
        f"it will not assemble: {listing(parts)} fail to close by {gap} at {where}; check the"
        " lengths, and the angle that each driven part is drawn at",
        parts,
    )


class _Attempt:
    """One attempt to close all loops, with one choice of the dyads' assembly modes.

    The dyads in the mask `flips` take the mode that is farther from the sketch. `misses` are the
    components of the joints' offsets from the sketch.
    """

    def __init__(self, system: System, misses: list[Value], backend: Backend, flips: int) -> None:
        self.system, self.backend, self.flips = system, backend, flips
        self.values: dict[Variable, float] = {}
        self.choices: list[int] = []  # the mask of each dyad
        self._known = Substitution(dict.fromkeys(system.inputs.values(), 0.0))
        self._sources: dict[Variable, int] = {}
        self._misses = misses
        self._moved: dict[Variable, list[int]] = {unknown: [] for unknown in system.unknowns}
        for index, miss in enumerate(misses):
            for unknown in self._open(mask_of(miss)):
                self._moved[unknown].append(index)

    def run(self) -> _OpenLoop | None:
        """Fill `values`, and return the first loop that stays open, if any."""
        waiting: list[Equation] = list(self.system.equations)
        count = math.inf
        while len(waiting) < count:
            count, pending, waiting = len(waiting), waiting, []
            for equation in pending:
                unknowns = self._open(equation.mask)
                if unknowns and not self._close_dyad(equation, unknowns):
                    waiting.append(equation)
                elif failure := self._check([equation], unknowns):
                    return failure
        for unknowns, equations in self._groups(waiting):
            self._close_group(unknowns, equations)
            if failure := self._check(equations, unknowns):
                return failure
        return None

    def _open(self, mask: int) -> list[Variable]:
        """List the variables in a mask that have no value yet."""
        return self.system.tree.graph.variables_in(mask & ~self._known.mask)

    def _depends(self, equations: Sequence[Equation]) -> int:
        """Return the mask of all variables that these equations depend on, however indirectly."""
        mask = mask_of(*(row for equation in equations for row in equation.rows))
        for variable in self.system.tree.graph.variables_in(mask):
            mask |= self._sources.get(variable, 0)
        return mask

    def _accept(self, values: dict[Variable, float], equations: Sequence[Equation]) -> None:
        self._sources |= dict.fromkeys(values, self._depends(equations))
        self.values |= values
        self._known.extend(values)

    def _check(self, equations: Sequence[Equation], own: list[Variable]) -> _OpenLoop | None:
        gaps = {each: math.hypot(*self._known.numbers(each.scaled)) for each in equations}
        wide = [each for each in equations if not gaps[each] <= self.system.tolerance]
        if not wide:
            return None
        wide.sort(key=lambda each: -gaps[each])
        return _OpenLoop(
            wide, math.hypot(*gaps.values()), self._depends(equations) & ~mask_of(*own)
        )

    def _misses_of(self, unknowns: Sequence[Variable]) -> list[Value]:
        """Return the offsets from the sketch that become known once these unknowns are."""
        indices = sorted({index for unknown in unknowns for index in self._moved[unknown]})
        beyond = ~(self._known.mask | mask_of(*unknowns))
        return [self._misses[i] for i in indices if not mask_of(self._misses[i]) & beyond]

    def _fixed(self, values: Sequence[Value]) -> list[Value]:
        """Substitute what is known so far into the values.

        It does not use `_known`, which would cache results that still contain open unknowns.
        """
        mask = mask_of(*values) & self._known.mask
        known = self.system.tree.graph.variables_in(mask)
        return Substitution({each: self.values.get(each, 0.0) for each in known})(values)

    def _close_dyad(self, equation: Equation, unknowns: list[Variable]) -> bool:
        """Solve the equation's unknowns if they form a dyad, and return whether they do."""
        if len(unknowns) != 2:
            return False
        dyad = recognize(self._fixed(equation.rows), unknowns)
        if dyad is None or not dyad.decides(self.system.tolerance / equation.scale):
            return False
        misses = self._fixed(self._misses_of(unknowns))
        branches = [
            {
                unknown: math.atan2(value[1], value[0]) if len(value) == 2 else float(value[0])
                for unknown, value in dyad.solve(sign).items()
            }
            for sign in (1.0, -1.0)
        ]
        branches.sort(key=lambda values: math.hypot(*Substitution(values).numbers(misses)))
        self.choices.append(mask_of(*unknowns))
        self._accept(branches[bool(self.choices[-1] & self.flips)], [equation])
        return True

    def _groups(self, equations: list[Equation]) -> list[tuple[list[Variable], list[Equation]]]:
        """Split the open unknowns into groups that share neither an equation nor a joint."""
        masks: list[int] = []
        linked = (*(each.mask for each in equations), *map(mask_of, self._misses))
        for mask in (*linked, *map(mask_of, self.system.unknowns)):
            if mask := mask & ~self._known.mask:
                joined = sum(other for other in masks if other & mask)
                masks = [other for other in masks if not other & mask] + [mask | joined]
        return [(self._open(m), [each for each in equations if each.mask & m]) for m in masks]

    def _close_group(self, unknowns: list[Variable], equations: list[Equation]) -> None:
        """Solve a group that has no closed form, unless the sketch already closes it."""
        rows = self._fixed([row for equation in equations for row in equation.scaled])
        both = [*rows, *self._fixed(self._misses_of(unknowns))]
        values = dict.fromkeys(unknowns, 0.0)
        if not math.hypot(*Substitution(values).numbers(both)) < 1e-14:
            linear = Linearization(both, unknowns, self.system.tree, self.backend)
            pose = _nearest(linear, len(rows), self.system.tolerance)
            values = dict(zip(unknowns, (pose * linear.scales).tolist(), strict=True))
        self._accept(values, equations)


def _nearest(linear: Linearization, rows: int, tolerance: float) -> Array:
    """Return the pose that zeroes the first `rows` rows with the least squares of the others.

    If no pose zeroes them, return the one that comes nearest.
    """
    count = linear.shape[1]
    starts = np.random.default_rng(0).normal(size=(_STARTS if rows else 1, count))
    starts *= np.linspace(0, 1.2, len(starts))[:, None]
    for poses in (starts[:1], starts) if count > _LARGE_GROUP else (starts,):
        # The sketch's pull is weakened step by step, so each pose slides to a nearest closed one.
        for pull in (*np.geomspace(1e-2, 1e-8, 25), *[1e-8] * 25):
            values, jacobians = linear(poses)
            weights = np.where(np.arange(linear.shape[0]) < rows, 1.0, pull)
            weighted = jacobians.transpose(0, 2, 1) * weights
            normal = weighted @ jacobians
            largest = normal.max(axis=(1, 2), keepdims=True)
            normal += np.maximum(1e-4 * pull, 1e-13 * largest) * np.eye(count)
            steps = np.linalg.solve(normal, weighted @ values[..., None])[..., 0]
            poses = poses - shortened(steps)
            if pull <= 1e-8 and np.median(np.abs(steps).max(axis=1)) < 1e-11 > abs(steps[0]).max():
                break
        loose = np.linalg.norm(linear(poses)[0][:, :rows], axis=1)
        poses = poses[loose <= loose.min() + 1e-5]
        closed, gaps = linear.project(poses, rows)
        fits = np.linalg.norm(gaps, axis=1) <= tolerance
        if fits.any():
            distances = np.linalg.norm(linear(closed[fits])[0][:, rows:], axis=1)
            # Among equals the earliest start wins, which is the one nearest the sketch.
            best: Array = closed[fits][np.argmax(distances <= distances.min() + 1e-9)]
            return best
    least: Array = poses[0]
    return least
