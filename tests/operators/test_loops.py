"""A loop's two ends are compared as Blender evaluates them: surfaces in the world, by material."""

import math
from fractions import Fraction

import numpy as np
import pytest

import molen_addon as molen

pytestmark = [pytest.mark.blender, pytest.mark.usefixtures("registered")]


def created(bpy, document):
    from molen_addon.scene import live

    document = molen.load(document).to_dict() if isinstance(document, str) else document
    return live.create(bpy.context, document, look=False)


def pair(rpm="5/3", **wheel):
    """The wheel takes 36 s a turn, so one tooth passes each second."""
    gears = {
        "wheel": {"teeth": 36, "spokes": 0, **wheel},
        "pinion": {"teeth": 17, "meshes": "wheel"},
    }
    return {"gears": gears, "drivers": {"wheel": {"rpm": rpm}}}


def seen(bpy, frame):
    bpy.context.scene.frame_set(math.floor(frame), subframe=frame % 1)
    graph, found = bpy.context.evaluated_depsgraph_get(), {}
    for item in bpy.context.scene.objects:
        if item.type == "MESH" and not item.hide_render:
            shown = item.evaluated_get(graph)
            mesh, matrix = shown.to_mesh(), np.array(shown.matrix_world)
            points = np.empty((len(mesh.vertices), 3), "f4")
            corners = np.empty((len(mesh.loop_triangles), 3), "i4")
            mesh.vertices.foreach_get("co", points.ravel())
            mesh.loop_triangles.foreach_get("vertices", corners.ravel())
            shown.to_mesh_clear()
            world = points @ matrix[:3, :3].T + matrix[:3, 3]
            found.setdefault(item.active_material, []).append(world[corners])
    return {material: np.concatenate(each) for material, each in found.items()}


def gap(bpy, first, second):
    """How far a vertex at one frame is from the surface at the other, over the mechanism's size."""
    from mathutils.bvhtree import BVHTree

    before, after, worst = seen(bpy, first), seen(bpy, second), 0.0
    size = np.linalg.norm(np.ptp(np.concatenate(list(before.values())), axis=(0, 1)))
    for material, triangles in before.items():
        corners = np.arange(3 * len(triangles)).reshape(-1, 3).tolist()
        tree = BVHTree.FromPolygons((triangles * 1000 / size).reshape(-1, 3).tolist(), corners)
        points = np.unique(after[material].reshape(-1, 3), axis=0) * 1000 / size
        worst = max(worst, *(tree.find_nearest(point)[3] for point in points[::3].tolist()))
    return worst / 1000


FACETS = 6e-4  # what the corners of round things leave


def looped(bpy):
    """Make the loop, see that it is one, and give its frames."""
    assert bpy.ops.molen.loop() == {"FINISHED"}
    scene = bpy.context.scene
    assert gap(bpy, scene.frame_start, scene.frame_end + 1) < FACETS
    return scene.frame_end + 1 - scene.frame_start


@pytest.mark.parametrize(
    ("wheel", "seconds"),
    [
        ({}, 1),
        ({"spokes": 6}, 6),
        ({"spokes": 5}, 36),
        ({"bore": 8, "bore_shape": "keyed"}, 36),
        ({"bore": 8, "bore_shape": "d"}, 36),
    ],
)
def test_a_gear_repeats_when_all_of_it_does(bpy, wheel, seconds):
    created(bpy, pair(**wheel))
    assert looped(bpy) == 24 * seconds
    assert gap(bpy, 1, 1 + (24 if seconds > 1 else 12)) > 2 * FACETS


@pytest.mark.parametrize(
    ("example", "frames"),
    [
        ("planetary", 96),  # a third of the carrier's turn: the planets change places
        ("geneva", 48),  # one slot
        ("cam", 72),
        ("bicycle", 96),
        ("belt_drive", 480),  # its marks keep step
        ("fourbar", 48),
    ],
)
def test_examples_loop(bpy, example, frames):
    created(bpy, example)
    assert looped(bpy) == frames
    assert gap(bpy, 1, 1 + frames / 2 + 0.3) > 2 * FACETS


