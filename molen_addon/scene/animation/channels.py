"""Choosing keyframes that make Blender's F-curves follow a `Signal`, in spite of their float32.

`channel_keys_of` is the entry point. `export.keyframes` picks the times; between them, a curve is
the cubic through four evenly spaced samples, written as a Bezier segment.

Three things keep a run of any length as accurate as its first second. A cycle lasts a whole number
of frames, so that repeating it never drifts. An angle drops whole turns before it grows large
enough to lose digits. And keys lie on frames that float32 holds exactly.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ...export.keyframes import Curve, Keyframes, TooManyKeys, choose_keys
from ...geometry.arrays import Array, vector
from ...solver.trajectory.poses import Signal
from ..data.timing import Timing

# What follows the last key. "advance" repeats, each cycle starting where the last one ended.
Ending = Literal["hold", "extend", "repeat", "advance"]

MOST_KEYS = 1_000_000
_MOST_KEYS_PAST_THE_RUN = 2_000
# Blender takes a time within 1e-4 frames of a key for the key's own. On this grid, a key is on
# a frame or clear of it.
_GRID = 2.0**-12
# An angle stays under _LAP + _STEP turns, or 201 rad, where float32 has steps of 0.0009 degrees.
_LAP = 24
_STEP = 8
# Blender holds a Bezier curve still between keys closer in value than float32's epsilon. Where a
# tolerance is under this, as in metres on a mechanism of 3 mm, the keys are joined by lines.
_FINEST_CURVE = 2.0**-23 / 8


@dataclass(frozen=True, eq=False)
class ChannelKeys:
    """The n keyframes of k channels that share their frames. With one key, they are constant."""

    frames: Array  # (n,)
    values: Array  # (k, n)
    # (2, k, n - 1): the values a third and two thirds of the way to the next key; None if linear
    thirds: Array | None = None
    jumps: NDArray[np.intp] | None = None  # the keys that hold until the next
    ending: Ending = "hold"
    waits: bool = False  # it holds before the first key, whatever follows the last

    @property
    def speed(self) -> float:
        """The greatest change per frame between neighbouring keys, leaving out jumps."""
        steps = np.linalg.norm(np.diff(self.values), axis=0) / np.diff(self.frames)
        return float(np.delete(steps, [] if self.jumps is None else self.jumps).max(initial=0))

    @cached_property
    def moves(self) -> NDArray[np.bool_]:
        """For each channel, whether it changes by more than a solver's rounding."""
        inner = () if self.thirds is None else self.thirds
        spread = np.ptp(np.hstack([self.values, *inner]), axis=1)
        return np.asarray(spread > 1e-9 * np.abs(self.values).max())

    def handles(self) -> tuple[Array, Array]:
        """The left and the right Bezier handle of each key, each (k, n, 2) as frame and value."""
        assert self.thirds is not None
        keys = np.stack(np.broadcast_arrays(self.frames, self.values), axis=-1)
        third = np.diff(self.frames) / 3
        # The cubic through four evenly spaced values y0 ... y3 leaves y0 with a slope of
        # (-11 y0 + 18 y1 - 9 y2 + 2 y3) / 6 a step. Unlike a rate, this is right beside a corner.
        y0, (y1, y2), y3 = self.values[:, :-1], self.thirds, self.values[:, 1:]
        leaving = (18 * (y1 - y0) - 9 * (y2 - y0) + 2 * (y3 - y0)) / (6 * third)
        arriving = (18 * (y3 - y2) - 9 * (y3 - y1) + 2 * (y3 - y0)) / (6 * third)

        def handles(reach: Array, slope: Array) -> Array:
            reach = (self.frames + reach).astype(np.float32) - self.frames
            return np.asarray(keys + np.stack(np.broadcast_arrays(reach, reach * slope), axis=-1))

        return (
            handles(-np.append(third[0], third), np.hstack([leaving[:, :1], arriving])),
            handles(np.append(third, third[-1]), np.hstack([leaving, arriving[:, -1:]])),
        )


