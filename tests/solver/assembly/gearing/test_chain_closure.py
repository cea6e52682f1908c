"""Chains and timing belts: counts, distances, slack, motion and refusals."""

import csv
import math
import tomllib
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

import molen_addon as molen
from molen_addon.api.solving import embodiment_of
from molen_addon.model.errors import MolenError
from tests.support.chain_drives import Travelling, drive, laid
from tests.support.gears import assert_simple, place
from tests.support.sheets import read_sheet
from tests.support.solids import assert_watertight

both = pytest.mark.parametrize("backend", ["native", "numpy"])


def facts(gearing):
    return gearing.facts["belts"]["loop"]


def test_equal_sprockets_stand_half_the_spare_links_apart():
    gearing = laid("08B", (17, [0, 0]), (17, None, {"toward": 90}), links=80)
    assert gearing.wheels["p1"].center == approx([0, 12.7 * (80 - 17) / 2, 0])
    assert facts(gearing)["engaged"] == approx({"p0": 8.5, "p1": 8.5})
    assert not gearing.warnings


@pytest.mark.parametrize(("small", "large", "links"), [(17, 34, 106), (16, 48, 96), (11, 25, 60)])
def test_the_distance_agrees_with_the_handbooks_formula(small, large, links):
    """L = 2 C + (z + Z) / 2 + (Z - z)² / (4 π² C) in pitches, to the order that it keeps."""
    spare = links - (small + large) / 2
    distance = (spare + math.sqrt(spare**2 - 2 * (large - small) ** 2 / math.pi**2)) / 4
    gearing = laid(60, (small, [0, 0]), (large, None), links=links)
    assert facts(gearing)["center_distance"] / 19.05 == approx(distance, abs=0.002)


def test_a_timing_belt_is_as_long_as_a_flat_one_on_its_pitch_circles():
    distance = facts(laid("GT2", (20, [0, 0]), (60, None), teeth=100))["center_distance"]
    step = 40 / math.pi
    length = 2 * math.sqrt(distance**2 - step**2) + 80 + 2 * step * math.asin(step / distance)
    assert length == approx(200, rel=1e-12)


@pytest.mark.parametrize(("size", "key"), [("06B", "links"), ("HTD-5M", "teeth")])
def test_the_places_that_check_offers_do_fit(size, key):
    others = (21, [0, 0]), (12, [90, 95])
    found = facts(laid(size, *others, (15, [171, 3])))
    assert found["count"] == max(fit["count"] for fit in found["fits"])
    assert found["length"] == approx(found["count"] * found["pitch"])
    near, far = (abs(fit["center_distance"] - found["center_distance"]) for fit in found["fits"])
    assert near < far
    for fit in found["fits"]:
        rounded = [round(x, 2) for x in fit["center"]]
        gearing = laid(size, *others, (15, rounded))
        assert (facts(gearing)["count"], gearing.warnings) == (fit["count"], ())
        assert abs(facts(gearing)["slack"]) < 0.02


def test_without_a_place_or_a_count_a_wheel_stands_where_a_whole_count_is_taut():
    found = facts(laid("bicycle", (44, None), (16, None)))
    assert found["count"] % 2 == 0 and found["slack"] == approx(0, abs=1e-9)


def test_a_count_places_a_wheel_once_the_others_of_its_loop_stand():
    found = molen.load("timing_belt").check()["belts"]
    assert [belt["slack"] for belt in found.values()] == approx([0, 0], abs=1e-9)


@pytest.mark.parametrize("teeth", [(20, 20, 20), (20, 10, 20), (12, 40, 15, 30), (18,) * 5])
@pytest.mark.parametrize("size", ["08B", "GT2"])
def test_several_wheels_with_no_place_stand_round_a_taut_loop(size, teeth):
    gearing = laid(size, *((each, None) for each in teeth))
    assert facts(gearing)["slack"] == approx(0, abs=1e-9)
    laps = [facts(gearing)["engaged"][f"p{index}"] / each for index, each in enumerate(teeth)]
    assert sum(laps) == approx(1)


