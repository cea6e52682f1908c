"""The solid over which a wheel's mass is spread.

It has every size that the user declared for the wheel, including those that reach it from a mate, a
belt or its shaft. A size that nobody declared is the default for the wheel alone, even where it is
shown with a default that suits its neighbours, so that their sizes cannot change its mass.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from ...geometry.arrays import vector
from ...geometry.detail import detailed
from ...geometry.gears.form import Form
from ...geometry.inertia import VolumeMoments, combined, prism_moments, solid_moments
from ..assembly.assembly import Assembly
from ..assembly.gearing.bodies import with_bodies
from ..assembly.gearing.fitting import Fitting
from ..assembly.gearing.pulleys import lone_pulley_form
from ..assembly.gearing.sizes import size_gears
from ..assembly.gearing.train import GearGraph
from ..multibody.couplings import flat
from ..multibody.placed_wheels import Wheel
from .link_bodies import plate_outlines


@lru_cache(maxsize=256)  # an edit leaves most wheels as they were
def form_moments(form: Form) -> VolumeMoments:
    """Return the volume moments of a wheel's solid, in its own frame."""
    with detailed("normal"):
        return solid_moments(form.solid())


class WheelBodies:
    """Makes the form that is weighed, and its volume moments, for each wheel of an assembly."""

    def __init__(self, assembly: Assembly) -> None:
        self._assembly, self._design = assembly, assembly.design

    @cached_property
    def _train(self) -> GearGraph:
        return GearGraph(self._design)

    @cached_property
    def _fitting(self) -> Fitting:
        """The gears fitted to their mates, but with none lengthened to make room for them."""
        angles = self._assembly.gearing.shaft_angles
        return Fitting(self._train, size_gears(self._train, angles), angles)

    def form(self, wheel: Wheel) -> Form:
        """Return the wheel's form with its declared sizes, and otherwise stand-alone defaults."""
        name, entry = wheel.entry, self._design.wheels[wheel.entry]
        form: Form
        if name in self._design.gears:
            form = self._fitting.form(name)
        elif name in self._design.pulleys:
            form = lone_pulley_form(self._train, name)
        else:
            form = wheel.form
        body = with_bodies(self._train, {name: form}, alone=True)[name].body
        spokes = (entry.spokes or 0) if name in self._assembly.fits else body.spokes
        return replace(form, body=replace(body, key_angle=wheel.form.body.key_angle, spokes=spokes))

    def moments(self, wheel: Wheel) -> VolumeMoments:
        """Return the volume moments of the wheel and what it carries, in the assembled pose."""
        form = self.form(wheel)
        parts = [form_moments(form), *self._carried(wheel, form)]
        return combined(parts).placed(wheel.center, wheel.rotation)

    def _carried(self, wheel: Wheel, form: Form) -> Iterator[VolumeMoments]:
        """Yield the moments of a Geneva crank's roller, and of its arm unless it is on a link."""
        fit = self._assembly.fits.get(wheel.name)
        for each in fit.attachments if fit else ():
            if each.body == wheel.body:
                at = flat(wheel, each.origin - wheel.center)
                yield prism_moments([at + each.edge(1e-4 * each.room)], form.width)
                if wheel.body not in self._design.links:
                    arm = prism_moments(plate_outlines([0j, at], 2 * each.room), form.width)
                    yield arm.placed(vector([0, 0, -form.width]), np.eye(3))
