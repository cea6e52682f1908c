"""The speeds and accelerations of solved poses, by implicit differentiation.

A solved pose makes the gradient G of the squared error zero, whether or not the target is in
reach. G stays zero, so H q' = -(the rest of G'), where H is the Hessian; and likewise for q''.
Where H leaves freedom to spare, a suggested speed is kept.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ..autodiff.algebra import dot
from ..autodiff.calculus import rate
from ..autodiff.tape import compile_tape
from ..planning.plan import jets_of
from .problem import Problem, at_rest

_AT_LIMIT = 1e-12  # radians or sizes
_PRESSED = 1e-10  # a gradient that is more than rounding
# Five-point differences for a value and two derivatives, over steps of this many radians.
_DIFFERENCES = np.array([[0, 0, 12, 0, 0], [1, -8, 0, 8, -1], [-1, 16, -30, 16, -1]]) / 12
_STEP = 2e-4


@dataclass(frozen=True, eq=False)
class Local:
    """The error and its derivatives at n poses. The sample is the first axis, as NumPy wants."""

    errors: Array  # (n,)
    gradients: Array  # (n, inputs)
    hessians: Array  # (n, inputs, inputs)
    jacobians: Array  # (n, rows, inputs)


class Rates:
    """Evaluates a problem's gradient and Hessian, and from them the rates of solved poses."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        gradient = [-dot(column, problem.rows) for column in problem.columns]
        entries = [entry for column in problem.columns for entry in column]
        first = [rate(value) for value in gradient]
        inputs = jets_of(problem.variables)
        self._tapes = [
            compile_tape([*outputs, *problem.clearances], inputs)
            for outputs in (
                [dot(problem.rows, problem.rows), *gradient, *entries],
                first,
                [rate(value) for value in first],
                [rate(entry) for entry in entries],
            )
        ]

    def _run(self, tape: int, poses: Array, unknowns: Array, setting: Array) -> Array:
        problem = self.problem
        stacked = problem.stack(poses, problem.close(poses, unknowns, setting), setting)
        found = problem.plan.backend.run(self._tapes[tape], np.concatenate(stacked))
        found, clearances = np.split(found, [len(found) - len(problem.clearances)])
        if len(lanes := np.flatnonzero((clearances > 0).any(axis=0))):
            found[:, lanes] += self._of_clearances(tape, stacked[..., lanes])
        return np.nan_to_num(found.T, posinf=0.0, neginf=0.0)

    def _of_clearances(self, tape: int, jets: Array) -> Array:
        """Return what the active clearance springs add to a tape's outputs, by finite differences.

        Traced, the third derivatives of a Stewart platform's determinant would take minutes.
        """
        problem, count = self.problem, jets.shape[2]
        scales = np.concatenate([problem.scales, problem.plan.scales, problem.driven_scales])
        speeds, bends = np.abs(jets[1:, : len(scales)]) / scales[:, None]
        step = _STEP / np.maximum(speeds, np.sqrt(bends)).max(axis=0, initial=1e-9)
        times = np.outer(np.arange(-2, 3), step)
        x, v, a = jets[:, :, None]
        values = problem.pressing((x + times * (v + times / 2 * a)).reshape(len(x), -1))
        found = np.einsum("ok,vckn->ovcn", _DIFFERENCES, values.reshape(*values.shape[:2], 5, -1))
        found *= (found[0, 0] > 0) / step ** np.arange(3)[:, None, None, None]
        (r, dr, ddr), (s, ds, dds) = found[:, 0], found[:, 1:]
        gradients = -np.sum([s * r, ds * r + s * dr, dds * r + 2 * ds * dr + s * ddr], axis=2)
        before = (0, 0), (0, 0), (len(problem.rows) - len(r), 0), (0, 0)
        entries = np.pad(found[:2, 1:], before).reshape(2, -1, count)
        first = np.vstack([np.zeros(count), gradients[0], entries[0]])
        outputs: Array = (first, gradients[1], gradients[2], entries[1])[tape]
        return outputs

    def _matrices(self, entries: Array) -> Array:
        return entries.reshape(len(entries), len(self.problem.free), -1).transpose(0, 2, 1)

    def inspect(self, poses: Array, unknowns: Array, setting: Array) -> Local:
        count, samples = poses.shape
        found = self._run(0, at_rest(poses), unknowns, at_rest(setting))
        lanes = np.arange(samples).repeat(count)
        probes = at_rest(poses[:, lanes])
        probes[1] = np.tile(np.eye(count), samples)
        hessians = self._run(1, probes, unknowns[:, lanes], at_rest(setting[:, lanes]))
        return Local(
            np.sqrt(found[:, 0]),
            found[:, 1 : 1 + count],
            hessians.reshape(samples, count, count),
            self._matrices(found[:, 1 + count :]),
        )

    def blocked(self, poses: Array, pushes: Array) -> NDArray[np.bool_]:
        """(n, inputs): which inputs stand at a limit and are pushed against it."""
        problem = self.problem
        low = (problem.low + _AT_LIMIT >= poses.T) & (pushes < -_PRESSED)
        blocked: NDArray[np.bool_] = low | (problem.high - _AT_LIMIT <= poses.T) & (
            pushes > _PRESSED
        )
        return blocked

    def curvatures(self, local: Local, held: NDArray[np.bool_]) -> tuple[Array, Array]:
        """The eigenvalues and vectors of H over the inputs not held; 0 for those that are noise."""
        values, vectors = np.linalg.eigh(local.hessians * (~held[:, None] & ~held[..., None]))
        # At a reached target, whatever error is left shows as curvature where there is none.
        reached = np.abs(local.gradients * ~held).max(axis=1) >= 1e-3 * local.errors
        noise = np.maximum(
            1e-12, np.where(reached & (local.errors < 1e-4), 100, 1e-4) * local.errors
        )
        return np.where(np.abs(values) > noise[:, None], values, 0.0), vectors

    def inverse(self, local: Local, held: NDArray[np.bool_]) -> Array:
        values, vectors = self.curvatures(local, held)
        inverses = np.divide(1, values, out=np.zeros_like(values), where=values > 0)
        vectors = vectors * ~held[..., None]  # so that what is held gets exactly no speed
        matrices: Array = (vectors * inverses[:, None]) @ vectors.transpose(0, 2, 1)
        return matrices

    def complete(
        self, suggested: Array, unknowns: Array, setting: Array, local: Local, least_motion: bool
    ) -> Array:
        """Correct the speeds and accelerations in the jets `suggested`.

        With `least_motion`, spare freedom is spent as damped least squares spends it: q' = J'y.
        """
        jets = suggested.copy()
        held = self.blocked(jets[0], -local.gradients)
        for _ in range(len(held.T)):
            inverse = self.inverse(local, held)
            jets[1:] = suggested[1:] * ~held.T
            jets[1] -= (inverse @ self._run(1, jets, unknowns, setting)[..., None])[..., 0].T
            if not (more := self.blocked(jets[0], jets[1].T) & ~held).any():
                break
            held |= more
        if least_motion:
            usable = local.jacobians * ~held[:, None]
            y = jets[1].T[:, None] @ np.linalg.pinv(usable, rcond=1e-6)
            jets[2] = (y @ self._matrices(self._run(3, jets, unknowns, setting)))[:, 0].T * ~held.T
        jets[2] -= (inverse @ self._run(2, jets, unknowns, setting)[..., None])[..., 0].T
        return jets
