"""Lays belts and chains round their pulleys."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from ....geometry.arrays import Array, basis, parallel, vector
from ....geometry.belt_path import Rim, Wraps, crossed_wraps, overlapping, pinched, taut
from ....geometry.belts import BELT, Sheave, Strap
from ....geometry.chain_drives.base import ChainDrive, Cogwheel
from ....geometry.gears.form import Form
from ....model.errors import InputError, MechanismError, listing
from ....model.parts.wheels import Belt
from ....model.values import exact
from ...multibody.placed_wheels import BeltRun, RatioConstraint, Wheel
from .chain_closure import ChainClosure
from .counts import chain_drive_on
from .spatial_hash import rim_of


def lay_belt(
    name: str, belt: Belt, wheels: Mapping[str, Wheel], up: str = "z"
) -> tuple[BeltRun, list[RatioConstraint], list[Wheel]]:
    """Lay one belt or chain round its placed pulleys.

    Return its run, a ratio constraint from its first pulley to each other one, and the pulleys that
    were turned to bring their teeth into step with it.
    """
    pulleys = [wheels[each] for each in belt.around]
    first, frame = pulleys[0], basis(pulleys[0].axis)
    if belt.crossed and len(pulleys) != 2:
        text = f"only a belt round two pulleys can cross, and this has {len(pulleys)}"
        raise InputError(f"belts.{name}.crossed: {text}", (name,))
    drive = chain_drive_on([pulley.form for pulley in pulleys])
    narrowest = min(pulley.form.width for pulley in pulleys)
    width = drive.mesh_width if drive else belt.width or BELT * narrowest
    rims = _rims(name, belt, pulleys, frame, width, bool(drive))
    inner = drive.depths[0] if drive else first.form.pitch_radius - first.form.core
    wraps = _wraps(name, belt, rims, inner)
    ratios = [
        RatioConstraint(
            first.name,
            pulley.name,
            parallel(first.axis, pulley.axis)
            * (-1 if belt.crossed or rim.radius * rims[0].radius < 0 else 1)
            * _girth(first.form, drive)
            / _girth(pulley.form, drive),
            name,
        )
        for pulley, rim in zip(pulleys[1:], rims[1:], strict=True)
    ]
    pace, plane = math.copysign(rims[0].pace, rims[0].radius), (first.center, frame)
    if drive is None:
        assert isinstance(first.form, Sheave)
        strap = Strap(wraps, width, first.form.thickness)
        return BeltRun(belt.around, pace, strap.length, strap, *plane), ratios, []
    down = complex(*-frame[{"y": 1, "z": 2}[up], :2])
    closing = ChainClosure(name, belt, drive, pulleys, rims, frame)
    laid, turned = closing.phased(closing.laid(wraps, down if abs(down) > 1e-6 else -1j))
    said = closing.facts, tuple(closing.warnings)
    return BeltRun(belt.around, pace, laid.length, laid, *plane, *said), ratios, turned


def _refusal(name: str, text: str, *parts: str) -> Exception:
    return MechanismError(f"belts.{name}: {text}", (name, *parts))


def _girth(form: Form, drive: ChainDrive[Any] | None) -> Fraction:
    """Return the belt's travel for one turn of a pulley, in a unit that keeps ratios exact.

    That is the number of teeth, or for a flat belt the diameter.
    """
    if isinstance(form, Cogwheel):
        return Fraction(form.teeth)
    return exact(2 * form.pitch_radius * (math.pi / drive.pitch if drive else 1))


def _rims(
    name: str, belt: Belt, pulleys: Sequence[Wheel], frame: Array, width: float, toothed: bool
) -> list[Rim]:
    """Return the pulleys' circles in the belt's plane. Raises if they are misaligned or overlap."""
    first, rims = pulleys[0], []
    for pulley in pulleys:
        x, y, z = vector((pulley.center - first.center) @ frame).tolist()
        both = listing((first.name, pulley.name))
        if not parallel(first.axis, pulley.axis):
            text = f"the axes of {both} are not parallel; give them one `axis`"
            raise _refusal(name, text, pulley.name)
        play = (first.form.width + pulley.form.width) / 2 - width
        if toothed:  # it runs in the middle of the first
            play = abs(pulley.form.width - width) / 2
        if abs(z) > play + 1e-9 * width:
            text = f"{both} are {abs(z):.6g} out of line along their axes; move one of them"
            raise _refusal(name, text, first.name, pulley.name)
        rims.append(rim_of(pulley.form, complex(x, y), pulley.name in belt.outside))
    if clash := overlapping(rims):
        (a, b), names = (rims[index] for index in clash), [belt.around[index] for index in clash]
        text = f"they stand {abs(a.center - b.center):.6g} apart, and need {a.reach + b.reach:.6g}"
        raise _refusal(name, f"{listing(names)} overlap: {text}", *names)
    return rims


def _wraps(name: str, belt: Belt, rims: Sequence[Rim], inner: float) -> Wraps:
    """Return the belt's path round the rims. `inner` is its depth inside its pitch line."""
    if belt.crossed:
        return crossed_wraps([rim.center for rim in rims], [rim.radius for rim in rims])
    if (wraps := taut(rims)) is None:
        text = (
            f"it cannot pass {listing(belt.outside)} on the outside; list the pulleys in the order"
            " in which it meets them, and move that one inward until it presses on its span"
        )
        raise _refusal(name, text, *belt.outside)
    touched = {wrap.pulley for wrap in wraps}
    if idle := [each for index, each in enumerate(belt.around) if index not in touched]:
        text = (
            f"it passes {listing(idle)} without touching; move that outward, or list it `outside`"
        )
        raise _refusal(name, text, *idle)
    if pinch := pinched(wraps, 2 * inner):
        pulley = belt.around[pinch[0]]
        text = f"{pulley!r} presses one run into another; move it {1.01 * pinch[1]:.3g} outward"
        raise _refusal(name, text, pulley)
    return wraps