def test_a_count_places_a_tensioner_toward_from_the_wheel_before_it():
    wheels = (20, [0, 0]), (10, None, {"toward": 20}), (20, [300, 0])
    gearing = laid("08B", *wheels, outside="p1", links=68)
    x, y, _ = gearing.wheels["p1"].center
    assert math.atan2(y, x) == approx(math.radians(20))
    assert facts(gearing)["slack"] == approx(0, abs=1e-9)


def test_an_idler_may_press_one_run_up_to_the_other_and_no_farther():
    """The far run lies a pitch radius off, and the teeth of both reach 0.254 + 0.76 inward."""
    least = 5 + (1.52 - 0.76 - 0.254) + 2 * 1.014 - 20 / math.pi

    def pressed(y):
        wheels = (20, [0, 0]), (None, [50, y], {"diameter": 10}), (20, [100, 0])
        return laid("GT2", *wheels, outside="p1")

    assert facts(pressed(least + 0.01))["engaged"]["p1"] > 1
    with pytest.raises(MolenError, match=r"'p1' presses one run into another; move it 0\.505 out"):
        pressed(least - 0.5)


def test_slack_hangs_from_the_lower_span_as_far_as_its_length_says():
    gearing = laid("08B", (20, [0, 0]), (20, [506, 0]))
    found, path = facts(gearing), gearing.belts["loop"].strap.path()
    assert (found["count"], found["slack"]) == (100, approx(4))
    # A shallow arc of length L that is s longer than its chord sags by sqrt(3 L s / 8).
    assert found["sag"] == approx(math.sqrt(3 * 506 * 4 / 8), rel=0.05)
    radius = gearing.wheels["p0"].form.pitch_radius
    assert (path[:, 1].max(), -path[:, 1].min()) == approx((radius, radius + found["sag"]), abs=1.1)
    assert "100 links fit with 'p1' 508 from 'p0'" in gearing.warnings[0]


@pytest.mark.parametrize(("teeth", "error"), [(6, 0.011), (11, 0.0035), (19, 0.0013)])
def test_links_keep_their_length_all_round_but_for_chordal_action(teeth, error):
    band = Travelling(laid("08B", (teeth, [0, 0]), (30, [203, 20]))).band
    travels = np.linspace(0, band.length, 5000)
    assert np.abs(band.at(travels + 12.7) - band.at(travels)) == approx(12.7, rel=error)


def test_random_loops_are_sound_or_refused_with_advice():
    rng, built = np.random.default_rng(5), 0
    for _ in range(60):
        size, count = str(rng.choice(["06B", "bicycle", "HTD-5M", "GT2-5M"])), rng.integers(2, 6)
        angles = (np.arange(count) + rng.uniform(0, 0.7, count)) * math.tau / count
        places = rng.uniform(60, 200, count) * np.exp(1j * angles)
        wheels = [(int(rng.integers(10, 24)), [at.real, at.imag]) for at in places]
        outside = ["p1"] if count > 2 and size[0] in "0b" and rng.random() < 0.5 else []
        try:
            gearing = laid(size, *wheels, outside=outside)
        except MolenError as error:
            assert "loop" in error.parts and ("; " in str(error) or "need" in str(error))
            continue
        built += 1
        strap = gearing.belts["loop"].strap
        band, pitch = strap.band(), strap.drive.pitch
        assert_simple(strap.slabs())
        steps = np.abs(np.diff(band.at(np.linspace(0, band.length, 4 * strap.count + 1))))
        assert steps == approx(pitch / 4, rel=0.03)
    assert built > 30
    assert_watertight(strap.solid())


