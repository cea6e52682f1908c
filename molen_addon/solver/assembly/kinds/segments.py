"""Turns a cam's declared segments (rises, dwells and returns) into its displacement law."""

from __future__ import annotations

import math
from itertools import accumulate

from ....geometry.cams.laws import LAWS, Stretch
from ....model.errors import InputError, ordinal
from ....model.parts.cams import NARROWEST, Cam
from ...autodiff.expr import Value, corner, nearest, sin

_SLACK = 1e-6  # of the turn or the stroke: typed decimals may miss by this much


def stretches_of(name: str, cam: Cam, unit: float) -> tuple[Stretch, ...]:
    """Return the cam's segments with their angles and lifts. Raises unless they close a turn.

    `unit` multiplies the lifts: 1 for a sliding follower, or radians per degree for a swinging one.
    """
    (widths, long), (lifts, high, lacking) = _widths(cam), _lifts(cam)
    if lacking and 360 - sum(widths) >= NARROWEST:
        long = ""  # the segment that is lacking takes the rest of the turn
    elif lacking and all(segment.dwell or segment.over for segment in cam.segments):
        long, high = "", f"{high}, and shorten the others to leave it some of the 360 degrees"
    if faults := [f"cams.{name}.segments: {text}" for text in (long, high) if text]:
        raise InputError("\n".join(faults), (name,))
    starts, levels = [0.0, *accumulate(widths)], [0.0, *accumulate(lifts)]
    radians, lowest = math.tau / starts[-1], min(levels)
    return tuple(
        Stretch(
            start * radians,
            width * radians,
            (level - lowest) * unit,
            lift * unit,
            LAWS[segment.law or cam.law],
        )
        for segment, start, width, level, lift in zip(
            cam.segments, starts, widths, levels, lifts, strict=False
        )
    )


def _widths(cam: Cam) -> tuple[list[float], str]:
    """Return each segment's angle in degrees, and an error text that is empty if they fit."""
    given = [segment.dwell or segment.over or 0.0 for segment in cam.segments]
    rest, open_ = 360 - sum(given), given.count(0.0)
    if open_ and rest >= NARROWEST * open_:
        return [width or rest / open_ for width in given], ""
    if open_:
        text = f"they take {sum(given):.8g} of a turn's 360 degrees, which leaves nothing for those"
        return given, f"{text} without `over`; shorten the others"
    if abs(rest) <= 360 * _SLACK:
        return given, ""
    if rest >= NARROWEST:
        mend = f"add `{{ dwell = {rest:.8g} }}`"
    elif (longest := max(given)) + rest >= NARROWEST:
        which = ordinal(given.index(longest))
        mend = f"make the {which} segment take {longest + rest:.8g}, not {longest:.8g}"
    else:
        mend = f"multiply each by {360 / sum(given):.8g}"
    return given, f"they take {sum(given):.8g} degrees, and a turn has 360; {mend}"


def _lifts(cam: Cam) -> tuple[list[float], str, bool]:
    """Return the segments' signed lifts, and check that they add up to zero.

    The second result is an error text, empty if they do. The third says whether mending that error
    takes a further segment.
    """
    lifts: list[float] = []
    closed = 0  # an "all" makes up for any change to the segments before it
    for index, segment in enumerate(cam.segments):
        if isinstance(segment.return_, str):
            if sum(lifts) <= _SLACK * max(lifts, default=0):
                text = f'nothing has risen for the "all" of the {ordinal(index)} segment to return'
                return lifts, text, False
            lifts.append(-sum(lifts))
            closed = index + 1
        else:
            lifts.append(segment.rise or -(segment.return_ or 0.0))
    up, left = sum(lift for lift in lifts if lift > 0), sum(lifts)
    if abs(left) <= _SLACK * up:
        last = max((index for index, lift in enumerate(lifts) if lift), default=0)
        lifts[last] -= left
        return lifts, "", False
    word = "return" if left > 0 else "rise"
    mend = f"end them with `{{ {word} = {abs(left):.8g} }}`"
    if same := [index for index in range(closed, len(lifts)) if lifts[index] * left < 0]:
        size = abs(lifts[same[-1]] - left)
        mend = f"give the {ordinal(same[-1])} segment `{word} = {size:.8g}`"
    text = f"the follower rises {up:.8g} and returns {up - left:.8g} in a turn; {mend}"
    return lifts, text, not same


def traced_level(stretches: tuple[Stretch, ...], turn: Value) -> Value:
    """Return the follower's lift as a traced function of the cam's turn, in radians.

    The turn wraps round in the middle of a segment, where the law has no corner. That segment is
    traced twice, so a dwell is chosen if there is one.
    """
    first = min(range(len(stretches)), key=lambda index: bool(stretches[index].lift))
    middle = stretches[first].start + stretches[first].width / 2 + math.pi
    within = turn - math.tau * nearest((turn - middle) * (1 / math.tau))
    level: Value = 0.0
    for index in range(first, first + len(stretches) + 1):
        laps, place = divmod(index, len(stretches))
        stretch = stretches[place]
        into = within - (stretch.start + math.tau * laps)
        share, law = into * (1 / stretch.width), stretch.law
        shape: Value = 0.0
        for power in reversed(law.powers):
            shape = shape * share + power
        if law.wave:
            shape = shape + law.wave * sin(law.pace * share + law.lead)
        piece = stretch.level + stretch.lift * shape
        level = piece if index == first else corner(into, piece, level)
    return level
