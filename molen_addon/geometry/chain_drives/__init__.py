"""What has a pitch, and runs round toothed wheels. `STRANDS` has a class for each kind of size."""

from __future__ import annotations

from typing import Any

from ...model.parts.chain_sizes import SIZES, BeltSize, ChainSize
from .base import ChainDrive
from .chain import RollerChain
from .timing import TimingBelt

STRANDS: dict[type, type[ChainDrive[Any]]] = {ChainSize: RollerChain, BeltSize: TimingBelt}


def strand_of(name: str, metres: float, width: float | None = None) -> ChainDrive[Any]:
    """The chain or belt of a standard size, in a unit of so many `metres`."""
    return STRANDS[type(SIZES[name])](name, SIZES[name], 0.001 / metres, width)
