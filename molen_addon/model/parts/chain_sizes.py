"""The standard sizes of roller chains and timing belts, in mm. docs/chains.md has the sources."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..errors import listing
from ..values import BadValueError, Choice, Text


class ChainSize(NamedTuple):
    """The dimensions of a roller chain, in mm."""

    pitch: float
    roller: float  # a diameter; of the bush, on a chain without rollers
    inner: float  # between the inner plates
    overall: float  # over the pins
    height: float  # of the inner plates


class BeltSize(NamedTuple):
    """The dimensions of a timing belt, in mm."""

    pitch: float
    height: float  # over back and teeth
    tooth: float  # the height of a tooth
    cord: float  # from the land between the teeth to the pitch line
    width: float  # the usual one
    shape: str


def _inches(*sizes: float) -> ChainSize:
    return ChainSize(*(round(25.4 * size, 4) for size in sizes))


SIZES: dict[str, ChainSize | BeltSize] = {
    "bicycle": ChainSize(12.7, 7.75, 3.30, 10.2, 9.7),
    "bicycle-narrow": ChainSize(12.7, 7.75, 2.38, 8.2, 9.7),
    "ANSI-25": _inches(0.25, 0.130, 0.125, 0.306, 0.228),
    "ANSI-35": _inches(0.375, 0.200, 0.188, 0.456, 0.356),
    "ANSI-40": _inches(0.5, 0.312, 0.312, 0.642, 0.475),
    "ANSI-41": _inches(0.5, 0.306, 0.250, 0.522, 0.390),
    "ANSI-50": _inches(0.625, 0.400, 0.375, 0.794, 0.594),
    "ANSI-60": _inches(0.75, 0.469, 0.500, 0.994, 0.712),
    "ANSI-80": _inches(1.0, 0.625, 0.625, 1.290, 0.950),
    "ANSI-100": _inches(1.25, 0.750, 0.750, 1.578, 1.188),
    "ANSI-120": _inches(1.5, 0.875, 1.000, 1.966, 1.425),
    "04B": ChainSize(6.0, 4.00, 2.80, 7.4, 5.0),
    "05B": ChainSize(8.0, 5.00, 3.00, 8.6, 6.25),
    "06B": ChainSize(9.525, 6.35, 5.72, 13.5, 7.9),
    "08B": ChainSize(12.7, 8.51, 7.75, 17.0, 11.81),
    "10B": ChainSize(15.875, 10.16, 9.65, 19.6, 14.73),
    "12B": ChainSize(19.05, 12.07, 11.68, 22.7, 16.13),
    "16B": ChainSize(25.4, 15.88, 17.02, 36.1, 21.08),
    "20B": ChainSize(31.75, 19.05, 19.56, 43.2, 26.42),
    "24B": ChainSize(38.1, 25.40, 25.40, 53.4, 33.40),
    "GT2": BeltSize(2.0, 1.52, 0.76, 0.254, 6.0, "GT"),
    "GT2-3M": BeltSize(3.0, 2.41, 1.14, 0.381, 9.0, "GT"),
    "GT2-5M": BeltSize(5.0, 3.81, 1.93, 0.5715, 15.0, "GT"),
    "HTD-3M": BeltSize(3.0, 2.4, 1.21, 0.381, 9.0, "HTD"),
    "HTD-5M": BeltSize(5.0, 3.8, 2.08, 0.5715, 15.0, "HTD"),
    "HTD-8M": BeltSize(8.0, 6.0, 3.38, 0.686, 20.0, "HTD"),
    "HTD-14M": BeltSize(14.0, 10.0, 6.02, 1.397, 40.0, "HTD"),
}
_ALIASES = {"081": "bicycle", "082": "bicycle-narrow", "2GT": "GT2", "GT2-2M": "GT2"}


def _bare(name: str) -> str:
    """Normalize a size's name, so that "#40", "ANSI 40-1" and 40 are one size."""
    return re.sub(r"^ansi|-1$|[-#_\s]", "", name.strip().lower())


_NAMES = {_bare(name): _ALIASES.get(name, name) for name in (*SIZES, *_ALIASES)}


class PitchSize(Choice):
    """The name of a standard chain or timing belt, in any usual spelling."""

    def __init__(self) -> None:
        super().__init__(tuple(SIZES))

    def read(self, raw: object) -> str:
        word = str(raw) if type(raw) is int and 0 < raw < 1000 else Text().read(raw)
        if (name := _NAMES.get(_bare(word))) is None:
            choices = listing(SIZES, "or", most=len(SIZES))
            raise BadValueError(f"{word[:40]!r} is not a known size; choose from {choices}")
        return name
