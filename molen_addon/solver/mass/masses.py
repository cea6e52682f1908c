"""Each part's mass, centre of mass and inertia tensor, from its keys and its own body."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry.arrays import Array, norm, vector
from ...geometry.inertia import VolumeMoments, inertia_tensor
from ...model.parts.loads import Massive
from ..assembly.assembly import Assembly
from ..multibody.quantities import Quantity
from .link_bodies import link_body
from .wheel_bodies import WheelBodies, form_moments

_NOTABLE = 0.05  # of a wheel's volume: a difference from the solid shown that is worth a warning


@dataclass(frozen=True, eq=False)
class MassProperties:
    """A part's mass properties in the assembled pose."""

    body: str  # what it moves with
    mass: float  # kg
    center: Array  # in the file's units
    tensor: Array  # (3, 3) in kg m^2, about the centre
    axis: Array  # what a single `inertia` is about


class Masses:
    """The mass properties of all the parts of an assembly, worked out on demand."""

    def __init__(self, assembly: Assembly, quantities: Mapping[str, Quantity]) -> None:
        self._assembly, self._design, self._quantities = assembly, assembly.design, quantities
        self._wheels = WheelBodies(assembly)

    @cached_property
    def masses(self) -> dict[str, MassProperties]:
        """The mass properties by name, of each part that has a mass or an inertia."""
        return dict((*self._of_links(), *self._of_wheels()))

    def _of_links(self) -> Iterator[tuple[str, MassProperties]]:
        assembly = self._assembly
        idle = {name: line for rod, line in assembly.body_graph.idle_spins() for name in rod}
        for name, link in self._design.links.items():
            if not link.has_mass:
                continue
            body, quantity = link_body(assembly, name), self._quantities.get(name)
            axis = body.axis if quantity is None or quantity.axis is None else quantity.axis
            mass_properties = self._mass_properties(
                name, link, body.moments, axis, assembly.moved[name]
            )
            if name in idle:
                # Nothing can spin a rod between two balls, so only its inertia across it counts.
                line, given = idle[name], link.inertia
                across = (
                    np.trace(mass_properties.tensor) - line @ mass_properties.tensor @ line
                ) / 2
                across = given if isinstance(given, float) else across
                mass_properties = replace(
                    mass_properties, tensor=across * (np.eye(3) - np.outer(line, line))
                )
                mass_properties = replace(mass_properties, axis=np.linalg.svd(line[None])[2][1])
            yield name, mass_properties

    def _of_wheels(self) -> Iterator[tuple[str, MassProperties]]:
        design, wheels = self._design, self._assembly.gearing.wheels
        firsts = {wheel.entry: wheel for wheel in reversed(list(wheels.values()))}
        for name, wheel in wheels.items():
            entry, first = design.wheels[wheel.entry], firsts[wheel.entry]
            if not entry.has_mass:
                continue
            holder = wheel.body if wheel.body in design.links else wheel.carrier
            # A copy's centre of mass lies where the first one's does, on its own teeth.
            copied = np.eye(4)
            copied[:3, :3] = wheel.rotation @ first.rotation.T
            copied[:3, 3] = wheel.center - copied[:3, :3] @ first.center
            moved = copied @ self._assembly.moved.get(holder, np.eye(4))
            moments = self._wheels.moments(wheel)
            yield (
                name,
                self._mass_properties(wheel.body, entry, moments, wheel.rotation[:, 2], moved),
            )

    def _mass_properties(
        self, body: str, entry: Massive, moments: VolumeMoments, axis: Array, moved: Array
    ) -> MassProperties:
        """Combine a part's declared keys with the moments of its body.

        `moved` is the 4 x 4 matrix from the drawing to the assembled pose.
        """
        metres, turn = self._design.metres, moved[:3, :3]
        mass = entry.mass or (entry.density or 0.0) * moments.volume * metres**3
        second = moments.second * (metres**2 / moments.volume)  # for one kilogram
        if isinstance(entry.inertia, tuple):
            tensor = turn @ vector(entry.inertia) @ turn.T
        elif entry.inertia is not None:
            # Stretch the body away from the axis until it has that inertia about it.
            along = np.outer(axis, axis)
            outward = math.sqrt(entry.inertia / (axis @ inertia_tensor(second) @ axis))
            stretch = outward * (np.eye(3) - along) + math.sqrt(mass) * along
            tensor = inertia_tensor(stretch @ second @ stretch)
        else:
            tensor = inertia_tensor(second) * (0.0 if entry.is_point_mass else mass)
        given = entry.center_of_mass
        center = moments.center if given is None else (moved @ [*given, 1])[:3]
        return MassProperties(body, mass, center, tensor, axis)

    def facts(self) -> dict[str, dict[str, object]]:
        """Return the mass properties as plain data, for `molen check`."""
        return {
            name: {
                "mass": mass_properties.mass,
                "center_of_mass": (mass_properties.center + 0.0).tolist(),
                "inertia": float(
                    mass_properties.axis @ mass_properties.tensor @ mass_properties.axis
                ),
                "tensor": (mass_properties.tensor + 0.0).tolist(),
            }
            for name, mass_properties in self.masses.items()
        }

    def warnings(self) -> Iterator[str]:
        """Name the parts whose bodies, as weighed, may not be what the user has in mind."""
        assembly, design = self._assembly, self._design
        for name, link in design.links.items():
            spins = link.is_mass_spread and link.slides is None
            if (spins or link.density) and (body := link_body(assembly, name)).is_guessed:
                yield (
                    f"links.{name}: it has no length, so it is weighed as {body.width:.4g}"
                    f" {design.units} wide; give it a `width`, or a `mass` and an `inertia`"
                )
        for rod, line in assembly.body_graph.idle_spins():
            for name in (name for name in rod if design.links[name].center_of_mass):
                arm = self.masses[name].center - assembly.pivots[design.links[name].joints[0]].at
                if norm(arm - (arm @ line) * line) > 0.01 * norm(arm):
                    yield (
                        f"links.{name}.center_of_mass: it is off the line of the balls, about"
                        " which the rod would swing freely; Molen holds it from spinning"
                    )
        for name, wheel in {w.entry: w for w in assembly.gearing.wheels.values()}.items():
            if design.wheels[name].density and (own := self._wheels.form(wheel)) != wheel.form:
                share = form_moments(own).volume / form_moments(wheel.form).volume
                if abs(share - 1) > _NOTABLE:
                    yield (
                        f"{design.sections[name]}.{name}: it is weighed by its own sizes, at"
                        f" {share:.0%} of the solid shown, whose default sizes suit other parts;"
                        " give it a `width` and a `bore`"
                    )
