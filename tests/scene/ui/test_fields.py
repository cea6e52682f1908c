# ruff: noqa: F811 (fixtures are imported)
import json
import random

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.model.design import Design
from molen_addon.model.documents import items_in, keys_in, locate
from molen_addon.model.keys import Section, Table, Variants, keys_of
from molen_addon.model.values import Either, ListOf, Position
from tests.support.editing import FOURBAR, PAIR, studio  # noqa: F401

pytestmark = pytest.mark.blender

# It has something of each kind to name, and a fault that spares each edit its solving.
NAMES = {
    "fault": 1,
    "joints": {"A": {"at": [0, 0]}, "B": {"at": [1, 0]}},
    **{title: {f"{title}1": {}, f"{title}2": {}} for title in ("links", "gears", "pulleys")},
    **{title: {f"{title}1": {}} for title in ("cams", "genevas")},
}


def tables():
    """The top level, and an entry of every section and variant."""
    yield pytest.param((), {}, id="top")
    for title, declared in keys_of(Design).items():
        if isinstance(declared.type, Section):
            kind = declared.type.entry
            for word in kind.classes if isinstance(kind, Variants) else [""]:
                if title != "constraints":  # programs define those
                    yield pytest.param(
                        (title, "x"), {kind.tag: word} if word else {}, id=title + word
                    )


def act(s, path, action):
    assert s.bpy.ops.molen.field(path=json.dumps(path), action=action) == {"FINISHED"}


def spot_at(s, path):
    return locate(s.storage.record_of(s.root).mechanism, path)


def enter(s, path):
    """Give every value under a path another, through its own property. Returns how many."""
    spot = spot_at(s, path)
    kind = spot.form
    if isinstance(kind, Table | Variants):
        keys = keys_in(kind, spot.raw).items()
        names = [
            n for n, k in keys if not isinstance(k.type, Section) and n != getattr(kind, "tag", 0)
        ]
        return sum(set_key(s, (*path, name)) for name in names)
    if isinstance(kind, Position | ListOf):
        if isinstance(kind, ListOf) and kind.most is None:
            act(s, path, "append")
            assert len(items_in(kind, spot_at(s, path).raw)) == len(items_in(kind, spot.raw)) + 1
        return sum(enter(s, (*path, index)) for index in range(len(items_in(kind, spot.raw))))
    data, name = s.field(*path)
    described, style = data.bl_rna.properties[name], name.partition("_")[0]
    assert described.description == spot.key.doc.replace("`", "").removesuffix(".") != ""
    if style == "choice":
        typed = wanted = described.enum_items[-1].identifier
    else:
        typed, wanted = {
            "number": (39.3, 39.3),
            "fine": (0.07, 0.07),
            "whole": (7, 7),
            "flag": (not spot.raw, not spot.raw),
            "color": ((1, 0.5, 0), "#ff8000"),
            "file": ("/a/path.csv", "/a/path.csv"),
        }.get(style, ("it's ünï", "it's ünï"))
    assert style != "typed"
    setattr(data, name, typed)
    assert spot_at(s, path).raw == wanted, path
    held = getattr(*s.field(*path))
    assert (held[:] if style == "color" else held) == pytest.approx(typed, abs=0.01)
    return 1


def set_key(s, path):
    act(s, path, "set")
    count = 0
    for form in range(1 + isinstance(spot_at(s, path).type, Either)):
        if form:
            before = spot_at(s, path).form
            act(s, path, "switch")
            assert spot_at(s, path).form is not before
        spot = spot_at(s, path)
        assert spot.given or isinstance(spot.type, Table), path
        spot.type.read(spot.raw)  # its first value is valid
        count += enter(s, path)
    act(s, path, "reset")
    assert not spot_at(s, path).given
    return count


@pytest.mark.parametrize(("path", "table"), list(tables()))
def test_every_key_can_be_set_and_reset(studio, path, table):
    document = NAMES | ({path[0]: NAMES.get(path[0], {}) | {"x": table}} if path else {})
    root = studio.create(document)
    assert enter(studio, path) >= 1
    assert studio.live.document_of(root)["joints"]["A"] == NAMES["joints"]["A"]


@pytest.mark.parametrize("title", ["drivers", "targets", "shapes"])
def test_every_variant_begins_valid(studio, title):
    kind = keys_of(Design)[title].type.entry
    studio.create(NAMES | {title: {"x": {}}})
    for word in [*reversed(kind.classes), *kind.classes]:
        studio.type((title, "x", kind.tag), word)
        assert type(kind.read(spot_at(studio, (title, "x")).raw)) is kind.classes[word]


def test_typed_numbers_come_back_as_typed(bpy):
    from molen_addon.scene.ui.widgets import meant

    chance = random.Random(1)
    for _ in range(2000):
        typed = float(f"{chance.randrange(-999_999, 999_999)}e{chance.randrange(-9, 4)}")
        assert meant(float(np.float32(typed))) == typed
    assert meant(float(np.float32(30.1) + np.float32(2e-6))) == 30.1


def test_what_is_not_touched_stays_exactly(studio):
    exact = 100 + 2**0.5
    root = studio.create(
        FOURBAR | {"joints": FOURBAR["joints"] | {"P": {"at": [exact, 0.1234567891]}}}
    )
    before = studio.live.document_of(root)
    for index in (0, 1):  # as when a field is entered and left
        shown = getattr(*studio.field("joints", "P", "at", index))
        for echo in (shown, round(shown, 6)):
            studio.type(("joints", "P", "at", index), echo)
    assert json.dumps(studio.live.document_of(root)) == json.dumps(before)
    studio.type(("joints", "P", "at", 1), 39.3)
    before["joints"]["P"]["at"] = [exact, 39.3]
    assert json.dumps(studio.live.document_of(root)) == json.dumps(before)


