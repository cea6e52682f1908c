"""Forward and inverse kinematics as calls: arrays in the user's units, in and out."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.arrays import Array
from ..model.design import Ik
from ..model.errors import InputError, suggestion
from ..model.values import LARGEST, Whole
from ..solver.ik.dls import Found
from ..solver.ik.forward import Poser
from .compiled import Compiled

Shape = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class IkResult:
    """What `Mechanism.inverse` found.

    For one target, each field is a single value; for an array of targets, an array of that shape.
    """

    values: dict[str, Any]  # the angle or travel of each freedom, as `forward` takes them
    positions: dict[str, Array]  # of every joint, (..., 3)
    converged: Any
    iterations: Any  # of the search that gave the result
    error: Any  # the distance left; the greatest, where several joints have targets


def _numbers(name: str, given: ArrayLike) -> Array:
    try:
        numbers = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name}: expected a number or an array of numbers", [name]) from None
    if not (np.abs(numbers) <= LARGEST).all():
        raise InputError(f"{name}: expected finite numbers of at most {LARGEST:g}", [name])
    return numbers


def _table(what: str, given: Mapping[str, ArrayLike]) -> dict[str, Array]:
    if not isinstance(given, Mapping):
        raise InputError(f"expected the {what} as a dictionary, by name")
    return {name: _numbers(name, value) for name, value in given.items()}


def _common_shape(*shapes: Shape) -> Shape:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise InputError(f"arrays of the shapes {shapes} do not go together") from None


def _close(poser: Poser, values: Mapping[str, Array], shape: Shape) -> tuple[Array, Array]:
    moves = np.empty((len(values), *shape))
    for row, (name, value) in enumerate(values.items()):
        moves[row] = poser.model.quantities[name].move_to(value)
    return poser.close(moves.reshape(len(values), int(np.prod(shape))))


def forward(compiled: Compiled, given: Mapping[str, ArrayLike]) -> dict[str, Array]:
    values = _table("values", given)
    shape = _common_shape(*(value.shape for value in values.values()))
    poser = compiled.poser(tuple(values))
    _, positions = poser.describe(*_close(poser, values, shape))
    return {name: at.reshape(*shape, 3) for name, at in positions.items()}


def _points(compiled: Compiled, given: Mapping[str, ArrayLike]) -> dict[str, Array]:
    points, joints = _table("targets", given), compiled.design.joints
    if not points:
        raise InputError("name at least one joint, with the point that it should reach")
    for name, point in points.items():
        if name not in joints:
            raise InputError(f"there is no joint {name!r}{suggestion(str(name), joints)}")
        if point.shape[-1:] not in ((2,), (3,)):
            raise InputError(f"{name}: expected [x, y] or [x, y, z], or an array of them", [name])
        if point.shape[-1] == 2:
            points[name] = np.concatenate([point, np.zeros((*point.shape[:-1], 1))], axis=-1)
    return points


def inverse(
    compiled: Compiled,
    targets: Mapping[str, ArrayLike],
    start: Mapping[str, ArrayLike],
    options: Ik,
    restarts: int,
    seed: int,
) -> IkResult:
    points, begin = _points(compiled, targets), _table("start", start)
    restarts = Whole(least=0, most=10_000).argument("restarts", restarts)
    seed = Whole(least=0).argument("seed", seed)
    shape = _common_shape(
        *(p.shape[:-1] for p in points.values()), *(v.shape for v in begin.values())
    )
    goals = {name: np.broadcast_to(p, (*shape, 3)).reshape(-1, 3) for name, p in points.items()}
    stepper, poser = compiled.stepper(tuple(points)), compiled.poser(())
    problem, count = stepper.problem, int(np.prod(shape))

    if begin:
        starter = compiled.poser(tuple(begin))
        inputs, unknowns = poser.adopt(starter, *_close(starter, begin, shape))
    else:
        inputs = (problem.rest * problem.scales)[:, None].repeat(count, axis=1)
        unknowns = problem.rest_unknowns[:, None].repeat(count, axis=1)
    setting = np.concatenate([goal.T for goal in goals.values()])
    scales = problem.scales[:, None]
    found = Found(inputs / scales, unknowns.copy(), np.empty(count), np.empty(count))
    # A start may lie beyond a change point, where a loop's branch has the other sign.
    signs = problem.plan.inspect(inputs, unknowns)[0] if begin else problem.signs[:, None]
    for pattern in np.unique(signs, axis=1).T if signs.size else [problem.signs]:
        lanes = np.flatnonzero(np.broadcast_to((pattern == signs.T).all(axis=1), count))
        begun = found.poses[:, lanes], unknowns[:, lanes], setting[:, lanes]
        solved = stepper.on_branch(pattern).solve_apart(*begun, options, restarts, seed)
        found.put(lanes, solved, slice(None))

    whole = np.rint((found.poses - inputs / scales) / math.tau) * problem.endless[:, None]
    quantities, positions = poser.describe(
        (found.poses - math.tau * whole) * scales, found.unknowns
    )
    errors = np.max(
        [np.linalg.norm(positions[n] - goal, axis=1) for n, goal in goals.items()], axis=0
    )
    values = {}
    for name in filter(quantities.__contains__, poser.model.moves):
        # Converting units must not put a value that stands at its limit a hair beyond it.
        limits = poser.model.quantities[name].limits or (-np.inf, np.inf)
        values[name] = np.clip(quantities[name], *limits)

    def shaped(array: Any) -> Any:
        return array.reshape(shape) if shape else array.item()

    return IkResult(
        {name: shaped(value) for name, value in values.items()},
        {name: at.reshape(*shape, 3) for name, at in positions.items()},
        shaped(errors <= stepper.tolerance(options) * compiled.assembly.size),
        shaped(found.iterations.astype(np.int64)),
        shaped(errors),
    )
