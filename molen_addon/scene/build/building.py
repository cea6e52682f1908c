"""Building an `Embodiment` as Blender objects under one root, with its motion baked.

`build` is the entry point; `show` puts up a quick still pose while a bake is pending. `solids_of`,
`pose_of` and `bake_data_of` touch no Blender data, so that a worker process can run them. They do
whatever can fail, and `show` and `build` then only write.

Of the pieces of each moving rigid body, one is the leader. It gets the keyframes, and the others
are its children.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ...api.mechanism import Mechanism
from ...api.solving import embodiment_of
from ...embodiment.build import Embodiment
from ...geometry.piece import Piece, Solid
from ...model.keys import GROUND
from ...model.names import is_derived
from ...solver.autodiff.backends import choose_backend, fallback_notice
from ..animation import tilting
from ..animation.channels import ChannelKeys
from ..animation.fcurves import has_baked
from ..data import storage
from ..data.settings import Settings, settings_of
from ..data.timing import LAST_FRAME, Timing
from . import attaching, baking, occupancy, upgrading
from .belts import add_marks
from .materials import Finish, finishes_of
from .meshes import MeshArrays, bare_surface, mesh_of, stamp_of, surface_of
from .objects import Workshop
from .solid_cache import Stamped, solid_of
from .traces import Wire, add_wire, wire_of

Progress = Callable[[float], None]  # gets the fraction that is done, and may raise to stop
Solids = Mapping[str, Stamped]

_UNNAMED = "Molen.root"


@dataclass(frozen=True, eq=False)
class PosedPieces:
    """The pieces at one moment: all that `show` needs, without the solver's data."""

    pieces: tuple[Piece, ...]
    now: Mapping[str, Piece]  # each leader, moved to where it is then
    solids: Solids
    finishes: Mapping[str, Finish]
    metres: float


@dataclass(frozen=True, eq=False)
class BakeData:
    """The meshes, keyframes and traced paths that `build` writes, as arrays by piece name."""

    surfaces: Mapping[str, tuple[str, MeshArrays]]  # each with its stamp
    motions: Mapping[str, baking.BakedMotion]  # of each leader
    travels: Mapping[str, ChannelKeys]  # of each belt
    wires: tuple[Wire, ...]
    timing: Timing


