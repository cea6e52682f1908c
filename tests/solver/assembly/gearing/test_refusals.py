"""Each refusal names the gears, and says what would work."""

import re

import pytest

from molen_addon.model.errors import InputError, MechanismError
from tests.support.gears import gears, place

RING = 'r = { kind = "internal", coaxial = "s", teeth = '
CANNOT_MESH = [
    ('a = { teeth = 20, module = 1 }; b = { teeth = 20, module = 2, meshes = "a" }', "module is 2"),
    (
        "a = { teeth = 20, pressure_angle = 25 };"
        'b = { teeth = 20, pressure_angle = 20, meshes = "a" }',
        "pressure angle is 20",
    ),
    (
        'a = { teeth = 20, helix = 15 }; b = { teeth = 20, helix = 15, meshes = "a" }',
        "hand.*-15 would",
    ),
    (
        'a = { teeth = 20, helix = 15 }; b = { teeth = 20, helix = -9, meshes = "a" }',
        "helix.*-15 would",
    ),
    (
        'a = { teeth = 30, helix = 6 }; b = { kind = "worm", hand = "left", meshes = "a" }',
        "wrong hand",
    ),
    (
        'a = { teeth = 20, at = [0, 0] }; b = { teeth = 20, at = [22, 0], meshes = "a" }',
        "need 20.*24 teeth",
    ),
    (
        'a = { teeth = 20, at = [0, 0, 1] }; b = { teeth = 20, at = [20, 0, 9], meshes = "a" }',
        "8 out of line",
    ),
    (
        'a = { teeth = 20, axis = [1, 0, 0] }; b = { teeth = 20, axis = [0, 0, 1], meshes = "a" }',
        "not parallel",
    ),
    ('a = { teeth = 20 }; b = { kind = "bevel", teeth = 20, meshes = "a" }', "meshes with"),
    ('a = { teeth = 20 }; b = { kind = "internal", teeth = 20, meshes = "a" }', "more teeth"),
    ('a = { teeth = 40 }; b = { kind = "internal", teeth = 41, meshes = "a" }', "49 teeth"),
    (
        'a = { kind = "bevel", teeth = 20, at = [0, 0, 0], axis = [0, 0, 1] };'
        'b = { kind = "bevel", teeth = 30, at = [12, 0, 15], axis = [1, 0, 0], meshes = "a" }',
        r"stand at \[10, 0, 15\]",
    ),
    (
        'a = { kind = "bevel", teeth = 20, axis = [0, 0, 1] };'
        'b = { kind = "bevel", teeth = 30, axis = [0, 0, 1], meshes = "a" }',
        "parallel",
    ),
    (
        'a = { kind = "bevel", teeth = 20, axis = [0, 0, 1], shaft_angle = 60 };'
        'b = { kind = "bevel", teeth = 30, axis = [1, 0, 0], meshes = "a" }',
        "make 90 degrees",
    ),
    (
        'a = { kind = "bevel", teeth = 20, shift = 0.3 };'
        'b = { kind = "bevel", teeth = 30, meshes = "a" }',
        "`shift = -0.3`",
    ),
    (
        'a = { kind = "crown", teeth = 12 }; b = { kind = "lantern", teeth = 60, meshes = "a" }',
        "swing",
    ),
    (
        "a = { teeth = 20, at = [0, 0] }; b = { teeth = 20, at = [50, 0] };"
        'i = { teeth = 20, meshes = ["a", "b"] }',
        "10 more teeth",
    ),
    (
        's = { teeth = 24 }; p = { teeth = 18, meshes = ["s", "r"] };' + RING + "62 }",
        "'r' 60 teeth",
    ),
    (
        's = { teeth = 24 }; p = { teeth = 18, meshes = ["s", "r"], copies = 5 };' + RING + "60 }",
        "p.copies.*360/84.*1, 2, 3, 4, 6$",
    ),
    (
        's = { teeth = 12 }; p = { teeth = 30, meshes = ["s", "r"], copies = 4 };' + RING + "72 }",
        "3 at most",
    ),
    (
        's = { teeth = 24 }; p = { teeth = 18, meshes = ["s", "r"] };'
        'q = { teeth = 18, meshes = ["s", "r"], toward = 100 };' + RING + "60 }",
        "360/84",
    ),
    ('a = { teeth = 20, at = [0, 0] }; b = { teeth = 20, at = [5, 0], on = "a" }', "off the shaft"),
]
BAD_INPUT = [
    ("a = { module = 2 }", "a.teeth: this key is missing"),
    ("a = { teeth = 1 }", "a.teeth: the gaps would reach the axis"),
    ("a = { teeth = 5, shift = -0.8 }", "a.(teeth|shift)"),
    ('a = { teeth = 20 }; b = { teeth = 2, backlash = 5, meshes = "a" }', "b.teeth"),
    ('a = { kind = "bevel", teeth = 1, shift = 3 }', "a.teeth"),
    ('a = { kind = "crown", teeth = 4 }', "a.teeth"),
    ("a = { teeth = 20, bore = 1e-9 }", "a.bore"),
    ("a = { teeth = 20, backlash = 9 }", "a.backlash"),
    ("a = { teeth = 20, helix = 85 }", "a.helix.*too steep"),
    ("a = { teeth = 20, helix = 30, width = 1e6 }", "a.width"),
    ("a = { teeth = 20, bore = 18 }", "a.bore.*16.5 at most"),
    ("a = { teeth = 20, bore = 8, hub = 8 }", "a.hub"),
    ("a = { teeth = 8, spokes = 5 }", "a.spokes"),
    ("a = { teeth = 20, diameter = 30 }", "a.diameter: this is for the kind 'worm'"),
    ("a = { teeth = 20, module = 1, diametral_pitch = 24 }", "not both"),
    ("a = { teeth = 20, offset = 3 }", "a.offset"),
    ("a = { teeth = 20, copies = 3 }", "a.copies"),
    ('a = { kind = "worm", helix = 8 }', "lead angle"),
    ('a = { kind = "worm", diameter = 2 }', "a.diameter"),
    ('a = { teeth = 20 }; b = { ratio = 1.33, meshes = "a" }', '26.6 teeth.*"27/20"'),
    ('a = { ratio = 2, meshes = "b" }; b = { ratio = 0.5 }', "give one of them `teeth`"),
    ('a = { teeth = 20, on = "b" }; b = { teeth = 20, on = "a" }', "in a ring"),
    ('a = { teeth = 20, carrier = "b" }; b = { teeth = 20, on = "a" }', "carried by itself"),
    ('a = { teeth = 20 }; b = { teeth = 20, meshes = "a", toward = [0, 0, 1] }', "b.toward"),
    ('a = { teeth = 40 }; b = { kind = "lantern", teeth = 9, width = 2, meshes = "a" }', "b.width"),
]


