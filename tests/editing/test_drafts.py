from dataclasses import replace

import numpy as np
import pytest

import molen_addon as molen
from molen_addon.editing.drafts import draft_of
from molen_addon.scene.build.solid_cache import digest_of, solid_of
from molen_addon.solver.autodiff.backends import choose_backend

FOURBAR = molen.load("fourbar").to_dict()
TIMES = np.array([0.0, 0.3])


def draft(document):
    return draft_of(document, choose_backend())


def moves(found, body):
    first, later = found.poses.matrices(body, TIMES)
    return not np.allclose(first, later)


@pytest.mark.parametrize("example", molen.examples())
def test_without_drivers_every_example_rests_as_assembled(example):
    found = draft(molen.load(example).to_dict() | {"drivers": {}, "targets": {}})
    assert (found.is_resting, found.error) == (True, "")
    assert "lacks" in found.wanting
    for body in found.poses.trajectory.model.tree.frames:
        np.testing.assert_allclose(found.poses.matrices(body, TIMES), [np.eye(4)] * 2, atol=1e-9)


def test_a_loose_joint_does_not_stop_the_rest():
    found = draft(FOURBAR | {"joints": FOURBAR["joints"] | {"X": {"at": [1, 2]}}})
    assert (found.faults, moves(found, "crank")) == (("X",), True)
    assert found.embodiment().pieces[-1].origin.tolist() == [1, 2, 0]


def test_a_link_that_floats_is_shown():
    joints = {"A": {"at": [0, 0]}, "B": {"at": [9, 0]}}
    found = draft({"joints": joints, "links": {"bar": {"joints": ["A", "B"]}}})
    assert (found.faults, found.error, moves(found, "bar")) == (("bar",), "", False)


def test_one_that_is_locked_stands_still_with_an_error():
    found = draft(FOURBAR | {"links": FOURBAR["links"] | {"brace": {"joints": ["B", "D"]}}})
    assert "locked" in found.error
    assert (found.report()["mobility"], moves(found, "crank")) == (0, False)


def test_one_that_will_not_assemble_raises():
    with pytest.raises(molen.MechanismError, match="will not assemble"):
        draft(molen.load("fourbar").set("links.rocker.length", 900).to_dict())


@pytest.mark.parametrize(
    ("example", "path", "value"),
    [
        ("windmill", "gears.stone_nut.teeth", 28),
        ("worm_drive", "gears.wheel.teeth", 31),
        ("geared_fourbar", "gears.pinion.helix", 20),
        ("fourbar", "links.rocker.length", 70.001),
    ],
)
def test_a_reused_solid_is_the_one_that_would_be_made(example, path, value):
    mechanism = molen.load(example)
    before = {p.name: solid_of(p).solid for p in draft(mechanism.to_dict()).embodiment().pieces}
    kept = []
    for piece in draft(mechanism.set(path, value).to_dict()).embodiment().pieces:
        solid = solid_of(piece).solid
        np.testing.assert_allclose(solid.vertices, piece.solid().vertices, rtol=0, atol=1e-12)
        kept.append(solid is before.get(piece.name))
    assert not all(kept)
    assert example != "windmill" or sum(kept) >= 14


def test_a_digest_tells_functions_by_their_code_and_what_they_hold():
    def maker(size):
        return lambda: size

    assert digest_of(maker(np.ones(2))) == digest_of(maker(np.ones(2)))
    others = maker(np.ones(2)), maker(np.ones(3)), maker(1.0), lambda: 1, lambda: 2
    assert len({digest_of(each) for each in others}) == len(others)
    unwritable = maker(each for each in ())
    assert digest_of(unwritable) != digest_of(unwritable)


def test_wheels_on_their_own_shafts_need_no_fitting(monkeypatch):
    from molen_addon.embodiment import build

    found = draft(molen.load("windmill").to_dict())
    quick = found.embodiment()
    monkeypatch.setattr(build, "_holds_itself", lambda poses, framed: False)
    full = found.embodiment()
    assert [piece.name for piece in quick.pieces] == [piece.name for piece in full.pieces]
    assert (quick.warnings, quick.traces) == (full.warnings, full.traces)


def test_a_stamp_tells_solids_apart_but_not_their_rounding():
    piece = draft(molen.load("geared_fourbar").to_dict()).embodiment().pieces[0]
    solid = piece.solid()

    def stamp(**changes):
        return solid_of(replace(piece, solid=lambda: replace(solid, **changes))).stamp

    for changes, equal in (
        ({"vertices": solid.vertices + 1e-15}, True),
        ({"vertices": solid.vertices * (1 + 1e-6)}, False),
        ({"vertices": solid.vertices * 2}, False),
        ({"triangles": solid.triangles[:, ::-1]}, False),
    ):
        assert (stamp(**changes) == stamp()) == equal
