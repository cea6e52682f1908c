"""The colours of the pictures."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...geometry.arrays import Array, unit
from ...geometry.piece import Piece

PAPER = "#ffffff"
INK = "#26303b"
QUIET = "#66717e"
RULE = "#e2e6ea"
HUES = ("#3d74a8", "#dd8f35", "#449486", "#bd5d4c", "#7d6fae", "#8c9f4b", "#a8825a", "#5aa5c7")
PATHS = ("#c8324b", "#1d7a5f", "#6b46b0", "#b06a00")

_FIXED = {"frame": "#cdd2d8", "pin": "#e9ecef", "belt": "#434a54"}
_STILL = "#aab2bb"

# Toward the lamp, which is above and to the left of the viewer. Y is down and Z is away.
_LAMP = unit([-0.45, -0.7, -0.55])


def mixed(color: str, other: str, share: float) -> str:
    """`color` with a `share` of `other`."""
    pairs = zip(bytes.fromhex(color[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(a + share * (b - a)) for a, b in pairs).hex()


def edge(color: str) -> str:
    return mixed(color, "#10161d", 0.62)


def toned(color: str, light: float) -> str:
    """A colour in shadow (-1), as it is (0), or in full light (1)."""
    return mixed(color, PAPER, 0.3 * light) if light > 0 else mixed(color, "#141a26", -0.5 * light)


def lighting(normal: Array) -> float:
    """The `light` for `toned`, on a surface with this unit normal in the picture."""
    return float(np.clip(1.5 * (normal @ _LAMP) - 0.6, -1, 1))


def colors_of(pieces: Sequence[Piece], moving: set[str]) -> dict[Piece, str]:
    """Give each moving body one hue. Wheels are paler than the links that pass over them."""
    hues: dict[str, str] = {}
    found = {}
    for piece in sorted(pieces, key=lambda piece: piece.role != "link"):
        if piece.color or piece.role in _FIXED:
            found[piece] = piece.color or _FIXED[piece.role]
        elif piece.body not in moving:
            found[piece] = _STILL
        else:
            hue = hues.setdefault(piece.body, HUES[len(hues) % len(HUES)])
            found[piece] = hue if piece.role == "link" else mixed(hue, PAPER, 0.35)
    return found
