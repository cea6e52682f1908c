"""New things land under the click that placed the 3D cursor, in the mechanism's plane."""

import numpy as np
import pytest

import molen_addon as molen
from tests.support.driving import opened
from tests.support.motions import arm

pytestmark = pytest.mark.blender


def viewport(bpy):
    areas = bpy.context.window_manager.windows[0].screen.areas
    return next(each for each in areas if each.type == "VIEW_3D")


def click(bpy, root, at, projection, tilt=0.9, depth=0.8):
    """Leave the cursor as a click on this place does: on its line of sight, facing the view."""
    from mathutils import Euler, Vector

    view, cursor = viewport(bpy).spaces.active.region_3d, bpy.context.scene.cursor
    view.view_rotation = root.matrix_world.to_quaternion() @ Euler((tilt, 0, 0.4)).to_quaternion()
    view.view_location, view.view_distance = root.matrix_world.translation, 0.4
    view.view_perspective = projection
    point = root.matrix_world @ (Vector(at) / 1000)
    back = view.view_rotation @ Vector((0, 0, 0.4))
    eye = view.view_location + back if projection == "PERSP" else point + back
    cursor.location, cursor.rotation_euler = eye.lerp(point, depth), view.view_rotation.to_euler()
    bpy.context.view_layer.update()
    return view


@pytest.fixture
def root(bpy, registered):
    root = opened(
        bpy, arm({}).target("tip", motion="waypoints", points=[{"at": [180, 0]}]).to_dict()
    )
    root().location, root().rotation_euler, root().scale = (0.3, 0.1, 0.2), (1, 0.2, 0.5), (2, 2, 2)
    bpy.context.view_layer.update()
    return root()


def declared(root):
    from molen_addon.scene import live

    return live.document_of(root)


@pytest.mark.parametrize("projection", ["PERSP", "ORTHO"])
@pytest.mark.parametrize("depth", [0.8, 1.3])
@pytest.mark.parametrize("what", ["point", "joint", "gear", "pulley", "cam", "geneva"])
def test_it_lands_under_the_click(bpy, root, what, projection, depth):
    before = declared(root)
    bpy.ops.molen.select(name="upper")
    click(bpy, root, (70, -45, 0), projection, depth=depth)
    getattr(bpy.ops.molen, f"add_{what}")()
    section = "joints" if what in ("point", "joint") else f"{what}s"
    new = next(v for k, v in declared(root)[section].items() if k not in before.get(section, ()))
    at = new.get("at") or declared(root)["joints"][new["joint"]]["at"]
    assert at == pytest.approx([70, -45], abs=0.005)


def test_a_waypoint_shows_under_the_click(bpy, root):
    from molen_addon.scene.ui.overlay.sight import sight_of

    height = sight_of(bpy.context.scene, root).lift("tip")[2]
    click(bpy, root, (70, -45, height), "PERSP")
    bpy.ops.molen.add_waypoint()
    assert declared(root)["targets"]["tip"]["points"][1]["at"] == pytest.approx([70, -45], abs=0.01)


def test_the_click_counts_though_the_view_has_moved_since(bpy, root):
    view = click(bpy, root, (70, -45, 0), "PERSP")
    view.view_rotation, view.view_distance = (1, 0, 0, 0), 3
    with bpy.context.temp_override(area=viewport(bpy)):
        bpy.ops.molen.add_joint()
    assert declared(root)["joints"]["A"]["at"] == pytest.approx([70, -45], abs=0.005)


def test_a_plane_that_is_seen_edge_on_takes_the_nearest_place(bpy, root):
    click(bpy, root, (70, -45, 9), "ORTHO", tilt=np.pi / 2, depth=1)
    bpy.ops.molen.add_joint()
    assert declared(root)["joints"]["A"]["at"] == pytest.approx([70, -45], abs=0.005)


def test_a_point_lands_in_the_plane_of_its_link(bpy, registered):
    upright = molen.Mechanism().joint("A", [0, 20, 0], ground=True, axis=[0, 1, 0])
    upright.joint("B", [50, 20, 0], axis=[0, 1, 0]).link("crank", ["A", "B"])
    root = opened(bpy, upright.driver("crank", rpm=10).to_dict())()
    bpy.ops.molen.select(name="crank")
    click(bpy, root, (30, 20, 25), "PERSP")
    bpy.ops.molen.add_point()
    assert declared(root)["joints"]["C"]["at"] == pytest.approx([30, 20, 25], abs=0.005)
