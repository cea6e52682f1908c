"""Keeps an inverse kinematics search on the assembly mode of closed loops that it began in.

Two things tell modes apart. For given inputs, the loops close in several ways: a delta's hand is
level or turned over. A step keeps to one if the unknowns move as their slopes at both ends predict,
and no block's determinant comes near zero. And for a given target, each elbow bends either way. An
elbow that passes through straight reverses one singular direction of the targets' Jacobian.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ..continuation.predictor_corrector import STRIDE
from .problem import Problem

_NUDGE = 1e-6  # radians, or the share of a step: for finite differences
_SINGULAR = 1e-9  # a singular value whose sign is lost in rounding
_MOST_FALL = 0.6  # of a block's determinant, in one step
_WALK = 24  # steps: enough for half a turn of every input


def orientation(jacobians: Array) -> Array:
    """The orthogonal polar factors of Jacobians (n, rows, inputs), less their null directions."""
    u, values, vt = np.linalg.svd(np.nan_to_num(jacobians), full_matrices=False)
    factors: Array = (u * (values > _SINGULAR)[:, None]) @ vt
    return factors


def elbows_flipped(before: Array, after: Array) -> NDArray[np.bool_]:
    """Return whether an elbow flipped between the `orientation`s of two nearby poses.

    Eigenvalues are used, because a determinant would miss two flips at once.
    """
    turn = np.swapaxes(before, -1, -2) @ after
    flipped: NDArray[np.bool_] = np.linalg.eigvalsh(turn + np.swapaxes(turn, -1, -2))[:, 0] < -0.5
    return flipped


class StepGuard:
    """Shortens or refuses steps that would change the mode. A `state` is `Problem.evaluate`'s."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def jacobians(self, state: Array) -> Array:
        """Return the targets' rows of the Jacobians in a state, as (n, rows, inputs)."""
        problem, rows = self.problem, len(self.problem.rows)
        entries = state[len(problem.plan.unknowns) + rows :].reshape(len(problem.free), rows, -1)
        return entries[:, : problem.target_rows].T

    def _tangent(self, inputs: Array, unknowns: Array, step: Array) -> tuple[Array, Array]:
        """Predict, to first order, the unknowns' moves for a step of the inputs, and the greatest
        share of its determinant that any block loses.
        """
        plan, jets = self.problem.plan, np.array([inputs, step, 0 * step])
        found = plan.solve(jets, unknowns, plan.inspect(inputs, unknowns)[0], rounds=1)
        ahead = plan.inspect(inputs + _NUDGE * step, found.jets[0] + _NUDGE * found.jets[1])[1]
        with np.errstate(all="ignore"):
            return found.jets[1], (1 - ahead / found.abs_dets).max(axis=0) / _NUDGE

    def is_continuous(
        self, before: Array, old: Array, after: Array, new: Array
    ) -> NDArray[np.bool_]:
        """Whether inputs going from `before` to `after` take `old` to `new` on one branch."""
        scales, step = self.problem.plan.scales[:, None], after - before
        move = np.abs((new - old) / scales).max(axis=0)
        continuous: NDArray[np.bool_] = move <= 2 * STRIDE
        for inputs, unknowns, way in ((before, old, 1), (after, new, -1)):
            predicted, fall = self._tangent(inputs, unknowns, way * step)
            miss = np.abs((way * predicted - (new - old)) / scales).max(axis=0)
            continuous &= (miss <= 0.4 * move + 1e-3) & (fall < 1)
        return continuous

    def step(
        self, poses: Array, state: Array, trial: Array, setting: Array, epsilon: float | None
    ) -> tuple[Array, Array, Array]:
        """Go from `poses` toward `trial`. Returns the poses reached, their state, which is NaN
        where the step is refused, and the share of the way that was tried."""
        problem, unknowns = self.problem, state[: len(self.problem.plan.unknowns)]
        inputs = problem.inputs(poses, setting)
        moves, fall = self._tangent(inputs, unknowns, problem.inputs(trial, setting) - inputs)
        strides = np.abs(moves / problem.plan.scales[:, None]).max(axis=0) / STRIDE
        share = 1 / np.fmax(1.0, np.fmax(strides, fall / _MOST_FALL))
        trial = poses + share * (trial - poses)
        reached = problem.evaluate(trial, unknowns + share * moves, setting, epsilon)

        before, after = (orientation(self.jacobians(each)) for each in (state, reached))
        if len(over := np.flatnonzero(elbows_flipped(before, after))):
            given = setting[:, over]
            trial[:, over] = self._mirrored(trial[:, over], reached[:, over], given, before[over])
            guesses = reached[: len(unknowns), over]
            reached[:, over] = problem.evaluate(trial[:, over], guesses, given, epsilon)
            after[over] = orientation(self.jacobians(reached[:, over]))
            reached[:, over[elbows_flipped(before[over], after[over])]] = np.nan
        # An elbow that is exactly straight would no longer say which way it was bent.
        kept = (after**2).sum(axis=(1, 2)) > (before**2).sum(axis=(1, 2)) - 0.5
        ends = problem.inputs(trial, setting), reached[: len(unknowns)]
        reached[:, ~(kept & self.is_continuous(inputs, unknowns, *ends))] = np.nan
        return trial, reached, share

    def _mirrored(self, poses: Array, state: Array, setting: Array, wanted: Array) -> Array:
        """Bend elbows that have just passed straight as far the other way, which hardly moves the
        targeted joints. It is one Newton step on the singular values that have the wrong sign."""
        problem, jacobians = self.problem, self.jacobians(state)
        u, values, vt = np.linalg.svd(jacobians, full_matrices=False)
        ut, v = np.swapaxes(u, 1, 2), np.swapaxes(vt, 1, 2)
        agreement = ut @ wanted @ v
        wrong = np.diagonal(agreement, axis1=1, axis2=2) < 0.5
        among = wrong[:, None] & wrong[..., None]
        lack = (agreement - np.eye(len(values.T))) * values[:, None] * among
        unknowns, slopes = state[: len(problem.plan.unknowns)], []
        for way in (v * wrong[:, None]).T:
            nudged = problem.evaluate(poses + _NUDGE * way, unknowns, setting, None)
            slopes.append(ut @ (self.jacobians(nudged) - jacobians) @ v * among / _NUDGE)
        matrices = np.nan_to_num(np.stack(slopes, axis=-1)) * wrong[:, None, None]
        inverses = np.linalg.pinv(matrices.reshape(len(v), -1, len(slopes)), rcond=1e-6)
        steps = (v @ inverses @ lack.reshape(len(v), -1, 1))[..., 0].T
        steps = np.clip(steps, -2 * STRIDE, 2 * STRIDE)
        mirrored: Array = np.clip(poses + steps, problem.low[:, None], problem.high[:, None])
        return mirrored

    def walk(
        self, poses: Array, unknowns: Array, setting: Array, goals: Array
    ) -> tuple[Array, Array]:
        """The poses and unknowns on the way to `goals`, short of any limit or dead point."""
        problem, hidden = self.problem, len(unknowns)
        springs = slice(hidden + problem.target_rows, hidden + len(problem.rows))
        state = problem.evaluate(poses, unknowns, setting, None)
        longest = np.full(poses.shape[1], STRIDE)
        for _ in range(_WALK):
            left = np.abs(goals - poses).max(axis=0)
            if (np.minimum(left, longest) < 1e-2).all():
                break
            trial = poses + (goals - poses) * longest / np.maximum(left, longest)
            trial, reached, _ = self.step(poses, state, trial, setting, None)
            eased = (np.abs(reached[springs]) <= np.abs(state[springs])).all(axis=0)
            taken = eased & np.isfinite(reached).all(axis=0)
            poses, state = np.where(taken, trial, poses), np.where(taken, reached, state)
            longest = np.where(taken, longest, longest / 3)
        return poses, state[:hidden]
