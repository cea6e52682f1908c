"""Corrects the rounded dimensions of an overconstrained spatial linkage, so that it can move.

Such a linkage moves only because its dimensions are special: Hooke's axes must meet, and Bennett's
sides must be equal, far more exactly than anyone types them. If it all but moves, its typed
decimals are changed as little as will let it. Whole numbers are taken as meant.

A motion that rounding has spoilt shows as a small singular value of the Jacobian: a *soft*
direction. Poses x_i are spread along the soft directions, and Gauss-Newton steps change the
dimensions d until P_i f(x_i, d) = 0 at all of them. P_i projects onto the part of the residual that
no change of pose can remove.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from ...geometry.arrays import Array, unit
from ..autodiff.backends import Backend
from ..multibody.body_graph import BodyGraph
from ..multibody.equations import pair_equations
from ..multibody.kinematic_tree import KinematicTree
from ..multibody.placed_wheels import Pivot
from ..multibody.system import Linearization

Pivots = Mapping[str, Pivot]

_SOFT = 4e-3  # a singular value below this is a motion that rounding has spoilt
_EXACT = 1e-12
_MOST_CHANGE = 2e-3  # radians or sizes: what rounding to three digits can do
_MOST_NUMBERS = 120


def _linearize(body_graph: BodyGraph, backend: Backend) -> Linearization:
    tree = KinematicTree(body_graph)
    rows = [row for equation in pair_equations(tree) for row in equation.scaled]
    return Linearization(rows, list(tree.coordinates), tree, backend)


def _settle(linear: Linearization, poses: Array) -> tuple[Array, Array, Array]:
    """Close the loops as far as is possible without moving along a soft direction.

    Return the poses, their remaining residuals, and the projectors onto what cannot be closed.
    """
    for _ in range(8):
        rows, jacobians = linear(poses)
        largest = np.linalg.norm(jacobians, 2, axis=(1, 2))
        inverses = np.linalg.pinv(jacobians, rcond=_SOFT / largest)
        poses = poses - (inverses @ rows[..., None])[..., 0]
    return poses, linear(poses)[0], np.eye(linear.shape[0]) - jacobians @ inverses


def _walk(linear: Linearization) -> Array:
    """Return poses spread along the soft directions, a radian or so either way."""
    ways = np.random.default_rng(0).normal(size=(3, linear.shape[1]))
    ways, poses, found = np.vstack([ways, -ways]), np.zeros((6, linear.shape[1])), []
    for _ in range(8):
        jacobians = linear(poses)[1]
        cuts = _SOFT / np.linalg.norm(jacobians, 2, axis=(1, 2))
        ways = ways - (np.linalg.pinv(jacobians, rcond=cuts) @ jacobians @ ways[..., None])[..., 0]
        ways /= np.abs(ways).max(axis=1, keepdims=True) + 1e-300
        poses = _settle(linear, poses + 0.2 * ways)[0]
        found.append(poses)
    return np.vstack(found[1::2])


def true_up(
    pivots: Pivots, body_graph_of: Callable[[Pivots], BodyGraph], backend: Backend
) -> tuple[Pivots, float]:
    """Return the corrected pivots and the largest correction, in radians or mechanism sizes.

    The pivots come back unchanged if no correction is needed, or if no small one helps.
    """
    axes = list(dict.fromkeys(tuple(pivot.axis.tolist()) for pivot in pivots.values()))
    if len(axes) < 3:
        return pivots, 0.0
    body_graph = body_graph_of(pivots)
    linear = _linearize(body_graph, backend)
    values = np.linalg.svd(linear(np.zeros((1, linear.shape[1])))[1][0], compute_uv=False)
    typed = np.array([*axes, *(pivot.at for pivot in pivots.values())])
    loose = typed != np.rint(typed)
    if not ((values > _EXACT) & (values < _SOFT)).any() or not 0 < loose.sum() <= _MOST_NUMBERS:
        return pivots, 0.0
    scales = np.where(np.arange(len(typed)) < len(axes), 1.0, body_graph.size)[:, None] * loose

    def changed(change: Array) -> Pivots:
        numbers = typed.copy()
        numbers[loose] += change * scales[loose]
        return {
            name: Pivot(at, unit(numbers[axes.index(tuple(pivot.axis.tolist()))]))
            for (name, pivot), at in zip(pivots.items(), numbers[len(axes) :], strict=True)
        }

    def rows_for(change: Array) -> Array:
        other = _linearize(body_graph_of(changed(change)), backend)
        return other(poses)[0] if other.shape == linear.shape else np.ones_like(rows)

    poses, rows, projectors = _settle(linear, _walk(linear))
    if not _EXACT < np.abs(rows).max() < 10 * _MOST_CHANGE:
        return pivots, 0.0
    change = np.zeros(loose.sum())
    slopes = np.stack(
        [(rows_for(nudge) - rows) / 1e-7 for nudge in 1e-7 * np.eye(len(change))], axis=-1
    )
    for _ in range(12):
        matrix = (projectors @ slopes).reshape(-1, len(change))
        change -= np.linalg.lstsq(matrix, (projectors @ rows[..., None]).ravel(), rcond=1e-3)[0]
        if np.abs(change).max() > _MOST_CHANGE:
            break
        trued = _linearize(body_graph_of(changed(change)), backend)
        if trued.shape != linear.shape:
            break
        poses, rows, projectors = _settle(trued, poses)
        if np.abs(rows).max() < _EXACT / 100:
            return changed(change), float(np.abs(change).max())
    return pivots, 0.0
