"""The trajectory of a mechanism whose spare degrees of freedom follow targets."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...model.cancellation import tell
from ...model.errors import MechanismError, TimedText, listing
from ..autodiff.algebra import dot
from ..autodiff.expr import Expr, Value, mask_of, select, sqrt
from ..autodiff.tape import compile_tape
from ..continuation.periods import Periodicity, common_multiple
from ..continuation.predictor_corrector import STRIDE, hermite, hermite_jets
from ..continuation.stops import Stop, last_inside
from ..ik.dls import Stepper
from ..ik.problem import Problem
from ..ik.tracking import EXACT, MISSED, SMOOTH, TargetTracker
from ..motions.targets.base import Target, TargetCurve
from ..planning.compiled_model import CompiledModel
from ..planning.plan import jets_of
from .base import Sampling, Trajectory
from .driven_loops import DrivenLoops
from .extremes import find_extremes
from .sampler import BranchSlopes
from .time_grid import time_grid

_AT_EDGE = 2e-4  # the least singular value of a Jacobian that still gives good derivatives
_LATER = 0.01  # of a stride: the spacing of the samples from which the edge is judged
_JUMP = 0.02  # radians: more than an arm that leaves full stretch moves in an instant
_BATCH = 4096  # samples
_MOST_STRIDES = 5000  # in a period that is worth following to see whether the pose returns


class TargetedTrajectory(Trajectory):
    """Tracks the targets by inverse kinematics, and solves each sample from the nearest knots.

    `ik.tracking` lays the knots. A sample starts from their Hermite interpolant, is solved by
    damped least squares, and gets its speeds and accelerations from `ik.rates`.
    """

    def __init__(self, model: CompiledModel) -> None:
        super().__init__(model)
        assembly = model.assembly
        # By default it solves to rounding error, which derivatives near a singular pose need.
        options = assembly.design.ik
        self._options = replace(options, tolerance=options.tolerance or EXACT * assembly.size)
        self._problem = problem = Problem(model, list(assembly.design.targets))
        self._stepper = Stepper(problem)
        self._loops = problem.unsteered and DrivenLoops(self, problem.unsteered)
        self.curves: list[TargetCurve] = [
            target.curve(name, assembly.pivots[name].at, assembly.design.units)
            for name, target in assembly.design.targets.items()
        ]
        # A driver that moves no targeted joint, loop or limit, such as a spindle, bounds no step.
        limited = model.system.reduce(list(self.branch_builder.limits.moves.values()))
        watched = self.plan.needs(mask_of(*problem.rows, *self.plan.unknowns, *limited))
        self._drift_stride, self._watched_laws = math.inf, []
        for law, quantity, u in zip(self.laws, self._quantities, self.plan.inputs, strict=False):
            if not watched & u.mask:
                continue
            self._watched_laws.append(law)
            scale = quantity.gain * (assembly.size if quantity.kind == "travel" else 1.0)
            if law.drift:
                self._drift_stride = min(self._drift_stride, STRIDE * scale / abs(float(law.drift)))
        self._tracker = TargetTracker(self._stepper, self._setting, self.stride_at)
        self._retargeted = False  # so that the knots may be far from the samples
        self._cycle: tuple[float, Array] | None = None  # its time, and how far each variable moves
        self._table: tuple[Array, Array, Array, NDArray[np.bool_]] | None = None

        if self.moving or any(curve.period != 0 for curve in self.curves):
            self.moving |= mask_of(*problem.free, *problem.given[len(self.laws) :])
        self.unsteady |= mask_of(*problem.free, *problem.given[len(self.laws) :])
        self.targets = problem.targets
        self._iterations = model.tree.graph.variable(0)
        self._tolerance = self._stepper.tolerance(options) * assembly.size
        self._errors = {name: sqrt(dot(way, way)) for name, way in problem.offsets.items()}
        self.ik_columns = {
            name: {
                "ik_error": error,
                "ik_iterations": self._iterations,
                "ik_converged": select(self._tolerance - error, 1.0, 0.0),
            }
            for name, error in self._errors.items()
        }

    def preview_copy(self) -> TargetedTrajectory:
        """Return a copy to `retarget`, which solves each sample from this one's knots."""
        other = copy.copy(self)
        other.curves, other._samplers = list(self.curves), {}
        other._retargeted = True
        return other

    def retarget(self, name: str, target: Target) -> None:
        assembly = self.model.assembly
        curve = target.curve(name, assembly.pivots[name].at, assembly.design.units)
        self.curves[list(assembly.design.targets).index(name)] = curve

    def _setting(self, times: Array) -> Array:
        curves = (curve.sample(times) for curve in self.curves)
        loops = [self._loops.jets(times)] if self._loops else []
        return np.concatenate([self.drives(times), *loops, *curves], axis=1)

    def stride_at(self, time: float) -> float:
        strides = (each.stride_at(time) for each in (*self._watched_laws, *self.curves))
        return min(self._drift_stride, *strides)

    def knot_count(self) -> int:
        return len(self._tracker.knots)

    def knot_index(self, times: Array) -> Array:
        """(1, n): the fractional index of the knot at each time, counting on through cycles."""
        at = [knot.time for knot in self._tracker.knots]
        index = partial(np.interp, xp=at, fp=np.arange(len(at)))
        if self._cycle is None:
            return np.array([index(times)])
        laps, rest = np.divmod(times, self._cycle[0])
        return np.array([laps * index(self._cycle[0]) + index(rest)])

    @property
    def first_iterations(self) -> int:
        """How many steps led from the assembled pose to that of time 0."""
        return self._tracker.knots[0].iterations

    def follow(self, duration: float) -> MechanismError | None:
        tracker, period = self._tracker, self._given_period()
        repeats = period and duration > 2 * period and self.periodicities is not None
        end = float(period) if period and repeats else duration
        beyond = end + 3 * self._later(end)
        while not tracker.stuck and tracker.knots[-1].time <= beyond:
            tell(tracker.knots[-1].time / beyond)
            tracker.advance()
            self._table = None
        times = np.array([knot.time for knot in tracker.knots])
        if len(times) > 1 and self.branch_builder.limits.moves:
            within = np.append(times[times < end], min(end, times[-1]))
            if stop := self.branch_builder.limits.first_passed(self._inputs_and_unknowns, within):
                return self._stopped(stop.at, stop)
        if len(times) > 1 and times[-1] >= end:
            return None
        parts = tuple(part for each in self.model.system.equations for part in each.parts)
        time = float(times[-1]) if len(times) > 1 else 0.0
        if (
            self._loops
            and (jam := self._loops.subsystem.follow(duration))
            and jam[0] <= time + SMOOTH
        ):
            return self._stopped(*jam)
        reason = f"it jams: {listing(parts)} can no longer close their loops"
        if tracker.near_singular:
            reason = (
                f"a loop of {listing(parts)} is driven to within a degree of flat, where its"
                " targets cannot be followed; keep the driver short of that"
            )
        return self._stopped(time, Stop(time, reason, parts, jam=True))

    def _guesses(self, times: Array) -> tuple[Array, Array]:
        """Interpolate the knots: return the free inputs' jets, and the unknowns' values."""
        if self._table is None:
            knots = self._tracker.knots
            at = np.array([knot.time for knot in knots])
            jets = np.stack([knot.jets for knot in knots], axis=-1)
            rough = np.array([knot.rough for knot in knots[1:]])
            smooth = np.where(rough, 0.0, hermite(jets[..., :-1], jets[..., 1:], np.diff(at)))
            # A rough stretch is a line. Across a corner or a jump, the later side is meant.
            rise = np.diff(jets[0])
            sudden = rough & (np.diff(at) < SMOOTH)
            smooth[0] = np.where(sudden, jets[0, :, 1:], jets[0, :, :-1])
            smooth[1] += rise * (rough & ~sudden)
            self._table = at, smooth, np.stack([knot.unknowns for knot in knots], axis=-1), sudden
        at, coefficients, unknowns, jumps = self._table
        cycles = np.zeros(len(times))
        if self._cycle is not None:
            cycles, times = np.divmod(times, self._cycle[0])
        stretch = np.searchsorted(at[1:-1], times, side="right")
        widths = np.diff(at)[stretch]
        shares = (times - at[stretch]) / widths
        poses = hermite_jets(coefficients[..., stretch], shares, widths)
        shares = np.where(jumps[stretch], 1.0, shares)
        hidden = unknowns[:, stretch] * (1 - shares) + unknowns[:, stretch + 1] * shares
        if self._cycle is not None:
            poses[0] += self._cycle[1][: poses.shape[1], None] * cycles
            hidden += self._cycle[1][poses.shape[1] :, None] * cycles
        return poses, hidden

    def _solve(self, times: Array) -> tuple[Array, Array, NDArray[np.bool_]]:
        """Solve the inverse kinematics at these times.

        Returns the jets of the problem's variables (3, variables, n), the iterations that each
        sample took, and which poses are fully stretched or folded, so that their speeds are
        undetermined.
        """
        problem, tracker, setting = self._problem, self._tracker, self._setting(times)
        poses, hidden = self._guesses(times)
        found = self._stepper.solve(
            poses[0], hidden, setting[0], self._options, far=self._retargeted
        )
        near = max(MISSED, self._stepper.tolerance(self._options))
        local = tracker.polish(found, setting[0], near)
        poses[0] = found.poses
        poses = tracker.rates.complete(poses, found.unknowns, setting, local, least_motion=False)
        jets = problem.stack(poses, problem.close(poses, found.unknowns, setting), setting)
        if not (finite := np.isfinite(jets).all(axis=(0, 1))).all():
            raise MechanismError(
                TimedText("at ", float(times[np.argmin(finite)]), " the loops cannot be solved")
            )
        return (
            jets,
            found.iterations,
            (found.errors <= _AT_EDGE**2) & ~tracker.regular(local, _AT_EDGE),
        )

    def _inputs_and_unknowns(self, times: Array) -> Array:
        places = {variable: place for place, variable in enumerate(self._problem.variables)}
        return self._solve(times)[0][
            :, [places[x] for x in (*self.plan.inputs, *self.plan.unknowns)]
        ]

    def _later(self, time: float) -> float:
        return _LATER * min(self.stride_at(time), 0.1)

    def _sampler(self, values: Sequence[Value]) -> Sampling:
        problem, run = self._problem, self.plan.backend.run
        slopes = BranchSlopes(self.plan, [self._loops.subsystem] if self._loops else [])
        if not mask_of(*values) & ~mask_of(*problem.given):
            inputs = [*jets_of(problem.given), *slopes.variables]
            plain = compile_tape(values, inputs, slopes.stand_ins)
            return lambda times: run(plain, np.vstack([*self._setting(times), *slopes.at(times)]))
        inputs = [*jets_of(problem.variables), self._iterations, *slopes.variables]
        tape, count = compile_tape(values, inputs, slopes.stand_ins), len(problem.variables)

        def solved(times: Array) -> tuple[Array, Array, NDArray[np.bool_]]:
            jets, iterations, at_edge = self._solve(times)
            state = np.concatenate([*jets, iterations[None], *slopes.at(times)])
            return run(tape, state), state, at_edge

        def batch(times: Array) -> Array:
            outputs, state, at_edge = solved(times)
            if len(edges := np.flatnonzero(at_edge)):
                # At the edge of the reach, extrapolate the derivatives from three later samples.
                steps = np.array([self._later(time) for time in times[edges].tolist()])
                later, _, singular = solved((times[edges] + np.outer([1, 2, 3], steps)).ravel())
                limits = np.einsum("k,vkn->vn", [3, -3, 1], later.reshape(len(values), 3, -1))
                state[count : 3 * count] = np.nan
                derivatives = np.isnan(run(tape, state[:, edges])) & ~singular.reshape(3, -1).any(
                    axis=0
                )
                outputs[:, edges] = np.where(derivatives, limits, outputs[:, edges])
            return outputs

        def sample(times: Array) -> Array:
            outputs = np.empty((len(values), len(times)))
            for start in range(0, len(times), _BATCH):
                outputs[:, start : start + _BATCH] = batch(times[start : start + _BATCH])
            return outputs

        return sample

    def warnings(self, duration: float) -> list[str]:
        return [*super().warnings(duration), *self._shortfalls(duration), *self._jumps(duration)]

    def _shortfalls(self, duration: float) -> Iterator[str]:
        # Zero where the target is reached, so that rounding makes no peaks to look into.
        errors = [select(each - self._tolerance, each, 0.0) for each in self._errors.values()]
        # The knots are dense wherever a target goes out of reach, however briefly.
        knots = np.minimum([knot.time for knot in self._tracker.knots], duration)
        if not self.sampler(errors)(np.union1d(knots, (knots[1:] + knots[:-1]) / 2)).any():
            return
        worst, units = find_extremes(self, errors, duration), self.model.assembly.design.units
        for row in np.flatnonzero(worst.greatest > 0).tolist():
            name, at = list(self._errors)[row], float(worst.greatest_at[row])
            missed = partial(lambda row, times: self.sampler(errors)(times)[row] > 0, row)
            times = np.append(time_grid(self, 0.0, at, 4, 64, _BATCH).times, at)
            first = int(np.argmax(missed(times)))
            start = last_inside(missed, times[first - 1], times[first], 5) if first else 0.0
            yield TimedText(
                f"{name!r} cannot reach its target from about ",
                start,
                f"; at worst it is {worst.greatest[row]:.4g} {units} short, at ",
                at,
                f", as {name}.ik_error shows",
            )

    def _jumps(self, duration: float) -> Iterator[str]:
        """Yield a warning for the first time that the pose jumps though the targets do not."""
        for before, after in pairwise(self._tracker.knots):
            lapse, rise = after.time - before.time, np.abs(after.jets[0] - before.jets[0]).max()
            if before.time >= duration:
                return
            if after.rough and lapse < SMOOTH and rise > _JUMP:
                speed = np.abs([before.setting[1], after.setting[1]]).max()
                moved = np.abs(after.setting[0] - before.setting[0]).max()
                if moved <= 2 * speed * lapse + self._tolerance:
                    yield TimedText(
                        "at ",
                        after.time,
                        f" the pose jumps to stay nearest to the target of {listing(self._errors)};"
                        " a limit or the base is in its way",
                    )
                    return

    def _given_period(self) -> Fraction | None:
        """Return the common period of the drivers, their loops and the targets, or None."""
        periods = [self.drivers_period(), *(curve.period for curve in self.curves)]
        if self._loops and None not in periods:
            periods.append(self._loops.period())
        return None if None in periods else common_multiple(each for each in periods if each)

    def _find_periodicities(self) -> dict[Expr | None, Periodicity] | None:
        period = self._given_period()
        if (
            period is None
            or period > _MOST_STRIDES * self.stride_at(0.0)
            or self.follow(float(period))
        ):
            return None
        problem = self._problem
        own = [*problem.free, *problem.plan.unknowns]
        jets = self._solve(np.array([0.0, float(period)]))[0][0, : len(own)]
        scales = np.concatenate([problem.scales, problem.plan.scales])
        moved = (jets[:, 1] - jets[:, 0]) / scales
        turns = np.rint(moved / math.tau)
        # With freedom to spare, a target that comes back does not bring the same pose back.
        if np.abs(moved - math.tau * turns).max() > 1e-6:
            return None
        periodicities = dict(self.driver_periodicities)
        if self._loops:
            periodicities |= self._loops.subsystem.periodicities(periodicities) or {}
        for variable, count in zip(own, turns.tolist(), strict=True):
            periodicities[variable] = Periodicity(
                period, int(count) / period if period else Fraction(0), True
            )
        if period:
            self._cycle = float(period), math.tau * turns
        return periodicities
