"""Pictures in depth, played in Chromium and compared with the solver and a depth buffer."""

import colorsys
from dataclasses import replace

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.api.solving import embodiment_of
from molen_addon.export.svg import animated_svg, parse_view
from molen_addon.export.svg.projection import Projection, signals_of
from molen_addon.export.svg.timeline import Timeline
from molen_addon.export.svg.view import view_from
from tests.support.pictures import case, drawn, painted, scale_of

pytestmark = pytest.mark.browser


@pytest.mark.parametrize(
    ("name", "view"), [("rssr", "iso"), ("rssr", "top"), ("hooke", "front"), ("hooke", "-70,15")]
)
def test_joints_are_where_the_view_projects_them(player, name, view):
    data = case(name)
    mechanism, svg = drawn(data, view)
    result = mechanism.simulate(duration=2.2, rate=47)
    joints = list(data["joints"])
    solved = np.array([[result[f"{joint}.{axis}"] for axis in "xyz"] for joint in joints])
    x, y, _ = np.einsum("ij,njt->itn", view_from(*parse_view(view), "z"), solved)
    player.open(svg)
    error = player.centers(joints, result["time"]) / scale_of(svg) - (x - 1j * y)
    assert np.abs(error - error[0, 0]).max() < 1e-3 * np.linalg.norm(np.ptp(solved, axis=(0, 2)))


def test_a_planar_mechanism_is_face_on_whatever_its_plane(player):
    data = case("fourbar")
    flat = drawn(data)[1]
    for joint in data["joints"].values():
        joint.update(at=[0, *joint["at"]], axis=[1, 0, 0])
    places = []
    for svg in (flat, drawn(data)[1]):
        player.open(svg)
        centers = player.centers(list(data["joints"]), [0, 0.3, 0.7]) / scale_of(svg)
        places.append(centers - centers[0, 0])
    np.testing.assert_allclose(*places, atol=0.1)


def wrongly_painted(player, embodiment, view, times):
    """The worst share of the mechanism's pixels that show another body than the nearest."""
    bodies = sorted({piece.body for piece in embodiment.pieces})
    hues = np.array([bodies.index(piece.body) / len(bodies) for piece in embodiment.pieces])
    colors = ["#" + bytes(round(255 * c) for c in colorsys.hsv_to_rgb(h, 1, 1)).hex() for h in hues]
    pieces = [replace(piece, color=c) for piece, c in zip(embodiment.pieces, colors, strict=True)]
    embodiment = replace(embodiment, pieces=tuple(pieces), traces=())
    player.open(animated_svg(embodiment, view))
    player.page.evaluate("document.querySelectorAll('text').forEach(each => each.remove())")
    signals = signals_of(embodiment)
    loops = all(signal.period for signal in signals)
    projection = Projection(
        embodiment, parse_view(view), Timeline(signals, embodiment.poses.duration, loops)
    )
    shares = []
    for time in times:
        pixels = player.pixels(time)
        truth = painted(
            embodiment,
            projection.axes,
            time,
            projection.scale,
            projection.placed(np.zeros(3)),
            pixels.shape[:2],
        )
        truth = np.where(truth < 0, -1, hues[truth])
        # Outlines blur the pixels beside a boundary.
        plain = np.all(
            [np.roll(truth, k, (0, 1)) == truth for k in np.mgrid[-1:2, -1:2].T.reshape(-1, 2)], 0
        )
        tints = pixels @ np.exp(2j * np.pi * np.arange(3) / 3)
        astray = np.abs(np.angle(tints * np.exp(-2j * np.pi * truth))) > np.pi / len(bodies)
        wrong = np.where(truth < 0, np.abs(tints) > 40, astray | (np.abs(tints) < 20))
        shares.append((wrong & plain).sum() / (truth >= 0).sum())
    return max(shares)


@pytest.mark.parametrize(
    ("name", "view"),
    [
        ("hooke", "35,22"),
        ("rssr", "iso"),
        ("differential", "35,22"),
        ("differential", "front"),
        ("bevel_pair", "-50,30"),
        ("geared_fourbar", "20,40"),
        ("planetary", "iso"),
    ],
)
def test_nearer_parts_cover_farther_ones_all_through_the_cycle(player, name, view):
    embodiment = embodiment_of(molen.Mechanism(**case(name)))
    assert wrongly_painted(player, embodiment, view, [0.13, 0.66, 7.41]) < 0.01


def test_they_do_so_in_a_mill_whose_sails_pass_before_its_tower(player):
    mill = molen.Mechanism(
        gears={
            "brake": {"kind": "crown", "teeth": 58, "at": [0, -15, 90], "axis": [0, 1, -0.2]},
            "wallower": {"kind": "lantern", "teeth": 32, "meshes": "brake", "axis": [0, 0, 1]},
        },
        shapes={
            "sails": {"kind": "sail", "on": "brake", "at": -40, "length": 80, "copies": 4},
            "windshaft": {"kind": "shaft", "on": "brake", "from": -45, "to": 40, "diameter": 8},
            "upright": {"kind": "shaft", "on": "wallower", "from": -60, "to": 5, "diameter": 6},
            "tower": {"kind": "tower", "to": 50, "diameter": [80, 60], "open": 3},
        },
        drivers={"brake": {"rpm": 10}},
    )
    assert wrongly_painted(player, embodiment_of(mill), "35,22", [0.4, 100.1]) < 0.01


def test_they_do_so_too_in_motion_that_plays_once(player):
    data = case("hooke") | {"run": {"duration": 2}}
    data["drivers"]["input_bearing"] = {"motion": "keys", "times": [0, 2], "values": [0, 250]}
    embodiment = embodiment_of(molen.Mechanism(**data))
    assert wrongly_painted(player, embodiment, "iso", [0.7, 1.3, 2]) < 0.01


@pytest.mark.browser
def test_a_long_cone_that_is_nearly_edge_on_has_no_gaps(player):
    cone = {"kind": "shaft", "from": [40, 0, 0], "to": [400, 0, 40], "diameter": [24, 16]}
    data = {"gears": {"gear": {"teeth": 20}}, "shapes": {"cone": cone | {"color": "#c00000"}}}
    player.open(drawn(data | {"drivers": {"gear": {"rpm": 5}}}, "top")[1])
    left, top, right, bottom = player.boxes(["cone"], [0])[0, 0].astype(int)
    row = player.pixels(0)[(top + bottom) // 2, left + 10 : right - 10]
    assert len(row) > 400 and row[:, 1].max() < 100
