import json
import tomllib
from pathlib import Path

import pytest

import molen_addon as molen

pytestmark = pytest.mark.blender


@pytest.fixture(autouse=True)
def _registered(bpy):
    molen.register()
    bpy.ops.molen.clear_recent()
    yield
    molen.unregister()


@pytest.mark.parametrize(("suffix", "parse"), [(".toml", tomllib.loads), (".json", json.loads)])
def test_what_was_built_is_saved_and_opened_again(bpy, tmp_path, suffix, parse):
    from molen_addon.scene import live
    from molen_addon.scene.data import storage

    bpy.ops.molen.add_gear(module=39.3)
    bpy.ops.molen.add_meshing_gear()
    built = live.document_of(storage.current_root(bpy.context))
    assert bpy.ops.molen.save(filepath=str(tmp_path / "pair"), format=suffix) == {"FINISHED"}
    path = tmp_path / f"pair{suffix}"
    assert parse(path.read_text())["gears"]["gear"]["module"] == 39.3
    bpy.ops.molen.open(filepath=str(path))
    assert len(storage.roots_in(bpy.context.scene)) == 1  # it is that file's now
    bpy.data.batch_remove(bpy.data.objects)
    bpy.ops.molen.open(filepath=str(path))
    opened = live.document_of(storage.current_root(bpy.context))
    assert molen.Mechanism(**opened).to_dict() == molen.Mechanism(**built).to_dict()


def test_a_refused_save_harms_no_file(bpy, tmp_path):
    from molen_addon.scene.data import recent

    path = tmp_path / "mine.toml"
    path.write_text("mine")
    bpy.ops.molen.add_gear()
    with pytest.raises(RuntimeError, match=r"saved as \.json or \.toml"):
        bpy.ops.molen.save(filepath=str(tmp_path / "mine.blend"))
    bpy.ops.molen.add_joint()
    with pytest.raises(RuntimeError, match=r"joints\.A: nothing holds this joint"):
        bpy.ops.molen.save(filepath=str(path))
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]
    assert recent.files() == ()


def test_recent_files_are_the_latest_each_once(bpy, tmp_path):
    from molen_addon.scene.data import recent

    bpy.ops.molen.add_gear()
    paths = [str(tmp_path / f"{number}.toml") for number in range(10)]
    for path in paths:
        bpy.ops.molen.save(filepath=path)
    bpy.ops.molen.open(filepath=paths[5])
    with pytest.raises(RuntimeError, match="there is no such file"):
        bpy.ops.molen.open(filepath=str(tmp_path / "gone.toml"))
    assert recent.files() == tuple(paths[number] for number in (5, 9, 8, 7, 6, 4, 3, 2))
    for damage in ("{", "7", '{"a": 1}', "[3]"):
        recent._list().write_text(damage)
        assert recent.files() == ()


def test_the_first_releases_list_of_recent_files_moves_to_molens_own_folder(bpy):
    from molen_addon.scene.data import recent

    (former := Path(bpy.utils.user_resource("CONFIG"), "molen-recent.json")).write_text(
        '["a.toml"]'
    )
    recent._list.cache_clear()
    assert recent.files() == ("a.toml",)
    assert not former.exists()


def test_a_new_mechanism_stands_clear_of_the_last(bpy):
    bpy.ops.molen.add_gear(teeth=200)
    bpy.ops.molen.new(title="Second", units="in")
    bpy.ops.molen.add_gear()
    bpy.context.view_layer.update()
    gear = bpy.context.active_object
    assert gear.parent.name == "Second"
    assert gear.dimensions.x == pytest.approx(2 * 0.0254, rel=0.02)
    assert gear.matrix_world.translation.x > 0.202 + 0.0254


def test_only_a_cube_round_the_mechanism_is_hidden(bpy):
    bpy.ops.mesh.primitive_cube_add(location=(5, 0, 0))
    cube = bpy.context.active_object
    bpy.ops.molen.add_gear()
    bpy.ops.molen.hide_cube()
    assert cube.visible_get()
    cube.location.x = 0
    bpy.context.view_layer.update()
    bpy.ops.molen.hide_cube()
    assert cube.hide_render and not cube.visible_get()


def test_the_menus_gain_an_entry_and_lose_it(bpy):
    def entries():
        menus = ("VIEW3D_MT_add", "TOPBAR_MT_file_import", "TOPBAR_MT_file_export")
        draws = (each for menu in menus for each in getattr(bpy.types, menu).draw._draw_funcs)
        return sum(each.__module__.endswith("panels.menus") for each in draws)

    assert entries() == 3
    molen.unregister()
    assert entries() == 0
    molen.register()
