"""What a file leaves unsaid, where only one reading makes a working mechanism."""

import math
import tomllib

import numpy as np
import pytest
from pytest import approx

import molen_addon as molen
from molen_addon.model.errors import InputError, MechanismError
from tests.support.gears import gears, place


def checked(text):
    report = molen.Mechanism(**tomllib.loads(text)).check()
    assert report["errors"] == report["warnings"] == []
    return report


@pytest.mark.parametrize("at", [[60, 0], [0, 60], [-36, 48]])
def test_a_first_gear_stands_at_the_origin_if_it_meshes_there(at):
    placed = gears(a={"teeth": 20, "module": 2}, b={"teeth": 40, "meshes": "a", "at": at})
    assert placed.wheels["a"].center == approx([0, 0, 0], abs=1e-12)


@pytest.mark.parametrize("copies", [{}, {"copies": 3}])
def test_a_sun_finds_the_centre_of_a_placed_ring(copies):
    placed = gears(
        ring={"kind": "internal", "teeth": 72, "at": [5, 7]},
        planet={"teeth": 24, "meshes": ["ring", "sun"], **copies},
        sun={"teeth": 24},
    )
    assert placed.wheels["sun"].center == approx([5, 7, 0])


def test_a_ring_finds_the_centre_of_stepped_planets():
    placed = gears(
        sun={"teeth": 18},
        planet={"teeth": 30, "meshes": "sun", "copies": 3},
        step={"teeth": 24, "on": "planet", "meshes": "ring"},
        ring={"kind": "internal", "teeth": 72},
    )
    assert placed.wheels["ring"].center[:2] == approx([0, 0], abs=1e-12)


@pytest.mark.parametrize("axis", [[0, 0, 1], [-1, 0, 0]])
def test_sun_and_ring_stand_on_the_pivot_of_the_arm(axis):
    report = checked(f"""
        joints.hub = {{ at = [50, 20, 10], axis = {axis}, ground = true }}
        links.arm = {{ joints = ["hub"] }}
        drivers.sun = {{ rpm = 60 }}
        [gears]
        sun = {{ teeth = 24 }}
        planet = {{ teeth = 24, meshes = ["sun", "ring"], carrier = "arm", copies = 3 }}
        ring = {{ kind = "internal", teeth = 72, on = "ground" }}
    """)
    assert report["gears"]["sun"]["center"] == approx([50, 20, 10])
    assert report["ratios"]["arm"] == "1/4"


def test_a_differential_in_a_bevel_wheel_needs_no_offsets():
    checked("""
        drivers = { pinion = { rpm = 60 }, left = { rpm = 0 } }
        [gears]
        pinion = { kind = "bevel", teeth = 18, module = 2 }
        crown = { kind = "bevel", teeth = 54, meshes = "pinion" }
        left = { kind = "bevel", teeth = 20, coaxial = "crown" }
        spider = { kind = "bevel", teeth = 18, meshes = ["left", "right"], carrier = "crown" }
        right = { kind = "bevel", teeth = 20, coaxial = "crown" }
    """)


@pytest.mark.parametrize("y", [-25, 25])
@pytest.mark.parametrize("along", [[1, 0], [-1, 0]])
def test_a_rack_lies_on_the_side_of_the_link_that_it_is_on(y, along):
    placed = place(
        joints={"P": {"at": [0, y]}},
        links={"table": {"joints": ["P"], "slides": {"along": along}}},
        gears={
            "pinion": {"teeth": 40, "at": [0, 0]},
            "rack": {"kind": "rack", "teeth": 30, "meshes": "pinion", "on": "table"},
        },
    )
    assert placed.wheels["rack"].center == approx([0, math.copysign(20, y), 0])


@pytest.mark.parametrize("toward", [90, -90])
def test_a_rack_lies_along_two_placed_pinions(toward):
    placed = gears(
        a={"teeth": 40, "at": [0, 0]},
        b={"teeth": 60, "at": [80, 3]},
        rack={"kind": "rack", "teeth": 80, "meshes": ["a", "b"], "toward": toward},
    )
    rack = placed.wheels["rack"]
    heights = [np.cross(placed.wheels[name].center - rack.center, rack.axis)[2] for name in "ab"]
    assert np.abs(heights) == approx([20, 30])
    assert rack.center[1] * toward > 0


def test_a_pinion_behind_its_rack_is_refused():
    with pytest.raises(MechanismError, match="behind the teeth of 'rack'"):
        gears(
            rack={"kind": "rack", "teeth": 80, "at": [0, 0], "toward": -90},
            a={"teeth": 40, "at": [0, -20], "meshes": "rack"},
        )


@pytest.mark.parametrize(("ratio", "teeth"), [(5 / 3, 30), (2 / 3, 12), (1.1111111111, 20)])
def test_a_ratio_may_be_a_rounded_float(ratio, teeth):
    placed = gears(a={"teeth": 18}, b={"ratio": ratio, "meshes": "a"})
    assert placed.wheels["b"].form.teeth == teeth


@pytest.mark.parametrize("key", ["on", "coaxial"])
def test_gears_on_one_shaft_cannot_mesh(key):
    with pytest.raises(MechanismError, match="they share a shaft"):
        gears(a={"teeth": 20}, b={"teeth": 20, "meshes": "a", key: "a"})


def test_a_worm_too_thin_for_its_starts_is_offered_a_diameter():
    worm, wheel = {"kind": "worm", "teeth": 4}, {"teeth": 40, "meshes": "a"}
    with pytest.raises(InputError, match=r"gears.a.diameter: .* give 12\b"):
        gears(a=worm | {"diameter": 3}, b=wheel)
    assert gears(a=worm | {"diameter": 12}, b=wheel).wheels
