"""Base classes of drivers' motions: the declared `Motion`, and its `Law` in time.

Values are as the user sees them: degrees or lengths.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....geometry.arrays import Array
from ....model.design import DRIVERS
from ....model.keys import Entry, key
from ....model.values import Number, Point
from ...assembly.assembly import Assembly
from ...planning.compiled_model import CompiledModel
from ..time_function import TimeFunction

Jet = tuple[Array, Array | float, Array | float]  # values, rates and accelerations


@dataclass(frozen=True, eq=False)
class DriverContext:
    """What a motion may know of the thing that it drives."""

    name: str
    x0: float  # its value in the assembled pose, or `start`
    slides: bool
    model: CompiledModel
    # Its range from x0, the other drivers held: each end's value (maybe infinite), and if a jam.
    reach: Callable[[], tuple[tuple[float, bool], tuple[float, bool]]]

    @property
    def assembly(self) -> Assembly:
        return self.model.assembly


class Law(TimeFunction):
    """A value as a function of time. It must also answer for times a little before 0."""

    stride: float = np.inf  # seconds; a step this long cannot jump over any feature

    def stride_at(self, time: float) -> float:
        """Return the stride for a step forward from this time. It is longer where the law rests."""
        return self.stride

    @abstractmethod
    def sample(self, times: Array) -> Jet:
        """Return new arrays of values, rates and accelerations; at a corner, the later side's."""

    @abstractmethod
    def turning_times(self, duration: float) -> Array:
        """Return the rising times at which it reverses. Any that set no extreme may be omitted."""


@dataclass(frozen=True)
class Motion(Entry, ABC):
    """An entry of [drivers]. A subclass that names its `motion` is registered under it."""

    start: float | None = key(Number(), "Where the mechanism is moved to before time 0.")

    def __init_subclass__(cls, motion: str | None = None, **others: Any) -> None:
        super().__init_subclass__(**others)
        if motion is not None:
            DRIVERS.classes[motion] = cls

    @property
    def implied_gravity(self) -> Point | None:
        """The gravity that this motion assumes, which also acts on masses if [run] gives none."""
        return None

    @abstractmethod
    def law(self, setting: DriverContext) -> Law: ...
