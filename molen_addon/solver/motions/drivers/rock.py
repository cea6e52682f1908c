"""To and fro over the range that the mechanism allows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

from ....model.errors import MechanismError
from ....model.keys import key
from ....model.values import Rate
from .base import DriverContext, Law, Motion
from .sine import Wave

# Of the range. At a jam itself the followers' speeds are undefined, and they would turn abruptly.
_MARGIN = 0.005
_HAIR = 1e-12  # at a limit, so that rounding cannot carry it past


@dataclass(frozen=True)
class Rock(Motion, motion="rock"):
    """A driver with `motion = "rock"`: a sine wave between the ends of its range."""

    summary = "To and fro over the range that the mechanism allows"

    period: Fraction = key(Rate("s", positive=True), "The time there and back.", Fraction(4))

    def law(self, setting: DriverContext) -> Law:
        (low, low_jams), (high, high_jams) = setting.reach()
        x0, name = setting.x0, setting.name
        if math.isinf(high - low):
            if setting.slides:
                message = f"{name!r} can slide for ever, so it has no range to rock over"
                raise MechanismError(f"{message}; give it `limits`", [name])
            low, high = max(low, x0 - 180), min(high, x0 + 180)
        below, above = (
            (high - low) * (_MARGIN if jams else _HAIR) for jams in (low_jams, high_jams)
        )
        low, high = low + below, high - above
        center, amplitude = (low + high) / 2, (high - low) / 2
        share = (x0 - center) / amplitude if amplitude else 0.0
        return Wave(center, amplitude, self.period, math.asin(max(-1.0, min(1.0, share))))
