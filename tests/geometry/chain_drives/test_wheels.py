import math

import numpy as np
import pytest
import shapely
from pytest import approx

from molen_addon.geometry.chain_drives import chain_drive_of
from molen_addon.model.parts.chain_sizes import SIZES
from tests.support.gears import assert_simple
from tests.support.solids import assert_watertight


def wheel(size, teeth, metres=0.001, flanges=False):
    return chain_drive_of(size, metres).wheel(teeth, None, flanges)


# The ISO 606 sprockets of the FreeCAD library: teeth, pitch and tip diameter, for 08B.
@pytest.mark.parametrize(
    ("teeth", "pitch", "tip"),
    [(8, 33.18, 37), (17, 69.11, 73.6), (38, 153.8, 158.6), (114, 460.91, 466.9)],
)
def test_a_sprocket_has_the_catalogues_diameters(teeth, pitch, tip):
    facts = wheel("08B", teeth).facts()
    assert facts["pitch_diameter"] == approx(pitch, abs=0.011)
    assert facts["root_diameter"] == approx(pitch - 8.51, abs=0.011)
    assert facts["width"] == approx(7.2, abs=0.011)
    # The standard leaves the tips free between these limits.
    least, most = pitch + 12.7 * (1 - 1.6 / teeth) - 8.51, pitch + 1.25 * 12.7 - 8.51
    assert least < tip < most and least < facts["tip_diameter"] < most


def test_a_gt2_pulley_has_the_published_diameters():
    facts = wheel("GT2", 20).facts()
    assert (facts["pitch_diameter"], facts["tip_diameter"]) == approx((12.732, 12.224), abs=5e-4)


@pytest.mark.parametrize("size", ["bicycle", "ANSI-25", "24B"])
@pytest.mark.parametrize("teeth", [6, 19, 120])
def test_a_roller_rests_on_the_root_of_its_gap(size, teeth):
    form = wheel(size, teeth)
    outline = shapely.Polygon(form.outline(1e-5).whole())
    center = form.pitch_radius * np.exp(1j * math.pi / teeth)
    gap = outline.distance(shapely.Point(center.real, center.imag))
    assert gap == approx(SIZES[size].roller / 2, abs=2e-5)


@pytest.mark.parametrize("size", SIZES)
def test_the_smallest_wheel_of_every_size_is_sound_and_has_stout_teeth(size):
    drive = chain_drive_of(size, 0.001)
    form = wheel(size, wheel(size, 20).fewest)
    assert_watertight(form.solid())
    assert_simple(form.slabs())
    radii, gap = form.gap(form.tolerance)
    thickness = 2 * radii * (math.pi / form.teeth - gap)
    assert thickness[-1] > 0.03 * drive.pitch
    assert thickness[radii < (form.root_radius + form.tip_radius) / 2].min() > 0.15 * drive.pitch
    for repeat in drive.repeats(np.arange(4.0)):
        assert_watertight(repeat.solid)


@pytest.mark.parametrize("size", ["08B", "GT2"])
def test_a_wheel_is_the_same_in_any_unit(size):
    metric, imperial = wheel(size, 15), wheel(size, 15, 0.0254)
    assert 25.4 * imperial.solid().vertices == approx(metric.solid().vertices, abs=1e-9)


def test_flanges_stand_beyond_the_belt_and_make_it_a_part_to_print():
    form = wheel("HTD-5M", 20, flanges=True)
    assert form.radius > form.pitch_radius + form.drive.depths[1]
    assert form.profile(0.01) is None and len(form.slabs()) == 3
    assert_watertight(form.solid())
