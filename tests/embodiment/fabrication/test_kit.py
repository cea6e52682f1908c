"""The parts, put together in their layers, move as the mechanism does."""

import itertools
import re
from collections import defaultdict

import numpy as np
import pytest
from shapely import Point, Polygon, affinity

import molen_addon as molen
from molen_addon.api.solving import poses_of
from molen_addon.embodiment.fabrication.kit import build_kit
from molen_addon.geometry.belts import Sheave
from molen_addon.geometry.gears.body import Body
from molen_addon.geometry.outlines import signed_area
from molen_addon.geometry.piece import Slab
from molen_addon.geometry.solids import circle
from tests.support.solids import manifold_of

NAMES = ["geared_fourbar", "jansen", "klann", "planetary", "quick_return", "rack_and_pinion"]
NAMES += ["clock", "slider_crank", "scotch_yoke", "sun_and_planet", "peaucellier", "locomotive"]
NAMES += ["tests/cases/drag_link.toml", "tests/cases/whitworth.toml", "tests/cases/boom.toml"]

WIDE = {
    "pinion": {"teeth": 20, "module": 2, "width": 30, "at": [0, 0, 0], "offset": 0},
    "low": {"teeth": 40, "meshes": "pinion", "width": 8, "at": [60, 0, -10], "offset": 0},
    "high": {"teeth": 40, "meshes": "pinion", "width": 8, "at": [60, 0, 10], "offset": 0},
}


def shape_of(item):
    rings = sorted(item.loops, key=signed_area, reverse=True)
    outline, *holes = (np.column_stack([ring.real, ring.imag]) for ring in rings)
    return Polygon(outline, holes)


def body_of(name, poses, tight):
    wheels, (first, _, rest) = poses.assembly.gearing.wheels, name.partition(".")
    if name.endswith(".spacer"):
        return tight[name.removesuffix(".spacer")]
    if first in wheels and rest in ("", "shoe", "arm"):
        return wheels[first].body
    return name if rest in ("", "slider") else "ground"


def assert_it_works(mechanism):
    poses, stock = poses_of(mechanism), 4
    kit, mm = build_kit(poses, stock, 0.1), 1000 * poses.assembly.design.metres
    assert kit.warnings == []
    pins = {
        item.name: (
            item.layers[0],
            *re.match(r"pin (\S+) x (\S+) mm, tight in (\S+);", item.note).groups(),
        )
        for item in kit.items
        if not item.loops
    }
    tight = {name: pin[3] for name, pin in pins.items()}
    layers = defaultdict(list)
    for item in filter(lambda item: item.loops, kit.items):
        assert shape_of(item).is_valid, item.name
        for layer in item.layers:
            layers[layer].append((item.name, body_of(item.name, poses, tight), shape_of(item)))
    for name, (first, diameter, length, _) in pins.items():
        # In each layer that a pin passes, exactly one thing has a hole for it at the same place.
        at = next(
            Polygon(s.interiors[0]).centroid
            for k in layers.values()
            for n, _, s in k
            if n == f"{name}.spacer"
        )
        if name in poses.assembly.pivots:
            assert at.distance(Point(poses.assembly.pivots[name].at[:2] * mm)) < 1e-6
        for layer in range(first, first + int(length) // stock):
            holes = [Polygon(ring) for *_, shape in layers[layer] for ring in shape.interiors]
            fits = [
                2 * hole.exterior.distance(at) - float(diameter)
                for hole in holes
                if hole.centroid.distance(at) < 1e-6
            ]
            assert sum(-0.005 < fit < 0.101 for fit in fits) == 1, (name, layer)
    times = np.linspace(0, min(poses.period or np.inf, poses.duration), 23)
    for things in layers.values():
        placed = [
            [
                affinity.affine_transform(shape, [*m[:2, :2].ravel(), *m[:2, 3] * mm])
                for m in poses.matrices(body, times)
            ]
            for _, body, shape in things
        ]
        for (a, first), (b, second) in itertools.combinations(zip(things, placed, strict=True), 2):
            overlap = max(p.intersection(q).area for p, q in zip(first, second, strict=True))
            assert overlap < 0.005, (a[0], b[0])
    return {item.name: item for item in kit.items}


@pytest.mark.parametrize("name", NAMES)
def test_the_kit_goes_together_and_turns(name, request):
    assert_it_works(molen.load(request.config.rootpath / name if "/" in name else name))


def test_a_wide_pinion_is_cut_for_each_level_of_its_mates():
    items = assert_it_works(molen.Mechanism(gears=WIDE, drivers={"pinion": {"rpm": 10}}))
    assert [items[name].layers for name in WIDE] == [(2, 4), (2,), (4,)]


def test_the_stock_sets_the_layers_of_what_is_printed():
    poses = poses_of(molen.load("belt_drive"))
    for stock in (2, 5):
        items = {item.name: item for item in build_kit(poses, stock, 0.1).items}
        room = (items["step"].layers[0] - items["drum"].layers[0] - 1) * stock
        assert 0 <= room - np.ptp(items["drum"].solid().vertices[:, 2]) < stock


def test_printed_mates_keep_their_heights():
    poses = poses_of(molen.Mechanism(gears=WIDE, drivers={"pinion": {"rpm": 10}}))
    items = {item.name: item for item in build_kit(poses, 2, 0.1, printed=True).items}
    assert [items[name].layers for name in WIDE] == [(2,), (2,), (12,)]


def test_a_printed_ring_has_holes_for_its_studs():
    kit = build_kit(poses_of(molen.load("planetary")), 3, 0.1, printed=True)
    (ring,) = (item.solid() for item in kit.items if item.name == "ring")
    assert manifold_of(ring).genus() == 5


def test_any_form_of_one_slab_is_flat():
    class Blob(Sheave):
        def slabs(self):
            return (Slab((circle(9), *self.holes()), *self.span), *self.hub_slabs())

    sizes = {"width": 4, "diameter": 18, "thickness": 1, "body": Body(4, hub=8, hub_length=3)}
    assert [len(loop.points) for loop in Blob(**sizes).profile(0.0001)] == [64, 316]
    assert Sheave(**sizes).profile(0.001) is None


def test_what_cannot_go_together_is_said():
    warnings = "\n".join(build_kit(poses_of(molen.load("windmill")), 3, 0.1).warnings)
    assert "the frame plate does not hold 'brake_wheel'" in warnings
    gears = {"a": {"teeth": 30, "bore": 4}, "b": {"teeth": 40, "bore": 6, "on": "a"}}
    poses = poses_of(molen.Mechanism(gears=gears, drivers={"a": {"rpm": 1}}))
    assert "the bore of 'b' is not the 4 mm" in build_kit(poses, 3, 0.1).warnings[0]
