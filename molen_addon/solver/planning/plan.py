"""Solves the loop equations block by block: every unknown and two derivatives, from the inputs.

A plan is a set of traced definitions, from `block_solution`. Compiled together with any traced
values, it gives one tape that solves just the blocks which those values need. One run of a tape is
one step of Newton's method for the blocks that have no closed form; `Plan.solve` repeats it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.arrays import Array
from ..autodiff.algebra import dot, total
from ..autodiff.backends import Backend
from ..autodiff.calculus import directional
from ..autodiff.expr import Expr, Value, Variable, is_zero, mask_of
from ..autodiff.tape import Tape, compile_tape
from ..multibody.equations import Equation
from ..multibody.system import System
from .block_solution import BlockSolution

CONVERGED = 1e-13  # a Newton step, in radians, that is not worth taking


@dataclass(frozen=True, eq=False)
class Solution:
    """The poses at n samples. A jet is a value with its first two derivatives."""

    jets: Array  # (3, unknowns, n)
    abs_dets: Array  # (blocks, n): |det J|, which is zero where a block is singular
    gaps: Array  # (equations, n): the constraint errors, as fractions of the mechanism's size


class Plan:
    """Solves its blocks in order, and checks all its `equations`, the redundant ones too.

    Beside the inputs, its tapes take a guess of each unknown, and for each block a sign that picks
    a dyad's assembly mode.
    """

    def __init__(
        self,
        system: System,
        backend: Backend,
        inputs: Sequence[Variable],
        solutions: Sequence[BlockSolution],
        equations: Sequence[Equation],
    ) -> None:
        self.system, self.backend, self.equations = system, backend, equations
        self.inputs = list(inputs)
        self._solutions = solutions
        self.blocks = [each.block for each in solutions]
        self.signs = [each.sign for each in solutions]
        self.guesses = {x: guess for each in solutions for x, guess in each.guesses.items()}
        self.unknowns = list(self.guesses)
        self.scales = np.array([system.tree.scale(unknown) for unknown in self.unknowns])
        kinds = (system.tree.coordinates[unknown].kind for unknown in self.unknowns)
        self.travels = np.array([kind == "travel" for kind in kinds], bool)
        self._definitions: dict[Expr, Value] = {}
        self.speeds: dict[Variable, dict[Expr, Value]] = {}  # what `slopes` has traced, by input
        self._needs: dict[Variable, int] = {}
        for each in solutions:
            self._definitions |= each.definitions
            self._needs |= dict.fromkeys(each.block.unknowns, self.needs(mask_of(*each.rows)))

    def part(self, unknowns: int, given: Sequence[Variable], equations: Sequence[Equation]) -> Plan:
        """Return a plan of only the blocks whose unknowns are in the mask `unknowns`.

        The unknowns `given` become further inputs.
        """
        solutions = [each for each in self._solutions if each.block.mask & unknowns]
        return Plan(self.system, self.backend, [*self.inputs, *given], solutions, equations)

    def needs(self, mask: int) -> int:
        """Return the mask, extended by every variable that its unknowns depend on."""
        for variable in self.system.tree.graph.variables_in(mask):
            mask |= self._needs.get(variable, 0)
        return mask

    def slopes(self, values: Sequence[Value], along: Variable) -> list[Value]:
        """Return the values' total derivatives by one input, with the loops kept closed."""
        if along not in self.speeds:
            speeds: dict[Expr, Value] = {along: 1.0}
            for each in self._solutions:
                if self.needs(each.block.mask) & along.mask:
                    steps = each.factors.solve(directional(each.rows, speeds))
                    speeds.update((x, -step) for x, step in zip(each.guesses, steps, strict=True))
            self.speeds[along] = speeds
        return directional(values, self.speeds[along])

    def opening(self, row: Value) -> dict[Expr, Value]:
        """Return the unknowns' speeds when one row's residual grows at unit speed, inputs held.

        This is the virtual displacement whose virtual work gives the force in that constraint.
        """
        speeds: dict[Expr, Value] = {}
        for each in self._solutions:
            rates = zip(each.rows, directional(each.rows, speeds), strict=True)
            wanted = [float(own is row) - rate for own, rate in rates]
            if not all(map(is_zero, wanted)):
                speeds.update(zip(each.guesses, each.factors.solve(wanted), strict=True))
        return speeds

    @property
    def is_closed_form(self) -> bool:
        """Whether no block needs Newton's method."""
        return all(each.stated or each.dyad is not None for each in self._solutions)

    @cached_property
    def paces(self) -> Array:
        """The matrix from the inputs and then the unknowns to each nonzero `Equation.pace`.

        It limits the continuation's steps, so that none skips a feature of a cam's or Geneva's law.
        """
        brisk = [each.pace for each in self.equations if not is_zero(each.pace)]
        return self.system.factors(brisk, [*self.inputs, *self.unknowns])

    @property
    def has_branches(self) -> bool:
        """Whether any block can have more than one solution."""
        return not all(each.stated for each in self._solutions)

    @property
    def abs_dets(self) -> list[Value]:
        """|det J| of each block: zero where it is singular."""
        return [each.factors.abs_det for each in self._solutions]

    def compile(self, values: Sequence[Value]) -> tuple[Tape, bool]:
        """Return a tape for the values, and whether it has one further output.

        That last output is the sum of the `BlockSolution.error` of the blocks that the values need.
        """
        needed = self.needs(mask_of(*values))
        errors = [each.error for each in self._solutions if each.block.mask & needed]
        outputs = [*values, total(errors)] if errors else values
        return self.compile_unchecked(outputs), bool(errors)

    def compile_unchecked(
        self, values: Sequence[Value], given: Mapping[Expr, Value] | None = None
    ) -> Tape:
        """Return a tape for the values alone. Each node in `given` is replaced by its value."""
        return compile_tape(values, definitions=self._definitions | dict(given or {}))

    @cached_property
    def _measures(self) -> list[Value]:
        """Each block's |det J|, then each equation's squared gap."""
        gaps = (dot(equation.scaled, equation.scaled) for equation in self.equations)
        return [*self.abs_dets, *gaps]

    @cached_property
    def _solving_tape(self) -> Tape:
        error = total(each.error for each in self._solutions if each.dyad is None)
        inputs = [*jets_of(self.inputs), *self.guesses.values(), *self.signs]
        outputs = [*jets_of(self.unknowns), *self._measures, error]
        return compile_tape(outputs, inputs, self._definitions)

    def solve(self, inputs: Array, guesses: Array, signs: Array, rounds: int = 6) -> Solution:
        """Close the loops for n samples, by at most `rounds` Newton steps.

        `inputs` are jets (3, inputs, n), `guesses` are (unknowns, n), and `signs` are (blocks, n).
        It does not raise where a loop stays open: the solution's `gaps` tell.
        """
        count, first = len(self.unknowns), 3 * len(self.inputs)
        given = np.concatenate([*inputs, guesses, signs])
        for _ in range(rounds):
            found = self.backend.run(self._solving_tape, given)
            if not (found[-1] > CONVERGED**2).any():
                break
            given[first : first + count] = found[:count]
        gaps = 3 * count + len(self.blocks)
        jets = found[: 3 * count].reshape(3, count, found.shape[1])
        return Solution(jets, found[3 * count : gaps], np.sqrt(found[gaps:-1]))

    @cached_property
    def sides(self) -> list[Value]:
        """For each block, a value whose sign tells which assembly mode a pose is in."""
        return [1.0 if each.dyad is None else each.dyad.side() for each in self._solutions]

    @cached_property
    def _inspecting_tape(self) -> Tape:
        return compile_tape([*self.sides, *self._measures], [*self.inputs, *self.unknowns])

    def inspect(self, inputs: Array, unknowns: Array) -> tuple[Array, Array, Array]:
        """Measure given poses without solving: return their signs, |det J| and gaps."""
        found = self.backend.run(self._inspecting_tape, np.concatenate([inputs, unknowns]))
        count = len(self.blocks)
        sides, abs_dets, gaps = found[:count], found[count : 2 * count], found[2 * count :]
        return np.where(sides < 0, -1.0, 1.0), abs_dets, np.sqrt(gaps)


def jets_of(variables: Sequence[Variable]) -> list[Variable]:
    """List the variables, then all their rates, then all their accelerations."""
    return [variable.jet()[order] for order in range(3) for variable in variables]
