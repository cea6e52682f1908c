"""The built solids, placed and phased as for a user, turn without passing through each other."""

import math

import numpy as np
import pytest

from molen_addon.model.errors import MolenError
from tests.support.chain_drives import Travelling, drive
from tests.support.gears import FAMILIES, Running, assert_simple, gears, motion, place, random_pair
from tests.support.pace import every
from tests.support.solids import assert_watertight, manifold_of

RUNNING, COLLIDING = 0.01, 0.5  # cubic modules


def pair(a, b):
    return {"a": a, "b": b | {"meshes": "a"}}


def bevel(teeth, **more):
    return {"kind": "bevel", "teeth": teeth, **more}


def crown(teeth, **more):
    return {"kind": "crown", "teeth": teeth, **more}


def lantern(teeth, **more):
    return {"kind": "lantern", "teeth": teeth, **more}


def cycloidal(teeth, **more):
    return {"kind": "cycloidal", "teeth": teeth, **more}


DOWN = {"axis": [0, 0, -1]}
KINDS = {
    "spur": pair({"teeth": 17, "module": 2}, {"teeth": 40, "toward": 33}),
    "helical": pair({"teeth": 18, "helix": 20}, {"teeth": 23, "toward": 70}),
    "herringbone": pair(
        {"teeth": 14, "herringbone": True, "axis": [0, 0, 1]}, {"teeth": 19} | DOWN
    ),
    "internal": pair({"teeth": 20, "module": 2}, {"kind": "internal", "teeth": 50, "toward": 20}),
    "rack": pair({"teeth": 18, "shift": 0.2}, {"kind": "rack", "teeth": 14, "toward": -90}),
    "bevel": pair(bevel(20, module=3), bevel(40, toward=25)),
    "worm": pair({"teeth": 30}, {"kind": "worm", "teeth": 2, "axial_module": 3, "diameter": 44}),
    "stone nut": pair({"teeth": 90}, lantern(25, toward=50)),
    "wallower": pair(crown(58, shaft_angle=103), lantern(32)),
    "pegs": pair(crown(58, shaft_angle=78), crown(32)),
    "contrate": pair(crown(48), {"teeth": 18}),
    "clock": pair(cycloidal(8, module=0.6), cycloidal(60, toward=40)),
}
MORE = {
    "undercut": pair({"teeth": 8}, {"teeth": 50, "toward": 33} | DOWN),
    "shifted": pair({"teeth": 12, "shift": 0.6}, {"teeth": 24, "shift": 0.36, "toward": 100}),
    "tight ring": pair({"teeth": 20, "helix": 10}, {"kind": "internal", "teeth": 26}),
    "helical rack": pair({"teeth": 18, "helix": -25}, {"kind": "rack", "teeth": 9, "toward": 40}),
    "acute bevel": pair(bevel(18, shaft_angle=45, faces=-1), bevel(27)),
    "hollow bevel": pair(bevel(40, shaft_angle=135), bevel(20)),
    "flat bevel": pair(bevel(40, shaft_angle=120), bevel(20)),
    "slanting worm": pair(
        {"teeth": 58, "shift": 0.5}, {"kind": "worm", "diameter": 9, "shaft_angle": 114}
    ),
    "wide worm wheel": pair({"teeth": 20, "width": 100}, {"kind": "worm"}),
    "square wallower": pair(crown(40), lantern(12)),
    "leaning wallower": pair(crown(58, shaft_angle=75), lantern(32)),
    "leaning pegs": pair(crown(58, shaft_angle=105), crown(32)),
    "six leaves": pair(cycloidal(6), cycloidal(48, toward=200) | DOWN),
    "six and six": pair(cycloidal(6), cycloidal(6, toward=15)),
    "two clock wheels": pair(cycloidal(70), cycloidal(90)),
    # Inputs that broke other gear tools.
    "pointed": pair({"teeth": 15, "pressure_angle": 45}, {"teeth": 25}),
    "150 teeth": pair({"teeth": 150, "module": 2}, {"teeth": 12}),
    "bevel 13/44": pair(bevel(44), bevel(13)),
    "helix 40": pair(
        {"teeth": 22, "module": 1.5, "width": 12, "pressure_angle": 14, "helix": 40}, {"teeth": 15}
    ),
    "worm wheel 60": pair(
        {"teeth": 60, "module": 1.5, "pressure_angle": 30},
        {"kind": "worm", "teeth": 1, "diameter": 44, "hand": "left"},
    ),
}


