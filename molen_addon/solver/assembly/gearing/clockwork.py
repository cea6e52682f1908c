"""Chooses the rolling circles that make cycloidal gears conjugate to all their mates."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ....geometry.gears.cycloidal import TALLEST, Cycloidal, pinion_addendum

if TYPE_CHECKING:
    from .fitting import Fitting


def fit_cycloidal(fitting: Fitting, name: str) -> Cycloidal:
    mates = [_blank(fitting, mate) for mate in fitting.train.mates[name]]
    return replace(
        _blank(fitting, name),
        mate_addendum=max((mate.addendum for mate in mates), default=0.0),
        mate_arc=max((mate.face_arc for mate in mates), default=0.0),
    )


def _blank(fitting: Fitting, name: str) -> Cycloidal:
    """A gear that has fewer teeth than all its mates is a pinion, and has short leaves."""
    mates, teeth = fitting.train.mates[name], fitting.sizes[name].teeth
    pinion = mates and all(teeth < fitting.sizes[mate].teeth for mate in mates)
    form = fitting.make(
        Cycloidal,
        name,
        face_circle=_flank_circle(fitting, mates[0] if mates else name),
        flank_circle=_flank_circle(fitting, name),
        tallest=pinion_addendum(teeth) if pinion else TALLEST,
    )
    return fitting.checked(name, form)


def _flank_circle(fitting: Fitting, name: str) -> float:
    """Gears that share a mate share one circle, which gives the smallest of them radial flanks."""
    return fitting.pitch_radius(fitting.smallest_fellows[name]) / 2