def test_a_chain_needs_two_links_to_pass(bpy):
    pulleys = {"a": {"teeth": 15, "spokes": 0}, "b": {"teeth": 11, "spokes": 0, "at": [150, 0]}}
    belts = molen.load("bicycle").to_dict()["belts"]
    belts = {"chain": {"size": next(iter(belts.values()))["size"], "around": ["a", "b"]}}
    created(bpy, {"pulleys": pulleys, "belts": belts, "drivers": {"a": {"rpm": 4}}})
    assert looped(bpy) == 48  # a tooth a second


def test_attached_meshes_count_and_hidden_solids_do_not(bpy):
    created(bpy, pair(spokes=5))
    bpy.ops.mesh.primitive_cube_add(size=0.01, location=(0, 0, 0.02))
    cube = bpy.context.active_object
    bpy.context.scene.frame_set(1)
    bpy.ops.molen.attach(part="wheel", hide=True)
    assert looped(bpy) == 9 * 24

    cube.data.materials.append(bpy.data.materials.new("checks"))
    from molen_addon.scene.build.materials import nodes_of

    nodes_of(cube.active_material).nodes.new("ShaderNodeTexChecker")
    assert looped(bpy) == 36 * 24
    cube.data.materials.clear()
    cube.location.x = 0.004
    assert looped(bpy) == 36 * 24


def test_a_loop_begins_at_the_start_frame_and_fills_whole_frames(bpy):
    root = created(bpy, pair(rpm=30))  # a tooth is 4/3 of a frame
    root.molen_start_frame = 1001
    assert looped(bpy) == 4
    assert bpy.context.scene.frame_start == 1001
    assert gap(bpy, 1000.75, 1004.75) < FACETS  # where the first frame's shutter opens


@pytest.mark.parametrize(("example", "fps_base"), [("pendulum", 1), ("fourbar", 1.001)])
def test_the_speed_gives_way_a_little_where_no_frames_fit(bpy, example, fps_base):
    from molen_addon.scene import live

    bpy.context.scene.render.fps_base = fps_base
    root = created(bpy, example)
    before = live.solved(root).embodiment.poses.period
    assert looped(bpy) < 120
    assert 0 < abs(live.solved(root).embodiment.poses.period / before - 1) < 0.01


@pytest.mark.parametrize("example", ["fourbar", "waving_arm", "five_bar_plotter"])
def test_the_speed_can_be_fitted_to_the_range(bpy, example):
    from molen_addon.scene import live

    root, scene = created(bpy, example), bpy.context.scene
    scene.frame_start, scene.frame_end = 11, 260
    assert gap(bpy, 11, 261) > 10 * FACETS
    assert bpy.ops.molen.fit_speed() == {"FINISHED"}
    assert (scene.frame_start, scene.frame_end) == (11, 260)
    assert gap(bpy, 11, 261) < 1e-4
    if example == "fourbar":  # five turns in 250 frames, for 5.2 at 30 rpm
        (driver,) = live.document_of(root)["drivers"].values()
        assert Fraction(str(driver["rpm"])) == Fraction(5 * 60 * 24, 250)


def test_fitting_is_one_undo_step(bpy):
    from molen_addon.scene import live

    name = created(bpy, "fourbar").name
    before, bpy.context.scene.frame_end = live.document_of(bpy.data.objects[name]), 100
    bpy.ops.ed.undo_push()
    bpy.ops.molen.fit_speed("EXEC_DEFAULT", True)
    assert live.document_of(bpy.data.objects[name]) != before
    bpy.ops.ed.undo()
    assert live.document_of(bpy.data.objects[name]) == before
    assert gap(bpy, 1, 49) < 1e-4


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("arm_waypoints", "never repeats"),
        (pair(rpm="1/10000", spokes=5), "Blender holds"),
        (pair() | {"drivers": {}}, "mend the mechanism first"),
    ],
)
def test_what_cannot_loop_says_why(bpy, document, message):
    created(bpy, document)
    end = bpy.context.scene.frame_end
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.molen.loop()
    assert bpy.context.scene.frame_end == end
