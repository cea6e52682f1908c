"""How a mechanism is free to move, by rank rather than by counting."""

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
    """Orthonormal columns that the matrix sends to zero."""
    if not matrix.size:
        return np.eye(matrix.shape[1])
    _, values, directions = np.linalg.svd(matrix)
    return directions[np.count_nonzero(values > SINGULAR) :].T


class Mobility:
    """The motions that the equations allow, drivers aside, at a regular pose near `rest`.

    The assembled pose itself may be flat, where the Jacobian shows freedom that is not there.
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
            # A flat triangle has a tangent but no motion: a step along it is pulled back.
            moved, gaps = linear.project(self._pose + _PROBE * tangents.T)
            steps = (moved - self._pose) @ tangents / _PROBE
            steps[np.linalg.norm(gaps, axis=1) > system.tolerance] = 0
            _, spread, directions = np.linalg.svd(steps)
            if (spread < 0.1).any():
                self._tangents = tangents @ directions[spread >= 0.1].T
                self._shaky = tangents @ directions[spread < 0.1].T
        self.mobility: int = self._tangents.shape[1]

    def _regular(self, start: Array, driven: Sequence[Value]) -> Array:
        """Where branches cross at the start, one on which the quantities `driven` move is best."""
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
        """What these linear values are there."""
        factors = self._system.factors(values, self._system.unknowns)
        offsets = [float((self._system.form(value) or {}).get(None, 0)) for value in values]
        found: list[float] = (factors @ (self._pose[0] * self._linear.scales) + offsets).tolist()
        return found

    def linearized(self, values: Sequence[Value]) -> tuple[Array, Array]:
        """Any values at the regular pose (n,), and their slopes along its motions (n, mobility)."""
        system = self._system
        linear = Linearization(system.reduce(values), system.unknowns, self._tree, self._backend)
        found, jacobians = linear(self._pose)
        return found[0], jacobians[0] @ self._tangents

    def _gradients(self, values: Sequence[Value]) -> Array:
        """Unit rows: a slow gear counts as much as a fast one."""
        rows = self._system.factors(values, self._system.unknowns) * self._linear.scales
        sizes = np.abs(rows).max(axis=1, keepdims=True, initial=0.0)
        unit: Array = rows / np.where(sizes > 0, sizes, 1.0)
        return unit

    def steered(self, moves: Sequence[Value]) -> int:
        """How many of the freedoms these quantities decide."""
        return self.mobility - int(null_space(self._gradients(moves) @ self._tangents).shape[1])

    def independent(self, moves: Mapping[str, Value]) -> dict[str, Value]:
        """Those quantities, in order, that decide a freedom which the ones before leave."""
        chosen: dict[str, Value] = {}
        for name, move in moves.items():
            if len(chosen) < self.mobility and self.steered([*chosen.values(), move]) > len(chosen):
                chosen[name] = move
        return chosen

    def _parts_moved_by(self, motions: Array) -> list[str]:
        coordinates = list(self._tree.coordinates)
        speeds = np.abs(self._gradients(coordinates) @ motions).max(axis=1, initial=0.0)
        moving = mask_of(*(x for x, speed in zip(coordinates, speeds, strict=True) if speed > 1e-5))
        bodies = (body for body in self._tree.frames if self._tree.mask(body) & moving)
        return list(dict.fromkeys(map(owner_of, bodies)))

    def loose_parts(self, moves: Sequence[Value]) -> list[str]:
        """The parts that can still move while these quantities are held."""
        spare = null_space(self._gradients(moves) @ self._tangents)
        return self._parts_moved_by(self._tangents @ spare)

    def locked_parts(self) -> list[str]:
        moving = {GROUND, *self._parts_moved_by(self._tangents)}
        return [
            name for name in dict.fromkeys(map(owner_of, self._tree.frames)) if name not in moving
        ]

    def shaky_parts(self) -> list[str]:
        """Parts in a line, which cannot move but are not held firmly either."""
        return self._parts_moved_by(self._shaky)

    def redundant_parts(self) -> list[str]:
        """The parts of equations that together say something twice."""
        stress = np.abs(null_space(self._jacobian.T)).max(axis=1, initial=0.0)
        owners = [equation for equation in self._system.equations for _ in equation.rows]
        twice = [equation for equation, load in zip(owners, stress, strict=True) if load > 1e-5]
        parts = [part for each in (*self._system.repeated, *twice) for part in each.parts]
        for equation in twice:  # and the rest of each one's loop
            loop = self._tree.graph.variables_in(self._system.coordinates_of[equation])
            parts += [self._tree.coordinates[coordinate].part for coordinate in loop]
        return list(dict.fromkeys(parts))
