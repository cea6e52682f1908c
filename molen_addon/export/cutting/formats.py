"""Encodes DXF, SVG and STL. A sheet lists marks, holes, then outlines: the order to cut them."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Sequence

import numpy as np

from ...geometry.outlines import Points
from ...geometry.piece import Solid
from ...geometry.topology import normals_of
from .blanks import Blank


def _paths(blanks: Sequence[Blank]) -> tuple[list[Points], list[Points]]:
    """The marks, and the cuts."""
    holes = [hole for blank in blanks for hole in blank.holes]
    outlines = [outline for blank in blanks for outline in blank.outlines]
    return [mark for blank in blanks for mark in blank.marks], holes + outlines


def to_svg(blanks: Sequence[Blank], size: complex) -> bytes:
    def path(points: Points, end: str) -> str:
        pairs = " ".join(f"{p.real:.6f},{size.imag - p.imag:.6f}" for p in points.tolist())
        return f'<path d="M{pairs.replace(" ", " L", 1)}{end}"/>'

    wide, high = f"{size.real:.10g}", f"{size.imag:.10g}"
    lines = [
        '<svg xmlns="http://www.w3.org/2000/svg" '
        'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" '
        f'width="{wide}mm" height="{high}mm" viewBox="0 0 {wide} {high}">'
    ]
    marks, cuts = _paths(blanks)
    for name, color, paths, end in (("mark", "#0000ff", marks, ""), ("cut", "#ff0000", cuts, " Z")):
        lines.append(
            f'<g id="{name}" inkscape:groupmode="layer" inkscape:label="{name}" '
            f'fill="none" stroke="{color}" stroke-width="0.1">'
        )
        lines += [*(path(points, end) for points in paths), "</g>"]
    return "\n".join([*lines, "</svg>\n"]).encode()


class _Drawing:
    """The group codes and values of an AutoCAD 2000 file, in which every object has a handle."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.handles = (f"{number:X}" for number in itertools.count(0x20))

    def add(self, *tags: object) -> None:
        self.lines += map(str, tags)

    def begin(self, kind: str, owner: str, *tags: object) -> str:
        handle = next(self.handles)
        self.add(0, kind, 105 if kind == "DIMSTYLE" else 5, handle, 330, owner, *tags)
        return handle

    def table(self, kind: str, record: str, *rows: Sequence[object]) -> list[str]:
        table = next(self.handles)
        self.add(0, "TABLE", 2, kind, 5, table, 330, 0, 100, "AcDbSymbolTable", 70, len(rows))
        self.add(*((100, "AcDbDimStyleTable") if kind == "DIMSTYLE" else ()))
        classes = (100, "AcDbSymbolTableRecord", 100, f"AcDb{record}TableRecord")
        handles = [self.begin(kind, table, *classes, 2, row[0], 70, 0, *row[1:]) for row in rows]
        self.add(0, "ENDTAB")
        return handles


def to_dxf(blanks: Sequence[Blank], size: complex) -> bytes:
    dxf = _Drawing()
    dxf.add(0, "SECTION", 2, "CLASSES", 0, "ENDSEC", 0, "SECTION", 2, "TABLES")
    dxf.table("VPORT", "Viewport")
    kinds = ("ByBlock", "ByLayer", "Continuous")
    dxf.table("LTYPE", "Linetype", *((name, 3, "", 72, 65, 73, 0, 40, 0.0) for name in kinds))
    colors = {"0": 7, "MARK": 5, "CUT": 1}
    layers = ((name, 62, color, 6, "Continuous", 390, "F") for name, color in colors.items())
    dxf.table("LAYER", "Layer", *layers)
    dxf.table("STYLE", "TextStyle", ("Standard", 40, 0.0, 41, 1.0, 3, "txt"))
    dxf.table("VIEW", "View")
    dxf.table("UCS", "UCS")
    dxf.table("APPID", "RegApp", ("ACAD",))
    dxf.table("DIMSTYLE", "DimStyle", ("Standard",))
    spaces = ("*Model_Space", "*Paper_Space")
    owners = dxf.table("BLOCK_RECORD", "Block", *((name,) for name in spaces))
    dxf.add(0, "ENDSEC", 0, "SECTION", 2, "BLOCKS")
    for name, owner in zip(spaces, owners, strict=True):
        dxf.begin("BLOCK", owner, 100, "AcDbEntity", 8, 0, 100, "AcDbBlockBegin", 2, name, 70, 0)
        dxf.add(10, 0.0, 20, 0.0, 30, 0.0, 3, name, 1, "")
        dxf.begin("ENDBLK", owner, 100, "AcDbEntity", 8, 0, 100, "AcDbBlockEnd")
    dxf.add(0, "ENDSEC", 0, "SECTION", 2, "ENTITIES")
    for layer, paths in zip(("MARK", "CUT"), _paths(blanks), strict=True):
        for path in paths:
            dxf.begin("LWPOLYLINE", owners[0], 100, "AcDbEntity", 8, layer, 100, "AcDbPolyline")
            dxf.add(90, len(path), 70, int(layer == "CUT"))
            dxf.add(*(f"10\n{p.real:.6f}\n20\n{p.imag:.6f}" for p in path.tolist()))
    dxf.add(0, "ENDSEC", 0, "SECTION", 2, "OBJECTS")
    groups = next(dxf.handles)
    root = dxf.begin("DICTIONARY", "0", 100, "AcDbDictionary", 3, "ACAD_GROUP", 350, groups)
    dxf.add(0, "DICTIONARY", 5, groups, 330, root, 100, "AcDbDictionary", 0, "ENDSEC", 0, "EOF")
    head = _Drawing()
    head.add(0, "SECTION", 2, "HEADER", 9, "$ACADVER", 1, "AC1015")
    head.add(9, "$HANDSEED", 5, next(dxf.handles))
    head.add(9, "$INSUNITS", 70, 4, 9, "$MEASUREMENT", 70, 1)  # millimetres
    head.add(9, "$LIMMIN", 10, 0.0, 20, 0.0, 9, "$LIMMAX", 10, size.real, 20, size.imag)
    head.add(0, "ENDSEC")
    return "\n".join([*head.lines, *dxf.lines, ""]).encode()


def to_stl(solid: Solid) -> bytes:
    corners = solid.vertices[solid.triangles]
    normals = normals_of(solid.vertices, solid.triangles)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(min=1e-300)
    records = np.zeros(len(corners), [("vectors", "<f4", (4, 3)), ("spare", "<u2")])
    records["vectors"] = np.concatenate([normals[:, None], corners], axis=1)
    return struct.pack("<80sI", b"Molen, in millimetres", len(records)) + records.tobytes()
