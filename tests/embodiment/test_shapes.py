import numpy as np
import pytest

import molen_addon as molen
from molen_addon.analysis.collisions import collision_warnings
from tests.support.embodiments import embodiment_for, loose_pieces, overlaps
from tests.support.solids import assert_watertight, volume

WHEEL = {"teeth": 20, "module": 2, "at": [10, 20, 30], "axis": [1, 0, 0]}


def mechanism(**shapes):
    return {"gears": {"wheel": WHEEL}, "shapes": shapes, "drivers": {"wheel": {"rpm": 60}}}


def built(**keys):
    """The piece of one shape, and its vertices where they stand."""
    piece = next(p for p in embodiment_for(mechanism(it=keys)).pieces if p.name == "it")
    assert_watertight(piece.solid())
    return piece, piece.solid().vertices @ piece.rotation.T + piece.origin


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"kind": "shaft", "to": 30, "diameter": 8}, np.pi * 16 * 30),
        ({"kind": "shaft", "to": 30, "diameter": [8, 4]}, np.pi * 30 * (16 + 8 + 4) / 3),
        ({"kind": "disc", "from": 5, "to": 2, "diameter": 40}, np.pi * 400 * 3),
        ({"kind": "beam", "to": [3, 4, 12], "width": 2, "height": 5}, 13 * 2 * 5),
        ({"kind": "dome", "to": 6, "diameter": 20}, 2 / 3 * np.pi * 100 * 6),
        ({"kind": "ball", "diameter": 10}, 4 / 3 * np.pi * 125),
    ],
)
def test_a_shape_has_the_volume_of_its_formula(keys, expected):
    assert volume(built(**keys)[0].solid()) == pytest.approx(expected, rel=0.02)


def test_numbers_are_distances_along_the_axle_and_a_shaft_fills_the_bore():
    piece, points = built(kind="shaft", on="wheel", to=25, **{"from": -15})
    bore = embodiment_for(mechanism()).poses.assembly.gearing.wheels["wheel"].bore
    assert piece.body == "wheel"
    assert points.min(axis=0) == pytest.approx([-5, 20 - bore / 2, 30 - bore / 2])
    assert points.max(axis=0) == pytest.approx([35, 20 + bore / 2, 30 + bore / 2])


def test_coaxial_places_a_shape_without_turning_it():
    piece, points = built(kind="ball", coaxial="wheel", at=40, diameter=4, color="#102030")
    assert (piece.body, piece.color) == ("ground", "#102030")
    assert points.mean(axis=0) == pytest.approx([50, 20, 30])


@pytest.mark.parametrize("copies", [1, 4, 5])
def test_copies_stand_evenly_round_the_axle(copies):
    one = volume(built(kind="sail", on="wheel", at=20, length=100)[0].solid())
    piece, points = built(kind="sail", on="wheel", at=20, length=100, copies=copies)
    assert volume(piece.solid()) == pytest.approx(copies * one)
    flat = (points[:, 1] - 20) + 1j * (points[:, 2] - 30)
    turned = flat * np.exp(2j * np.pi / copies)
    assert np.abs(turned[:, None] - flat).min(axis=1).max() < 1e-9


@pytest.mark.parametrize("spokes", [1, 2, 5, 40])
def test_spokes_leave_windows(spokes):
    piece, _ = built(kind="disc", to=2, diameter=40, spokes=spokes)
    assert len(piece.slabs[0].loops) == 1 + spokes


def test_a_tower_opens_toward_the_front():
    keys = {"kind": "tower", "to": 100, "diameter": [200, 120]}
    closed, cutaway, frame = (built(**keys, open=sides) for sides in (0, 3, 8))
    assert volume(closed[0].solid()) > volume(cutaway[0].solid()) > volume(frame[0].solid())
    middles = [member.corners().mean(axis=0) for member in cutaway[0].members]
    assert min(y for _, y, z in middles if 30 < z < 70) > -35
    assert max(y for _, y, z in middles if 30 < z < 70) > 70


def test_an_own_shaft_in_own_scenery_needs_no_frame():
    shaft = {"kind": "shaft", "on": "wheel", "from": -20, "to": 20}
    wall = {"kind": "beam", "from": [-5, 20, 0], "to": [-5, 20, 40], "width": 20, "height": 4}
    embodiment = embodiment_for(mechanism(shaft=shaft, wall=wall))
    assert {piece.name for piece in embodiment.pieces} == {"wheel", "shaft", "wall"}
    assert collision_warnings(embodiment) == []
    alone = embodiment_for(mechanism(shaft=shaft))
    assert "ground.frame" in {piece.name for piece in alone.pieces}
    assert overlaps(alone) == set()
    assert collision_warnings(alone) == []


