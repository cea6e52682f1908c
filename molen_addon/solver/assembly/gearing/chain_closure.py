"""Closes a chain or a timing belt with a whole number of links or teeth.

The loop's length must be count * pitch. What that leaves over the taut length hangs as slack. The
wheels are then turned so that their teeth are in step with the loop.
"""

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
    """Closes one chain or timing belt, in the plane whose axes are the columns of `frame`.

    `laid` fills `facts` and `warnings`.
    """

    def __init__(
        self,
        name: str,
        belt: Belt,
        drive: ChainDrive[Any],
        wheels: Sequence[Wheel],
        rims: Sequence[Rim],
        frame: Array,
    ) -> None:
        self.name, self.belt, self.drive = name, belt, drive
        self.wheels, self.rims, self.frame = wheels, rims, frame
        self.facts: dict[str, object] = {}
        self.warnings: list[str] = []

    def refuse(self, text: str, key: str = "") -> MechanismError:
        path = f"belts.{self.name}.{key}".rstrip(".")
        return MechanismError(f"{path}: {text}", (self.name, *self.belt.around))

    def fit(self, count: int) -> dict[str, Any] | None:
        """Find where the last pulley would pull a loop of this count taut, or return None.

        The pulley is moved along the straight line from the one before it.
        """
        start, line = self.rims[-2].center, self.rims[-1].center - self.rims[-2].center
        along, length = line / abs(line), count * self.drive.pitch
        distance = fitting_distance(self.rims, len(self.rims) - 1, start, along, length, abs(line))
        if distance is None:
            return None
        shift = along * distance - line
        center = self.wheels[-1].center + self.frame[:, :2] @ vector([shift.real, shift.imag])
        return {"count": count, "center_distance": distance, "center": (center + 0.0).tolist()}

    def advice(self, *counts: int) -> str:
        """Word where to move the last pulley, for the first of these counts that can fit."""
        last, before = self.wheels[-1].name, self.wheels[-2].name
        if (fit := next(filter(None, map(self.fit, counts)), None)) is None:
            return "move a pulley"
        return (
            f"{fit['count']} {self.drive.counted} fit with {last!r} {fit['center_distance']:.6g}"
            f" from {before!r}, at {point_text(vector(fit['center']))}"
        )

    def laid(self, wraps: Wraps, down: complex) -> Laid:
        """Choose the count and return the loop with its slack. Raises if the count does not fit.

        `wraps` is the taut loop, and `down` the direction in which slack hangs.
        """
        drive, needed = self.drive, travel_round(wraps)
        word, pitch = drive.counted, drive.pitch
        if len(wraps) > len(self.rims):
            twice = [wrap.pulley for wrap in wraps]
            pulley = self.wheels[max(twice, key=twice.count) or 0].name
            raise self.refuse(f"both its runs touch {pulley!r}; move that to one side")
        least = max(counts_beside(drive, needed - TIGHT * pitch))
        if least > MOST_TEETH:
            text = f"it would take {least} {word}, and {MOST_TEETH} is the most"
            raise self.refuse(f"{text}; check `units`, or give a larger `size`")
        count, near = self.belt.count or least, counts_beside(drive, needed)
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
            if share > drive.sag:
                self.warnings.append(
                    f"belts.{self.name}: with {count} {word} it is {slack:.3g} too long, and a span"
                    f" sags by {sag:.3g}; {mend}"
                )
        self.facts = {
            "size": drive.name,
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
        inner, outer = drive.depths
        fine = tuple(replace(wrap, tolerance=2 * TOLERANCE * pitch) for wrap in wraps)
        return Laid(fine, drive.width, inner + outer, (outer - inner) / 2, drive=drive, count=count)

    def _slackened(self, wraps: Wraps, length: float, down: complex) -> Wraps | None:
        """Lengthen the loop. A chain sags in one long, low span if it can; else all spans bow."""

        def weight(index: int) -> float:
            start, end = spans_of(wraps)[index]
            return 1.5 * abs(end - start) + (-1j * (end - start) * down.conjugate()).real

        spans = range(len(wraps))
        hung = self.drive.jointed and slackened(wraps, length, [max(spans, key=weight)])
        return hung or slackened(wraps, length, spans)

    def phased(self, laid: Laid) -> tuple[Laid, list[Wheel]]:
        """Bring the loop and its wheels into step. Return it, and the wheels that were turned.

        A roller or a tooth of the loop is seated in a gap of the first toothed wheel, and the other
        wheels are turned to match.
        """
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
                seat = travel % self.drive.pitch
            else:
                angle = math.remainder((seat - travel) / pace, step)
                turned.append(wheel.turned(angle if own[2, 2] > 0 else -angle))
        return replace(laid, seat=seat or 0.0), turned
