"""Files that people typed, opened and saved from the sidebar."""

import pytest

import molen_addon as molen

pytestmark = pytest.mark.blender

TYPED = """\
# A reduction for the winch
units = 'mm'

[gears]
# From the old drill
pinion = {teeth=12, module=1.50}  # steel
wheel  = {teeth=36, meshes='pinion'}  # plywood

# The motor
[drivers.pinion]
rpm = 60.0
""".replace("\n", "\r\n").encode()


@pytest.fixture(autouse=True)
def _registered(bpy):
    molen.register()
    yield
    molen.unregister()


def test_comments_and_layout_last_through_edits_and_under_a_new_name(bpy, tmp_path):
    from molen_addon.model.renaming import rename
    from molen_addon.scene import live
    from molen_addon.scene.data import storage

    (first := tmp_path / "first.toml").write_bytes(TYPED)
    bpy.ops.molen.open(filepath=str(first))
    bpy.ops.molen.save(filepath=str(first))
    assert first.read_bytes() == TYPED

    root = storage.current_root(bpy.context)
    live.edit(root, lambda document: document["gears"]["wheel"].update(teeth=48))
    live.edit(root, lambda document: rename(document, "pinion", "small"))
    wanted = TYPED.replace(b"36", b"48").replace(b"'pinion'", b'"small"')
    for path in (tmp_path / "second.toml", first):
        bpy.ops.molen.save(filepath=str(path))
        assert path.read_bytes() == wanted.replace(b"pinion", b"small")


def test_a_readers_warnings_are_reported(bpy, tmp_path, capfd):
    (path := tmp_path / "a.toml").write_bytes(TYPED.replace(b"1.50", b"1.5, at=[30,5, 1]"))
    (points := tmp_path / "a.csv").write_text("x,y,seconds,feed\n100,40,1,500\n")
    with pytest.warns(molen.MolenWarning):
        bpy.ops.molen.open(filepath=str(path))
        bpy.ops.molen.example(example="arm_waypoints")
        bpy.ops.molen.load_path(filepath=str(points))
    reports = [line for line in capfd.readouterr().out.splitlines() if line.startswith("Warning: ")]
    assert any("line 6: `[30,5, 1]` is read as [30, 5, 1]" in line for line in reports), reports
    assert any("the numbers under 'feed' are not read" in line for line in reports), reports
