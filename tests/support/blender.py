"""Reading Blender's work back, in this process or in one that has never seen Molen."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

CASES = Path(__file__).parent.parent / "cases"

_PLAYER = """
import json, sys, bpy
job = json.loads(sys.stdin.read())
found = []
for path, frames in job["plays"]:
    bpy.ops.wm.open_mainfile(filepath=path)
    scene, poses = bpy.context.scene, {}
    for frame in frames:
        scene.frame_set(int(frame), subframe=frame % 1)
        for item in scene.objects:
            poses.setdefault(item.name, []).append([list(row) for row in item.matrix_world])
    found.append(poses)
assert "molen_addon" not in sys.modules
open(job["answer"], "w").write(json.dumps(found))
"""


def played(plays, folder):
    """For each .blend and its frames: every object's world matrices, (frames, 4, 4), by name."""
    answer = folder / "poses.json"
    job = {"plays": [(str(path), list(frames)) for path, frames in plays], "answer": str(answer)}
    command = [sys.executable, "-c", _PLAYER]
    subprocess.run(command, input=json.dumps(job), text=True, cwd=folder, check=True)
    found = json.loads(answer.read_text())
    return [{name: np.array(poses) for name, poses in each.items()} for each in found]


def degrees_between(a, b):
    """The angles between two stacks of rotations, from their distance: |A - B| = √8 sin(θ / 2)."""
    distance = np.linalg.norm(a[:, :3, :3] - b[:, :3, :3], axis=(1, 2))
    return np.degrees(2 * np.arcsin(np.minimum(distance / 8**0.5, 1)))


def vertices_of(bpy, item):
    """In the world, with modifiers applied."""
    shown = item.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.array([vertex.co for vertex in shown.to_mesh().vertices])
    shown.to_mesh_clear()
    matrix = np.array(shown.matrix_world)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def built(bpy, mechanism, root=None, duration=None):
    """Build into the open scene; return the root."""
    from molen_addon.scene.build import building

    return building.build(*building.solve_for_build(mechanism, duration), bpy.context.scene, root)


def operators(bpy):
    """Each of Molen's, with the names of its arguments."""
    kinds = {name: getattr(bpy.ops.molen, name).get_rna_type() for name in dir(bpy.ops.molen)}
    return {
        name: sorted(set(kind.properties.keys()) - {"rna_type"}) for name, kind in kinds.items()
    }


def pose_of(bpy, item, frame):
    """An object's matrix at a frame, in the space of its topmost parent: its mechanism's root."""
    top = item
    while top.parent:
        top = top.parent
    bpy.context.scene.frame_set(frame)
    return np.linalg.solve(top.matrix_world, item.matrix_world)


def select_only(bpy, item):
    bpy.context.view_layer.update()
    for each in bpy.context.view_layer.objects:
        each.select_set(each == item)
    bpy.context.view_layer.objects.active = item


def press_i(bpy, item, frame, shift=(0, 0, 0), turn=0.0, scale=1.0):
    """At a frame: move the object, turn it about its Z, scale it, and key it as the I key does."""
    from mathutils import Quaternion, Vector

    bpy.context.scene.frame_set(frame)
    item.location += Vector(shift)
    item.rotation_euler.z += turn
    item.rotation_quaternion @= Quaternion((0, 0, 1), turn)
    item.rotation_axis_angle = (turn, 0, 0, 1)
    item.scale *= scale
    kinds = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    for path in ("location", kinds.get(item.rotation_mode, "rotation_euler"), "scale"):
        assert item.keyframe_insert(path, group="Object Transforms")


def in_edit_mode(bpy, item, action):
    select_only(bpy, item)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    action()
    bpy.ops.object.mode_set(mode="OBJECT")


def _add(owner, name, amount):
    setattr(owner, name, getattr(owner, name) + amount)


# Each changes an object's mesh as a user might.
MESH_WORK = {
    "a moved vertex": lambda bpy, item: _add(item.data.vertices[5].co, "z", 1e-5),
    "a subdivision": lambda bpy, item: in_edit_mode(bpy, item, bpy.ops.mesh.subdivide),
    "a seam": lambda bpy, item: in_edit_mode(bpy, item, bpy.ops.mesh.mark_seam),
    "a second UV map": lambda bpy, item: item.data.uv_layers.new(name="Mine"),
    "a moved UV": lambda bpy, item: _add(item.data.uv_layers[0].uv[3].vector, "x", 0.01),
    "a vertex group": lambda bpy, item: item.vertex_groups.new().add([0], 1, "ADD"),
    "a shape key": lambda bpy, item: item.shape_key_add(),
    "a colour attribute": lambda bpy, item: item.data.attributes.new(
        "Mine", "FLOAT_COLOR", "POINT"
    ),
    "flat shading": lambda bpy, item: item.data.shade_flat(),
    "a sharp edge": lambda bpy, item: in_edit_mode(bpy, item, bpy.ops.mesh.mark_sharp),
    "a second material": lambda bpy, item: item.data.materials.append(None),
    "another mesh": lambda bpy, item: setattr(item, "data", bpy.data.meshes.new("Mine")),
    "another part's mesh": lambda bpy, item: setattr(item, "data", bpy.data.objects["wheel"].data),
}
