"""Damped least squares, dq = J'(JJ' + damping^2 I)^-1 e, within limits, for many targets at once.

The whole step, with its choices, is traced to one tape, so it runs on either back end. A step
that does not bring the joints nearer is taken back and tried again with more damping.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...model.design import Ik
from ..autodiff.algebra import Vector, dot, minus, times, total
from ..autodiff.expr import Graph, Value, divide, larger, select, sqrt
from ..autodiff.tape import Tape, compile_tape
from .guard import StepGuard
from .problem import Problem

DEFAULT_TOLERANCE = 1e-9  # of the size
_LEAST_DAMPING = 1e-8  # of the size: JJ' + its square is still regular in double precision
_ERROR_SHARE = 0.03  # the default squared damping, over the squared error (if far, over the error)
# A search has stalled when a step promises less than this share of the squared error.
_HOPELESS, _FINISHED = 1e-3, 1e-15
_DETOURS = 4  # of the poses that closed loops were walked to, how many are searched from


@dataclass(eq=False)
class Found:
    """The results of n searches. `errors` are the norms of the problem's residual rows."""

    poses: Array
    unknowns: Array
    errors: Array
    iterations: Array

    def put(self, places: NDArray[np.intp], other: Found, chosen: NDArray[np.intp] | slice) -> None:
        for name, values in vars(self).items():
            values[..., places] = getattr(other, name)[..., chosen]


def _damped(columns: Sequence[Vector], error: Vector, squared_damping: Value) -> Vector:
    """J'(JJ' + damping^2 I)^-1 e. The matrix is positive definite, so nothing need pivot."""
    rows = list(zip(*columns, strict=True))
    table = [
        [dot(a, b) + (squared_damping if a is b else 0.0) for b in rows] + [value]
        for a, value in zip(rows, error, strict=True)
    ]
    for i in range(len(table)):
        pivot = times(divide(1.0, table[i][i]), table[i])
        table = [
            list(pivot if j == i else minus(r, times(r[i], pivot))) for j, r in enumerate(table)
        ]
    return [dot(column, [row[-1] for row in table]) for column in columns]


def _trace_step(problem: Problem) -> Tape:
    """Trace one iteration, which keeps the better of the best pose and a trial, and steps on.

    Each pose comes with what `Problem.evaluate` gives for it. See `Stepper.solve` for the layout.
    """
    graph = Graph()
    count, hidden, rows = len(problem.free), len(problem.plan.unknowns), len(problem.rows)
    width = count + hidden + rows * (count + 1)
    best, books, trial, movable, options = (
        [graph.variable(0) for _ in range(size)] for size in (width, 3, width, count, 4)
    )
    (cost_before, boost, promised), (damping, share, goal, stall) = books, options

    misses = trial[count + hidden :][:rows]
    gain = cost_before - dot(misses, misses)
    kept = [select(gain, new, old) for new, old in zip(trial, best, strict=True)]
    cost = select(gain, dot(misses, misses), cost_before)
    pose, error = kept[:count], kept[count + hidden :][:rows]
    columns = [kept[count + hidden + rows * (i + 1) :][:rows] for i in range(count)]

    # Levenberg-Marquardt: raise the damping if the actual gain falls short of the predicted one.
    base = damping + share * select(1 - cost, cost, sqrt(cost))
    eased = select(gain - 0.5 * promised, 0.2 * boost, boost)
    extra = select(gain - 0.25 * promised, eased, 4 * (base + boost))

    def step_without(columns: Sequence[Vector], pushes: Vector) -> tuple[list[Vector], Vector]:
        """Return the columns and the damped step, without inputs that push against a limit."""
        weights: list[Value] = list(movable)
        for sign, bounds in ((-1, problem.low), (1, problem.high)):
            for i, bound in enumerate(bounds.tolist()):
                if math.isfinite(bound):
                    against = select(-sign * pushes[i], weights[i], 0.0)
                    weights[i] = select(sign * (pose[i] - bound), against, weights[i])
        columns = [times(weight, column) for weight, column in zip(weights, columns, strict=True)]
        return columns, _damped(columns, error, base + extra)

    free, step = step_without(columns, [dot(column, error) for column in columns])
    step = step_without(free, step)[1]
    longest = 0.25 if problem.plan.unknowns else 1.0  # radians; short, so a loop keeps its branch
    step = times(divide(longest, larger(longest, sqrt(dot(step, step)))), step)
    ahead = [q + dq for q, dq in zip(pose, step, strict=True)]
    for i, (low, high) in enumerate(zip(problem.low.tolist(), problem.high.tolist(), strict=True)):
        ahead[i] = larger(ahead[i], low) if math.isfinite(low) else ahead[i]
        ahead[i] = -larger(-ahead[i], -high) if math.isfinite(high) else ahead[i]

    moved = [total(c[j] * dq for c, dq in zip(columns, step, strict=True)) for j in range(rows)]
    promise = 2 * dot(moved, error) - dot(moved, moved)
    going = select(goal - cost, 0.0, select(promise - stall * cost, 1.0, 0.0))
    return compile_tape(
        [*kept, cost, extra, promise, *ahead, going], [*best, *books, *trial, *movable, *options]
    )


