import json

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.api.solving import embodiment_of
from tests.support.blender import CASES, built, vertices_of

pytestmark = pytest.mark.blender


def pair(first="wheel", second="pinion", teeth=18, **more):
    gears = {first: {"teeth": 36, "module": 2}, second: {"teeth": teeth, "meshes": first}}
    return molen.Mechanism(gears=gears, drivers={first: {"rpm": 30}}, **more)


def belt_drive(rpm, crossed):
    pulleys = {"big": {"diameter": 120, "at": [0, 0]}, "small": {"diameter": 40, "at": [150, 0]}}
    belts = {"belt": {"around": ["big", "small"], "crossed": crossed}}
    return molen.Mechanism(pulleys=pulleys, belts=belts, drivers={"big": {"rpm": rpm}})


def census(bpy):
    kinds = ("objects", "meshes", "curves", "actions", "materials", "collections")
    return {kind: sorted(block.name for block in getattr(bpy.data, kind)) for kind in kinds}


def test_a_mechanism_hangs_from_a_root_in_its_own_collection(bpy):
    root = built(bpy, pair(name="Pair"))
    assert (root.name, root.type) == ("Pair", "EMPTY")
    assert set(bpy.data.collections["Pair"].objects) == {root, *root.children_recursive}
    assert not bpy.context.scene.collection.objects


@pytest.mark.parametrize(("units", "metres"), [("mm", 0.001), ("in", 0.0254), ("m", 1)])
def test_parts_are_true_size_and_turn_on_their_origins(bpy, units, metres):
    built(bpy, pair(units=units))
    bpy.context.scene.frame_set(7)
    pinion = bpy.data.objects["pinion"]
    assert pinion.matrix_world.translation[:] == pytest.approx((54 * metres, 0, 0))
    radii = np.linalg.norm(vertices_of(bpy, pinion)[:, :2] - [54 * metres, 0], axis=1)
    assert radii.max() == pytest.approx(20 * metres, rel=1e-4)  # m (z + 2) / 2


def test_solids_are_closed_and_smooth_with_crisp_edges(bpy):
    built(bpy, molen.load(CASES / "geared_fourbar.toml"))
    for mesh in bpy.data.meshes:
        assert not mesh.validate(), mesh.name
        assert len(mesh.loops) == 2 * len(mesh.edges), mesh.name
    mesh = bpy.data.objects["pinion"].data
    faces = np.repeat([face.normal for face in mesh.polygons], 3, axis=0)
    corners = np.array([corner.vector for corner in mesh.corner_normals])
    agreement, flat = (faces * corners).sum(axis=1), np.abs(faces[:, 2]) > 0.999
    assert agreement[flat].min() > 0.9999
    assert 0.9 < np.median(agreement[~flat]) < 0.99999


def test_only_what_changes_is_keyed(bpy):
    from molen_addon.scene.animation.fcurves import fcurves_of

    built(bpy, molen.load(CASES / "geared_fourbar.toml"), duration=20)
    keys = {
        name: {(c.data_path, c.array_index): len(c.keyframe_points) for c in fcurves_of(item)}
        for name, item in bpy.data.objects.items()
    }
    assert keys["crank"] == {("delta_rotation_euler", 2): 2}
    assert keys["wheel"] == {}
    assert bpy.data.objects["wheel"].parent.name == "crank"
    assert set(keys["rocker"]) == {("delta_rotation_euler", 2)}
    assert set(keys["coupler"]) == {
        ("delta_rotation_euler", 2),
        ("delta_location", 0),
        ("delta_location", 1),
    }
    assert max(keys["coupler"].values()) < 100


@pytest.mark.parametrize("case", ["geared_fourbar", "planetary", "belts", "fourbar_tiny"])
def test_the_declaration_survives_saving(bpy, tmp_path, case):
    mechanism = molen.load(CASES / f"{case}.toml")
    name = built(bpy, mechanism).name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    stored = json.loads(bpy.data.objects[name]["molen"])
    assert stored["version"] == 2
    assert json.dumps(stored["mechanism"]) == json.dumps(mechanism.to_dict())
    assert molen.Mechanism(**stored["mechanism"]).to_dict() == mechanism.to_dict()


@pytest.mark.parametrize("case", ["geared_fourbar", "belts", "hoecken"])
def test_a_rebuild_adds_nothing(bpy, case):
    mechanism = molen.load(CASES / f"{case}.toml")
    root = built(bpy, mechanism)
    before = census(bpy)
    assert built(bpy, mechanism, root) == root
    assert census(bpy) == before


def test_a_rebuild_keeps_what_the_user_did(bpy):
    root = built(bpy, pair(up="y"))
    root.location.x, root.rotation_euler.x = 3, 0.5
    wheel, pinion = bpy.data.objects["wheel"], bpy.data.objects["pinion"]
    pinion.name = "renamed"
    pinion.data.materials[0] = bpy.data.materials.new("gold")
    pinion.modifiers.new("bevel", "BEVEL")
    pinion.keyframe_insert("hide_render", frame=5)
    wheel.data = bpy.data.meshes.new("sculpture")
    hand = bpy.data.objects.new("hand", None)
    hand.parent = pinion

    built(bpy, pair(teeth=24, up="y"), root)
    from molen_addon.scene.animation.fcurves import fcurves_of

    assert (root.location.x, root.rotation_euler.x) == (3, 0.5)
    assert pinion.delta_location.x == pytest.approx(0.060)
    assert (pinion.name, hand.parent, wheel.data.name) == ("renamed", pinion, "sculpture")
    assert [each.name for each in (*pinion.data.materials, *pinion.modifiers)] == ["gold", "bevel"]
    assert {curve.data_path for curve in fcurves_of(pinion)} == {
        "hide_render",
        "delta_rotation_euler",
    }
    bpy.context.scene.frame_set(13)
    assert pinion.delta_rotation_euler.z - wheel.delta_rotation_euler.z != 0


