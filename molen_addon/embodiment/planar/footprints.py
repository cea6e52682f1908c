"""Footprints of wheels, belts and shapes: fixed plates that the links must keep clear of."""

from __future__ import annotations

import itertools
import math

import numpy as np

from ...geometry.arrays import parallel
from ...geometry.outlines import convex_hull, disc, heading
from ..clearance import CollisionPrism, CollisionShape
from .parts import Bar, Plate
from .plane import Plane

SIDES = 16  # of the polygon that stands for a ring


def fixed_plate(plane: Plane, collider: CollisionShape) -> Plate:
    """Return a collision shape as a plate that cannot change its height."""
    heights = np.concatenate([block.corners() for block in collider.blocks]) @ plane.axis
    low, high = float(heights.min()), float(heights.max())
    piece = collider.piece
    bars = _bars(plane, collider)
    return Plate(piece.name, piece.body, [], high - low, (low + high) / 2, bars, fixed=True)


def ring_of(collider: CollisionShape) -> tuple[float, float] | None:
    """The least inner and greatest outer radius of a wheel."""
    rings = [block.ring for block in collider.blocks if block.ring]
    return (min(r[0] for r in rings), max(r[1] for r in rings)) if rings else None


def is_rim(plane: Plane, collider: CollisionShape) -> bool:
    """Return whether a wheel is open in the middle, as an internal gear is (a bore is not)."""
    ring, wheel = ring_of(collider), plane.assembly.gearing.wheels.get(collider.piece.name)
    return ring is not None and ring[0] > 0.5 * ring[1] and not (wheel and wheel.form.core)


def _bars(plane: Plane, collider: CollisionShape) -> list[Bar]:
    """Return bars that cover a collision shape as seen along the plane's axis."""
    piece, body = collider.piece, collider.body
    level = parallel(piece.rotation[:, 2], plane.axis)
    center, ring = plane.flat(piece.origin), ring_of(collider)
    if level and piece.band is not None:
        path = plane.flats(piece.band.path @ piece.rotation[:, :2].T + piece.origin)
        steps = np.roll(path, -1) - path
        # Keep each point where it has turned another 10 degrees, and the ends of straight runs.
        turned = np.abs(np.angle(steps * np.roll(steps, 1).conj())).cumsum() // math.radians(10)
        long = np.abs(steps) > 3 * np.median(np.abs(steps))
        kept = path[(turned != np.roll(turned, 1)) | long | np.roll(long, 1)].tolist()
        return [Bar(body, *ends, piece.band.thickness) for ends in _sides(kept)]
    if level and ring and is_rim(plane, collider):
        middle = (ring[0] + ring[1]) / 2
        sag = middle * (1 - math.cos(math.pi / SIDES)) / 2
        corners = disc(center, middle + sag, SIDES).tolist()
        return [Bar(body, *ends, (ring[1] - ring[0]) / 2 + sag) for ends in _sides(corners)]
    if level and ring:
        return [Bar(body, center, center, ring[1])]
    # Blocks that stand on one spot are steps of one member.
    members = itertools.groupby(collider.blocks, key=lambda block: id(block.matrix))
    return [bar for _, blocks in members for bar in _shadow(plane, body, list(blocks))]


def _sides(corners: list[complex]) -> list[tuple[complex, complex]]:
    return list(zip(corners, corners[1:] + corners[:1], strict=True))


def _shadow(plane: Plane, body: str, blocks: list[CollisionPrism]) -> list[Bar]:
    """Bars that cover the blocks' shadow: a disc, or a rectangle's sides and its middle."""
    hull = convex_hull(plane.flats(np.concatenate([block.corners() for block in blocks])))
    corners = np.array(hull)
    radii = np.abs(corners - (center := complex(corners.mean())))
    if len(hull) > 8 and radii.min() > 0.95 * radii.max():
        return [Bar(body, center, center, float(radii.max()))]

    def area(along: complex) -> float:
        return float(np.ptp((corners / along).real) * np.ptp((corners / along).imag))

    along = min((heading(*side) for side in _sides(hull)), key=area)
    if np.ptp((corners / along).real) < np.ptp((corners / along).imag):
        along *= 1j
    x, y = (corners / along).real, (corners / along).imag
    left, right, low, high = float(x.min()), float(x.max()), float(y.min()), float(y.max())
    half, middle = (high - low) / 2, 0.5j * (high + low)
    box = [complex(left, low), complex(right, low), complex(right, high), complex(left, high)]
    core = Bar(body, (left + half + middle) * along, (right - half + middle) * along, half)
    return [core, *(Bar(body, a * along, b * along, 0.0) for a, b in _sides(box))]
