"""A control that overshoots makes its part wait, and Blender's messages name frames."""

import math
import re

import pytest

import molen_addon as molen
from tests.support.driving import in_file, keyed
from tests.support.editing import either  # noqa: F401
from tests.support.motions import arm, fourbar

pytestmark = pytest.mark.blender

SIZES = {"crank": 70, "coupler": 80, "rocker": 70}
DEAD = math.degrees(math.acos((70**2 + 100**2 - 150**2) / (2 * 70 * 100)))


@pytest.fixture
def s(either):  # noqa: F811
    return either


@pytest.mark.parametrize("limited", [False, True])
def test_a_part_waits_for_its_control_and_the_status_names_the_frames(s, limited):
    from molen_addon.scene.live import following

    document = fourbar({"rpm": 1}, **SIZES).to_dict()
    document["joints"]["A"] |= {"limits": [-60, 60]} if limited else {}
    stop, bpy = 60 if limited else DEAD, s.bpy
    s.create(document)
    bpy.context.scene.frame_end = 100
    bpy.ops.molen.follow(name="crank")
    control = bpy.data.objects["crank control"]
    keyed(control, "rotation_euler", 2, {1: 0, 31: math.radians(170), 61: 0, 91: -0.5})
    bpy.context.view_layer.update()
    following.catch_up()
    status, beyond = s.status(), []
    for frame in range(1, 101):
        x, y = in_file(bpy, s.root, s.part("B").name, frame)
        wanted = math.degrees(control.rotation_euler.z)
        assert math.degrees(math.atan2(y, x)) == pytest.approx(min(wanted, stop), abs=0.1)
        beyond += [frame] * (wanted > stop)
    (warning,) = (each for each in status.warnings if "waits" in each)
    frames = [int(each) for each in re.findall(r"frame (\d+)", warning)]
    assert not status.error and frames == pytest.approx([beyond[0], beyond[-1]], abs=1)


def test_a_jam_and_a_limit_are_told_in_frames(s):
    s.create(fourbar({"speed": DEAD / 2}, **SIZES).to_dict())
    assert s.status().error.startswith("at frame 49, with")
    s.live.set_options(s.root, start_frame=101)
    s.type(("joints", "A", "limits"), f"[-10, {DEAD / 2}]", typed=True)
    assert re.match("at frame 125, .* upper limit", s.status().error)


def test_a_missed_target_is_told_in_frames(s):
    points = [{"at": [100, 0], "seconds": 1}, {"at": [260, 0], "seconds": 2}]
    document = arm({}).target("tip", motion="waypoints", points=points).to_dict()
    document["joints"]["elbow"]["at"], document["joints"]["tip"]["at"] = [60, 80], [140, 80]
    s.create(document)
    (warning,) = (each for each in s.status().warnings if "cannot reach" in each)
    assert int(re.search(r"frame (\d+)", warning)[1]) == pytest.approx(49, abs=2)
    assert not re.search(r"\d s\b", warning)


def test_a_collision_is_told_in_frames(s):
    mechanism = molen.Mechanism(
        gears={"wheel": {"teeth": 20, "module": 2}},
        shapes={
            "hand": {"kind": "ball", "on": "wheel", "at": [50, 0, 30], "diameter": 10},
            "post": {"kind": "ball", "at": [0, 50, 30], "diameter": 10},
        },
        drivers={"wheel": {"rpm": 15}},
    )
    s.create(mechanism.to_dict())
    s.live.settle(collisions=True)
    (warning,) = (each for each in s.status().warnings if "run into" in each)
    assert 21 <= int(re.search(r"at frame (\d+)$", warning)[1]) <= 25
