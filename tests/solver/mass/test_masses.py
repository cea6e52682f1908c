"""Mass properties against closed forms, and their independence of all other parts."""

import math

import numpy as np
import pytest
import shapely
from scipy.spatial.transform import Rotation
from scipy.special import ellipk

import molen_addon as molen
from molen_addon.analysis.explanation import explain
from molen_addon.api.solving import poses_of
from molen_addon.solver.mass.wheel_bodies import form_moments
from tests.support.linkages import BACKENDS, arm, case, planar

both = pytest.mark.parametrize("backend", BACKENDS)
STEEL, GRAVITY = 7800, [0, -9.81]


def masses(mechanism):
    return poses_of(mechanism, 0).trajectory.model.masses.masses


def spun(mechanism, part, backend=None):
    """The inertia that a driver on this part feels."""
    mechanism = mechanism.driver(part, motion="sine", amplitude=20, period=1)
    result = mechanism.simulate(0.25, 4, backend=backend)
    return result[f"{part}.torque"][1] / math.radians(result[f"{part}.accel"][1])


def bar(length=200, pin=None, units="mm", **keys):
    mechanism = molen.Mechanism(units=units).joint("O", [0, 0], ground=True, pin=pin)
    mechanism.joint("T", [0.6 * length, -0.8 * length], pin=pin)
    return mechanism.link("bar", ["O", "T"], **keys)


@both
def test_a_flywheel_with_a_mass_alone_is_a_plain_disc(backend):
    wheel = molen.Mechanism().pulley("fly", diameter=400, at=[0, 0], mass=50)
    wheel.driver("fly", motion="keys", times=[0, 2], values=[0, 3600])
    disc = 50 * 0.2**2 / 2 * 6 * math.radians(3600) / 2**2
    # It has a bore and flanges.
    assert wheel.check(backend=backend)["loads"]["fly"]["peak"] == pytest.approx(disc, rel=0.015)
    assert not poses_of(wheel).assembly.gearing.wheels["fly"].form.body.spokes


@both
def test_a_mass_alone_is_spread_over_a_gear_and_a_cam(backend):
    ring = molen.Mechanism().gear("ring", teeth=400, module=0.5, bore=120, mass=3)
    assert spun(ring, "ring", backend) == pytest.approx(3 * (0.1**2 + 0.06**2) / 2, rel=0.004)
    # A harmonic rise and return under a flat face is a circle of radius 40, off centre by 10.
    cam = molen.Mechanism().joint("F", [0, 30]).link("tappet", ["F"], slides={"along": [0, 1]})
    lobe = [{"rise": 20}, {"return": 20}]
    cam.cam("cam", follower="F", face="flat", law="harmonic", segments=lobe, at=[0, 0], bore=0)
    found = spun(cam.set("cams.cam.mass", 2), "cam", backend)
    assert found == pytest.approx(2 * (0.04**2 / 2 + 0.01**2), rel=1e-3)


def test_a_rack_and_a_slider_have_an_inertia_of_their_own():
    drive = molen.Mechanism().gear("pinion", teeth=20, module=2)
    drive.gear("rack", kind="rack", teeth=80, meshes="pinion", toward=-90, mass=3)
    assert spun(drive, "pinion") == pytest.approx(3 * 0.02**2)
    assert masses(drive)["rack"].tensor[2, 2] == pytest.approx(3 * (0.16 * math.pi) ** 2 / 12, 0.02)
    block = molen.Mechanism().joint("P", [0, 0], pin=1e-3)
    block.link("block", ["P"], slides={"along": [1, 0]}, width=30, thickness=10, mass=2)
    moments = np.diag([30**2 + 10**2, 60**2 + 10**2, 60**2 + 30**2]) * 2e-6 / 12
    assert masses(block.driver("block", speed=1))["block"].tensor == pytest.approx(moments)


