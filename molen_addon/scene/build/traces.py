"""The paths of traced joints, as thin wires."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...embodiment.build import Trace
from ...export.keyframes import TooManyKeys, choose_keys
from ...geometry.arrays import Array, norm
from ...model.names import DerivedName
from ...solver.trajectory.poses import PoseSampler, Signal
from .materials import TARGET, TRACE, Finish
from .meshes import curve_of
from .objects import Workshop

_RADIUS = 0.003  # of the mechanism's size
_MOST_POINTS = 20_000


class Wire(NamedTuple):
    """The path of a traced joint or a target, as a polyline. Points and radius are in metres."""

    name: str
    points: Array
    closed: bool
    radius: float
    finish: Finish


def wire_of(trace: Trace, poses: PoseSampler) -> Wire | None:
    """Return a trace's wire, or None if it is too short to see. This touches no Blender data."""
    # A target's wire is the thinner, so it shows only where its joint fails to follow it.
    radius = _RADIUS * poses.assembly.size * (0.7 if trace.target else 1)
    points = _points(trace.path, trace.path.period or poses.duration, radius / 10) + trace.lift
    if norm(np.ptp(points, axis=0)) <= radius:
        return None
    closed = norm(points[0] - points[-1]) < radius / 10
    metres = poses.assembly.design.metres
    name = DerivedName(trace.name, "target" if trace.target else "trace")
    points = (points[:-1] if closed else points) * metres
    return Wire(name, points, closed, radius * metres, TARGET if trace.target else TRACE)


def add_wire(shop: Workshop, wire: Wire) -> None:
    shop.place(wire.name, curve_of(wire.name, wire.points, wire.closed, wire.radius), wire.finish)


def _points(path: Signal, span: float, tolerance: float) -> Array:
    """Sample a path over `span` seconds, or over its start if that takes too many points."""
    while True:
        try:
            marks = path.marks(span)
            keys = choose_keys(path.sample, 0, span, tolerance, "linear", _MOST_POINTS, marks=marks)
            return keys.values.T
        except TooManyKeys:
            span /= 4
