"""Drivers' efforts and pin forces, against energy, closed forms and free-body diagrams."""

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.analysis.explanation import explain
from tests.support.linkages import (
    BACKENDS,
    arm,
    case,
    four_bar,
    planar,
    random_linkage,
    run_until_stopped,
)
from tests.support.pace import every

both = pytest.mark.parametrize("backend", BACKENDS)
GRAVITY = [0, -9.81]


def loaded_linkage(seed):
    """With a point of each link, "com_LINK", at its centre of mass."""
    random = np.random.default_rng(seed)
    data = random_linkage(random, int(random.integers(1, 4)))
    data["loads"] = {
        name: {"force": random.normal(size=2) * 5} for name in list(data["joints"])[1::2]
    }
    for name, link in data["links"].items():
        at = np.add(data["joints"][link["joints"][0]]["at"], random.normal(size=2) * 20)
        data["joints"][f"com_{name}"] = {"at": at}
        link |= {"mass": random.uniform(0.1, 2), "inertia": random.uniform(0, 0.01)}
        link |= {"center_of_mass": at, "joints": [*link["joints"], f"com_{name}"]}
        if "slides" not in link:
            data["loads"][name] = {"torque": random.normal() / 10}
    data["drivers"] = {"L0": {"motion": "sine", "amplitude": 100, "period": 1}}
    mechanism = molen.Mechanism(**data, run={"gravity": GRAVITY})
    jam = run_until_stopped(mechanism, 1, 1)[1]
    span = 1 if jam is None else 0.8 * jam
    return data, mechanism.simulate(span, 40_000 / span, backend=BACKENDS[seed % 2])


def integral(result, values):
    from scipy.integrate import cumulative_simpson

    return cumulative_simpson(values, x=result["time"], initial=0)


@pytest.mark.parametrize("seed", every(3, range(24)))
def test_the_drivers_work_is_the_change_in_energy_plus_the_work_against_the_loads(seed):
    data, result = loaded_linkage(seed)
    stored = 0
    for name, link in data["links"].items():
        height, speed = (
            result[f"com_{name}.y"] / 1000,
            abs(planar(result, f"com_{name}", "v")) / 1000,
        )
        spin = 0 if "slides" in link else np.radians(result[f"{name}.speed"])
        stored += link["mass"] * (9.81 * height + speed**2 / 2) + link["inertia"] * spin**2 / 2
    for name, load in data["loads"].items():
        if "force" in load:
            stored -= (planar(result, name) / 1000 * complex(*load["force"]).conjugate()).real
        else:
            stored -= load["torque"] * np.radians(result[f"{name}.angle"])
    power = result["L0.torque"] * np.radians(result["L0.speed"])
    assert (abs(result["L0.power"] - power) <= np.maximum(1e-6 * abs(power), 1e-12)).all()
    work = integral(result, result["L0.power"])
    assert abs(work - (stored - stored[0])).max() <= 1e-7 * np.ptp(stored)


@pytest.mark.slow
def test_the_pins_balance_each_link():
    assert sum(balanced_links(seed) for seed in range(24)) > 50


def balanced_links(seed):
    """Checks the free-body diagram of each link that only plain pins hold, and counts them."""
    data, result = loaded_linkage(seed)
    holders = {
        name: [k for k, v in data["links"].items() if name in v["joints"]]
        for name in data["joints"]
    }
    guides = [joint["slides"].get("on") for joint in data["joints"].values() if "slides" in joint]
    checked = 0
    for name, link in data["links"].items():
        own = [data["joints"][joint] for joint in link["joints"]]
        counts = [
            len(holders[j]) + ("ground" in k) + ("slides" in k)
            for j, k in zip(link["joints"], own, strict=True)
        ]
        if "slides" in link or name in guides or max(counts) > 2:
            continue
        center = planar(result, f"com_{name}") / 1000
        force = link["mass"] * (complex(*GRAVITY) - planar(result, f"com_{name}", "a") / 1000)
        moment = data["loads"][name]["torque"] - link["inertia"] * np.radians(
            result[f"{name}.accel"]
        )
        moment += result["L0.torque"] if name == "L0" else 0
        for joint, keys, count in zip(link["joints"], own, counts, strict=True):
            push = complex(*data["loads"].get(joint, {"force": [0, 0]})["force"])
            if count == 2:
                second = "ground" in keys or name == holders[joint][-1]
                push = planar(result, joint, "f") if second else push - planar(result, joint, "f")
                assert (result[f"{joint}.load"] >= abs(push) * (1 - 1e-12)).all()
            force += push
            moment += (np.conj(planar(result, joint) / 1000 - center) * push).imag
        assert max(abs(force).max(), abs(moment).max()) < 1e-9 * result["J0.load"].max()
        checked += 1
    return checked


