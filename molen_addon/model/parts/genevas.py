"""Geneva drives, as declared: a crank with its pin and locking disc, and a slotted wheel."""

from __future__ import annotations

from dataclasses import dataclass

from ..keys import REQUIRED, Variants, key
from ..values import ANGLE, LENGTH, Name, Number, Whole
from .wheels import Mounted

MOST_SLOTS = 100


@dataclass(frozen=True)
class GenevaCrank(Mounted):
    """An entry of [genevas] with `kind = "crank"`: the driving pin and its locking disc."""

    phase: float = key(
        ANGLE, "Where its pin is assembled: from the line to its first wheel's centre.", 180.0
    )
    pin_radius: float | None = key(LENGTH, "Of the pin that runs in the slots. Default: to scale.")


@dataclass(frozen=True)
class GenevaWheel(Mounted):
    """An entry of [genevas]: the slotted wheel that a crank steps."""

    slots: int = key(Whole(least=3, most=MOST_SLOTS), "How many steps make its turn.", REQUIRED)
    crank: str = key(Name(("genevas",)), 'What steps it: an entry with `kind = "crank"`.', REQUIRED)
    distance: float | None = key(
        LENGTH, "From its crank's axle. Default: as placed, else 10 mm a slot and 60 mm at least."
    )
    clearance: float | None = key(
        Number("length", least=0),
        "Beside the pin, and round the locking disc. Default: a fiftieth of the pin's radius.",
    )

    def partners(self, metres: float) -> dict[str, float]:
        return {self.crank: self.distance or max(self.slots, 6) * 0.01 / metres}


GENEVAS = Variants("kind", default="wheel")
GENEVAS.classes.update(wheel=GenevaWheel, crank=GenevaCrank)
