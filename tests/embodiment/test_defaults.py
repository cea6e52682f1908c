"""Where Molen chooses the places, its parts do not run into one another."""

import math
import random
import tomllib

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.api.solving import poses_of
from molen_addon.embodiment.fabrication.kit import build_kit
from tests.support.gears import Running, gears, place
from tests.support.solids import assert_watertight, manifold_of

RAVIGNEAUX = """
joints.hub = { at = [0, 0], ground = true }
links.carrier.joints = ["hub"]
drivers = { s1 = { rpm = 60 }, s2 = { rpm = 0 } }
run.duration = 4
[gears]
s1 = { teeth = 30, module = 1.5, joint = "hub" }
s2 = { teeth = 36, joint = "hub" }
long = { teeth = 21, meshes = ["s2", "ring"], carrier = "carrier", copies = 3, width = 24 }
short = { teeth = 18, meshes = ["s1", "long"], carrier = "carrier", copies = 3 }
ring = { kind = "internal", teeth = 78, joint = "hub" }
"""
SIMPSON = """
joints.hub = { at = [0, 0], ground = true }
links.out.joints = ["hub"]
drivers.r1.rpm = 60
run.duration = 3
[gears]
sun1 = { teeth = 33, joint = "hub" }
sun2 = { teeth = 33, on = "sun1" }
p1 = { teeth = 21, meshes = ["sun1", "r1"], carrier = "out", copies = 3 }
r1 = { kind = "internal", teeth = 75, joint = "hub" }
p2 = { teeth = 21, meshes = ["sun2", "r2"], copies = 3 }
r2 = { kind = "internal", teeth = 75, on = "out" }
"""
RING = """
drivers.a.rpm = 30
gears.a = { teeth = 20, module = 2 }
gears.b = { kind = "internal", teeth = 30, meshes = "a" }
"""
SANDWICH = """
drivers.a.rpm = 60
[gears]
a = { teeth = 20 }
b = { teeth = 20, meshes = "a" }
c = { teeth = 80, on = "b" }
d = { teeth = 80, on = "a" }
"""
BELT = """
drivers = { p = { rpm = 60 }, a = { rpm = 60 } }
belts.first.around = ["p", "q"]
pulleys.p = { diameter = 40, at = [0, 0] }
pulleys.q = { diameter = 40, at = [300, 0] }
"""
SECOND_BELT = """
belts.second.around = ["a", "b"]
pulleys.a = { diameter = 40, at = [150, -150] }
pulleys.b = { diameter = 40, at = [150, 150] }
"""
UPRIGHT_CAM = """
joints.tip.at = [0, 0, 40]
drivers.cam.rpm = 60
cams.cam = { at = [0, 0], axis = [1, 0, 0], follower = "tip", segments = [{ rise = 9 }, { return = 9 }] }
"""  # noqa: E501
SLIDING = """
joints.guide.at = [0, 0, 100]
links.follower = { joints = ["guide", "tip"], slides = { along = [0, 0, 1] } }
"""
SWINGING = """
joints.pivot = { at = [0, 90, 40], ground = true, axis = [1, 0, 0] }
links.follower.joints = ["pivot", "tip"]
"""
FLAT_FOUR_BAR = """
joints.A = { at = [200, 0], ground = true }
joints.B.at = [220, 0]
joints.C.at = [270, 50]
joints.D = { at = [280, 0], ground = true }
links.crank.joints = ["A", "B"]
links.rod.joints = ["B", "C"]
links.rocker.joints = ["D", "C"]
drivers.crank.rpm = 60
"""
FLAT_FACED = UPRIGHT_CAM.replace("follower =", 'face = "flat", follower =')
CLEAR = {
    "Ravigneaux": RAVIGNEAUX,
    "Ravigneaux with no width": RAVIGNEAUX.replace(", width = 24", ""),
    "Simpson": SIMPSON,
    **{f"ring of {n}": RING.replace("30, meshes", f"{n}, meshes") for n in (30, 32, 36)},
    "wheels over each other's axles": SANDWICH,
    "gear under a belt": BELT + "gears.a = { teeth = 30, module = 2, at = [150, 0] }",
    "belts that cross": BELT + SECOND_BELT,
    "upright cam": UPRIGHT_CAM + SLIDING,
    "cam across the stack": UPRIGHT_CAM + SLIDING + FLAT_FOUR_BAR,
    "swinging follower across the stack": UPRIGHT_CAM + SWINGING + FLAT_FOUR_BAR,
    "flat follower across the stack": FLAT_FACED + SLIDING + FLAT_FOUR_BAR,
}


