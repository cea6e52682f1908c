"""Phases the gears, so that teeth fall into gaps, and finds each mesh's ratio.

One rule serves every kind of pair. Each gear has a tooth coordinate at the pitch point, which is a
whole number in the middle of a tooth. The two coordinates grow in the same or in opposite
directions (sense = 1 or -1), which gives the ratio its sign. A tooth faces a gap when

    second - sense * first = 1/2  (modulo 1)

The turns that achieve this are passed from gear to gear, breadth first.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ....geometry.arrays import Array, norm, unit, vector
from ....geometry.gears.form import Toothed
from ....geometry.gears.internal import Internal
from ....geometry.gears.rack import Rack
from ....model.errors import MechanismError, listing
from ....model.values import exact
from ...multibody.placed_wheels import RatioConstraint, Wheel
from .angled import nearest_points
from .copies import room_for
from .placement import across
from .train import Axes, GearGraph

# In pitches: how far the teeth in a ring of meshes may miss, since typed positions are rounded.
MISS = 0.01


@dataclass(frozen=True)
class Contact:
    """The phase condition of one mesh.

    The two gears must be turned by t1 and t2 teeth, with sense * t1 - t2 = lag, modulo 1.
    """

    first: str
    second: str
    sense: int
    lag: float


def _form(wheel: Wheel) -> Toothed:
    assert isinstance(wheel.form, Toothed)
    return wheel.form


def _pitch_point(a: Wheel, b: Wheel, axes: Axes) -> Array:
    if a.slides or isinstance(a.form, Internal):
        a, b = b, a
    center, axis = a.center, a.rotation[:, 2]
    if axes is Axes.MEETING:
        out = -across(b.rotation[:, 2], axis)
    elif axes is Axes.SKEW:
        center, foot = nearest_points(center, axis, b.center, b.axis)
        out = foot - center
    elif b.slides:
        out = -b.rotation[:, 0]
    else:
        out = across(b.center - center, axis) * (-1 if isinstance(b.form, Internal) else 1)
    return vector(center + a.form.pitch_radius * unit(out))


def contact(a: Wheel, b: Wheel, axes: Axes) -> Contact:
    """Return the phase condition of two placed gears."""
    point = _pitch_point(a, b, axes)
    (first, rise), (second, other_rise) = (
        _form(wheel).tooth_at((point - wheel.center) @ wheel.rotation) for wheel in (a, b)
    )
    sense = 1 if (a.rotation @ rise) @ (b.rotation @ other_rise) > 0 else -1
    return Contact(a.name, b.name, sense, sense * first - second - 0.5)


def ratio_constraint(wheels: Mapping[str, Wheel], mesh: Contact) -> RatioConstraint:
    """Return a mesh's constraint: the exact ratio of the second gear's motion to the first's."""

    def teeth_per_turn(wheel: Wheel) -> Fraction:
        """Return how many teeth pass in 2 pi of its motion: radians, or lengths for a rack."""
        form = _form(wheel)
        if wheel.slides:
            count = 2 * exact(math.cos(form.helix)) / exact(form.module)
            return count if wheel.axis @ wheel.rotation[:, 1] > 0 else -count
        return Fraction(form.teeth if wheel.axis @ wheel.rotation[:, 2] > 0 else -form.teeth)

    first, second = (teeth_per_turn(wheels[name]) for name in (mesh.first, mesh.second))
    return RatioConstraint(mesh.first, mesh.second, mesh.sense * first / second)


def phased(
    train: GearGraph, wheels: Mapping[str, Wheel], contacts: Sequence[Contact]
) -> dict[str, Wheel]:
    """Return the wheels, each turned by less than a tooth so that all mesh; or raise."""
    meshes: dict[str, list[Contact]] = {name: [] for name in wheels}
    for mesh in contacts:
        meshes[mesh.first].append(mesh)
        meshes[mesh.second].append(mesh)
    turns: dict[str, float] = {}
    signs: dict[str, int] = {}  # which way each turns when the first of its set does
    for start in sorted(wheels, key=lambda name: (not wheels[name].slides, name)):
        if start in turns:
            continue
        form = wheels[start].form
        # A rack begins and ends in the middle of a gap.
        turns[start] = (form.teeth + 1) % 2 / 2 if isinstance(form, Rack) else 0.0
        signs[start], order, locked, clash = 1, [start], False, None
        for name in order:
            for mesh in meshes[name]:
                if name == mesh.first:
                    mate, turn = mesh.second, mesh.sense * turns[name] - mesh.lag
                else:
                    mate, turn = mesh.first, mesh.sense * (turns[name] + mesh.lag)
                if mate not in turns:
                    turns[mate], signs[mate] = math.remainder(turn, 1), mesh.sense * signs[name]
                    order.append(mate)
                locked |= signs[mate] != mesh.sense * signs[name]
                miss = abs(math.remainder(turn - turns[mate], 1))
                if miss > MISS and clash is None:
                    forms = _form(wheels[name]), _form(wheels[mate])
                    if miss > MISS + sum(each.backlash / each.pitch for each in forms) / 2:
                        clash = name, mate, miss
        # A ring that cannot turn at all is the solver's to report.
        if clash and not locked:
            raise _misfit(train, wheels, *clash)
    return {name: _turned(wheel, turns[name]) for name, wheel in wheels.items()}


def _turned(wheel: Wheel, teeth: float) -> Wheel:
    form = wheel.form
    if isinstance(form, Rack):
        return replace(wheel, form=replace(form, phase=teeth))
    return wheel.turned(math.tau * teeth / _form(wheel).teeth) if teeth else wheel


def _misfit(
    train: GearGraph, wheels: Mapping[str, Wheel], a: str, b: str, miss: float
) -> Exception:
    """Return the error for a ring of meshes whose teeth cannot all fall into gaps."""
    text = f"the teeth of {a!r} and {b!r} meet {miss:.2g} of a pitch out of step"
    mend = "in a ring of meshes, move a gear or change a tooth count"
    planet = wheels[a].entry
    for wheel in (wheels[a], wheels[b]):
        mates = train.mates[wheel.entry]
        if len(mates) != 2 or any(mate not in wheels for mate in mates):
            continue
        first, second = (wheels[mate] for mate in mates)
        if norm(across(first.center - second.center, first.axis)) < 0.1 * _form(first).module:
            planet, total = wheel.entry, _form(first).teeth + _form(second).teeth
            most = room_for(wheel.radius, wheel.center - first.center, wheel.axis, first.axis)
            counts = ", ".join(str(count) for count in range(1, most + 1) if total % count == 0)
            mend = (
                f"planets between {listing(mates)} fit only at multiples of 360/{total} degrees"
                f" (their teeth together), so that evenly spaced there can be {counts}"
            )
    key = ".copies" if train.mounts[planet].copies else ""
    return MechanismError(f"gears.{planet}{key}: {text}; {mend}", (planet, a, b))
