"""Disc cams, as declared."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..errors import Fault, ordinal
from ..keys import REQUIRED, Entry, Precondition, Table, key
from ..values import (
    ANGLE,
    JOINT,
    LENGTH,
    BadValueError,
    Choice,
    Either,
    Flag,
    ListOf,
    Number,
    expected,
    items_of,
)
from .wheels import Mounted

LAWS = ("cycloidal", "harmonic", "polynomial", "polynomial7")
MOST_SEGMENTS = 120
NARROWEST = 0.1  # degrees, of a segment
_LIFT = Number(positive=True)
_SPAN = Number("deg", positive=True, least=NARROWEST, most=360)
_IS_INHERITED = Precondition(
    lambda design, name, cam: any(not (each.dwell or each.law) for each in cam.segments),
    "each rise and return names its own `law`",
)


@dataclass(frozen=True)
class Segment(Entry):
    """One rise, return or dwell of a cam's follower."""

    rise: float | None = key(
        _LIFT, "How far the follower leaves the axle: a length, or degrees if it swings."
    )
    return_: float | str | None = key(
        Either(_LIFT, Choice(("all",)), 'a number above 0, or "all"'),
        'How far the follower comes back; "all" is to where the first segment began.',
        excludes=("rise",),
    )
    dwell: float | None = key(
        _SPAN, "How far the cam turns while the follower rests.", excludes=("rise", "return")
    )
    over: float | None = key(
        _SPAN, "How far the cam turns meanwhile. Default: a share of the rest of the turn."
    )
    law: str | None = key(Choice(LAWS), "How the follower speeds up and slows. Default: the cam's.")

    def faults(self) -> Iterator[tuple[str, str]]:
        if (self.rise, self.return_, self.dwell) == (None, None, None):
            yield "", "give one of `rise`, `return` and `dwell`"
        elif self.dwell is not None and self.over is not None:
            yield "over", "`dwell` is itself the angle; leave this out"
        elif self.dwell is not None and self.law is not None:
            yield "law", "nothing moves in a dwell; leave this out"


class Segments(ListOf):
    """A cam's segments. A fault's path counts from 0, as `--set` does; its text from 1st."""

    def __init__(self) -> None:
        super().__init__(Table(Segment), 1, MOST_SEGMENTS)

    def read(self, raw: object) -> tuple[Segment, ...]:
        items = items_of(raw)
        if not items or len(items) > MOST_SEGMENTS:
            what = "such as [{ rise = 10 }, { dwell = 90 }, { return = 10 }]"
            raise expected(f"a list of 1 to {MOST_SEGMENTS} segments, {what}", raw)
        segments, faults = [], list[Fault]()
        for index, item in enumerate(items):
            try:
                segments.append(self.item.read(item))
            except BadValueError as error:
                where = f"in the {ordinal(index)} segment"
                faults += ((path, f"{where}, {text}") for path, text in error.under(str(index)))
        if faults:
            raise BadValueError(*faults)
        return tuple(segments)


@dataclass(frozen=True)
class Cam(Mounted):
    """An entry of [cams]: a disc cam, with the motion of its follower."""

    follower: str = key(
        JOINT, "The joint at the roller's centre, or on the flat face, of its follower.", REQUIRED
    )
    segments: tuple[Segment, ...] = key(
        Segments(), "The rises, dwells and returns of one turn, in order.", REQUIRED
    )
    law: str = key(
        Choice(LAWS),
        "The law of each segment that names none.",
        "cycloidal",
        requires=(_IS_INHERITED,),
    )
    face: str = key(Choice(("roller", "flat")), "What the follower touches it with.", "roller")
    base_radius: float | None = key(
        LENGTH, "Its least radius, which the follower is moved to. Default: as that is drawn."
    )
    roller_radius: float | None = key(LENGTH, "Default: a quarter of the base radius.")
    face_angle: float | None = key(
        Number("deg", least=-80, most=80),
        "How far a flat face is turned from square to the follower's motion.",
    )
    clockwise: bool = key(Flag(), "Its segments come in order as it turns backward.", False)
    phase: float = key(ANGLE, "How far into its segments it is assembled.", 0.0)

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if self.face == "flat" and self.roller_radius is not None:
            yield "roller_radius", 'a flat face has no roller; leave out this or `face = "flat"`'
        if self.face != "flat" and self.face_angle is not None:
            yield "face_angle", 'this is for `face = "flat"`'
