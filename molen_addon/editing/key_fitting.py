"""Fits a `motion = "keys"` table to an animation that was sampled on every frame.

Slopes come from finite differences. Keys are then dropped as long as cubic Hermite interpolation
stays within a tolerance of the samples.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from ..export.keyframes import Keyframes
from ..geometry.arrays import Array
from ..model.values import Number, Position, Rate

_TOLERANCE = 2e-5  # of the range of the values
_FLOAT32 = 4e-7  # of their size: what is only the rounding of Blender's numbers


def keys_table(samples: Array, fps: float, beside: float, kept: Iterable[int]) -> dict[str, Any]:
    """Return the table: a driver's for one channel (k = 1), or a target's for three.

    `samples` is (3, k, frames): taken `beside` frames before each frame, on it, and as far after.
    The frames in `kept` always get a key.
    """
    values, size = samples[1], float(np.abs(samples[1]).max())
    tolerance = _TOLERANCE * float(np.ptp(values, axis=1).max()) + _FLOAT32 * size
    steps = np.abs(np.diff(values)).max(axis=0, initial=0.0)
    count = int(np.flatnonzero(steps > 0).max(initial=-1)) + 2  # it holds from there on
    times = np.arange(count) / fps
    before, values, after = samples[..., :count]
    speeds = _slopes(before, values, after, beside / fps, 1 / fps)
    chosen = Keyframes(times, values, speeds, "cubic").thinned(tolerance, kept)

    def written(rows: Array) -> list[Any]:
        digits = 7 - int(np.ceil(np.log10(np.abs(rows).max() or 1.0)))
        columns = np.round(rows[:, chosen], digits).T.tolist()
        return [Position().write(c) if len(c) == 3 else Number().write(c[0]) for c in columns]

    rate = Fraction(fps).limit_denominator(1001)
    names = ("values", "speeds") if len(values) == 1 else ("positions", "velocities")
    table = {"motion": "keys", "times": [Rate().write(k / rate) for k in chosen.tolist()]}
    return table | {names[0]: written(values), names[1]: written(speeds)}


def _slopes(before: Array, on: Array, after: Array, step: float, frame: float) -> Array:
    """Estimate slopes from values a `step` either side of each frame.

    At a corner or a jump the slope is the gentler side's, or 0 if the sides disagree in sign.
    """
    left, right = (on - before) / step, (after - on) / step
    gentler = np.where(np.abs(left) < np.abs(right), left, right) * (left * right > 0)
    found = np.where(np.abs(left - right) <= np.abs(gentler), (left + right) / 2, gentler)
    if on.shape[1] > 1:  # an end has one side; but a jump just beside it is no speed
        for end, side, chord in (
            (0, right, on[:, 1] - on[:, 0]),
            (-1, left, on[:, -1] - on[:, -2]),
        ):
            # Two chords from the end, a short and a long, point to the tangent.
            tangent = (side[:, end] * frame - chord * step / frame) / (frame - step)
            found[:, end] = tangent * (np.abs(tangent) * frame <= 3 * np.abs(chord))
    return np.asarray(found)
