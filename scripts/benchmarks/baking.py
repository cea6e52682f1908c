"""Animating 200 parts over 2,000 frames: Molen's bake, beside `keyframe_insert` on every frame.

The parts are the links of 33 Jansen legs on one crank, and a pinion. Both sides begin with a solved
mechanism and an object for each part. Molen's time includes compiling and sampling each part's
motion and choosing its keys; the other side is handed its poses ready made.
"""

from __future__ import annotations

import cmath
import gc
import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import molen_addon as molen
from molen_addon.api.solving import poses_of
from molen_addon.geometry.piece import Piece
from molen_addon.geometry.solids import extrude
from molen_addon.solver.trajectory.poses import PoseSampler

from .timing import Study

LEGS, FRAMES, FPS, GOAL = 33, 2000, 24, 100


def legs() -> molen.Mechanism:
    """Round one crank pin, so that no two move alike. The crank turns once in 192 frames."""
    leg = molen.load("jansen").to_dict()
    walker = molen.Mechanism().joint("axle", [0, 0], ground=True)
    pins = []
    for index in range(LEGS):
        turn = cmath.rect(1 + index / 100, 0.17 * index)
        names = {joint: f"{joint}{index}" for joint in leg["joints"]}
        pins.append(names["pin"])
        for name, joint in leg["joints"].items():
            at = complex(*joint["at"][:2]) * turn
            if name != "axle":
                walker.joint(names[name], [at.real, at.imag], ground=joint.get("ground", False))
        for name, link in leg["links"].items():
            sizes = {
                k: np.multiply(v, abs(turn)).tolist() for k, v in link.items() if k != "joints"
            }
            if name != "crank":
                walker.link(f"{name}{index}", [names[each] for each in link["joints"]], **sizes)
    walker.link("crank", ["axle", *pins]).gear("wheel", teeth=60, joint="axle", on="crank")
    return walker.gear("pinion", teeth=20, meshes="wheel").driver("pinion", rpm=22.5)


def parts_of(poses: PoseSampler) -> list[Piece]:
    """Without their solids, which neither side needs."""
    assembly = poses.assembly
    origins = {
        name: assembly.pivots[link.joints[0]].at for name, link in assembly.design.links.items()
    }
    origins["pinion"] = assembly.gearing.wheels["pinion"].center
    return [
        Piece(name, name, "link", at, np.eye(3), (), lambda: extrude(()))
        for name, at in origins.items()
    ]


def wanted_of(poses: PoseSampler, part: Piece) -> Any:
    """(frames, 4): x, y and z in metres, and the angle."""
    matrices = poses.matrices(part.body, np.arange(FRAMES) / FPS)
    places = (matrices @ np.append(part.origin, 1))[:, :3] * poses.assembly.design.metres
    return np.column_stack([places, np.unwrap(np.arctan2(matrices[:, 1, 0], matrices[:, 0, 0]))])


def _timed(work: Callable[[Sequence[Any]], None], wanted: Any) -> float:
    """The CPU time of animating fresh objects, which must then have the poses on every frame."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    items = [bpy.data.objects.new("part", None) for _ in wanted]
    for item in items:
        scene.collection.objects.link(item)
    gc.collect()
    began = time.process_time()
    work(items)
    spent = time.process_time() - began
    found = np.empty((len(items), 4, 4), dtype=np.float32)
    for frame in range(FRAMES):
        scene.frame_set(1 + frame)
        scene.collection.objects.foreach_get("matrix_world", found.ravel())  # by columns
        turned = (found[:, 0, 0] + 1j * found[:, 0, 1]) * np.exp(-1j * wanted[:, frame, 3])
        assert np.abs(np.angle(turned)).max() < math.radians(0.005)
        assert np.abs(found[:, 3, :3] - wanted[:, frame, :3]).max() < 5e-6  # metres
    return spent


def study() -> bool:
    from molen_addon.scene.build import baking
    from molen_addon.scene.data.timing import Timing

    def baked() -> float:
        poses = poses_of(legs(), FRAMES / FPS)  # afresh, so that nothing is compiled already

        def bake(items: Sequence[Any]) -> None:
            for item, part in zip(items, parts, strict=True):
                motion = baking.motion_of(part, poses, Timing(FPS, frames=FRAMES))
                baking.pose(item, part, None, poses.assembly.design.metres)
                baking.bake(item, part, motion)
                baking.blur(item, motion)

        return _timed(bake, wanted)

    def insert(items: Sequence[Any]) -> None:
        for item, rows in zip(items, wanted.tolist(), strict=True):
            for frame, (*place, angle) in enumerate(rows, 1):
                item.location, item.rotation_euler.z = place, angle
                item.keyframe_insert("location", frame=frame)
                item.keyframe_insert("rotation_euler", frame=frame)

    solved = poses_of(legs(), FRAMES / FPS)
    parts = parts_of(solved)
    wanted = np.array([wanted_of(solved, part) for part in parts])
    assert wanted.shape == (200, FRAMES, 4)
    # The other side takes minutes, so it runs once, between Molen's runs.
    first, other, last = baked(), _timed(insert, wanted), min(baked(), baked())
    ours = min(first, last)
    holds = other / ours >= GOAL
    print("| Molen, CPU s | `keyframe_insert`, CPU s | Ratio | Goal |\n| --- | --- | --- | --- |")
    print(
        f"| {ours:.2f} | {other:.1f} | {other / ours:.0f} | {GOAL}{'' if holds else ', missed'} |"
    )
    return holds


JOBS = [Study("Baking 200 parts over 2,000 frames", study)]