def assert_sound(gearing):
    for wheel in gearing.wheels.values():
        solid = wheel.form.solid()
        assert_watertight(solid)
        assert_simple(wheel.form.slabs())
        low, high = wheel.form.extent
        slack = 1e-9 * wheel.radius
        assert (
            low - slack <= solid.vertices[:, 2].min() < solid.vertices[:, 2].max() <= high + slack
        )
        if not wheel.slides:
            assert np.hypot(*solid.vertices[:, :2].T).max() <= wheel.radius + slack


@pytest.mark.parametrize("name", [*KINDS, *every(5, MORE)])
def test_mates_run_clear_and_collide_when_nudged(name):
    gearing = gears(**(KINDS | MORE)[name])
    assert_sound(gearing)
    running = Running(gearing)
    assert running.worst(5) < RUNNING
    assert running.overlap(0.3, 0.2) > COLLIDING
    assert running.overlap(0.3, -0.2) > COLLIDING


@pytest.mark.parametrize("thinned", ["a", "b"])
@pytest.mark.parametrize("name", every(3, KINDS))
def test_backlash_opens_its_own_width_of_play_and_moves_nothing(name, thinned):
    tight = gears(**KINDS[name])
    backlash = 0.1 * tight.wheels[thinned].form.pitch
    entries = KINDS[name] | {thinned: KINDS[name][thinned] | {"backlash": backlash}}
    loose = gears(**entries)
    assert (loose.wheels["b"].center == tight.wheels["b"].center).all()
    assert Running(tight).overlap(0.3, 0.045) > RUNNING
    running = Running(loose)
    assert max(running.overlap(0.3, side * 0.045) for side in (1, -1)) < RUNNING
    assert running.overlap(0.3, 0.09) > RUNNING


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_random_mates_run_clear(family):
    rng, built = np.random.default_rng(4), 0
    while built < 3:
        try:
            gearing = gears(**random_pair(rng, family, 45))
        except MolenError:
            continue
        built += 1
        running = Running(gearing)
        assert running.overlap(rng.random()) < RUNNING
        assert running.overlap(rng.random(), 0.3) > 10 * RUNNING


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_gears_of_5_to_400_teeth_are_sound_or_refused(family):
    rng, built = np.random.default_rng(2), 0
    for _ in range(10):
        try:
            gearing = gears(**random_pair(rng, family))
        except MolenError as error:
            assert error.parts and "; " in str(error)
            continue
        built += 1
        assert_sound(gearing)
    assert built >= 6


@pytest.mark.parametrize(("shift", "fouls"), [(-0.96, True), (-0.5, False)])
def test_tip_fouling_is_warned_of_where_the_solids_show_it(shift, fouls):
    gearing = gears(**pair({"teeth": 22, "shift": -0.41}, {"teeth": 88, "shift": shift}))
    assert any("the tips of 'b' dig" in warning for warning in gearing.warnings) == fouls
    assert (Running(gearing).worst() > 0.003) == fouls


TRAINS = {
    "stepped planets": """
        [gears]
        sun = { teeth = 19 }
        planet = { teeth = 23, meshes = "sun", copies = 3, toward = 10 }
        step = { teeth = 18, on = "planet", meshes = "ring" }
        ring = { kind = "internal", teeth = 60, coaxial = "sun" }
    """,
    "planets": """
        [gears]
        sun = { teeth = 17 }
        planet = { teeth = 19, meshes = ["sun", "ring"], copies = 4, toward = 10 }
        ring = { kind = "internal", teeth = 55, coaxial = "sun", axis = [0, 0, -1] }
    """,
    "spiders": """
        [gears]
        left = { kind = "bevel", teeth = 21, axis = [1, 0, 0] }
        spider = { kind = "bevel", teeth = 12, meshes = ["left", "right"], copies = 3 }
        right = { kind = "bevel", teeth = 21, coaxial = "left" }
    """,
    "two racks and two pinions": """
        [gears]
        pinion = { teeth = 17 }
        upper = { kind = "rack", teeth = 16, meshes = "pinion", toward = 90 }
        lower = { kind = "rack", teeth = 15, meshes = "pinion" , toward = -90 }
        second = { teeth = 13, meshes = "upper" }
    """,
    "shafts that turn corners": """
        [gears]
        motor = { teeth = 18 }
        wheel = { teeth = 30, meshes = "motor" }
        bevel = { kind = "bevel", teeth = 16, on = "wheel" }
        mate = { kind = "bevel", teeth = 24, meshes = "bevel" }
        worm = { kind = "worm", on = "mate" }
        worm_wheel = { teeth = 25, meshes = "worm" }
        out = { teeth = 40, on = "worm_wheel" }
    """,
}


