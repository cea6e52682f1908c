"""Places wheels whose shapes depend on where they stand: as blanks, until both agree."""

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
    """The room for a wheel, with a layer behind it for the link that carries its attachments."""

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
    """All wheels in their places, and the fit of each entry that has a kind."""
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
        if not (restless := [name for name in kinds if not blanks[name].agrees(before[name])]):
            wheels = {**gearing.wheels, **{name: fit.wheel for name, fit in fits.items()}}
            return replace(gearing, wheels=wheels), fits
    raise MechanismError(
        f"no place was found for {listing(restless)}, whose shape depends on it; give each an `at`",
        restless,
    )


def _blank(design: Design, fit: Fit) -> UnshapedWheel:
    form = fit.wheel.form
    rim = form.rim if design.wheels[fit.wheel.name].spokes else 0.0  # so that none come unasked
    return UnshapedWheel(width=form.width, sizes=(max(fit.reach, form.radius), form.core, rim))
