"""The best tooth counts for a wanted ratio."""

from __future__ import annotations

import numbers
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from ..analysis.ratios.layout import declaration
from ..analysis.ratios.rules import Rules, Stages
from ..analysis.ratios.search import best_trains, ratio_of
from ..model.errors import InputError, MechanismError
from ..model.parts.wheels import MOST_TEETH
from ..model.values import LENGTH, Flag, ListOf, Rate, Whole
from .mechanism import Mechanism

STAGES, TEETH, COUNT = 2, (8, 100), 10
MOST_STAGES, MOST_TRAINS, FEWEST_TEETH = 6, 1000, 3
_GEAR = Whole(least=FEWEST_TEETH, most=MOST_TEETH)
_DECIMAL = r"\s*([-+]?(?:\d{1,99}\.?\d{0,99}|\.\d{1,99})(?:[eE][-+]?\d{1,2})?)\s*"


@dataclass(frozen=True)
class Train:
    """One answer of `ratio`."""

    stages: Stages  # the teeth of (pinion, wheel), from input to output; the pinion drives
    ratio: Fraction  # turns of the input for one of the output
    error: float  # ratio / wanted - 1
    _coaxial: bool = field(repr=False)
    _at_hand: bool = field(repr=False)

    def mechanism(self, module: float = 1) -> Mechanism:
        """The train laid out and driven, with teeth of this module in millimetres."""
        size = LENGTH.argument("module", module)
        return Mechanism(**declaration(self.stages, size, self._coaxial, not self._at_hand))


def ratio(
    wanted: float | Fraction | str,
    stages: int = STAGES,
    *,
    teeth: Sequence[int] | None = None,
    gears: Sequence[int] | None = None,
    coaxial: bool = False,
    hunting: bool = False,
    count: int = COUNT,
) -> list[Train]:
    """The `count` trains whose product of wheels over pinions is nearest `wanted`, best first.

    `teeth` is (fewest, most), by default (8, 100). Or `gears` lists the teeth of the gears at
    hand, each for use once. `coaxial` gives every stage the same sum of teeth, which puts input
    and output on one axis. `hunting` allows no common factor between mates.
    """
    goal = _wanted(wanted)
    stages = Whole(least=1, most=MOST_STAGES).argument("stages", stages)
    count = Whole(least=1, most=MOST_TRAINS).argument("count", count)
    coaxial, hunting = Flag().argument("coaxial", coaxial), Flag().argument("hunting", hunting)
    if coaxial and stages == 1:
        raise InputError("coaxial: one stage cannot return to its input's axis; use 2 or more")
    found = best_trains(goal, Rules(_stock(teeth, gears, stages), stages, coaxial, hunting), count)
    if not found:
        needs = ["the same sum of teeth in every stage"] * coaxial
        needs += ["no common factor between mates"] * hunting
        raise MechanismError(
            f"these gears make no {stages}-stage train with {' and '.join(needs)};"
            " allow more gears, or drop a condition"
        )
    return [
        Train(each, ratio_of(each), float(ratio_of(each) / goal - 1), coaxial, gears is not None)
        for each in found
    ]


def teeth_in(text: str) -> list[int]:
    """The gears of a typed list, such as "20, 20, 35 127"."""
    words = text.replace(",", " ").split()
    for word in words:
        if not re.fullmatch("[0-9]{1,9}", word):
            raise InputError(f"gears: expected counts of teeth, as in 20,20,35,127, not {word!r}")
    return [int(word) for word in words]


def stages_text(train: Train) -> str:
    return "  ".join(f"{pinion}:{wheel}" for pinion, wheel in train.stages)


def error_text(train: Train) -> str:
    return f"{train.error:+.1e}" if train.error else "exact"


def _wanted(raw: object) -> Fraction:
    """Read the wanted ratio as an exact fraction, with every digit that was typed."""
    if isinstance(raw, str):
        match = re.fullmatch(f"{_DECIMAL}(?:[/:]{_DECIMAL})?", raw)
        if not match or not Fraction(match[2] or 1):
            raise InputError(
                f"ratio: expected a number or a fraction, as in 6.931 or 127/50, not {raw!r}"
            )
        raw = Fraction(match[1]) / Fraction(match[2] or 1)
    elif isinstance(raw, numbers.Integral) and not isinstance(raw, bool):
        raw = Fraction(int(raw))
    goal: Fraction = Rate(positive=True).argument("ratio", raw)
    return goal


def _stock(teeth: object, gears: object, stages: int) -> dict[int, int]:
    if gears is None:
        low, high = ListOf(_GEAR, 2, 2).argument("teeth", TEETH if teeth is None else teeth)
        if low > high:
            raise InputError(f"teeth: give the fewest first, {high} and then {low}")
        return dict.fromkeys(range(low, high + 1), 2 * stages)
    if teeth is not None:
        raise InputError("gears: give a range of `teeth` or a list of `gears`, not both")
    listed = ListOf(_GEAR, fewest=0).argument("gears", gears)
    if len(listed) < 2 * stages:
        raise InputError(
            f"gears: a {stages}-stage train takes {2 * stages} gears, and the list has"
            f" {len(listed)}; list a gear as often as you have it"
        )
    return Counter(listed)
