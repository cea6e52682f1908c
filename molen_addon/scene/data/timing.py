"""Converting between a mechanism's time in seconds and a scene's frames."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from ...geometry.arrays import Array
from ...model.errors import TimedText

LAST_FRAME = 1_048_574  # Blender's own limit, either side of zero

_Moment = TypeVar("_Moment", float, Array)


@dataclass(frozen=True)
class Timing:
    """The mapping frame = start + seconds * fps, and the frames that a bake must cover."""

    fps: float
    start: int = 1  # the frame of time 0
    waits: bool = False  # still before `start`; else a periodic motion is already running
    frames: int = 0  # how many frames from `start` a periodic motion must stay exact for
    loop: int = 0  # the frames of a seamless loop, which a flat belt's marks keep step with

    @classmethod
    def of(cls, given: Timing | float) -> Timing:
        """Return a `Timing` unchanged, or make one from a frame rate."""
        return given if isinstance(given, Timing) else cls(given)

    def time_at(self, frame: _Moment) -> _Moment:
        return (frame - self.start) / self.fps

    def frame_at(self, seconds: _Moment) -> _Moment:
        return self.start + seconds * self.fps

    def in_frames(self, message: str) -> str:
        """Return the message with each time in it replaced by the nearest frame."""
        if not isinstance(message, TimedText):
            return message
        return message.reworded(lambda seconds: f"frame {round(self.frame_at(seconds))}")

    def serves(self, wanted: Timing) -> bool:
        """Whether keys that were baked for this timing are also valid for `wanted`."""
        return self.frames >= wanted.frames and replace(self, frames=wanted.frames) == wanted

    def as_data(self) -> dict[str, Any]:
        return asdict(self)


def timing_of(scene: Any, options: Mapping[str, Any]) -> Timing:
    """Return the timing for a scene and a mechanism's options, ignoring invalid frame numbers."""
    start = _whole(options.get("start_frame"), 1)
    shown = max(scene.frame_end + 1 - start, 1)
    return Timing(
        scene.render.fps / scene.render.fps_base,
        start,
        start > 1 and bool(options.get("wait", True)),
        # With room to spare, so that dragging the end frame seldom calls for new keys.
        2 ** max(8, math.ceil(math.log2(shown))),
        max(0, _whole(options.get("loop_frames"), 0)),
    )


def _whole(value: object, default: int) -> int:
    return value if isinstance(value, int) and abs(value) <= LAST_FRAME else default
