"""A control is followed by its evaluated motion, whatever moves it."""

import math

import pytest

import molen_addon as molen
from tests.support.driving import empty, heading, keyed, opened
from tests.support.motions import arm

pytestmark = pytest.mark.blender


@pytest.fixture
def root(bpy, registered):
    """An arm whose shoulder follows a new control, which nothing moves yet."""
    bpy.context.scene.frame_end = 30
    root = opened(bpy, arm({"upper": {"rpm": 10}, "elbow": {"rpm": 0}}).to_dict())
    bpy.ops.molen.follow(name="upper")
    return root


def turning(bpy, item, degrees, path="rotation_euler", axis=2):
    """Steadily, from 0 on frame 1 to this on frame 21."""
    from molen_addon.scene.animation.fcurves import fcurves_of

    keyed(item, path, axis, {1: 0, 21: math.radians(degrees)})
    for curve in fcurves_of(item.id_data):
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"
    item.id_data.update_tag()
    bpy.context.view_layer.update()


def armature(bpy):
    """The bone "lever" is a child of "body". Both lie along Y, away from the origin."""
    item = bpy.data.objects.new("rig", bpy.data.armatures.new("rig"))
    bpy.context.scene.collection.objects.link(item)
    bpy.context.view_layer.objects.active = item
    bpy.ops.object.mode_set(mode="EDIT")
    body, lever = (item.data.edit_bones.new(name) for name in ("body", "lever"))
    body.head, body.tail, lever.head, lever.tail = (1, 0, 0), (1, 1, 0), (1, 1, 0), (1, 2, 0)
    lever.parent = body
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in item.pose.bones:
        bone.rotation_mode = "XYZ"
    return item


def hang(item, rig, bone):
    item.parent, item.parent_type, item.parent_bone = rig, "BONE", bone


def copied(bpy, control):
    control.constraints.new("COPY_ROTATION").target = source = empty(bpy)
    return source


def transformed(bpy, control):
    rig, mapping = armature(bpy), control.constraints.new("TRANSFORM")
    mapping.target, mapping.subtarget, mapping.target_space = rig, "lever", "LOCAL"
    mapping.map_from, mapping.map_to, mapping.use_motion_extrapolate = "LOCATION", "ROTATION", True
    mapping.map_to_z_from, mapping.from_max_x, mapping.to_max_z_rot = "X", 1, 1
    return rig.pose.bones["lever"], "location", 0


def driven(bpy, control):
    driver = control.driver_add("rotation_euler", 2).driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id, target.data_path = empty(bpy), "location[0]"
    return target.id, "location", 0


def parented(bpy, control):
    control.parent = empty(bpy)
    control.parent.parent = empty(bpy, "grandparent")
    return control.parent.parent


def on_a_bone(bpy, control):
    hang(control, armature(bpy), "lever")
    return control.parent.pose.bones["body"]


def by_delta(bpy, control):
    return control, "delta_rotation_euler", 2


def disabled(bpy, control):
    source = copied(bpy, control)
    source.hide_viewport = True
    return source


def tilted(bpy, control):
    control.parent = empty(bpy)
    control.parent.parent = empty(bpy, "dashboard")
    control.parent.parent.rotation_euler.x = math.pi / 2
    return control.parent


@pytest.mark.parametrize(
    "rig",
    [copied, transformed, driven, parented, on_a_bone, by_delta, disabled, tilted],
)
def test_the_part_turns_as_the_control_does_and_keeps_up_with_its_source(bpy, root, rig):
    source = rig(bpy, bpy.data.objects["upper control"])
    source, *channel = source if isinstance(source, tuple) else [source]
    for degrees in (150, -700):
        turning(bpy, source, degrees, *channel)
        for frame in (1, 6, 14, 21, 30):
            miss = heading(bpy, root(), frame) - degrees * min(frame - 1, 20) / 20
            assert (miss + 180) % 360 - 180 == pytest.approx(0, abs=0.02)
        assert last_value(root()) == pytest.approx(degrees, abs=0.02)


