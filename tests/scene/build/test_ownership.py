"""A mesh that the user has changed is kept, marked, and replaced only on request."""

# ruff: noqa: F811 (fixtures are imported)
import pytest

import molen_addon as molen
from tests.support.blender import MESH_WORK, in_edit_mode, vertices_of
from tests.support.editing import either, studio  # noqa: F401

pytestmark = pytest.mark.blender


def outdated(studio):
    studio.live.settle()
    return studio.storage.record_of(studio.root).outdated


@pytest.mark.parametrize("work", MESH_WORK)
def test_a_changed_mesh_is_kept_and_marked_until_it_is_replaced(studio, work):
    bpy, _, pinion = studio.bpy, studio.create(), studio.part("pinion")
    MESH_WORK[work](bpy, pinion)
    mesh = pinion.data.session_uid
    bpy.ops.molen.rebuild()
    assert (pinion.data.session_uid, outdated(studio)) == (mesh, ())
    for teeth, marked in ((24, ("pinion",)), (18, ()), (30, ("pinion",))):
        studio.teeth(teeth)
        assert (pinion.data.session_uid, outdated(studio)) == (mesh, marked)
    bpy.ops.molen.replace_mesh(part="pinion")
    assert (studio.shown_teeth(), outdated(studio)) == (30, ())
    studio.teeth(20)
    assert studio.shown_teeth() == 20


def test_a_changed_mesh_is_kept_by_the_early_pose_and_after_reopening(either, tmp_path):
    bpy = either.bpy
    either.create()
    MESH_WORK["a moved vertex"](bpy, either.part("pinion"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    mesh = either.part("pinion").data.session_uid
    either.teeth(24)
    assert (outdated(either), either.part("pinion").data.session_uid) == (("pinion",), mesh)


def test_looking_at_a_mesh_in_edit_mode_changes_nothing(studio):
    studio.create()
    in_edit_mode(studio.bpy, studio.part("pinion"), lambda: None)
    studio.teeth(24)
    assert (studio.shown_teeth(), outdated(studio)) == (24, ())


def test_an_edit_reads_only_the_meshes_that_it_would_replace(studio, monkeypatch):
    from molen_addon.scene.build import ownership

    studio.create()
    monkeypatch.setattr(ownership, "checksum_of", pytest.fail)
    studio.type(("drivers", "wheel", "rpm"), 20)
    assert studio.status() == studio.live.Status()


def test_a_painted_chain_is_kept_and_still_runs(studio):
    bpy, root = studio.bpy, studio.create(molen.load("bicycle").to_dict())
    (chain,) = (item for item in root.children_recursive if "Molen band" in item.modifiers)
    MESH_WORK["a colour attribute"](bpy, chain)
    bpy.ops.molen.rebuild()
    assert "Mine" in chain.data.attributes
    before = vertices_of(bpy, chain)
    bpy.context.scene.frame_set(3)
    assert abs(vertices_of(bpy, chain) - before).max() > 1e-3


def test_replacing_says_what_it_needs(studio):
    studio.create()
    with pytest.raises(RuntimeError, match="did you mean 'pinion'"):
        studio.bpy.ops.molen.replace_mesh(part="pinon")
    with pytest.raises(RuntimeError, match="select the part"):
        studio.bpy.ops.molen.replace_mesh()


def test_other_units_do_not_mark_a_changed_mesh_but_a_small_change_does(either):
    either.create()
    MESH_WORK["a moved vertex"](either.bpy, pinion := either.part("pinion"))
    mesh = pinion.data.session_uid
    for units in ("in", "cm", "mm"):
        either.type(("units",), units)
        assert (outdated(either), pinion.data.session_uid) == ((), mesh)
    either.live.edit(either.root, lambda document: document["gears"]["wheel"].update(module=2.001))
    assert outdated(either) == ("pinion",)
