# ruff: noqa: F811 (fixtures are imported)
"""The sidebar judges the whole motion, or says how much of it."""

import pytest

from tests.support.editing import studio  # noqa: F401
from tests.support.long_motions import long_motion

pytestmark = pytest.mark.blender


def shown_figures(studio, mechanism):
    from molen_addon.panels.mechanism import figures

    root = studio.create(mechanism.to_dict())
    return dict(figures(studio.live.solved(root), studio.storage.record_of(root)))


def test_a_late_jam_is_the_status(studio):
    studio.create(long_motion("slow_jam").to_dict())
    assert "it jams" in studio.status().error


def test_the_run_goes_to_the_last_key(studio):
    shown = shown_figures(studio, long_motion("slow_torque"))
    assert shown["Run"].startswith("20 s") and "Checked" not in shown


def test_a_shorter_duration_is_named(studio):
    shown = shown_figures(studio, long_motion("slow_jam").set("run.duration", 5))
    assert shown["Checked"] == "only the first 120 frames" and not studio.status().error
