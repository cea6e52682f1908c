"""Timing marks: strokes that line up across each mesh in the assembled pose."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..geometry.gears.form import Toothed
from ..geometry.outlines import Points, heading
from ..solver.multibody.placed_wheels import Wheel
from .planar.plane import Plane


def stroke_within(
    loops: Sequence[Points], point: complex, along: complex, length: float
) -> list[Points]:
    """Return a stroke along a line, inside the material that is nearest to `point` on it."""
    crossings = []
    for loop in loops:
        start = (loop - point) / along
        end = np.roll(start, -1)
        over = (start.imag > 0) != (end.imag > 0)
        a, b = start[over], end[over]
        crossings += (a.real + (b - a).real * a.imag / (a - b).imag).tolist()
    if not crossings:
        return []
    spans = np.sort(crossings).reshape(-1, 2)
    near, far = sorted(spans[np.abs(spans).min(axis=1).argmin()], key=abs)
    if near * far < 0 and abs(near) > length / 2:  # the point lies deep in the material
        near, far = 0.0, max(near, far)
    reach = np.clip(far - near, -length, length)
    return [point + along * (near + reach * np.array([0.1, 0.9]))]


def mesh_marks(plane: Plane, wheel: Wheel, loops: Sequence[Points]) -> Iterator[Points]:
    """For each mate, a stroke on the line of centres, beside the pitch point."""
    gearing, center = plane.assembly.gearing, plane.flat(wheel.center)
    length = 3 * wheel.form.module if isinstance(wheel.form, Toothed) else 0.2 * wheel.radius
    for constraint in gearing.ratio_constraints:
        if constraint.belt or wheel.name not in (constraint.first, constraint.second):
            continue
        mate = gearing.wheels[
            constraint.second if constraint.first == wheel.name else constraint.first
        ]
        if mate.name not in plane.wheels:
            continue
        other = plane.flat(mate.center)
        if wheel.slides:
            along = plane.flat(wheel.rotation[:, 0])
            point = other - along * ((other - center) / along).real
        else:
            along = -plane.flat(mate.rotation[:, 0]) if mate.slides else heading(center, other)
            if not mate.slides and not mate.form.core:  # it lies inside its mate
                along = -along
            point = center + along * wheel.form.pitch_radius
        yield from stroke_within(loops, point, along, length)
