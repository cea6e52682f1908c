"""Closes a chain or a timing belt with a whole count, and turns its wheels into step with it."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ....geometry.arrays import Array, vector
from ....geometry.belt_path import Rim, Wraps, slackened, travel_round
from ....geometry.belts import spans_of
from ....geometry.chain_drives.base import TOLERANCE, ChainDrive, Cogwheel, Laid
from ....model.errors import MechanismError
from ....model.parts.wheels import MOST_TEETH, Belt
from ...multibody.placed_wheels import Wheel
from .counts import counts_beside, fitting_distance
from .meshes import point_text

# In pitches: how much too short a loop may be, since typed positions are rounded; and how little
# slack does not show.
TIGHT, SNUG = 0.05, 0.002


class ChainClosure:
    """One loop, in the plane whose X, Y and Z are the columns of `frame`."""

    def __init__(
        self,
        name: str,
        belt: Belt,
        strand: ChainDrive[Any],
        wheels: Sequence[Wheel],
        rims: Sequence[Rim],
        frame: Array,
    ) -> None:
        self.name, self.belt, self.strand = name, belt, strand
        self.wheels, self.rims, self.frame = wheels, rims, frame
        self.facts: dict[str, object] = {}
        self.warnings: list[str] = []

    def refuse(self, text: str, key: str = "") -> MechanismError:
        path = f"belts.{self.name}.{key}".rstrip(".")
        return MechanismError(f"{path}: {text}", (self.name, *self.belt.around))

    def fit(self, count: int) -> dict[str, Any] | None:
        """Where the last pulley would pull that count taut, moved straight from the one before."""
        start, line = self.rims[-2].center, self.rims[-1].center - self.rims[-2].center
        along, length = line / abs(line), count * self.strand.pitch
        distance = fitting_distance(self.rims, len(self.rims) - 1, start, along, length, abs(line))
        if distance is None:
            return None
        shift = along * distance - line
        center = self.wheels[-1].center + self.frame[:, :2] @ vector([shift.real, shift.imag])
        return {"count": count, "center_distance": distance, "center": (center + 0.0).tolist()}

    def advice(self, *counts: int) -> str:
        last, before = self.wheels[-1].name, self.wheels[-2].name
        if (fit := next(filter(None, map(self.fit, counts)), None)) is None:
            return "move a pulley"
        return (
            f"{fit['count']} {self.strand.counted} fit with {last!r} {fit['center_distance']:.6g}"
            f" from {before!r}, at {point_text(vector(fit['center']))}"
        )

    def laid(self, wraps: Wraps, down: complex) -> Laid:
        """`wraps` is the taut loop, and `down` the way that slack hangs."""
        strand, needed = self.strand, travel_round(wraps)
        word, pitch = strand.counted, strand.pitch
        if len(wraps) > len(self.rims):
            twice = [wrap.pulley for wrap in wraps]
            pulley = self.wheels[max(twice, key=twice.count) or 0].name
            raise self.refuse(f"both its runs touch {pulley!r}; move that to one side")
        least = max(counts_beside(strand, needed - TIGHT * pitch))
        if least > MOST_TEETH:
            text = f"it would take {least} {word}, and {MOST_TEETH} is the most"
            raise self.refuse(f"{text}; check `units`, or give a larger `size`")
        count, near = self.belt.count or least, counts_beside(strand, needed)
        if count < least:
            text = f"{count} are too few; give {least}, or else {self.advice(count, *near)}"
            raise self.refuse(text, word)
        slack, sag = count * pitch - needed, 0.0
        if slack > SNUG * pitch:
            mend = self.advice(count) if self.belt.count else self.advice(*near)
            if (bowed := self._slackened(wraps, count * pitch, down)) is None:
                text = f"with {count} {word} it would come off its pulleys; {mend}"
                raise self.refuse(text, word * bool(self.belt.count))
            wraps = bowed
            # Of an arc that turns by t: its height, and that over its chord.
            sag, share = max(
                (wrap.radius * (1 - math.cos(wrap.turn / 2)), math.tan(wrap.turn / 4) / 2)
                for wrap in wraps
                if wrap.pulley is None
            )
            if share > strand.sag:
                self.warnings.append(
                    f"belts.{self.name}: with {count} {word} it is {slack:.3g} too long, and a span"
                    f" sags by {sag:.3g}; {mend}"
                )
        self.facts = {
            "size": strand.name,
            "pitch": pitch,
            "count": count,
            "counted": word,
            "slack": slack,
            "sag": sag,
            "between": [wheel.name for wheel in self.wheels[-2:]],
            "center_distance": abs(self.rims[-1].center - self.rims[-2].center),
            "fits": [fit for fit in map(self.fit, near) if fit],
            "engaged": {
                self.wheels[wrap.pulley].name: wrap.travel / pitch
                for wrap in sorted(wraps, key=lambda wrap: wrap.pulley or 0)
                if wrap.pulley is not None
            },
        }
        inner, outer = strand.depths
        fine = tuple(replace(wrap, tolerance=2 * TOLERANCE * pitch) for wrap in wraps)
        return Laid(
            fine, strand.width, inner + outer, (outer - inner) / 2, strand=strand, count=count
        )

    def _slackened(self, wraps: Wraps, length: float, down: complex) -> Wraps | None:
        """A chain hangs in one long, low span if it can. Else all spans bow alike."""

        def weight(index: int) -> float:
            start, end = spans_of(wraps)[index]
            return 1.5 * abs(end - start) + (-1j * (end - start) * down.conjugate()).real

        spans = range(len(wraps))
        hung = self.strand.jointed and slackened(wraps, length, [max(spans, key=weight)])
        return hung or slackened(wraps, length, spans)

    def phased(self, laid: Laid) -> tuple[Laid, list[Wheel]]:
        """The loop with a seat in a gap of its first toothed wheel, and the others turned to it."""
        seat, turned = None, []
        stretches = zip(laid.wraps, laid.stretches(), strict=True)
        starts = {wrap.pulley: (wrap, start) for wrap, (start, _) in stretches}
        for index, wheel in enumerate(self.wheels):
            if not isinstance(wheel.form, Cogwheel):
                continue
            (wrap, start), step = starts[index], math.tau / wheel.form.teeth
            own = self.frame.T @ wheel.rotation
            gap = cmath.phase(complex(own[0, 0], own[1, 0])) + step / 2
            pace = math.copysign(wheel.form.pace, self.rims[index].radius)
            travel = start + pace * (gap - wrap.start)  # at which the loop passes that gap
            if seat is None:
                seat = travel % self.strand.pitch
            else:
                angle = math.remainder((seat - travel) / pace, step)
                turned.append(wheel.turned(angle if own[2, 2] > 0 else -angle))
        return replace(laid, seat=seat or 0.0), turned
