"""The window script names Molen's modules in text, where no linter sees a move."""

import importlib.util
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.blender

SCRIPTS = Path(__file__).parents[2] / "scripts"


def test_every_module_that_a_script_names_exists(bpy):
    text = "".join(path.read_text("utf-8") for path in SCRIPTS.rglob("*.py"))
    names = set(re.findall(r"""\bmodule\(['"]([\w.]+)['"]\)""", text))
    assert "scene.live" in names
    assert [name for name in names if not importlib.util.find_spec(f"molen_addon.{name}")] == []
