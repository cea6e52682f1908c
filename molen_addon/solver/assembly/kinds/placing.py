"""Places wheels whose shapes depend on where they stand, by fixed-point iteration.

A cam's shape depends on where its axle is, and its place along a shaft depends on its size. So each
such wheel is placed as a blank, shaped there, and placed again at its new size, until the sizes
stop changing.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from ....geometry.gears.form import Form
from ....geometry.piece import Slab, Solid
from ....geometry.solids import circle, extrude
from ....model.design import Design
from ....model.errors import MechanismError, listing
from ...multibody.couplings import Fit, Shift
from ...multibody.kinematic_tree import KinematicTree
from ...multibody.placed_wheels import Gearing, Wheel
from . import kinds_in

_ROUNDS = 5


@dataclass(frozen=True, kw_only=True)
class UnshapedWheel(Form):
    """A blank: a plain disc that stands in for a wheel while it is being placed.

    It also reserves a layer behind the wheel, for the link that carries its attachments.
    """

    sizes: tuple[float, float, float]  # its radius, core and rim

    @property
    def pitch_radius(self) -> float:
        return self.sizes[0]

    @property
    def radius(self) -> float:
        return self.sizes[0]

    @property
    def core(self) -> float:
        return self.sizes[1]

    @property
    def rim(self) -> float:
        return self.sizes[2]

    @property
    def extent(self) -> tuple[float, float]:
        low, high = super().extent
        return low - max(1.5 * self.width, 0.36 * self.radius), high

    def slabs(self) -> tuple[Slab, ...]:
        return (Slab((circle(self.radius),), *self.span),)

    def solid(self) -> Solid:
        return extrude(self.slabs())

    def agrees(self, other: UnshapedWheel) -> bool:
        return all(map(math.isclose, (self.width, *self.sizes), (other.width, *other.sizes)))


def fit_wheels(
    design: Design,
    place: Callable[[Mapping[str, Form]], Gearing],
    tree_of: Callable[[Mapping[str, Wheel]], KinematicTree],
) -> tuple[Gearing, dict[str, Fit]] | Shift:
    """Place all wheels, and return them with the `Fit` of each that belongs to a `Kind`.

    Return a `Shift` instead if a follower must first be moved and the linkage assembled again.
    """
    kinds = {name: kind for kind in kinds_in(design) for name in getattr(design, kind.section)}
    # At first a blank takes no room, and has no bore.
    speck = 1e-6 / design.metres
    blanks = dict.fromkeys(kinds, UnshapedWheel(width=speck, sizes=(speck, 0.0, 0.0)))
    if not kinds:
        return place(blanks), {}
    for _ in range(_ROUNDS):
        gearing = place(blanks)
        tree = tree_of(gearing.wheels)
        found = {name: kind.fit(tree, name) for name, kind in kinds.items()}
        if shifts := [each.moves for each in found.values() if isinstance(each, Shift)]:
            return Shift({name: move for moves in shifts for name, move in moves.items()})
        fits = {name: fit for name, fit in found.items() if isinstance(fit, Fit)}
        before, blanks = blanks, {name: _blank(design, fit) for name, fit in fits.items()}
        if not (changed := [name for name in kinds if not blanks[name].agrees(before[name])]):
            wheels = {**gearing.wheels, **{name: fit.wheel for name, fit in fits.items()}}
            return replace(gearing, wheels=wheels), fits
    raise MechanismError(
        f"no place was found for {listing(changed)}, whose shape depends on it; give each an `at`",
        changed,
    )


def _blank(design: Design, fit: Fit) -> UnshapedWheel:
    form = fit.wheel.form
    rim = form.rim if design.wheels[fit.wheel.name].spokes else 0.0  # no default spokes
    return UnshapedWheel(width=form.width, sizes=(max(fit.reach, form.radius), form.core, rim))
