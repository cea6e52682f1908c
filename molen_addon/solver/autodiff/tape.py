"""Compiles traced values to a flat list of register instructions, which both back ends run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from .expr import Expr, Value, Variable

# In the order of `enum opcode` in native/tape.h. The last three fuse a product into a sum:
# a b + c, a b - c and c - a b.
OPCODES = (
    *("load", "store", "add", "subtract", "multiply", "divide", "negate", "sin", "cos", "atan2"),
    *("sqrt", "exp", "log", "nearest", "select"),
    *("multiply_add", "multiply_subtract", "subtract_product"),
)
_NUMBERS = {name: number for number, name in enumerate(OPCODES)}
_NUMBERS["corner"] = _NUMBERS["select"]  # they differ only in their derivatives
_PADDING = ((0, 0, 0), (0, 0), (0,), ())  # by the number of operands
_FUSED = {
    ("add", 0): "multiply_add",
    ("add", 1): "multiply_add",
    ("subtract", 0): "multiply_subtract",
    ("subtract", 1): "subtract_product",
}


@dataclass(frozen=True, eq=False)
class Tape:
    """A straight-line program for a register machine.

    Each row of `code` is (opcode, target, a, b, c). All but the opcode are numbers of registers,
    and the first registers hold `constants`. The exceptions: for `load`, a is a row of the input
    array; for `store`, the target is a row of the output array. No instruction's target is one of
    its operands.
    """

    code: NDArray[np.int32]  # (m, 5)
    constants: Array
    registers: int
    inputs: tuple[Variable, ...]
    outputs: int

    @cached_property
    def instructions(self) -> list[list[int]]:
        listed: list[list[int]] = self.code.tolist()
        return listed


def compile_tape(
    outputs: Sequence[Value],
    inputs: Sequence[Variable] | None = None,
    definitions: Mapping[Expr, Value] | None = None,
) -> Tape:
    """Compile only what the outputs need. A node in `definitions` stands for the value given there.

    Without `inputs`, the tape takes the variables that it turns out to need.
    """
    roots, steps = _schedule(outputs, definitions or {})
    _fuse(steps, roots)
    if inputs is None:
        inputs = [node for node in steps if isinstance(node, Variable)]
    rows: dict[Expr, int] = {variable: row for row, variable in enumerate(inputs)}

    last_use: dict[Value, Expr | None]
    last_use = {arg: node for node, (_, args) in steps.items() for arg in args}
    constants = [value for value in {**last_use, **dict.fromkeys(roots)} if type(value) is float]
    register: dict[Value, int] = {value: number for number, value in enumerate(constants)}
    count = len(constants)
    stores: dict[Value, list[int]] = {}
    for row, root in enumerate(roots):
        stores.setdefault(root, []).append(row)

    code: list[int] = []
    free: list[int] = []

    def store(value: Value) -> None:
        for row in stores.get(value, ()):
            code.extend((_NUMBERS["store"], row, register[value], 0, 0))

    for constant in constants:
        store(constant)
    for node, (op, args) in steps.items():
        if free:
            target = free.pop()
        else:
            target, count = count, count + 1
        register[node] = target
        if not args:
            code += (_NUMBERS["load"], target, rows[node], 0, 0)
        else:
            code += (_NUMBERS[op], target)
            for arg in args:
                code.append(held := register[arg])
                if last_use[arg] is node and held >= len(constants):
                    last_use[arg] = None  # so that a square frees its operand once
                    free.append(held)
            code += _PADDING[len(args)]
        if node in stores:
            store(node)
            if node not in last_use:
                free.append(target)
    table = np.array(code, dtype=np.int32).reshape(-1, 5)
    return Tape(table, np.array(constants, dtype=np.float64), count, tuple(inputs), len(roots))


Steps = dict[Expr, tuple[str, list[Value]]]


def _schedule(
    outputs: Sequence[Value], definitions: Mapping[Expr, Value]
) -> tuple[list[Value], Steps]:
    """Order the nodes that the outputs need, and return the resolved outputs with those steps.

    The order is depth first, so that a value is used soon after it is made and few registers are
    live.
    """

    def resolve(value: Value) -> Value:
        while isinstance(value, Expr):
            if value not in definitions:
                return value
            value = definitions[value]
        return float(value)

    roots = [resolve(output) for output in outputs]
    steps: Steps = {}
    # A node is stacked twice: first to stack its arguments, then with them, to take its turn.
    stack: list[tuple[Any, list[Value] | None]] = [(root, None) for root in reversed(roots)]
    while stack:
        node, args = stack.pop()
        if args is not None:
            steps[node] = (node.op, args)
        elif type(node) is not float and node not in steps:
            stack.append((node, args := list(node.args)))
            for index in range(len(args) - 1, -1, -1):
                if args[index] in definitions:
                    args[index] = resolve(args[index])
                if args[index] not in steps:
                    stack.append((args[index], None))
    return roots, steps


def _fuse(steps: Steps, roots: Sequence[Value]) -> None:
    """Fold each product that only one sum uses into that sum."""
    uses = Counter([*roots, *(arg for _, args in steps.values() for arg in args)])
    for node, (op, args) in [step for step in steps.items() if step[1][0] in ("add", "subtract")]:
        for side in (1, 0):
            product = args[side]
            if isinstance(product, Expr) and product.op == "multiply" and uses[product] == 1:
                steps[node] = (_FUSED[op, side], [*steps.pop(product)[1], args[1 - side]])
                break
