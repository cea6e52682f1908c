"""Where a mechanism is seen from.

A view is a rotation whose rows are the picture's axes: to the right, down, and away from the eye.
"""

from __future__ import annotations

import math

import numpy as np

from ...geometry.arrays import Array, basis, cross, parallel, vector
from ...model.errors import InputError, listing

VIEWS = {
    "top": (0.0, 90.0),
    "front": (0.0, 0.0),
    "side": (90.0, 0.0),
    "iso": (45.0, math.degrees(math.atan(0.5**0.5))),
}

# The rotation that makes each kind of design Z-up, as in Blender.
_UPRIGHT = {"z": np.eye(3), "y": vector([[1, 0, 0], [0, 0, -1], [0, 1, 0]])}
THREE_QUARTERS = [(azimuth, 22.0) for azimuth in (35, -35, 55, -55, 125, -125, 145, -145)]


def parse_view(text: str) -> tuple[float, float]:
    """The azimuth and the elevation, in degrees, of a view's name or of "AZIMUTH,ELEVATION"."""
    words = str(text).strip().casefold()
    if words in VIEWS:
        return VIEWS[words]
    try:
        azimuth, elevation = map(float, words.split(","))
    except ValueError:
        raise InputError(
            f"view: {text!r} is not a view; choose from {listing(VIEWS, 'or')},"
            " or give AZIMUTH,ELEVATION in degrees, as in 30,20"
        ) from None
    if not (math.isfinite(azimuth) and -90 <= elevation <= 90):
        raise InputError(
            f"view: {text!r} is out of range; give a finite azimuth and an elevation from -90 to 90"
        )
    return azimuth, elevation


def view_from(azimuth: float, elevation: float, up: str) -> Array:
    """Return a view. Azimuth runs from the front toward +X, and elevation from level upward."""
    a, e = math.radians(azimuth), math.radians(elevation)
    right = vector([math.cos(a), math.sin(a), 0])
    away = -vector([math.sin(a) * math.cos(e), -math.cos(a) * math.cos(e), math.sin(e)])
    return np.asarray(np.array([right, cross(away, right), away]) @ _UPRIGHT[up])


def face_on(normal: Array, up: str) -> Array:
    """Return the view square to a plane, from the side that faces the front, right or top."""
    away = normal if normal @ view_from(*THREE_QUARTERS[0], up)[2] > 0 else -normal
    upward = _UPRIGHT[up][2]
    if parallel(away, upward):
        return view_from(*VIEWS["top"], up)
    down = basis(away, -upward)[:, 0]
    return np.array([cross(down, away), down, away])
