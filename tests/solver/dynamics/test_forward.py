"""Pendulums that swing by forward dynamics, against Lagrange's equations as SciPy solves them."""

import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import ellipk

import molen_addon as molen
from tests.support.linkages import BACKENDS, planar

both = pytest.mark.parametrize("backend", BACKENDS)
G = 9.80665


def hanging(degrees, length, top=(0, 0)):
    turn = math.radians(degrees)
    return [top[0] + length * math.sin(turn), top[1] - length * math.cos(turn)]


def solved(accelerations, start, result):
    """The angles from hanging, in degrees, at the result's times."""
    count, times = len(start), result["time"]

    def slope(time, state):
        return [*state[count:], *accelerations(time, *state)]

    first = [*np.radians(start), *[0] * count]
    found = solve_ivp(slope, (0, times[-1]), first, "DOP853", times, rtol=1e-12, atol=1e-12)
    return np.degrees(found.y[:count])


def trolley(degrees=0, **keys):
    mechanism = molen.Mechanism().joint("P", [0, 0]).joint("T", hanging(degrees, 400))
    mechanism.link("cart", ["P"], slides={"along": [1, 0]}).link("rod", ["P", "T"], **keys)
    return mechanism.driver("cart", motion="sine", amplitude=60, period=1.5)


@both
@pytest.mark.parametrize(("degrees", "damping"), [(0, 0), (30, 0.7)])
def test_a_moving_pivot_swings_its_pendulum(backend, degrees, damping):
    mechanism = trolley(degrees, mass=2, inertia=0.03)
    result = mechanism.driver("rod", motion="pendulum", damping=damping).simulate(
        4, 25, backend=backend
    )
    inertia, shake = 0.03 + 2 * 0.2**2, math.tau / 1.5

    def lagrange(time, angle, speed):
        pushed = -0.06 * shake**2 * math.sin(shake * time)
        return [-0.4 * (G * math.sin(angle) + pushed * math.cos(angle)) / inertia - damping * speed]

    assert result["rod.angle"] + 90 == pytest.approx(
        solved(lagrange, [degrees], result)[0], abs=1e-6
    )
    drag = damping * inertia * np.radians(result["rod.speed"])
    assert result["rod.torque"] == pytest.approx(-drag, abs=1e-6)
    assert not result.warnings


@both
@pytest.mark.parametrize("lower", ["lower", "K"])
def test_a_double_pendulum(backend, lower):
    knee = hanging(100, 300)
    foot = hanging(40, 200, knee)
    mechanism = molen.Mechanism().joint("O", [0, 0], ground=True).joint("K", knee).joint("F", foot)
    mechanism.link("upper", ["O", "K"], mass=2, center_of_mass=knee)
    mechanism.link("lower", ["K", "F"], mass=1, center_of_mass=foot)
    mechanism.driver("upper", motion="pendulum").driver(lower, motion="pendulum")
    result = mechanism.simulate(3, 25, backend=backend)

    def lagrange(_, a, b, va, vb):
        cross, sine = 0.06 * math.cos(a - b), 0.06 * math.sin(a - b)
        forces = -sine * vb**2 - 0.9 * G * math.sin(a), sine * va**2 - 0.2 * G * math.sin(b)
        return np.linalg.solve([[0.27, cross], [cross, 0.04]], forces)

    found = np.array([result["upper.angle"], result["lower.angle"]]) + 90
    assert found == pytest.approx(solved(lagrange, [100, 40], result), abs=1e-4)


def glider(degrees, **hanger):
    mechanism = molen.Mechanism()
    for side, x in (("a", 0), ("b", 700)):
        mechanism.joint(f"{side}0", [x, 0], ground=True).joint(
            f"{side}1", hanging(degrees, 500, (x, 0))
        )
        mechanism.link(side, [f"{side}0", f"{side}1"], **hanger)
    return mechanism.link("seat", ["a1", "b1"], mass=20)


@both
@pytest.mark.parametrize(("degrees", "mass"), [(35, 3), (35, None), (120, 3)])
def test_a_seat_on_two_hangers_weighs_on_them(backend, degrees, mass):
    mechanism = glider(degrees, mass=mass, inertia=mass and 0.1).driver("a", motion="pendulum")
    inertia = 20 * 0.5**2 + (2 * (0.1 + 3 * 0.25**2) if mass else 0)
    moment = G * (20 * 0.5 + 2 * (mass or 0) * 0.25)
    period = 4 * math.sqrt(inertia / moment) * ellipk(math.sin(math.radians(degrees) / 2) ** 2)
    report = mechanism.check(backend=backend)
    assert report["period"] == pytest.approx(period, rel=1e-8)
    assert report["loads"]["a"]["peak"] < 1e-6 * moment


def crank_and_piston(rod=300, **driver):
    pin = hanging(50, 100)
    mechanism = molen.Mechanism().joint("O", [0, 0], ground=True).joint("B", pin)
    mechanism.joint("C", [math.sqrt(rod**2 - pin[1] ** 2) + pin[0], 0])
    mechanism.link("crank", ["O", "B"], mass=4, inertia=0.01).link("rod", ["B", "C"])
    mechanism.link("piston", ["C"], slides={"along": [1, 0]}, mass=3)
    return mechanism.driver("crank", motion="pendulum", **driver)


@both
def test_a_crank_that_moves_a_piston_keeps_its_energy(backend):
    result = crank_and_piston().simulate(5, 50, backend=backend)
    turning = (0.01 + 4 * 0.05**2) * np.radians(result["crank.speed"]) ** 2 / 2
    energy = (
        turning + 3 * (result["C.vx"] / 1000) ** 2 / 2 + 4 * G * planar(result, "B").imag / 2000
    )
    assert np.ptp(energy) < 1e-8 * turning.max()
    assert np.ptp(result["crank.angle"]) == pytest.approx(100, abs=0.1)


def test_a_damped_one_runs_until_it_rests():
    result = crank_and_piston(damping=2).simulate()
    assert 5 < result["time"][-1] < 10
    assert result["crank.angle"][-1] == pytest.approx(-90, abs=0.1)


def test_one_that_falls_into_a_dead_point_jams():
    with pytest.raises(molen.MechanismError, match="reach a dead point"):
        crank_and_piston(rod=80).simulate(2)


def test_a_pendulum_without_mass_on_a_moving_part_is_named():
    mechanism = trolley(30).driver("rod", motion="pendulum")
    (warning,) = mechanism.simulate(1).warnings
    assert (
        "drivers.rod: it has no mass, so it swings as if what it hangs from stood still" in warning
    )
    assert not mechanism.set("drivers.rod.length", 400).simulate(1).warnings


def test_a_prescribed_swing_on_a_moving_part_has_its_true_torque():
    mechanism = trolley(30, mass=2, inertia=0.03).driver("rod", motion="pendulum", length=275)
    result = mechanism.simulate(2, 25)
    pushed = result["P.ax"] / 1000 * np.cos(np.radians(result["rod.angle"] + 90))
    assert result["rod.torque"] == pytest.approx(2 * 0.2 * pushed, abs=1e-7)
