"""Works out when coordinates repeat, in exact fractions.

A coordinate is a linear combination of variables that each have a period and a steady drift. It
repeats after the least common multiple of those periods and of the time for one turn of its drift.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from ..autodiff.expr import Expr, Variable
from ..multibody.system import System


@dataclass(frozen=True)
class Periodicity:
    """How a variable repeats: x(t + period) = x(t) + drift * period.

    `period` is 0 if any would do. The drift is in turns a second for an `angle`, else in lengths.
    """

    period: Fraction
    drift: Fraction
    angle: bool


def common_multiple(periods: Iterable[Fraction]) -> Fraction:
    """Return the least common multiple of the periods that are not zero, or 0 if none is."""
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
    """Return the part of a linear form's drift that comes from angles, or else from lengths."""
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
    """Return the time after which every travel is back and every angle has made whole turns.

    It is 0 if nothing moves, and None if they never repeat.
    """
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
    """Return the time after which all these variables repeat, or None if they never do.

    A periodicity of None stands for a variable that never repeats.
    """
    periods = []
    for periodicity in periodicities:
        if periodicity is None or (periodicity.drift and not periodicity.angle):
            return None
        periods += [
            periodicity.period,
            1 / abs(periodicity.drift) if periodicity.drift else Fraction(0),
        ]
    return common_multiple(periods)
