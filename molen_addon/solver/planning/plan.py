"""How to get every unknown, with its first two derivatives, from the inputs: block by block.

A plan is a set of definitions. Compiled together with any traced values, it gives one tape that
solves just the blocks which those values need.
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
    abs_dets: Array  # (blocks, n): zero where a block is flat
    gaps: Array  # (equations, n), as fractions of the size


class Plan:
    """It solves its blocks in order, and checks all its `equations`, the redundant ones too.

    Beside the inputs, its tapes take a guess of each unknown and a sign for each block.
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
        """The blocks of the unknowns in a mask. The unknowns `given` become further inputs."""
        solutions = [each for each in self._solutions if each.block.mask & unknowns]
        return Plan(self.system, self.backend, [*self.inputs, *given], solutions, equations)

    def needs(self, mask: int) -> int:
        """The mask, with everything that its unknowns depend on."""
        for variable in self.system.tree.graph.variables_in(mask):
            mask |= self._needs.get(variable, 0)
        return mask

    def slopes(self, values: Sequence[Value], along: Variable) -> list[Value]:
        """The values' derivatives by one input, with the unknowns following it."""
        if along not in self.speeds:
            speeds: dict[Expr, Value] = {along: 1.0}
            for each in self._solutions:
                if self.needs(each.block.mask) & along.mask:
                    steps = each.factors.solve(directional(each.rows, speeds))
                    speeds.update((x, -step) for x, step in zip(each.guesses, steps, strict=True))
            self.speeds[along] = speeds
        return directional(values, self.speeds[along])

    def opening(self, row: Value) -> dict[Expr, Value]:
        """The unknowns' speeds where one row grows at a unit speed, and the inputs stand still."""
        speeds: dict[Expr, Value] = {}
        for each in self._solutions:
            rates = zip(each.rows, directional(each.rows, speeds), strict=True)
            wanted = [float(own is row) - rate for own, rate in rates]
            if not all(map(is_zero, wanted)):
                speeds.update(zip(each.guesses, each.factors.solve(wanted), strict=True))
        return speeds

    @property
    def is_closed_form(self) -> bool:
        return all(each.stated or each.dyad is not None for each in self._solutions)

    @cached_property
    def paces(self) -> Array:
        """The factors of the equations' paces, on the inputs and then the unknowns."""
        brisk = [each.pace for each in self.equations if not is_zero(each.pace)]
        return self.system.factors(brisk, [*self.inputs, *self.unknowns])

    @property
    def has_branches(self) -> bool:
        return not all(each.stated for each in self._solutions)

    @property
    def abs_dets(self) -> list[Value]:
        """Of each block: zero where it is flat."""
        return [each.factors.abs_det for each in self._solutions]

    def compile(self, values: Sequence[Value]) -> tuple[Tape, bool]:
        """A tape for the values, and whether it has a last output: its squared error."""
        needed = self.needs(mask_of(*values))
        errors = [each.error for each in self._solutions if each.block.mask & needed]
        outputs = [*values, total(errors)] if errors else values
        return self.compile_unchecked(outputs), bool(errors)

    def compile_unchecked(
        self, values: Sequence[Value], given: Mapping[Expr, Value] | None = None
    ) -> Tape:
        """The same without the error. The nodes `given` stand for other values."""
        return compile_tape(values, definitions=self._definitions | dict(given or {}))

    @cached_property
    def _measures(self) -> list[Value]:
        """The blocks' volumes, then the equations' squared gaps."""
        gaps = (dot(equation.scaled, equation.scaled) for equation in self.equations)
        return [*self.abs_dets, *gaps]

    @cached_property
    def _solving_tape(self) -> Tape:
        error = total(each.error for each in self._solutions if each.dyad is None)
        inputs = [*jets_of(self.inputs), *self.guesses.values(), *self.signs]
        outputs = [*jets_of(self.unknowns), *self._measures, error]
        return compile_tape(outputs, inputs, self._definitions)

    def solve(self, inputs: Array, guesses: Array, signs: Array, rounds: int = 6) -> Solution:
        """Iterate from `guesses` (unknowns, n), for the jets `inputs` (3, inputs, n)."""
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
        """For each block, a value with the sign of the branch that a pose is on."""
        return [1.0 if each.dyad is None else each.dyad.side() for each in self._solutions]

    @cached_property
    def _inspecting_tape(self) -> Tape:
        return compile_tape([*self.sides, *self._measures], [*self.inputs, *self.unknowns])

    def inspect(self, inputs: Array, unknowns: Array) -> tuple[Array, Array, Array]:
        """For given poses: the signs of their branches, their volumes, and their gaps."""
        found = self.backend.run(self._inspecting_tape, np.concatenate([inputs, unknowns]))
        count = len(self.blocks)
        sides, abs_dets, gaps = found[:count], found[count : 2 * count], found[2 * count :]
        return np.where(sides < 0, -1.0, 1.0), abs_dets, np.sqrt(gaps)


def jets_of(variables: Sequence[Variable]) -> list[Variable]:
    """All the values, then all the rates, then all the accelerations."""
    return [variable.jet()[order] for order in range(3) for variable in variables]
