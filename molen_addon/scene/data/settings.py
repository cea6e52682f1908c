"""All that a build reads beside the declaration, as plain data for a worker process."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

import bpy

from . import preferences
from .timing import Timing, timing_of

MOST_BEVEL = 4


@dataclass(frozen=True)
class Settings:
    timing: Timing
    backend: str | None = None
    detail: str = "normal"
    bevel: float = 1.0


def settings_of(scene: bpy.types.Scene, options: Mapping[str, Any]) -> Settings:
    bevel = options.get("bevel")
    sound = isinstance(bevel, int | float) and 0 <= bevel <= MOST_BEVEL
    return Settings(
        timing_of(scene, options),
        preferences.backend(),
        preferences.detail(),
        float(cast(float, bevel)) if sound else Settings.bevel,
    )
