"""Bodies that turn about a fixed direction only because their loop is closed.

The middle shaft of a double Cardan joint is one. It hangs on pins that tumble, so no coordinate
of the spanning tree is its angle. It gets one more coordinate, and one equation that decides it.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...geometry.arrays import PARALLEL, Array, norm, parallel, unit
from ...model.keys import GROUND
from ..autodiff.backends import Backend
from .equations import Equation
from .kinematic_tree import KinematicTree
from .mobility import Mobility
from .pairs.base import twist


def add_fixed_axes(
    tree: KinematicTree, equations: Sequence[Equation], backend: Backend
) -> list[Equation]:
    """Enter each such body in `tree.fixed_axes`, and return the equations of their angles."""
    body_graph = tree.body_graph
    idle = {body for rod, _ in body_graph.idle_spins() for body in rod}
    bodies = [
        body
        for body, frame in tree.frames.items()
        if (frame.attitude.base or frame.attitude).body != GROUND
        and body not in idle
        and (body in body_graph.design.links or body in body_graph.wheels)
    ]
    if not bodies or not tree.closures:
        return []
    entries = [x for body in bodies for row in tree.frames[body].attitude.matrix for x in row]
    values, slopes = Mobility(tree, equations, {}, backend).linearized(entries)
    found = []
    for index, body in enumerate(bodies):
        # At a generic pose, its rotation R leaves the axis a alone: (R - I) a = 0, and dR a = 0.
        own = slice(9 * index, 9 * index + 9)
        rows = np.vstack([values[own].reshape(3, 3) - np.eye(3), slopes[own].T.reshape(-1, 3)])
        _, sizes, directions = np.linalg.svd(rows)
        if sizes[0] > PARALLEL and sizes[2] < PARALLEL * sizes[0]:
            axis = _signed(tree, body, directions[2])
            angle = tree.fix_axis(body, axis)
            row = body_graph.size * twist(tree.frames[GROUND], tree.frames[body], axis, angle)
            found.append(Equation(f"the turn of {body!r}", (body,), [row], 1 / body_graph.size))
    return found


def _signed(tree: KinematicTree, body: str, axis: Array) -> Array:
    """Choose the axis's sign: as a pin's; else from first joint to second; else positive."""
    link = tree.body_graph.design.links.get(body)
    pins = [tree.body_graph.pins[joint] for joint in link.joints] if link else []
    for pin in pins:
        if pin.turns and parallel(pin.axis, axis):
            return pin.axis
    way = pins[1].points[body] - pins[0].points[body] if len(pins) > 1 else 0 * axis
    lean = way @ axis if abs(way @ axis) > PARALLEL * norm(way) else axis[np.abs(axis).argmax()]
    return unit(np.sign(lean) * np.where(np.abs(axis) < 1e-12, 0.0, axis))
