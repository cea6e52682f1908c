"""What every test shares."""

import os
from pathlib import Path

import pytest

import molen_addon
from molen_addon.scene.data.quiet import flush_outputs


def pytest_addoption(parser):
    parser.addoption("--copy", type=Path, help="the folder that molen_addon must come from")
    parser.addoption("--zips", type=Path, help="the extension's zips, if they are built already")


def pytest_configure(config):
    """A run on an installed or sanitized copy must not quietly test the checkout instead."""
    folder = config.getoption("copy")
    if folder and not Path(molen_addon.__file__).is_relative_to(folder):
        raise pytest.UsageError(f"molen_addon came from {molen_addon.__file__}, not {folder}")


@pytest.fixture(scope="session", autouse=True)
def _own_blender_settings(tmp_path_factory):
    """Keep Blender, here and in child processes, away from the settings of whoever runs this."""
    os.environ["BLENDER_USER_RESOURCES"] = str(tmp_path_factory.mktemp("blender-user"))


@pytest.fixture
def bpy():
    """The real Blender, with an empty file open."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    yield bpy
    flush_outputs()  # or Blender's chatter would spill into the next test's output


@pytest.fixture
def registered(bpy):
    """The same, with Molen's operators and panels."""
    molen_addon.register()
    yield
    molen_addon.unregister()
