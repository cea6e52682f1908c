"""Changes a document when a joint or a target is dragged. Lengths are in the file's units."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.arrays import Array, norm, unit, vector
from ..model.design import TARGETS
from ..model.documents import Document
from ..model.errors import MechanismError
from ..model.keys import GROUND, Table, keys_of
from ..model.parts.linkage import JOINT_TYPES
from ..model.values import Direction, ListOf, Number, Position, ValueType
from ..solver.assembly.assembly import Assembly, close_body_graph
from ..solver.multibody.body_graph import BodyGraph, build_body_graph, slider
from ..solver.trajectory.poses import PoseSampler

_DIGITS = 5  # significant digits of the mechanism's size that a dragged length keeps


def point_of(raw: ArrayLike) -> Array:
    """Return a position as a vector. Raises BadValueError unless it is [x, y] or [x, y, z]."""
    return vector(Position().read(raw))


def tidy(value: float, size: float) -> float:
    """Round a length to about 1e-5 of the mechanism's `size`, which is finer than any drag."""
    written: float = Number().write(round(float(value), _DIGITS - math.floor(math.log10(size))))
    return written


def tidy_point(at: ArrayLike, size: float) -> list[float]:
    x, y, z = (tidy(each, size) for each in vector(at))
    return Position().write((x, y, z))


def is_flat(document: Document) -> bool:
    """Whether every joint is a pin along Z, drawn in the XY plane."""
    spatial = [name for name, each in JOINT_TYPES.items() if not each.is_hinge]
    return all(
        not any([*joint.get("at", ())[2:], *joint.get("axis", ())[:2]])
        and joint.get("type") not in spatial
        for joint in document.get("joints", {}).values()
    )


def move_target(document: Document, name: str, shift: Array, size: float) -> None:
    """Move a target's whole path, whatever its motion."""
    table = document["targets"][name]
    motion = TARGETS.classes[str(table.get(TARGETS.tag) or TARGETS.default)]

    def shifted(kind: ValueType, raw: Any) -> Any:
        if type(kind) is Position:
            return tidy_point(point_of(raw) + shift, size)
        if isinstance(kind, ListOf) and isinstance(raw, list):
            return [shifted(kind.item, item) for item in raw]
        if isinstance(kind, Table):
            keys = keys_of(kind.cls)
            return {k: shifted(keys[k].type, v) if k in keys else v for k, v in raw.items()}
        return raw

    table.update(shifted(Table(motion), table))


def move_sketched(document: Document, name: str, shift: Array, size: float) -> None:
    """Move a joint of a mechanism that has no motion yet, and so stands as it is sketched."""
    joints = document["joints"]
    joints[name]["at"] = tidy_point(point_of(joints[name]["at"]) + shift, size)
    if not joints[name].get("ground"):
        for link in document.get("links", {}).values():
            if name in link["joints"] and set(link["joints"]) <= joints.keys():
                _measure(link, [point_of(joints[each]["at"]) for each in link["joints"]], size)


def move_joint(
    document: Document, poses: PoseSampler, time: float, name: str, shift: Array
) -> None:
    """Move a joint by `shift` from where it is at this time.

    A ground joint takes its links along, and they keep their shapes. Any other joint moves within
    the links that hold it, so that the rest of this pose stays. The sketch then becomes the pose
    of time 0 that leads there. Raises MechanismError, and changes nothing, if there is none.
    """
    assembly = poses.assembly
    design, size = assembly.design, assembly.size
    body_graph = _reshaped(poses, time, name, shift)
    pivots, guides, moved = close_body_graph(body_graph, poses.backend)
    joints, links = document.get("joints", {}), document.get("links", {})

    for joint in pivots.keys() & joints.keys():
        at, axis = pivots[joint].at, pivots[joint].axis
        if norm(at - design.joints[joint].at) > 1e-12 * size or joint == name:
            joints[joint]["at"] = tidy_point(at, size)
        else:  # whatever an edit that failed has left there
            joints[joint]["at"] = Position().write(design.joints[joint].at)
        if design.joints[joint].has_axis:
            _aim(joints[joint], "axis", axis, design.joints[joint].axis)
    for each, direction in guides.items():
        slide = (design.joints.get(each) or design.links[each]).slides
        table = (joints.get(each) or links.get(each) or {}).get("slides")
        if table and slide and not slide.ends:
            _aim(table, "along", direction, slide.along)
    if not design.joints[name].ground:
        for link in links.keys() & set(design.holders[name]):
            _measure(links[link], [pivots[each].at for each in design.links[link].joints], size)
    for table, entry, body in _riders(document, assembly):
        if body in moved:
            _carry(table, entry, moved[body] @ assembly.moved[body], size)


