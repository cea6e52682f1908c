from functools import cache
from pathlib import Path

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.analysis.collisions import collision_warnings
from molen_addon.api.solving import embodiment_of
from molen_addon.embodiment.planar import interference
from molen_addon.embodiment.proportions import proportions_of
from tests.support.embodiments import (
    embodiment_for,
    loose_pieces,
    overlaps,
    posed,
    random_linkage,
    walker,
)
from tests.support.pace import every
from tests.support.solids import assert_watertight

HERE = Path(__file__).parent
EXAMPLES = [
    *("fourbar", "geared_fourbar", "slider_crank", "quick_return", "jansen", "klann"),
    *("peaucellier", "hoecken", "scotch_yoke", "locomotive", "universal_joint", "walker"),
    *("arm_waypoints", "five_bar_plotter", "excavator"),
]
CASES = [
    *("arm_sine", "belts", "bevel_pair", "boom", "differential", "double_parallelogram"),
    *("drag_link", "fourbar_tiny", "geared_fivebar", "parallelogram", "planetary", "rssr"),
    *("ik_orbit", "stephenson", "whitworth"),
]
SOURCES = {name: name for name in EXAMPLES}
SOURCES |= {name: HERE.parent / "cases" / f"{name}.toml" for name in CASES}
SOURCES |= {path.stem: path for path in sorted((HERE / "mechanisms").glob("*.toml"))}


@cache
def embodied(name):
    return embodiment_for(SOURCES[name])


def pieces(embodiment):
    return {piece.name: piece for piece in embodiment.pieces}


@pytest.mark.parametrize("name", every(12, SOURCES))
def test_nothing_passes_through_anything(name):
    embodiment = embodied(name)
    assert embodiment.warnings == ()
    assert overlaps(embodiment, samples=24) == set()
    assert collision_warnings(embodiment) == []


@pytest.mark.parametrize("name", every(4, SOURCES))
def test_every_piece_is_sound_and_held(name):
    embodiment = embodied(name)
    for piece in embodiment.pieces:
        assert_watertight(piece.solid())
    assert loose_pieces(embodiment, 0.1 * proportions_of(embodiment.poses).radius) == []


@pytest.mark.parametrize("name", every(4, SOURCES))
def test_parts_and_pins_bear_their_names_and_ride_on_their_joints(name):
    embodiment = embodied(name)
    assembly, found = embodiment.poses.assembly, pieces(embodiment)
    design = assembly.design
    assert len(found) == len(embodiment.pieces)
    named = {*design.joints, *design.links, *assembly.gearing.wheels, *design.belts, *design.shapes}
    assert {name for name in found if "." not in name} == named
    times = np.array([0.0, 0.37, 0.81])
    for joint, pivot in assembly.pivots.items():
        pin, holder = found[joint], embodiment.poses.matrices(design.holders[joint][0], times)
        shown = embodiment.poses.matrices(pin.body, times) @ np.append(pin.origin, 1)
        apart = (shown - holder @ np.append(pivot.at, 1))[:, :3]
        assert np.abs(np.cross(apart, holder[:, :3, :3] @ pivot.axis)).max() < 1e-6 * assembly.size
    for link, declared in design.links.items():
        pivot = assembly.pivots[declared.joints[0]]
        assert (
            np.abs(np.cross(found[link].origin - pivot.at, pivot.axis)).max() < 1e-6 * assembly.size
        )


@pytest.mark.parametrize("name", ["slider_crank", "quick_return", "scotch_yoke", "trammel"])
def test_a_rail_stands_on_posts(name):
    embodiment = embodied(name)
    solids = dict(zip(pieces(embodiment), next(posed(embodiment, np.zeros(1))), strict=True))
    (rail,) = (name for name in solids if name.endswith(".rail"))
    posts = [solids[name] for name in solids if name.startswith(rail) and name.endswith(".post")]
    assert len(posts) >= 2
    assert all(post.min_gap(solids["ground.frame"], 1.0) < 1e-4 for post in posts)


@pytest.mark.slow
def test_random_linkages_pass_or_say_that_they_do_not():
    clean = 0
    for seed in range(12):
        embodiment = embodiment_for(random_linkage(seed))
        if not embodiment.warnings:
            clean += 1
            assert overlaps(embodiment, samples=8) == set(), seed
    assert clean >= 11


@pytest.mark.slow
def test_six_legs_drawn_in_one_plane_get_a_crankshaft_of_three_webs():
    embodiment = embodiment_for(walker(pairs=3, spacing=0))
    assert embodiment.warnings == ()
    assert len(pieces(embodiment)["crankshaft"].slabs) == 3
    assert overlaps(embodiment, samples=12) == set()


def test_only_a_pivot_that_cannot_reach_the_base_gets_a_bracket():
    assert [name for name in pieces(embodied("drag_link")) if "bracket" in name] == ["D.bracket"]
    assert not any("bracket" in name for name in pieces(embodied("walker")))


