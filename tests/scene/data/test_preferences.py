import pytest

import molen_addon as molen

pytestmark = pytest.mark.blender


@pytest.fixture
def preferences(bpy):
    import addon_utils

    addon_utils.enable(molen.__name__, default_set=True)
    yield bpy.context.preferences.addons[molen.__name__].preferences
    addon_utils.disable(molen.__name__, default_set=True)


def test_a_new_mechanism_has_the_preferred_units(bpy, preferences):
    from molen_addon.scene import live

    preferences.units = "cm"
    for start in (bpy.ops.molen.add_gear, bpy.ops.molen.new):
        start()
        assert live.document_of(live.selected(bpy.context)[0])["units"] == "cm"
    assert bpy.data.objects["gear"].dimensions.x == pytest.approx(0.04, rel=0.02)


def test_detail_changes_the_faces_and_not_the_size(bpy, preferences):
    bpy.ops.molen.add_gear()
    counts = []
    for preferences.detail in ("coarse", "normal", "fine"):
        bpy.ops.molen.rebuild()
        vertices = bpy.data.objects["gear"].data.vertices
        assert max(each.co.xy.length for each in vertices) == pytest.approx(0.02, rel=1e-3)
        counts.append(len(vertices))
    assert 1.5 * counts[0] < counts[1] < counts[2] / 1.5


def test_the_preferred_back_end_solves(bpy, preferences):
    from molen_addon.scene import live
    from molen_addon.solver.autodiff.backends import choose_backend

    bpy.ops.molen.add_gear()
    for preferences.backend, name in (("numpy", "numpy"), ("auto", choose_backend().name)):
        bpy.ops.molen.rebuild()
        poses = live.solved(live.selected(bpy.context)[0]).embodiment.poses
        assert poses.trajectory.model.backend.name == name
