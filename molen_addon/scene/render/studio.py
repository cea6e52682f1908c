"""A camera, lights, a backdrop and a floor for a mechanism of any size.

The lights are suns and a sky, whose brightness does not depend on distance.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...geometry.arrays import Array, basis, norm, unit, vector
from ..build.materials import linear, node_of, nodes_of
from ..data.viewport import look_at
from .framing import camera_axes, eye_for, swept_points

BACKDROP = "#d7dde5"
LENS, SENSOR = 70.0, 36.0  # mm
TAG = "molen_studio"  # on all that is made here, which is then the only kind to be replaced
FILL = 0.88  # the share of the picture's width or height that the mechanism sweeps


def set_up(
    scene: bpy.types.Scene, root: bpy.types.Object, view: tuple[float, float] | None
) -> None:
    """Add a camera, lights, floor and backdrop to a new file, and frame it in the viewports."""
    look_at(bpy.data.screens, *furnish(scene, [root], view))


def furnish(
    scene: bpy.types.Scene,
    roots: Collection[bpy.types.Object],
    view: tuple[float, float] | None,
    wanted: Collection[str] = ("camera", "lights", "floor", "backdrop"),
) -> tuple[Array, Array]:
    """Add the `wanted` items, fitted to the scene's picture size and frame range.

    `view` is an azimuth and an elevation. What an earlier call made of each wanted kind is
    replaced, and nothing else is removed. Returns the points that the mechanisms sweep, and the
    camera's axes.
    """
    points = swept_points(scene, *roots)
    rotation = camera_axes(points, view)
    if "camera" not in wanted and scene.camera is not None:  # light it for the user's own
        rotation = np.array(scene.camera.matrix_world.to_quaternion().to_matrix())
    _clear(scene, wanted)
    furniture = {}
    if "camera" in wanted:
        scene.camera = _camera(scene, points, rotation)
        furniture[scene.camera] = "camera"
    if "lights" in wanted:
        furniture |= dict.fromkeys(_suns(rotation, points), "lights")
    is_plain = scene.render.film_transparent or str(scene.render.engine) == "BLENDER_WORKBENCH"
    eye = scene.camera if scene.camera in furniture else None
    if "floor" in wanted and not is_plain and not (eye and eye.location.z <= points[:, 2].min()):
        furniture[_floor(points)] = "floor"
    for item, kind in furniture.items():
        item[TAG], item[f"{TAG}_name"] = kind, item.name
        _collection(scene).objects.link(item)
    if "backdrop" in wanted and not (scene.world and scene.world.get(TAG)):
        if scene.world is not None:
            scene.world.use_fake_user = True  # or saving would drop it
        scene.world = _sky()
        scene.world[TAG] = "backdrop"
    return points, rotation


def _collection(scene: bpy.types.Scene) -> bpy.types.Collection:
    for each in scene.collection.children_recursive:
        if each.get(TAG) and each.library is None:
            return each
    collection = bpy.data.collections.new("Studio")
    collection[TAG] = "all"
    scene.collection.children.link(collection)
    return collection


def _clear(scene: bpy.types.Scene, kinds: Collection[str]) -> None:
    """Remove earlier studio objects, except any the user renamed, copied, animated or built on."""
    for item in [item for item in scene.objects if item.get(TAG) in kinds]:
        data: Any = item.data
        is_used = item.animation_data or data.animation_data or item.constraints or item.parent
        is_copy = item.get(f"{TAG}_name") != item.name
        if is_used or is_copy or item.children or item.library or len(item.users_scene) > 1:
            continue
        bpy.data.objects.remove(item)
        if not data.users:
            materials = list(getattr(data, "materials", ()))
            bpy.data.batch_remove([data])
            bpy.data.batch_remove([m for m in materials if m and m.get(TAG) and not m.users])


def _placed(name: str, data: Any, place: Array, rotation: Array) -> bpy.types.Object:
    item = bpy.data.objects.new(name, data)
    item.location = place.tolist()
    item.rotation_euler = Matrix(rotation.tolist()).to_euler()
    return item


def _camera(scene: bpy.types.Scene, points: Array, rotation: Array) -> bpy.types.Object:
    size = vector([scene.render.resolution_x, scene.render.resolution_y])
    across, up = FILL * SENSOR / 2 / LENS * size / size.max()
    eye = eye_for(points, rotation, (across, up))
    distances = (eye - points) @ rotation[:, 2]
    camera = bpy.data.cameras.new("Camera")
    camera.lens, camera.sensor_width = LENS, SENSOR
    camera.clip_start, camera.clip_end = distances.min() / 20, distances.max() * 20
    camera.display_size = distances.min() / 10
    return _placed("Camera", camera, eye, rotation)


def _suns(view: Array, points: Array) -> list[bpy.types.Object]:
    """Make a key light over the camera's left shoulder, a fill on its right, and a back light."""
    right, _, back = view.T
    above = vector([0, 0, 1 if back[2] > -0.2 else -1])
    centre, size = points.mean(axis=0), norm(np.ptp(points, axis=0))
    suns = []
    for name, toward, strength, spread in (
        ("Key light", 0.55 * back - 0.75 * right + 0.9 * above, 1.7, 18),
        ("Fill light", 0.3 * back + right + 0.45 * above, 0.6, 40),
        ("Back light", -0.9 * back + 0.45 * right + 1.5 * above, 0.6, 30),
    ):
        sun: Any = bpy.data.lights.new(name, "SUN")
        sun.energy, sun.angle = strength, math.radians(spread)
        sun.shadow_maximum_resolution = size / 1000  # EEVEE's, which is 1 mm by default
        # Its place does not change its light. Here, its line in the viewport misses the parts.
        place = centre + size * (unit(toward) + 5 * above)
        suns.append(_placed(name, sun, place, basis(unit(toward))))
    return suns