def last_value(root):
    from molen_addon.scene import live

    return live.document_of(root)["drivers"]["upper"]["values"][-1]


def test_more_than_half_a_turn_a_frame_keeps_its_turns(bpy, root):
    turning(bpy, copied(bpy, bpy.data.objects["upper control"]), 20 * 500)
    assert last_value(root()) == pytest.approx(10_000, abs=0.1)


def test_a_key_that_jumps_adds_no_turns(bpy, root):
    from molen_addon.scene.animation.fcurves import fcurves_of

    source = copied(bpy, bpy.data.objects["upper control"])
    turning(bpy, source, 100)
    fcurves_of(source)[0].keyframe_points[0].interpolation = "CONSTANT"
    bpy.context.view_layer.update()
    assert heading(bpy, root(), 20) == pytest.approx(0, abs=0.01)
    assert last_value(root()) == pytest.approx(100, abs=0.01)


def test_a_disabled_control_is_still_followed(bpy, root):
    control = bpy.data.objects["upper control"]
    source = copied(bpy, control)
    turning(bpy, source, 100)
    control.hide_viewport = True
    bpy.context.view_layer.update()
    turning(bpy, source, 40)
    assert last_value(root()) == pytest.approx(40, abs=0.01)


def test_sampling_pauses_for_blender_and_starts_again_on_a_change(bpy, root, monkeypatch):
    from molen_addon.scene import live
    from molen_addon.scene.live import following

    source = copied(bpy, bpy.data.objects["upper control"])
    turning(bpy, source, 10)
    monkeypatch.setattr(live.scheduler, "uses_workers", True)
    monkeypatch.setattr(following, "_SLICE", 0.0)
    turning(bpy, source, 100)
    for _ in range(6):
        assert following._tick() is not None and following.is_sampling(root())
        assert len(bpy.data.scenes) == 1 and last_value(root()) == pytest.approx(10, abs=0.01)
    turning(bpy, source, -60)
    slices = sum(1 for _ in iter(following._tick, None))
    assert slices == 90 // 8 and not following.is_sampling(root())
    table = live.document_of(root())["drivers"]["upper"]
    assert table["values"][-1] == pytest.approx(-60, abs=0.01)
    assert table["speeds"][0] == pytest.approx(-72, abs=0.1)


def test_strips_and_quaternions_are_followed(bpy, root):
    control = bpy.data.objects["upper control"]
    control.rotation_mode = "QUATERNION"
    for axis, (first, last) in {0: (1, 0.5), 3: (0, 0.75**0.5)}.items():
        keyed(control, "rotation_quaternion", axis, {1: first, 11: last})
    data = control.animation_data
    strip = data.nla_tracks.new().strips.new("turn", 6, data.action)
    data.action = None
    bpy.context.view_layer.update()
    assert [heading(bpy, root(), f) for f in (6, 11, 16)] == pytest.approx([0, 60, 120], abs=0.01)
    strip.scale = 2
    bpy.context.view_layer.update()
    assert heading(bpy, root(), 16) == pytest.approx(60, abs=0.01)


def test_a_limit_on_the_control_holds_the_part(bpy, root):
    control = bpy.data.objects["upper control"]
    limit = control.constraints.new("LIMIT_ROTATION")
    limit.use_limit_z, limit.max_z = True, math.radians(50)
    turning(bpy, control, 160)
    assert [heading(bpy, root(), frame) for frame in (6, 21)] == pytest.approx([40, 50], abs=0.01)


@pytest.mark.parametrize("bones", [False, True])
def test_what_carries_both_control_and_mechanism_does_not_count(bpy, root, bones):
    control = bpy.data.objects["upper control"]
    if bones:
        rig = armature(bpy)
        hang(root(), rig, "body")
        hang(control, rig, "lever")
        vehicle, lever = rig.pose.bones
    else:
        root().parent = vehicle = empty(bpy, "vehicle")
        control.parent = lever = empty(bpy)
        lever.parent = vehicle
    turning(bpy, vehicle, 70)
    turning(bpy, lever, 25)
    assert last_value(root()) == pytest.approx(25, abs=0.01)


