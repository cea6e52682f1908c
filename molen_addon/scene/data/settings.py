"""A build's inputs other than the declaration, as plain data that a worker process can be sent."""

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
    """The frame timing, back end, mesh detail, and chamfer width as a multiple of the usual."""

    timing: Timing
    backend: str | None = None
    detail: str = "normal"
    bevel: float = 1.0


def settings_of(scene: bpy.types.Scene, options: Mapping[str, Any]) -> Settings:
    """Gather the settings from a scene, a mechanism's options and the preferences."""
    bevel = options.get("bevel")
    sound = isinstance(bevel, int | float) and 0 <= bevel <= MOST_BEVEL
    return Settings(
        timing_of(scene, options),
        preferences.backend(),
        preferences.detail(),
        float(cast(float, bevel)) if sound else Settings.bevel,
    )