@pytest.mark.parametrize("joints", [["O", "T"], ["T", "O"]])
def test_a_slow_link_is_cleared_over_its_whole_turn_whichever_joint_comes_last(joints):
    mechanism = molen.Mechanism().joint("O", [0, 0], ground=True).joint("T", [-100, 0])
    mechanism.joint("A", [80, 0], ground=True).joint("B", [80, 30])
    mechanism.link("slow", joints).link("fast", ["A", "B"])
    embodiment = embodiment_of(mechanism.driver("slow", rpm=0.5).driver("fast", rpm=6))
    assert embodiment.poses.period == 120  # they first cross after 53 s
    made = pieces(embodiment)
    assert (
        made["slow"].origin[2] - made["fast"].origin[2] > proportions_of(embodiment.poses).thickness
    )
    assert not embodiment.warnings and not collision_warnings(embodiment)


def test_links_stay_near_the_heights_at_which_they_were_drawn():
    found = pieces(embodied("walker"))
    for leg in range(6):
        assert found[f"shin{leg + 1}"].origin[2] == pytest.approx(40 * (leg // 2), abs=25)


@pytest.mark.slow
def test_it_says_so_where_no_stacking_exists():
    """The pin that joins two wheels on the coupler must go through the one on the crank."""
    embodiment = embodiment_for(
        {
            "joints": {
                "A": {"at": [0, 0], "ground": True},
                "B": {"at": [20, 0]},
                "D": {"at": [100, 0], "ground": True},
                "C": {"at": [90, 60]},
            },
            "links": {
                "crank": {"joints": ["A", "B"]},
                "coupler": {"joints": ["B", "C"]},
                "rocker": {"joints": ["D", "C"]},
            },
            "pulleys": {
                "near": {"joint": "B", "on": "coupler", "diameter": 90, "width": 4, "offset": 20},
                "far": {"joint": "B", "on": "coupler", "diameter": 90, "width": 4, "offset": -20},
                "middle": {
                    "joint": "A",
                    "on": "crank",
                    "diameter": 90,
                    "width": 4,
                    "offset": 0,
                    "spokes": 0,
                },
            },
            "drivers": {"crank": {"rpm": 60}},
        }
    )
    assert any("'middle'" in warning and "'B'" in warning for warning in embodiment.warnings)
    assert any("post" in warning and "'A'" in warning for warning in embodiment.warnings)
    assert overlaps(embodiment) == {("far", "A.post")}


@pytest.mark.parametrize("scale", [1e-3, 40])
def test_proportions_follow_the_size(scale):
    data = molen.load("quick_return").to_dict()
    for joint in data["joints"].values():
        joint["at"] = [scale * value for value in joint["at"]]
    for link in data["links"].values():
        link.update({"length": scale * link["length"]} if "length" in link else {})
    for scaled, plain in zip(
        embodiment_for(data).pieces, embodied("quick_return").pieces, strict=True
    ):
        spans = (np.ptp(piece.solid().vertices, axis=0) for piece in (scaled, plain))
        assert next(spans) == pytest.approx(scale * next(spans), rel=1e-3)


def test_a_linkage_in_another_plane_is_stacked_along_its_own_axis():
    data = molen.load("jansen").to_dict() | {"up": "z"}
    for joint in data["joints"].values():
        joint["at"], joint["axis"] = [0, *joint["at"]], [1, 0, 0]
    for turned, plain in zip(embodiment_for(data).pieces, embodied("jansen").pieces, strict=True):
        assert turned.origin == pytest.approx(np.roll(plain.origin, 1), abs=1e-6)


def test_traces_follow_joints_that_one_link_holds_unless_told():
    assert [trace.name for trace in embodied("fourbar").traces] == ["P"]
    assert embodied("slider_crank").traces == ()
    data = molen.load("fourbar").to_dict()
    data["joints"]["P"]["trace"], data["joints"]["C"]["trace"] = False, True
    embodiment = embodiment_for(data)
    (trace,) = embodiment.traces
    shown = trace.path.sample(np.zeros(1))[0][:, 0] + trace.lift
    assert shown == pytest.approx(pieces(embodiment)["C"].origin)


def test_links_that_are_far_apart_are_never_measured(monkeypatch):
    measure, counts = interference.gaps_between, []

    def counted(*ends):
        counts[-1] += ends[0].size
        return measure(*ends)

    monkeypatch.setattr(interference, "gaps_between", counted)
    one = molen.load("fourbar").to_dict()
    for copies in (2, 20):
        data = {"joints": {}, "links": {}, "drivers": {}}
        for k in range(copies):
            for name, joint in one["joints"].items():
                at = [joint["at"][0] + 300 * k, joint["at"][1]]
                data["joints"][f"{name}{k}"] = {"at": at, "ground": joint.get("ground", False)}
            for name, link in one["links"].items():
                data["links"][f"{name}{k}"] = link | {"joints": [f"{j}{k}" for j in link["joints"]]}
            data["drivers"][f"crank{k}"] = {"rpm": 30}
        counts.append(0)
        embodiment_for(data)
    assert 0 < counts[1] <= 10.5 * counts[0]


def test_a_steered_joint_shows_its_target_and_its_trail():
    target, trail = embodied("ik_orbit").traces
    assert (target.name, target.target, trail.name, trail.target) == ("tip", True, "tip", False)
    assert target.path.sample(np.zeros(1))[0][:, 0] == pytest.approx([140, 30, 0])
