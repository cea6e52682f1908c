import numpy as np
import pytest

import molen_addon as molen
from molen_addon.api.solving import poses_of
from molen_addon.editing.dragging import move_joint, move_sketched, move_target
from molen_addon.editing.motion_defaults import SECTIONS, base_of, driver_table, target_table
from molen_addon.solver.results.probes import Tracer
from tests.support.motions import arm


def pose(document, time):
    result = molen.Mechanism(**document).simulate(time, 1 / time)
    axes = [axis for axis in "xyz" if f"{next(iter(document['joints']))}.{axis}" in result]
    return {n: np.array([result[f"{n}.{a}"][-1] for a in axes]) for n in document["joints"]}


def dragged(mechanism, time, name, shift):
    document = mechanism.to_dict()
    move_joint(document, poses_of(mechanism, time), time, name, np.array(shift, float))
    return document


@pytest.mark.parametrize(
    ("example", "name", "shift"),
    [
        ("fourbar", "B", [3, -2]),  # on the driven link
        ("fourbar", "C", [-4, 5]),
        ("fourbar", "P", [30, -90]),  # to the other side of its link
        ("geared_fourbar", "B", [3, -2]),  # on a link that is driven through gears
        ("jansen", "knee", [0.5, 1]),
        ("waving_arm", "elbow", [20, 10]),  # between links that are as drawn
        ("slider_crank", "wrist", [6, 4]),  # with its slot
        ("excavator", "elbow", [0.1, 0.05]),  # between links of four joints
    ],
)
def test_a_moving_joint_goes_where_it_is_put_and_the_rest_of_the_pose_stays(example, name, shift):
    mechanism, time = molen.load(example), 0.7
    before = pose(mechanism.to_dict(), time)
    after = pose(dragged(mechanism, time, name, [*shift, 0]), time)
    size = np.ptp(list(before.values()), axis=0).max()
    for joint, at in before.items():
        np.testing.assert_allclose(
            after[joint], at + np.multiply(shift, joint == name), atol=3e-5 * size
        )


def test_the_same_holds_in_space():
    mechanism = arm({"shoulder": {"rpm": 20}, "elbow": {"rpm": 7}})
    mechanism.set("joints.elbow.axis", [0, 1, 0])
    before = pose(mechanism.to_dict(), 1.1)
    after = pose(dragged(mechanism, 1.1, "elbow", [5, -8, 12]), 1.1)
    np.testing.assert_allclose(after["elbow"], before["elbow"] + [5, -8, 12], atol=2e-3)
    np.testing.assert_allclose(after["tip"], before["tip"], atol=2e-3)


@pytest.mark.parametrize("declared", [True, False])
def test_a_ground_joint_takes_its_links_along_as_they_are(declared):
    mechanism = molen.load("fourbar")
    if not declared:
        for path in ("crank.length", "rocker.length", "coupler.lengths"):
            mechanism.set(f"links.{path}", None)
    document = dragged(mechanism, 0.7, "A", [4, 9, 0])
    before, after = pose(mechanism.to_dict(), 0.7), pose(document, 0.7)
    assert document["links"] == mechanism.to_dict()["links"]
    np.testing.assert_allclose(after["B"], before["B"] + [4, 9], atol=2e-3)
    for a, b in ("BC", "CD", "CP", "BP"):
        length = np.linalg.norm(before[a] - before[b])
        assert np.linalg.norm(after[a] - after[b]) == pytest.approx(length, abs=2e-3)


def test_what_is_drawn_on_a_link_stays_on_it():
    mechanism = molen.load("fourbar").set("links.rocker.mass", 1)
    mechanism.set("joints.C.at", [92, 60]).set("links.rocker.center_of_mass", [96, 30])
    document = dragged(mechanism, 0.7, "D", [-10, 5, 0])
    pivot, end = (np.array(document["joints"][name]["at"]) for name in "DC")
    share = np.hypot(4, 30) / 70  # it was drawn on the line from D to C
    expected = pivot + share * (end - pivot)
    np.testing.assert_allclose(document["links"]["rocker"]["center_of_mass"], expected, atol=2e-3)


def test_a_place_that_cannot_be_reached_changes_nothing():
    mechanism = molen.load("fourbar")
    document = mechanism.to_dict()
    with pytest.raises(molen.MechanismError, match="will not assemble"):
        move_joint(document, poses_of(mechanism), 0, "D", np.array([500.0, 0, 0]))
    assert document == mechanism.to_dict()


def test_a_sketched_joint_takes_its_lengths_along():
    document = {
        "joints": {"A": {"at": [0, 0]}, "B": {"at": [1, 1]}},
        "links": {"bar": {"joints": ["A", "B"], "length": 9}},
    }
    move_sketched(document, "B", np.array([2.0, 3, 0]), 10)
    assert document["joints"]["B"]["at"] == [3, 4] and document["links"]["bar"]["length"] == 5


@pytest.mark.parametrize("motion", SECTIONS["targets"].classes)
def test_each_target_starts_within_reach_and_moves_as_a_whole(motion):
    document = arm({}).set("joints.tip.at", [100, 80]).to_dict()
    table = target_table(motion, np.array([100.0, 80, 0]), base_of(document), 128)
    document["targets"] = {"tip": table}
    before = molen.Mechanism(**document).simulate(2, 5)
    assert before["tip.ik_converged"].all()
    move_target(document, "tip", np.array([-7.0, 3, 0]), 128)
    after = molen.Mechanism(**document).simulate(2, 5)
    np.testing.assert_allclose(after["tip.target_x"], before["tip.target_x"] - 7)
    np.testing.assert_allclose(after["tip.target_y"], before["tip.target_y"] + 3)


@pytest.mark.parametrize("motion", SECTIONS["drivers"].classes)
def test_each_driver_starts_from_the_assembled_pose_and_moves(motion):
    mechanism = arm({"shoulder": {"rpm": 0}, "elbow": driver_table(motion, 0.0, False, 180)})
    angles = mechanism.simulate(1, 10)["elbow.angle"]
    assert angles[0] == pytest.approx(0, abs=1e-9) and np.ptp(angles) > 10


def test_another_motion_keeps_the_keys_that_it_shares_and_stays_within_limits():
    earlier = {"motion": "steps", "step": 5, "period": 7, "start": 3}
    table = driver_table("sine", 0.0, False, 100, (-12, 40), earlier)
    assert table == {"motion": "sine", "amplitude": 10, "period": 7, "start": 3}
    assert "start" not in driver_table("keys", 0.0, False, 100, None, earlier)


def test_the_tracer_says_how_inverse_kinematics_fares():
    near, far = (
        Tracer(poses_of(arm({}).target("tip", at=at))).at(0.5) for at in ([60, 90], [0, 200])
    )
    np.testing.assert_allclose(near.joints["tip"], [60, 90, 0], atol=1e-9)
    assert near.steering["tip"].converged and near.steering["tip"].iterations > 1
    assert not far.steering["tip"].converged
    assert far.steering["tip"].error == pytest.approx(20)