def fps_of(scene: bpy.types.Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def frames_in(duration: float, fps: float) -> int:
    """Return how many frames show a run. Its final pose is left out, so that a period loops."""
    return max(1, math.ceil(duration * fps - 1e-3))


def solve_for_build(
    mechanism: Mechanism,
    duration: float | None = None,
    backend: str | None = None,
    source: str = "",
) -> tuple[Embodiment, storage.Record]:
    """Solve a mechanism, and return what `build` takes. This touches no Blender data."""
    # Naming the back end keeps the notice out of `warnings`, whose filters all threads share.
    embodiment = embodiment_of(mechanism, duration, choose_backend(backend).name)
    notices = filter(None, [None if backend else fallback_notice()])
    solved = embodiment.poses.warnings()
    said = dict.fromkeys((*notices, *solved, *embodiment.warnings))
    return embodiment, storage.Record(mechanism.to_dict(), source, tuple(said))


def _in_order(pieces: Iterable[Piece]) -> tuple[list[Piece], dict[str, Piece]]:
    """Return the pieces with parents before children, and the leader of each moving body.

    The leader is the piece that is named after the body, or else its first piece.
    """
    ordered = sorted(pieces, key=lambda piece: piece.name != piece.body)
    leaders: dict[str, Piece] = {}
    for piece in ordered:
        if piece.body != GROUND:
            leaders.setdefault(piece.body, piece)
    return ordered, leaders


def solids_of(
    embodiment: Embodiment, settings: Settings, progress: Progress = lambda _: None
) -> Solids:
    """Return each piece's solid by name, from the cache where it is unchanged."""
    solids = {}
    for index, piece in enumerate(embodiment.pieces):
        progress(index / len(embodiment.pieces))
        solids[piece.name] = solid_of(piece, settings.detail)
    return solids


def _no_solid() -> Solid:
    raise NotImplementedError("a pose has its solids apart from its pieces")


def pose_of(embodiment: Embodiment, solids: Solids, time: float) -> PosedPieces:
    """Return the pieces as they stand at `time`, in seconds, for `show`."""
    poses, now = embodiment.poses, {}
    time = time % poses.period if poses.period else time
    # Outlines, members and the recipes of solids would take most of the time of sending it.
    pieces = tuple(
        Piece(p.name, p.body, p.role, p.origin, p.rotation, (), _no_solid, p.band)
        for p in embodiment.pieces
    )
    for body, piece in _in_order(pieces)[1].items():
        matrix = poses.matrices(body, np.array([time]))[0]
        turn, shift = matrix[:3, :3], matrix[:3, 3]
        now[piece.name] = replace(
            piece, origin=turn @ piece.origin + shift, rotation=turn @ piece.rotation
        )
    return PosedPieces(
        pieces, now, solids, finishes_of(embodiment.pieces), poses.assembly.design.metres
    )


def bake_data_of(
    embodiment: Embodiment, settings: Settings, solids: Solids, progress: Progress = lambda _: None
) -> BakeData:
    """Compute the keyframes, finished meshes and traced paths that `build` writes."""
    poses, timing = embodiment.poses, settings.timing
    # The frame range may be about to follow the run.
    run = 2 ** math.ceil(math.log2(min(frames_in(poses.duration, timing.fps), LAST_FRAME)))
    timing = replace(timing, frames=max(timing.frames, run))
    leaders, motions = _in_order(embodiment.pieces)[1], {}
    for index, piece in enumerate(leaders.values()):
        progress(0.5 * index / len(leaders))
        motions[piece.name] = baking.motion_of(piece, poses, timing)
    travels = {p.name: baking.travel_of(p, poses, timing) for p in embodiment.pieces if p.band}
    metres, surfaces = poses.assembly.design.metres, {}
    for index, piece in enumerate(embodiment.pieces):
        progress(0.5 + 0.5 * index / len(embodiment.pieces))
        solid = solids[piece.name]
        surface = surface_of(piece, solid, metres, settings.bevel)
        surfaces[piece.name] = stamp_of(solid, metres, settings.bevel), surface
    wires = filter(None, (wire_of(trace, poses) for trace in embodiment.traces))
    return BakeData(surfaces, motions, travels, tuple(wires), timing)


def _place(
    shop: Workshop,
    piece: Piece,
    leader: Piece | None,
    mesh: bpy.types.Mesh,
    finish: Finish,
    metres: float,
) -> bpy.types.Object:
    """Make or update a piece's object, parent it to its leader, and pose it."""
    rides_on = None if leader is piece else leader
    item = shop.place(piece.name, mesh, finish, shop.made[rides_on.name] if rides_on else None)
    baking.pose(item, piece, rides_on, metres)
    return item


def _mesh(name: str, surface: MeshArrays, stamp: str) -> bpy.types.Mesh:
    mesh = mesh_of(name, surface)
    mesh[storage.STAMP] = stamp
    return mesh


def show(pose: PosedPieces, root: bpy.types.Object) -> None:
    """Put the objects in a still pose, until `build` adds motion, chamfers, belts and traces."""
    upgrading.upgrade(root)
    (pieces, leaders), shop, metres = _in_order(pose.pieces), Workshop(root), pose.metres
    for piece in pieces:
        leader, name = leaders.get(piece.body), piece.name
        if piece is leader or not piece.band:
            stamp = stamp_of(pose.solids[name], metres)
            if (mesh := shop.holding(name, stamp)) is None:
                mesh = _mesh(name, bare_surface(pose.solids[name].solid, metres), stamp)
            moved = pose.now.get(name, piece)
            _place(
                shop, moved, moved if piece is leader else leader, mesh, pose.finishes[name], metres
            )
    for item in shop.made.values():
        tilting.renew(item)
    attaching.restore(root, shop.fresh)


def build(
    embodiment: Embodiment,
    record: storage.Record,
    scene: bpy.types.Scene,
    root: bpy.types.Object | None = None,
    bake_data: BakeData | None = None,
) -> bpy.types.Object:
    """Build the mechanism at the scene's frame rate, in place of the one under `root` if given.

    Returns the root, whose record holds the warnings. Meshes and keys are computed before anything
    is written, so a failure to compute them leaves the scene as it was.
    """
    poses = embodiment.poses
    design, finishes = poses.assembly.design, finishes_of(embodiment.pieces)
    if bake_data is None:
        settings = settings_of(scene, record.options)
        bake_data = bake_data_of(embodiment, settings, solids_of(embodiment, settings))
    was_up = storage.record_of(root).up if root else "z"

    root = root or new_root(scene, design.name)
    is_new = root.name.startswith(_UNNAMED)
    if design.up != was_up:
        root.rotation_euler.x = math.pi / 2 if design.up == "y" else 0
    root.empty_display_size = 0.1 * (poses.assembly.size or 100) * design.metres

    upgrading.upgrade(root)
    (pieces, leaders), shop = _in_order(embodiment.pieces), Workshop(root)
    for piece in pieces:
        leader, name = leaders.get(piece.body), piece.name
        stamp, surface = bake_data.surfaces[name]
        mesh = shop.holding(name, stamp) or _mesh(name, surface, stamp)
        shop.confirm(name, stamp, surface.positions)
        item = _place(shop, piece, leader, mesh, finishes[name], design.metres)
        if piece is leader:
            baking.bake(item, piece, bake_data.motions[name])
        if name in bake_data.travels:
            add_marks(shop, piece, bake_data.travels[name], design.metres)
    attaching.restore(root, shop.fresh)
    for name, motion in bake_data.motions.items():
        baking.blur(shop.made[name], motion)
    for wire in bake_data.wires:
        add_wire(shop, wire)
    for item in shop.made.values():
        tilting.renew(item)
    shop.finish()
    if is_new:
        root.name = design.name or "Mechanism"  # last, so that a part of that name keeps it

    renamed = (
        f"{name!r} is too long a name for Blender; its object is {item.name!r}"
        for name, item in shop.made.items()
        if is_new and not is_derived(name) and not item.name.startswith(name)
    )
    built = replace(
        record,
        warnings=(*map(bake_data.timing.in_frames, record.warnings), *renamed),
        duration=poses.duration,
        fps=bake_data.timing.fps,
        timing=bake_data.timing.as_data(),
        up=design.up,
        animated=tuple(name for name, item in shop.made.items() if has_baked(item)),
        outdated=tuple(sorted(shop.outdated)),
    )
    storage.store(root, built)
    return root


def new_root(scene: bpy.types.Scene, title: str) -> bpy.types.Object:
    """Make a root object in a new collection. It gets its final name at its first build."""
    collection = bpy.data.collections.new(title or "Mechanism")
    scene.collection.children.link(collection)
    root = bpy.data.objects.new(_UNNAMED, None)
    root.empty_display_type = "ARROWS"
    root[storage.RECORD] = ""
    collection.objects.link(root)
    return root


def last_frame(record: storage.Record) -> int:
    """Return the frame on which a built mechanism's run ends."""
    start = int(record.timing.get("start", 1))
    return min(max(start - 1 + frames_in(record.duration, record.fps), 1), LAST_FRAME)


def range_follows(scene: bpy.types.Scene) -> bool:
    """Whether Molen may set the frame range: the user has neither set it nor animated anything."""
    return not (occupancy.has_own_range(scene) or occupancy.has_own_animation(scene))


def fit_range(scene: bpy.types.Scene, root: bpy.types.Object) -> None:
    """End the frame range with the mechanism's run, until the user takes the range over."""
    scene.frame_end = scene[occupancy.OWN_END] = last_frame(storage.record_of(root))


def set_range(scene: bpy.types.Scene, first: int, last: int) -> None:
    """Set the frame range at the user's request. Edits then leave it alone."""
    scene.frame_start, scene.frame_end, scene[occupancy.OWN_END] = first, last, -1
