"""A .blend holds no absolute path of Molen's, and its files are still found."""

# ruff: noqa: F811 (fixtures are imported)
import json
import shutil
from pathlib import Path

import pytest

import molen_addon as molen
from molen_addon import cli
from tests.support.editing import studio  # noqa: F401

pytestmark = pytest.mark.blender

RELEASED = Path(__file__).parents[2] / "released" / "0.1.0" / "scene.blend"


@pytest.fixture
def folder(tmp_path):
    """A project's folder, with a mechanism file and its waypoints in `parts`."""
    (parts := tmp_path / "secret-client" / "project" / "parts").mkdir(parents=True)
    mechanism = molen.load("arm_waypoints")
    molen.save_path(parts / "path.csv", mechanism.to_dict()["targets"]["tip"]["points"][:2])
    mechanism.set("targets.tip", {"motion": "waypoints", "file": str(parts / "path.csv")})
    mechanism.save(parts / "arm.toml")
    return parts.parent


@pytest.fixture
def opened(studio, folder):
    studio.bpy.ops.molen.open(filepath=str(folder / "parts" / "arm.toml"))
    return studio


def save(studio, path, **options):
    """Save uncompressed, and return the bytes."""
    path.parent.mkdir(exist_ok=True)
    studio.bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=False, **options)
    return path.read_bytes()


def leaks(data, path):
    """Whether the bytes name the project's folder, beyond Blender's own note of the file's path."""
    return b"secret-client" in data.replace(bytes(path), b"")


def assert_found(studio, folder):
    record = studio.storage.record_of(studio.root)
    assert record.source == str(folder / "parts" / "arm.toml")
    assert record.mechanism["targets"]["tip"]["file"] == str(folder / "parts" / "path.csv")
    assert list(record.copies) == [str(folder / "parts" / "path.csv")]
    status = studio.status()
    assert not (status.error or status.stale or any("gone" in each for each in status.warnings))


def test_the_first_save_and_a_save_elsewhere_store_relative_paths(opened, folder):
    for path, stored in (
        (folder / "a.blend", b"//parts/"),
        (folder / "b" / "b.blend", b"//../parts/"),
    ):
        data = save(opened, path)
        assert stored + b"arm.toml" in data and stored + b"path.csv" in data
        assert not leaks(data, path)
        assert "secret" not in opened.root["molen"]
        assert_found(opened, folder)
    opened.bpy.ops.wm.open_mainfile(filepath=str(path))
    assert_found(opened, folder)


def test_a_bad_edit_leaks_nothing(opened, folder):
    opened.type(("targets", "tip", "file"), str(folder / "nowhere.csv"))
    assert "nowhere.csv" in opened.status().error
    assert not leaks(save(opened, folder / "a.blend"), folder / "a.blend")


def test_saving_a_copy_or_failing_to_save_leaves_the_open_file_right(opened, folder):
    save(opened, folder / "a.blend")
    stored = opened.root["molen"]
    assert b"//../parts/arm.toml" in save(opened, folder / "b" / "b.blend", copy=True)
    with pytest.raises(RuntimeError):
        opened.bpy.ops.wm.save_as_mainfile(filepath=str(folder / "no" / "such" / "c.blend"))
    assert opened.root["molen"] == stored


def test_undo_past_a_save_elsewhere_still_finds_the_files(opened, folder):
    save(opened, folder / "a.blend")
    opened.push()
    opened.push()
    save(opened, folder / "b" / "b.blend")
    opened.bpy.ops.ed.undo()
    assert_found(opened, folder)


@pytest.mark.parametrize("link", [False, True], ids=["appended", "linked"])
@pytest.mark.parametrize("saved", [False, True])
def test_a_mechanism_in_another_file_finds_its_files(opened, folder, link, saved):
    bpy, name = opened.bpy, opened.root.users_collection[0].name
    save(opened, folder / "a.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    if saved:
        save(opened, folder / "b" / "b.blend")
    bring = bpy.ops.wm.link if link else bpy.ops.wm.append
    bring(directory=f"{folder}/a.blend/Collection/", filename=name, instance_collections=False)
    assert_found(opened, folder)
    save(opened, folder / "c" / "c.blend")
    bpy.ops.wm.open_mainfile(filepath=str(folder / "c" / "c.blend"))
    assert_found(opened, folder)


def test_molen_build_stores_relative_paths(studio, folder):
    path = folder / "out" / "a.blend"
    assert cli.main(["build", str(folder / "parts" / "arm.toml"), "-o", str(path)]) == 0
    shutil.copytree(folder, moved := folder.with_name("moved"))
    molen.unregister()  # so that the bytes are those of the build
    studio.bpy.ops.wm.open_mainfile(filepath=str(moved / "out" / "a.blend"))
    data = save(studio, plain := moved / "out" / "plain.blend")
    assert b"//../parts/path.csv" in data
    assert not leaks(data, plain)
    record = studio.storage.record_of(studio.root)
    assert record.mechanism["targets"]["tip"]["file"] == str(moved / "parts" / "path.csv")


@pytest.mark.parametrize("home", ["/home/secret-client/old", r"C:\Users\secret-client\old", None])
def test_a_record_of_the_first_release_loses_its_absolute_paths(opened, folder, home):
    """Its folder has since moved here, or with None has stayed and the .blend has moved."""
    save(opened, folder / "a.blend")
    data, separator = json.loads(opened.root["molen"]), "\\" if "\\" in str(home) else "/"
    del data["check"], data["outdated"]
    base = json.dumps(separator.join([home or str(folder), "parts", ""]))[1:-1]
    data |= {"version": 1, "home": home or str(folder.parent)}
    opened.root["molen"] = json.dumps(data).replace("//parts/", base)
    assert_found(opened, folder)
    assert not leaks(save(opened, folder / "a.blend"), folder / "a.blend")


def test_the_released_scene_forgets_its_folder(studio, tmp_path):
    studio.bpy.ops.wm.open_mainfile(filepath=str(RELEASED))
    roots = studio.storage.roots_in(studio.bpy.context.scene)
    (home,) = {json.loads(root["molen"])["home"] for root in roots}
    assert home.encode() not in save(studio, tmp_path / "a.blend")


def test_a_warning_keeps_only_the_names_of_files(studio):
    from dataclasses import replace

    root = studio.create()
    said = ("slower: /home/Ann Lee/x/core.so: bad", r"no 'C:\Users\Ann\core.pyd'", "1/3 and 2 / 5")
    studio.storage.store(root, replace(studio.storage.record_of(root), warnings=said))
    kept = ("slower: core.so: bad", "no 'core.pyd'", "1/3 and 2 / 5")
    assert studio.storage.record_of(root).warnings == kept
