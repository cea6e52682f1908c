"""Where wheels come to stand, what they are mounted on, and how they then move."""

import math
import sys
import tomllib
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

import molen_addon as molen
from molen_addon.geometry.gears.spur import Spur
from tests.support.gears import gears, place


def centers(gearing):
    return {name: approx(wheel.center.tolist(), abs=1e-9) for name, wheel in gearing.wheels.items()}


def ratios(text):
    report = molen.Mechanism(**tomllib.loads(text)).check()
    assert report["errors"] == []
    return {name: Fraction(ratio) for name, ratio in report["ratios"].items()}


def test_a_mesh_and_its_direction_may_be_said_on_either_gear():
    at = centers(gears(a={"teeth": 20, "meshes": "b", "toward": 90}, b={"teeth": 40}))
    assert at == {"a": [0, 0, 0], "b": [0, -30, 0]}


def test_toward_turns_about_the_mates_axis_or_is_a_vector():
    at = centers(
        gears(
            a={"teeth": 20, "axis": [0, 0, -1]},
            b={"teeth": 20, "meshes": "a", "toward": 90},
            c={"teeth": 20, "meshes": "a", "toward": [-3, 4, 7]},
        )
    )
    assert (at["b"], at["c"]) == ([0, -20, 0], [-12, 16, 0])


def test_gears_without_a_direction_go_where_it_is_clear():
    mate = {"teeth": 20, "meshes": "a"}
    at = centers(gears(a={"teeth": 40}, b=mate, c=mate, d=mate | {"toward": 0}))
    assert (at["d"], at["b"], at["c"]) == ([30, 0, 0], [-30, 0, 0], [0, 30, 0])


def test_trains_that_nothing_places_stand_side_by_side():
    a, b = gears(a={"teeth": 40}, b={"teeth": 20}).wheels.values()
    assert b.center[0] > a.radius + b.radius


@pytest.mark.parametrize(("toward", "y"), [(90, 16), (-45, -16)])
def test_an_idler_waits_for_both_mates_and_takes_the_side_of_toward(toward, y):
    at = centers(
        gears(
            a={"teeth": 20, "at": [0, 0]},
            idler={"teeth": 20, "meshes": ["a", "z"], "toward": toward},
            y={"teeth": 20, "at": [44, 0]},
            z={"teeth": 20, "meshes": "y", "toward": 180},
        )
    )
    assert at["idler"] == [12, y, 0]


def test_a_layshaft_stands_where_both_its_gears_mesh():
    wheels = gears(
        a={"teeth": 20, "at": [0, 0]},
        b={"teeth": 40, "meshes": "a", "toward": 90},
        c={"teeth": 20, "on": "b", "meshes": "d"},
        d={"teeth": 60, "at": [50, 0]},
    ).wheels
    assert wheels["b"].center == approx([18, 24, 0])
    assert wheels["c"].center[2] == wheels["d"].center[2] > wheels["b"].form.width


def test_stacking_clears_the_widest_gear_and_its_hub():
    wheels = gears(
        a={"teeth": 20, "hub": 10, "hub_length": 9},
        b={"teeth": 60, "meshes": "a"},
        c={"teeth": 20, "on": "b", "width": 4},
        d={"teeth": 60, "coaxial": "a", "meshes": "c", "width": 12},
    ).wheels
    assert 0 < wheels["d"].center[2] - 6 - (3 + 9) < 1.5


def test_offsets_count_from_the_joint_or_the_shaft_and_carry_the_mates_along():
    at = centers(
        place("""
        joints.A = { at = [5, 0, 1], ground = true }
        [gears]
        a = { teeth = 20, joint = "A", offset = 3 }
        b = { teeth = 20, on = "a", offset = -20 }
        c = { teeth = 20, meshes = "b" }
        d = { teeth = 30, on = "c", offset = 20, axis = [0, 0, -1] }
        """)
    )
    assert at == {"a": [5, 0, 4], "b": [5, 0, -16], "c": [25, 0, -16], "d": [25, 0, -36]}


