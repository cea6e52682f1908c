import itertools
from fractions import Fraction

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.api.solving import poses_of
from molen_addon.editing import wheels
from molen_addon.editing.documents import add, joint_name, position
from molen_addon.editing.motors import MOTOR, fit_motors
from molen_addon.solver.assembly.gearing.train import PAIRS


def placed(document):
    return poses_of(molen.Mechanism(**document)).assembly.gearing.wheels


def gear(document, teeth=18, module=2, **place):
    name = wheels.add_gear(document, place, teeth, module)
    fit_motors(document, [name])
    return name


def mate_for(document, mate, kind=None, toward=None):
    kind = kind or wheels.fitting_kinds(wheels.kind_of(document, mate))[0]
    teeth = wheels.usual_teeth(document, mate, kind)
    name = wheels.add_meshing_gear(document, mate, kind, teeth, toward)
    fit_motors(document, [name])
    return name


def test_names_are_new_across_sections():
    document = {"joints": {"A": {}, "gear": {}}, "links": {"B": {}}}
    assert add(document, "gears", "gear", {}) == "gear2"
    assert joint_name(document) == "C"
    assert joint_name({"joints": dict.fromkeys("ABCDEFGHIJKLMNOPQRSTUVWXYZ")}) == "A2"


def test_positions_lose_the_dust_of_32_bits():
    assert position(np.float32([39.3, 1e-7, 0])) == [39.3, 0]
    assert position([0, 0, 2.5]) == [0, 0, 2.5]


@pytest.mark.parametrize(("units", "millimetres"), [("mm", 1), ("m", 1000), ("in", 20)])
def test_a_first_pair_turns_without_a_warning(units, millimetres):
    document = {"units": units}
    second = mate_for(document, gear(document, module=wheels.usual_module(document)))
    report = molen.Mechanism(**document).check()
    assert report["errors"] == report["warnings"] == []
    assert report["ratios"][second] == "-1/2"
    assert report["gears"][second]["center"][0] * millimetres == pytest.approx(54)


@pytest.mark.parametrize(("first", "second"), sorted({*PAIRS, *(each[::-1] for each in PAIRS)}))
def test_every_fitting_kind_runs_with_its_usual_teeth(first, second):
    teeth = {"worm": 1, "internal": 60, "lantern": 12}.get(first, 24)
    document = {"gears": {"first": {"kind": first, "teeth": teeth, "module": 2}}}
    assert second in wheels.fitting_kinds(first)
    name = mate_for(document, "first", second)
    result = molen.Mechanism(**document).simulate(rate=5)
    for each in ("first", name):
        assert np.abs(result[f"{each}.speed"]).max() > 0


def test_a_kind_that_does_not_fit_is_refused():
    document = {"gears": {"cone": {"kind": "bevel", "teeth": 20}}}
    with pytest.raises(molen.InputError, match="meshes with the kind 'bevel', not 'rack'"):
        wheels.add_meshing_gear(document, "cone", "rack", 20)
    assert list(document["gears"]) == ["cone"]


@pytest.mark.parametrize("end", [0, 1, 2])
def test_meshing_brings_a_whole_train_as_it_stands(end):
    document = {}
    train = [gear(document, module=1, at=[0, 200])]
    train += [mate_for(document, train[0], toward=60)]
    train += [mate_for(document, train[1], toward=120)]
    still = gear(document, 30, 3, at=[5, -100])
    before = placed(document)
    assert wheels.mesh(document, train[end], still, before) == train[end]
    assert "Took the driver off" in fit_motors(document, [still])[0]
    after = placed(document)
    assert after[still].center == pytest.approx([5, -100, 0])
    for a, b in ((still, train[end]), *itertools.pairwise(train)):
        # Seen from above: gears that would overlap are set apart along their axles.
        old, new = ((each[b].center - each[a].center)[:2] for each in (before, after))
        assert np.linalg.norm(new) == pytest.approx(
            1.5 * (after[a].form.teeth + after[b].form.teeth)
        )
        assert new / np.linalg.norm(new) == pytest.approx(old / np.linalg.norm(old), abs=2e-3)


def test_a_gear_on_a_joint_stays_and_the_other_comes():
    document = {"joints": {"A": {"at": [10, 0], "ground": True}}}
    held, loose = gear(document, joint="A"), gear(document, at=[10, 90])
    assert wheels.mesh(document, held, loose, placed(document)) == loose
    fit_motors(document, [loose])
    assert placed(document)[loose].center == pytest.approx([10, 36, 0])
    with pytest.raises(molen.InputError, match="mesh already"):
        wheels.mesh(document, held, loose, {})


def test_a_belt_keeps_the_driver_that_the_user_set():
    document = {}
    for at, diameter in (([0, 0], 40), ([150, 0], 80)):
        fit_motors(document, [wheels.add_pulley(document, {"at": at}, diameter)])
    assert document["drivers"] == {"pulley": MOTOR, "pulley2": MOTOR}
    document["drivers"]["pulley2"] = {"rpm": 7}
    fit_motors(document, [wheels.add_belt(document, ["pulley", "pulley2"], crossed=True)])
    assert document["drivers"] == {"pulley2": {"rpm": 7}}
    assert Fraction(molen.Mechanism(**document).check()["ratios"]["pulley"]) == -2


@pytest.mark.parametrize(("size", "teeth"), [("05B", [16, 31]), ("GT2", [63, 126])])
def test_a_chain_or_a_timing_belt_gives_its_pulleys_teeth(size, teeth):
    document = {}
    names = [wheels.add_pulley(document, {"at": [x, 0]}, d) for x, d in ((0, 40), (150, 80))]
    wheels.add_belt(document, names, size=size)
    fit_motors(document, names)
    assert [each["teeth"] for each in document["pulleys"].values()] == teeth
    assert Fraction(molen.Mechanism(**document).check()["ratios"]["pulley2"]) == Fraction(*teeth)


def test_a_new_wheel_stands_clear():
    document = {}
    mate_for(document, gear(document))
    others = placed(document)
    at = wheels.clear_place(np.zeros(3), 20, others)
    assert all(np.linalg.norm(at - each.center) > each.radius + 20 for each in others.values())
    assert wheels.clear_place(np.array([0.0, 70, 0]), 20, others).tolist() == [0, 70, 0]
