"""The sidebar's fields: properties that store nothing, but read and write the declaration.

A panel cannot make properties while it draws, and a property's tooltip is fixed. So one property
group has a property for every declared key, and the scene has a pool of such groups. `field_at`
lends a group to each value on show. They belong to the scene so that Blender makes each edit an
undo step. An edit arrives at `_set`, which passes it to `live.edit`.
"""

from __future__ import annotations

from collections import OrderedDict
from functools import partial
from typing import Any

import bpy

from ...editing.defaults import Hints, assign, choices
from ...editing.units import keeping_size
from ...model.documents import Path, Spot, locate
from ...model.errors import MolenError
from .. import live
from ..data import storage
from ..live.hints import hints_for
from . import widgets
from .widgets import Widget

_POOL = "molen_fields"
_SLOTS = 400  # more than any sidebar shows at once
_BLANKS = {"number": 0.0, "fine": 0.0, "whole": 0, "choice": 0, "flag": False, "color": (0, 0, 0)}

_names: dict[Widget, str] = {}
_lent: OrderedDict[tuple[int, Path], str] = OrderedDict()  # the least recently drawn first
_owners: dict[str, tuple[int, str, Path]] = {}  # by slot: its root's id and name, and its path
_classes: list[Any] = []


def field_at(
    context: Any, root: bpy.types.Object, path: Path, typed: bool = False
) -> tuple[Any, str]:
    """Return the group and property name for the value at `path`, as `layout.prop` takes them.

    With `typed`, or if the usual widget cannot hold the value, it is a text field that takes TOML.
    """
    document = storage.record_of(root).mechanism
    spot, key = locate(document, path), (root.session_uid, path)
    if key not in _lent:
        _lent[key] = f"s{len(_lent)}" if len(_lent) < _SLOTS else _lent.popitem(last=False)[1]
    _lent.move_to_end(key)
    _owners[_lent[key]] = root.session_uid, root.name, path
    offered = widgets.widgets_for(spot.form, spot.key)
    offered = [each for each in offered if each in _names] or widgets.widgets_for(spot.form, None)
    offered = [each for each in offered if each in _names]
    unit = getattr(spot.form, "unit", "")
    is_length = unit == "length" or (isinstance(path[-1], int) and not unit)
    is_fine = is_length and document.get("units") in ("m", "in")
    if offered[0].style == "number" and (is_fine or (not unit and path[0] == "gears")):
        offered = offered[1:]
    fits = spot.raw is None or widgets.shown(offered[0], spot) is not None
    widget = offered[0] if fits and not typed else offered[-1]
    return getattr(getattr(context.scene, _POOL), _lent[key]), _names[widget]


def lent_to(group: Any) -> tuple[bpy.types.Object, Path, Spot] | None:
    """Return the root, path and value that a group stands for; None if they are gone."""
    uid, name, path = _owners.get(group.path_from_id().rpartition(".")[2], (0, "", ()))
    root = bpy.data.objects.get(name)
    if root is None or root.session_uid != uid:
        root = next((each for each in bpy.data.objects if each.session_uid == uid), None)
    try:
        return (root, path, locate(storage.record_of(root).mechanism, path)) if root else None
    except (MolenError, KeyError):
        return None


def _get(widget: Widget, group: Any) -> Any:
    found = lent_to(group)
    value = widgets.shown(widget, found[2]) if found else None
    return _BLANKS.get(widget.style, "") if value is None else value


def _set(widget: Widget, group: Any, value: Any) -> None:
    """Write a field's new value to the declaration. A refusal is shown in the sidebar."""
    if (found := lent_to(group)) is None:
        return
    root, path, spot = found
    value = widgets.stored(widget, spot, value)
    if value is widgets.UNCHANGED or (value == spot.raw and type(value) is type(spot.raw)):
        return
    if value is None and isinstance(path[-1], int) and widget.style == "typed":
        value = ""  # a blank number is a fault, and must not shift its neighbours
    try:
        hints = hints_for(root, path) if widget.style == "choice" else Hints()
        live.edit(root, keeping_size(lambda document: assign(document, path, value, hints)))
        live.complain("")
        live.finish_quick()
    except MolenError as error:
        live.complain(str(error))


def _search(group: Any, context: Any, text: str) -> list[str]:
    found = lent_to(group)
    return choices(storage.record_of(found[0]).mechanism, found[1]) if found else []


def _property(widget: Widget) -> Any:
    get, put = partial(_get, widget), partial(_set, widget)  # Blender takes only plain functions
    return widgets.property_of(
        widget, _search, get=lambda self: get(self), set=lambda self, value: put(self, value)
    )


def _group(name: str, properties: dict[str, Any]) -> Any:
    made: Any = type(name, (bpy.types.PropertyGroup,), {"__annotations__": properties})
    bpy.utils.register_class(made)
    _classes.append(made)
    return made


def register() -> None:
    props: Any = bpy.props
    _names.update({each: f"{each.style}_{n}" for n, each in enumerate(widgets.all_widgets())})
    field = _group("MOLEN_PG_field", {name: _property(each) for each, name in _names.items()})
    slots = {f"s{number}": props.PointerProperty(type=field) for number in range(_SLOTS)}
    setattr(bpy.types.Scene, _POOL, props.PointerProperty(type=_group("MOLEN_PG_fields", slots)))


def unregister() -> None:
    delattr(bpy.types.Scene, _POOL)
    while _classes:
        bpy.utils.unregister_class(_classes.pop())
    for each in (_names, _lent, _owners):
        each.clear()
