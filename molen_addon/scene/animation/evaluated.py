"""Reading the location, rotation or scale of an object or a bone, as Blender has evaluated it.

Constraints and parents move a thing without changing its properties. So a channel is read from the
evaluated matrix, in a space where it equals the property for as long as nothing else acts.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Euler, Matrix

from ...geometry.arrays import Array, vector

_PATH = re.compile(r"(?:(pose\.bones\[.+\])\.)?(location|rotation_euler|scale)\[([012])\]")


class Channel(NamedTuple):
    """One component of the location, Euler rotation or scale of an object or a pose bone."""

    bone: str  # the data path of a pose bone; empty for the object itself
    word: str  # "location", "rotation_euler" or "scale"
    axis: int

    def read(self, root: Any, item: Any) -> tuple[float, float]:
        """Return two terms whose sum is the channel's value. Both objects must be evaluated ones.

        For a rotation, they are the property's own value and what constraints and parents add, the
        latter only up to whole turns. For a location or a scale, the second term is 0.
        """
        owner = item.path_resolve(self.bone) if self.bone else item
        if self.bone:
            local = item.convert_space(
                pose_bone=owner, matrix=owner.matrix, from_space="POSE", to_space="LOCAL"
            )
        else:
            local = _shared_space(root, item).inverted_safe() @ item.matrix_world
        if self.word != "rotation_euler":
            found = local.translation if self.word == "location" else local.to_scale()
            return found[self.axis], 0.0
        own = Euler((0, 0, 0))
        if is_euler(owner):
            own = Euler(owner.rotation_euler, owner.rotation_mode)
        turned = local.decompose()[1].to_matrix()
        return own[self.axis], _twist(turned, self.axis) - _twist(own.to_matrix(), self.axis)


def channel_of(path: str) -> Channel | None:
    """Parse a data path as a `Channel`. Return None if it names any other property."""
    found = _PATH.fullmatch(path)
    return found and Channel(found[1] or "", found[2], int(found[3]))


def is_euler(owner: Any) -> bool:
    return owner.rotation_mode not in ("QUATERNION", "AXIS_ANGLE")


def _twist(m: Matrix, axis: int) -> float:
    """The angle about an axis in a rotation's swing-twist decomposition, which ignores a tilt."""
    i, j = (axis + 1) % 3, (axis + 2) % 3
    if m[axis][axis] < -0.9999:  # upside down, where the decomposition is singular
        return math.atan2(m[j][i] + m[i][j], m[i][i] - m[j][j])
    return math.atan2(m[j][i] - m[i][j], m[i][i] + m[j][j])


def _carriers(item: Any) -> Iterator[tuple[Any, str]]:
    """Yield an object's ancestors, nearest first, bones included.

    Each is given as the child of the ancestor object, and the bone's name or "".
    """
    while item.parent is not None:
        bone = _parent_bone(item)
        for each in [bone, *bone.parent_recursive] if bone else ():
            yield item, each.name
        yield item, ""
        item = item.parent


def _parent_bone(item: Any) -> Any:
    pose = item.parent.pose if item.parent_type == "BONE" else None
    return pose and pose.bones.get(item.parent_bone)


def _shared_space(root: Any, item: Any) -> Matrix:
    """Return the space of the nearest ancestor that `item` shares with `root`, or the world's.

    So a lever and a mechanism that are parented to one vehicle do not move each other when it
    turns.
    """
    shared = {(root.original, ""), *((c.parent.original, bone) for c, bone in _carriers(root))}
    for child, name in _carriers(item):
        if (child.parent.original, name) in shared:
            space = child.parent.matrix_world
            if name:
                posed = child.parent.pose.bones[name]
                space = space @ posed.matrix @ posed.bone.matrix_local.inverted()
            if own := _parent_bone(child):  # a child hangs on its bone's tail
                space = space @ own.bone.matrix_local @ Matrix.Translation((0, own.bone.length, 0))
            found: Matrix = space @ child.matrix_parent_inverse
            return found
    return Matrix.Identity(4)


def is_own(root: bpy.types.Object, item: Any) -> bool:
    """Whether an object's location, rotation and scale are its evaluated ones."""
    deltas = (*item.delta_location, *item.delta_rotation_euler, *(s - 1 for s in item.delta_scale))
    carried = item.parent is not None and (item.parent, item.parent_type) != (root, "OBJECT")
    return is_euler(item) and not (carried or any(deltas) or item.constraints or item.rigid_body)


def continuous(readings: Sequence[tuple[float, float]], beside: float) -> Array:
    """Sum the readings of `Channel.read`, adding the whole turns that make them continuous.

    The readings are three passes over the frames: `beside` frames before each, on it, and as far
    after. The speeds at both ends of a step tell how many turns it makes, so it may exceed half a
    turn.
    """
    own, added = vector(readings).T.reshape(2, 3, -1)
    before, after = _wrapped(np.diff(added, axis=0))
    leaving, arriving = after[:-1] / beside, before[1:] / beside
    # A key that jumps shows a speed on one side only.
    expected = np.where(np.abs(leaving) < np.abs(arriving), leaving, arriving)
    expected *= leaving * arriving > 0
    steps = expected + _wrapped(np.diff(added[1]) - expected)
    on = _wrapped(added[1, :1]) + np.append(0.0, np.cumsum(steps))
    return vector(own + np.array([on - before, on, on + after])).ravel()


def _wrapped(radians: Array) -> Array:
    return vector(radians - math.tau * np.round(radians / math.tau))