@both
def test_a_cylinder_holds_a_weight(backend):
    result = case("boom").load("hook", force=[0, -1000]).simulate(backend=backend)
    lug, base = planar(result, "lug"), 0.6 - 0.8j
    along = (lug - base) / abs(lug - base)
    push = 1000 * result["hook.x"] / (lug.conj() * along).imag
    assert result["rod.force"] == pytest.approx(push)
    assert result["lug.load"] == pytest.approx(push)
    assert planar(result, "heel", "f") == pytest.approx(1000j - push * along)
    assert (result.units["rod.force"], result.units["rod.power"]) == ("N", "W")


@both
def test_a_parallelogram_has_its_torque_on_its_change_points_but_no_pin_forces(backend):
    mechanism = case("parallelogram").set("links.coupler.mass", 3).set("run.gravity", GRAVITY)
    result = mechanism.simulate(backend=backend)
    assert result["crank.torque"] == pytest.approx(3 * 9.81 * result["B.x"] / 1000, abs=1e-8)
    assert "B.load" not in result


def test_pins_that_statics_leaves_open_are_left_out():
    geared = case("geared_fourbar").load("C", force=[5, 0]).simulate()
    assert [name for name in geared if name.endswith(".load")] == ["D.load", "B.load", "C.load"]
    for name, joint in (("double_parallelogram", "pin1"), ("rssr", "C")):
        assert not [
            c for c in case(name).load(joint, force=[5, 0]).simulate() if c.endswith(".load")
        ]
    assert "crank.torque" not in case("fourbar").simulate()


@both
def test_a_gimbal_feels_the_gyroscopic_moment(backend):
    mechanism = molen.Mechanism().joint("post", [0, 0, 0], ground=True)
    mechanism.joint("tilt", [0, 0, 50], axis=[0, 1, 0]).joint("spin", [0, 0, 50], axis=[1, 0, 0])
    mechanism.link("fork", ["post", "tilt"]).link("ring", ["tilt", "spin"]).link(
        "rotor", ["spin"], inertia=0.02
    )
    mechanism.driver("post", rpm=30).driver("tilt", rpm=0).driver("spin", rpm=3000)
    result = mechanism.simulate(1, 10, backend=backend)
    assert result["tilt.torque"] == pytest.approx(0.02 * 100 * np.pi * np.pi)
    assert result["post.torque"] == pytest.approx(0, abs=1e-9)


def test_a_rod_on_balls_conserves_energy():
    mechanism = case("rssr").set("links.rod.mass", 2).set("links.rod.inertia", 0)
    result = mechanism.set("run.gravity", [0, 0, -9.81]).simulate(1, 2000)
    middle = {
        word: (result[f"B.{word}"] + result[f"C.{word}"]) / 2000 for word in ("z", "vx", "vy", "vz")
    }
    energy = 2 * 9.81 * middle.pop("z") + sum(speed**2 for speed in middle.values())
    assert integral(result, result["crank.power"]) == pytest.approx(energy - energy[0], abs=1e-9)


def test_a_steered_arm_has_its_motors_torques():
    mechanism = arm([100, 80], [45, -75]).target("tip", at=[120, 30]).load("tip", force=[0, -10])
    result = mechanism.simulate(0)
    assert result["j0.torque"] == pytest.approx(1.2)
    assert result["j1.torque"] == pytest.approx((120 - result["j1.x"]) / 100)


