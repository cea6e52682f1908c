import dataclasses
import re

import numpy as np
import pytest

from molen_addon.analysis.collisions import collision_warnings
from tests.support.embodiments import embodiment_for, overlaps


def warnings_of(**data):
    return collision_warnings(embodiment_for(data))


def two_gears(**second):
    gears = {
        "a": {"teeth": 20, "module": 2, "at": [0, 0], "offset": 0},
        "b": {"teeth": 20, "module": 2, "offset": 0, **second},
    }
    return warnings_of(gears=gears, drivers={"a": {"rpm": 10}, "b": {"rpm": 10}})


def test_gears_that_do_not_mesh_must_keep_their_tips_apart():
    assert two_gears(at=[43, 0]) == ["'a' and 'b' overlap"]
    assert two_gears(at=[44.2, 0]) == []
    assert two_gears(at=[43, 0, 40]) == []


def test_gears_on_crossed_axes():
    assert "'a' and 'b' overlap" in two_gears(at=[10, 0, 22], axis=[1, 0, 0])
    assert two_gears(at=[10, 0, 45], axis=[1, 0, 0]) == []


@pytest.mark.parametrize(("x", "hits"), [(15, True), (22.2, True), (22.7, False)])
def test_a_thin_shaft_through_a_wheel(x, hits):
    rod = {"kind": "shaft", "from": [x, -9, -400], "to": [x, 9, 400], "diameter": 1.2}
    gears = {"a": {"teeth": 20, "module": 2, "width": 1}}
    found = warnings_of(gears=gears, shapes={"rod": rod}, drivers={"a": {"rpm": 10}})
    assert found == (["'a' and 'rod' overlap"] if hits else [])


def test_a_sail_strikes_a_post_when_it_gets_there():
    shapes = {
        "sail": {"kind": "sail", "on": "a", "at": 30, "length": 200},
        "post": {"kind": "beam", "from": [-150, 0, 0], "to": [-150, 0, 60], "width": 4},
    }
    (line,) = warnings_of(gears={"a": {"teeth": 20}}, shapes=shapes, drivers={"a": {"rpm": 15}})
    time = re.fullmatch(r"'sail' and 'post' run into each other at (\S+) s", line)[1]
    # The leading board's edge is 3.2 + 80 / 9 ahead of the stock; the post, 2 before half a turn.
    assert float(time) == pytest.approx(2 - (3.2 + 80 / 9 + 2) / 148 / (np.pi / 2), abs=0.02)


@pytest.mark.parametrize("name", ["klann", "quick_return", "geared_fourbar"])
def test_links_pressed_into_one_layer_are_found_as_manifold_finds_them(name):
    embodiment = embodiment_for(name)
    links = embodiment.poses.assembly.design.links
    flat = tuple(
        dataclasses.replace(piece, origin=piece.origin * [1, 1, 0])
        for piece in embodiment.pieces
        if piece.name in links or piece.role == "gear"
    )
    pressed = dataclasses.replace(embodiment, pieces=flat)
    found = {tuple(re.findall("'(.*?)'", line)) for line in collision_warnings(pressed)}
    expected = overlaps(pressed)
    assert found >= expected != set()
    # A wheel counts as a full disc, so only it may be blamed for more.
    assert all("wheel" in pair for pair in found - expected)


def test_a_long_list_is_cut_short():
    gears = {f"g{k}": {"teeth": 20, "offset": 0, "at": [0.5 * k, 14 * (k % 2)]} for k in range(8)}
    found = warnings_of(gears=gears, drivers={name: {"rpm": 1} for name in gears})
    assert len(found) == 13
    assert re.fullmatch(r"\d+ more pairs of parts run into each other", found[-1])


def test_a_brief_late_move_is_not_stepped_over():
    twitch = {"motion": "keys", "times": [0, 500, 500.1, 500.2, 999], "values": [0, 0, 100, 0, 0]}
    found = warnings_of(
        joints={"A": {"at": [0, 0], "ground": True}, "B": {"at": [100, 0]}},
        links={"arm": {"joints": ["A", "B"]}},
        shapes={
            "post": {"kind": "shaft", "from": [0, 60, 20], "to": [0, 60, 99], "diameter": 9},
            "peg": {
                "kind": "shaft",
                "from": [60, 0, 0],
                "to": [60, 0, 50],
                "diameter": 9,
                "on": "arm",
            },
        },
        drivers={"arm": twitch},
    )
    assert "run into each other at 500.1 s" in found[0]