def mechanism(entries):
    return "[gears]\n" + entries.replace(";", "\n")


@pytest.mark.parametrize(("entries", "words"), CANNOT_MESH)
def test_gears_that_cannot_mesh(entries, words):
    with pytest.raises(MechanismError, match=words) as caught:
        place(mechanism(entries))
    assert str(caught.value).startswith(f"gears.{caught.value.parts[0]}")


@pytest.mark.parametrize(("entries", "words"), BAD_INPUT)
def test_bad_input(entries, words):
    with pytest.raises(InputError, match=words):
        place(mechanism(entries))


@pytest.mark.parametrize(
    ("entries", "key"),
    [
        ({"a": {"teeth": 20, "bore": 30, "bore_shape": "keyed"}}, "bore"),
        ({"a": {"teeth": 20, "hub": 30}}, "hub"),
        ({"a": {"teeth": 20, "hub": 5, "bore": 6}}, "hub"),
        ({"a": {"kind": "bevel", "teeth": 20, "width": 50}}, "width"),
        ({"a": {"kind": "worm", "diameter": 2}}, "diameter"),
        (
            {
                "a": {"kind": "lantern", "teeth": 20, "width": 2},
                "b": {"kind": "crown", "teeth": 50, "meshes": "a"},
            },
            "width",
        ),
    ],
)
def test_the_value_that_a_refusal_offers_does_work(entries, key):
    with pytest.raises(InputError, match=f"gears.a.{key}") as caught:
        gears(**entries)
    offered = float(re.findall(r"\d+(?:\.\d+)?", str(caught.value))[0])
    assert gears(**entries | {"a": entries["a"] | {key: offered}}).wheels


def test_a_driver_cannot_name_a_set_of_copies():
    entries = {"s": {"teeth": 20}, "p": {"teeth": 20, "meshes": "s", "copies": 2}}
    with pytest.raises(InputError, match="'p_1'"):
        place(gears=entries, drivers={"p": {"rpm": 1}})


def test_faces_with_next_to_no_width_are_not_called_out_of_line():
    with pytest.raises(MechanismError, match="too narrow for a module of 1; widen them"):
        place(gears={"a": {"teeth": 20, "width": 0.005}, "b": {"teeth": 20, "meshes": "a"}})
