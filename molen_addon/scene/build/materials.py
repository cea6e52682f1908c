"""The materials of gears, links and other pieces. Each is made once, so a user's changes last."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy

from ...geometry.piece import Piece
from ...geometry.solids import area

TAG = "molen_material"
# On a mesh: the material that Molen gave it. The tag cannot tell, since a user's copy has it too.
_GIVEN = "molen_given"


class Finish(NamedTuple):
    """The description of a material, as plain data."""

    name: str
    color: str  # "#rrggbb"
    metallic: float = 0.0
    roughness: float = 0.42
    turned: bool = False  # it has the sheen that a lathe leaves, round the part's axle


BRASS = Finish("brass", "#ecc578", 0.9, 0.38, turned=True)
STEEL = Finish("steel", "#a9b3c0", 0.9, 0.38, turned=True)
COPPER = Finish("copper", "#e59f7e", 0.9, 0.38, turned=True)
DARK_STEEL = Finish("dark steel", "#7d8590", 0.9, 0.33)
MARK = Finish("belt mark", "#f0c33c")
TRACE = Finish("trace", "#e0342f")
TARGET = Finish("target", "#2e9e5b")

# A role's pieces take these in turn, but those of one body or of one form share a finish.
FINISHES: dict[str, tuple[Finish, ...]] = {
    "gear": (BRASS, STEEL, COPPER),
    "pulley": (STEEL, COPPER, BRASS),
    "belt": (Finish("rubber", "#2b2d31", roughness=0.7),),
    "link": (
        Finish("blue", "#2b6cb8"),
        Finish("orange", "#e8772e"),
        Finish("teal", "#1f9a8f"),
        Finish("violet", "#7a5cb5"),
        Finish("green", "#6aa53c"),
    ),
    "pin": (Finish("pin", "#d5d9de", 0.9, 0.3),),
    "frame": (Finish("frame", "#737c88", roughness=0.55),),
    "shape": (Finish("wood", "#b98a55", roughness=0.6),),
}


def finishes_of(pieces: Iterable[Piece]) -> dict[str, Finish]:
    """Return the finish of each piece, by the piece's name."""
    supplies = {role: itertools.cycle(choices) for role, choices in FINISHES.items()}
    given: dict[object, Finish] = {}
    found = {}
    for piece in pieces:
        if piece.metal and piece.color is None:
            found[piece.name] = DARK_STEEL
            continue
        if piece.color is not None:
            found[piece.name] = Finish(piece.color, piece.color, roughness=0.5)
            continue
        body, form = (piece.role, piece.body), (piece.role, _form(piece))
        finish = given.get(body) or given.get(form) or next(supplies[piece.role])
        found[piece.name] = given[body] = finish
        given.setdefault(form, finish)
    return found


def _form(piece: Piece) -> tuple[str, ...]:
    """Return a key that is equal for pieces of one shape, such as a gearbox's planets."""
    outlines = (loop.whole() for slab in piece.slabs[:1] for loop in slab.loops[:1])
    return tuple(f"{abs(area(outline)):.5g}" for outline in outlines)


def linear(color: str) -> tuple[float, ...]:
    """Convert an sRGB "#rrggbb" to linear red, green, blue and alpha (IEC 61966-2-1)."""
    shares = (byte / 255 for byte in bytes.fromhex(color[1:]))
    return (*(s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares), 1.0)


def nodes_of(owner: Any) -> Any:
    """Return the node tree of a new material or world."""
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    return owner.node_tree


def node_of(tree: Any, kind: str) -> Any:
    """Find a node by its type, since its name may be translated."""
    return next(node for node in tree.nodes if node.bl_idname == kind)


def material_of(finish: Finish) -> bpy.types.Material:
    """Return the file's material for a finish, and make it if there is none."""
    name = f"Molen {finish.name}"
    tagged = (each for each in bpy.data.materials if each.get(TAG) == finish.name)
    if found := [each for each in tagged if each.library is None]:
        return min(found, key=lambda each: (each.name != name, each.session_uid))  # not a copy
    material = bpy.data.materials.new(name)
    material[TAG] = finish.name
    material.diffuse_color = linear(finish.color)  # for the solid viewport and Workbench
    material.roughness = finish.roughness
    inputs = node_of(nodes_of(material), "ShaderNodeBsdfPrincipled").inputs
    inputs["Base Color"].default_value = linear(finish.color)
    inputs["Metallic"].default_value = finish.metallic
    inputs["Roughness"].default_value = finish.roughness
    inputs["Anisotropic"].default_value = 0.75 if finish.turned else 0
    return material


def give(data: Any, finish: Finish) -> None:
    """Make the finish's material the only one of a mesh or a curve."""
    data[_GIVEN] = material = material_of(finish)
    if len(data.materials) == 1:  # clearing it would drop a material that is linked to the object
        data.materials[0] = material
    else:
        data.materials.append(material)


def given_to(data: Any) -> str | None:
    """Return the name of a mesh's or curve's finish; None if the user chose its materials."""
    if len(data.materials) != 1 or (only := data.materials[0]) is None:
        return None
    name = only.get(TAG)
    return name if isinstance(name, str) and data.get(_GIVEN, only) == only else None


def drop_unused_colors() -> None:
    """Remove unused colour materials: dragging in a colour picker makes one for each step."""
    unused = (each for each in bpy.data.materials if not each.users and each.library is None)
    colors = [each for each in unused if each.name == f"Molen {each.get(TAG)}" and "#" in each.name]
    if colors:
        bpy.data.batch_remove(colors)