class Stepper:
    """Solves an inverse kinematics `Problem` by damped least squares, for n poses at once."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.guard = StepGuard(problem) if problem.plan.unknowns else None
        self._tape = _trace_step(problem)

    def on_branch(self, signs: Array) -> Stepper:
        """A copy for poses whose two-link groups have these signs, as beyond a change point."""
        other = copy.copy(self)
        other.problem = copy.copy(self.problem)
        other.problem.signs, other.guard = signs, self.guard and StepGuard(other.problem)
        return other

    def tolerance(self, options: Ik) -> float:
        """Return the tolerance as a fraction of the mechanism's size."""
        size = self.problem.model.assembly.size
        return DEFAULT_TOLERANCE if options.tolerance is None else options.tolerance / size

    def solve(
        self,
        poses: Array,
        unknowns: Array,
        setting: Array,
        options: Ik,
        spent: Array | float = 0.0,
        stall: float = _FINISHED,
        movable: Array | float = 1.0,
        rivals: int = 1,
        far: bool = False,
    ) -> Found:
        """Search from each of n poses, on which `spent` iterations have been spent already.

        An input whose `movable` (inputs, n) is 0 stays where it is. Searches come in runs of
        `rivals` for one target, and all end when one of them reaches it. If the target may be
        `far`, the steps of closed loops are guarded.
        """
        problem = self.problem
        count, hidden, searches = len(poses), len(unknowns), poses.shape[1]
        width = count + hidden + len(problem.rows) * (count + 1)
        books, trial = width, width + 3  # where the tape's inputs begin, after the best pose's
        damping = max((options.damping or 0.0) / problem.model.assembly.size, _LEAST_DAMPING)
        share = _ERROR_SHARE if options.damping is None else 0.0
        # A shade under the tolerance, so that rounding cannot put a result just outside it.
        goal = (0.999 * self.tolerance(options)) ** 2

        # The tape reads one of two buffers and writes the other. The setting rides along below.
        rows = trial + width + count + 4
        state, spare = np.empty((2, rows + len(setting), searches))
        np.clip(poses, problem.low[:, None], problem.high[:, None], out=state[:count])
        state[count : count + hidden], state[count + hidden : trial] = unknowns, 0.0
        state[books], state[trial : trial + count] = np.inf, state[:count]
        state[trial + width : rows - 4], state[rows:] = movable, setting
        state[rows - 4 : rows] = [[damping**2], [share], [goal], [stall]]
        spare[trial + width :] = state[trial + width :]

        iterations = np.zeros(searches) + spent
        ended = np.empty((count + hidden + 1, searches))
        kept_rows = np.array([*range(count + hidden), books])[:, None]
        lanes, alive, reached = (
            np.arange(searches),
            np.ones(searches, bool),
            np.zeros(searches, bool),
        )
        steps, most_spent = 0, iterations.max(initial=0)
        while len(lanes):
            trying, guesses = state[trial : trial + count], state[count : count + hidden]
            evaluated = state[trial + count : trial + width]
            if far and steps and self.guard:
                trying[:], evaluated[:], taken = self.guard.step(
                    state[:count], state[count:width], trying, state[rows:], options.epsilon
                )
                state[books + 2] *= taken  # the gain that the step promised
            else:
                problem.evaluate(trying, guesses, state[rows:], options.epsilon, evaluated)
            problem.plan.backend.fill(self._tape, state[:rows], spare[: trial + count + 1])
            state, spare = spare, state
            done = state[trial + count] == 0
            if steps + most_spent >= options.max_iterations:
                done |= steps + iterations[lanes] >= options.max_iterations
            if rivals > 1:
                reached[lanes[state[books] <= goal] // rivals] = True
                done |= reached[lanes // rivals]
            if len(now := (done & alive).nonzero()[0]):
                ended[:, lanes[now]], alive[now] = state[kept_rows, now], False
                iterations[lanes[now]] += steps
                if 2 * len(left := alive.nonzero()[0]) <= len(lanes):  # worth the copy
                    lanes, alive, state = lanes[left], alive[left], state.take(left, axis=1)
                    spare = state.copy()
            steps += 1
        return Found(ended[:count], ended[count:-1], np.sqrt(ended[-1]), iterations)

    def scattered(self, poses: Array, spreads: Array, seed: int) -> Array:
        """For each pose, one seeded neighbour within each of `spreads` and within the limits.

        Every pose gets the same draws, so no result depends on which others are solved with it.
        """
        least, most = self.problem.low[:, None, None], self.problem.high[:, None, None]
        centers = np.clip(poses[..., None], least, most)
        low, high = np.maximum(least, centers - spreads), np.minimum(most, centers + spreads)
        shares = np.random.default_rng((seed, len(spreads))).random((len(poses), 1, len(spreads)))
        scattered: Array = (low + (high - low) * shares).reshape(len(poses), -1)
        return scattered

    def _other_starts(
        self, poses: Array, unknowns: Array, setting: Array, spreads: Array, seed: int
    ) -> tuple[Array, Array]:
        """Return equally many restart poses for each pose. Loops move there continuously."""
        if self.guard is None:
            return self.scattered(poses, spreads, seed), unknowns.repeat(len(spreads), axis=1)
        problem, tries = self.problem, len(spreads)
        begun = np.concatenate([problem.inputs(poses, setting), unknowns])
        _, first, which = np.unique(begun, return_index=True, return_inverse=True, axis=1)
        goals, lanes = self.scattered(poses[:, first], spreads, seed), first.repeat(tries)
        ends = self.guard.walk(poses[:, lanes], unknowns[:, lanes], setting[:, lanes], goals)
        lanes = which.reshape(-1, 1) * tries + np.arange(tries)
        starts, hidden = (each[:, lanes.ravel()] for each in ends)
        state = problem.evaluate(starts, hidden, setting.repeat(tries, axis=1), None)
        errors = np.linalg.norm(state[len(hidden) :][: len(problem.rows)], axis=0)
        nearest = np.argsort(errors.reshape(-1, tries), axis=1, kind="stable")[:, :_DETOURS]
        lanes = np.take_along_axis(lanes, nearest, axis=1).ravel()
        return ends[0][:, lanes], ends[1][:, lanes]

    def solve_apart(
        self,
        poses: Array,
        unknowns: Array,
        setting: Array,
        options: Ik,
        restarts: int,
        seed: int,
        stall: float = _FINISHED,
    ) -> Found:
        """Solve independent targets, retrying each missed one from up to `restarts` other poses."""
        tolerance = self.tolerance(options)
        search = partial(self.solve, options=options, stall=_HOPELESS, far=True)
        found = search(poses, unknowns, setting)
        if self.guard and len(missed := np.flatnonzero(~(found.errors <= tolerance))):
            # First go on with the direct search, which may only have slowed at a stretched leg.
            rest = found.poses[:, missed], found.unknowns[:, missed], setting[:, missed]
            last = search(*rest, spent=found.iterations[missed], stall=1e-6)
            found.put(missed, last, slice(None))
        # A fully stretched pose is a saddle that no step leaves, so a nudge is always tried.
        nudges = [(2, 0.1)] if not restarts or self.guard else []
        batches = [(restarts, math.pi)] if restarts and self.guard else []
        while (left := restarts - sum(tries for tries, _ in batches)) > 0:
            batches.append((min(left, 6 * 4 ** len(batches)), math.pi))
        for tries, spread in nudges + batches:
            missed = np.flatnonzero(~(found.errors <= tolerance))
            if not len(missed):
                break
            begun = poses[:, missed], unknowns[:, missed], setting[:, missed]
            starts, hidden = self._other_starts(*begun, np.full(tries, spread), seed)
            rivals = starts.shape[1] // len(missed)
            again = search(starts, hidden, begun[2].repeat(rivals, axis=1), rivals=rivals)
            errors = np.maximum(again.errors, tolerance).reshape(-1, rivals)
            chosen = np.arange(len(missed)) * rivals + np.argmin(errors, axis=1)
            # Only a clear gain is worth leaving the search that began where the caller asked.
            # A platform is not taken the long way round for a target that it misses anyway.
            gains = again.errors[chosen] <= tolerance
            if spread < 1 or self.problem.plan.is_closed_form:
                gains |= again.errors[chosen] < 0.99 * found.errors[missed]
            found.put(missed[gains], again, chosen[gains])
        if len(missed := np.flatnonzero(~(found.errors <= tolerance))):
            rest = found.poses[:, missed], found.unknowns[:, missed], setting[:, missed]
            last = search(*rest, spent=found.iterations[missed], stall=stall)
            found.put(missed, last, slice(None))
        return found
