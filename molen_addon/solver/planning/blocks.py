"""Splits a system into small blocks that can be solved in turn: block-triangular decomposition.

Block k solves f_k(inputs, x_1, ..., x_k) = 0 for its own unknowns x_k. In a linkage the blocks are
typically its Assur groups, such as dyads. They are found greedily, by numerical rank and not by
counting rows, so that redundant equations do no harm.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.arrays import Array
from ..autodiff.calculus import Substitution, partials
from ..autodiff.expr import Value, Variable, mask_of
from ..multibody.equations import Equation
from ..multibody.system import SINGULAR, System


@dataclass(frozen=True, eq=False)
class Block:
    """Equations that determine these unknowns, given the inputs and the earlier blocks.

    It may have more rows than unknowns: the spare ones agree, and help near a singular pose.
    """

    unknowns: Sequence[Variable]
    equations: Sequence[Equation]

    @cached_property
    def mask(self) -> int:
        return mask_of(*self.unknowns)

    @cached_property
    def rows(self) -> list[Value]:
        """The residuals. They are scaled to be comparable only if there are several equations."""
        if len(self.equations) == 1:
            return list(self.equations[0].rows)
        return [row for equation in self.equations for row in equation.scaled]

    @cached_property
    def columns(self) -> list[list[Value]]:
        """The columns of the rows' Jacobian, one for each unknown."""
        return [partials(self.rows, unknown) for unknown in self.unknowns]

    def least_singular_value(self, system: System, pose: Substitution) -> float:
        """Return the least singular value of the scaled Jacobian: zero at a singular pose."""
        if len(self.rows) < len(self.unknowns):
            return 0.0
        jacobian: Array = np.array([pose.numbers(column) for column in self.columns])
        scale = self.equations[0].scale if len(self.equations) == 1 else 1.0
        jacobian *= [[scale * system.tree.scale(x)] for x in self.unknowns]
        finite = np.isfinite(jacobian).all()
        return float(np.linalg.svd(jacobian, compute_uv=False)[-1]) if finite else 0.0


def find_blocks(system: System, values: Mapping[Variable, float]) -> list[Block] | None:
    """Return the blocks in the order of solving, judged by rank at the pose `values`.

    Return None if an unknown stays undetermined there. Equations in no block are redundant.
    """
    pose, graph, equations = Substitution(values), system.tree.graph, system.equations
    undecided = mask_of(*system.unknowns)
    users: dict[Variable, list[int]] = defaultdict(list)
    for index, equation in enumerate(equations):
        for unknown in graph.variables_in(equation.mask & undecided):
            users[unknown].append(index)

    def neighbours(mask: int) -> set[int]:
        return {index for unknown in graph.variables_in(mask) for index in users[unknown]}

    def lack(index: int) -> tuple[int, int]:
        """Return an equation's priority: open unknowns less rows, so that the fewest go first."""
        return (equations[index].mask & undecided).bit_count() - len(equations[index].rows), index

    def grow(seed: int) -> Block | None:
        """Add the neighbour that brings fewest new unknowns, until the block has full rank."""
        members, mask = [seed], equations[seed].mask & undecided
        while True:
            block = Block(graph.variables_in(mask), [equations[index] for index in members])
            if block.least_singular_value(system, pose) > SINGULAR:
                return block
            if not (others := neighbours(mask).difference(members)):
                return None
            fresh = undecided & ~mask
            members.append(min(others, key=lambda i: ((equations[i].mask & fresh).bit_count(), i)))
            mask |= equations[members[-1]].mask & undecided

    blocks = []
    queue = sorted(map(lack, range(len(equations))))
    while queue:
        _, index = heapq.heappop(queue)
        if not equations[index].mask & undecided:
            continue
        if (block := grow(index)) is None:
            return None
        blocks.append(block)
        undecided &= ~block.mask
        for other in neighbours(block.mask):
            heapq.heappush(queue, lack(other))
    return None if undecided else blocks