@pytest.mark.slow
@pytest.mark.parametrize("at", [[95, 70], [60, 10]])
def test_a_shape_on_a_link_moves_to_its_pose_and_is_tied_to_it(at):
    data = molen.load("geared_fourbar").to_dict()
    data["shapes"] = {"weight": {"kind": "ball", "on": "rocker", "at": at, "diameter": 16}}
    embodiment = embodiment_for(data)
    pivots = embodiment.poses.assembly.pivots
    weight = next(piece for piece in embodiment.pieces if piece.name == "weight")
    drawn = np.hypot(at[0] - 100, at[1])
    assert np.linalg.norm(weight.origin - pivots["D"].at) == pytest.approx(drawn, abs=0.5)
    assert loose_pieces(embodiment, 0.5) == []
    assert {pair for pair in overlaps(embodiment) if "wheel" not in pair} == set()


def test_a_shape_on_a_copied_gear_is_on_every_copy():
    gears = {
        "arm": {"teeth": 50, "module": 2, "at": [0, 0, -30]},
        "sun": {"teeth": 24, "module": 2, "at": [0, 0], "on": "ground"},
        "planet": {"teeth": 18, "meshes": "sun", "carrier": "arm", "copies": 3},
    }
    shapes = {"globe": {"kind": "ball", "on": "planet", "at": 30, "diameter": 10}}
    embodiment = embodiment_for({"gears": gears, "shapes": shapes, "drivers": {"arm": {"rpm": 10}}})
    bodies = [piece.body for piece in embodiment.pieces if piece.role == "shape"]
    assert bodies == ["planet_1", "planet_2", "planet_3"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"kind": "shaf", "to": 1}, r"shapes\.it\.kind: .*did you mean 'shaft'"),
        ({"kind": "shaft"}, r"shapes\.it\.to: this key is missing"),
        ({"kind": "shaft", "to": 0}, r"shapes\.it\.to: it ends where it begins"),
        ({"kind": "shaft", "on": "wheel", "to": [10, 20, 30]}, r"shapes\.it\.to: it ends where"),
        ({"kind": "shaft", "to": 1, "on": "weel"}, r"shapes\.it\.on: .*did you mean 'wheel'"),
        ({"kind": "ball", "diameter": 1, "color": "red"}, r"shapes\.it\.color: expected a colour"),
        ({"kind": "tower", "to": 1, "diameter": 1, "open": 9}, r"shapes\.it\.open: it has only 8"),
        ({"kind": "beam", "to": 9, "width": 5, "height": 1e-12}, r"it\.height: .*9 that `to`"),
        ({"kind": "beam", "to": 9, "width": 1e12, "height": 5}, r"it\.height: .*1e\+12 that `wid"),
        ({"kind": "sail", "length": 1e-12, "width": 9}, r"it\.length: a size of 1e-12 is too fine"),
        ({"kind": "tower", "to": 1e-12, "diameter": 50}, r"it\.to: a size of 1e-12 is too fine"),
        ({"kind": "tower", "to": 9, "diameter": [5, 1e-12]}, r"it\.diameter: a size of 1e-12"),
        ({"kind": "sail", "on": "wheel", "length": 1e-12}, r"it\.length: .*far from the origin"),
    ],
)
def test_a_bad_shape_is_named_with_its_key(keys, message):
    with pytest.raises(molen.InputError, match=message):
        embodiment_for(mechanism(it=keys))


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "beam", "to": [10, 20, 20], "width": 5, "height": 3.1e-6},
        {"kind": "sail", "at": 5, "length": 1.1e-6, "width": 10},
        {"kind": "sail", "at": 5, "length": 10, "width": 1.1e-6},
        {"kind": "tower", "to": 10, "diameter": 1.1e-6, "sides": 64},
        {"kind": "tower", "to": 1.1e-6, "diameter": 10},
        {"kind": "shaft", "to": 10, "diameter": [5, 1e-12]},
    ],
)
def test_the_finest_shapes_that_are_taken_have_a_solid(keys):
    piece = next(p for p in embodiment_for(mechanism(it=keys)).pieces if p.name == "it")
    assert volume(piece.solid()) > 0


def test_shapes_survive_saving(tmp_path):
    molen.load("locomotive").save(tmp_path / "saved.json")
    saved = molen.load(tmp_path / "saved.json").to_dict()["shapes"]
    assert saved == molen.load("locomotive").to_dict()["shapes"]
    assert (saved["chimney"]["from"], saved["chimney"]["diameter"]) == ([485, 160, -65], [30, 44])
