"""What every motion of a target provides. Lengths are in the file's units."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ....geometry.arrays import Array, vector
from ....model.design import TARGETS
from ....model.keys import Entry, key
from ....model.values import Number
from .curve import Legs, TargetCurve
from .response import Response

__all__ = ["Target", "TargetContext", "TargetCurve"]


@dataclass(frozen=True, eq=False)
class TargetContext:
    """What a motion may know of the joint that it leads."""

    name: str
    start: Array  # where it is in the assembled pose
    units: str | None  # the file's, if known
    doubts: list[str] = field(default_factory=list)  # a motion adds its warnings here


@dataclass(frozen=True)
class Target(Entry, ABC):
    """An entry of [targets]. A subclass that names its `motion` is registered under it."""

    response: float | None = key(
        Number("s", positive=True), "It glides after its path, and takes about this long to arrive."
    )
    damping_ratio: float | None = key(
        Number(least=0.01, most=100), "Of the glide: below 1 it overshoots. Default: 1.", first=1
    )

    def __init_subclass__(cls, motion: str | None = None, **others: Any) -> None:
        super().__init_subclass__(**others)
        if motion is not None:
            TARGETS.classes[motion] = cls

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.damping_ratio is not None and self.response is None:
            yield "damping_ratio", "this shapes a glide; give its `response` too, in seconds"

    @abstractmethod
    def path(self, setting: TargetContext) -> Legs:
        """Where the motion leads, before any glide."""

    def curve(self, name: str, start: Array, units: str | None = None) -> TargetCurve:
        """Return the target's curve for joint `name`, which is at `start` when assembled."""
        start = vector(start)
        path = self.path(setting := TargetContext(name, start, units))
        curve: TargetCurve = path
        if self.response is not None:
            curve = Response(path, start, self.response, self.damping_ratio or 1.0)
        curve.doubts = setting.doubts
        return curve