@pytest.mark.parametrize("faces", [1, -1])
def test_a_placed_bevel_points_at_the_apex(faces):
    b = gears(
        a={"kind": "bevel", "teeth": 20, "faces": faces},
        b={"kind": "bevel", "teeth": 40, "meshes": "a", "toward": 90},
    ).wheels["b"]
    assert b.center == approx([0, 10, 20 * faces])
    assert b.axis == approx([0, -1, 0])


def test_bevels_with_only_their_centres_find_their_axes():
    wheels = gears(
        a={"kind": "bevel", "teeth": 40, "at": [-10, 0, 20]},
        b={"kind": "bevel", "teeth": 20, "at": [0, 0, 0], "meshes": "a"},
    ).wheels
    assert [*wheels["a"].axis, *wheels["b"].axis] == approx([1, 0, 0, 0, 0, 1])


def test_bevels_on_crossing_shafts_slide_to_the_apex_and_take_the_angle_of_the_axes():
    gearing = place("""
        joints.A = { at = [0, 0, -90], ground = true }
        joints.B = { at = [60, 0, -60], ground = true, axis = [1, 0, -1] }
        gears.a = { kind = "bevel", teeth = 20, joint = "A" }
        gears.b = { kind = "bevel", teeth = 20, joint = "B", meshes = "a" }
    """)
    assert gearing.facts["gears"]["a"]["pitch_cone"] == approx(22.5)
    assert gearing.wheels["a"].center == approx([0, 0, -10 / math.tan(math.pi / 8)])
    assert gearing.ratio_constraints[0].ratio == 1  # the axis of b points away from the apex


def test_a_worm_takes_its_shaft_angle_from_the_axes():
    gearing = gears(
        wheel={"teeth": 30, "axis": [0, 0, 1]},
        worm={"kind": "worm", "meshes": "wheel", "axis": [0, 1, 0.2]},
    )
    helices = sum(wheel.form.helix for wheel in gearing.wheels.values())
    assert helices == approx(math.atan2(1, 0.2))


@pytest.mark.parametrize(("toward", "travel"), [(-90, [1, 0, 0]), (90, [-1, 0, 0])])
def test_a_rack_starts_centred_and_travels_as_its_pinion_pushes_it(toward, travel):
    gearing = gears(
        a={"teeth": 20, "module": 1.5},
        b={"kind": "rack", "teeth": 10, "meshes": "a", "toward": toward},
    )
    rack = gearing.wheels["b"]
    assert rack.center == approx([0, math.copysign(15, toward), 0])
    assert rack.axis == approx(travel)
    assert rack.limits == approx((-7.5 * math.pi, 7.5 * math.pi))
    assert gearing.ratio_constraints[0].ratio == 15


def test_a_rack_on_a_sliding_link_lies_along_its_guide():
    result = molen.Mechanism(
        joints={"P": {"at": [0, -20]}},
        links={"table": {"joints": ["P"], "slides": {"along": [1, 0]}}},
        gears={
            "pinion": {"teeth": 20},
            "rack": {"kind": "rack", "teeth": 30, "meshes": "pinion", "on": "table"},
        },
        drivers={"pinion": {"speed": 90}},
    ).simulate(duration=1, rate=2)
    assert result["P.x"][-1] == approx(10 * math.pi / 2)


PLANETARY = """
    joints.hub = {{ at = [0, 0], ground = true }}
    links.arm = {{ joints = ["hub"] }}
    gears.sun = {{ teeth = 24, joint = "hub" {sun} }}
    gears.planet = {{ teeth = 24, meshes = ["sun", "ring"], carrier = "arm", copies = 4 }}
    gears.ring = {{ kind = "internal", teeth = 72 {ring} }}
    drivers.{driver} = {{ rpm = 10 }}
"""


def test_a_planetary_follows_willis_whichever_member_is_held():
    held = ', on = "ground"'
    assert ratios(PLANETARY.format(sun="", ring=held, driver="sun"))["arm"] == Fraction(1, 4)
    found = ratios(PLANETARY.format(sun=held, ring="", driver="ring"))
    assert (found["arm"], found["planet_4"]) == (Fraction(3, 4), Fraction(3, 2))


