"""Finds a mechanism's degrees of freedom from the rank of its constraint Jacobian J.

    mobility = number of coordinates - rank J

The null space of J holds the possible velocities, and that of its transpose the redundant
constraints. Unlike Gruebler's count, this is right for overconstrained linkages too. A velocity
that no finite motion follows, as in a triangle drawn in a line, is not counted.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ...geometry.arrays import Array
from ...model.keys import GROUND
from ...model.names import owner_of
from ..autodiff.backends import Backend
from ..autodiff.expr import Value, Variable, mask_of
from .equations import Equation
from .kinematic_tree import KinematicTree
from .system import SINGULAR, Linearization, System

_PROBE = 1e-3  # radians: far above rounding, and small enough that a path is still straight


def null_space(matrix: Array) -> Array:
    """Return an orthonormal basis of the matrix's null space, as columns."""
    if not matrix.size:
        return np.eye(matrix.shape[1])
    _, values, directions = np.linalg.svd(matrix)
    return directions[np.count_nonzero(values > SINGULAR) :].T


class Mobility:
    """The motions that the equations allow without drivers, at a regular pose near `rest`.

    The assembled pose itself may be singular, where the Jacobian shows freedom that is not there.
    """

    def __init__(
        self,
        tree: KinematicTree,
        equations: Iterable[Equation],
        rest: Mapping[Variable, float],
        backend: Backend,
        driven: Sequence[Value] = (),
    ) -> None:
        self._tree, self._backend = tree, backend
        self._system = system = System(tree, equations, {})
        rows = [row for equation in system.equations for row in equation.scaled]
        linear = self._linear = Linearization(rows, system.unknowns, tree, backend)
        start = np.array([[rest.get(x, 0.0) for x in system.unknowns]]) / linear.scales
        self._pose = self._regular(start, driven)
        self._jacobian = linear(self._pose)[1][0]
        self._tangents = tangents = null_space(self._jacobian)
        self._shaky = np.zeros((len(tangents), 0))
        if rows and tangents.size:
            # A triangle in a line has a tangent but no motion: a step along it is pulled back.
            moved, gaps = linear.project(self._pose + _PROBE * tangents.T)
            steps = (moved - self._pose) @ tangents / _PROBE
            steps[np.linalg.norm(gaps, axis=1) > system.tolerance] = 0
            _, spread, directions = np.linalg.svd(steps)
            if (spread < 0.1).any():
                self._tangents = tangents @ directions[spread >= 0.1].T
                self._shaky = tangents @ directions[spread < 0.1].T
        self.mobility: int = self._tangents.shape[1]

    def _regular(self, start: Array, driven: Sequence[Value]) -> Array:
        """Return the best-conditioned of some closed poses near `start`.

        Where branches cross at the start, it prefers one on which the quantities `driven` move.
        """
        tangents = null_space(self._linear(start)[1][0])
        if not tangents.size or not self._linear.shape[0]:
            return start
        nudges = np.random.default_rng(0).normal(size=(8, tangents.shape[1])) @ tangents.T
        nudges *= 0.1 / np.abs(nudges).max(axis=1, keepdims=True)
        # Left free, a pose might slide all the way back to where branches cross.
        kept = nudges / np.linalg.norm(nudges, axis=1, keepdims=True)
        poses, gaps = self._linear.project(start + nudges, kept=kept)
        if not (np.linalg.norm(gaps, axis=1) <= self._system.tolerance).any():
            poses, gaps = self._linear.project(start + nudges)
        # The start itself is the last resort, since a driver may be at a dead point there.
        closed = np.linalg.norm(gaps, axis=1) <= self._system.tolerance
        poses = poses[closed] if closed.any() else start
        drives = np.broadcast_to(self._gradients(driven), (len(poses), len(driven), poses.shape[1]))
        values = np.linalg.svd(np.hstack([self._linear(poses)[1], drives]), compute_uv=False)
        firmest: Array = poses[[np.argmax(np.log(np.maximum(values, SINGULAR)).sum(axis=1))]]
        return firmest

    def at_regular_pose(self, values: Sequence[Value]) -> list[float]:
        """Evaluate values that are linear in the coordinates at the regular pose."""
        factors = self._system.factors(values, self._system.unknowns)
        offsets = [float((self._system.form(value) or {}).get(None, 0)) for value in values]
        found: list[float] = (factors @ (self._pose[0] * self._linear.scales) + offsets).tolist()
        return found

    def linearized(self, values: Sequence[Value]) -> tuple[Array, Array]:
        """Return values at the regular pose (n,), and slopes along its motions (n, mobility)."""
        system = self._system
        linear = Linearization(system.reduce(values), system.unknowns, self._tree, self._backend)
        found, jacobians = linear(self._pose)
        return found[0], jacobians[0] @ self._tangents

    def _gradients(self, values: Sequence[Value]) -> Array:
        """Return linear values' gradients, normalized so that a slow gear counts as a fast one."""
        rows = self._system.factors(values, self._system.unknowns) * self._linear.scales
        sizes = np.abs(rows).max(axis=1, keepdims=True, initial=0.0)
        unit: Array = rows / np.where(sizes > 0, sizes, 1.0)
        return unit

    def freedoms_fixed_by(self, moves: Sequence[Value]) -> int:
        """Return how many degrees of freedom are fixed by prescribing these quantities."""
        return self.mobility - int(null_space(self._gradients(moves) @ self._tangents).shape[1])

    def independent(self, moves: Mapping[str, Value]) -> dict[str, Value]:
        """Pick, in order, each quantity that fixes a degree of freedom that the earlier leave."""
        chosen: dict[str, Value] = {}
        for name, move in moves.items():
            if len(chosen) < self.mobility and self.freedoms_fixed_by(
                [*chosen.values(), move]
            ) > len(chosen):
                chosen[name] = move
        return chosen

    def _parts_moved_by(self, motions: Array) -> list[str]:
        coordinates = list(self._tree.coordinates)
        speeds = np.abs(self._gradients(coordinates) @ motions).max(axis=1, initial=0.0)
        moving = mask_of(*(x for x, speed in zip(coordinates, speeds, strict=True) if speed > 1e-5))
        bodies = (body for body in self._tree.frames if self._tree.mask(body) & moving)
        return list(dict.fromkeys(map(owner_of, bodies)))

    def loose_parts(self, moves: Sequence[Value]) -> list[str]:
        """List the parts that can still move while these quantities are held."""
        spare = null_space(self._gradients(moves) @ self._tangents)
        return self._parts_moved_by(self._tangents @ spare)

    def locked_parts(self) -> list[str]:
        """List the parts that cannot move at all."""
        moving = {GROUND, *self._parts_moved_by(self._tangents)}
        return [
            name for name in dict.fromkeys(map(owner_of, self._tree.frames)) if name not in moving
        ]

    def shaky_parts(self) -> list[str]:
        """List the parts that can move only infinitesimally, such as links that lie in a line."""
        return self._parts_moved_by(self._shaky)

    def redundant_parts(self) -> list[str]:
        """List the parts of the redundant constraints, with the rest of their loops."""
        stress = np.abs(null_space(self._jacobian.T)).max(axis=1, initial=0.0)
        owners = [equation for equation in self._system.equations for _ in equation.rows]
        twice = [equation for equation, load in zip(owners, stress, strict=True) if load > 1e-5]
        parts = [part for each in (*self._system.repeated, *twice) for part in each.parts]
        for equation in twice:  # and the rest of each one's loop
            loop = self._tree.graph.variables_in(self._system.coordinates_of[equation])
            parts += [self._tree.coordinates[coordinate].part for coordinate in loop]
        return list(dict.fromkeys(parts))
