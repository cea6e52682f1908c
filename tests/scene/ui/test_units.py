"""Changing the units in the sidebar leaves the mechanism as it is in the scene."""

import numpy as np
import pytest

import molen_addon as molen
from tests.support.driving import empty, in_world, keyed
from tests.support.editing import studio  # noqa: F401
from tests.support.motions import arm

pytestmark = pytest.mark.blender

CART = molen.Mechanism().joint("A", [0, 0]).link("cart", ["A"], slides={"along": [1, 0]})


@pytest.fixture
def s(studio):  # noqa: F811
    studio.bpy.context.scene.frame_end = 30
    return studio


def places(s):
    """Of every part, in metres, with its size."""
    found = []
    for frame in (1, 8, 21):
        for _, item in sorted(s.storage.made_under(s.root).items()):
            found.append([*in_world(s.bpy, item.name, frame), *item.dimensions])
    return np.array(found)


@pytest.mark.parametrize("example", ["geared_fourbar", "cam", "excavator", "rack_and_pinion"])
def test_there_and_back(s, example):
    document = molen.load(example).to_dict()
    s.create(document)
    before = places(s)
    s.type(("units",), "in")
    assert s.live.document_of(s.root)["units"] == "in" and not s.status().error
    np.testing.assert_allclose(places(s), before, rtol=0, atol=1e-3 * np.abs(before).max())
    s.type(("units",), document.get("units", "mm"))
    assert s.live.document_of(s.root) == {"units": "mm"} | document


def test_resetting_the_units_converts_too(s):
    s.create(molen.load("excavator").to_dict())
    s.bpy.ops.molen.field(path='["units"]', action="reset")
    assert s.live.document_of(s.root)["joints"]["heel"]["at"] == [600, 1700]


@pytest.mark.parametrize("slides", [True, False])
@pytest.mark.parametrize(
    ("path", "axis"), [('["push"]', -1), ("location", 0), ("rotation_euler", 2)]
)
def test_a_control_moves_its_part_as_far_as_before(s, slides, path, axis):
    name, turns = "cart" if slides else "upper", {"upper": {"rpm": 1}, "elbow": {"rpm": 0}}
    s.create(
        CART.to_dict() | {"drivers": {"cart": {"speed": 1}}} if slides else arm(turns).to_dict()
    )
    leader = empty(s.bpy)
    keyed(leader, path, axis, {1: 0.0, 21: 30.0 if axis < 0 else 0.04})
    channel = path if axis < 0 else f"{path}[{axis}]"
    s.bpy.ops.molen.follow(name=name, item="leader", channel="OTHER", data_path=channel)
    before, declared = places(s)[:, :2], s.live.document_of(s.root)
    s.type(("units",), "in")
    leader.update_tag()
    np.testing.assert_allclose(places(s)[:, :2], before, rtol=0, atol=1e-6)
    s.type(("units",), "mm")
    s.bpy.context.view_layer.update()
    assert s.live.document_of(s.root) == {"units": "mm"} | declared


@pytest.mark.parametrize("text", ["x,y\n150,20\n90,70\n", "x (cm),y (cm)\n15,2\n9,7\n"])
def test_the_copy_of_a_lost_path_file_keeps_its_size(s, tmp_path, text):
    (file := tmp_path / "path.csv").write_text(text)
    s.create(arm({}).target("tip", motion="waypoints", file=str(file)).to_dict())
    before = places(s)[:, :2]
    s.type(("units",), "cm")
    assert not s.status().stale
    file.unlink()
    s.type(("units",), "in")
    np.testing.assert_allclose(places(s)[:, :2], before, rtol=0, atol=1e-5)
