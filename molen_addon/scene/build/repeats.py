"""Animating the links of a chain or the teeth of a belt: the solids repeated along a `Band`.

The band's mesh holds all the copies, at rest. One Geometry Nodes modifier, with one animated input,
carries each copy along rigidly. It reads the path from a hidden mesh, whose vertices lie at even
steps of travel.
"""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...geometry.piece import Band, Piece
from ...model.names import DerivedName
from ..animation import fcurves
from ..animation.channels import ChannelKeys
from . import ownership
from .objects import Workshop

MODIFIER = "Molen band"
# Of each vertex: where it lies in its copy, the travel at that copy's rear, and the copy's span.
LOCAL, START, SPAN = "molen_local", "molen_start", "molen_span"
_TAG = "molen_band"
_STEPS = 16  # of the path, for each copy


def carry_repeats(shop: Workshop, belt: Piece, travel: ChannelKeys, metres: float) -> None:
    """Give a band's object its modifier and hidden path, and animate it by `travel`."""
    band, item = belt.band, shop.made[belt.name]
    assert band is not None
    mesh: Any = item.data
    if not ownership.has_own_geometry(item):  # the user's keeps the labels that it has, if any
        _label(mesh, band, metres)

    count = _STEPS * sum(len(repeat.starts) for repeat in band.repeats)
    points = band.at(np.linspace(0, band.length, count + 1)) * metres
    table = bpy.data.meshes.new(f"{belt.name}.line")
    table.vertices.add(len(points))
    places = np.column_stack([points.real, points.imag, np.zeros(len(points))])
    table.vertices.foreach_set("co", places.astype(np.float32).ravel())
    path = shop.place(DerivedName(belt.name, "line"), table, None, item)
    path.hide_viewport = path.hide_render = True

    modifier: Any = item.modifiers.get(MODIFIER) or item.modifiers.new(MODIFIER, "NODES")
    modifier.node_group = _node_group()
    inputs = {"Travel": float(travel.values[0, 0]), "Length": band.length * metres, "Path": path}
    for name, value in inputs.items():
        set_input(modifier, name, value)
    fcurves.clear(item, [travel_path(modifier)])
    fcurves.write(item, travel_path(modifier), travel)
    item.update_tag()


def drop_repeats(item: bpy.types.Object) -> None:
    """Undo `carry_repeats`, on a band that has none any more."""
    if modifier := item.modifiers.get(MODIFIER):
        fcurves.clear(item, [travel_path(modifier)])
        item.modifiers.remove(modifier)


def _label(mesh: Any, band: Band, metres: float) -> None:
    """Store on each vertex the attributes LOCAL, START and SPAN, which the modifier reads."""
    rows = np.concatenate(
        [
            np.column_stack(
                [
                    np.tile(repeat.solid.vertices, (len(repeat.starts), 1)),
                    starts := np.repeat(repeat.starts, len(repeat.solid.vertices)),
                    np.full(len(starts), repeat.span),
                ]
            )
            for repeat in band.repeats
        ]
    )
    rows = np.pad(rows * metres, ((len(mesh.vertices) - len(rows), 0), (0, 0))).astype(np.float32)
    for name, values in ((LOCAL, rows[:, :3]), (START, rows[:, 3]), (SPAN, rows[:, 4])):
        kind, field = ("FLOAT_VECTOR", "vector") if name == LOCAL else ("FLOAT", "value")
        layer = mesh.attributes.get(name) or mesh.attributes.new(name, kind, "POINT")
        layer.data.foreach_set(field, values.ravel())


def _socket(modifier: Any, name: str) -> str:
    return str(modifier.node_group.interface.items_tree[name].identifier)


def set_input(modifier: Any, name: str, value: object) -> None:
    if hasattr(modifier, "properties"):  # from Blender 5.2
        getattr(modifier.properties.inputs, _socket(modifier, name)).value = value
    else:
        modifier[_socket(modifier, name)] = value


def input_of(modifier: Any, name: str) -> Any:
    if hasattr(modifier, "properties"):
        return getattr(modifier.properties.inputs, _socket(modifier, name)).value
    return modifier[_socket(modifier, name)]


