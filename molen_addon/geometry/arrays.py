"""Array types, and the few vector operations that every layer needs."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

# Directions this close, in radians, count as one: typed vectors carry about six digits.
PARALLEL = 1e-6


def vector(values: ArrayLike) -> Array:
    return np.array(values, dtype=np.float64)


def norm(values: ArrayLike) -> float:
    return math.hypot(*np.asarray(values, dtype=np.float64).ravel().tolist())


def unit(direction: ArrayLike) -> Array:
    return vector(direction) / norm(direction)


def cross(a: Array, b: Array) -> Array:
    """The cross product of two single vectors, far quicker than NumPy's general one."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def parallel(a: Array, b: Array) -> int:
    """1 if two unit vectors agree, -1 if they are opposed, else 0."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    if math.hypot(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx) > PARALLEL:
        return 0
    return 1 if ax * bx + ay * by + az * bz > 0 else -1


def basis(axis: Array, toward: Array | None = None) -> Array:
    """A rotation whose third column is the unit `axis`, and whose first leans `toward`.

    The first column leans toward +X by default, or +Y for an axis along X.
    """
    for wish in (toward, vector([1, 0, 0]), vector([0, 1, 0])):
        if wish is not None and norm(across := wish - (wish @ axis) * axis) > PARALLEL * norm(wish):
            break
    first = unit(across)
    return np.array([first, cross(axis, first), axis]).T.copy()


def round_number(value: float) -> float:
    """The greatest of 1, 2 and 5 times a power of ten that is no more than a positive value."""
    power = 10.0 ** np.floor(np.log10(value) + 1e-12)
    return float(f"{max(k for k in (1, 2, 5) if k * power <= value * (1 + 1e-9)) * power:.0e}")