@pytest.mark.parametrize(("units", "scale"), [("mm", 1), ("in", 25.4)])
def test_density_takes_the_mass_from_the_solid(units, scale):
    sizes = {"module": 1 / scale, "width": 10 / scale, "bore": 0, "spokes": 0}
    mechanism = molen.Mechanism(units=units).gear("disc", teeth=200, density=7800, **sizes)
    result = mechanism.driver("disc", motion="sine", amplitude=90, period=1).simulate(0.25, 4)
    disc = np.pi / 2 * 7800 * 0.01 * 0.1**4  # its teeth about fill its gaps
    assert result["disc.torque"][1] / np.radians(result["disc.accel"][1]) == pytest.approx(
        disc, rel=0.01
    )

    swing = four_bar(100, 30, 90, 70).set("run.gravity", GRAVITY)
    light, heavy = (
        swing.set("links.coupler.density", d).simulate()["crank.torque"] for d in (1e3, 3e3)
    )
    assert abs(light).max() > 0
    assert heavy == pytest.approx(3 * light)


def test_check_gives_peak_and_rms_and_says_what_it_leaves_out():
    mechanism = (
        arm([200], [17]).set("links.link0.mass", 2).set("run.gravity", GRAVITY).driver("j0", rpm=60)
    )
    report, peak = mechanism.check(), 2 * 9.81 * 0.1
    figures = {"peak": peak, "rms": peak / np.sqrt(2), "peak_power": peak * 2 * np.pi}
    assert report["loads"] == {"j0": pytest.approx({"kind": "torque", "unit": "N m", **figures})}
    assert report["pins"] == {"j0": pytest.approx(2 * 9.81 + 2 * 0.1 * (2 * np.pi) ** 2)}
    assert "Friction is left out" in explain(report)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("loads.wrist", {"torque": 1}, "a joint takes a `force`"),
        ("loads.rod", {"force": [1, 0]}, "a part that turns takes a `torque`"),
        ("loads.ram", {"torque": 1}, "no one angle"),
        ("loads.rdo", {"torque": 1}, "did you mean 'rod'"),
        ("links.rod.mass", -1, "at least 0"),
        ("links.rod.center_of_mass", [0, 0], "`mass` or a `density` too"),
    ],
)
def test_wrong_loads_are_named(path, value, message):
    with pytest.raises(molen.InputError, match=message):
        case("whitworth").set(path, value).simulate()


@pytest.mark.parametrize("rise", [0.3, 0.01, 0.001])
def test_the_rms_of_a_brief_move(rise):
    mechanism = molen.Mechanism().gear("wheel", teeth=60, inertia=0.001)
    mechanism.driver("wheel", motion="steps", step=6, period=1, rise=rise)
    torque = mechanism.simulate(rise, 20_000 / rise)["wheel.torque"][:-1]
    assert mechanism.check()["loads"]["wheel"]["rms"] == pytest.approx(
        np.sqrt(rise * np.mean(torque**2)), rel=1e-4
    )


def test_a_rack_and_a_ram_take_a_force():
    rack = (
        molen.Mechanism()
        .gear("pinion", teeth=20, module=2)
        .gear("rack", kind="rack", teeth=40, meshes="pinion", toward=-90)
    )
    result = rack.load("rack", force=[-100, 0]).driver("pinion", rpm=1).simulate(1, 1)
    assert result["pinion.torque"] == pytest.approx(100 * 0.02)
    on_ram, on_joint = (
        case("whitworth").load(name, force=[50, 9]).simulate() for name in ("ram", "wrist")
    )
    assert on_ram["crank.torque"] == pytest.approx(on_joint["crank.torque"])


def test_a_wheels_density_weighs_the_wheel_alone():
    """Its stands are on its carrier, and would throw it out of balance."""
    result = molen.load("differential").set("gears.spider.density", 1000).simulate(2, 20)
    torques = [result[name] for name in result if name.endswith(".torque")]
    assert np.abs(torques).max() < 1e-5
