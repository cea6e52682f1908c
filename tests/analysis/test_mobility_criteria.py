"""Gruebler's count of spatial mechanisms, against the figures of the textbooks."""

import math

import pytest

import molen_addon as molen
from molen_addon.analysis.mobility_criteria import gruebler, is_planar
from molen_addon.model.validation import read_design
from molen_addon.solver.multibody.sketch import sketch_body_graph


def polar(radius, degrees, z):
    return [radius * math.cos(math.radians(degrees)), radius * math.sin(math.radians(degrees)), z]


def stewart():
    m = molen.Mechanism()
    for leg in range(6):
        middle, side = 120 * (leg // 2), (-1, 1)[leg % 2]
        foot, top = polar(200, middle + 15 * side, 0), polar(120, middle + 45 * side, 250)
        slide = {"on": f"barrel{leg}", "along": [b - a for a, b in zip(foot, top, strict=True)]}
        m.joint(f"b{leg}", foot, ground=True, type="ball").joint(f"p{leg}", top, type="ball")
        m.link(f"barrel{leg}", [f"b{leg}"]).link(f"rod{leg}", [f"p{leg}"], slides=slide)
    return m.link("platform", [f"p{leg}" for leg in range(6)])


def delta():
    m = molen.Mechanism()
    for leg in range(3):
        turn = 120 * leg
        axis = polar(1, turn + 90, 0)
        m.joint(f"A{leg}", polar(100, turn, 0), ground=True, axis=axis)
        for side in (0, 1):
            for name, at in (("E", polar(190, turn, -40)), ("W", polar(30, turn, -250))):
                moved = [x + (40 * side - 20) * a for x, a in zip(at, axis, strict=True)]
                m.joint(f"{name}{leg}{side}", moved, type="ball")
            m.link(f"rod{leg}{side}", [f"E{leg}{side}", f"W{leg}{side}"])
        m.link(f"arm{leg}", [f"A{leg}", f"E{leg}0", f"E{leg}1"])
    return m.link("platform", [f"W{leg}{side}" for leg in range(3) for side in (0, 1)])


def gantry(*directions):
    m, guide = molen.Mechanism(), "ground"
    for index, along in enumerate(directions):
        m.joint(f"J{index}", [0, 0, 20 * index])
        m.link(f"slide{index}", [f"J{index}"], slides={"on": guide, "along": along})
        guide = f"slide{index}"
    return m


def sarrus():
    m = molen.Mechanism()
    for side, turn in (("x", 0), ("y", 90)):
        for name, radius, z in (("A", 50, 0), ("B", 80, 40), ("C", 50, 80)):
            axis = polar(1, turn + 90, 0)
            m.joint(name + side, polar(radius, turn, z), axis=axis, ground=name == "A")
        m.link(f"low{side}", [f"A{side}", f"B{side}"]).link(f"high{side}", [f"B{side}", f"C{side}"])
    return m.link("top", ["Cx", "Cy"])


def linkage(balls, pins, links, **more):
    """Joints whose names are in capitals are on the ground."""
    m = molen.Mechanism()
    for name, at in balls.items():
        m.joint(name, at, type="ball", ground=name.isupper())
    for name, (at, axis) in pins.items():
        m.joint(name, at, axis=axis, ground=name.isupper())
    for name, joints in links.items():
        m.link(name, joints.split(), **more.get(name, {}))
    return m


RSSR = linkage(
    {"b": [20, 0, 0], "c": [60, 40, 50]},
    {"A": ([0, 0, 0], [0, 0, 1]), "D": ([60, 0, 20], [1, 0, 0])},
    {"crank": "A b", "rod": "b c", "rocker": "D c"},
)
_HUB = {"lb": [5, 680, 140], "to": [-130, 670, 225], "TI": [-140, 320, 220]}
MACPHERSON = linkage(
    _HUB | {"TOP": [-30, 560, 750]},
    {"L": ([0, 300, 150], [1, 0, 0])},
    {"lower": "L lb", "tie": "TI to", "upright": "lb to", "strut": "TOP"},
    strut={"slides": {"on": "upright", "along": [-20, -60, 350]}},
)
WISHBONES = linkage(
    _HUB
    | {"LF": [150, 250, 150], "LR": [-150, 260, 160], "ub": [-15, 630, 410]}
    | {"UF": [120, 350, 380], "UR": [-120, 350, 365]},
    {},
    {"lower": "LF LR lb", "upper": "UF UR ub", "tie": "TI to", "upright": "lb ub to"},
)


@pytest.mark.parametrize(
    ("mechanism", "count", "mobility", "idle", "repeated"),
    [
        (stewart(), 12, 6, 6, 0),
        (delta(), 9, 3, 6, 0),
        (gantry([1, 0, 0], [0, 1, 0], [0, 0, 1]), 3, 3, 0, 0),
        (RSSR, 2, 1, 1, 0),
        (sarrus(), 0, 1, 0, 1),
        (MACPHERSON, 2, 1, 1, 0),
        (WISHBONES, 0, 1, 1, 2),  # two balls hold an arm twice along the line between them
    ],
)
def test_the_count_is_spatial(mechanism, count, mobility, idle, repeated):
    report = mechanism.check()
    assert (report["planar"], report["gruebler"], report["mobility"]) == (False, count, mobility)
    assert len(report["idle"]) == idle
    assert mobility + idle - count == repeated
    assert bool(report["redundant"]) == bool(repeated)


def test_slides_in_one_plane_are_planar_however_it_lies():
    table = gantry([1, 0, 1], [0, 1, 0], [1, 1, 1])
    body_graph = sketch_body_graph(read_design(table.to_dict()))
    assert is_planar(body_graph)
    assert gruebler(body_graph, 0) == 3
