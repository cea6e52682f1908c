"""Stages to draw, and what a picture of one should show."""

import tomllib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

import molen_addon as molen
from molen_addon.api.solving import embodiment_of
from molen_addon.export.svg import animated_svg
from molen_addon.geometry.forms import members_of
from molen_addon.geometry.solids import extrude

CASES = Path(__file__).parents[1] / "cases"
SVG = "{http://www.w3.org/2000/svg}"


def case(name):
    return tomllib.loads((CASES / f"{name}.toml").read_text(encoding="utf-8"))


def drawn(data, view=None):
    """The mechanism of some plain data, and its picture."""
    mechanism = molen.Mechanism(**data)
    return mechanism, animated_svg(embodiment_of(mechanism), view)


def scale_of(svg):
    """Picture units to a unit of length, as a reader gets it from the scale bar."""
    items = list(ElementTree.fromstring(svg))
    bar = next(item for item in items if item.get("d", "").endswith("v-6"))
    length = float(bar.get("d").split("h")[1].split("v")[0])
    return length / float(items[items.index(bar) + 1].text.split()[0])


def painted(embodiment, view, time, scale, origin, shape):
    """Which piece is nearest at each pixel, or -1: a depth buffer of their slabs.

    `origin` is where the mechanism's origin is in the picture, as (x, y).
    """
    nearest, owners = np.full(shape, np.inf), np.full(shape, -1)
    members = [
        (i, member) for i, piece in enumerate(embodiment.pieces) for member in members_of(piece)
    ]
    for index, member in members:
        pose = embodiment.poses.matrices(embodiment.pieces[index].body, np.array([time]))[0]
        member = member.moved(pose)
        solid = extrude(member.slabs)
        points = solid.vertices @ member.rotation.T + member.origin
        corners = (scale * points @ view.T + [origin[0] - 0.5, origin[1] - 0.5, 0])[solid.triangles]
        low = np.ceil(corners.min(axis=1)).astype(int)
        high = np.floor(corners.max(axis=1)).astype(int) + 1
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        for k in np.flatnonzero((normals[:, 2] < -1e-9) & (high > low)[:, :2].all(axis=1)):
            box = np.s_[low[k, 1] : high[k, 1], low[k, 0] : high[k, 0]]
            y, x = np.ogrid[box]
            a, b, c = corners[k]
            inside = True
            for p, q in ((a, b), (b, c), (c, a)):
                inside = inside & ((q[0] - p[0]) * (y - p[1]) <= (q[1] - p[1]) * (x - p[0]))
            depth = a[2] - (normals[k, 0] * (x - a[0]) + normals[k, 1] * (y - a[1])) / normals[k, 2]
            inside &= depth < nearest[box]
            nearest[box][inside], owners[box][inside] = depth[inside], index
    return owners
