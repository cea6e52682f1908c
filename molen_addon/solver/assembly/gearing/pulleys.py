"""Gives each pulley the form that suits its belt or chain."""

from __future__ import annotations

from typing import Any

from ....geometry.belts import BELT, FLANGE, Sheave
from ....geometry.chain_drives import strand_of
from ....geometry.chain_drives.base import ChainDrive
from ....geometry.gears.form import Form
from ....model.errors import InputError
from ....model.parts.wheels import Belt
from .train import GearGraph, groups


def pulley_forms(train: GearGraph) -> dict[str, Form]:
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
    """The one size of pulleys that run together, wherever it is given."""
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
    """Pulleys that belts join share the thickness of those belts, and by default a width.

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
    pulleys, metres = train.design.pulleys, train.design.metres
    strand, outside = strand_of(size, metres), tuple[str, ...]()
    if len(belts) > 1:
        shared = next(n for n in members if sum(n in belt.around for belt in belts.values()) > 1)
        text = f"it has room for one {strand.noun}; put a second pulley `on` it for the other"
        raise InputError(f"pulleys.{shared}: {text}", (shared,))
    for title, belt in belts.items():
        _check(title, belt, strand)
        if not any(pulleys[name].teeth for name in members):
            text = "give its pulleys `teeth`, in place of a `diameter`; or leave out `size`"
            raise _error(title, "around", text)
        outside = belt.outside
    # By default a belt is no wider than its pulleys.
    widths = [width for name in members if pulleys[name].teeth and (width := pulleys[name].width)]
    given = [belt.width for belt in belts.values() if belt.width]
    strand = strand_of(size, metres, min(given or [strand.width, *widths]))
    return {name: _wheel(train, name, strand, name in outside) for name in members}


def _check(title: str, belt: Belt, strand: ChainDrive[Any]) -> None:
    what, count = f"{strand.name} {strand.noun}", belt.count or 0
    if belt.crossed:
        raise _error(title, "crossed", f"{what} cannot twist; reverse a pulley with `outside`")
    if count and not getattr(belt, strand.counted):
        wrong = "links" if belt.links else "teeth"
        raise _error(
            title, wrong, f"{what} is counted in {strand.counted}; give `{strand.counted}`"
        )
    if count % strand.multiple:
        text = f"inner and outer links take turns; give {count - 1} or {count + 1}"
        raise _error(title, strand.counted, text)
    if belt.width and strand.jointed:
        raise _error(title, "width", f"the size decides the width of a {strand.noun}; leave it out")


def _wheel(train: GearGraph, name: str, strand: ChainDrive[Any], outside: bool) -> Form:
    pulley = train.design.pulleys[name]
    if strand.jointed and (pulley.flanges or not pulley.teeth):
        if pulley.flanges:
            raise train.error(name, "flanges", "a sprocket has none; leave this out")
        teeth = max(round(3.14 * (pulley.diameter or 0) / strand.pitch), 6)
        raise train.error(name, "diameter", f"a chain runs on teeth; give `teeth = {teeth}`")
    if pulley.teeth is None:
        # The belt's teeth, or its back, lie on the tread.
        depth, width = strand.depths[outside], pulley.width or strand.width / BELT
        if width * (1 - 2 * FLANGE) < strand.width:
            least = 1.001 * strand.width / (1 - 2 * FLANGE)
            raise train.error(
                name, "width", f"its flanges leave its belt no room; give {least:.4g}"
            )
        diameter, lip = (pulley.diameter or 0) + 2 * depth, 1.5 * strand.depths[not outside]
        return Sheave(width=width, diameter=diameter, thickness=2 * depth, lip=lip)
    if outside and not strand.jointed:
        text = f"the back of a {strand.noun} is smooth; give this pulley a `diameter` instead"
        raise train.error(name, "teeth", text)
    form = strand.wheel(pulley.teeth, pulley.width, pulley.flanges)
    for fault in form.faults():
        raise train.error(name, *fault)
    return form
