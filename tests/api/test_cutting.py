"""Cut files, read back with ezdxf and shapely."""

import csv
import itertools
import math
import warnings

import numpy as np
import pytest
import shapely
from shapely import MultiLineString, Point, Polygon, affinity

import molen_addon as molen
from molen_addon.api.solving import poses_of
from molen_addon.geometry.piece import Solid
from tests.support.pace import every
from tests.support.sheets import center_of, parts_on, points_of, read_sheet
from tests.support.solids import assert_watertight, volume

pytestmark = pytest.mark.filterwarnings(
    "error:(?!gears.b. it would foul):molen_addon.MolenWarning", "ignore:gears.b. it would foul"
)

MATES = {
    "spur": {"teeth": 41},
    "internal": {"kind": "internal", "teeth": 60},
    "rack": {"kind": "rack", "teeth": 12},
}


def pair(kind="spur", module=2, units="mm", **keys):
    gears = {
        "a": {"teeth": 19, "module": module, **keys},
        "b": {**MATES[kind], "meshes": "a", "toward": 37},
    }
    rock = {"motion": "sine", "amplitude": 20, "period": 1}
    return molen.Mechanism(units=units, gears=gears, drivers={"a": rock})


def alone(mechanism, name, folder, suffix=".dxf", **options):
    cuts, marks, _ = read_sheet(
        molen.cut(mechanism, folder / f"x{suffix}", part=name, **options)[0]
    )
    (part,) = parts_on(cuts, options.get("kerf", 0))
    return part, marks


def rows_of(path):
    return {row["part"]: row for row in csv.DictReader(path.read_text("utf-8").splitlines())}


def read_stl(path):
    data = path.read_bytes()
    records = np.frombuffer(data, [("v", "<f4", (4, 3)), ("spare", "<u2")], offset=84)
    assert len(records) == int.from_bytes(data[80:84], "little")
    corners = records["v"][:, 1:].reshape(-1, 3).astype(float)
    vertices, numbers = np.unique(corners, axis=0, return_inverse=True)
    return Solid(vertices, numbers.reshape(-1, 3))


@pytest.mark.parametrize("suffix", [".dxf", ".svg"])
@pytest.mark.parametrize(
    "name", every(5, ["geared_fourbar", "planetary", "quick_return", "clock", "jansen"])
)
def test_sheets_hold_each_part_once_holes_first_and_apart(name, suffix, tmp_path):
    *sheets, listed = molen.cut(
        molen.load(name), tmp_path / f"x{suffix}", kerf=0.2, sheet=(330, 260)
    )
    count = 0
    for sheet in sheets:
        cuts, marks, size = read_sheet(sheet)
        assert size == [330, 260]
        assert all(cut.is_valid and shapely.box(3, 3, 327, 257).contains(cut) for cut in cuts)
        assert MultiLineString([cut.exterior.coords for cut in cuts]).is_simple
        parts = parts_on(cuts)
        assert all(
            Polygon(p.exterior).equals(c) for p, c in zip(parts, cuts[-len(parts) :], strict=True)
        )
        assert all(a.distance(b) > 3 for a, b in itertools.combinations(parts, 2))
        assert marks and not MultiLineString(marks).intersects(
            shapely.union_all(shapely.boundary(cuts))
        )
        count += len(parts)
    assert count == sum(int(r["count"]) for r in rows_of(listed).values() if r["make"] == "cut")


def test_what_one_sheet_cannot_hold_goes_on_the_next(tmp_path):
    files = molen.cut(molen.load("geared_fourbar"), tmp_path / "x.svg", sheet=(95, 200))
    assert [file.name for file in files] == ["x.svg", "x-2.svg", "x-parts.csv"]
    assert {row["file"] for row in rows_of(files[-1]).values()} >= {"x.svg", "x-2.svg"}


@pytest.mark.parametrize("suffix", [".dxf", ".svg"])
@pytest.mark.parametrize(
    ("units", "module", "m"), [("mm", 0.5, 0.5), ("in", 0.125, 3.175), ("m", 0.04, 40)]
)
@pytest.mark.parametrize("kerf", [0, 0.2])
def test_involutes_and_bores_are_true_at_any_size(units, module, m, suffix, kerf, tmp_path):
    mechanism = pair(module=module, units=units, bore=4 * module)
    part, _ = alone(mechanism, "a", tmp_path, suffix, kerf=kerf)
    center = center_of(part.interiors[0])
    bore, edge = (
        points_of(shapely.segmentize(ring, m / 100)) - center
        for ring in (part.interiors[0], part.exterior)
    )
    assert np.abs(np.abs(bore) - 2 * m).max() < 0.005
    radii, alpha = np.abs(edge), math.radians(20)
    assert (radii.min(), radii.max()) == pytest.approx((8.25 * m, 10.5 * m), abs=0.005)
    # Involutes of one base circle lie apart by its radius times their angle.
    base, flank = 9.5 * m * math.cos(alpha), (radii > 9 * m) & (radii < 10.49 * m)
    phase = np.angle((edge[radii > 10.4 * m] ** 19).sum())
    half = np.abs(np.angle(edge[flank] ** 19 * np.exp(-1j * phase))) / 19
    angle = np.arccos(base / radii[flank])
    true = math.pi / 38 + math.tan(alpha) - alpha - np.tan(angle) + angle
    assert np.abs(half - true).max() * base < 0.005