def test_fractions_and_long_numbers_are_exact(studio):
    root, rpm = studio.create(), ("drivers", "wheel", "rpm")
    studio.type(rpm, 1 / 60)  # Blender works out what is typed
    assert getattr(*studio.field(*rpm)) == "1/60"
    assert studio.live.solved(root).report["period"] == 3600
    for text, wanted in (("355/113", "355/113"), ("12.3456789012", 12.3456789012), ("30", 30)):
        studio.type(rpm, text, typed=True)
        assert spot_at(studio, rpm).raw == wanted
    assert studio.field(*rpm)[1].startswith("number")


@pytest.mark.parametrize(
    "text", ["many", "nan", "1979-05-27", "[1, 2", "{ a = 1 }", "1e999", "[" * 40]
)
def test_nonsense_is_kept_and_explained(studio, text):
    studio.create()
    studio.type(("gears", "pinion", "teeth"), text, typed=True)
    assert "gears.pinion.teeth" in studio.status().error
    assert getattr(*studio.field("gears", "pinion", "teeth")) in (text, '{"a": 1}')
    studio.teeth("20")
    assert studio.shown_teeth() == 20


def test_a_key_ousts_one_that_excludes_it(studio):
    studio.create()
    act(studio, ("gears", "pinion", "ratio"), "set")
    assert spot_at(studio, ("gears", "pinion")).raw == {"meshes": "wheel", "ratio": 1}
    assert studio.shown_teeth() == 36


@pytest.mark.parametrize("key", ["module", "width", "bore", "at", "axis", "pressure_angle"])
def test_setting_a_key_starts_from_what_held(studio, key):
    studio.create()
    before = studio.part("pinion").dimensions[:], len(studio.part("pinion").data.vertices)
    act(studio, ("gears", "pinion", key), "set")
    assert spot_at(studio, ("gears", "pinion", key)).given
    assert (studio.status().error, studio.shown_teeth()) == ("", 18)
    studio.bpy.context.scene.frame_set(1)
    assert studio.part("pinion").dimensions[:] == pytest.approx(before[0], rel=1e-6)


def test_lists_are_reordered_and_shortened(studio):
    studio.create(molen.load("arm_waypoints").to_dict() | {"fault": 1})
    path = ("targets", "tip", "points")
    first, second, *rest = spot_at(studio, path).raw
    act(studio, (*path, 1), "raise")
    assert spot_at(studio, path).raw == [second, first, *rest]
    act(studio, (*path, 0), "remove")
    assert spot_at(studio, path).raw == [first, *rest]


def test_units_and_name_pickers(studio):
    from molen_addon.editing.defaults import choices
    from molen_addon.scene.live.hints import unit_of

    root = studio.create(molen.load("rack_and_pinion").to_dict() | {"units": "in"})
    for path, unit in {
        ("gears", "pinion", "module"): "in",
        ("gears", "pinion", "at"): "in",
        ("gears", "pinion", "axis"): "",
        ("gears", "pinion", "helix"): "deg",
        ("drivers", "upper_rack", "speed"): "in/s",
        ("drivers", "pinion", "start"): "deg",
        ("loads", "upper_rack", "force"): "N",
    }.items():
        assert unit_of(root, path) == unit
    assert choices(PAIR, ("gears", "pinion", "on")) == ["ground", "wheel"]


def test_fields_stay_their_own_when_the_pool_runs_out(studio):
    root = studio.create({"fault": 1, "joints": {f"J{n}": {"at": [n, 0]} for n in range(450)}})
    assert [getattr(*studio.field("joints", f"J{n}", "at", 0, root=root)) for n in range(450)] == [
        *range(450)
    ]


@pytest.mark.parametrize("number", [float("nan"), float("inf"), -3e38])
def test_a_number_beyond_all_sense_gets_a_message(studio, number):
    studio.create()
    studio.type(("drivers", "wheel", "rpm"), number)
    assert "drivers.wheel.rpm" in studio.status().error
    assert studio.shown_teeth() == 18


@pytest.mark.parametrize(("swings", "unit"), [(False, "mm"), (True, "deg")])
def test_a_cams_lift_is_in_its_followers_unit(studio, swings, unit):
    from molen_addon.scene.live.hints import unit_of

    studio.bpy.ops.molen.add_cam(swings=swings)
    assert unit_of(studio.root, ("cams", "cam", "segments", 0, "rise")) == unit


def test_a_speed_given_the_other_way_and_an_orbits_height_leave_the_motion(studio):
    root = studio.create()
    for key, value in (("speed", 180), ("rpm", 30)):
        act(studio, ("drivers", "wheel", key), "set")
        assert spot_at(studio, ("drivers", "wheel")).raw == {key: value}
    orbit = {"motion": "orbit", "center": [120, 40], "radius": 13, "period": 1}
    arm = molen.load("arm_waypoints").set("run.duration", 0.1).to_dict()
    studio.live.replace_document(root, arm | {"targets": {"tip": orbit}}, "")
    act(studio, ("targets", "tip", "height"), "set")
    assert spot_at(studio, ("targets", "tip", "height")).raw == 13