def test_stepped_planets_are_copied_whole():
    text = """
        joints.hub = { at = [0, 0], ground = true }
        links.arm = { joints = ["hub"] }
        drivers.sun = { rpm = 10 }
        [gears]
        sun = { teeth = 18, joint = "hub" }
        planet = { teeth = 36, meshes = "sun", carrier = "arm", copies = 3, toward = 90 }
        step = { teeth = 18, on = "planet", meshes = "ring" }
        ring = { kind = "internal", teeth = 72, joint = "hub", on = "ground" }
    """
    wheels = place(text).wheels
    assert (wheels["step_2"].body, wheels["step_2"].carrier) == ("planet_2", "arm")
    assert wheels["step_2"].center[:2] == approx([-27 * math.sqrt(0.75), -13.5])
    assert ratios(text)["arm"] == Fraction(1, 1 + 36 * 72 // (18 * 18))


def test_watts_sun_turns_twice_for_each_turn_of_the_planet_round_it():
    result = molen.Mechanism(
        joints={
            "O": {"at": [0, 0], "ground": True},
            "P": {"at": [30, 0]},
            "Q": {"at": [0, 150], "slides": {"along": [0, 1]}},
        },
        links={"arm": {"joints": ["O", "P"]}, "rod": {"joints": ["P", "Q"]}},
        gears={
            "sun": {"teeth": 30, "joint": "O"},
            "planet": {"teeth": 30, "joint": "P", "on": "rod", "meshes": "sun"},
        },
        drivers={"arm": {"rpm": 60}},
    ).simulate(duration=1, rate=4)
    assert result["sun.angle"][-1] == approx(720)


def test_a_shaft_shares_one_bore_and_its_keyways_line_up():
    keyed = {"bore_shape": "keyed"}
    wheels = gears(
        a={"teeth": 21},
        b={"teeth": 50, "meshes": "a", "toward": 17, "bore": 5} | keyed,
        c={"teeth": 19, "on": "b"} | keyed,
    ).wheels
    holes = [wheels[n].form.holes()[0].points @ wheels[n].rotation[:2, :2].T for n in "bc"]
    assert wheels["c"].bore == 5
    assert holes[0] == approx(holes[1])


def test_the_order_of_entries_changes_nothing():
    entries = tomllib.loads("""
        a = { teeth = 21, at = [3, 4], helix = 12 }
        b = { teeth = 40, meshes = "a" }
        c = { ratio = "5/3", meshes = "a" }
        d = { teeth = 18, on = "b" }
        e = { teeth = 25, on = "b" }
        f = { teeth = 31, meshes = "d" }
        g = { kind = "bevel", teeth = 20, on = "f" }
        h = { kind = "bevel", teeth = 27, meshes = "g" }
        i = { kind = "bevel", teeth = 27, meshes = "g" }
        j = { kind = "rack", teeth = 8, meshes = "e" }
    """)
    first, rng = gears(**entries), np.random.default_rng(0)
    for _ in range(5):
        other = gears(**{name: entries[name] for name in rng.permutation(list(entries)).tolist()})
        assert other.ratio_constraints == first.ratio_constraints
        for name, wheel in first.wheels.items():
            assert other.wheels[name].form == wheel.form
            assert (other.wheels[name].center == wheel.center).all()
            assert (other.wheels[name].rotation == wheel.rotation).all()


@pytest.mark.parametrize("compound", [False, True])
@pytest.mark.slow
def test_the_work_grows_with_the_number_of_gears_and_builds_no_outline(compound, monkeypatch):
    monkeypatch.delattr(Spur, "flank")

    def calls(count):
        entries = {"g0": {"teeth": 20}}
        for i in range(1, count):
            link = "on" if compound and i % 2 == 0 else "meshes"
            entries[f"g{i}"] = {"teeth": 20 + i % 7, link: f"g{i - 1}"}
        events = []
        sys.setprofile(lambda *_: events.append(None))
        try:
            gears(**entries)
        finally:
            sys.setprofile(None)
        return len(events)

    assert calls(1000) < 11 * calls(100)
