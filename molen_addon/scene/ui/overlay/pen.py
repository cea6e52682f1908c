"""Drawing the overlay's lines, fills, dots and labels with Blender's GPU module, in pixels."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import blf
import gpu
import numpy as np

from ....export.overlay.shapes import Dots, Fill, Label, Line, Shape
from ....geometry.arrays import Array

_SHARES = {"left": 0.0, "center": 0.5, "right": 1.0}
_FAR = 1e5  # pixels, past which a line is not worth its rounding
_gpu: Any = gpu
_blf: Any = blf


def draw(shapes: Iterable[Shape]) -> None:
    try:
        for shape in shapes:
            _gpu.state.blend_set("ALPHA")  # text resets it
            if isinstance(shape, Label):
                _label(shape)
            elif isinstance(shape, Line):
                _line(shape)
            elif isinstance(shape, Dots):
                corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, -1], [1, 1], [-1, 1]])
                points = shape.points[_seen(shape.points)]
                _triangles(points[:, None] + corners * shape.width / 2, shape)
            elif _seen(shape.points).all():
                rim = shape.points
                apex = np.broadcast_to(rim[0], rim[2:].shape)
                _triangles(np.stack([apex, rim[1:-1], rim[2:]], axis=1), shape)
    finally:
        _gpu.state.blend_set("NONE")


def _seen(points: Array) -> Any:
    return (np.abs(points) < _FAR).all(axis=1)


def _send(shader: Any, kind: str, points: Array) -> None:
    flat = np.zeros((points.size // 2, 3), np.float32)
    flat[:, :2] = points.reshape(-1, 2)
    if len(flat):
        layout = _gpu.types.GPUVertFormat()
        layout.attr_add(id="pos", comp_type="F32", len=3, fetch_mode="FLOAT")
        vertices = _gpu.types.GPUVertBuf(layout, len(flat))
        vertices.attr_fill("pos", flat)
        _gpu.types.GPUBatch(type=kind, buf=vertices).draw(shader)


def _triangles(corners: Array, shape: Fill | Dots) -> None:
    shader = _gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("color", shape.color)
    _send(shader, "TRIS", corners)


def _line(line: Line) -> None:
    shader = _gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", _gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", line.width)
    shader.uniform_float("color", line.color)
    seen = _seen(line.points)
    steps = np.stack([line.points[:-1], line.points[1:]], axis=1)
    _send(shader, "LINES", steps[seen[:-1] & seen[1:]])


def _label(label: Label) -> None:
    if not (abs(label.x) < _FAR and abs(label.y) < _FAR):
        return
    _blf.size(0, label.size)
    x = label.x - _SHARES[label.align] * _blf.dimensions(0, label.words)[0]
    _blf.position(0, round(x), round(label.y - 0.36 * label.size), 0)
    _blf.color(0, *label.color)
    if label.outlined:
        _blf.enable(0, _blf.SHADOW)
        _blf.shadow(0, 6, 0, 0, 0, 0.9)  # 6 is an outline
        _blf.shadow_offset(0, 0, 0)
    _blf.draw(0, label.words)
    _blf.disable(0, _blf.SHADOW)
