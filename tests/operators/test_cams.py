"""Adding cams and Geneva drives from the sidebar."""

import json

import pytest

import molen_addon as molen

pytestmark = pytest.mark.blender


@pytest.fixture
def report(bpy):
    """Checks the current mechanism, which must be shown with no complaint."""
    from molen_addon.scene import live
    from molen_addon.scene.data import storage

    def check():
        root = storage.current_root(bpy.context)
        assert live.status_of(root).error == ""
        found = molen.Mechanism(**live.document_of(root)).check()
        assert found["errors"] == found["warnings"] == []
        return found

    molen.register()
    yield check
    molen.unregister()


@pytest.mark.parametrize("swings", [False, True])
@pytest.mark.parametrize("flat", [False, True])
def test_a_new_cam_runs(bpy, report, swings, flat):
    bpy.ops.molen.add_cam(swings=swings, flat=flat, at=(20, 5, 0))
    figures = report()["cams"]["cam"]
    assert figures["motion"] == ("swinging" if swings else "sliding")
    assert (figures["base_radius"], *figures["center"]) == pytest.approx((30, 20, 5, 0))
    assert {"cam", "follower", "cam.shoe" if flat else "cam.roller"} <= {*bpy.data.objects.keys()}


def test_a_new_geneva_drive_runs_and_a_cam_stands_clear_of_it(bpy, report):
    bpy.ops.molen.add_geneva(slots=5)
    assert (report()["period"], report()["genevas"]["wheel"]["slots"]) == (20, 5)
    bpy.ops.molen.add_cam()
    assert list(report()["drivers"]) == ["crank", "cam"]


def set_key(bpy, *path, action="set"):
    bpy.ops.molen.field(path=json.dumps(path), action=action)


def test_setting_a_size_starts_from_what_held(bpy, report):
    bpy.ops.molen.add_geneva(slots=5)
    bpy.ops.molen.add_cam()
    set_key(bpy, "cams", "cam", "base_radius", action="reset")
    set_key(bpy, "genevas", "wheel", "distance", action="reset")
    before = report()
    for path in (
        ("cams", "cam", "base_radius"),
        ("cams", "cam", "roller_radius"),
        ("genevas", "crank", "pin_radius"),
        ("genevas", "wheel", "distance"),
        ("genevas", "wheel", "clearance"),
    ):
        set_key(bpy, *path)
    after = report()
    for section, name in (("cams", "cam"), ("genevas", "wheel")):
        for key, value in before[section][name].items():
            if key.endswith(("radius", "distance")):
                assert after[section][name][key] == pytest.approx(value)


def test_a_dwell_becomes_a_rise_in_one_step(bpy, report):
    bpy.ops.molen.add_cam()
    stroke = report()["cams"]["cam"]["stroke"]
    set_key(bpy, "cams", "cam", "segments", 1, "rise")
    set_key(bpy, "cams", "cam", "segments", 1, "over")
    assert report()["cams"]["cam"]["stroke"] == pytest.approx(stroke + 1)