def mapped(signal: Signal, matrix: Array, offset: float = 0.0) -> Signal:
    """Return the signal `matrix @ signal + offset`."""

    def sample(times: Array) -> tuple[Array, Array]:
        values, rates = signal.sample(times)
        return matrix @ values + offset, matrix @ rates

    return replace(signal, sample=sample)


def channel_keys_of(
    signal: Signal,
    duration: float,
    timing: Timing | float,
    tolerance: float,
    whole: float | None = None,
    endless: bool = True,
) -> ChannelKeys:
    """Return keys within `tolerance` of the signal for `duration`, and for ever if it repeats.

    `whole` is a change of value that cannot be seen: a full turn, or a belt's length. If `endless`
    is false, even a steady rotation stops at the end of the run. Raises TooManyKeys past MOST_KEYS.
    """
    timing = Timing.of(timing)
    chosen = _choose(signal, duration, timing, tolerance, whole, endless)
    if timing.waits and chosen.ending == "extend":  # a line runs on at both ends, so begin level
        frames, values = np.append(timing.start - 1, chosen.frames), chosen.values[:, [0, 0, 1]]
        return ChannelKeys(frames, values, ending="extend")
    return replace(chosen, waits=timing.waits)


def _choose(
    signal: Signal,
    duration: float,
    timing: Timing,
    tolerance: float,
    whole: float | None,
    endless: bool,
) -> ChannelKeys:
    fps = timing.fps
    if signal.still or signal.steady:
        start, rate = signal.sample(np.zeros(1))
        if signal.still or not rate.any():
            return ChannelKeys(np.array([float(timing.start)]), start)
        speed = float(np.abs(rate).max())
        signal = replace(signal, sample=lambda times: (start + rate * times, rate + 0 * times))
        if whole is None or not endless:
            return _keyed(signal, np.array([0, duration]), "linear", timing, whole)
        if speed * duration <= _LAP * whole:
            end = max(1, math.ceil(duration * fps)) / fps
            return replace(
                _keyed(signal, np.array([0, end]), "linear", timing, whole), ending="extend"
            )
        period = whole / speed
        count = _periods_in_cycle(period, duration, fps, tolerance / speed)
        chosen = _keyed(signal, np.array([0, count * period]), "linear", timing, whole)
        return replace(chosen, ending="repeat")
    if signal.period is not None:
        # A period that is far longer than the run is not worth its keys.
        with suppress(TooManyKeys):
            return _cycle(signal, signal.period, duration, timing, tolerance, whole)
    keys = _keys(signal, duration, tolerance, MOST_KEYS)
    return _keyed(signal, keys.times, keys.curve, timing, whole)


def _keys(signal: Signal, span: float, tolerance: float, most: int) -> Keyframes:
    curve: Curve = "linear" if tolerance < _FINEST_CURVE else "cubic"
    marks = signal.marks(span)
    return choose_keys(signal.sample, 0, span, tolerance, curve, most, fast=True, marks=marks)


def _cycle(
    signal: Signal,
    period: float,
    duration: float,
    timing: Timing,
    tolerance: float,
    whole: float | None,
) -> ChannelKeys:
    """Return the keys of a periodic signal, over whole periods, and set to repeat."""
    most = MOST_KEYS if period <= duration else _MOST_KEYS_PAST_THE_RUN
    keys = _keys(signal, period, tolerance, most)
    speed = float(np.abs(keys.rates).max())
    slack = tolerance / speed if speed else math.inf
    count = _periods_in_cycle(period, duration, timing.fps, slack)
    if count * len(keys.times) > MOST_KEYS:
        raise TooManyKeys
    times = np.append(np.add.outer(period * np.arange(count), keys.times[:-1]), count * period)
    gain = float(np.abs(keys.values[:, -1] - keys.values[:, 0]).max())
    advances = whole is not None and whole / 2 < gain <= _LAP * whole / max(1, duration / period)
    chosen = _keyed(signal, times, keys.curve, timing, whole)
    return replace(chosen, ending="advance" if advances and chosen.jumps is None else "repeat")