@both
@pytest.mark.parametrize(("units", "mm"), [("mm", 1), ("in", 25.4)])
def test_a_bar_has_the_mass_and_inertia_of_its_width_thickness_and_pins(backend, units, mm):
    length, width, thickness, pin = 0.2, 0.03, 0.005, 0.012
    r, hole = width / 2, math.pi * pin**2 / 4
    area = length * width + math.pi * r**2 - 2 * hole
    polar = length * width * (length**2 + width**2) / 12 - 2 * hole * (pin**2 / 8 + length**2 / 4)
    polar += math.pi * r**2 * (r**2 / 2 + length**2 / 4) + 4 * length * r**3 / 3
    sizes = {"width": 30 / mm, "thickness": 5 / mm, "pin": 12 / mm, "units": units}
    about_pivot = polar + area * length**2 / 4
    found = spun(bar(200 / mm, density=STEEL, **sizes), "bar", backend)
    assert found == pytest.approx(STEEL * thickness * about_pivot, rel=1e-6)
    found = spun(bar(200 / mm, mass=2, **sizes), "bar", backend)
    assert found == pytest.approx(2 * about_pivot / area, rel=1e-6)


@both
def test_a_mass_with_a_centre_and_no_inertia_is_a_point(backend):
    found = spun(bar(mass=2, center_of_mass=[30, -40]), "bar", backend)
    assert found == pytest.approx(2 * 0.05**2, rel=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_a_plate_of_many_joints_weighs_what_its_outline_does(seed):
    random = np.random.default_rng(seed)
    points = random.integers(-4, 5, (3 + seed % 4, 2)) * 25.0  # so that some lie in line
    points = np.unique(points * [1, seed % 5 > 0], axis=0)
    width, names = random.uniform(8, 60), [f"j{k}" for k in range(len(points))]
    mechanism = molen.Mechanism()
    for name, at in zip(names, points, strict=True):
        mechanism.joint(name, at, ground=name == "j0", pin=4)
    mechanism.link("plate", names, width=width, thickness=2, density=STEEL).driver("plate", rpm=1)
    hull = shapely.MultiPoint(points).convex_hull
    rim = hull.exterior if hull.area else hull
    bars = [rim]
    for at in shapely.points(points):
        bars.append(min((shapely.shortest_line(each, at) for each in bars), key=shapely.length))
    face = shapely.union_all([each.buffer(width / 2, 256) for each in bars])
    face -= shapely.MultiPoint(points).buffer(2, 256)
    mass_properties = masses(mechanism)["plate"]
    assert mass_properties.mass == pytest.approx(STEEL * 2e-9 * face.area, rel=1e-3)
    assert mass_properties.center[:2] == pytest.approx(face.centroid.coords[0], abs=0.05)


def crank_and_rod(**keys):
    mechanism = molen.Mechanism().joint("A", [0, 0, 0], ground=True)
    mechanism.joint("B", [20, 0, 0], type="ball").joint("C", [100, 0, 60], type="ball")
    mechanism.joint("D", [100, 0, 0], ground=True, axis=[0, 1, 0])
    mechanism.link("a", ["A", "B"]).link("b", ["B", "C"], mass=1, **keys).link("c", ["D", "C"])
    return mechanism.driver("a", rpm=600)


@both
@pytest.mark.parametrize(
    ("keys", "across"), [({"inertia": 0.000833}, 0.000833), ({"width": 20}, 0.01 / 12 + 1e-4 / 4)]
)
def test_a_rod_on_two_balls_has_its_inertia_across_it(backend, keys, across):
    result = crank_and_rod(**keys).simulate(0.1, 10_000, backend=backend)
    (vb, ab), (vc, ac) = (
        [np.array([result[f"{joint}.{order}{axis}"] for axis in "xyz"]) / 1000 for order in "va"]
        for joint in "BC"
    )
    power = ((vb + vc) * (ab + ac) / 4 + across / 0.01 * (vc - vb) * (ac - ab)).sum(axis=0)
    assert result["a.torque"] == pytest.approx(power / (20 * math.pi), abs=1e-9)
    if "inertia" in keys:
        assert abs(result["a.torque"]).max() == pytest.approx(0.524, abs=5e-4)


def gimbal(inertia):
    mechanism = molen.Mechanism().joint("post", [0, 0, 0], ground=True)
    mechanism.joint("tilt", [0, 0, 50], axis=[0, 1, 0]).link("fork", ["post", "tilt"])
    mechanism.link("body", ["tilt"], inertia=inertia)
    return mechanism.driver("post", rpm=60).driver("tilt", rpm=7)


@both
def test_a_full_tensor_obeys_eulers_equations(backend):
    axes = Rotation.from_rotvec([0.3, -0.8, 0.5]).as_matrix()
    tensor = axes @ np.diag([0.02, 0.03, 0.04]) @ axes.T
    mechanism = gimbal(tensor)
    result = molen.Mechanism(**mechanism.to_dict()).simulate(4, 5, backend=backend)
    yaw, pitch = math.tau, 7 * math.tau / 60
    for row, time in enumerate(result["time"]):
        turn = Rotation.from_rotvec([0, pitch * time, 0]).as_matrix()  # as the fork sees it
        held, spin = turn @ tensor @ turn.T, np.array([0, pitch, yaw])
        moment = held @ [-yaw * pitch, 0, 0] + np.cross(spin, held @ spin)
        assert (result["tilt.torque"][row], result["post.torque"][row]) == pytest.approx(moment[1:])
    assert masses(gimbal([2, 3, 4]))["body"].tensor == pytest.approx(np.diag([2, 3, 4]))


def test_one_inertia_of_a_disc_gives_it_half_as_much_across():
    wheel = molen.Mechanism().gear("wheel", teeth=60, inertia=0.02).driver("wheel", rpm=1)
    assert masses(wheel)["wheel"].tensor == pytest.approx(np.diag([0.01, 0.01, 0.02]), abs=1e-9)


@pytest.mark.parametrize(
    ("inertia", "message"),
    [
        ([[2, 1, 0], [0, 2, 0], [0, 0, 2]], "row 1, column 2 has 1, and row 2, column 1 has 0"),
        ([1, 1, 3], "no body has the principal moments 1, 1 and 3"),
        ([[1, 2, 0], [2, 1, 0], [0, 0, 1]], "no body has the principal moments -1, 1 and 3"),
        ([-1, -1, -1], "no body has"),
        ([[1, 0], [0, 1]], "3 by 3 tensor"),
        ([1, [1, 0, 0], 1], "3 by 3 tensor"),
        (-1, "a number of at least 0"),
    ],
)
def test_an_impossible_inertia_is_refused(inertia, message):
    with pytest.raises(molen.InputError, match=f"links.body.inertia: .*{message}"):
        gimbal(inertia).simulate(0)


def test_the_yokes_and_the_cross_of_hookes_joint_are_balanced():
    mechanism = molen.load("universal_joint")
    for name in ("input_yoke", "cross", "output_yoke"):
        mechanism.set(f"links.{name}.mass", 1)
    torque = mechanism.simulate(3, 10)["input_bearing.torque"]
    weighted = mechanism.set("run.gravity", [0, 0, -9.81]).simulate(3, 10)["input_bearing.torque"]
    assert abs(torque).max() > 1e-5
    assert weighted == pytest.approx(torque, abs=1e-12)


def weighed_model(random):
    """A four-bar, gears, a belt and a Geneva drive, in which each kind of part has a mass."""

    def weight():
        return {"density": STEEL} if random.random() < 0.6 else {"mass": random.uniform(0.1, 1)}

    data = case("fourbar").to_dict() | {"run": {"gravity": GRAVITY}}
    for link in data["links"].values():
        link |= weight()
    data["gears"] = {
        "wheel": {"teeth": 60, "joint": "A", "on": "crank", **weight()},
        "mate": {"teeth": 30, "meshes": "wheel", "toward": 180},
    }
    data["pulleys"] = {
        "sheave": {"diameter": 50, "on": "mate", **weight()},
        "far": {"diameter": 80, "toward": 180},
    }
    data["belts"] = {"belt": {"around": ["sheave", "far"]}}
    data["genevas"] = {
        "index": {"kind": "crank", "on": "far", **weight()},
        "star": {"slots": 4, "crank": "index", "distance": 90, "toward": -90},
    }
    data["drivers"] = {"crank": {"motion": "sine", "amplitude": 150, "period": 1}}
    return data


def disturb(data, random):
    """Add and resize parts that have no mass."""
    size = random.uniform
    data["gears"]["mate"] |= {"spokes": 3, "hub": size(9, 12)}
    data["gears"]["stray"] = {"teeth": int(size(20, 400)), "at": [900, 0], "module": 2}
    data["gears"]["small"] = {"teeth": 12, "on": "wheel", "width": size(3, 20)}
    data["pulleys"]["other"] = {"diameter": size(20, 200), "on": "mate"}
    data["shapes"] = {"ball": {"kind": "ball", "on": "coupler", "diameter": size(5, 90)}}
    data["joints"] |= {"P": {"at": [0, 2000], "ground": True}, "Q": {"at": [size(9, 900), 2000]}}
    data["links"] = {"lever": {"joints": ["P", "Q"], "width": size(5, 50)}, **data["links"]}
    data["drivers"] |= {"stray": {"rpm": 1}, "lever": {"rpm": size(1, 9)}}
    # A second loop on the same pins.
    data["joints"] |= {"E": {"at": [size(180, 220), 90]}, "F": {"at": [200, -40], "ground": True}}
    data["links"] |= {"tie": {"joints": ["C", "E"]}, "stay": {"joints": ["F", "E"]}}


@pytest.mark.parametrize("seed", range(6))
def test_other_parts_change_neither_a_mass_nor_the_torque(seed):
    random = np.random.default_rng(seed)
    data = weighed_model(random)
    before = molen.Mechanism(**data)
    disturb(data, random)
    first, second = masses(before), masses(after := molen.Mechanism(**data))
    assert first.keys() == second.keys()
    for name, mass_properties in first.items():
        assert second[name].mass == pytest.approx(mass_properties.mass, rel=1e-9), name
        moments = [np.linalg.eigvalsh(each.tensor) for each in (mass_properties, second[name])]
        assert moments[1] == pytest.approx(moments[0], rel=1e-9), name
    torques = [
        m.simulate(1, 20, backend=BACKENDS[seed % 2])["crank.torque"] for m in (before, after)
    ]
    assert torques[1] == pytest.approx(torques[0], abs=1e-9 * abs(torques[0]).max())


def test_a_wheel_is_weighed_with_the_sizes_that_are_declared_for_it_elsewhere():
    def weight(own, mate, fellow):
        train = molen.Mechanism().gear("a", teeth=40, spokes=0, density=STEEL, **own)
        train.gear("b", teeth=20, meshes="a", **mate).gear("c", teeth=30, on="a", **fellow)
        report = train.driver("a", rpm=1).check()
        assert not report["warnings"]
        return report["masses"]["a"]["mass"]

    found = weight({}, {"module": 2, "width": 25}, {"bore": 20})
    assert found == weight({"module": 2, "width": 25, "bore": 20}, {}, {})
    assert found == pytest.approx(STEEL * math.pi * (40**2 - 10**2) * 25e-9, rel=0.02)


@pytest.mark.parametrize(
    ("example", "path"),
    [("timing_belt", "pulleys.output"), ("clock", "gears.hour_wheel"), ("orrery", "gears.earth")],
)
def test_a_belts_width_a_mates_and_a_carriers_plain_web_are_weighed_as_shown(example, path):
    mechanism, name = molen.load(example).set(f"{path}.density", STEEL), path.partition(".")[2]
    shown = form_moments(poses_of(mechanism, 0).assembly.gearing.wheels[name].form).volume
    assert masses(mechanism)[name].mass == pytest.approx(STEEL * shown * 1e-9, rel=0.05)


def test_a_links_mass_does_not_follow_its_neighbours_lengths():
    mechanism = case("fourbar").set("links.crank.density", STEEL)
    before = masses(mechanism)["crank"].mass
    mechanism.set("links.coupler.length", 120).set("links.coupler.width", 40)
    assert masses(mechanism)["crank"].mass == pytest.approx(before, rel=1e-12)


def test_check_lists_the_masses_and_names_bodies_that_may_not_be_as_meant():
    pair = molen.Mechanism().gear("a", teeth=30, spokes=0, density=STEEL)
    report = pair.gear("b", teeth=30, meshes="a").driver("a", rpm=1).check()
    assert report["masses"]["a"]["mass"] == pytest.approx(STEEL * math.pi * 15**2 * 6e-9, rel=0.1)
    assert "'a' has a mass of" in explain(report)
    assert "Their weight is left out" in explain(report)
    assert not report["warnings"]
    (warning,) = molen.load("belt_drive").set("pulleys.drum.density", STEEL).check()["warnings"]
    assert "pulleys.drum: it is weighed by its own sizes, at 220% of the solid shown" in warning
    hub = molen.Mechanism().joint("O", [0, 0], ground=True).link("hub", ["O"], mass=1)
    assert "links.hub: it has no length" in hub.driver("hub", rpm=1).simulate(0).warnings[0]
    assert not hub.set("links.hub.width", 80).simulate(0).warnings


@pytest.mark.parametrize(
    ("keys", "jumps"),
    [
        ({}, False),
        ({"speeds": [0, 50, 0]}, False),
        ({"speeds": [50, 50, 0]}, False),  # it is moving already when the run begins
        ({"speeds": [0, 50, 50]}, True),
        ({"speeds": [50, 0, 50], "loop": True}, False),
        ({"speeds": [50, 0, 0], "loop": True}, True),
    ],
)
def test_a_jump_in_a_drivers_speed_is_named(keys, jumps):
    mechanism = bar(mass=1).driver("bar", motion="keys", times=[0, 1, 2], values=[0, 9, 30], **keys)
    result = mechanism.simulate(3)
    assert (abs(np.diff(result["bar.speed"])).max() > 10) == jumps
    assert any("drivers.bar: its speed jumps" in each for each in result.warnings) == jumps


@pytest.mark.parametrize("ease", [False, True])
def test_so_is_the_corner_at_a_waypoint(ease):
    points = [{"at": [120, 30]}, {"at": [100, 80]}]
    mechanism = arm([100, 80], [45, -75]).set("links.link1.mass", 1)
    result = mechanism.target("tip", motion="waypoints", points=points, ease=ease).simulate(2)
    assert any("targets.tip: its speed jumps" in each for each in result.warnings) != ease


def swings_freely(mechanism, name, inertia, moment, degrees, backend=None):
    """Check the period of a pendulum let go so far from hanging, and that it needs no torque."""
    period = 4 * math.sqrt(inertia / moment) * ellipk(math.sin(math.radians(degrees) / 2) ** 2)
    assert mechanism.check(backend=backend)["period"] == pytest.approx(period, rel=1e-5)
    result = mechanism.simulate(period, 50, backend=backend)
    assert np.ptp(result[f"{name}.angle"]) > degrees
    assert abs(result[f"{name}.torque"]).max() < 1e-8 * moment
    return period


@both
def test_a_uniform_rod_swings_by_its_inertia(backend):
    rod = molen.Mechanism(run={"gravity": GRAVITY}).joint("O", [0, 0], ground=True)
    rod.joint("T", [87.156, -996.195]).link("rod", ["O", "T"], mass=1, inertia=1 / 12)
    period = swings_freely(rod.driver("rod", motion="pendulum"), "rod", 1 / 3, 4.905, 5, backend)
    assert period == pytest.approx(1.639, abs=5e-4)


@pytest.mark.parametrize(
    ("name", "run", "keys", "gravity", "degrees"),
    [
        ("bar", None, {}, 9.80665, 36.8699),
        ("O", None, {"gravity": 1.62}, 1.62, 36.8699),
        ("O", [3, 0], {}, 3, 53.1301),
        ("bar", [0, -4, -3], {"start": 60}, 4, 150),
    ],
)
def test_a_pendulum_and_its_torque_feel_one_gravity(name, run, keys, gravity, degrees):
    mechanism = bar(mass=2, inertia=0.01).set("run.gravity", run)
    mechanism.driver(name, motion="pendulum", **keys)
    swings_freely(mechanism, name, 0.01 + 2 * 0.1**2, 2 * gravity * 0.1, degrees)


@both
def test_what_rides_on_a_pendulum_or_is_geared_to_it_swings_with_it(backend):
    mechanism = bar().pulley("bob", diameter=60, joint="T", on="bar", mass=3, inertia=0.002)
    mechanism.gear("sector", teeth=60, joint="O", on="bar")
    mechanism.gear("fly", teeth=20, meshes="sector", toward=90, inertia=0.004)
    inertia = 3 * 0.2**2 + 0.002 + 9 * 0.004
    mechanism.driver("bar", motion="pendulum")
    swings_freely(mechanism, "bar", inertia, 3 * 9.80665 * 0.2, 36.8699, backend)


def test_an_unbalanced_wheel_is_a_pendulum():
    wheel = molen.Mechanism().gear("wheel", teeth=80, mass=2, inertia=1e-3, center_of_mass=[10, 0])
    wheel.driver("wheel", motion="pendulum")
    swings_freely(wheel, "wheel", 1e-3 + 2e-4, 2 * 9.80665 * 0.01, 90)


def test_a_pendulum_carries_a_link_that_is_held_at_its_start():
    mechanism = bar().joint("W", [180, -240]).link("leg", ["T", "W"], mass=2, inertia=0.003)
    mechanism.driver("bar", motion="pendulum").driver("T", rpm=0, start=90)
    result = mechanism.simulate(2, 50)
    assert np.ptp(planar(result, "T").real) > 100
    assert abs(result["bar.torque"]).max() < 1e-8