@pytest.mark.parametrize("name", TRAINS)
def test_no_two_gears_of_a_train_touch_as_assembled(name):
    wheels = list(place(TRAINS[name]).wheels.values())
    solids = [manifold_of(wheel.form.solid()).transform(motion(wheel, 0)) for wheel in wheels]
    for index, first in enumerate(solids):
        for other, second in enumerate(solids[:index]):
            assert (first ^ second).volume() < RUNNING, (wheels[index].name, wheels[other].name)


def test_a_ratio_of_33_to_14_is_in_mesh_after_a_million_turns():
    running = Running(gears(**pair({"teeth": 33}, {"teeth": 14})))
    assert running.overlap(33 * 1e6 + math.pi) < RUNNING


def test_a_cycloidal_train_is_conjugate_in_every_mesh_though_its_mates_differ():
    gearing = gears(
        wheel=cycloidal(40),
        small=cycloidal(6, meshes="wheel"),
        idler=cycloidal(14, meshes="wheel", toward=120),
        last=cycloidal(9, meshes="idler", toward=120),
    )
    assert_sound(gearing)
    for constraint in gearing.ratio_constraints:
        running = Running(gearing, constraint)
        assert running.worst(9) < RUNNING
        # The teeth touch at every moment, on both sides: the least lead or lag would bind.
        for moment in np.arange(5) / 5:
            assert min(running.overlap(moment, side * 0.01) for side in (1, -1)) > 0.003


# In cubic pitches. A pitch is three modules, so this is as strict as for gears.
SEATED, RIDING = RUNNING / 31, COLLIDING / 31
LOOPS = {
    "bicycle": drive("bicycle", (28, [0, 0]), (11, None, {"toward": 170}), links=50),
    "slack chain": drive(40, (6, [0, 0]), (19, [140, 31], DOWN)),
    "jockey": drive("06B", (17, [0, 0]), (9, [60, -15]), (13, [130, 10]), outside="p1"),
    "inches": drive("#25", (9, [0, 0]), (14, [2, 1]), (10, [0.2, 2]), units="in"),
    "GT2": drive("GT2", (10, [0, 0]), (30, None, {"toward": 33}), teeth=50),
    "slack GT2": drive("GT2-5M", (14, [0, 0], DOWN), (21, [70, 5], {"flanges": True})),
    "HTD": drive("HTD-8M", (10, [0, 0]), (24, [0.11, 0]), (12, [0.05, 0.08]), units="m"),
    "idlers": drive(
        "HTD-3M",
        (None, [30, 9], {"diameter": 12}),
        (18, [0, 0]),
        (None, [30, -25], {"diameter": 16}),
        (26, [65, 0]),
        outside="p0",
    ),
}


@pytest.mark.parametrize("name", LOOPS)
def test_rollers_and_belt_teeth_sit_in_their_gaps_and_ride_up_when_nudged(name):
    gearing = place(**LOOPS[name])
    assert_sound(gearing)
    loop = Travelling(gearing)
    for pulley, wheel in loop.wheels.items():
        assert max(loop.overlap(pulley, pitches) for pitches in (0, 0.25, 1.5, 1000.75)) < SEATED
        if hasattr(wheel.form, "teeth"):
            assert min(loop.overlap(pulley, 0.3, side * 0.2) for side in (1, -1)) > RIDING