@pytest.mark.parametrize("kind", MATES)
def test_every_curve_is_within_five_microns_of_a_far_finer_one(kind):
    mechanism = pair(kind, module=20)
    form = poses_of(mechanism).assembly.gearing.wheels["b"].form
    for coarse, fine in zip(form.profile(0.002), form.profile(0.00002), strict=True):
        ring, points = Polygon(coarse.whole()).exterior, fine.points[:3000]
        assert len(fine.points) > 3 * len(coarse.points)
        assert shapely.distance(ring, shapely.points(points)).max() < 0.003


def timed(part, marks, center, radius):
    """The part about its centre, turned so that its timing mark lies on +X."""
    strokes = [points_of(mark) - center for mark in marks if len(mark.coords) == 2]
    radial = [s for s in strokes if abs(np.angle(s[0] / s[1])) < 1e-4]
    (stroke,) = [s for s in radial if np.abs(np.abs(s) - radius).min() < 4]
    moved = affinity.translate(part, -center.real, -center.imag)
    return affinity.rotate(moved, -np.angle(stroke[0]), (0, 0), use_radians=True)


@pytest.mark.parametrize("kerf", [0, 0.2, 1.0])
@pytest.mark.parametrize("kind", MATES)
@pytest.mark.slow
def test_mates_set_by_their_marks_turn_without_overlap(kind, kerf, tmp_path):
    (a, a_marks), (b, b_marks) = (alone(pair(kind), name, tmp_path, kerf=kerf) for name in "ab")
    a = timed(a, a_marks, center_of(a.exterior), 19)
    if kind == "rack":  # its mark runs across it, from the pitch line, which is 8.5 from its back
        low, high = b.bounds[1::2]
        flip = b.centroid.y > (low + high) / 2
        middle = (b.bounds[0] + b.bounds[2]) / 2
        assert any(np.allclose(points_of(mark).real, middle) for mark in b_marks)
        b = affinity.translate(b, -middle, 8.5 - high if flip else -8.5 - low)
        b = affinity.translate(affinity.rotate(b, -90 if flip else 90, (0, 0)), 19)

        def mate(turn):
            return affinity.translate(b, 0, 19 * math.radians(turn))
    else:
        teeth, sense = MATES[kind]["teeth"], 1 if kind == "spur" else -1
        b = timed(b, b_marks, center_of(b.exterior), teeth)

        def mate(turn):
            angle = 90 + 90 * sense - sense * turn * 19 / teeth
            return affinity.translate(affinity.rotate(b, angle, (0, 0)), 19 + sense * teeth)

    for turn in np.linspace(0, 360 / 19, 12):
        pinion = affinity.rotate(a, turn, (0, 0))
        assert not pinion.buffer(-0.005).intersects(mate(turn))
        assert pinion.distance(mate(turn)) < 0.01
        assert pinion.intersection(mate(turn + 1)).area > 0.1


def test_kerf_is_not_backlash(tmp_path):
    plain, cut, eased = (
        alone(pair(backlash=backlash), "a", tmp_path, kerf=kerf)[0]
        for backlash, kerf in ((0, 0), (0, 0.4), (0.4, 0))
    )
    assert cut.area == pytest.approx(plain.area, abs=0.002 * plain.length)
    assert plain.area - eased.area > 19 * 0.3 * 4


def test_holes_lie_at_the_solved_centres_with_their_clearance(tmp_path):
    mechanism, options = molen.load("geared_fourbar"), {"kerf": 0.3, "clearance": 0.4}
    wanted = {"ground.frame": ([54, 100, 154], [3, 5.4, 6.4]), "coupler": ([90], [3.4, 3.4])}
    for name, (spans, diameters) in (wanted | {"crank": ([30], [3, 6])}).items():
        holes = alone(mechanism, name, tmp_path, **options)[0].interiors
        apart = (abs(a - b) for a, b in itertools.combinations(map(center_of, holes), 2))
        assert sorted(apart) == pytest.approx(spans, abs=1e-4)
        found = (2 * hole.distance(Point(Polygon(hole).centroid)) for hole in holes)
        assert sorted(found) == pytest.approx(diameters, abs=0.006)


@pytest.mark.slow
@pytest.mark.parametrize("kind", MATES)
def test_a_cutter_too_wide_for_the_gaps_is_warned_of(kind, tmp_path):
    with pytest.warns(molen.MolenWarning) as caught:
        file = molen.cut(pair(kind), tmp_path / "x.dxf", part="b", kerf=3.175)[0]
    assert any("too wide for the tooth gaps of 'b'" in str(each.message) for each in caught)
    assert all(cut.is_valid for cut in read_sheet(file)[0])


