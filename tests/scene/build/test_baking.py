"""Saved files, played by a Blender without Molen, against the solver."""

import math

import numpy as np
import pytest

import molen_addon as molen
from molen_addon import cli
from molen_addon.api.solving import embodiment_of
from tests.support.blender import CASES, degrees_between, played

pytestmark = pytest.mark.blender

FPS = 24
FAST = {
    "gears": {"big": {"teeth": 53}, "small": {"teeth": 17, "meshes": "big", "toward": 40}},
    "drivers": {"small": {"rpm": 3000}},
}


def changed(case, **changes):
    return molen.load(CASES / f"{case}.toml").to_dict() | changes


RUNS = {  # the mechanism, and its seconds
    **{
        case: (lambda case=case: changed(case), None)
        for case in (
            *("geared_fourbar", "jansen", "slider_crank", "whitworth", "fourbar_tiny", "belts"),
            *("planetary", "bevel_pair", "differential", "hooke", "rssr", "parallelogram"),
            *("ik_orbit", "pendulum"),
        )
    },
    "upright": (lambda: changed("fourbar", up="y", units="in"), None),
    "geneva": (lambda: molen.load("geneva").to_dict(), 60),
    "automaton": (lambda: molen.load("automaton").to_dict(), None),
    "fast_gears": (lambda: FAST, 3600),
    "fast_linkage": (lambda: changed("drag_link", drivers={"crank": {"rpm": 997}}), 600),
    "long_planets": (lambda: changed("planetary"), 3600),
}


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    """For each run: its stage, some frames in no order, and the poses that Blender gave there."""
    folder, random = tmp_path_factory.mktemp("baked"), np.random.default_rng(2)
    stages, plays = {}, []
    for name, (declared, seconds) in RUNS.items():
        mechanism, path = molen.Mechanism(**declared()), folder / f"{name}.blend"
        mechanism.save(path.with_suffix(".json"))
        duration = ["--duration", str(seconds)] if seconds else []
        assert cli.main(["build", str(path.with_suffix(".json")), *duration, "-o", str(path)]) == 0
        stages[name] = embodiment_of(mechanism, seconds)
        last = 1 + int(stages[name].poses.duration * FPS)
        whole = [last, 1, *random.integers(1, last, 48)]
        between = random.integers(1, last, 50) + random.integers(1, 64, 50) / 64
        plays.append((path, random.permutation([*whole, *between]).tolist()))
    return {
        name: (embodiment, np.array(frames), poses)
        for (name, embodiment), (_, frames), poses in zip(
            stages.items(), plays, played(plays, folder), strict=True
        )
    }


@pytest.mark.parametrize("name", RUNS)
def test_every_piece_is_where_the_solver_has_it(films, name):
    embodiment, frames, poses = films[name]
    design, times = embodiment.poses.assembly.design, (frames - 1) / FPS
    upright = np.eye(4)
    if design.up == "y":
        upright[1:3, 1:3] = [[0, -1], [1, 0]]
    for piece in embodiment.pieces:
        rest = np.eye(4)
        rest[:3, :3], rest[:3, 3] = piece.rotation, piece.origin
        wanted = upright @ embodiment.poses.matrices(piece.body, times) @ rest
        turned = degrees_between(poses[piece.name], wanted)
        assert turned[frames % 1 == 0].max() < 0.005, piece.name
        assert turned.max() < 0.1, piece.name
        moved = np.linalg.norm(
            poses[piece.name][:, :3, 3] / design.metres - wanted[:, :3, 3], axis=1
        )
        # What the finer angle comes to at the mechanism's size.
        assert moved.max() < math.radians(0.005) * embodiment.poses.assembly.size, piece.name


def test_an_hour_at_3000_rpm_keeps_the_ratio(films):
    _, frames, poses = films["fast_gears"]
    on = frames % 1 == 0
    for name, rpm in (("small", 3000), ("big", -3000 * 17 / 53)):
        angles = np.degrees(np.arctan2(poses[name][:, 1, 0], poses[name][:, 0, 0]))
        error = angles - angles[frames == 1][0] - 6 * rpm * (frames - 1) / FPS
        assert np.abs((error[on] + 180) % 360 - 180).max() < 0.005
    # Module 1: the axles are (53 + 17) / 2 mm apart.
    apart = np.linalg.norm(poses["small"][:, :3, 3] - poses["big"][:, :3, 3], axis=1)
    assert apart == pytest.approx(0.035)
