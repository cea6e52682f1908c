"""Closes one block's loops: formulas for its unknowns, their velocities and their accelerations.

For the equations f(u, x) = 0 with the Jacobian J = df/dx, the unknowns x come from a closed form or
from Newton's method, x <- x - J^-1 f. Their derivatives follow by implicit differentiation:

    J x'  = -(the rate of f, with x held)
    J x'' = -(the rate of f', with x' held)

With more rows than unknowns, J^-1 is the least-squares inverse.
"""

from __future__ import annotations

import math

from ..autodiff.algebra import Factors, Vector, dot, minus
from ..autodiff.calculus import Substitution, rate, rates_holding
from ..autodiff.expr import Expr, Value, atan2, cos, nearest, select, sin
from ..multibody.dyads import Dyad, recognize
from ..multibody.kinematic_tree import KinematicTree
from .blocks import Block


class BlockSolution:
    """The traced formulas that solve one block.

    `definitions` give the unknowns and their derivatives in terms of the inputs, the earlier
    blocks, the variables `guesses` and the variable `sign`. There are three cases:

    - A dyad has a closed form. The sign picks its assembly mode, and the guesses only its whole
      turns.
    - A single row that is linear in its unknown, such as a cam's law, is `stated`: solved outright.
    - Any other block takes one Newton step from the guesses.

    `error` is the squared size of a further Newton step. For a closed form it is 0, or 1 where the
    dyad cannot reach.
    """

    def __init__(self, block: Block, tree: KinematicTree) -> None:
        self.block = block
        self.rows: Vector = block.rows
        self.guesses = {unknown: tree.graph.variable(0) for unknown in block.unknowns}
        self.sign = tree.graph.variable(0)
        self.definitions: dict[Expr, Value] = {}
        self.dyad = recognize(self.rows, block.unknowns)
        columns = block.columns
        self.factors = Factors(columns)
        slope = columns[0][0]
        self.stated = len(self.rows) == 1 and not isinstance(slope, Expr)
        self.error: Value = 0.0
        if self.dyad is not None:
            self.error = self._closed_form(self.dyad)
        elif self.stated:
            (others,) = Substitution({block.unknowns[0]: 0.0})(self.rows)
            self.definitions[block.unknowns[0]] = -others / slope
        else:
            self.error = self._newton(columns, tree)

        # The rows stay zero, so J x' + (their rate with x held) = 0; and likewise for x''.
        for order, rows in enumerate((self.rows, [rate(row) for row in self.rows])):
            jets = [unknown.jet() for unknown in block.unknowns]
            rest = self.factors.solve(rates_holding(rows, [jet[order] for jet in jets]))
            self.definitions.update((jet[order + 1], -x) for jet, x in zip(jets, rest, strict=True))

    def _newton(self, columns: list[list[Value]], tree: KinematicTree) -> Value:
        """Define the unknowns by one Newton step, and return the squared size of the next."""
        unknowns, at_guess = self.block.unknowns, Substitution(self.guesses)
        step = Factors([at_guess(column) for column in columns]).solve(at_guess(self.rows))
        self.definitions.update(
            zip(unknowns, minus(list(self.guesses.values()), step), strict=True)
        )
        steps = zip(self.factors.solve(self.rows), unknowns, strict=True)
        further = [step * (1 / tree.scale(unknown)) for step, unknown in steps]
        return dot(further, further)

    def _closed_form(self, dyad: Dyad) -> Value:
        """Define the unknowns by the dyad's closed form. Return 0, or 1 if that has no solution."""
        for unknown, value in dyad.solve(self.sign).items():
            if len(value) == 1:
                self.definitions[unknown] = value[0]
                continue
            # Positions need only the cosine and the sine, so they never wait for the angle.
            for node, definition in zip((cos(unknown), sin(unknown)), value, strict=True):
                assert isinstance(node, Expr)
                self.definitions[node] = definition
            angle = atan2(value[1], value[0])
            turns = nearest((self.guesses[unknown] - angle) * (1 / math.tau))
            self.definitions[unknown] = angle + math.tau * turns
        return select(self.factors.abs_det, 0.0, 1.0)
