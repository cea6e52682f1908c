"""The shown and the cut outlines, moved as solved, touch where they should and never enter."""

import numpy as np
import pytest
import shapely
from shapely import affinity

import molen_addon as molen
from molen_addon.analysis.collisions import collision_warnings
from molen_addon.api.solving import embodiment_of
from tests.support.cams import FOLLOWERS, LAWS, cam, geneva, outlines, segments
from tests.support.embodiments import loose_pieces, overlaps
from tests.support.gears import assert_simple
from tests.support.sheets import parts_on, read_sheet
from tests.support.solids import assert_watertight

TIMES = (np.arange(90) + 0.37) / 90
pytestmark = pytest.mark.filterwarnings("error::molen_addon.MolenWarning")


def assert_sound(embodiment):
    for piece in embodiment.pieces:
        if piece.role == "gear" or piece.name in embodiment.poses.assembly.attachments:
            assert_watertight(piece.solid())
            assert_simple(piece.slabs)


def assert_touches(embodiment, name="cam", times=TIMES):
    """The chords of each outline may be a ten-thousandth of the cam's radius from the curve."""
    (face,) = (
        each for each in embodiment.poses.assembly.attachments if each.startswith(f"{name}.")
    )
    discs, faces = outlines(embodiment, name, times), outlines(embodiment, face, times)
    slack = 4e-4 * embodiment.poses.assembly.gearing.wheels[name].radius
    assert shapely.distance(discs, faces).max() < slack
    assert not shapely.intersects(discs, shapely.buffer(faces, -slack)).any()


@pytest.mark.parametrize(("motion", "face"), FOLLOWERS)
@pytest.mark.parametrize("clockwise", [False, True])
def test_a_follower_touches_its_cam_all_round(motion, face, clockwise):
    listed = segments("cycloidal", "harmonic", lift=14)
    keys = {"face_angle": 12} if face == "flat" and clockwise else {}
    embodiment = embodiment_of(
        cam(motion, face, 9, segments=listed, clockwise=clockwise, phase=25, **keys)
    )
    assert_sound(embodiment)
    assert_touches(embodiment)
    assert [*embodiment.warnings, *collision_warnings(embodiment)] == []
    # Out of step by a degree, they would not.
    (face,) = embodiment.poses.assembly.attachments
    late = outlines(embodiment, face, TIMES + 1 / 360)
    assert shapely.distance(outlines(embodiment, "cam", TIMES), late).max() > 0.1


def random_cam(rng):
    """From all over the range of the keys. Some cannot exist."""
    motion, face = FOLLOWERS[rng.integers(4)]
    listed = []
    for _ in range(rng.integers(1, 4)):
        lift = rng.uniform(0.2, 30 if face == "roller" else 8)
        for word in rng.permutation(["rise", "return"]).tolist():
            listed.append({word: lift, "law": str(rng.choice(list(LAWS)))})
        listed += [{"dwell": rng.uniform(1, 80)}] * int(rng.integers(2))
    keys = {"segments": listed, "phase": rng.uniform(-400, 400), "base_radius": rng.uniform(10, 70)}
    keys |= {"clockwise": rng.random() < 0.5, "axis": [0, 0, float(rng.choice([1, -1]))]}
    keys |= {"face_angle": rng.uniform(-30, 30)} if face == "flat" else {}
    keys |= {"roller_radius": rng.uniform(1, 25)} if face == "roller" else {}
    return cam(motion, face, rng.uniform(-25, 25), **keys)


@pytest.mark.parametrize("seed", range(4))
def test_any_cam_is_refused_or_touches(seed):
    rng, built = np.random.default_rng(seed), 0
    while built < 2:
        try:
            embodiment = embodiment_of(random_cam(rng))
        except molen.MechanismError as error:
            assert str(error).startswith("cams.cam")
            continue
        assert_sound(embodiment)
        assert_touches(embodiment)
        form = embodiment.poses.assembly.gearing.wheels["cam"].form
        fine, cut = form.edge(1e-4).points, shapely.LinearRing(form.edge(0.002).points)
        assert shapely.distance(shapely.points(fine), cut).max() < 0.002
        built += 1


