"""Functions for a constraint's residual. They take numbers or traced values; angles are radians."""

from .solver.autodiff.algebra import cross, dot
from .solver.autodiff.expr import Value, atan2, cos, exp, log, nearest, select, sin, sqrt

__all__ = [
    "Value",
    "atan2",
    "cos",
    "cross",
    "dot",
    "exp",
    "log",
    "nearest",
    "select",
    "sin",
    "sqrt",
]