@both
def test_ratios_are_exact_in_teeth_and_derivatives_follow(backend):
    data = drive("06B", (17, [0, 0]), (9, [60, -15]), (13, [130, 10]), outside="p1")
    mechanism = molen.Mechanism(**data).driver("p0", motion="sine", amplitude=200, period=2)
    assert mechanism.check(backend=backend)["ratios"] == {"p0": "1", "p1": "-17/9", "p2": "17/13"}
    result = mechanism.simulate(2, 50, backend=backend)
    phase = math.pi * result["time"]
    for name, ratio in (("p1", -17 / 9), ("p2", 17 / 13)):
        angle = result[f"{name}.angle"]
        assert angle - angle[0] == approx(ratio * 200 * np.sin(phase), abs=1e-9)
        assert result[f"{name}.speed"] == approx(ratio * 200 * math.pi * np.cos(phase), abs=1e-9)
        assert result[f"{name}.accel"] == approx(
            -ratio * 200 * math.pi**2 * np.sin(phase), abs=1e-8
        )


@both
def test_the_bicycles_chain_runs_48_links_for_each_turn_of_the_pedals(backend):
    poses = embodiment_of(molen.load("bicycle"), backend=backend).poses
    travel, speed = poses.belt_travel("chain").sample(np.array([0, 4.0]))
    assert (travel[0, 1], speed[0, 0]) == approx((-48 * 12.7, -48 * 12.7 / 4))
    assert molen.load("bicycle").check()["ratios"]["cog"] == "3"


@both
def test_a_chain_on_an_arm_keeps_its_far_wheel_level(backend):
    mechanism = molen.Mechanism(
        **tomllib.loads("""
        joints = { hub = { at = [0, 0], ground = true }, tip = { at = [127, 0] } }
        links.arm = { joints = ["hub", "tip"] }
        pulleys.sun = { teeth = 12, joint = "hub", on = "ground" }
        pulleys.seat = { teeth = 12, joint = "tip" }
        belts.chain = { around = ["sun", "seat"], size = "08B" }
        drivers.arm = { rpm = 20 }
        """)
    )
    assert np.ptp(mechanism.simulate(rate=10, backend=backend)["seat.angle"]) < 1e-9
    poses = embodiment_of(mechanism, backend=backend).poses
    assert poses.belt_body("chain") == "arm"
    assert poses.belt_travel("chain").sample(np.array([3.0]))[0][0] == approx(-12 * 12.7)


def test_a_smooth_idler_turns_with_the_pitch_line_and_leaves_the_ratio_exact():
    wheels = (None, [30, 9], {"diameter": 12}), (20, [0, 0]), (30, [65, 0])
    first, second = (
        constraint.ratio for constraint in laid("GT2", *wheels, outside="p0").ratio_constraints
    )
    assert second / first == Fraction(2, 3)
    assert float(first) == approx(-math.pi * (12 + 2 * (1.52 - 0.76 - 0.254)) / 40)


def test_a_flat_belt_takes_an_idler_on_its_back():
    sizes = {"a": (40, [0, 0]), "idler": (20, [50, 20]), "b": (40, [100, 0])}
    gearing = place(
        pulleys={name: {"diameter": d, "at": at} for name, (d, at) in sizes.items()},
        belts={"loop": {"around": list(sizes), "outside": "idler"}},
    )
    assert [constraint.ratio for constraint in gearing.ratio_constraints] == [-2, 1]
    dip = math.asin(30 / math.hypot(50, 20)) - math.atan2(20, 50)
    assert facts(gearing)["length"] == approx(40 * math.pi + 100 + 2 * math.sqrt(2000) + 60 * dip)
    assert_watertight(gearing.belts["loop"].strap.solid())


def test_a_gear_on_a_sprockets_shaft_is_stacked_clear_of_the_chain():
    data = drive("08B", (15, [0, 0]), (15, None), links=40)
    data |= {"gears": {"gear": {"teeth": 90, "on": "p0"}}, "drivers": {"p0": {"rpm": 5}}}
    assert molen.Mechanism(**data).check()["warnings"] == []


@pytest.mark.parametrize("size", ["ansi 40", "#40", "40-1", 40, "ANSI-40"])
def test_a_size_may_be_written_as_catalogues_do(size):
    assert facts(laid(size, (9, None), (9, None)))["size"] == "ANSI-40"


