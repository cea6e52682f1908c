"""Follows moving targets by an adaptive predictor-corrector, so that no elbow flips at any rate.

Each step predicts q + h q' + h^2 q'' / 2, corrects it by damped least squares, and sets the next h
from the prediction's error. The knots only say which of the solutions is meant: every sample is
then solved from them.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...model.design import Ik
from ..continuation.predictor_corrector import STRIDE
from .dls import Found, Stepper
from .guard import elbows_flipped, orientation
from .problem import at_rest
from .rates import Local, Rates

_MISS = 3e-4  # of a predicted pose, in radians or sizes
EXACT = 1e-13  # of the size: a target that is reached
MISSED = 100 * EXACT
_REGULAR = 1e-5  # the least singular value of a Jacobian that has a handedness
SMOOTH = 1e-5  # seconds: across a shorter step, a difference of poses is no speed
_CROWD = 120  # knots within one stride, past which it stops looking closer
_NEAR = np.geomspace(1e-4, 0.3, 16)  # radians: where to look for the other side of a singular pose
_SLIGHT = _NEAR[-1] / 20  # a move whose mirror image is well within that
_FAR = np.concatenate([_NEAR, np.full(48, math.pi)])  # and for an open arm's first pose
_STALL = 1e-7  # of the squared error: a step that promises less is left to `polish`
_RESTARTS = 30


@dataclass(frozen=True, eq=False)
class TrackingKnot:
    """A solved pose of the tracker, at one time."""

    time: float
    jets: Array  # (3, free inputs)
    unknowns: Array
    setting: Array  # (3, given)
    error: float
    rough: bool = False  # the way here from the knot before is not smooth
    iterations: int = 0  # of the search that found it


class TargetTracker:
    """Lays `knots` along the targets' motion, one for each call of `advance`.

    `setting(times)` gives the jets of the problem's given values. A step of `stride(time)` seconds
    skips no feature of them.
    """

    def __init__(
        self, stepper: Stepper, setting: Callable[[Array], Array], stride: Callable[[float], float]
    ) -> None:
        self.stepper, self.problem, self.rates = stepper, stepper.problem, Rates(stepper.problem)
        self._setting, self._stride = setting, stride
        size = self.problem.model.assembly.size
        self._options = Ik(max_iterations=200, tolerance=EXACT * size)
        self._unit = min(stride(0.0), 1.0)
        self._step = self._unit / 16
        self._shortest = 1e-8 * self._unit

        rest, unknowns = self.problem.rest[:, None], self.problem.rest_unknowns[:, None]
        assembled = self.problem.rest_setting[:, None]
        # The last Jacobian that had a handedness; for closed loops, its orientation.
        self._reference: Array | None = None
        self._foothold = rest, unknowns  # of closed loops: the pose that a jump starts from
        self._remember(rest, unknowns, assembled, self.rates.inspect(rest, unknowns, assembled))
        self._approach(assembled, setting(np.zeros(1))[0])
        self.knots: list[TrackingKnot] = []
        self.near_singular = False  # a pose since the last knot was refused for that
        if first := self._knot(0.0, self.problem.rest, None):
            self._add(*first)
        self.stuck = first is None  # no pose closes the loops

    def _approach(self, assembled: Array, first: Array) -> None:
        """Move the drivers of closed loops to where they start.

        Where that would halve a block's determinant, the free inputs give way.
        """
        problem, guard, (pose, unknowns) = self.problem, self.stepper.guard, self._foothold
        moves = np.abs(first - assembled)[: len(problem.driven), 0] / problem.driven_scales
        if guard is None or not moves.any() or not np.isfinite(moves).all():
            return
        inputs, tries = problem.inputs(pose, assembled), 48
        enough = np.maximum(problem.plan.inspect(inputs, unknowns)[1] / 2, 1e-300)
        for share in np.linspace(0, 1, int(min(200, 2 + 20 * moves.max())))[1:]:
            setting = (assembled + share * (first - assembled)).repeat(tries, axis=1)
            poses = np.hstack([pose, self.stepper.scattered(pose, np.full(tries - 1, 0.15), 0)])
            before, old = inputs.repeat(tries, axis=1), unknowns.repeat(tries, axis=1)
            after = problem.inputs(poses, setting)
            new = problem.close(at_rest(poses), old, at_rest(setting))[0]
            room = np.minimum(problem.plan.inspect(after, new)[1] / enough, 1).min(axis=0)
            score = np.nan_to_num(room, nan=-1) + guard.is_continuous(before, old, after, new)
            if score[best := int(np.argmax(score))] > 0:
                pose, inputs, unknowns = poses[:, [best]], after[:, [best]], new[:, [best]]
        self._foothold = pose, unknowns

    def _add(self, knot: TrackingKnot, local: Local) -> None:
        self.knots.append(knot)
        self.near_singular = False
        self._remember(
            knot.jets[0, :, None], knot.unknowns[:, None], knot.setting[0, :, None], local
        )

    def _remember(self, pose: Array, unknowns: Array, setting: Array, local: Local) -> None:
        """Note which way the elbows are bent."""
        guard, jacobians = self.stepper.guard, local.jacobians[:, : self.problem.target_rows]
        regular = self.regular(local, _REGULAR)[0]
        if guard is None:
            self._reference = jacobians[0] if regular else self._reference
            return
        if not regular:
            # A straight elbow has no side, so a pose beside it, bent as before, stands in.
            others = self.stepper.scattered(pose, np.full(32, 1e-3), 0)
            state = self.problem.evaluate(
                others, unknowns.repeat(32, axis=1), setting.repeat(32, axis=1), None
            )
            pose, unknowns = (
                np.hstack([pose, others]),
                np.hstack([unknowns, state[: len(unknowns)]]),
            )
            jacobians = np.concatenate([jacobians, np.nan_to_num(guard.jacobians(state))])
        ranks = np.linalg.matrix_rank(jacobians, _REGULAR)
        orientations = orientation(jacobians)
        if not regular and self._reference is not None:
            ranks[elbows_flipped(self._reference, orientations)] = -1
        best = int(np.argmax(ranks))
        self._reference, self._foothold = orientations[best], (pose[:, [best]], unknowns[:, [best]])

    def regular(self, local: Local, least: float) -> NDArray[np.bool_]:
        values = np.linalg.svd(local.jacobians[:, : self.problem.target_rows], compute_uv=False)
        regular: NDArray[np.bool_] = values[:, -1] > least
        return regular

    def _flipped(self, local: Local) -> NDArray[np.bool_]:
        """Return which poses have an elbow flipped, which reverses a direction of the Jacobian."""
        if self._reference is None:
            return np.zeros(len(local.errors), bool)
        rows, inputs = self._reference.shape
        jacobians, reference = local.jacobians[:, :rows], self._reference
        if self.stepper.guard:
            turned = elbows_flipped(self._reference, orientation(jacobians))
            return self.regular(local, _REGULAR / 10) & turned
        pairs = jacobians @ reference.T if rows <= inputs else reference.T @ jacobians
        flipped: NDArray[np.bool_] = self.regular(local, _REGULAR / 10) & (np.linalg.det(pairs) < 0)
        return flipped

    def polish(self, found: Found, setting: Array, near: float = MISSED) -> Local:
        """Refine `found` in place by Newton's method: out of reach, damped steps are slow."""
        problem, local = self.problem, self.rates.inspect(found.poses, found.unknowns, setting)
        for _ in range(6):
            held = self.rates.blocked(found.poses, -local.gradients)
            steps = (self.rates.inverse(local, held) @ local.gradients[..., None])[..., 0].T
            sizes = np.abs(steps).max(axis=0)
            lanes = np.flatnonzero((sizes > 1e-11) & (sizes < 0.1) & (found.errors > near))
            if not len(lanes):
                break
            poses = np.clip(
                (found.poses - steps)[:, lanes], problem.low[:, None], problem.high[:, None]
            )
            tried = problem.evaluate(poses, found.unknowns[:, lanes], setting[:, lanes], None)
            hidden = len(found.unknowns)
            errors = np.linalg.norm(tried[hidden : hidden + len(problem.rows)], axis=0)
            better = np.flatnonzero(errors <= found.errors[lanes] * (1 + 1e-14) + 1e-15)
            if not len(better):
                break
            found.put(
                lanes[better], Found(poses, tried[:hidden], errors, found.iterations[lanes]), better
            )
            local = self.rates.inspect(found.poses, found.unknowns, setting)
        return local

    def _solve(
        self, guesses: Array, unknowns: Array, setting: Array, movable: Array | float = 1.0
    ) -> tuple[Found, Local]:
        count = guesses.shape[1]
        setting, unknowns = setting.repeat(count, axis=1), unknowns[:, None].repeat(count, axis=1)
        found = self.stepper.solve(guesses, unknowns, setting, self._options, 0, _STALL, movable)
        return found, self.polish(found, setting)

    def _is_saddle(self, found: Found, local: Local) -> bool:
        if found.errors[0] <= MISSED:
            return False
        held = self.rates.blocked(found.poses, -local.gradients)
        return bool(self.rates.curvatures(local, held)[0].min() < 0)

    def _travel(self, setting: Array, first: bool) -> tuple[Found, Local]:
        """Take closed loops to a target that may have jumped, by a continuous motion."""
        stepper, (pose, unknowns) = self.stepper, self._foothold
        found = stepper.solve(pose, unknowns, setting, self._options, 0, _STALL, far=True)
        if not found.errors[0] <= MISSED:
            local = self.rates.inspect(found.poses, found.unknowns, setting)
            if first or np.abs(found.poses - pose).max() > _SLIGHT or self._is_saddle(found, local):
                found = stepper.solve_apart(
                    pose, unknowns, setting, self._options, _RESTARTS, 0, _STALL
                )
        local = self.rates.inspect(found.poses, found.unknowns, setting)
        self._reference = orientation(local.jacobians[:, : self.problem.target_rows])[0]
        return found, self.polish(found, setting)

    def _search(
        self, setting: Array, guess: Array, last: TrackingKnot | None, rough: bool
    ) -> tuple[Found, Local]:
        """Solve from the guess, and then from round it if that gave a saddle or another elbow."""
        unknowns = self.problem.rest_unknowns if last is None else last.unknowns
        # What rests against a limit stays there, lest it chatter, if the rest can do without it.
        resting = np.zeros_like(guess, bool)
        if last is not None and last.error <= MISSED:
            resting = np.isin(guess, [self.problem.low, self.problem.high]) & (last.jets[1] == 0)
        found, local = self._solve(guess[:, None], unknowns, setting, 1.0 - resting[:, None])
        if resting.any() and not found.errors[0] <= MISSED:
            found, local = self._solve(guess[:, None], unknowns, setting)

        missed = not found.errors[0] <= MISSED
        leap = last is None or (rough and np.abs(found.poses[:, 0] - guess).max() > _SLIGHT)
        if self._is_saddle(found, local) or self._flipped(local)[0] or (leap and missed):
            others = self.stepper.scattered(found.poses, _FAR if leap else _NEAR, 0)
            found, local = self._solve(np.hstack([guess[:, None], others]), unknowns, setting)
            worse = found.errors > found.errors.min() * (1 + 1e-6) + MISSED
            distances = np.linalg.norm(found.poses - guess[:, None], axis=0)
            # Through the base of an arm the handedness must change: the other elbow is far away.
            far = distances > (np.inf if leap else _NEAR[-1])
            best = np.lexsort((distances, self._flipped(local) | far, worse))[:1]
            found = Found(*(values[..., best] for values in vars(found).values()))
            local = Local(*(values[best] for values in vars(local).values()))
        return found, local

    def _knot(
        self, time: float, guess: Array, last: TrackingKnot | None, rough: bool = False
    ) -> tuple[TrackingKnot, Local] | None:
        problem, guard, setting = self.problem, self.stepper.guard, self._setting(np.array([time]))
        if not np.isfinite(setting).all():  # a loop that drivers move has jammed
            return None
        if guard and (last is None or rough):
            found, local = self._travel(setting[0], last is None)
        else:
            found, local = self._search(setting[0], guess, last, rough)
            # Newton's method may land in another assembly mode, and a driver may cross a
            # singularity.
            if guard and last and (problem.driven or not problem.plan.is_closed_form):
                before = problem.inputs(last.jets[0, :, None], last.setting[0, :, None])
                after = problem.inputs(found.poses, setting[0])
                if not guard.is_continuous(before, last.unknowns[:, None], after, found.unknowns)[
                    0
                ]:
                    return None
        if not np.isfinite(found.errors[0]):
            return None
        if problem.driven and problem.clearances and found.errors[0] > MISSED:
            state = problem.evaluate(found.poses, found.unknowns, setting[0], None)
            if problem.is_near_singular(state)[0]:  # by a driver; beyond, its sign would be wrong
                self.near_singular = True
                return None
        suggested = at_rest(found.poses)
        singular = found.errors[0] <= MISSED and not self.regular(local, _REGULAR)[0]
        if singular and last is not None and time - last.time > SMOOTH:
            # Along the very edge of its reach, only the way that it came says how it goes on.
            suggested[1, :, 0] = (found.poses[:, 0] - last.jets[0]) / (time - last.time)
        jets = self.rates.complete(suggested, found.unknowns, setting, local, not singular)
        error, steps = float(found.errors[0]), int(found.iterations[0])
        knot = TrackingKnot(
            time, jets[..., 0], found.unknowns[:, 0], setting[..., 0], error, False, steps
        )
        return knot, local

    def _target_jumps(self, last: TrackingKnot, step: float) -> bool:
        """Return whether a target is so far from its prediction that no search is worth making."""
        targets = slice(len(self.problem.driven), None)
        x, v, a = last.setting[:, targets]
        moved = self._setting(np.array([last.time + step]))[0, targets, 0] - x
        allowed = _SLIGHT * self.problem.model.assembly.size + np.abs(moved).max() / 2
        return bool(np.abs(moved - step * (v + step / 2 * a)).max() > allowed)

    def _knot_after(
        self, last: TrackingKnot, step: float, rough: bool
    ) -> tuple[TrackingKnot, Local] | None:
        if not rough and self._target_jumps(last, step):
            return None
        q, v, a = last.jets
        guess = q if rough else q + step * (v + step / 2 * a)
        found = self._knot(last.time + step, guess, last, rough)
        if found is None or rough:
            return found
        if self._flipped(found[1])[0] and np.abs(found[0].jets[0] - q).max() > _SLIGHT:
            return None  # too far through a singular pose to find the way back
        if len(q) > self.problem.target_rows:
            # No target corrects the spare freedom, so integrate it to the fourth order.
            _, w, b = found[0].jets
            better = q + step / 2 * (v + w) + step**2 / 12 * (a - b)
            if np.abs(better - guess).max() < 10 * _MISS:
                return self._knot(last.time + step, better, last)
        return found

    def advance(self) -> None:
        """Add a knot, or get stuck."""
        last = self.knots[-1]
        speed = float(np.abs(last.jets[1]).max())
        stride = self._stride(last.time)
        step = min(self._step, stride, STRIDE / max(speed, 1e-30))
        shortest = self._shortest + 1e-14 * last.time
        if len(self.knots) > _CROWD and last.time - self.knots[-_CROWD].time < min(stride, 1.0):
            shortest = max(shortest, min(stride, 1.0) / 32)
        finest, reference = 1e-8 * self._unit + 1e-14 * last.time, self._reference
        while True:
            self._reference = reference
            rough = step <= shortest
            step = max(step, shortest)
            found = self._knot_after(last, step, rough)
            if found is None:
                self.stuck, step = rough, step / 3
                if rough:
                    return
                continue
            knot, local = found
            move = float(np.abs(knot.jets[0] - last.jets[0]).max())
            if rough and move > STRIDE / 2 and step > finest:  # a quick swing, or truly a jump?
                step = shortest = max(step / 3, finest)
                continue
            miss = max(_miss(last, knot), _miss(knot, last))
            allowed = min(_MISS, 0.05 * move + 1e-6)
            step *= max(0.2, min(3.0, 0.85 * (allowed / max(miss, 1e-30)) ** (1 / 3)))
            if miss <= allowed or rough:
                break
        self._add(replace(knot, rough=miss > allowed), local)
        # Where it stays rough, as when it chatters along a limit, the least step grows.
        self._shortest = (
            min(2 * self._shortest, self._unit / 64) if miss > allowed else 1e-8 * self._unit
        )
        self._step = max(step, 2 * shortest)


def _miss(start: TrackingKnot, end: TrackingKnot) -> float:
    step = end.time - start.time
    q, v, a = start.jets
    return float(np.abs(q + step * (v + step / 2 * a) - end.jets[0]).max())
