"""Writing `ChannelKeys` as ordinary F-curves, in every version of Blender's animation data."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

import bpy
import numpy as np

from .channels import ChannelKeys

# Blender's own numbers for these, as foreach_set wants them.
_CONSTANT, _LINEAR, _BEZIER = 0, 1, 2
_FREE = 0
_POINTS = ("co", "handle_left", "handle_right")
GROUP = "Molen"  # the channel group of every baked curve; any other curve is the user's


def fcurves_of(item: bpy.types.Object) -> Any:
    """Return the F-curves that animate an object; an empty list if it has no action."""
    return strip_fcurves(item.animation_data)


def strip_fcurves(user: Any) -> Any:
    """Return the F-curves of an action's user: an NLA strip, or an object's animation data."""
    if user is None or user.action is None:
        return []
    if bpy.app.version < (4, 4):
        return user.action.fcurves
    strips = (strip for layer in user.action.layers for strip in layer.strips if user.action_slot)
    bags = (strip.channelbag(user.action_slot) for strip in strips)
    return next((bag.fcurves for bag in bags if bag), [])


def all_fcurves(action: Any) -> Iterator[Any]:
    """Yield an action's F-curves, for all of its slots."""
    for holder in _holders(action):
        yield from holder.fcurves


def _holders(action: Any) -> list[Any]:
    if bpy.app.version < (4, 4):
        return [action]
    return [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]


def is_baked(curve: Any) -> bool:
    """Whether a curve is Molen's baked motion, and not the user's."""
    return curve.group is not None and curve.group.name == GROUP


def has_baked(item: bpy.types.Object) -> bool:
    """Whether an object's action holds any of Molen's motion."""
    curves = fcurves_of(item)
    unmarked = item.get("molen_rest") is None  # of Molen 0.1, and linked or not yet migrated
    return bool(len(curves)) if unmarked else any(map(is_baked, curves))


def mark(curve: Any, curves: Any) -> None:
    """Mark one of `curves` as baked. It is locked, so that editing the user's keys spares it."""
    holder = next(each for each in _holders(curve.id_data) if each.fcurves == curves)
    curve.group = holder.groups.get(GROUP) or holder.groups.new(GROUP)
    curve.lock, curve.select = True, False


def make_editable(item: bpy.types.Object) -> None:
    """Give an object an action of its own, if it shares one with a duplicate or links it."""
    if (data := item.animation_data) is not None:
        if data.use_tweak_mode:
            data.use_tweak_mode = False
        _unshare(data)


def _unshare(user: Any) -> None:
    action = user.action
    if action is not None and (action.users - action.use_fake_user > 1 or action.library):
        user.action = action.copy()


def clear(item: bpy.types.Object, paths: Collection[str]) -> None:
    """Remove the baked F-curves of these properties, also from actions pushed down to the NLA."""
    data = item.animation_data
    if data is None:
        return
    make_editable(item)
    for user in (data, *(strip for track in data.nla_tracks for strip in track.strips)):
        if any(curve.data_path in paths and is_baked(curve) for curve in strip_fcurves(user)):
            _unshare(user)
            curves = strip_fcurves(user)
            for curve in [c for c in curves if c.data_path in paths and is_baked(c)]:
                curves.remove(curve)
    action = data.action
    if action is not None and not action.use_fake_user and not any(all_fcurves(action)):
        data.action = None
        bpy.data.actions.remove(action)


def write(
    item: bpy.types.Object, path: str, keys: ChannelKeys, first: int = 0, baked: bool = True
) -> None:
    """Animate a property from its element `first` on. A channel that is constant gets no curve.

    Curves that are not `baked` are the user's from then on.
    """
    sides = () if keys.thirds is None else zip(("left", "right"), keys.handles(), strict=True)
    handles = dict(sides)
    interpolation = np.full(len(keys.frames), _BEZIER if handles else _LINEAR, dtype=np.int32)
    if keys.jumps is not None:
        interpolation[keys.jumps] = _CONSTANT
    for row, values in enumerate(keys.values):
        if not keys.moves[row]:
            continue
        curve = new_curve(item, path, first + row)
        if baked:
            mark(curve, fcurves_of(item))
        points = curve.keyframe_points
        points.add(len(values))
        points.foreach_set("co", np.column_stack([keys.frames, values]).astype("f4").ravel())
        points.foreach_set("interpolation", interpolation)
        for side, positions in handles.items():
            points.foreach_set(f"handle_{side}_type", np.full(len(values), _FREE, dtype=np.int32))
            points.foreach_set(f"handle_{side}", positions[row].astype("f4").ravel())
        if keys.ending == "extend":
            curve.extrapolation = "LINEAR"
        elif keys.ending != "hold":
            cycles = curve.modifiers.new("CYCLES")
            cycles.mode_after = "REPEAT_OFFSET" if keys.ending == "advance" else "REPEAT"
            cycles.mode_before = "NONE" if keys.waits else cycles.mode_after
        points.handles_recalc()  # not `curve.update()`, which merges the two keys of a jump


def copy_to(item: bpy.types.Object, source: Any, path: str = "", sign: int = 1) -> None:
    """Give an object a copy of a curve that `write` made, times `sign`, on `path` if given."""
    channel = (path, 0) if path else (source.data_path, source.array_index)
    curve, count = new_curve(item, *channel), len(source.keyframe_points)
    mark(curve, fcurves_of(item))
    curve.keyframe_points.add(count)
    fields = dict.fromkeys(("interpolation", "handle_left_type", "handle_right_type"), (1, "i4"))
    for field, (width, kind) in (fields | dict.fromkeys(_POINTS, (2, "f4"))).items():
        source.keyframe_points.foreach_get(field, values := np.empty(width * count, dtype=kind))
        if field in _POINTS:
            values[1::2] *= sign
        curve.keyframe_points.foreach_set(field, values)
    curve.extrapolation = source.extrapolation
    for each in source.modifiers:
        cycles = curve.modifiers.new("CYCLES")
        cycles.mode_before, cycles.mode_after = each.mode_before, each.mode_after


def new_curve(item: bpy.types.Object, path: str, index: int) -> Any:
    """Return a new, empty F-curve for a channel, replacing any that it has."""
    curves = fcurves_of(item)
    if len(curves) and (old := curves.find(path, index=index)):
        curves.remove(old)
    data: Any = item.animation_data or item.animation_data_create()
    if data.action is None:
        data.action = bpy.data.actions.new(item.name)
    if bpy.app.version < (4, 4):
        return data.action.fcurves.new(path, index=index)
    return data.action.fcurve_ensure_for_datablock(item, path, index=index)


def driver_variables() -> Iterator[Any]:
    """Yield the variables of every editable driver in the file."""
    kinds = (each for each in bpy.data.bl_rna.properties if each.type == "COLLECTION")
    for block in (block for kind in kinds for block in getattr(bpy.data, kind.identifier)):
        for owner in (block, getattr(block, "node_tree", None)) if block.is_editable else ():
            for curve in getattr(getattr(owner, "animation_data", None), "drivers", ()):
                yield from curve.driver.variables
