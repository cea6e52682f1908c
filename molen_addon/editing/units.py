"""Changing a declaration's units, so that the mechanism keeps its size."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..model.design import Design
from ..model.documents import Document
from ..model.errors import MolenError
from ..model.keys import Section, keys_of
from ..model.units import ratio_of, scaled, slides, units_of
from ..model.validation import read_entries
from ..solver.assembly.kinds.cams import Cams

Change = Callable[[Document], object]


def keeping_size(change: Change) -> Change:
    """Wrap a change so that, if it changes the document's `units`, all lengths are converted."""

    def converting(document: Document) -> None:
        old = units_of(document)
        change(document)
        if old and (new := units_of(document)) and new != old:
            _convert(document, old, new)

    return converting


def _convert(document: Document, old: str, new: str) -> None:
    ratio, followers = ratio_of(old, new), _followers(document)
    for title, declared in keys_of(Design).items():
        kind, raw = declared.type, document.get(title)
        if not isinstance(raw, dict):
            continue
        if not isinstance(kind, Section):
            document[title] = scaled(kind, raw, ratio, (title, ""), False)
            continue
        for name, entry in raw.items():
            if title == "targets" and isinstance(entry, dict) and {"file", "units"} & set(entry):
                if entry.setdefault("units", old) == new:  # a path file is the user's, and stays
                    del entry["units"]
            else:
                travels = slides(document, followers.get(str(name)) or name)
                raw[name] = scaled(kind.entry, entry, ratio, (title, ""), travels)


def _followers(document: Document) -> dict[str, str]:
    """Return the part that each cam lifts. In an invalid document, guess one that slides."""
    with suppress(MolenError, KeyError, ValueError):
        design = read_entries(document)
        return dict(zip(design.cams, Cams().held(design), strict=True))
    found = {}
    for name, cam in _entries(document, "cams").items():
        joint, links = str(cam.get("follower")), _entries(document, "links")
        holders = (k for k, link in links.items() if joint in (link.get("joints") or ()))
        found[name] = next((each for each in holders if slides(document, each)), joint)
    return found


def _entries(document: Document, title: str) -> dict[str, dict[str, Any]]:
    entries = document.get(title)
    items = entries.items() if isinstance(entries, dict) else ()
    return {name: entry for name, entry in items if isinstance(entry, dict)}
