"""The expression graph: values that record their own arithmetic, by operator overloading.

A formula is written once, over `Value`s. With floats it computes a float. With an `Expr` in it, it
is *traced*: it builds a graph in which equal subexpressions are one node and constants are folded,
so the zeros and ones of a planar mechanism's rotations cost nothing.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias

Value: TypeAlias = "Expr | float"


class Expr:
    """A node of the graph: an operation on earlier nodes and constants.

    `mask` has a bit for each variable that it depends on. `index` is its order of creation.
    """

    __slots__ = ("args", "graph", "index", "mask", "op")
    __array_ufunc__ = None  # a NumPy scalar on the left defers to the reflected operators

    def __init__(self, graph: Graph, op: str, args: tuple[Value, ...], mask: int) -> None:
        self.graph = graph
        self.op = op
        self.args = args
        self.mask = mask
        self.index = graph.count
        graph.count += 1

    def __add__(self, other: Value) -> Value:
        return add(self, other)

    def __sub__(self, other: Value) -> Value:
        return subtract(self, other)

    def __rsub__(self, other: Value) -> Value:
        return subtract(other, self)

    def __mul__(self, other: Value) -> Value:
        return multiply(self, other)

    def __truediv__(self, other: Value) -> Value:
        return divide(self, other)

    def __rtruediv__(self, other: Value) -> Value:
        return divide(other, self)

    def __neg__(self) -> Value:
        return negate(self)

    def __abs__(self) -> Value:
        return select(self, self, negate(self))

    def __pow__(self, power: float) -> Value:
        if isinstance(power, Expr) or power != int(power):
            return exp(multiply(power, log(self)))
        result: Value = 1.0
        for _ in range(abs(int(power))):
            result = multiply(result, self)
        return result if power >= 0 else divide(1.0, result)

    def __rpow__(self, base: float) -> Value:
        return exp(multiply(self, log(base)))

    def __bool__(self) -> NoReturn:
        raise TypeError("a traced value is not a number yet; use the functions in molen.maths")

    __radd__ = __add__
    __rmul__ = __mul__
    __float__ = __bool__


class Variable(Expr):
    """An independent variable of the graph.

    `rate` is the variable for its derivative by time, or None for a constant parameter. A variable
    and its rates share one bit of a mask.
    """

    __slots__ = ("rate",)

    def __init__(self, graph: Graph, mask: int, rate: Variable | None) -> None:
        super().__init__(graph, "variable", (), mask)
        self.rate = rate

    def jet(self) -> tuple[Variable, Variable, Variable]:
        """Return the variable, its rate and its acceleration."""
        assert self.rate is not None and self.rate.rate is not None
        return self, self.rate, self.rate.rate


class Graph:
    """The expression graph of one mechanism. It stores each distinct node once."""

    def __init__(self) -> None:
        self.count = 0
        self.nodes: dict[tuple[Any, ...], Expr] = {}
        self.rates: dict[Expr, Value] = {}
        self.variables: list[Variable] = []  # by bit

    def variable(self, derivatives: int = 2) -> Variable:
        """Add a variable that has this many derivatives by time."""
        mask = 1 << len(self.variables)
        variable = Variable(self, mask, None)
        for _ in range(derivatives):
            variable = Variable(self, mask, variable)
        self.variables.append(variable)
        return variable

    def variables_in(self, mask: int) -> list[Variable]:
        """List the variables whose bits are set in a mask, oldest first."""
        found = []
        while mask:
            lowest = mask & -mask
            found.append(self.variables[lowest.bit_length() - 1])
            mask ^= lowest
        return found

    def node(self, op: str, *args: Value) -> Expr:
        key = (op, *args)
        node = self.nodes.get(key)
        if node is None:
            mask = 0
            for arg in args:  # as mask_of does; this is the hottest spot of planning
                if isinstance(arg, Expr):
                    mask |= arg.mask
            node = self.nodes[key] = Expr(self, op, args, mask)
        return node


def mask_of(*values: Value) -> int:
    """Return the mask of the variables that any of the values depends on."""
    mask = 0
    for value in values:
        if isinstance(value, Expr):
            mask |= value.mask
    return mask


def is_zero(value: Value) -> bool:
    """Return whether a value is the constant zero. A traced value never is."""
    return not isinstance(value, Expr) and value == 0


def negate(a: Value) -> Value:
    if not isinstance(a, Expr):
        return -a
    return a.args[0] if a.op == "negate" else a.graph.node("negate", a)


# Below, a constant comes first in a sum or product, two nodes stand in the order of their making,
# and signs move outward: so equal formulas meet in one node, and most negations vanish.


def add(a: Value, b: Value) -> Value:
    if not isinstance(b, Expr):
        a, b = b, a
    if not isinstance(b, Expr):
        return a + b
    if not isinstance(a, Expr):
        if a == 0:
            return b
        return subtract(a, b.args[0]) if b.op == "negate" else b.graph.node("add", float(a), b)
    if b.op == "negate":
        return subtract(a, b.args[0])
    if a.op == "negate":
        return subtract(b, a.args[0])
    return b.graph.node("add", a, b) if a.index < b.index else b.graph.node("add", b, a)


def subtract(a: Value, b: Value) -> Value:
    if not isinstance(b, Expr):
        return add(-b, a)
    if b.op == "negate":
        return add(a, b.args[0])
    if not isinstance(a, Expr):
        return negate(b) if a == 0 else b.graph.node("subtract", float(a), b)
    if a.op == "negate":
        return negate(add(a.args[0], b))
    return 0.0 if a is b else b.graph.node("subtract", a, b)


def multiply(a: Value, b: Value) -> Value:
    if not isinstance(b, Expr):
        a, b = b, a
    if not isinstance(b, Expr):
        return a * b
    if b.op == "negate":
        return negate(multiply(a, b.args[0]))
    if not isinstance(a, Expr):
        if a < 0:
            return negate(multiply(-a, b))
        return 0.0 if a == 0 else b if a == 1 else b.graph.node("multiply", float(a), b)
    if a.op == "negate":
        return negate(multiply(a.args[0], b))
    return b.graph.node("multiply", a, b) if a.index < b.index else b.graph.node("multiply", b, a)


def divide(a: Value, b: Value) -> Value:
    if isinstance(b, Expr):
        return 0.0 if is_zero(a) else b.graph.node("divide", _operand(a), b)
    if isinstance(a, Expr):
        return a.graph.node("divide", a, float(b))
    return a / b if b else math.nan


def _operand(a: Value) -> Value:
    return a if isinstance(a, Expr) else float(a)


def _apply(op: str, function: Callable[..., float], *args: Value) -> Value:
    for arg in args:
        if isinstance(arg, Expr):
            return arg.graph.node(op, *map(_operand, args))
    try:
        return float(function(*args))
    except (ValueError, OverflowError):
        return math.nan


def sin(a: Value) -> Value:
    """The sine of an angle in radians."""
    if isinstance(a, Expr) and a.op == "negate":
        return negate(sin(a.args[0]))
    return _apply("sin", math.sin, a)


def cos(a: Value) -> Value:
    """The cosine of an angle in radians."""
    if isinstance(a, Expr) and a.op == "negate":
        return cos(a.args[0])
    return _apply("cos", math.cos, a)


def atan2(y: Value, x: Value) -> Value:
    """The direction of (x, y), from -pi to pi."""
    return _apply("atan2", math.atan2, y, x)


def sqrt(a: Value) -> Value:
    return _apply("sqrt", math.sqrt, a)


def exp(a: Value) -> Value:
    return _apply("exp", math.exp, a)


def log(a: Value) -> Value:
    return _apply("log", math.log, a)


def nearest(a: Value) -> Value:
    """The nearest whole number."""
    return _apply("nearest", round, a)


def select(test: Value, a: Value, b: Value) -> Value:
    """`a` where `test` is at least zero, else `b`."""
    if not isinstance(test, Expr):
        return a if test >= 0 else b
    return a if a == b else test.graph.node("select", test, _operand(a), _operand(b))


def corner(test: Value, a: Value, b: Value) -> Value:
    """Choose as `select` does, between two pieces of a motion law that meet where `test` is 0.

    It differs only in its derivatives: on the corner they are those of the piece that the angle
    `test` is heading into.
    """
    if not isinstance(test, Expr):
        return a if test >= 0 else b
    return a if a == b else test.graph.node("corner", test, _operand(a), _operand(b))


def larger(a: Value, b: Value) -> Value:
    return select(a - b, a, b)


OPERATIONS: dict[str, Callable[..., Value]] = {
    function.__name__: function
    for function in (
        *(add, subtract, multiply, divide, negate),
        *(sin, cos, atan2, sqrt, exp, log, nearest, select, corner),
    )
}
