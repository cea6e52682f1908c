"""When coordinates are back where they were, in exact fractions."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from ..autodiff.expr import Expr, Variable
from ..multibody.system import System


@dataclass(frozen=True)
class Periodicity:
    """A variable repeats after `period` (0 if it needs none), but for a steady `drift`.

    The drift is in turns a second if it is an `angle`, else in lengths.
    """

    period: Fraction
    drift: Fraction
    angle: bool


def common_multiple(periods: Iterable[Fraction]) -> Fraction:
    """The least common multiple of those that are not zero; zero if there are none."""
    given = [period for period in periods if period]
    if not given:
        return Fraction(0)
    top = math.lcm(*(period.numerator for period in given))
    return Fraction(top, math.gcd(*(period.denominator for period in given)))


def drift_of(
    form: Mapping[Expr | None, Fraction],
    periodicities: Mapping[Expr | None, Periodicity],
    angle: bool,
) -> Fraction:
    """That part of a linear form's drift which comes from angles, or else from lengths."""
    terms = ((factor, periodicities[atom]) for atom, factor in form.items() if atom is not None)
    return sum(
        (k * periodicity.drift for k, periodicity in terms if periodicity.angle == angle),
        Fraction(0),
    )


def return_time(
    system: System,
    coordinates: Iterable[Variable],
    periodicities: Mapping[Expr | None, Periodicity],
) -> Fraction | None:
    """When every travel is back and every angle has made whole turns: 0 if nothing moves."""
    periods = []
    for coordinate in coordinates:
        form = system.form(coordinate) or {}
        if any(atom is not None and atom not in periodicities for atom in form):
            return None
        turns, lengths = drift_of(form, periodicities, True), drift_of(form, periodicities, False)
        # A length against a turn is a multiple of pi, which never comes out even.
        if lengths or (turns and system.tree.coordinates[coordinate].kind != "angle"):
            return None
        periods += [periodicities[atom].period for atom in form if atom is not None]
        periods += [1 / abs(turns)] if turns else []
    return common_multiple(periods)


def own_return_time(periodicities: Iterable[Periodicity | None]) -> Fraction | None:
    """The same for variables by themselves. None stands for one that never repeats."""
    periods = []
    for periodicity in periodicities:
        if periodicity is None or (periodicity.drift and not periodicity.angle):
            return None
        periods += [
            periodicity.period,
            1 / abs(periodicity.drift) if periodicity.drift else Fraction(0),
        ]
    return common_multiple(periods)
