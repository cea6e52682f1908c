"""A record, and the other custom properties, after anyone has edited them by hand."""

# ruff: noqa: F811 (fixtures are imported)
import json
import math

import pytest

from tests.support.editing import either, studio  # noqa: F401

pytestmark = pytest.mark.blender


@pytest.fixture(autouse=True)
def _nothing_raised(capfd):
    yield
    assert "Traceback" not in "".join(capfd.readouterr())


def change(root, **fields):
    root["molen"] = json.dumps(json.loads(root["molen"]) | fields)


def test_a_declaration_that_is_edited_by_hand_is_built(either):
    root = either.create()
    root["molen"] = root["molen"].replace('"teeth": 18', '"teeth": 24')
    assert either.status() == either.live.Status()
    assert either.shown_teeth() == 24


def test_options_that_are_edited_by_hand_make_the_bake_stale(studio):
    change(studio.create(), options={"bevel": 0})
    assert studio.status().stale


@pytest.mark.parametrize(
    "fields",
    [
        {"duration": 10**400},
        {"duration": math.inf},
        {"fps": math.nan},
        {"timing": {"start": "soon"}},
        {"version": "1"},
        {"mechanism": {"gears": json.loads("[" * 600 + "]" * 600)}},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_a_damaged_record_says_so_and_hinders_no_other(studio, fields):
    change(damaged := studio.create(), **fields)
    text = damaged["molen"]
    assert "damaged" in studio.status(damaged).error
    studio.teeth(24, other := studio.create())
    assert studio.status(other) == studio.live.Status()
    assert damaged["molen"] == text


@pytest.mark.parametrize("bevel", [10**400, math.nan, 1e30, -1, "wide"], ids=lambda x: str(x)[:5])
def test_a_bevel_that_makes_no_sense_is_the_usual(studio, bevel):
    root = studio.create()
    stamp = studio.part("wheel").data["molen_stamp"]
    change(root, options={"bevel": bevel})
    studio.teeth(24)
    assert studio.shown_teeth() == 24
    assert studio.part("wheel").data["molen_stamp"] == stamp


@pytest.mark.parametrize("value", [5, [1, 2], {"a": 1}, {"a": {"name": "wheel", "item": 3}}])
def test_other_damaged_properties_are_passed_over(studio, value):
    root = studio.create()
    root["molen_follows"] = root["molen_awaited"] = value
    studio.bpy.ops.object.empty_add()
    empty = studio.bpy.context.active_object
    empty.parent, empty["molen_name"] = root, value
    empty["molen_attached"] = {"root": root, "part": "pinion", "place": value}
    studio.bpy.data.objects.remove(studio.part("pinion"))
    studio.teeth(24)
    assert studio.shown_teeth() == 24
    assert empty.parent == root
