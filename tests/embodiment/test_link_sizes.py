"""A link's `width` and `thickness`, and a joint's `pin`, in solids, cut files and the mass."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest
from shapely import Polygon

import molen_addon as molen
from molen_addon.api.solving import embodiment_of
from molen_addon.embodiment.proportions import FIT
from tests.support.cams import cam
from tests.support.embodiments import overlaps
from tests.support.linkages import case, planar
from tests.support.sheets import parts_on, read_sheet
from tests.support.solids import assert_watertight, volume

CARDAN = Path(__file__).parent / "mechanisms/double_cardan.toml"


def pieces_of(mechanism):
    embodiment = embodiment_of(mechanism)
    assert embodiment.warnings == ()
    assert overlaps(embodiment, samples=12) == set()
    found = {piece.name: piece for piece in embodiment.pieces}
    for piece in found.values():
        assert_watertight(piece.solid())
    return found


def box(piece):
    return np.ptp(piece.solid().vertices, axis=0)


def shank(pin):
    return 2 * min(np.hypot(*slab.loops[0].whole().T).max() for slab in pin.slabs)


def sized_fourbar():
    mechanism = case("fourbar").set("joints.B.pin", 8).set("joints.C.pin", 5)
    return mechanism.set("links.coupler.width", 24).set("links.coupler.thickness", 7)


def test_the_solid_has_the_sizes_that_are_weighed():
    mechanism = sized_fourbar().set("links.coupler.density", 1e9)  # a kilogram for each mm^3
    found = pieces_of(mechanism)
    weighed = mechanism.check()["masses"]["coupler"]["mass"]
    assert box(found["coupler"])[2] == pytest.approx(7)
    assert volume(found["coupler"].solid()) == pytest.approx(weighed, rel=0.005)
    assert (shank(found["B"]), shank(found["C"])) == pytest.approx((8, 5))
    holes = [loop.whole() for loop in found["crank"].slabs[0].loops[1:]]
    assert max(np.ptp(hole[:, 0]) for hole in holes) == pytest.approx(8 * FIT, rel=0.01)


def test_cut_files_have_them_too(tmp_path):
    (path,) = molen.cut(sized_fourbar(), tmp_path / "x.dxf", part="coupler", clearance=0)[:1]
    part = parts_on(read_sheet(path)[0])[0]
    result = case("fourbar").simulate(0)
    length = abs(planar(result, "C") - planar(result, "B"))[0]
    assert Polygon(part.exterior).area == pytest.approx(24 * length + math.pi * 144, rel=1e-3)
    holes = sorted(Polygon(ring).area for ring in part.interiors)
    assert holes == pytest.approx([math.pi * 2.5**2, math.pi * 4**2], rel=2e-3)
    written = molen.cut(sized_fourbar(), tmp_path / "all.dxf", stock=3)
    listed = next(path for path in written if path.suffix == ".csv")
    rows = {row["part"]: row for row in csv.DictReader(listed.read_text("utf-8").splitlines())}
    assert "7 mm thick; its layers make 9" in rows["coupler"].values()
    assert any(text.startswith("pin 8 x") for text in rows["B"].values())
    with pytest.raises(molen.InputError, match="thickness: this takes over 200 layers"):
        molen.cut(sized_fourbar().set("links.crank.thickness", 1e9), tmp_path / "thick.dxf")


def test_a_sliding_block_has_them():
    mechanism = molen.Mechanism().joint("A", [0, 0], ground=True).joint("B", [0, 30])
    mechanism.joint("C", [100, 0]).link("crank", ["A", "B"]).link("rod", ["B", "C"])
    mechanism.link("block", ["C"], slides={"along": [1, 0]}, width=30, thickness=12)
    found = pieces_of(mechanism.driver("crank", rpm=60))
    assert box(found["block"]) == pytest.approx([60, 30, 12])


def test_a_rod_and_its_balls_have_them():
    mechanism = case("rssr").set("links.rod.width", 3).set("joints.B.pin", 16)
    found = pieces_of(mechanism.set("links.crank.thickness", 11))
    assert box(found["B"]) == pytest.approx([16, 16, 16])
    shaft = max(found["rod"].slabs, key=lambda slab: slab.top - slab.bottom)
    assert np.ptp(shaft.loops[0].whole(), axis=0) == pytest.approx([3, 3])
    assert 11 in [round(slab.top - slab.bottom, 9) for slab in found["crank"].slabs]


def test_a_wheel_and_a_roller_are_bored_for_their_pin():
    embodiment = embodiment_of(cam().set("joints.tip.pin", 9))
    found = {piece.name: piece for piece in embodiment.pieces}
    assert np.ptp(found["cam.roller"].slabs[0].loops[1].whole()[:, 0]) == pytest.approx(9 * FIT)
    geared = molen.Mechanism().joint("A", [0, 0], ground=True, pin=7).gear("g", teeth=40, joint="A")
    assert embodiment_of(geared.driver("g", rpm=1)).poses.assembly.gearing.wheels["g"].bore == 7


@pytest.mark.parametrize("seed", range(6))
def test_links_of_any_sizes_pass_each_other(seed):
    random = np.random.default_rng(seed)
    mechanism = molen.load(("fourbar", "quick_return", "slider_crank")[seed % 3])
    data = mechanism.to_dict()
    for name in data["links"]:
        mechanism.set(f"links.{name}.width", random.choice([None, random.uniform(7, 18)]))
        mechanism.set(f"links.{name}.thickness", random.choice([None, random.uniform(1, 12)]))
    for name in data["joints"]:
        mechanism.set(f"joints.{name}.pin", random.choice([None, random.uniform(1, 6)]))
    pieces_of(mechanism)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"links.crank.width": 0}, "links.crank.width: expected a number above 0"),
        ({"links.crank.thickness": -2}, "links.crank.thickness: expected a number above 0"),
        (
            {"links.crank.width": 8},
            "links.crank.width: the pin of 'B', 8 across, leaves it no wall",
        ),
        ({"joints.A.pin": 60}, "joints.B.pin: it runs into the pin of 'A'"),
    ],
)
def test_impossible_sizes_are_refused(changes, message):
    mechanism = sized_fourbar()
    with pytest.raises(molen.InputError, match=message):
        for path, value in changes.items():
            mechanism.set(path, value)
        mechanism.simulate(0)


def test_a_pin_that_leaves_its_roller_no_wall_is_refused():
    with pytest.raises(molen.InputError, match=r"joints\.tip\.pin: it leaves the roller of 'cam'"):
        cam(roller_radius=5).set("joints.tip.pin", 9.5).simulate(0)


@pytest.mark.parametrize("drawn_out", [0, 25])
def test_each_shaft_of_a_double_cardan_joint_has_yokes(drawn_out):
    mechanism = molen.load(CARDAN)
    for name, joint in mechanism.to_dict()["joints"].items():
        if not joint.get("ground"):
            axis = np.array([*joint.get("axis", [0, 0, 1]), 0][:3])
            at = [*joint["at"], 0][:3] + drawn_out * axis / np.linalg.norm(axis)
            mechanism.set(f"joints.{name}.at", at)
    found = pieces_of(mechanism)
    for shaft, center, pin in (("inp", 0, [0, 0, 1]), ("mid", 0, [-0.6, 0.8, 0])):
        own = [piece for piece in found.values() if piece.body == shaft and piece.role == "link"]
        points = np.vstack([p.solid().vertices @ p.rotation.T + p.origin for p in own])
        reach = (points - center) @ pin
        assert reach.max() > 25
        assert reach.min() == pytest.approx(-reach.max())
