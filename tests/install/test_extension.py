"""The zips, installed in a new Blender as a user would install them."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

import molen_addon as molen
from tests.support.commands import call, must

pytestmark = [pytest.mark.blender, pytest.mark.packaging]

EXAMPLE = "geared_fourbar"
# Blender has no tomlkit or cloudpickle, so those of the tests' own environment are hidden.
HIDE = """
import pkgutil, sys, sysconfig, types
site = sysconfig.get_path("purelib")
finder = pkgutil.get_importer(site)
sys.path_importer_cache[site] = types.SimpleNamespace(find_spec=lambda name, target=None:
    None if name in ("cloudpickle", "tomlkit") else finder.find_spec(name))
"""
INSTALL = """
import sys, bpy
bpy.ops.extensions.package_install_files(
    filepath=sys.argv[1], repo="user_default", enable_on_install=False)
"""
USE = """
import importlib, json, sys, warnings, bpy
bpy.ops.preferences.addon_enable(module="bl_ext.user_default.molen")
molen = importlib.import_module("bl_ext.user_default.molen")
with warnings.catch_warnings(record=True) as caught:
    result = molen.load(sys.argv[1]).simulate(duration=1, rate=10)
bpy.ops.molen.example(example=sys.argv[1])
(root,) = (item for item in bpy.data.objects if "molen" in item)
found = {
    "x": result["C.x"].tolist(),
    "backend": result.backend,
    "said": [str(each.message) for each in caught],
    "sidebar": importlib.import_module(".scene.live", molen.__name__).status_of(root).warnings,
    "modules": [name for name in sys.modules if name.endswith("._native") or "molen_addon" in name],
    "built": len(root.children_recursive),
    "libraries": [importlib.import_module(name).__file__ for name in ("cloudpickle", "tomlkit")],
}
bpy.ops.preferences.addon_disable(module=molen.__name__)
found["left"] = [name for name in dir(bpy.types) if name.startswith("MOLEN_")]
open("found.json", "w").write(json.dumps(found))
"""


def in_blender(script, argument, folder):
    must(sys.executable, "-c", HIDE + script, argument, cwd=folder, BLENDER_USER_RESOURCES=folder)


def used(folder):
    in_blender(USE, EXAMPLE, folder)
    found = json.loads((folder / "found.json").read_text())
    wanted = molen.load(EXAMPLE).simulate(duration=1, rate=10)
    np.testing.assert_allclose(found["x"], wanted["C.x"], atol=1e-9)
    assert found["built"] > 5
    assert found["left"] == []
    assert all(Path(file).is_relative_to(folder) for file in found["libraries"])
    return found


def test_this_platforms_zip_solves_in_c(native_zip, tmp_path):
    in_blender(INSTALL, native_zip, tmp_path)
    found = used(tmp_path)
    assert found["modules"] == ["bl_ext.user_default.molen.solver.autodiff._native"]
    assert (found["backend"], found["said"], found["sidebar"]) == ("native", [], [])


def test_the_pure_zip_does_the_same_on_numpy(zips, tmp_path):
    in_blender(INSTALL, zips[""], tmp_path)
    found = used(tmp_path)
    assert (found["backend"], found["modules"], found["sidebar"]) == ("numpy", [], [])


@pytest.mark.parametrize(("damage", "reason"), [("halved", "damaged"), ("junk", "does not load")])
def test_a_binary_that_will_not_load_falls_back_and_says_so(native_zip, tmp_path, damage, reason):
    in_blender(INSTALL, native_zip, tmp_path)
    binary, checksum = sorted(
        tmp_path.glob("extensions/user_default/molen/solver/autodiff/_native.*")
    )
    if damage == "halved":
        binary.write_bytes(binary.read_bytes()[: binary.stat().st_size // 2])
    else:  # with nothing to warn of it, so the system's loader must refuse it
        binary.write_bytes(b"not a library" * 1000)
        checksum.unlink()
    found = used(tmp_path)
    assert found["backend"] == "numpy"
    for said in (found["said"], found["sidebar"]):
        assert any("running on NumPy" in line and reason in line for line in said), said


CHILD = """
import importlib, subprocess, sys, bpy
bpy.ops.preferences.addon_enable(module="bl_ext.user_default.molen")
booting = importlib.import_module("bl_ext.user_default.molen.blender_process")
subprocess.run(booting.command_for(None, "probe", [sys.argv[1]]), check=True)
"""
PROBE = """
import cloudpickle, tomlkit
def main(argv):
    assert cloudpickle.__file__.startswith(argv[0]) and tomlkit.__file__.startswith(argv[0])
"""


def test_a_child_process_imports_the_bundled_wheels(zips, tmp_path):
    in_blender(INSTALL, zips[""], tmp_path)
    (tmp_path / "extensions/user_default/molen/probe.py").write_text(PROBE)
    in_blender(CHILD, tmp_path, tmp_path)


@pytest.mark.parametrize("last", ["pass", "molen.unregister()"])
def test_python_ends_with_its_own_status_once_molen_was_registered(tmp_path, last):
    """See scene/data/shutdown.py: without it, bpy 4.2 crashes here and 4.5 hangs."""
    script = f"import sys, bpy, molen_addon as molen; molen.register(); {last}; sys.exit(7)"
    path = molen.__path__[0] + "/.."
    assert call(sys.executable, "-c", script, cwd=tmp_path, PYTHONPATH=path).returncode == 7
