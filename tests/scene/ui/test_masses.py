# ruff: noqa: F811 (fixtures are imported)
"""Link sizes, inertia tensors and lift-off, in the sidebar and the scene."""

import json

import numpy as np
import pytest

from tests.support.cams import cam
from tests.support.editing import studio  # noqa: F401
from tests.support.linkages import case

pytestmark = pytest.mark.blender


def act(studio, path, action):
    assert studio.bpy.ops.molen.field(path=json.dumps(path), action=action) == {"FINISHED"}
    studio.live.settle()


def test_typed_sizes_shape_the_mesh(studio):
    studio.create(case("fourbar").to_dict())
    for path, value in ((("links", "crank", "width"), 16), (("links", "crank", "thickness"), 6)):
        act(studio, path, "set")
        assert not studio.status().error
        studio.type(path, value)
    studio.live.settle()
    points = [vertex.co for vertex in studio.part("crank").data.vertices]
    assert 1000 * np.ptp(points, axis=0) == pytest.approx([46, 16, 6], abs=0.01)


def test_an_inertia_becomes_the_parts_tensor_which_stays_symmetric(studio):
    mechanism = case("fourbar").set("links.crank.mass", 2)
    part, path = mechanism.check()["masses"]["crank"], ("links", "crank", "inertia")
    root = studio.create(mechanism.to_dict())

    def inertia():
        return np.array(studio.live.document_of(root)["links"]["crank"]["inertia"])

    act(studio, path, "set")
    assert inertia() == pytest.approx(part["inertia"], rel=1e-5)
    act(studio, path, "switch")
    assert inertia() == pytest.approx(np.array(part["tensor"]), abs=1e-5 * part["inertia"])
    studio.type((*path, 0, 1), "1e-6", typed=True)
    assert inertia()[0, 1] == inertia()[1, 0] == 1e-6
    assert not studio.status().error
    studio.type((*path, 2, 2), 5)
    assert "no body has the principal moments" in str(studio.status().error)


def test_the_status_names_a_cam_that_lets_go(studio):
    mechanism = cam(rpm=3000).set("links.follower.mass", 1).load("tip", force=[0, -20])
    studio.create(mechanism.to_dict())
    assert any("would have to pull 'follower'" in each for each in studio.status().warnings)
