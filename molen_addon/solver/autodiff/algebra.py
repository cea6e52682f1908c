"""Vectors, rotations and small linear systems over traced values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .expr import Value, cos, divide, sin, sqrt

Vector = Sequence[Value]
Matrix = Sequence[Vector]  # rows

IDENTITY: Matrix = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


def total(values: Iterable[Value]) -> Value:
    """Add values from left to right."""
    result: Value = 0.0
    for value in values:
        result = result + value
    return result


def dot(a: Vector, b: Vector) -> Value:
    result: Value = 0.0
    for x, y in zip(a, b, strict=True):
        if x != 0 and y != 0:  # most terms of a planar mechanism are zero
            result = result + x * y
    return result


def plus(a: Vector, b: Vector) -> Vector:
    return [x + y for x, y in zip(a, b, strict=True)]


def minus(a: Vector, b: Vector) -> Vector:
    return [x - y for x, y in zip(a, b, strict=True)]


def times(factor: Value, a: Vector) -> Vector:
    return [factor * x for x in a]


def normalized(a: Vector) -> Vector:
    length = sqrt(dot(a, a))
    return [divide(x, length) for x in a]


def cross(a: Vector, b: Vector) -> Vector:
    return [a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)]


def apply(matrix: Matrix, a: Vector) -> Vector:
    """Return the product of a matrix and a vector."""
    return a if matrix is IDENTITY else [dot(row, a) for row in matrix]


def compose(outer: Matrix, inner: Matrix) -> Matrix:
    """Return the matrix product `outer` `inner`."""
    if outer is IDENTITY:
        return inner
    columns = list(zip(*inner, strict=True))
    return [apply(columns, row) for row in outer]


def rotation(axis: Sequence[float], angle: Value) -> Matrix:
    """Return the matrix of a rotation about the unit axis a, by Rodrigues' formula.

    It is written R = a a' + cos (I - a a') + sin [a]x, whose constants fold for a coordinate axis.
    """
    c, s = cos(angle), sin(angle)
    x, y, z = axis
    if (x, y, z) == (0, 0, 1):  # the same result, traced faster
        return ((c, -s, 0.0), (s, c, 0.0), (0.0, 0.0, 1.0))
    skew = ((0.0, -z, y), (z, 0.0, -x), (-y, x, 0.0))
    return [
        [a * b + c * ((i == j) - a * b) + s * skew[i][j] for j, b in enumerate(axis)]
        for i, a in enumerate(axis)
    ]


def quaternion_matrix(quaternion: Vector) -> Matrix:
    """Return the rotation matrix of a unit quaternion (w, x, y, z)."""
    w, x, y, z = quaternion
    return [
        [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
    ]


def quaternion_product(a: Vector, b: Vector) -> Vector:
    vector = plus(plus(times(a[0], b[1:]), times(b[0], a[1:])), cross(a[1:], b[1:]))
    return [a[0] * b[0] - dot(a[1:], b[1:]), *vector]


class Factors:
    """A factorization of J, given its columns, that solves J x = b in the least-squares sense.

    Every sample must run the same operations, so nothing may pivot. Cramer's rule serves for 2 x 2;
    otherwise QR by modified Gram-Schmidt, which is stable without pivoting (Bjorck, 1967).
    `abs_det` is sqrt(det J'J), which is |det J| for a square J. It is zero where J is singular.
    """

    def __init__(self, columns: Sequence[Vector]) -> None:
        self._inverse: Matrix | None = None
        if len(columns) == len(columns[0]) == 2:
            (a, c), (b, d) = columns
            determinant = a * d - b * c
            self._inverse, self._scale = ((d, -b), (-c, a)), divide(1.0, determinant)
            self.abs_det: Value = abs(determinant)
            return
        self._orthogonal: list[tuple[Vector, Value]] = []  # each with 1 / its squared length
        self._shares: list[list[Value]] = []  # of the earlier orthogonal columns, in each column
        squared: Value = 1.0
        for column in columns:
            shares, rest = self._project(column)
            self._shares.append(shares)
            self._orthogonal.append((rest, divide(1.0, dot(rest, rest))))
            squared = squared * dot(rest, rest)
        self.abs_det = sqrt(squared)

    def _project(self, vector: Vector) -> tuple[list[Value], Vector]:
        """Return a vector's coefficients on the orthogonal columns, and what remains of it."""
        shares = []
        for column, inverse in self._orthogonal:
            shares.append(dot(column, vector) * inverse)
            vector = minus(vector, times(shares[-1], column))
        return shares, vector

    def solve(self, vector: Vector) -> Vector:
        if self._inverse is not None:
            return times(self._scale, apply(self._inverse, vector))
        x, _ = self._project(vector)
        for j in reversed(range(len(x))):
            for i, share in enumerate(self._shares[j]):
                x[i] = x[i] - share * x[j]
        return x
