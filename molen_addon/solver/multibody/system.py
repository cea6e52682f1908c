"""A mechanism's equations, with the linear ones eliminated once, in exact fractions.

Meshes, belts and drivers are linear in the joint coordinates q. Sparse Gaussian elimination solves
them, leaving q = A x + B u + c for the unknowns x and the inputs u. Only the nonlinear equations
f(u, x) = 0 remain to be solved for each sample, and gear ratios never drift.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ...geometry.arrays import Array
from ...model.errors import MechanismError, listing
from ...model.values import exact
from ..autodiff.algebra import total
from ..autodiff.backends import Backend
from ..autodiff.calculus import Form, Substitution, affine_form, partials
from ..autodiff.expr import Expr, Value, Variable, is_zero, mask_of
from ..autodiff.tape import compile_tape
from .equations import Equation
from .kinematic_tree import KinematicTree

CLOSED = 1e-9  # the widest gap in a closed loop, as a fraction of the size
SINGULAR = 1e-6  # singular values below this count as 0; rounding alone leaves about 1e-8
_FASTEST = 10**60  # a ratio whose square, times any speed, is still a finite float


class System:
    """The reduced equations. Each coordinate is an unknown, or linear in unknowns and inputs.

    `inputs` has a variable for each driver: the displacement of its quantity. `equations` are what
    remains to determine the `unknowns`, and `reduce` rewrites any traced value in the same terms.
    """

    def __init__(
        self, tree: KinematicTree, equations: Iterable[Equation], driven: Mapping[str, Value]
    ) -> None:
        self.tree = tree
        self.tolerance = CLOSED + tree.body_graph.noise
        self.inputs = {name: tree.graph.variable() for name in driven}
        self.repeated: list[Equation] = []  # linear ones that the others imply
        self.surplus_drivers: list[str] = []  # those that find no freedom left
        self._solved: dict[Expr | None, Form] = {}
        self._users: dict[Expr | None, set[Expr | None]] = defaultdict(set)

        linear, curved = [], []
        for equation in equations:
            forms = [self._plain_form(row) for row in equation.rows] if equation.exact else [None]
            if None in forms:
                curved.append(equation)
            else:
                linear += [(equation, form) for form in forms if form is not None]
        self._curved_mask = mask_of(*(row for equation in curved for row in equation.rows))
        for equation, form in linear:
            if (rest := self._eliminate(form)) is not None:
                self.repeated.append(equation)
                curved.append(replace(equation, rows=[float(rest.get(None, 0))]))
        for name, move in driven.items():
            row = self._plain_form(move - self.inputs[name])
            if row is None or self._eliminate(row) is not None:
                self.surplus_drivers.append(name)

        self.unknowns = [variable for variable in tree.coordinates if variable not in self._solved]
        solved = [variable for variable in tree.coordinates if variable in self._solved]
        self.reduce = Substitution({variable: self._value(variable) for variable in solved})
        # For each of the equations, the mask of the coordinates that it was written in.
        self.coordinates_of = {
            replace(each, rows=self._open_rows(each)): each.mask for each in curved
        }
        self.equations = [equation for equation in self.coordinates_of if equation.rows]

    def form(self, value: Value) -> Form | None:
        """Return a value's exact coefficients on the unknowns and inputs; None if not linear."""
        form = self._plain_form(value)
        return None if form is None else self._reduced(form)

    def factors(self, values: Sequence[Value], variables: Sequence[Variable]) -> Array:
        """Return the coefficients of several linear values, as a matrix (values, variables)."""
        columns: dict[Expr | None, int] = {variable: i for i, variable in enumerate(variables)}
        matrix = np.zeros((len(values), len(variables)))
        for row, value in enumerate(values):
            for atom, factor in (self.form(value) or {}).items():
                if atom in columns:
                    matrix[row, columns[atom]] = factor
        return matrix

    def _plain_form(self, value: Value) -> Form | None:
        return affine_form(value, self.tree.graph.variables_in(mask_of(value)), exact)

    def _reduced(self, form: Form) -> Form:
        result: Form = defaultdict(Fraction)
        for atom, factor in form.items():
            for term, share in self._solved.get(atom, {atom: 1}).items():
                result[term] += factor * share
        return {atom: factor for atom, factor in result.items() if factor}

    def _eliminate(self, form: Form) -> Form | None:
        """Solve `form` = 0 for one coordinate. If it has none left, return what remains."""
        form = self._reduced(form)
        candidates = [a for a in form if isinstance(a, Variable) and a in self.tree.coordinates]
        if not candidates:
            return form
        # Keep the coordinates of loops as they are, for their closed forms; and rewrite few others.
        pivot = min(
            candidates,
            key=lambda a: (bool(a.mask & self._curved_mask), len(self._users[a]), -a.index),
        )
        factor = -form.pop(pivot)
        self._solved[pivot] = {atom: share / factor for atom, share in form.items()}
        for user in (pivot, *self._users.pop(pivot)):
            self._solved[user] = self._reduced(self._solved[user])
            for atom in self._solved[user]:
                self._users[atom].add(user)
        return None

    def _value(self, coordinate: Variable) -> Value:
        form = self._solved[coordinate]
        if any(abs(factor) > _FASTEST for factor in form.values()):
            part = [self.tree.coordinates[coordinate].part]
            raise MechanismError(f"{listing(part)} is geared up by more than 1e60", part)
        return total(float(factor) * (1.0 if a is None else a) for a, factor in form.items())

    def _open_rows(self, equation: Equation) -> list[Value]:
        """Return an equation's reduced rows, without those that always hold."""
        return [
            row
            for row in self.reduce(equation.rows)
            if isinstance(row, Expr) or not abs(row * equation.scale) <= self.tolerance
        ]


