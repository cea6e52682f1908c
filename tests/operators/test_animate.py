"""Attaching, the start frame, long ranges and motion blur, all by way of the sidebar."""

import math

import numpy as np
import pytest

import molen_addon as molen
from tests.support.blender import degrees_between

pytestmark = [pytest.mark.blender, pytest.mark.usefixtures("registered")]


def created(bpy, document):
    from molen_addon.scene import live

    document = molen.load(document).to_dict() if isinstance(document, str) else document
    return live.create(bpy.context, document, look=False)


def pair(rpm=30):
    gears = {"big": {"teeth": 53}, "small": {"teeth": 17, "meshes": "big"}}
    return {"name": "Pair", "gears": gears, "drivers": {"small": {"rpm": rpm}}}


def world(bpy, name, frame=None):
    if frame is not None:
        bpy.context.scene.frame_set(math.floor(frame), subframe=frame % 1)
    bpy.context.view_layer.update()
    return np.array(bpy.data.objects[name].matrix_world)


def on_part(bpy, frame=None):
    return np.linalg.solve(world(bpy, "small", frame), world(bpy, "Cube"))


@pytest.fixture
def root(bpy):
    """A pair that stands askew, at frame 9, and the user's cube, which is selected."""
    root = created(bpy, pair())
    root.location, root.rotation_euler, root.scale = (1, 2, 3), (0.3, 0.2, 0.1), (2, 2, 2)
    bpy.context.scene.frame_set(9)
    bpy.ops.mesh.primitive_cube_add(size=0.01, location=(1.1, 2, 3.05), rotation=(1, 0, 2))
    return root


def test_a_mesh_keeps_its_place_and_rides_through_edits(bpy, root):
    from molen_addon.scene import live

    before = world(bpy, "Cube")
    bpy.data.objects["small"].select_set(True)
    bpy.context.view_layer.objects.active = bpy.data.objects["small"]
    assert bpy.ops.molen.attach(hide=True) == {"FINISHED"}
    assert world(bpy, "Cube") == pytest.approx(before, abs=1e-5)
    riding = on_part(bpy)
    live.edit(root, lambda document: document["gears"]["big"].update(teeth=70))
    bpy.ops.molen.rebuild()
    assert on_part(bpy, 20) == pytest.approx(riding, abs=1e-5)
    assert np.abs(world(bpy, "Cube") - before).max() > 0.1
    assert bpy.data.objects["small"].hide_render
    assert not bpy.data.objects["small"].visible_get()

    before = world(bpy, "Cube")
    assert bpy.ops.molen.detach() == {"FINISHED"}
    assert world(bpy, "Cube", 30) == pytest.approx(before, abs=1e-5)
    assert bpy.data.objects["small"].visible_get()
    assert not bpy.data.objects["small"].hide_render


@pytest.mark.parametrize("loss", ["deleted", "undeclared"])
def test_a_mesh_finds_a_part_that_comes_back(bpy, root, loss):
    from molen_addon.scene import live

    bpy.ops.molen.attach(part="small")
    riding = on_part(bpy)
    if loss == "deleted":
        bpy.data.objects.remove(bpy.data.objects["small"])
        live.rebuild(root)
    else:
        alone = {"gears": {"big": {"teeth": 53}}, "drivers": {"big": {"rpm": 1}}}
        live.edit(root, lambda document: document.update(alone))
        assert "small" not in bpy.data.objects
        live.edit(root, lambda document: document.update(pair()))
    assert on_part(bpy, 15) == pytest.approx(riding, abs=1e-5)


def test_attaching_is_one_undo_step(bpy, root):
    bpy.ops.ed.undo_push()
    bpy.ops.molen.attach("EXEC_DEFAULT", True, part="small", hide=True)
    bpy.ops.ed.undo()
    assert bpy.data.objects["Cube"].parent is None
    assert bpy.data.objects["small"].visible_get()
    bpy.ops.ed.redo()
    assert bpy.data.objects["Cube"].parent.name == "small"


def test_what_cannot_be_attached_says_why(bpy, root):
    with pytest.raises(RuntimeError, match="did you mean 'small'"):
        bpy.ops.molen.attach(part="smal")
    with pytest.raises(RuntimeError, match="attached to a part"):
        bpy.ops.molen.detach()
    root.parent = bpy.data.objects["Cube"]
    with pytest.raises(RuntimeError, match="cannot ride on it"):
        bpy.ops.molen.attach(part="small")


@pytest.mark.parametrize("example", ["geared_fourbar", "rack_and_pinion", "arm_waypoints"])
def test_a_start_frame_delays_everything(bpy, example):
    root = created(bpy, example)
    names = [item.name for item in root.children_recursive]

    def poses(*frames):
        return np.array([world(bpy, name, frame) for frame in frames for name in names])

    before = poses(1, 1, 1, 8, 30.5)
    root.molen_start_frame = 101
    assert poses(3, 100.5, 101, 108, 130.5) == pytest.approx(before, abs=1e-4)


