"""Sets up a compiled model's branches: along a straight line of its inputs, or along time."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from ...geometry.arrays import Array
from ...model.errors import MechanismError, listing
from ..autodiff.expr import Expr, mask_of
from ..multibody.equations import Equation
from ..planning.compiled_model import CompiledModel
from ..planning.plan import Plan
from .branch import Branch, Lap
from .periods import Periodicity, own_return_time, return_time
from .predictor_corrector import STRIDE, Path, stencil_knot
from .start_point import find_start_knot, straight_inputs
from .stencil import StencilSolver
from .stops import Limits, Stop, first_stop

# How far a branch is followed in search of a cycle or an end: some 400 turns.
FARTHEST_STRIDES = 10_000
MOST_WORK = 5000  # the budget of such a search, in the unit of `Continuation.work`


class BranchBuilder:
    """Makes the `Path`, the start knot and the `Branch` for a plan.

    The plan is the model's whole plan or a part of it. `limited` names the quantities whose limits
    apply; by default all do.
    """

    def __init__(
        self, model: CompiledModel, plan: Plan, limited: Sequence[str] | None = None
    ) -> None:
        self.model, self.plan = model, plan
        self.limits = Limits(model, plan, limited)
        self.rest = np.array([model.rest[unknown] for unknown in self.plan.unknowns])
        tree, system = model.tree, model.system
        mask = mask_of(*self.limits.moves.values())
        for equation in plan.equations:
            mask |= system.coordinates_of[equation]
        self._watched = tree.graph.variables_in(mask)  # the coordinates of loops and limits
        factors = system.factors(self._watched, [*self.plan.inputs, *self.plan.unknowns])
        self._angles = factors[[tree.coordinates[x].kind == "angle" for x in self._watched]]
        scaled = np.abs(factors[:, : len(self.plan.inputs)]) / np.array(
            [tree.scale(coordinate) for coordinate in self._watched]
        ).reshape(-1, 1)
        paces = STRIDE * plan.paces[:, : len(plan.inputs)]
        self._turning = np.vstack([self._angles[:, : len(plan.inputs)], paces])
        # How fast each input moves any watched coordinate: zero if it needs no continuation.
        self.gains: Array = np.vstack([scaled, np.abs(paces)]).max(axis=0, initial=0.0)
        self._lines: dict[int, Branch] = {}
        stencils = StencilSolver(plan, self.gains)
        self._stencils = stencils if stencils.is_needed else None

    @cached_property
    def by_speed(self) -> list[BranchBuilder]:
        """Builders for the independent loops and limits, grouped by how fast inputs move them.

        A fast loop's branch then repeats after one turn, however slow a geared loop beside it is.
        """
        model, plan, system = self.model, self.plan, self.model.system
        moves, unknowns = self.limits.moves, mask_of(*plan.unknowns)
        masks: dict[Equation | str, int] = {each: each.mask for each in plan.equations}
        masks |= {name: mask_of(*system.reduce([move])) for name, move in moves.items()}
        components: list[tuple[int, list[Equation | str]]] = []
        for item, mask in masks.items():
            mask, items = plan.needs(mask) & unknowns, [item]
            for joined in [each for each in components if each[0] & mask]:
                components.remove(joined)
                mask, items = mask | joined[0], [*joined[1], *items]
            components.append((mask, items))
        if len(components) < 2:
            return [self]
        groups: dict[tuple[float, ...], tuple[int, list[Equation | str]]] = {}
        for mask, items in components:
            watched = 0
            for item in items:
                if isinstance(item, Equation):
                    watched |= system.coordinates_of[item]
                else:
                    watched |= mask_of(moves[item])
            factors = system.factors(model.tree.graph.variables_in(watched), plan.inputs)
            speed = tuple(np.abs(factors).max(axis=0, initial=0.0).tolist())
            before = groups.get(speed, (0, []))
            groups[speed] = before[0] | mask, [*before[1], *items]
        if len(groups) < 2:
            return [self]
        return [
            BranchBuilder(
                model,
                plan.part(mask, [], [each for each in plan.equations if each in items]),
                [name for name in moves if name in items],
            )
            for mask, items in groups.values()
        ]

    def lap(self, periodicities: Mapping[Expr | None, Periodicity], unit: float) -> Lap | None:
        """Return the interval after which the directly driven coordinates repeat, or None.

        Only the coordinates of loops and limits count.
        `unit` is the parameter's length for one unit of the periods.
        """
        system, unknowns = self.model.system, mask_of(*self.plan.unknowns)
        direct = [x for x in self._watched if not mask_of(*system.reduce([x])) & unknowns]
        time = return_time(system, direct, periodicities)
        if time == 0:  # none does, so go by the inputs themselves
            used = [
                periodicities.get(u)
                for u, gain in zip(self.plan.inputs, self.gains, strict=True)
                if gain
            ]
            time = own_return_time(used)
        return Lap(float(time) * unit, time, self._angles) if time and time < 1e15 else None

    def _start_branch(self, path: Path, pose: Array, lap: Lap | None) -> Branch:
        """Start a branch on `path` from the unknowns `pose`. Raises if it jams at once."""
        start_knot = find_start_knot(self.plan, path, pose)
        if start_knot is None:
            parts = [part for equation in self.plan.equations for part in equation.parts]
            error = MechanismError(
                f"it jams at once: {listing(parts)} start in a pose that the drivers cannot move"
                " them out of; sketch another",
                parts,
            )
            error.time = 0.0
            raise error
        return Branch(self.plan, path, start_knot, lap)

    def straight(self, direction: Array, lap: Lap | None = None) -> Branch:
        """Return the branch from the assembled pose with inputs = `direction` * parameter."""
        pace = float(np.abs(self.gains * direction).max(initial=0.0)) or STRIDE
        turning = float(np.abs(self._turning @ direction).max(initial=0.0))

        def stride(at: float) -> float:
            """Return the longest step. Far along a slide, it grows with the distance gone."""
            return STRIDE / max(turning, pace / max(1.0, pace * abs(at) / 4))

        inputs = straight_inputs(0 * direction, direction)
        return self._start_branch(Path(inputs, stride, self._stencils), self.rest, lap)

    def along(self, driver: int) -> Branch:
        """Return the branch whose parameter is one driver's displacement, the others held."""
        if driver not in self._lines:
            quantity = self.model.quantities[self.model.driven[driver]]
            periodicities: dict[Expr | None, Periodicity] = {
                u: Periodicity(Fraction(0), Fraction(i == driver), quantity.kind == "angle")
                for i, u in enumerate(self.plan.inputs)
            }
            direction = np.eye(len(periodicities))[driver]
            self._lines[driver] = self.straight(direction, self.lap(periodicities, math.tau))
        return self._lines[driver]

    def timed(
        self,
        inputs: Callable[[Array], Array],
        stride: Callable[[float], float],
        approach: Branch | None,
        lap: Lap | None,
        least_stride: float,
    ) -> Branch:
        """Return a branch whose parameter is time.

        It starts from the assembled pose, or from the pose that `approach` has at its parameter 1.
        """

        # Without loops, a limit is linear in the inputs, so their speed does not bound a step.
        gains = self.gains * bool(self.plan.equations)
        slowest = 8 / lap.length if lap and not self.plan.equations else 1e-9

        def longest(time: float) -> float:
            _, rate, acceleration = np.abs(inputs(np.array([time]))[..., 0]) * gains / STRIDE
            pace = np.nan_to_num([rate.max(), math.sqrt(acceleration.max()), 1 / stride(time)])
            return 1 / max(*pace.tolist(), slowest)

        path, end = Path(inputs, longest, self._stencils, least_stride, gains), np.ones(1)
        if approach is None:
            return self._start_branch(path, self.rest, lap)
        pose = approach.jets(end)[0, :, 0]
        if stencil := approach.table.stencils[approach.locate(end).stretch[0]]:
            start_knot = stencil_knot(path, 0.0, pose, stencil)
            return Branch(
                self.plan,
                path,
                replace(start_knot, singular_parts=approach.start_knot.singular_parts),
                lap,
            )
        return self._start_branch(path, pose, lap)

    def reach(self, driver: int, start: float) -> tuple[Stop | None, Stop | None]:
        """Return the nearest stops below and above one driver's displacement `start`.

        The other drivers are held. None stands for a side on which no stop was found.
        """
        if not self.gains[driver]:
            return None, None
        if len(self.by_speed) > 1:
            lows, highs = zip(*(part.reach(driver, start) for part in self.by_speed), strict=True)
            return (
                max(filter(None, lows), key=lambda stop: stop.at, default=None),
                min(filter(None, highs), key=lambda stop: stop.at, default=None),
            )
        branch = self.along(driver)
        if branch.extend(start) != start:  # drawn at a dead point
            start = branch.start_knot.at
        far = FARTHEST_STRIDES * branch.path.stride(0.0)
        low, high = (first_stop(branch, start, start + way * far, self.limits) for way in (-1, 1))
        return low, high