def mechanism(text):
    return molen.Mechanism(**tomllib.loads(text))


@pytest.mark.parametrize("name", CLEAR)
def test_nothing_collides(name):
    report = mechanism(CLEAR[name]).check()
    assert report["errors"] == []
    assert [text for text in report["warnings"] if "cut short" not in text] == []


def test_the_mates_of_a_long_planet_lie_side_by_side_and_in_mesh():
    gearing = place(RAVIGNEAUX)
    wheels = gearing.wheels
    assert wheels["long_1"].form.width == 24
    low, high = sorted((wheels["s1"], wheels["s2"]), key=lambda wheel: wheel.center[2])
    assert low.center[2] + low.form.width / 2 < high.center[2] - high.form.width / 2
    assert high.center[2] + high.form.width / 2 - low.center[
        2
    ] + low.form.width / 2 == pytest.approx(24)
    for constraint in (
        constraint
        for constraint in gearing.ratio_constraints
        if "long_1" in (constraint.first, constraint.second)
    ):
        running = Running(gearing, constraint)
        assert running.worst(steps=2) < 0.01 < running.overlap(0, nudge=0.2)


def test_random_trains_have_no_axle_through_a_wheel():
    """Of these 40, four would if each wheel kept the first place that is found for it."""
    chance, pierced = random.Random(1), 0
    for _ in range(40):
        train = {"g0": {"teeth": chance.choice([18, 24, 40])}}
        for index in range(1, chance.randint(4, 8)):
            other = f"g{chance.randrange(max(0, index - 3), index)}"
            teeth = chance.choice([18, 20, 30, 45, 60, 80])
            train[f"g{index}"] = {
                "teeth": teeth,
                "on" if chance.random() < 0.4 else "meshes": other,
            }
        wheels = list(gears(**train).wheels.values())
        pierced += any(
            a.body == b.body
            and a.center[2] < c.center[2] < b.center[2]
            and 0 < math.dist(a.center[:2], c.center[:2]) < c.radius
            for a in wheels
            for b in wheels
            for c in wheels
        )
    assert pierced == 0


def test_the_kit_of_a_small_ring_has_its_pillar_outside_the_spider():
    kit = build_kit(poses_of(mechanism(RING)), 3, 0.1)
    items = {item.name: item for item in kit.items}
    hub = items["b"].loops[0].mean()
    pillar = items["b.axle.pillar.spacer"].loops[0]
    assert np.abs(pillar - hub).min() > np.abs(items["b.arm"].loops[0] - hub).max()
    assert kit.warnings == []


def test_a_kit_whose_wheels_overlap_in_one_layer_says_so():
    train = molen.Mechanism().gear("a", teeth=60, at=[0, 0], offset=0).driver("a", rpm=60)
    train.gear("b", teeth=18, meshes="a", at=[39, 0], offset=0)
    train.gear("c", teeth=60, meshes="b", toward=100)
    kit = build_kit(poses_of(train), 3, 0.1)
    assert kit.warnings == ["'a' may strike 'c', in the same layer; move one"]


@pytest.mark.parametrize("axis", [[0, 0, 1], [0, 0, -1]])
@pytest.mark.parametrize(("kind", "studs"), [("internal", 3), ("rack", 1)])
def test_a_printed_helical_ring_or_rack_has_the_holes_of_a_straight_one(kind, studs, axis):
    def solid(helix):
        pair = molen.Mechanism().gear("a", teeth=20, module=2, helix=helix, axis=axis)
        pair.gear("b", kind=kind, teeth=60, meshes="a").driver("a", motion="rock")
        kit = build_kit(poses_of(pair), 3, 0.1, printed=True)
        return next(item for item in kit.items if item.name == "b").solid()

    helical = solid(20)
    assert_watertight(helical)
    genus = manifold_of(helical).genus()
    assert genus == manifold_of(solid(0)).genus() == studs + (kind == "internal")


def test_the_pressure_angle_of_a_lantern_is_that_of_its_last_contact():
    """The stave's centre is then so far round that it lies on the cog's tip, less its radius."""
    gearing = gears(a={"teeth": 40}, b={"kind": "lantern", "teeth": 10, "meshes": "a"})
    wheel, lantern = (gearing.wheels[name].form for name in "ab")
    angle = math.radians(gearing.facts["meshes"][0]["pressure_angle"])
    reach = 2 * lantern.pitch_radius * math.sin(angle) - (lantern.tip_radius - lantern.pitch_radius)
    contact = math.hypot(wheel.pitch_radius + reach * math.sin(angle), reach * math.cos(angle))
    assert contact == pytest.approx(wheel.tip_radius, abs=0.01)