def test_a_lone_sprocket_is_cut_to_its_size(tmp_path):
    mechanism = molen.Mechanism(units="in").pulley("cog", teeth=17, size="08B", bore=0.5)
    cuts, _, _ = read_sheet(molen.cut(mechanism, tmp_path / "a.dxf", part="cog")[0])
    bore, outline = sorted(cuts, key=lambda cut: cut.area)
    radii = np.hypot(*(np.array(outline.exterior.coords) - bore.centroid.coords[0]).T)
    assert 2 * radii.min() == approx(69.11 - 8.51, abs=0.02)
    assert np.count_nonzero(np.diff(np.sign(np.append(radii, radii[0]) - 69.11 / 2))) == 2 * 17


def test_a_timing_pulley_is_cut_in_layers_as_wide_as_its_belt(tmp_path):
    mechanism = molen.Mechanism(**drive("GT2-3M", (20, None), (30, None), teeth=70))
    molen.cut(mechanism, tmp_path / "a.dxf")
    lines = (tmp_path / "a-parts.csv").read_text("utf-8").splitlines()
    rows = {row["part"]: row for row in csv.DictReader(lines)}
    assert rows["p0"]["count"] == "4" and rows["p0"]["layers"] == rows["p1"]["layers"]
    assert rows["loop"]["note"] == "GT2-3M belt of 70 teeth, 210 x 9 mm"


PAIR = (20, [0, 0]), (20, [200, 0])


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (drive("09B", *PAIR), "not a known size; choose from 'bicycle'.*'HTD-14M'"),
        (drive(None, *PAIR), "give its belt a `size`"),
        (drive("08B", *PAIR, links=51), "give 50 or 52"),
        (drive("08B", *PAIR, links=50), "give 52, or else 50 links fit with 'p1' 190.5 from 'p0'"),
        (drive("08B", *PAIR, links=90), "come off.*90 links fit with 'p1' 444.5 from"),
        (drive("08B", *PAIR, teeth=52), "give `links`"),
        (drive("GT2", *PAIR, links=220), "give `teeth`"),
        (drive("08B", *PAIR, crossed=True), "cannot twist"),
        (drive("08B", *PAIR, width=9), "the size decides"),
        (drive("08B", *PAIR, outside="p1"), "must lie inside"),
        (drive("08B", (20, None), (20, None), links=30), "give 34 or more"),
        (drive("08B", *PAIR, (20, None, {"toward": 90}), links=40), r"try \d+, or give 'p2'"),
        (drive("08B", (5, None), (20, None)), "give 6 or more"),
        (drive("GT2", (9, None), (20, None)), "give 10 or more"),
        (drive("08B", (9, None, {"width": 8}), (20, None)), "give 7.75 at most"),
        (drive("GT2", (20, None, {"width": 5}), (20, None), width=6), "its belt is 6 wide"),
        (drive("08B", (9, None, {"size": "06B"}), (20, None)), "give the size once"),
        (drive("08B", (9, None, {"flanges": True}), (20, None)), "a sprocket has none"),
        (drive("08B", (None, None, {"diameter": 60}), (20, None)), "give `teeth = 15`"),
        (drive("08B", (20, [0, 0]), (20, [80, 0])), "overlap"),
        (drive("08B", (20, [0, 0, 1]), (20, [200, 0, 2])), "out of line"),
        (drive("08B", *PAIR, (20, [400, 0])), "both its runs touch 'p1'"),
        (drive("08B", *PAIR, (9, [100, 90]), outside="p2"), "move that one inward"),
        (drive("GT2", *PAIR, (20, [100, 9]), outside="p2"), "give this pulley a `diameter`"),
        (drive("GT2", *PAIR, units="m"), "check `units`"),
    ],
)
def test_what_cannot_run_is_refused_with_what_would(data, words):
    with pytest.raises(MolenError, match=words):
        place(**data)
