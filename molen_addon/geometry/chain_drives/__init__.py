"""Roller chains and timing belts, and the toothed wheels that they run on.

A standard size's name goes in to `chain_drive_of`. The `ChainDrive` that comes out gives the
wheels' forms and the links or teeth. Start with `base`; `chain` and `timing` are the two kinds.
"""

from __future__ import annotations

from typing import Any

from ...model.parts.chain_sizes import SIZES, BeltSize, ChainSize
from .base import ChainDrive
from .chain import RollerChain
from .timing import TimingBelt

CHAIN_DRIVES: dict[type, type[ChainDrive[Any]]] = {ChainSize: RollerChain, BeltSize: TimingBelt}


def chain_drive_of(name: str, metres: float, width: float | None = None) -> ChainDrive[Any]:
    """Return the chain or belt of a standard size. `metres` is the length of the file's unit."""
    return CHAIN_DRIVES[type(SIZES[name])](name, SIZES[name], 0.001 / metres, width)