def test_a_constrained_bone_leads_by_its_data_path(bpy, root):
    rig = armature(bpy)
    turning(bpy, copied(bpy, rig.pose.bones["lever"]), 400)
    path = 'pose.bones["lever"].rotation_euler[2]'
    bpy.ops.molen.follow(name="upper", item="rig", channel="OTHER", data_path=path)
    assert last_value(root()) == pytest.approx(400, abs=0.01)


def test_a_slide_follows_a_copied_location(bpy, registered):
    from molen_addon.scene import live

    bpy.context.scene.frame_end = 30
    slide = molen.Mechanism().joint("A", [0, 0]).link("cart", ["A"], slides={"along": [1, 0]})
    root = opened(bpy, slide.driver("cart", speed=1).to_dict())
    bpy.ops.molen.follow(name="cart")
    bpy.data.objects["cart control"].constraints.new("COPY_LOCATION").target = source = empty(bpy)
    keyed(source, "location", 0, {1: 0, 21: 0.04})
    bpy.context.view_layer.update()
    assert live.document_of(root())["drivers"]["cart"]["values"][-1] == pytest.approx(40, abs=1e-3)


def test_what_cannot_be_followed_is_named(bpy, root):
    from molen_addon.scene.live import following

    def fault():
        bpy.context.view_layer.update()
        return following.fault_of(root(), following.link_of(root(), "upper"))

    control = bpy.data.objects["upper control"]
    turning(bpy, control, 90)
    copy = control.constraints.new("COPY_ROTATION")
    copy.target = bpy.data.objects["fore"]
    assert "moves with this mechanism" in fault()
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.rigidbody.object_add()
    copy.target = bpy.context.active_object
    assert "'Cube' is moved by a rigid body simulation" in fault()
    assert last_value(root()) == pytest.approx(90, abs=0.01)


def rising_by_simulation(bpy):
    """An object whose vertices a Geometry Nodes simulation lifts by one unit a frame."""
    bpy.ops.mesh.primitive_plane_add()
    item, tree = bpy.context.active_object, bpy.data.node_groups.new("rise", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    kinds = ("SimulationInput", "SetPosition", "SimulationOutput")
    kinds = ("NodeGroupInput", *(f"GeometryNode{kind}" for kind in kinds), "NodeGroupOutput")
    nodes = [tree.nodes.new(kind) for kind in kinds]
    nodes[1].pair_with_output(nodes[3])
    nodes[2].inputs["Offset"].default_value = (0, 0, 1)
    for earlier, later in zip(nodes, nodes[1:], strict=False):  # noqa: RUF007
        tree.links.new(earlier.outputs["Geometry"], later.inputs["Geometry"])
    item.modifiers.new("rise", "NODES").node_group = tree
    return item


def test_sampling_leaves_the_frame_caches_and_unkeyed_poses(bpy, root):
    from molen_addon.scene.live import following

    scene, source = bpy.context.scene, copied(bpy, bpy.data.objects["upper control"])
    turning(bpy, source, 90)
    posed, rising = empty(bpy, "posed"), rising_by_simulation(bpy)
    keyed(posed, "location", 0, {1: 0, 21: 1})
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.rigidbody.object_add()
    falling = bpy.context.active_object

    def heights(frame):
        scene.frame_set(frame)
        risen = rising.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices[0].co.z
        return risen, falling.matrix_world.translation.z

    played = {frame: heights(frame) for frame in range(1, 13)}
    assert played[8][0] == 8 and played[8][1] < -0.1
    posed.location.x = 5
    bpy.context.view_layer.update()
    following.refresh(root())
    assert (scene.frame_current, posed.location.x, len(bpy.data.scenes)) == (12, 5, 1)
    assert [heights(frame) for frame in (4, 10, 7)] == [played[frame] for frame in (4, 10, 7)]