def test_what_is_not_flat_is_named_and_sent_to_stl(tmp_path):
    with pytest.warns(molen.MolenWarning, match="'[ab]' is not flat, so it is in x-[ab].stl"):
        files = molen.cut(pair(module=0.1, units="in", helix=20, width=0.5), tmp_path / "x.dxf")
    assert [file.name for file in files] == ["x.dxf", "x-a.stl", "x-b.stl", "x-parts.csv"]
    x, y, z = read_stl(files[1]).vertices.T
    assert (z.min(), z.max()) == pytest.approx((0, 12.7))
    assert np.hypot(x, y).max() == pytest.approx(2.54 * (9.5 / math.cos(math.radians(20)) + 1))
    assert rows_of(files[-1])["a"]["make"] == "print"


@pytest.mark.parametrize(
    "name",
    [
        "geared_fourbar",
        "rack_and_pinion",
        "differential",
        "worm_drive",
        "belt_drive",
        "universal_joint",
    ],
)
def test_solids_are_watertight_as_a_slicer_reads_them(name, tmp_path):
    with warnings.catch_warnings(action="ignore"):
        assert_watertight(read_stl(molen.cut(molen.load(name), tmp_path / "x.stl")[0]))


def test_a_printed_link_is_its_outline_times_the_stock(tmp_path):
    mechanism = molen.load("fourbar")
    solid = read_stl(molen.cut(mechanism, tmp_path / "x.stl", part="coupler", stock=5)[0])
    assert volume(solid) == pytest.approx(5 * alone(mechanism, "coupler", tmp_path)[0].area, 1e-5)


def test_wheels_need_no_driver_and_a_stop_is_only_a_warning(tmp_path):
    gears = {"a": {"teeth": 20}, "b": {"teeth": 30, "meshes": "a"}, "c": {"teeth": 25}}
    assert {"a", "b", "c"} < set(
        rows_of(molen.cut(molen.Mechanism(gears=gears), tmp_path / "x.svg")[1])
    )
    with pytest.warns(molen.MolenWarning, match="upper limit.*the driver's whole range"):
        molen.cut(pair("rack").set("drivers.a", {"rpm": 60}), tmp_path / "x.svg")


def test_names_stay_names(tmp_path):
    gears = {
        "歯車<&>": {"teeth": 20},
        "a/b": {"teeth": 20, "helix": 10},
        "A_b": {"teeth": 21, "helix": 9},
    }
    with pytest.warns(molen.MolenWarning, match="not flat"):
        files = molen.cut(molen.Mechanism(gears=gears), tmp_path / "x.svg")
    assert [file.name for file in files] == ["x.svg", "x-a_b.stl", "x-A_b_.stl", "x-parts.csv"]
    assert read_sheet(files[0])[1] and set(gears) < set(rows_of(files[-1]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": "x.pdf"}, "ends in .dxf, .svg or .stl"),
        ({"path": "x.stl", "kerf": 0.1}, "a solid is not cut"),
        ({"kerf": -1}, "kerf: expected 0 to"),
        ({"kerf": math.nan}, "kerf: expected 0 to"),
        ({"stock": "3"}, "stock: expected a number"),
        ({"clearance": 5}, "clearance: this is too much"),
        ({"sheet": 300}, "a width and a height"),
        ({"sheet": (100, 100)}, "'ground.frame' does not fit on 100 x 100 mm; it needs"),
        ({"part": "crnk"}, "did you mean 'crank'"),
        ({"parts_list": "x.dxf"}, "ends in .csv"),
        ({"parts_list": "folder.csv"}, "not a plain file"),
    ],
)
def test_bad_input_writes_nothing(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(molen.InputError, match=message):
        molen.cut(molen.load("geared_fourbar"), **{"path": "x.dxf"} | options)
    assert [file.name for file in tmp_path.iterdir()] == ["folder.csv"]


@pytest.mark.parametrize(
    "driver", [None, {"motion": "keys", "times": [0, 9], "values": [0, 60]}, {"motion": "rock"}]
)
def test_a_racks_slot_allows_for_its_whole_travel(driver, tmp_path):
    import ezdxf

    mechanism = molen.Mechanism().gear("pinion", teeth=20, module=2, bore=4)
    mechanism.gear("rack", kind="rack", teeth=15, meshes="pinion").set("drivers.pinion", driver)

    def lengths(part):
        molen.cut(mechanism, tmp_path / "part.dxf", part=part)
        cuts = ezdxf.readfile(tmp_path / "part.dxf").modelspace().query('*[layer=="CUT"]')
        return sorted(np.ptp(cut.get_points("xy"), axis=0).max() for cut in cuts)

    assert lengths("rack.rail")[-2] - lengths("rack.shoe")[-1] >= 15 * 2 * np.pi


def test_a_sheet_left_from_an_earlier_job_is_pointed_out(tmp_path):
    assert len(molen.cut(molen.load("geared_fourbar"), tmp_path / "x.svg", sheet=(200, 95))) == 3
    with pytest.warns(molen.MolenWarning, match=r"x-2\.svg is not part of this job"):
        molen.cut(molen.load("geared_fourbar"), tmp_path / "x.svg")
