"""Making the frame range loop without a seam."""

import time
from fractions import Fraction
from typing import Any
from weakref import WeakKeyDictionary

import bpy

from ..analysis.seamless_loop import LoopFit, nearest_fit, shortest_fit
from ..editing.drafts import draft_of
from ..editing.retiming import speed_up
from ..model.errors import InputError
from ..scene import live
from ..scene.build import building
from ..scene.data import preferences
from ..scene.data.settings import settings_of
from ..scene.data.timing import LAST_FRAME
from ..scene.live import following, looping
from ..scene.workers.jobs import Job
from ..solver.autodiff.backends import choose_backend
from .base import Edit
from .built import built_state

_CALM = 0.3  # seconds without a change before the panel's figure is worked out
# For each state: how its objects looked, and its loop or why it has none.
_known: WeakKeyDictionary[live.Solved, tuple[object, Fraction | str]] = WeakKeyDictionary()
_asked: list[tuple[object, float]] = []


def known_loop(root: bpy.types.Object, solved: live.Solved) -> Fraction | str | None:
    """Return the seamless loop's length in seconds, or a text that says why there is none.

    Return None while it is not known yet. A worker finds it once edits have paused.
    """
    looks = looping.looks_of(root)
    if solved in _known and _known[solved][0] == looks:
        return _known[solved][1]
    if not _asked or _asked[0][0] != (id(solved), looks):
        _asked[:] = [((id(solved), looks), time.monotonic())]
    if not bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.register(_catch_up, first_interval=_CALM)
    return None


def _catch_up() -> float | None:
    """Timer: start the search for the loop, once edits have paused and the solve is done."""
    root = live.selected(bpy.context)[0]
    if root is None or (solved := live.solved(root)) is None:
        return None
    if live.status_of(root).busy or time.monotonic() - _asked[0][1] < _CALM:
        return _CALM / 2
    looks, document = looping.looks_of(root), solved.document
    if solved in _known and _known[solved][0] == looks:
        return None
    seen, backend = looping.seen_of(root, solved.embodiment), choose_backend(preferences.backend())

    def find(job: Job) -> Fraction:
        return looping.period_of(draft_of(document, backend).embodiment(), seen)

    def done(root: bpy.types.Object, seconds: Fraction, error: str) -> None:
        _known[solved] = looks, error or seconds

    live.run(root, "Finding the loop", find, done)
    return None


def frames_of(scene: bpy.types.Scene) -> int:
    return scene.frame_end + 1 - scene.frame_start


class _Loop(Edit):
    """Base class of operators that fit the frame range or the speed to a seamless loop."""

    def fit(self, context: Any, root: bpy.types.Object, seconds: Fraction) -> tuple[int, LoopFit]:
        """Return the first frame, and the number of frames and the speed that make the loop."""
        raise NotImplementedError

    def change(self, context: Any, root: bpy.types.Object) -> None:
        solved, scene = built_state(root), context.scene
        seconds = looping.period_of(solved.embodiment, looping.seen_of(root, solved.embodiment))
        _known[solved] = looping.looks_of(root), seconds
        first, fit = self.fit(context, root, seconds)
        if first + fit.frames - 1 > LAST_FRAME:
            raise InputError(
                f"its loop takes {fit.frames} frames, and Blender holds {LAST_FRAME}; "
                "fit the speed to a shorter range instead"
            )
        document = live.document_of(root)
        if fit.speed != 1:
            if following.links_of(root):
                raise InputError("it follows your own keyframes; scale those to change its speed")
            speed_up(document, fit.speed)
        building.set_range(scene, first, first + fit.frames - 1)
        # The first frame's motion blur reaches back before it.
        waits = settings_of(scene, live.options_of(root)).timing.waits
        live.set_options(root, loop_frames=fit.frames, **({"wait": False} if waits else {}))
        live.edit(root, lambda declared: declared.update(document))
        speed = "" if fit.speed == 1 else f", at {float(fit.speed):.2%} of the former speed"
        self.report({"INFO"}, f"Frames {first} to {scene.frame_end} loop{speed}")


class MOLEN_OT_loop(_Loop):
    """Set the frame range to the shortest that repeats without a seam"""

    bl_idname = "molen.loop"
    bl_label = "Make Loop"

    def fit(self, context: Any, root: bpy.types.Object, seconds: Fraction) -> tuple[int, LoopFit]:
        start = settings_of(context.scene, live.options_of(root)).timing.start
        return start if start >= 0 else 1, shortest_fit(seconds, looping.exact_fps(context.scene))


class MOLEN_OT_fit_speed(_Loop):
    """Keep the frame range, and change the drivers to the nearest speed at which it loops"""

    bl_idname = "molen.fit_speed"
    bl_label = "Fit Speed to Range"

    def fit(self, context: Any, root: bpy.types.Object, seconds: Fraction) -> tuple[int, LoopFit]:
        scene = context.scene
        return scene.frame_start, nearest_fit(seconds, looping.exact_fps(scene), frames_of(scene))


def unregister() -> None:
    if bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.unregister(_catch_up)
    _known.clear()


CLASSES = (MOLEN_OT_loop, MOLEN_OT_fit_speed)
