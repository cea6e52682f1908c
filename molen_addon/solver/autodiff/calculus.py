"""Forward-mode automatic differentiation, substitution and linear forms of traced values.

The chain rule is applied node by node, d(node) = sum of (partial by argument) * d(argument), and
the derivative is itself a traced value. Nothing recurses, so a graph may be of any depth.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from .expr import OPERATIONS, Expr, Value, Variable, corner, cos, mask_of, select, sin

_AGE = attrgetter("index")
EVERYTHING = -1  # the mask with every bit
_AHEAD = 1e-9  # radians: this near a corner is on it, as rounding in a million radians stays below

# The derivative of a node, from the node, its arguments and their derivatives.
_RULES: dict[str, Callable[..., Value]] = {
    "add": lambda _, a, b, da, db: da + db,
    "subtract": lambda _, a, b, da, db: da - db,
    "multiply": lambda _, a, b, da, db: da * b + a * db,
    "divide": lambda node, a, b, da, db: (da - node * db) / b,
    "negate": lambda _, a, da: -da,
    "sin": lambda _, a, da: cos(a) * da,
    "cos": lambda _, a, da: -sin(a) * da,
    "atan2": lambda _, y, x, dy, dx: (x * dy - y * dx) / (x * x + y * y),
    "sqrt": lambda node, a, da: 0.5 * da / node,
    "exp": lambda node, a, da: node * da,
    "log": lambda _, a, da: da / a,
    "nearest": lambda _, a, da: 0.0,
    "select": lambda _, test, a, b, dtest, da, db: select(test, da, db),
    "corner": lambda _, test, a, b, dtest, da, db: corner(
        test + select(dtest, _AHEAD, -_AHEAD), da, db
    ),
}


def _in_order(roots: Iterable[Value], mask: int, done: Container[Value]) -> list[Expr]:
    """Return the nodes under `roots` that depend on `mask` and are not done, arguments first."""
    found: set[Expr] = set()
    queue = list(roots)
    for node in queue:
        if node not in done and isinstance(node, Expr) and node.mask & mask and node not in found:
            found.add(node)
            queue += node.args
    return sorted(found, key=_AGE)


def _derive(
    roots: Sequence[Value],
    mask: int,
    memo: dict[Expr, Value],
    elsewhere: Callable[[Expr], Value],
) -> list[Value]:
    """Differentiate the roots in forward mode, keeping each node's derivative in `memo`.

    `elsewhere` gives the derivative of a variable, or of a node that does not depend on `mask`.
    """

    def derivative(value: Value) -> Value:
        if not isinstance(value, Expr):
            return 0.0
        return memo[value] if value in memo else elsewhere(value)

    for node in _in_order(roots, mask, memo):
        if node.args:
            memo[node] = _RULES[node.op](node, *node.args, *map(derivative, node.args))
    return [derivative(root) for root in roots]


def directional(values: Sequence[Value], speeds: Mapping[Expr, Value]) -> list[Value]:
    """Return the derivatives when the given variables change at `speeds` and others are held."""
    return _derive(values, mask_of(*speeds), dict(speeds), lambda _: 0.0)


def partials(values: Sequence[Value], variable: Variable) -> list[Value]:
    """Return the partial derivatives by one variable: a column of the Jacobian."""
    return directional(values, {variable: 1.0})


def _own_rate(variable: Expr) -> Value:
    assert isinstance(variable, Variable)
    return 0.0 if variable.rate is None else variable.rate


def rate(value: Value) -> Value:
    """Return the total derivative by time, in terms of the variables' own rates."""
    if not isinstance(value, Expr):
        return 0.0
    known = value.graph.rates
    return known[value] if value in known else _derive([value], EVERYTHING, known, _own_rate)[0]


def rates_holding(values: Sequence[Value], held: Sequence[Variable]) -> list[Value]:
    """Return the derivatives by time, as if the variables `held` stood still."""
    return _derive(values, mask_of(*held), dict.fromkeys(held, 0.0), rate)


class Substitution:
    """Replaces variables by values. Given numbers for all of them, it evaluates."""

    def __init__(self, replacements: Mapping[Variable, Value]) -> None:
        self._memo: dict[Any, Value] = {}
        self.mask = 0
        self.extend(replacements)

    def extend(self, replacements: Mapping[Variable, Value]) -> None:
        """Add variables that nothing substituted so far depends on."""
        self._memo.update(replacements.items())
        self.mask |= mask_of(*replacements)

    def __call__(self, values: Sequence[Value]) -> list[Value]:
        memo = self._memo
        for node in _in_order(values, self.mask, memo):
            if args := node.args:
                memo[node] = OPERATIONS[node.op](*map(memo.get, args, args))
        return [memo.get(value, value) for value in values]

    def numbers(self, values: Sequence[Value]) -> list[float]:
        return [float(value) for value in self(values)]


Form = dict[Expr | None, Any]  # the coefficient of each atom, and under None the remainder


def affine_form(
    value: Value, atoms: Collection[Expr], number: Callable[[float], Any] = float
) -> Form | None:
    """Write `value` as a sum of `atoms` times coefficients that are free of them, if it is one.

    `number` converts each constant, so that the coefficients can be exact.
    """
    mask = mask_of(*atoms)
    forms: dict[Expr, Form] = {atom: {atom: number(1)} for atom in atoms}

    def form_of(arg: Value) -> Form:
        if not isinstance(arg, Expr):
            return {None: number(arg)}
        return forms[arg] if arg.mask & mask else {None: arg}

    for node in _in_order([value], mask, forms):
        parts = [form_of(arg) for arg in node.args]
        if node.op == "multiply" and list(parts[0]) == [None]:
            parts.reverse()
        if node.op in ("add", "subtract"):
            form, sign = dict(parts[0]), 1 if node.op == "add" else -1
            for atom, factor in parts[1].items():
                form[atom] = form.get(atom, 0) + sign * factor
        elif node.op == "negate":
            form = {atom: -factor for atom, factor in parts[0].items()}
        elif node.op in ("multiply", "divide") and list(parts[1]) == [None]:
            operation = OPERATIONS[node.op]
            form = {atom: operation(factor, parts[1][None]) for atom, factor in parts[0].items()}
        else:
            return None
        forms[node] = form
    return form_of(value)
