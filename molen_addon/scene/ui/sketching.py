"""The state of the tool that draws a linkage in the viewport: snapping, clicks and preview."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import blf
import gpu
from bpy_extras import view3d_utils
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix, Vector

from ...editing.strokes import Click, grid_step

SNAP = 14  # pixels
_LINK, _NEXT = (1.0, 0.63, 0.16, 1.0), (1.0, 1.0, 1.0, 0.8)
_JOINT, _GROUND, _RIM = (1.0, 1.0, 1.0, 1.0), (0.45, 0.8, 1.0, 1.0), (0.0, 0.0, 0.0, 0.6)


@dataclass
class Board:
    """The clicks of a linkage that is being drawn. It holds and changes no Blender data."""

    to_world: Matrix
    units: str
    # The joints that exist, each with the places to snap at: its own, and that of its pin.
    joints: Mapping[Click, Sequence[Vector]]
    anchored: bool  # the mechanism has something on the ground to hang from
    clicks: list[Click] = field(default_factory=list)
    lifted: bool = True  # the next click starts a new stroke
    hover: Click | None = None  # what a click would add now

    def pixel(self, region: Any, at: Sequence[float]) -> Vector | None:
        return view3d_utils.location_3d_to_region_2d(
            region, region.data, self.to_world @ Vector(at)
        )

    def aim(self, region: Any, pointer: Vector, ground: bool, scale: float) -> None:
        """Set `hover` to what a click would add: a nearby joint, or else a point on the grid."""
        spots = [(click, at) for click, places in self.joints.items() for at in places]
        spots += [(click, Vector(click.at)) for click in reversed(self.clicks) if not click.joint]
        pixels = ((click, self.pixel(region, at[:])) for click, at in spots)
        gaps = [((pixel - pointer).length, click) for click, pixel in pixels if pixel is not None]
        gap, near = min(gaps, key=lambda each: each[0], default=(math.inf, None))
        if near is not None and gap <= SNAP * scale:
            ground = near.ground or (ground and not near.joint)
            self.hover = replace(near, ground=ground, starts=self.lifted)
            return
        height = 0.0 if self.lifted else self.clicks[-1].at[2]
        here, beside = (self._on_plane(region, pointer + Vector((x, 0)), height) for x in (0, 1))
        if here is None or beside is None or here == beside:
            self.hover = None
            return
        step = grid_step((here - beside).length)
        at = (round(here.x / step) * step, round(here.y / step) * step, height)
        first = not self.clicks and not self.anchored
        self.hover = Click(at, ground=ground or first, starts=self.lifted)

    def _on_plane(self, region: Any, pointer: Vector, height: float) -> Vector | None:
        inverse = self.to_world.inverted_safe()
        origin = inverse @ view3d_utils.region_2d_to_origin_3d(
            region, region.data, pointer[:], clamp=1
        )
        ray = inverse.to_3x3() @ view3d_utils.region_2d_to_vector_3d(region, region.data, pointer)
        if abs(ray.z) < 0.02 * ray.length:
            return None
        reach = (height - origin.z) / ray.z
        return None if reach < 0 and region.data.is_perspective else origin + reach * ray

    def press(self) -> None:
        """Add `hover`. A stroke ends at the ground, at a known joint, or with a second click."""
        if (click := self.hover) is None:
            return
        if not self.lifted and click.at == self.clicks[-1].at:
            self.clicks[-1] = replace(self.clicks[-1], ground=click.ground)
            self.lifted = True
            return
        known = bool(click.joint) or any(click.at == each.at for each in self.clicks)
        self.clicks.append(click)
        self.lifted = not click.starts and (click.ground or known)

    def take_back(self) -> None:
        """Undo the last click."""
        self.lifted = not self.clicks or self.clicks.pop().starts

    def caption(self) -> str:
        """Return the text beside the pointer: a joint's name, a position or a link's length."""
        if (click := self.hover) is None:
            return ""
        words = [click.joint or f"{click.at[0]:.5g}, {click.at[1]:.5g}"]
        if not self.lifted:
            words = [click.joint, f"{math.dist(click.at, self.clicks[-1].at):.4g} {self.units}"]
        return "  ".join(filter(None, [*words, "ground" * click.ground]))

    def draw(self, region: Any, scale: float) -> None:
        """Draw the links, joints and caption, in a viewport's pixels."""
        clicks = [*self.clicks, *filter(None, [self.hover])]
        pixels = [self.pixel(region, click.at) for click in clicks]
        gpu.state.blend_set("ALPHA")
        for number, click in enumerate(clicks[1:], 1):
            start, end = pixels[number - 1 : number + 1]
            if not click.starts and start is not None and end is not None:
                _line(
                    region, [start, end], _NEXT if number == len(self.clicks) else _LINK, 4 * scale
                )
        for click in (*self.joints, *clicks):
            if (pixel := self.pixel(region, click.at)) is not None:
                _joint(
                    region, pixel, click.ground, scale * (9 if click is self.hover else 6), scale
                )
        if self.hover is not None and (pixel := pixels[-1]) is not None:
            blf.size(0, 12 * scale)
            for shift, color in ((1, (0, 0, 0, 1)), (0, _JOINT)):
                blf.color(0, *color)
                blf.position(0, pixel.x + 16 * scale + shift, pixel.y + 12 * scale - shift, 0)
                blf.draw(0, self.caption())
        gpu.state.blend_set("NONE")


def _line(region: Any, points: Sequence[Vector], color: Sequence[float], width: float) -> None:
    """Draw a polyline with a dark rim, so that it shows on any background."""
    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    batch = batch_for_shader(shader, "LINE_STRIP", {"pos": [(p.x, p.y, 0) for p in points]})
    shader.uniform_float("viewportSize", (region.width, region.height))
    for each, extra in ((_RIM, 2), (color, 0)):
        shader.uniform_float("lineWidth", width + extra)
        shader.uniform_float("color", each)
        batch.draw(shader)


def _joint(region: Any, at: Vector, ground: bool, radius: float, scale: float) -> None:
    """Draw a joint as a ring, on a support if it is fixed to the ground."""
    if ground:
        trestle = ((-3, -5), (-11, -18), (11, -18), (3, -5))
        _line(region, [at + scale * Vector(each) for each in trestle], _GROUND, 2 * scale)
    angles = (math.tau * number / 20 for number in range(21))
    ring = [at + radius * Vector((math.cos(each), math.sin(each))) for each in angles]
    _line(region, ring, _GROUND if ground else _JOINT, 2 * scale)
