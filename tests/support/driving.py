"""A mechanism in the studio, read back from Blender's own objects."""

import math

import numpy as np

import molen_addon as molen


def finished(work):
    """What a generator that pauses returns in the end."""
    while True:
        try:
            next(work)
        except StopIteration as done:
            return done.value


def opened(bpy, mechanism):
    """An example or a declaration, with an undo step behind it. Returns a finder of its root."""
    from molen_addon.scene import live
    from molen_addon.scene.data import storage

    document = molen.load(mechanism).to_dict() if isinstance(mechanism, str) else mechanism
    live.create(bpy.context, document)
    bpy.ops.ed.undo_push()
    return lambda: storage.roots_in(bpy.context.scene)[0]


def undoable(operator, **properties):
    """Call it as the interface does, which leaves an undo step."""
    assert operator("EXEC_DEFAULT", True, **properties) == {"FINISHED"}


def in_world(bpy, name, frame=None):
    if frame is not None:
        bpy.context.scene.frame_set(frame)
    bpy.context.view_layer.update()
    return np.array(bpy.data.objects[name].matrix_world.translation)


def in_file(bpy, root, name, frame=None):
    """X and Y of an object, in the mechanism's millimetres."""
    at = in_world(bpy, name, frame)
    return 1000 * (np.linalg.inv(np.array(root.matrix_world)) @ [*at, 1])[:2]


def keyed(item, path, index, keys):
    for frame, value in keys.items():
        if index < 0:
            item[path[2:-2]] = value
        else:
            getattr(item, path)[index] = value
        item.keyframe_insert(path, index=index, frame=frame)


def empty(bpy, name="leader"):
    item = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(item)
    return item


def heading(bpy, root, frame):
    x, y = in_file(bpy, root, "elbow", frame)
    return math.degrees(math.atan2(y, x))
