"""Text that wraps to the sidebar's width."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import blf

_MARGINS = 64  # pixels beside the text in a box, the sidebar's tabs included


def sentence(text: str) -> str:
    """Give each line of a message a capital and a full stop."""
    return "\n".join(f"{line[:1].upper()}{line[1:].rstrip('.')}." for line in text.splitlines())


def notice(layout: Any, context: Any, title: str, text: str, alert: bool = False) -> None:
    box = layout.box()
    heading = box.row()
    heading.alert = alert
    heading.label(text=title, icon="CANCEL" if alert else "ERROR")
    paragraph(box, context, text)


def paragraph(layout: Any, context: Any, text: str) -> None:
    """Draw wrapped text, as a column of labels, since a label does not wrap."""
    scale = context.preferences.system.ui_scale
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in wrapped(text, context.region.width - _MARGINS * scale):
        column.label(text=line, translate=False)


def wrapped(text: str, width: float) -> Iterator[str]:
    """Lines no wider than `width` pixels. A word that is wider, such as a path, is cut."""
    for rest in filter(None, text.splitlines()):
        while rest:
            fits = 1
            while fits < len(rest) and blf.dimensions(0, rest[: fits + 1])[0] <= width:
                fits += 1
            space = rest.rfind(" ", 1, fits + 1)
            cut = space if fits < len(rest) and space > 0 else fits
            yield rest[:cut]
            rest = rest[cut:].lstrip(" ")
