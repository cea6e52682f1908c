"""Published figures, closed forms, and what `molen check` says of gears."""

import math
from fractions import Fraction

import pytest
from pytest import approx

import molen_addon as molen
from tests.support.gears import gears, place


def test_the_shifted_spur_pair_of_bolsovers_gear_pages():
    facts = gears(
        a={"teeth": 12, "module": 3, "shift": 0.6}, b={"teeth": 24, "shift": 0.36, "meshes": "a"}
    ).facts
    (mesh,) = facts["meshes"]
    assert mesh["pressure_angle"] == approx(26.0886, abs=5e-5)
    assert mesh["center_distance"] == approx(56.4999, abs=5e-5)
    assert mesh["contact_ratio"] == approx(1.202, abs=5e-4)
    assert [facts["gears"][n]["tip_diameter"] for n in "ab"] == approx([44.840, 79.400], abs=5e-4)


def test_the_straight_bevels_of_utilities_for_alibre():
    a, b = (
        gears(
            a={"kind": "bevel", "teeth": 20, "module": 3},
            b={"kind": "bevel", "teeth": 40, "meshes": "a"},
        )
        .facts["gears"]
        .values()
    )
    assert [a["pitch_cone"], b["pitch_cone"]] == approx([26.56505, 63.43495], abs=5e-6)
    assert [a["cone_distance"], b["cone_distance"]] == approx([67.08204] * 2, abs=5e-6)
    assert [a["tip_diameter"], b["tip_diameter"]] == approx([65.3666, 122.6833], abs=5e-5)


def test_the_worm_of_the_sdp_si_handbook():
    gearing = gears(
        worm={"kind": "worm", "teeth": 2, "axial_module": 3, "diameter": 44},
        wheel={"teeth": 30, "meshes": "worm"},
    )
    assert gearing.facts["gears"]["worm"]["lead_angle"] == approx(7.7652, abs=5e-5)
    assert gearing.facts["meshes"][0]["center_distance"] == approx(67, abs=1e-12)


@pytest.mark.parametrize(("hand", "ratio"), [("right", 1), ("left", -1)])
def test_a_worm_pushes_its_wheel_as_a_screw_pushes_its_nut(hand, ratio):
    # A right-handed screw that turns about +Z and stays in place drives its nut toward -Z.
    # A wheel at +X, pushed so on its -X side, turns about -Y.
    gearing = gears(
        worm={"kind": "worm", "hand": hand}, z={"teeth": 30, "meshes": "worm", "axis": [0, -1, 0]}
    )
    assert gearing.wheels["z"].center[0] > 0
    assert gearing.ratio_constraints[0].ratio == Fraction(ratio, 30)


def test_the_smock_mill_de_sweachmermolen():
    report = molen.Mechanism(
        units="m",
        gears={
            "brake": {"kind": "crown", "teeth": 58, "module": 0.04, "axis": [1, 0, 0.2]},
            "wallower": {"kind": "crown", "teeth": 32, "meshes": "brake", "axis": [0, 0, 1]},
            "spur": {"teeth": 90, "module": 0.03, "on": "wallower", "offset": -3},
            "nut": {"kind": "lantern", "teeth": 25, "meshes": "spur"},
        },
        drivers={"brake": {"rpm": 15}},
    ).check()
    assert abs(Fraction(report["ratios"]["nut"])) == Fraction(261, 40)
    assert report["warnings"] == []


def test_the_longcase_clock_beats_3600_times_an_hour():
    report = molen.Mechanism(
        gears={
            "centre": {"teeth": 80},
            "third_pinion": {"teeth": 12, "meshes": "centre"},
            "third": {"teeth": 72, "on": "third_pinion"},
            "escape_pinion": {"teeth": 8, "meshes": "third"},
        },
        drivers={"centre": {"rpm": "1/60"}},
    ).check()
    assert Fraction(report["ratios"]["escape_pinion"]) * 30 * 2 == 3600


def test_diameters_follow_the_formulas_for_helical_and_internal_gears():
    a, ring = (
        gears(
            a={"teeth": 30, "module": 2, "helix": 25, "shift": 0.2},
            ring={"kind": "internal", "teeth": 90, "shift": 0.5, "meshes": "a"},
        )
        .facts["gears"]
        .values()
    )
    d = 60 / math.cos(math.radians(25))
    keys = ("pitch_diameter", "tip_diameter", "root_diameter")
    assert [a[key] for key in keys] == approx([d, d + 4 * 1.2, d - 4 * 1.05])
    assert [ring[key] for key in keys] == approx([3 * d, 3 * d - 4 * 0.5, 3 * d + 4 * 1.75])


@pytest.mark.parametrize(("units", "inch"), [("mm", 25.4), ("in", 1), ("m", 0.0254)])
def test_diametral_pitch_and_the_default_module_hold_in_any_unit(units, inch):
    facts = place(
        units=units, gears={"a": {"teeth": 48, "diametral_pitch": 24}, "b": {"teeth": 254}}
    )
    assert facts.facts["gears"]["a"]["pitch_diameter"] == approx(2 * inch)
    assert facts.facts["gears"]["b"]["pitch_diameter"] == approx(10 * inch)


def test_the_contact_ratios_of_a_rack_a_ring_and_a_helix_match_their_closed_forms():
    def ratio(mate, **more):
        gearing = gears(a={"teeth": 40} | more, b=mate | {"meshes": "a"})
        return gearing.facts["meshes"][0]["contact_ratio"]

    sin, cos = math.sin(math.radians(20)), math.cos(math.radians(20))
    own = math.sqrt(21**2 - (20 * cos) ** 2) - 20 * sin
    ring = 60 * sin - math.sqrt(59**2 - (60 * cos) ** 2)
    assert ratio({"kind": "rack", "teeth": 9}) == approx((own + 1 / sin) / (math.pi * cos))
    assert ratio({"kind": "internal", "teeth": 120}) == approx((own + ring) / (math.pi * cos))
    wide, narrow = (ratio({"teeth": 40}, helix=30, width=width) for width in (10, 4))
    assert wide - narrow == approx(6 * 0.5 / math.pi)


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        ({"teeth": 17}, {"teeth": 40}, []),
        ({"teeth": 16}, {"teeth": 40}, ["`shift = 0.07`"]),
        ({"teeth": 16, "shift": 0.07}, {"teeth": 40}, []),
        ({"teeth": 14, "helix": 30}, {"teeth": 40}, []),
        ({"teeth": 8}, {"teeth": 50}, ["undercut", "contact ratio with 'b' is 0.9"]),
        ({"teeth": 10, "shift": 0.8}, {"teeth": 60, "shift": -0.8}, ["pointed"]),
        ({"teeth": 20}, {"kind": "internal", "teeth": 50}, ["would foul"]),
        ({"teeth": 24}, {"kind": "internal", "teeth": 72}, []),
        ({"kind": "bevel", "teeth": 13}, {"kind": "bevel", "teeth": 44}, ["undercut"]),
        ({"teeth": 20, "at": [0, 0]}, {"teeth": 20, "at": [20.08, 0]}, ["20 would leave no play"]),
    ],
)
def test_warnings(a, b, words):
    warnings = gears(a=a, b=b | {"meshes": "a"}).warnings
    assert len(warnings) == len(words)
    assert all(word in warning for word, warning in zip(words, warnings, strict=True))