def _sky() -> bpy.types.World:
    """Make a world that the camera sees as plain, and that metal reflects as a graded sky."""
    world = bpy.data.worlds.new("Studio")
    world.color = (0.43, 0.455, 0.49)  # for Workbench, whose exposure is raised
    settings: Any = world.cycles
    settings.sampling_method = "NONE"  # it is too even to be worth aiming at
    tree = nodes_of(world)
    new, link = tree.nodes.new, tree.links.new
    height, ramp = new("ShaderNodeSeparateXYZ"), new("ShaderNodeValToRGB")
    link(new("ShaderNodeTexCoord").outputs["Generated"], height.inputs[0])
    share = new("ShaderNodeMapRange")
    share.inputs["From Min"].default_value = -1
    link(height.outputs["Z"], share.inputs[0])
    link(share.outputs[0], ramp.inputs[0])
    ground, zenith = ramp.color_ramp.elements
    ground.color, zenith.color = (0.75, 0.76, 0.78, 1), (0.62, 0.63, 0.65, 1)
    ground.position = 0.47  # as bright as the floor, for pictures that have none
    ramp.color_ramp.elements.new(0.5).color = (0.36, 0.37, 0.39, 1)
    sky, backdrop = node_of(tree, "ShaderNodeBackground"), new("ShaderNodeBackground")
    link(ramp.outputs[0], sky.inputs[0])
    backdrop.inputs[0].default_value = linear(BACKDROP)
    mix = new("ShaderNodeMixShader")
    link(new("ShaderNodeLightPath").outputs["Is Camera Ray"], mix.inputs[0])
    link(sky.outputs[0], mix.inputs[1])
    link(backdrop.outputs[0], mix.inputs[2])
    link(mix.outputs[0], node_of(tree, "ShaderNodeOutputWorld").inputs[0])
    _arrange(tree)
    return world


def _floor(points: Array) -> bpy.types.Object:
    """Make a floor for shadows, which fades into the backdrop and so has no horizon."""
    low, high = points.min(axis=0), points.max(axis=0)
    mesh = bpy.data.meshes.new("Floor")
    mesh.from_pydata([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [], [(0, 1, 2, 3)])
    material = bpy.data.materials.new("Floor")
    material[TAG], material.diffuse_color = "floor", linear(BACKDROP)
    mesh.materials.append(material)
    tree = nodes_of(material)
    new, link = tree.nodes.new, tree.links.new
    tree.nodes.remove(node_of(tree, "ShaderNodeBsdfPrincipled"))
    paper, backdrop = new("ShaderNodeBsdfDiffuse"), new("ShaderNodeEmission")
    paper.inputs[0].default_value = (0.61, 0.645, 0.70, 1)
    backdrop.inputs[0].default_value = linear(BACKDROP)
    nearness, ramp = new("ShaderNodeTexGradient"), new("ShaderNodeValToRGB")
    nearness.gradient_type = "SPHERICAL"
    link(new("ShaderNodeTexCoord").outputs["Object"], nearness.inputs[0])
    link(nearness.outputs[1], ramp.inputs[0])
    ramp.color_ramp.interpolation = "EASE"
    ramp.color_ramp.elements[1].position = 0.7
    mix = new("ShaderNodeMixShader")
    link(ramp.outputs[0], mix.inputs[0])
    link(backdrop.outputs[0], mix.inputs[1])
    link(paper.outputs[0], mix.inputs[2])
    link(mix.outputs[0], node_of(tree, "ShaderNodeOutputMaterial").inputs[0])
    settings: Any = material.cycles
    settings.emission_sampling = "NONE"  # it is no lamp
    _arrange(tree)

    size = norm(high - low)
    floor = _placed("Floor", mesh, np.append((low + high)[:2] / 2, low[2] - size / 2000), np.eye(3))
    floor.scale = (3 * size,) * 3
    floor.hide_viewport = True
    return floor


def _arrange(tree: Any) -> None:
    """Lay nodes out from left to right, for whoever opens them."""
    columns = dict.fromkeys(tree.nodes, 0)
    for _ in tree.nodes:
        for link in tree.links:
            columns[link.from_node] = max(columns[link.from_node], columns[link.to_node] + 1)
    for index, (node, column) in enumerate(columns.items()):
        row = list(columns.values())[:index].count(column)
        node.location = (-300 * column, -350 * row)
