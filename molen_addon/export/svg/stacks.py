"""Draws a slab in space as copies of its outline, stacked along its axis."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...geometry.arrays import Array, vector
from ...geometry.forms import Member
from ...geometry.piece import Loop, Piece, Slab
from ...geometry.solids import area
from .attitude import OutlineTransform
from .belts import belt_markup
from .edgewise import Edgewise
from .flat import index_mark
from .forms import Cut, PaintedForm, PaintedSurface, ring_edges
from .lofts import Loft
from .markup import element, number, numbers
from .palette import edge, lighting, toned
from .paths import Points, circle_of, complex_of, outline_data, sector_of, simplified
from .projection import Projection
from .timeline import TransformStep, nested

SPACING = 1.5  # between copies, in the picture
_MOST_COPIES = 100
_LIKENESS = 0.9  # an outline that comes this near a section, when turned and scaled, serves for it


class Stack(PaintedForm):
    """A run of slabs, painted as closely spaced copies of the outline from the far end forward."""

    filled = True

    def __init__(
        self, projection: Projection, piece: Piece, member: Member, slabs: tuple[Slab, ...]
    ) -> None:
        self.projection, self.piece, self.slabs = projection, piece, slabs
        self.color = projection.colors[piece]
        self.frame = projection.axes @ member.rotation
        self.directions = self.frame[None, :, 2]
        self.origin = projection.placed(member.origin)
        self.bottom, self.top = slabs[0].bottom * projection.scale, slabs[-1].top * projection.scale
        self.middles = np.array([slab.bottom + slab.top for slab in slabs]) * projection.scale / 2
        self.surface = PaintedSurface.joined([self._surface(slab) for slab in slabs])

        circles = [circle_of(loop) for slab in slabs for loop in slab.loops]
        center = circles[0][0] if circles[0] else 0j
        self.round = piece.band is None and all(
            each and abs(each[0] - center) < 1e-6 * each[1] for each in circles
        )
        if not self.round:
            center = 0j
            if len(slabs) == 1 and piece.role not in ("gear", "pin"):
                center = complex(*((projection.pivot(piece) - member.origin) @ member.rotation)[:2])
        points = np.concatenate([complex_of(loop.whole()) for s in slabs for loop in s.loops])
        self.reach = float(np.abs(points - center).max()) * projection.scale
        # The point of the outline that the transforms act about.
        self.center = center if abs(center) * projection.scale > 1e-3 else 0j

        pivot = member.origin + member.rotation[:, :2] @ [self.center.real, self.center.imag]
        along = max(abs(self.bottom), abs(self.top))
        self.attitude = OutlineTransform(
            projection, piece.body, pivot, member.rotation, self.reach, along
        )
        self.loft = Loft(slabs, self.center)
        self._sections: list[tuple[Points, str]] = []
        self.edgewise = Edgewise(self.attitude, slabs, self.center)
        self.price = 6.0 if self.attitude.tumbles else 1.0
        self.length = (self.top - self.bottom) * float(self.attitude.sines.max())  # at most

    def markup(self, cuts: Sequence[Cut]) -> str:
        low, high = self.bottom, self.top
        for cut in cuts:
            sense = float(cut.normal @ self.frame[:, 2])
            level = float(cut.level - cut.normal @ self.origin) / sense
            low, high = (low, min(high, level)) if sense > 0 else (max(low, level), high)
        # Portions overlap a little, or a hairline would show between them.
        low, high = max(low - 0.2, self.bottom), min(high + 0.2, self.top)
        backing = ""
        if self._tube is None and self.piece.band is None:
            backing = self.edgewise.markup(low, high, self._lit, toned(self.color, -1))
        if backing and np.abs(self.attitude.cosines).max() < 1e-3:
            return nested(self.attitude.outer, backing, fill=self._paint)
        show = self.attitude.shown_while
        away = show(self._copies(high, low), lambda cosines: cosines + 1e-9)
        toward = show(self._copies(low, high), lambda cosines: -cosines - 1e-9)
        return nested(self.attitude.outer, backing + away + toward, fill=self._paint)

    def _copies(self, far: float, near: float) -> str:
        """Return the copies between two heights: a rim at the back, the wall, and a front face."""
        ends = (self.bottom, self.top)
        ink: dict[str, str | float] = {"stroke": edge(self.color), "stroke_width": 0.7}
        found = [self._copy(far, **ink) if far in ends else self._copy(far)]
        if (radius := self._tube) is not None:
            if self.length > 0.3 * radius:
                # The wall hides the far end of a hole, which the near face no longer covers.
                disc = self._slice(element("circle", r=radius))
                found = [element("use", href=disc, y=far, **ink if far in ends else {})]
            low, high = sorted((far, near))
            rims = "".join(f"M{numbers([x, low])}V{number(high)}" for x in (-radius, radius))
            found.append(element("rect", x=-radius, y=low, width=2 * radius, height=high - low))
            found += [element("path", d=rims, **ink), self._copy(near)]
        elif self.edgewise.pegged:
            found, ink["stroke_width"] = [""], 0.3
        else:
            # Fine teeth need closer copies, or their ridges break up.
            pitch = math.tau * self.reach / self.slabs[0].loops[0].repeats
            step = max(float(np.clip(pitch / 8, 0.6, SPACING)), self.length / _MOST_COPIES)
            count = math.ceil(abs(near - far) * self.attitude.sines.max() / step)
            found += [self._copy(z) for z in np.linspace(far, near, count + 1)[1:]]
        if near in ends:
            outward = math.copysign(1, near - far) * self.frame[:, 2]
            light = 0.35 if self.attitude.tumbles else max(lighting(outward), -0.1)
            found[-1] = self._copy(near, fill=toned(self.color, light), **ink) + self._mark(near)
        return "".join(found)

    def _copy(self, z: float, **attributes: str | float) -> str:
        if len(self.slabs) == 1:
            return element("use", href=self._prism, y=z, **attributes)
        loops = self.loft.section(z / self.projection.scale)
        points = complex_of(loops[0].points) * self.projection.scale
        if len(loops) > 1:
            # A hole counts for less: little of its wall is ever seen.
            points = np.append(points, complex_of(loops[1].points) * self.projection.scale / 8)
        turns = not (self.round or self.attitude.tumbles)
        # A face is drawn exactly; a copy within the wall may borrow a like outline.
        for known, name in self._sections if z not in (self.bottom, self.top) else ():
            if len(known) == len(points):
                factor = complex(np.vdot(known, points) / np.vdot(known, known))
                factor = factor if turns else abs(factor)
                if np.abs(known * factor - points).max() < _LIKENESS:
                    return element(
                        "use", href=name, transform=self._fitted(z, factor), **attributes
                    )
        rough = bool(not attributes and not self.round)
        data = outline_data(loops, self.projection.scale, rough)
        name = self._slice(
            element("use", href=self.projection.definitions.add(element("path", d=data)))
        )
        self._sections.append((points, name))
        return element("use", href=name, y=z, **attributes)

    def _fitted(self, z: float, factor: complex) -> str:
        place = f"translate(0 {number(z)})scale({number(abs(factor), 3)})"
        twist = cmath.phase(factor)
        if abs(twist) * self.reach < 0.1:
            return place
        # The turn is about the axis, so it belongs inside the squash.
        squash = self.attitude.flatness(np.zeros(1))[0]
        c, s = math.cos(twist), math.sin(twist)
        return f"{place}matrix({numbers([c, s * squash, -s / squash, c], 4)} 0 0)"

    @cached_property
    def _tube(self) -> float | None:
        """The radius, if the wall is a cylinder with no great hole in it."""
        if not self.round or len(self.slabs) > 1:
            return None
        radii = sorted(float(np.ptp(loop.whole()[:, 0])) for loop in self.slabs[0].loops)
        hole = self.reach * radii[-2] / radii[-1] if len(radii) > 1 else 0.0
        return self.reach if hole < 0.65 * self.reach else None

    @cached_property
    def _lit(self) -> str:
        """The paint of a cylinder along the axis."""
        places = np.array([-1, -0.75, -0.3, 0.3, 0.75, 1])
        lights = list(0.3 - 1.1 * places**2)
        if not self.attitude.tumbles:
            heading = math.radians(self.attitude.heading(np.zeros(1))[0])
            across = vector([math.cos(heading), math.sin(heading), 0])
            front = np.cross(across, self.frame[:, 2])
            front = -front if front[2] > 0 else front
            lights = [lighting(x * across + math.sqrt(1 - x * x) * front) - 0.1 for x in places]
        return self._gradient("linearGradient", (places + 1) / 2, lights)

    @cached_property
    def _paint(self) -> str:
        """A round wall is lit from the side, and a toothed one darkens into its gaps."""
        if self.round:
            return self._lit
        loops = self.slabs[len(self.slabs) // 2].loops
        toothed = [loop for loop in loops if loop.repeats > 4]
        if not toothed and len(self.slabs) > 1 and self.piece.role == "gear":
            return self._threads(loops[0])
        if not toothed:
            return toned(self.color, -0.5)
        radii = np.abs(complex_of(toothed[0].points))
        outermost = max(np.abs(complex_of(loop.points)).max() for loop in loops)
        lights = [-1.0, -0.05] if area(toothed[0].whole()) > 0 else [-0.05, -1.0]
        places = np.array([radii.min(), radii.max()]) / outermost
        if lights[0] < lights[1]:
            places, lights = np.append(0.88 * places[0], places), [-0.35, *lights]
        else:
            places, lights = np.append(places, 1), [*lights, -0.45]
        return self._gradient("radialGradient", places, lights)

    def _threads(self, loop: Loop) -> str:
        """Return the gradient that darkens a worm's gaps, centred on its axis."""
        radii = np.abs(complex_of(loop.points)) * self.projection.scale
        box = {"gradientUnits": "userSpaceOnUse", "cx": "0", "cy": "0", "r": number(radii.max())}
        places = np.array([radii.min() / radii.max(), 0.96, 1])
        return self._gradient("radialGradient", places, [-1, -0.3, 0.3], **box)

    def _gradient(self, tag: str, places: Array, lights: Sequence[float], **box: str) -> str:
        stops = "".join(
            element("stop", offset=number(place, 3), stop_color=toned(self.color, max(light, -1)))
            for place, light in zip(places, lights, strict=True)
        )
        return f"url({self.projection.definitions.add(element(tag, stops, **box))})"

    @cached_property
    def _prism(self) -> str:
        """The reference to the outline of a single slab, in place."""
        projection, slab = self.projection, self.slabs[0]
        if self.piece.band is not None:
            shape = belt_markup(projection, self.piece, self.piece.band)
        else:
            shape = element("use", href=projection.outline(slab))
        if self.center:
            shift = numbers(
                [-self.center.real * projection.scale, -self.center.imag * projection.scale]
            )
            shape = element("g", shape, transform=f"translate({shift})")
        return self._slice(shape)

    def _slice(self, shape: str) -> str:
        """The reference to a flat shape that is squashed and, unless it is round, turning."""
        turning = [] if self.round else self.attitude.turning
        return self.projection.definitions.add(nested([self.attitude.squash, *turning], shape))

    def _mark(self, z: float) -> str:
        """A dot on a round face, which would not show its turn otherwise."""
        attitude = self.attitude
        if not self.round or self.center or self.reach < 14 or self.piece.role == "pin":
            return ""
        if not attitude.spins or self.projection.poses.turn(self.piece.body).still:
            return ""
        mark = index_mark(self.slabs[0 if z == self.bottom else -1], self.projection.scale)
        steps = [TransformStep(f"translate(0 {number(z)})"), attitude.squash, *attitude.turning]
        return mark and nested(steps, mark, stroke=edge(self.color))

    def _surface(self, slab: Slab) -> PaintedSurface:
        scale, surfaces, caps = self.projection.scale, [], []
        for loop in slab.loops:
            sector, turns = sector_of(loop)
            points = np.outer(turns, simplified(sector * scale, 0.4)[:-1]).ravel()
            low, high = (
                np.column_stack([points.real, points.imag, np.full(len(points), z * scale)])
                for z in (slab.bottom, slab.top)
            )
            corners = np.stack([low, np.roll(low, -1, 0), np.roll(high, -1, 0), high], axis=1)
            edges = np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2, 3)
            normals = np.cross(np.roll(low, -1, 0) - low, [0, 0, 1])
            surfaces.append(PaintedSurface(edges, np.arange(len(edges)) // 4, normals))
            caps.append((ring_edges(low), ring_edges(high)))
        for rings, sense in zip(zip(*caps, strict=True), (-1, 1), strict=True):
            edges = np.concatenate(rings)
            surfaces.append(
                PaintedSurface(edges, np.zeros(len(edges), np.intp), vector([[0, 0, sense]]))
            )
        whole = PaintedSurface.joined(surfaces)
        return PaintedSurface(
            whole.edges @ self.frame.T + self.origin, whole.faces, whole.normals @ self.frame.T
        )


class PaintedBall(PaintedForm):
    """A stack of discs that stands for a sphere."""

    filled = False

    def __init__(self, stack: Stack) -> None:
        self.stack, self.piece, self.surface = stack, stack.piece, stack.surface
        self.directions = np.zeros((0, 3))

    def markup(self, cuts: Sequence[Cut]) -> str:
        stack, projection = self.stack, self.stack.projection
        stops = "".join(
            element("stop", offset=offset, stop_color=toned(stack.color, light))
            for offset, light in ((0, 1), (0.4, 0), (1, -0.9))
        )
        paint = projection.definitions.add(element("radialGradient", stops, cx=0.36, cy=0.3, r=0.7))
        radius, ink = (stack.top - stack.bottom) / 2, edge(stack.color)
        ball = element("circle", r=radius, fill=f"url({paint})", stroke=ink, stroke_width=0.7)
        height = (stack.slabs[0].bottom + stack.slabs[-1].top) / 2
        center = stack.attitude.origin + height * stack.attitude.axis
        return nested(projection.carry(self.piece.body, center), ball)


def is_ball(stack: Stack) -> bool:
    if not stack.round or len(stack.slabs) < 5:
        return False
    radii = [abs(complex(*slab.loops[0].points[0]) - stack.center) for slab in stack.slabs]
    heights = stack.middles - (stack.bottom + stack.top) / 2
    distances = np.hypot(vector(radii) * stack.projection.scale, heights)
    return bool(np.allclose(distances, (stack.top - stack.bottom) / 2, rtol=0.04, atol=0))
