"""Turns functions of time (`Signal`) into SMIL animations.

A signal's "beat" is a short cycle within its period, such as one tick of a clock's hand.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Array
from ...solver.trajectory.poses import Signal
from ...solver.trajectory.time_grid import jittered
from ..keyframes import Curve, Keyframes, Sampler, TooManyKeys, choose_keys
from .markup import digits_for, element, number, numbers

TOLERANCE = 0.08  # picture units, for each of the few animations that add up to a pose

_TICK = 1e-6  # browsers count whole microseconds
_MOST_KEYS, _MOST_LOOPED_KEYS = 50_000, 2500  # in one animation
_MOST_BEATS = 100  # with more beats in a period, one beat is stored and repeated
_SLIGHT = 0.007  # of a signal's range: a tick of a wheel that takes over 500 to go round
_MOST_TURNS = 360  # in one repeat of a steady turn: single precision then holds 0.01 degrees


@dataclass(frozen=True)
class TransformStep:
    """One transform: its value at time 0, and the element that animates it, if it changes."""

    start: str
    animation: str = ""


def nested(steps: Sequence[TransformStep], content: str, **attributes: str | float | None) -> str:
    """`content` under the steps, outermost first. The innermost group gets the attributes."""
    groups: list[TransformStep] = []
    for step in steps:
        if groups and not step.animation and not groups[-1].animation:
            step = TransformStep(groups.pop().start + step.start)
        groups.append(step)
    for step in reversed(groups or [TransformStep("")]):
        content = element("g", step.animation + content, transform=step.start or None, **attributes)
        attributes = {}
    return content


def common_period(periods: Iterable[float | None]) -> float | None:
    """The least multiple of all the periods, if they have one."""
    common = 0.0
    for period in periods:
        if period is None:
            return None
        common, period = max(common, period), min(common, period) or period
        ratio = Fraction(common / period).limit_denominator(1000)
        if abs(ratio * period - common) > 1e-9 * common:
            return None
        common *= ratio.denominator
    return common or None


class Timeline:
    """The clock of one picture, and the maker of its animation elements.

    Either everything loops, each motion on its own period, or everything plays once and holds. If
    only some parts stopped, the rest would tear away from them.
    """

    def __init__(
        self, signals: Sequence[Signal], duration: float, loops: bool, sparing: bool = False
    ) -> None:
        """If it loops or is `sparing`, it allows fewer keys, as a shorter picture can stand in."""
        self._most = _MOST_LOOPED_KEYS if loops or sparing else _MOST_KEYS
        self._marks = signals[0].marks if signals else lambda span: np.zeros(0)
        self.duration = duration
        self.loops = loops
        # Stretch all periods alike so that the shortest beat is a whole number of the browser's
        # ticks. Otherwise rounding would make the parts drift apart.
        beat = min((s.beat or s.period for s in signals if s.period and not s.steady), default=1.0)
        self._beat = beat
        self._stretch = max(round(beat / _TICK), 1) * _TICK / beat

    def span(self, period: float | None) -> float:
        """Return how long a stretch of a motion with this period is ever shown."""
        return period if period and (self.loops or period < self.duration) else self.duration

    def keys(
        self, sample: Sampler, period: float | None, error: float, curve: Curve, relative: float = 0
    ) -> Keyframes:
        """Fit keys to a motion. Raises TooManyKeys if it needs too many, or cannot loop."""
        if self.loops and not period:
            raise TooManyKeys
        most, span = self._most, self.span(period)
        marks = self._marks(span)
        if self.loops and period and period > most / 5 * self._beat:
            # There are too many beats to store. If each is a slight move, use an even pace instead.
            even, times = without_beats(sample, self._beat), jittered(0, period, 512)
            true = sample(times)[0]
            if np.abs(even(times)[0] - true).max() <= _SLIGHT * np.ptp(true, axis=1).max():
                sample, marks = even, marks[:0]
        return choose_keys(sample, 0, span, error, curve, most, relative, marks=marks)

    def transform(
        self, kind: str, form: str, signal: Signal, tolerance: float, relative: float = 0
    ) -> TransformStep:
        """Animate a transform such as "translate"; the signal fills in `form`, such as "0 {}"."""
        turning = kind == "rotate"
        if self.accumulates(signal):
            return self._accumulated(kind, form, signal, tolerance)
        start, attributes = self._animation(form, signal, tolerance, relative, turning)
        if not attributes:
            return TransformStep("" if start == "0" else f"{kind}({start})")
        moving = element("animateTransform", "", attributeName="transform", type=kind, **attributes)
        return TransformStep(f"{kind}({start})", moving)

    def accumulates(self, signal: Signal) -> bool:
        """Return whether a signal is played as one repeated beat, each added to the last."""
        return self.loops and signal.accumulates and many_beats(signal)

    def _accumulated(self, kind: str, form: str, signal: Signal, tolerance: float) -> TransformStep:
        assert signal.beat is not None
        first, last = signal.sample(np.array([0, signal.beat]))[0][0].tolist()
        keys = self.keys(signal.sample, signal.beat, tolerance / 2, "eased")
        # Every beat adds the last value, so its error would grow.
        values = [*(f"{x - first:.6f}" for x in keys.values[0, :-1]), f"{last - first:.12f}"]
        moving = element(
            "animateTransform",
            "",
            attributeName="transform",
            type=kind,
            values=";".join(form.format(each.rstrip("0").rstrip(".")) for each in values),
            additive="sum",
            accumulate="sum",
            **self._timing(signal.beat),
            **_easing(keys, np.full(len(values), tolerance / 2), signal.beat),
        )
        return TransformStep(f"{kind}({form.format(number(first, digits_for(tolerance)))})", moving)

    def attribute(self, name: str, signal: Signal, tolerance: float) -> TransformStep:
        start, attributes = self._animation("{}", signal, tolerance, 0, turning=False)
        moving = element("animate", "", attributeName=name, **attributes) if attributes else ""
        return TransformStep(start, moving)

    def sequence(self, name: str, times: Array, values: Sequence[str]) -> str:
        """Return an animation that interpolates an attribute linearly between `values`."""
        if len(set(values)) == 1:
            return ""
        return element(
            "animate",
            attributeName=name,
            values=";".join(values),
            keyTimes=_key_times(times / times[-1], np.diff(times).min() / times[-1] / 60),
            **self._timing(times[-1]),
        )

    def shown(self, content: str, times: Array, visible: NDArray[np.bool_], span: float) -> str:
        """Return `content`, shown or hidden from each of the times on, as `visible` says."""
        changes = np.append(True, visible[1:] != visible[:-1])
        if changes.sum() == 1:
            return content if visible[0] else ""
        switch = element(
            "animate",
            attributeName="display",
            values=";".join("inline" if each else "none" for each in visible[changes]),
            keyTimes=_key_times(times[changes] / span, 0.2 / span / 60),
            calcMode="discrete",
            **self._timing(span),
        )
        return element("g", switch + content, display=None if visible[0] else "none")

    def while_positive(self, content: str, times: Array, values: Array) -> str:
        """Return `content`, shown while the piecewise linear function `values` is positive."""
        before, after = values[:-1], values[1:]
        crossing = (before > 0) != (after > 0)
        shares = before[crossing] / (before - after)[crossing]
        starts = np.append(0, times[:-1][crossing] + shares * np.diff(times)[crossing])
        return self.shown(content, starts, np.append(values[0], after[crossing]) > 0, times[-1])

    def _animation(
        self, form: str, signal: Signal, tolerance: float, relative: float, turning: bool
    ) -> tuple[str, dict[str, str]]:
        """Return a signal's first value and its animation's attributes; none if it is constant."""
        span = 0.0 if signal.still else self.span(signal.period)
        if signal.steady or not span:
            times = np.array([0, span])
            keys = Keyframes(times, *signal.sample(times), "linear")
        else:
            keys = self.keys(signal.sample, signal.period, tolerance, "eased", relative)
        values = keys.values[0]
        if turning and signal.steady and span == signal.period:
            # Several turns may take whole ticks where one does not. Then teeth never drift.
            ticks = Fraction(span * self._stretch / _TICK).limit_denominator(_MOST_TURNS)
            values = values[0] + (values - values[0]) * ticks.denominator
            span *= ticks.denominator
        allowed = tolerance + relative * np.abs(values)
        written = [
            form.format(number(value, digits_for(error)))
            for value, error in zip(values, allowed, strict=True)
        ]
        if np.ptp(values) < tolerance / 4:
            return written[0], {}
        attributes = {"values": ";".join(written)} | self._timing(span)
        if not signal.steady:
            attributes |= _easing(keys, allowed, span)
        return written[0], attributes

    def _timing(self, span: float) -> dict[str, str]:
        if self.loops:
            return {"dur": _clock(span * self._stretch), "repeatCount": "indefinite"}
        repeats = (
            {"repeatDur": _clock(self.duration * self._stretch)} if span != self.duration else {}
        )
        return {"dur": _clock(span * self._stretch), **repeats, "fill": "freeze"}


def many_beats(signal: Signal) -> bool:
    return bool(signal.beat and signal.period and signal.period > _MOST_BEATS * signal.beat)


def without_beats(sample: Sampler, beat: float) -> Sampler:
    """Return the motion at an even pace: the cubic through its values at four nearby beats."""

    def even(times: Array) -> tuple[Array, Array]:
        beats = np.maximum(times // beat, 1)
        s = times / beat - beats
        a, b, c, d = (sample((beats + k) * beat)[0] for k in (-1, 0, 1, 2))
        square, cube = (a + c) / 2 - b, (d - a) / 6 + (b - c) / 2
        slope: Array = c - b - square - cube
        rates = (slope + s * (2 * square + 3 * s * cube)) / beat
        return b + s * (slope + s * (square + s * cube)), rates

    return even


def _easing(keys: Keyframes, allowed: Array, span: float) -> dict[str, str]:
    """Return the keyTimes and keySplines attributes, rounded within each key's allowed error."""
    values = keys.values[0]
    rises = np.diff(values)
    # How exact each step's shape must be, as a share of its rise.
    shares = np.minimum(allowed[1:], allowed[:-1]) / (np.abs(rises) + 1e-12)
    handles = [(h[0] - values[:-1]) / np.where(rises, rises, 1) for h in keys.handles()]
    # With its times a third of the way along, a key spline is the Hermite curve.
    splines = (
        numbers([1 / 3, a, 2 / 3, b], max(1, digits_for(share)))
        for a, b, share in zip(*handles, shares, strict=True)
    )
    slack = np.minimum(shares, 0.1) * np.diff(keys.times) / span / 2
    return {
        "calcMode": "spline",
        "keyTimes": _key_times(
            keys.times / span, np.minimum(np.append(slack, 1), np.append(1, slack))
        ),
        "keySplines": ";".join(splines),
    }


def _clock(seconds: float) -> str:
    # A clock value needs its leading zero.
    return f"{max(seconds, _TICK):.6f}".rstrip("0").rstrip(".") + "s"


def _key_times(shares: Array, tolerances: Array | float) -> str:
    pairs = zip(shares, np.broadcast_to(tolerances, len(shares)), strict=True)
    return ";".join(number(share, min(digits_for(error), 9)) for share, error in pairs)
