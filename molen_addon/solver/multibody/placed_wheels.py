"""Gears, pulleys and belts in the assembled pose: all that the solver knows of them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from ...geometry.arrays import Array, vector
from ...geometry.belts import Strap
from ...geometry.gears.form import Form


@dataclass(frozen=True, eq=False)
class Pivot:
    """A joint in the assembled pose."""

    at: Array
    axis: Array  # a unit vector


@dataclass(frozen=True, eq=False)
class Wheel:
    """A gear, pulley, rack, cam or Geneva wheel, in the assembled pose."""

    name: str
    body: str  # the rigid body that it is part of: a link, the ground, another wheel or itself
    carrier: str  # the body that carries its axle
    center: Array
    axis: Array  # the unit vector that it turns about; for a rack, its positive travel
    slides: bool = False  # a rack
    limits: tuple[float, float] | None = None  # of a rack's travel
    entry: str = field(kw_only=True)  # its name in the file; a copy's `name` differs
    form: Form = field(kw_only=True)
    rotation: Array = field(kw_only=True)  # the form's X, Y and Z as columns, its teeth phased

    @property
    def extent(self) -> tuple[float, float]:
        """How far it reaches from its centre along `axis`; a rack, along its pinion's axis."""
        low, high = self.form.extent
        return (low, high) if self.slides or self.axis @ self.rotation[:, 2] > 0 else (-high, -low)

    @property
    def radius(self) -> float:
        """The outermost radius; for a rack, the distance from its pitch line to its back."""
        return self.form.radius

    @property
    def bore(self) -> float:
        """The diameter of its hole; 0 if it has none."""
        return self.form.body.bore

    def turned(self, angle: float) -> Wheel:
        """Return the wheel turned about its form's Z. The keyways along a shaft stay in line."""
        form, cos, sin = self.form, math.cos(angle), math.sin(angle)
        if form.body.shape != "round":
            form = replace(form, body=replace(form.body, key_angle=-angle))
        turn = vector([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])
        return replace(self, form=form, rotation=self.rotation @ turn)


@dataclass(frozen=True)
class RatioConstraint:
    """A mesh, or a belt between two pulleys: `second` moves by `ratio` times what `first` does.

    Both move in radians about their `axis` (a rack: in lengths along it), as seen from the body
    that holds both axles. The solver finds that body.
    """

    first: str
    second: str
    ratio: Fraction
    belt: str | None = None


@dataclass(frozen=True, eq=False)
class BeltRun:
    """A belt, placed. It travels `radius` along its path for each radian of `pulleys[0]`."""

    pulleys: tuple[str, ...]
    radius: float  # signed
    length: float
    strap: Strap
    origin: Array  # of the strap's plane
    rotation: Array  # that plane's X, Y and Z as columns
    facts: Mapping[str, object] = field(default_factory=dict)  # for `molen check`, beside `length`
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Gearing:
    """All the wheels and belts in the assembled pose, and the ratio constraints between them."""

    wheels: Mapping[str, Wheel] = field(default_factory=dict)
    ratio_constraints: tuple[RatioConstraint, ...] = ()
    belts: Mapping[str, BeltRun] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    # Plain data for `molen check`, by its key there: "gears", "meshes", "belts".
    facts: Mapping[str, object] = field(default_factory=dict)
    # In radians, for each mesh whose axes are not parallel.
    shaft_angles: Mapping[tuple[str, str], float] = field(default_factory=dict)
