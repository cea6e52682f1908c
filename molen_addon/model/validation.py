"""From plain data to a design whose entries fit together, and back."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, combinations, islice
from typing import Any

from .design import FORMAT, Design
from .errors import Fault, InputError, input_error, listing, suggestion
from .keys import GROUND, Section, Table, given_keys, keys_of
from .limits import MOST_FAULTS, MOST_PARTS, MOST_TEETH_IN_ALL
from .parts.linkage import THICKEST_PIN, Link, Slide
from .values import JOINT, LARGEST, PART, BadValueError, Name

JOINT_OR_PART = Name(("joints", *PART.sections))
SUBJECTS = {"drivers": JOINT_OR_PART, "targets": JOINT, "loads": JOINT_OR_PART}
_PARTS = "joints, parts and copies"
# Hints for sections that users expect, and that no spelling suggestion would redirect.
_LOOKED_FOR = dict.fromkeys(
    ("chains", "sprockets"),
    "unknown key; a chain is a [belts] entry with a `size`, round [pulleys] with `teeth`",
)


def read_entries(data: object) -> Design:
    """Check every key by itself. The entries may still name others that are yet to come."""
    try:
        return _read(data)
    except BadValueError as error:
        raise input_error(error.faults) from None


def read_design(data: object, earlier: Sequence[Fault] = ()) -> Design:
    """Check every key, and the entries against one another, and return the design.

    Raises one InputError with all the faults, the `earlier` ones first.
    """
    try:
        design = _read(data)
    except BadValueError as error:
        faults = [(path, _LOOKED_FOR.get(path, text)) for path, text in error.faults]
        raise input_error(chain(earlier, faults, _further_faults(data, error))) from None
    faults = list(islice(_name_faults(design), MOST_FAULTS + 1)) or list(_linkage_faults(design))
    if earlier or faults:
        raise input_error([*earlier, *faults])
    return design


def _read(data: object) -> Design:
    table = data if isinstance(data, Mapping) else {}
    version = table.get("format")
    if isinstance(version, int | float) and FORMAT < version < LARGEST:
        message = f"this Molen reads format {FORMAT}, and the file has {version}; update Molen"
        raise input_error([("format", message)])
    for title, entries in table.items():
        if isinstance(entries, Mapping) and len(entries) > MOST_PARTS:
            raise _too_many(title, len(entries), _PARTS, MOST_PARTS)
    design: Design = Table(Design).read(data)
    parts = teeth = 0
    for title, kind, _, entry in design.entries():
        if not kind.declares or title == "constraints":  # whose keys may mean anything
            continue
        copies = getattr(entry, "copies", None) or 1
        parts, teeth = parts + copies, teeth + copies * (getattr(entry, "teeth", None) or 0)
    if parts > MOST_PARTS:
        raise _too_many("", parts, _PARTS, MOST_PARTS)
    if teeth > MOST_TEETH_IN_ALL:
        raise _too_many("", teeth, "teeth in all", MOST_TEETH_IN_ALL)
    return design


def _too_many(title: str, count: int, what: str, most: int) -> InputError:
    return input_error([(title, f"there are {count:,} {what}, and the most is {most:,}")])


def _further_faults(data: object, error: BadValueError) -> Iterator[Fault]:
    """Yield the cross-reference faults, except those that an invalid key may have caused."""
    paths = [path.partition(".") for path, _ in error.faults]
    sections = {name for name, each in keys_of(Design).items() if isinstance(each.type, Section)}
    if any(not rest and (top in sections or top not in keys_of(Design)) for top, _, rest in paths):
        return  # a whole section may be missing, and with it the names that others use
    design = Table(Design).salvage(data)
    sound = not any(top in ("joints", "links", "loads") for top, _, _ in paths)
    for fault in _name_faults(design):
        sound = False
        yield fault
    if sound:
        yield from _linkage_faults(design)


def write_design(design: Design) -> dict[str, Any]:
    """Plain data to save. Each `between` is spelt out, so that reordering flips no angle."""
    joints = {
        name: replace(joint, between=design.between(name) or None)
        for name, joint in design.joints.items()
    }
    return {"format": FORMAT} | Table(Design).write(replace(design, joints=joints))


def _name_faults(design: Design) -> Iterator[Fault]:
    if not (design.links or design.wheels):
        yield "", "the mechanism has no parts; add [links], [gears] or [pulleys]"
    seen: dict[str, str] = {}
    for title, kind, name, entry in design.entries():
        path = f"{title}.{name}"
        for each in (name, *entry.further_names(name)) if kind.declares else ():
            if seen.setdefault(each, path) != path:
                yield path, f"the name {each!r} is taken by {seen[each]}"
        if not kind.declares:
            yield from _reference_faults(design, path, name, SUBJECTS[title])
        for declared, value in given_keys(entry):
            for other, wanted in declared.type.references(value):
                if other == name and kind.declares:
                    yield f"{path}.{declared.name}", f"{name!r} cannot name itself"
                else:
                    yield from _reference_faults(design, f"{path}.{declared.name}", other, wanted)


def _reference_faults(design: Design, path: str, name: str, wanted: Name) -> Iterator[Fault]:
    found = design.sections.get(name)
    if found in wanted.sections:
        return
    nouns = [title.removesuffix("s") for title in wanted.sections if title != GROUND]
    what = " or ".join(filter(None, [", ".join(nouns[:-1]), nouns[-1]]))
    if found is None:
        known = (each for each, title in design.sections.items() if title in wanted.sections)
        yield path, f"there is no {what} {name!r}{suggestion(name, known)}"
    else:
        actual = "the ground" if found == GROUND else f"a {found.removesuffix('s')}"
        yield path, f"{name!r} is {actual}, and a {what} is needed"


def _linkage_faults(design: Design) -> Iterator[Fault]:
    for name, joint in design.joints.items():
        path, holders = f"joints.{name}", design.holders[name]
        if not holders:
            yield path, "nothing holds this joint; list it in a link, or set `ground = true`"
        if joint.slides is not None:
            yield from _slide_faults(design, path, joint.slides)
            if joint.slides.on in holders:
                yield f"{path}.slides", f"it cannot slide on {joint.slides.on!r}, which holds it"
        elif not design.between(name):
            why = "only one part holds it" if joint.is_hinge else f"it is a {joint.type}"
            if joint.limits is not None:
                yield f"{path}.limits", f"this joint has no angle to limit: {why}"
            if name in design.drivers:
                yield f"drivers.{name}", f"this joint has no angle to drive: {why}"
        if joint.between is not None and not design.between(name):
            yield f"{path}.between", "a ball or a sliding joint has no angle"
        for part in joint.between or ():
            if part not in holders and design.sections[part] in ("links", GROUND):
                yield f"{path}.between", f"{part!r} does not hold it, as {listing(holders)} do"
    for name, load in design.loads.items():
        if name in design.joints and load.force is None:
            yield f"loads.{name}.torque", "a joint takes a `force`; put the torque on a part"
        link, gear = design.links.get(name), design.gears.get(name)
        slides = (link and link.slides) or (gear and gear.kind == "rack")
        if name not in design.joints and not slides and load.torque is None:
            yield (
                f"loads.{name}.force",
                "a part that turns takes a `torque`; put a force on a joint",
            )
    for name, link in design.links.items():
        if link.slides is not None:
            yield from _slide_faults(design, f"links.{name}", link.slides)
        yield from _pin_faults(design, name, link)
        if link.length or link.lengths:
            first, second = link.joints[:2]
            if design.joints[first].at == design.joints[second].at:
                text = f"{first!r} and {second!r} are drawn at one point; sketch them apart"
                yield f"links.{name}.joints", text


def _pin_faults(design: Design, name: str, link: Link) -> Iterator[Fault]:
    """Pins that leave a link no wall, or that run into each other in it."""
    joints = {each: design.joints[each] for each in link.joints}
    pins = {each: joint.pin for each, joint in joints.items() if joint.pin and joint.has_axis}
    for each, pin in pins.items():
        if link.width and pin > THICKEST_PIN * link.width:
            text = f"the pin of {each!r}, {pin:g} across, leaves it no wall"
            mend = f"give {1.005 * pin / THICKEST_PIN:.3g} or more, or a thinner `pin`"
            yield f"links.{name}.width", f"{text}; {mend}"
    given = link.lengths or [link.length]
    neighbours = zip(link.joints, (*link.joints[1:], link.joints[0]), strict=True)
    sides = dict(zip(map(frozenset, neighbours), given, strict=False))
    for a, b in combinations(pins, 2):
        apart = sides.get(frozenset((a, b))) or math.dist(joints[a].at, joints[b].at)
        way = [p - q for p, q in zip(joints[a].at, joints[b].at, strict=True)]
        is_level = not math.fsum(x * y for x, y in zip(way, joints[a].axis, strict=True))
        if is_level and 0 < apart <= (pins[a] + pins[b]) / 2:
            text = f"it runs into the pin of {a!r}, which {name!r} holds {apart:.6g} from it"
            yield f"joints.{b}.pin", f"{text}; make them thinner"


def _slide_faults(design: Design, path: str, slide: Slide) -> Iterator[Fault]:
    path += ".slides.along"
    for end in slide.ends:
        if slide.on not in design.holders[end]:
            yield path, f"{end!r} is not a joint of {slide.on!r}; name the guide with `on`"
    if len({design.joints[end].at for end in slide.ends}) == 1:
        yield path, f"{listing(slide.ends)} are drawn at one point, and give no direction"
