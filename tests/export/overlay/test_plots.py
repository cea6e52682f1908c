"""The pictures are read as a user would read them: by their labels."""

import numpy as np
import pytest

from molen_addon.analysis import trails
from molen_addon.analysis.trails import PlotCurve
from molen_addon.api.solving import poses_of
from molen_addon.export.overlay import marks, shapes
from molen_addon.export.overlay.plots import Plot, card_box
from molen_addon.export.overlay.shapes import Box, Fill, Label, Line
from tests.support.driving import finished
from tests.support.motions import arm

FREE = Box(60, 10, 900, 700)


def number(label):
    return float(label.words.replace("\u2212", "-").removesuffix(" s"))


def of_kind(found, kind):
    return [shape for shape in found if isinstance(shape, kind)]


def scale_of(plot, pane):
    labels = of_kind(plot.backdrop, Label)
    return [
        each
        for each in labels
        if each.align == "right" and pane.box.bottom - 1 <= each.y <= pane.box.top + 1
    ]


@pytest.mark.parametrize("scale", [1, 2])
def test_the_scales_read_as_the_motion(scale):
    wave = {"motion": "sine", "amplitude": 25, "period": 2}
    poses = poses_of(arm({"shoulder": wave, "elbow": {"rpm": 0}}), 3)
    curves = finished(trails.curves(poses, trails.plotted(poses, "upper"), 0, 3))
    plot = Plot("upper", curves, 0, 3, card_box(FREE, 3, scale), scale)
    stations = [each for each in of_kind(plot.backdrop, Label) if each.words.endswith(" s")]
    seconds = np.polyfit([each.x for each in stations], list(map(number, stations)), 1)
    for order, pane in enumerate(plot.panes):
        ticks = scale_of(plot, pane)
        values = np.polyfit([each.y for each in ticks], list(map(number, ticks)), 1)
        (line,) = (each for each in of_kind(plot.backdrop, Line) if each.color == pane.color)
        times, read = np.polyval(seconds, line.points[:, 0]), np.polyval(values, line.points[:, 1])
        true = 25 * np.pi**order * np.sin(np.pi * times + order * np.pi / 2)
        np.testing.assert_allclose(read, true, atol=1e-6)

    cursor = plot.cursor(0.5, [25, 1e-13, -246.74])
    words = [each.words for each in of_kind(cursor, Label)]
    assert words == ["0.50 s", "25°", "0°/s", "\u2212246.7°/s²"]
    assert np.polyval(seconds, of_kind(cursor, Line)[0].points[:, 0]) == pytest.approx(0.5)


@pytest.mark.parametrize("seed", range(30))
def test_any_curves_stay_on_the_card_with_labels_apart(seed):
    random = np.random.default_rng(seed)
    scale, end = random.choice([1, 1.5, 2]), 10 ** random.uniform(-3, 6)
    spread, offset = (random.choice([0, 1]) * 10 ** random.uniform(-9, 9) for _ in range(2))
    curve = PlotCurve(
        "Angle", "°", 1e-9, np.linspace(0, end, 9), offset + spread * random.normal(size=9)
    )
    box = card_box(FREE, 4, scale, random.uniform(0.6, 3))
    assert box.left >= FREE.left and box.right <= FREE.right and box.top <= FREE.top
    plot = Plot("part", [curve] * 4, 0, end, box, scale)
    points = np.vstack([each.points for each in of_kind(plot.backdrop, Line)])
    assert (points >= np.array(box[:2]) - 1e-6).all() and (points <= np.array(box[2:]) + 1e-6).all()
    for pane in plot.panes:
        ticks = scale_of(plot, pane)
        assert len({each.words for each in ticks}) == len(ticks) >= 2
        assert np.diff([each.y for each in ticks]).min() >= 10 * scale


def test_a_view_too_small_gets_no_card():
    assert card_box(Box(0, 0, 200, 700), 3, 1) is None
    assert card_box(Box(0, 0, 900, 150), 3, 1) is None


def test_an_arrow_ends_at_its_tip_and_a_point_behind_the_eye_is_left_out():
    (head,) = of_kind(marks.arrow(np.zeros(2), np.array([30.0, 40]), "", shapes.INK, 1), Fill)
    assert max(head.points.tolist(), key=np.linalg.norm) == [30, 40]
    eye = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, -1, 0]], float)
    before, behind = shapes.projected(eye, [[1, 0, -2], [1, 0, 2]], 200, 100)
    assert before.tolist() == [150, 50] and np.isnan(behind).all()


def test_a_trail_is_brightest_at_its_joint_also_across_the_join():
    times = np.linspace(0, 2, 401)
    ring = 100 * np.column_stack([np.cos(np.pi * times), np.sin(np.pi * times)])
    *_, oldest, _, _, _, _, newest = marks.trail(times, ring, 4.1, True, shapes.INK, 1)
    np.testing.assert_allclose(newest.points[-1], ring[20], atol=1e-6)
    np.testing.assert_allclose(oldest.points[0], ring[340], atol=1e-6)