def _periods_in_cycle(period: float, duration: float, fps: float, slack: float) -> int:
    """Return the fewest periods that fill a whole number of frames.

    Repeating them may drift by at most `slack` seconds over the run. If no count does that, return
    enough periods to cover the run.
    """
    covering = max(1, math.ceil(duration / period - 1e-9))
    counts = np.arange(1, min(covering, MOST_KEYS) + 1)
    frames = counts * period * fps
    miss = np.abs(frames - np.rint(frames))
    fits = (miss < _GRID / 2) & (miss / frames * duration <= slack) & (frames > 0.5)
    return int(counts[fits.argmax()]) if fits.any() else covering


def _keyed(
    signal: Signal, times: Array, curve: Curve, timing: Timing, whole: float | None
) -> ChannelKeys:
    """Sample the signal into keys, as near to these times as Blender can put them."""

    def values_at(frames: Array) -> Array:
        # Rounding may carry the last key past the end of a motion that does not repeat.
        end = np.inf if signal.steady or signal.period is not None else times[-1]
        return signal.sample(np.minimum(timing.time_at(frames), end))[0]

    frames = _on_grid(timing.frame_at(times))
    if len(frames) == 1:
        return ChannelKeys(frames, values_at(frames))
    if _step_at(frames).max() > _GRID and len(frames) > frames[-1] - frames[0]:
        # So far out, a fast motion's keys may be too coarse for it. A key on each frame is exact.
        frames = np.union1d(frames, np.arange(timing.start, frames[-1]))
    shed, jumps = np.zeros(len(frames)), None
    if whole is not None:
        frames, shed = _laps(frames, values_at, whole)
        if len(changes := np.flatnonzero(np.diff(shed))):
            jumps = changes
    if curve != "cubic":
        return ChannelKeys(frames, values_at(frames) - shed, None, jumps)
    inner = frames[:-1] + np.array([[1 / 3], [2 / 3]]) * (frames[1:] - frames[:-1])
    values = values_at(np.append(frames, inner))
    thirds = values[:, len(frames) :].reshape(-1, *inner.shape).swapaxes(0, 1) - shed[:-1]
    return ChannelKeys(frames, values[:, : len(frames)] - shed, thirds, jumps)


def _step_at(frames: Array) -> Array:
    """Return the smallest usable spacing of keys at each of these frames."""
    return vector(np.maximum(_GRID, np.spacing(np.abs(frames).astype(np.float32))))


def _on_grid(frames: Array) -> Array:
    """Round frames to the key grid. Two too close to tell apart get a key on either side.

    Such a pair marks a jump in the signal.
    """
    step = _step_at(frames)
    close = np.flatnonzero(np.diff(frames) < step[1:])
    before = np.floor(frames / step)[close] * step[close]
    after = np.ceil(frames / step)[close + 1] * step[close + 1]
    nearest = np.rint(frames / step) * step
    return vector(np.unique(np.minimum(np.concatenate([nearest, before, after]), nearest[-1])))


def _laps(frames: Array, values_at: Callable[[Array], Array], whole: float) -> tuple[Array, Array]:
    """Keep a growing value small by dropping a lap (`_LAP` times `whole`) as each is completed.

    Returns the frames, with an extra key for each such jump, and the amount to subtract at each
    frame.
    """
    (values,) = values_at(frames)
    if np.abs(values).max() <= (_LAP + _STEP) * whole:
        return frames, np.zeros(len(frames))
    pieces = np.ceil(np.abs(np.diff(values)) / (_STEP * whole)).clip(min=1)
    if pieces.sum() > MOST_KEYS:
        raise TooManyKeys
    marks = np.append(0, np.cumsum(pieces))
    frames = _on_grid(np.interp(np.arange(marks[-1] + 1), marks, frames))
    shed = np.trunc(values_at(frames[:-1])[0] / (_LAP * whole)) * _LAP * whole
    complete = frames[1 + np.flatnonzero(np.diff(shed))]
    widened = np.union1d(frames, complete + _step_at(complete))
    return widened, shed[np.maximum(np.searchsorted(frames, widened) - 1, 0)]