def travel_path(modifier: Any) -> str:
    """Return the data path of the modifier's animated input, Travel."""
    socket = _socket(modifier, "Travel")
    end = (
        f".properties.inputs.{socket}.value" if hasattr(modifier, "properties") else f'["{socket}"]'
    )
    return f'modifiers["{modifier.name}"]{end}'


class _Graph:
    """Makes nodes from their inputs, which are sockets or constants."""

    def __init__(self, tree: Any) -> None:
        self.tree = tree
        self._depths: dict[str, int] = {}

    def node(self, kind: str, inputs: dict[int, Any] | None = None, **settings: Any) -> Any:
        node, depth = self.tree.nodes.new(kind), 0
        for name, value in settings.items():
            setattr(node, name, value)
        for index, value in (inputs or {}).items():
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, node.inputs[index])
                depth = max(depth, self._depths[value.node.name] + 1)  # type: ignore[union-attr, unused-ignore]
            else:
                node.inputs[index].default_value = value
        node.location = 200 * depth, -220 * list(self._depths.values()).count(depth)
        self._depths[node.name] = depth
        return node.outputs

    def scalar(self, operation: str, *values: Any) -> Any:
        return self.node("ShaderNodeMath", dict(enumerate(values)), operation=operation)[0]

    def vector(self, operation: str, *values: Any) -> Any:
        return self.node("ShaderNodeVectorMath", dict(enumerate(values)), operation=operation)[0]

    def attribute(self, name: str, kind: str = "FLOAT") -> Any:
        return self.node("GeometryNodeInputNamedAttribute", {0: name}, data_type=kind)[0]


def _node_group() -> Any:
    """Return the node group that all bands share, and make it if there is none."""
    for existing in bpy.data.node_groups:
        if existing.get(_TAG):
            return existing
    tree: Any = bpy.data.node_groups.new(MODIFIER, "GeometryNodeTree")
    tree[_TAG], tree.is_modifier = 1, True
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    kinds = {"Geometry": "Geometry", "Travel": "Float", "Length": "Float", "Path": "Object"}
    for name, kind in kinds.items():
        tree.interface.new_socket(name, in_out="INPUT", socket_type=f"NodeSocket{kind}")
    graph = _Graph(tree)
    node, scalar, vector = graph.node, graph.scalar, graph.vector
    geometry, travel, length, path = node("NodeGroupInput")[:4]
    table = next(s for s in node("GeometryNodeObjectInfo", {0: path}) if s.type == "GEOMETRY")
    steps = scalar("SUBTRACT", node("GeometryNodeAttributeDomainSize", {0: table})[0], 1)
    position = node("GeometryNodeInputPosition")[0]

    def point(at: Any) -> Any:
        step = scalar("MULTIPLY", scalar("FRACT", scalar("DIVIDE", at, length)), steps)
        first = scalar("FLOOR", step)
        before, after = (
            node(
                "GeometryNodeSampleIndex",
                {0: table, 1: position, 2: index},
                data_type="FLOAT_VECTOR",
                clamp=True,
            )[0]
            for index in (first, scalar("ADD", first, 1))
        )
        return vector(
            "MULTIPLY_ADD", vector("SUBTRACT", after, before), scalar("FRACT", step), before
        )

    span, start = graph.attribute(SPAN), scalar("ADD", graph.attribute(START), travel)
    rear, front = point(start), point(scalar("ADD", start, span))
    along = vector("NORMALIZE", vector("SUBTRACT", front, rear))
    axes = along, vector("CROSS_PRODUCT", (0, 0, 1), along), (0, 0, 1)
    local = node("ShaderNodeSeparateXYZ", {0: graph.attribute(LOCAL, "FLOAT_VECTOR")})
    place = vector("MULTIPLY", vector("ADD", rear, front), (0.5, 0.5, 0.5))
    for axis, amount in zip(axes, local, strict=True):
        place = vector("MULTIPLY_ADD", axis, amount, place)
    copied = scalar("GREATER_THAN", span, 0)
    moved = node("GeometryNodeSetPosition", {0: geometry, 1: copied, 2: place})[0]
    node("NodeGroupOutput", {0: moved})
    return tree