@pytest.mark.parametrize("slots", [3, 4, 5, 8, 20])
@pytest.mark.parametrize("clearance", [None, 0])
def test_the_pin_runs_in_its_slot_and_the_disc_locks_the_wheel(slots, clearance):
    mechanism = geneva(slots, -60, 33, toward=110, clearance=clearance)
    embodiment = embodiment_of(mechanism)
    assert_sound(embodiment)
    assert [*embodiment.warnings, *collision_warnings(embodiment)] == []
    wheel, lock, pin = (outlines(embodiment, n, TIMES) for n in ("wheel", "crank", "crank.roller"))
    form = embodiment.poses.assembly.gearing.wheels["wheel"].form
    slack = 2e-4 * form.radius
    for part in (lock, pin):
        assert not shapely.intersects(wheel, shapely.buffer(part, -slack)).any()
    engaged = np.abs((33 - 360 * TIMES + 180) % 360 - 180) < 90 - 180 / slots
    assert shapely.distance(wheel, pin)[engaged].max() < form.clearance + slack
    assert shapely.distance(wheel, lock)[~engaged].max() < form.clearance + slack
    # At no time can the wheel turn either way by a twentieth of its step.
    center = tuple(embodiment.poses.assembly.gearing.wheels["wheel"].center[:2])
    for index in range(0, len(TIMES), 3):
        for side in (1, -1):
            turned = affinity.rotate(wheel[index], side * 18 / slots, center)
            assert turned.intersects(lock[index]) or turned.intersects(pin[index])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cam", "geneva", "automaton"])
def test_no_solid_of_an_example_enters_another(name):
    mechanism = molen.load(name)
    embodiment = embodiment_of(mechanism)
    assert mechanism.check()["warnings"] == []
    for each in embodiment.poses.assembly.design.cams:
        assert_touches(embodiment, each, TIMES * embodiment.poses.period)
    posts = {"sky"} if name == "automaton" else set()  # which stand in the scenery
    assert {pair for pair in overlaps(embodiment, 24) if posts.isdisjoint(pair)} == set()
    assert loose_pieces(embodiment, 0.5) == []


@pytest.mark.slow
def test_parts_across_the_stack_are_held_too():
    """A four-bar sets the stack's plane, and these turn about X."""
    mechanism = molen.load("fourbar").joint("tip", [-60, 0, 150], axis=[1, 0, 0])
    mechanism.link("follower", ["tip"], slides={"along": [0, 0, 1]})
    mechanism.cam("cam", at=[-75, 0, 110], axis=[1, 0, 0], follower="tip", segments=segments())
    mechanism.geneva("pin", kind="crank", on="cam", offset=-30)
    mechanism.geneva("wheel", slots=4, crank="pin", toward=180).driver("cam", rpm=60)
    embodiment = embodiment_of(mechanism)
    assert {"cam.roller.mount", "pin.roller.mount"} <= {piece.name for piece in embodiment.pieces}
    assert not {"cam.roller", "pin.roller"} & set(loose_pieces(embodiment, 0.5))


def cut_alone(mechanism, part, folder):
    (polygon,) = parts_on(read_sheet(molen.cut(mechanism, folder / "x.dxf", part=part)[0])[0])
    return polygon


def test_a_cut_eccentric_is_its_circle(tmp_path):
    listed = [{"rise": 20}, {"return": 20}]
    mechanism = cam(face="flat", law="harmonic", segments=listed, base_radius=30)
    disc = cut_alone(mechanism, "cam", tmp_path)
    middle = shapely.Polygon(disc.exterior).centroid
    assert middle.distance(disc.interiors[0].centroid) == pytest.approx(10, abs=0.002)
    assert middle.distance(disc.exterior) > 40 - 0.002
    assert middle.hausdorff_distance(disc.exterior) < 40 + 0.002
    assert len(cut_alone(mechanism, "cam.shoe", tmp_path).interiors) == 2


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["svg", "stl"])
@pytest.mark.parametrize(
    ("name", "level"),
    [("geneva", ["crank", "wheel", "crank.roller"]), ("automaton", ["wake", "wake.shoe"])],
)
def test_a_kit_has_what_touches_in_one_layer(name, level, suffix, tmp_path):
    rows = molen.cut(molen.load(name), tmp_path / f"x.{suffix}")[-1].read_text().splitlines()
    layers = {row.split(",")[1]: row.split(",")[4] for row in rows}
    assert len({layers[part] for part in level}) == 1
    assert layers[level[0]]
