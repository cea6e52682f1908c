"""Round numbers for the scales of a chart."""

from __future__ import annotations

import math


def room_for(low: float, high: float) -> tuple[float, float]:
    """Return the axis range for these values, widened for a constant to hide rounding noise."""
    if high - low <= max(1e-9 * max(abs(low), abs(high)), 1e-300):
        return low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    return low, high


def ticks_over(low: float, high: float, most: int) -> list[float]:
    """Return ticks that cover `low` to `high`, spaced by 1, 2 or 5 times a power of ten."""
    least = (high - low) / most
    power = 10.0 ** math.floor(math.log10(least))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= least * (1 - 1e-9))
    first, last = math.floor(low / step + 1e-6), math.ceil(high / step - 1e-6)
    return [index * step for index in range(first, last + 1)]


def tick_labels(ticks: list[float]) -> list[str]:
    """Return the ticks' labels, with just the digits that tell them apart."""
    largest = max(abs(ticks[0]), abs(ticks[-1]))
    last_place = math.floor(math.log10(ticks[1] - ticks[0]) + 1e-3)
    if 1e-3 <= largest < 1e7:
        labels = [f"{tick:.{max(0, -last_place)}f}" for tick in ticks]
    else:
        digits = math.floor(math.log10(largest) + 1e-9) - last_place
        labels = [f"{tick:.{digits}e}" if tick else "0" for tick in ticks]
    return [label.replace("-", "\u2212") for label in labels]
