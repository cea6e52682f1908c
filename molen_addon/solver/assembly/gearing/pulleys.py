"""Gives each pulley the form that suits its belt or chain."""

from __future__ import annotations

from typing import Any

from ....geometry.belts import BELT, FLANGE, Sheave
from ....geometry.chain_drives import chain_drive_of
from ....geometry.chain_drives.base import ChainDrive
from ....geometry.gears.form import Form
from ....model.errors import InputError
from ....model.parts.wheels import Belt
from .train import GearGraph, groups


def pulley_forms(train: GearGraph) -> dict[str, Form]:
    """Return the form of every pulley and sprocket. Those that belts join are sized together."""
    pulleys, forms = train.design.pulleys, dict[str, Form]()
    for name, members in groups(pulleys, train.belted.__getitem__).items():
        if name == members[0]:
            belts = {t: b for t, b in sorted(train.design.belts.items()) if b.around[0] in members}
            size = _size(train, members, belts)
            forms |= _toothed(train, members, belts, size) if size else _flat(train, members, belts)
    return forms


def lone_pulley_form(train: GearGraph, name: str) -> Form:
    """Return a pulley's form by the sizes declared in its loop, whatever the others' diameters."""
    design = train.design
    members = groups(design.pulleys, train.belted.__getitem__)[name]
    belts = {title: belt for title, belt in design.belts.items() if belt.around[0] in members}
    if size := _size(train, members, belts):
        return _toothed(train, members, belts, size)[name]
    return _flat(train, members, belts, design.pulleys[name].diameter)[name]


def _error(belt: str, key: str, text: str) -> InputError:
    return InputError(f"belts.{belt}.{key}: {text}", (belt,))


def _size(train: GearGraph, members: list[str], belts: dict[str, Belt]) -> str | None:
    """Return the belt or chain `size` of pulleys that run together, wherever it is declared."""
    size = next((belt.size for belt in belts.values() if belt.size), None)
    for name in members:
        own = train.design.pulleys[name].size
        if size and own and own != size:
            text = f"it is for {own}, and its loop is {size}; give the size once, on the belt"
            raise train.error(name, "size", text)
        size = size or own
    return size


def _flat(
    train: GearGraph, members: list[str], belts: dict[str, Belt], alike: float | None = None
) -> dict[str, Form]:
    """Return the forms of flat pulleys, which share a belt thickness, and by default a width.

    With `alike`, the defaults are those of a loop in which each pulley has that diameter.
    """
    pulleys, example = train.design.pulleys, 'such as "GT2", "HTD-5M", "08B" or "bicycle"'
    for name in members:
        if pulleys[name].teeth:
            text = f"give {'its belt' if belts else 'it'} a `size`, {example}"
            raise train.error(name, "teeth", text)
    for title, belt in belts.items():
        if belt.count:
            text = f"a flat belt has none; give it a `size`, {example}, and its pulleys `teeth`"
            raise _error(title, "links" if belt.links else "teeth", text)
    diameters = {name: pulleys[name].diameter or 0.0 for name in members}
    least, greatest = alike or min(diameters.values()), alike or max(diameters.values())
    usual = (least * greatest) ** 0.5
    widest = max((belt.width or 0.0 for belt in belts.values()), default=0.0)
    given = (width for name in members if (width := pulleys[name].width))
    width = min(given, default=widest / BELT or 0.2 * usual)
    if widest > width * (1 - 2 * FLANGE):
        title = next(title for title, belt in belts.items() if belt.width == widest)
        text = f"its pulleys have room for {width * (1 - 2 * FLANGE):.4g}; give less, or widen them"
        raise _error(title, "width", text)
    thickness = min(0.03 * usual, 0.1 * least, 0.25 * width)
    return {
        name: Sheave(width=pulleys[name].width or width, diameter=diameter, thickness=thickness)
        for name, diameter in diameters.items()
    }


def _toothed(
    train: GearGraph, members: list[str], belts: dict[str, Belt], size: str
) -> dict[str, Form]:
    """Return the forms of the wheels of one chain or timing belt."""
    pulleys, metres = train.design.pulleys, train.design.metres
    drive, outside = chain_drive_of(size, metres), tuple[str, ...]()
    if len(belts) > 1:
        shared = next(n for n in members if sum(n in belt.around for belt in belts.values()) > 1)
        text = f"it has room for one {drive.noun}; put a second pulley `on` it for the other"
        raise InputError(f"pulleys.{shared}: {text}", (shared,))
    for title, belt in belts.items():
        _check(title, belt, drive)
        if not any(pulleys[name].teeth for name in members):
            text = "give its pulleys `teeth`, in place of a `diameter`; or leave out `size`"
            raise _error(title, "around", text)
        outside = belt.outside
    # By default a belt is no wider than its pulleys.
    widths = [width for name in members if pulleys[name].teeth and (width := pulleys[name].width)]
    given = [belt.width for belt in belts.values() if belt.width]
    drive = chain_drive_of(size, metres, min(given or [drive.width, *widths]))
    return {name: _wheel(train, name, drive, name in outside) for name in members}


def _check(title: str, belt: Belt, drive: ChainDrive[Any]) -> None:
    """Raise if a belt has keys that its kind of chain or timing belt cannot take."""
    what, count = f"{drive.name} {drive.noun}", belt.count or 0
    if belt.crossed:
        raise _error(title, "crossed", f"{what} cannot twist; reverse a pulley with `outside`")
    if count and not getattr(belt, drive.counted):
        wrong = "links" if belt.links else "teeth"
        raise _error(title, wrong, f"{what} is counted in {drive.counted}; give `{drive.counted}`")
    if count % drive.multiple:
        text = f"inner and outer links take turns; give {count - 1} or {count + 1}"
        raise _error(title, drive.counted, text)
    if belt.width and drive.jointed:
        raise _error(title, "width", f"the size decides the width of a {drive.noun}; leave it out")


def _wheel(train: GearGraph, name: str, drive: ChainDrive[Any], outside: bool) -> Form:
    pulley = train.design.pulleys[name]
    if drive.jointed and (pulley.flanges or not pulley.teeth):
        if pulley.flanges:
            raise train.error(name, "flanges", "a sprocket has none; leave this out")
        teeth = max(round(3.14 * (pulley.diameter or 0) / drive.pitch), 6)
        raise train.error(name, "diameter", f"a chain runs on teeth; give `teeth = {teeth}`")
    if pulley.teeth is None:
        # The belt's teeth, or its back, lie on the tread.
        depth, width = drive.depths[outside], pulley.width or drive.width / BELT
        if width * (1 - 2 * FLANGE) < drive.width:
            least = 1.001 * drive.width / (1 - 2 * FLANGE)
            raise train.error(
                name, "width", f"its flanges leave its belt no room; give {least:.4g}"
            )
        diameter, lip = (pulley.diameter or 0) + 2 * depth, 1.5 * drive.depths[not outside]
        return Sheave(width=width, diameter=diameter, thickness=2 * depth, lip=lip)
    if outside and not drive.jointed:
        text = f"the back of a {drive.noun} is smooth; give this pulley a `diameter` instead"
        raise train.error(name, "teeth", text)
    form = drive.wheel(pulley.teeth, pulley.width, pulley.flanges)
    for fault in form.faults():
        raise train.error(name, *fault)
    return form