def test_a_part_that_is_gone_leaves_the_users_child_in_place(bpy):
    root = built(bpy, pair())
    hand = bpy.data.objects.new("hand", None)
    bpy.context.scene.collection.objects.link(hand)
    hand.parent = bpy.data.objects["pinion"]
    bpy.context.view_layer.update()
    built(bpy, pair(second="other", teeth=30), root)
    bpy.context.view_layer.update()
    assert not any("pinion" in name for names in census(bpy).values() for name in names)
    assert hand.matrix_world.translation[:] == pytest.approx((0.054, 0, 0))


def test_rebuilding_a_duplicate_leaves_the_original_alone(bpy):
    built(bpy, pair(name="Pair"))
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.duplicate(linked=True)
    original = bpy.data.objects["pinion"]
    bpy.context.scene.frame_set(9)
    before, count = vertices_of(bpy, original), len(bpy.data.objects)
    built(bpy, pair(teeth=30), bpy.data.objects["Pair.001"])
    bpy.context.scene.frame_set(9)
    assert (vertices_of(bpy, original) == before).all()
    assert bpy.data.objects["pinion.001"].delta_location.x == pytest.approx(0.066)
    assert len(bpy.data.objects) == count


def test_a_part_keeps_its_name_before_the_root(bpy):
    assert built(bpy, pair(name="wheel")).name == "wheel.001"
    assert bpy.data.objects["wheel"].type == "MESH"


def test_names_too_long_for_blender_stay_apart(bpy):
    from molen_addon.scene.data import storage

    names = ["歯車" * 45 + end for end in "ab"]
    root = built(bpy, pair(*names))
    assert sum("too long" in warning for warning in storage.record_of(root).warnings) == 2
    count = len(bpy.data.objects)
    built(bpy, pair(*names, teeth=24), root)
    assert len(bpy.data.objects) == count
    assert storage.made_under(root)[names[1]].delta_location.x == pytest.approx(0.060)


def test_a_chosen_colour_is_the_materials(bpy):
    shapes = {"ball": {"kind": "disc", "on": "wheel", "to": 20, "diameter": 9, "color": "#ff8000"}}
    built(bpy, pair(shapes=shapes))
    (material,) = bpy.data.objects["ball"].data.materials
    assert material.diffuse_color[:] == pytest.approx((1, 0.2159, 0, 1), abs=1e-4)


@pytest.mark.parametrize("crossed", [False, True])
@pytest.mark.parametrize("rpm", [20, -20])
def test_a_belts_marks_run_with_the_rim_of_its_pulley(bpy, rpm, crossed):
    built(bpy, belt_drive(rpm, crossed))
    for frame in (1, 40, 700):
        marks = []
        for each in (frame, frame + 1):
            bpy.context.scene.frame_set(each)
            x, y, _ = vertices_of(bpy, bpy.data.objects["belt.marks"]).reshape(-1, 8, 3).mean(1).T
            marks.append(1000 * (x + 1j * y))
        on_rim = marks[0].real < -20
        assert np.abs(marks[0][on_rim]) == pytest.approx(60, abs=1.5)
        turned = np.degrees(np.angle(marks[1] / marks[0]))[on_rim]
        assert len(turned) >= 2
        assert turned == pytest.approx(6 * rpm / 24, rel=0.03)


@pytest.mark.parametrize("crossed", [False, True])
def test_a_belts_marks_hug_it_through_its_twist(bpy, crossed):
    mechanism = belt_drive(7, crossed)
    built(bpy, mechanism)
    belt = bpy.data.objects["belt"]
    (thickness,) = (
        each.band.thickness / 1000 for each in embodiment_of(mechanism).pieces if each.band
    )
    for frame in range(1, 40, 3):
        bpy.context.scene.frame_set(frame)
        for point in vertices_of(bpy, bpy.data.objects["belt.marks"]) - belt.location:
            _, nearest, _, _ = belt.closest_point_on_mesh(point)
            assert np.linalg.norm(point - nearest) < thickness / 2


def test_a_trace_runs_through_its_joint(bpy):
    from molen_addon.scene.data import storage

    root = built(bpy, molen.load(CASES / "hoecken.toml"))
    ((name, trace),) = ((n, o) for n, o in storage.made_under(root).items() if o.type == "CURVE")
    (spline,) = trace.data.splines
    assert spline.use_cyclic_u
    points = np.array([point.co[:2] for point in spline.points])
    steps = np.roll(points, -1, axis=0) - points
    for frame in range(1, 25):
        bpy.context.scene.frame_set(frame)
        offsets = np.array(bpy.data.objects[name.split(".")[0]].matrix_world)[:2, 3] - points
        along = ((offsets * steps).sum(axis=1) / (steps**2).sum(axis=1)).clip(0, 1)
        gap = np.linalg.norm(offsets - along[:, None] * steps, axis=1).min()
        assert gap < trace.data.bevel_depth / 4