def test_it_may_be_running_before_its_start(bpy):
    root = created(bpy, "geared_fourbar")
    before = world(bpy, "rocker", 42)
    root.molen_start_frame, root.molen_wait = 101, False
    assert world(bpy, "rocker", 142 - 48) == pytest.approx(before, abs=1e-4)


def test_a_run_that_ends_stops_as_one_and_can_be_lengthened(bpy):
    document = molen.load("pendulum").to_dict() | {"run": {"duration": 2}}
    next(iter(document["drivers"].values()))["damping"] = 0.1
    document["gears"], document["drivers"]["fan"] = {"fan": {"teeth": 20}}, {"rpm": 7}
    created(bpy, document)
    bpy.context.scene.frame_end = 100
    assert world(bpy, "fan", 90) == pytest.approx(world(bpy, "fan", 49))
    bpy.ops.molen.run_to_end()
    turn = degrees_between(world(bpy, "fan", 97)[None], world(bpy, "fan", 1)[None])
    assert turn == pytest.approx(7 * 6 * 4, abs=0.005)


@pytest.mark.parametrize("start", [1, 1001, 500_000])
@pytest.mark.parametrize("linkage", [False, True])
def test_hours_of_frames_stay_exact_though_the_run_is_one_period(bpy, start, linkage):
    from molen_addon.scene import live

    fourbar = molen.load("fourbar").set("drivers.crank.rpm", 997).to_dict()
    root, scene = created(bpy, fourbar if linkage else pair(2999)), bpy.context.scene
    root.molen_start_frame, scene.frame_end = start, start + 3 * 3600 * 24
    assert live.status_of(root).stale
    bpy.ops.molen.rebuild()
    assert not live.status_of(root).stale
    embodiment = live.solved(root).embodiment
    frames = scene.frame_end - np.random.default_rng(0).integers(0, 20_000, 12)
    for piece in (piece for piece in embodiment.pieces if piece.name == piece.body):
        found = np.array([world(bpy, piece.name, int(frame)) for frame in frames])
        found = np.linalg.solve(world(bpy, root.name), found)
        wanted = (
            embodiment.poses.matrices(piece.body, (frames - start) / 24)[:, :3, :3] @ piece.rotation
        )
        assert degrees_between(found, wanted).max() < 0.005, piece.name


@pytest.mark.parametrize("rpm", [2003, -2003, 4001])
def test_a_fast_gear_blurs_through_its_true_arc(bpy, tmp_path, rpm):
    """A lamp rides on it and draws 250 degrees, or a whole ring, while the shutter is open."""
    from molen_addon.scene import live
    from molen_addon.scene.animation import fcurves
    from molen_addon.scene.build import materials
    from molen_addon.scene.render import rendering

    root, scene = created(bpy, pair(rpm)), bpy.context.scene
    scene.frame_end = 2000
    live.rebuild(root)
    scene.frame_set(1)
    x = bpy.data.objects["small"].delta_location.x
    bpy.ops.mesh.primitive_cube_add(size=0.003, location=(x + 0.02, 0, 0))
    glow = bpy.data.materials.new("glow")
    inputs = materials.node_of(materials.nodes_of(glow), "ShaderNodeBsdfPrincipled").inputs
    inputs["Emission Strength"].default_value = 50
    bpy.context.active_object.data.materials.append(glow)
    bpy.ops.molen.attach(part="small")
    for item in root.children_recursive:
        item.hide_render = item.name != "Cube"
    bpy.ops.object.camera_add(location=(x, 0, 1), rotation=(0, 0, 0))
    scene.camera = bpy.context.active_object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 0.048
    rendering.configure(scene, (48, 48), "cycles", 600)
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 0.5
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False

    (curve,) = fcurves.fcurves_of(bpy.data.objects["small"])
    assert curve.modifiers  # so its last key is a seam
    shed = next(key.co.x for key in curve.keyframe_points if key.interpolation == "CONSTANT")
    for frame in (1, shed, curve.keyframe_points[-1].co.x):
        rendering.render_still(scene, tmp_path / "blur.png", frame)
        image = bpy.data.images.load(str(tmp_path / "blur.png"))
        light = np.array(image.pixels).reshape(48, 48, 4)[..., 0]
        away = np.arange(-180, 180, 10)
        angles = np.radians(away + 6 * rpm * (frame - 1) / 24)
        lit = light[(24 + 20 * np.sin(angles)).astype(int), (24 + 20 * np.cos(angles)).astype(int)]
        half = abs(rpm) * 6 / 24 / 4
        assert (lit[np.abs(away) < half - 5] > 0.3).all()
        assert (lit[np.abs(away) > half + 10] < 0.05).all()