def _reshaped(poses: PoseSampler, time: float, name: str, shift: Array) -> BodyGraph:
    """Return the assembled linkage's body graph, with one joint shifted within its bodies."""
    assembly = poses.assembly
    design, pins = assembly.design, assembly.body_graph.pins
    shapes: dict[str, dict[str, Array]] = {}
    for joint, pair in pins.items():
        for body, at in pair.points.items():
            shapes.setdefault(body, {})[joint] = at
    for body in [GROUND] if design.joints[name].ground else pins[name].points:
        turn = poses.matrices(body, np.array([time]))[0, :3, :3]
        shapes[body][name] = shapes[body][name] + shift @ turn
    for link in design.holders[name]:
        others = (at for joint, at in shapes[link].items() if joint != name and link != GROUND)
        if any(norm(at - shapes[link][name]) < 1e-4 * assembly.size for at in others):
            raise MechanismError(f"two joints of {link!r} would lie on one spot", [link])

    directions = dict(assembly.guides)
    for each in directions:
        slide = (design.joints.get(each) or design.links[each]).slides
        if slide and slide.ends:
            start, end = (shapes[slide.on][joint] for joint in slide.ends)
            along = directions[each] = unit(end - start)
            if each in design.joints:
                shapes[slider(each)][each] = (
                    start + (shapes[slider(each)][each] - start) @ along * along
                )
    sketch = {
        joint: replace(entry, at=tuple(shapes[design.holders[joint][0]][joint].tolist()))
        for joint, entry in design.joints.items()
    }
    axes = {joint: pivot.axis for joint, pivot in assembly.pivots.items()}
    return build_body_graph(replace(design, joints=sketch), shapes, axes, directions, {})


def _measure(link: Document, points: list[Array], size: float) -> None:
    """Bring the lengths that a link declares up to date."""
    sides = [norm(b - a) for a, b in pairwise([*points, points[0]])]
    rounded = [tidy(side, size) for side in sides]
    if "length" in link:
        link["length"] = rounded[0]
    if "lengths" in link:
        # Nearly in a line, a triangle's height would magnify the rounding of its sides.
        link["lengths"] = rounded if 2.05 * max(sides) < sum(sides) else sides


def _aim(table: Document, key: str, direction: Array, was: Any) -> None:
    """Write a direction into a table, unless it still equals `was`."""
    if norm(direction - unit(was)) > 1e-9:
        table[key] = Position().write(tuple(np.round(direction, 12).tolist()))


def _riders(document: Document, assembly: Assembly) -> Iterator[tuple[Document, Any, str]]:
    """Yield each table whose positions are drawn on a body, with its entry and that body."""
    design, wheels = assembly.design, assembly.gearing.wheels
    by_entry = {wheel.entry: wheel for wheel in wheels.values()}
    for title, kind, name, entry in design.entries():
        if kind.declares and title != "joints" and name in document.get(title, ()):
            body = getattr(entry, "on", None) or name
            if wheel := by_entry.get(name):
                body = wheel.carrier if wheel.carrier in design.links else wheel.body
            yield document[title][name], entry, wheels[body].body if body in wheels else body


def _carry(table: Document, entry: Any, matrix: Array, size: float) -> None:
    """Move a table's positions and `axis` by the 4 x 4 matrix that moved its body."""
    if norm(matrix - np.eye(4)) < 1e-12 * size:
        return
    for declared in keys_of(type(entry)).values():
        value = getattr(entry, declared.attribute)
        options = (getattr(declared.type, each, None) for each in ("first", "second"))
        kind = next((k for k in (declared.type, *options) if isinstance(k, Position)), None)
        if kind is None or declared.name not in table or not isinstance(value, tuple):
            continue
        if not isinstance(kind, Direction):
            table[declared.name] = tidy_point((matrix @ [*value, 1])[:3], size)
        elif declared.name == "axis":
            _aim(table, "axis", matrix[:3, :3] @ unit(value), value)
