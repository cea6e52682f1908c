"""Gives wheels their bores, hubs and spokes: as declared, or else in proportion to their size.

By default the wheels on one shaft share one bore, of a stock diameter.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

from ....geometry.chain_drives.base import Cogwheel
from ....geometry.gears.body import Body
from ....geometry.gears.cogs import Cogged
from ....geometry.gears.form import Form, Toothed
from ....geometry.gears.lantern import Lantern
from .train import GearGraph

STOCK = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)  # diameters of shafts in mm, in each decade
SPOKED = 11  # the least radius inside the rim, in modules, that gets spokes by default


def with_bodies(
    train: GearGraph, forms: Mapping[str, Form], alone: bool = False
) -> dict[str, Form]:
    """Return the forms, each with its `Body`: a bore, a hub and spokes.

    With `alone`, the defaults suit only the wheels in `forms`; declared bores still count.
    """

    def shaft_of(name: str) -> str:
        return train.joint(train.axles[name][0]) or train.axles[name][0]

    shafts: dict[str, list[str]] = {}
    for name in sorted(forms):
        if forms[name].core:
            shafts.setdefault(shaft_of(name), []).append(name)
    carriers = {mount.carrier for mount in train.mounts.values()}
    millimetre = 0.001 / train.design.metres
    fitted = dict(forms)
    for shaft, names in shafts.items():
        sizes = (
            min(0.8 * forms[n].core, 3 * _scale(forms[n]) + 0.08 * forms[n].core) for n in names
        )
        usual = _stock(min(sizes) / millimetre) * millimetre
        fellows = [n for n in train.axles if shaft_of(n) == shaft] if alone else names
        given = min((bore for name in fellows if (bore := train.wheels[name].bore)), default=usual)
        if (joint := train.design.joints.get(shaft)) and joint.pin and joint.has_axis:
            given = joint.pin
        for name in names:
            wheel, form = train.wheels[name], forms[name]
            room = min(1.3 * form.core, 0.65 * (wheel.hub or math.inf))
            body = Body(
                bore=(given if given <= room else min(usual, room))
                if wheel.bore is None
                else wheel.bore,
                shape=wheel.bore_shape,
                hub=wheel.hub or 0.0,
                hub_length=4 * _scale(form) * bool(wheel.hub)
                if wheel.hub_length is None
                else wheel.hub_length,
                spokes=wheel.spokes or 0,
            )
            roomy = form.rim > max(SPOKED * _scale(form), body.boss(form.rim) / 0.6)
            # A wheel that is given just a mass is taken for a plain disc, and so looks like one.
            if wheel.spokes is None and roomy and name not in carriers and not wheel.is_mass_spread:
                mill = isinstance(form, Cogged | Lantern)
                body = replace(body, spokes=4 if mill else 5 if form.rim < 28 * _scale(form) else 6)
            for fault in body.faults(form.core, form.rim):
                if not alone or wheel.bore is not None:
                    raise train.error(name, *fault)
                body = replace(body, bore=0.0)  # its keys suit only the thinner shaft that it is on
            fitted[name] = replace(form, body=body)
    return fitted


def _scale(form: Form) -> float:
    """Return a wheel's module, or a length that serves as one."""
    if isinstance(form, Cogwheel):
        return form.drive.pitch / math.pi
    return form.module if isinstance(form, Toothed) else min(form.width / 6, form.core / 4)


def _stock(diameter: float) -> float:
    """Return the largest stock diameter that is not above this one, in mm."""
    decade = 10.0 ** math.floor(math.log10(diameter) + 1e-9)
    return decade * max(size for size in STOCK if size * decade <= diameter * (1 + 1e-8))