class Linearization:
    """Evaluates rows and their dense Jacobian for many poses at once, in scaled coordinates."""

    def __init__(
        self,
        rows: Sequence[Value],
        variables: Sequence[Variable],
        tree: KinematicTree,
        backend: Backend,
    ) -> None:
        self.shape = len(rows), len(variables)
        self.scales = np.array([tree.scale(variable) for variable in variables])
        self._backend = backend
        self._places: list[int] = []
        entries: list[Value] = []
        users: dict[Variable, list[int]] = defaultdict(list)
        for index, row in enumerate(rows):
            for variable in tree.graph.variables_in(mask_of(row)):
                users[variable].append(index)
        for column, variable in enumerate(variables):
            slopes = partials([rows[index] for index in users[variable]], variable)
            for index, slope in zip(users[variable], slopes, strict=True):
                if not is_zero(slope):
                    self._places.append(index * len(variables) + column)
                    entries.append(tree.scale(variable) * slope)
        self._tape = compile_tape([*rows, *entries], variables)

    def __call__(self, poses: Array) -> tuple[Array, Array]:
        """Return the rows (k, m) and Jacobians (k, m, n) at poses (k, n). NaN and inf become 1."""
        values = self._backend.run(self._tape, (poses * self.scales).T).T
        values = np.where(np.isfinite(values), values, 1.0)
        rows, columns = self.shape
        jacobians = np.zeros((len(poses), rows * columns))
        jacobians[:, self._places] = values[:, rows:]
        return values[:, :rows], jacobians.reshape(len(poses), rows, columns)

    def project(
        self, poses: Array, rows: int | None = None, kept: Array | None = None
    ) -> tuple[Array, Array]:
        """Move poses to nearby zeros of the first `rows` rows, by Gauss-Newton: x <- x - J+ f.

        Return the poses, and what remains of those rows. No pose moves along its own unit vector in
        `kept`.
        """
        before = np.full(len(poses), np.inf)
        poses, active = poses.copy(), np.arange(len(poses))
        for _ in range(80):  # at a singular pose each step only halves the distance
            values, jacobians = (each[:, :rows] for each in self(poses[active]))
            if kept is not None:
                jacobians = jacobians - jacobians @ kept[active, :, None] * kept[active, None]
            inverses = np.linalg.pinv(jacobians, rcond=1e-10)
            steps = shortened((inverses @ values[..., None])[..., 0])
            poses[active] -= steps
            sizes = np.abs(steps).max(axis=1, initial=0.0)
            going = (sizes > 1e-14) & ((sizes > 1e-7) | (sizes < before[active]))
            before[active] = sizes
            if not len(active := active[going]):
                break
        return poses, self(poses)[0][:, :rows]


def shortened(steps: Array, longest: float = 0.4) -> Array:
    """Cut steps (k, n) to a length over which a sine is still nearly straight."""
    sizes = np.abs(steps).max(axis=1, keepdims=True, initial=longest)
    cut: Array = steps * (longest / sizes)
    return cut
