"""Builds SVG text: compact numbers, escaped words, elements and shared definitions."""

from __future__ import annotations

import hashlib
import math
import re
import unicodedata
from collections.abc import Iterable

from .palette import INK, PAPER

FONT = "Helvetica,Arial,sans-serif"

# XML 1.0, section 2.2: these may not appear at all, not even as references.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SPECIAL = re.compile("[^ -~]|[&<>\"']")


def number(value: float, digits: int = 2) -> str:
    written = f"{value:.{digits}f}"
    if digits:
        written = written.rstrip("0").rstrip(".")
    return "0" if written == "-0" else re.sub(r"^(-?)0\.", r"\1.", written)


def numbers(values: Iterable[float], digits: int = 2) -> str:
    return " ".join(number(value, digits) for value in values)


def digits_for(tolerance: float) -> int:
    """The decimals that make rounding a small part of a tolerance."""
    return max(0, math.ceil(-math.log10(tolerance / 2)))


def escape(words: str) -> str:
    """Escape any text to ASCII that is safe in an attribute or between tags."""
    return _SPECIAL.sub(lambda found: f"&#{ord(found[0])};", _FORBIDDEN.sub("\ufffd", words))


def element(tag: str, content: str = "", /, **attributes: str | float | None) -> str:
    """Return an element round the markup `content`. "_" in an attribute's name becomes "-"."""
    written = "".join(
        f' {name.replace("_", "-")}="{escape(value) if isinstance(value, str) else number(value)}"'
        for name, value in attributes.items()
        if value is not None
    )
    return f"<{tag}{written}>{content}</{tag}>" if content else f"<{tag}{written}/>"


def text(words: str, x: float, y: float, **attributes: str | float | None) -> str:
    return element("text", escape(words), x=x, y=y, **attributes)


def text_width(words: str, size: float) -> float:
    """Return a generous estimate of a text's width, as the reader's fonts are unknown."""

    def ems(letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF" or letter in "mwMW@%":
            return 1.0
        return 0.34 if letter in " .,:;'ijlt" else 0.74 if letter.isupper() else 0.58

    return size * sum(map(ems, words))


def shortened(words: str, size: float, room: float) -> str:
    if text_width(words, size) <= room:
        return words
    words = words[: int(3 * room / size)]
    while words and text_width(words, size) > room - size:
        words = words[:-1]
    return words + "\u2026"


def identifier(content: str) -> str:
    """Return an id that depends only on its content, so that pictures can share a web page."""
    return "m" + hashlib.blake2s(content.encode(), digest_size=4).hexdigest()


class Definitions:
    """The document's <defs>: elements that are written once and referred to by id."""

    def __init__(self) -> None:
        self._written: dict[str, str] = {}

    def add(self, markup: str) -> str:
        """Store an element, and return its reference as "#id"."""
        name = identifier(markup)
        self._written[name] = re.sub(r"^<\w+", rf'\g<0> id="{name}"', markup)
        return f"#{name}"

    def markup(self) -> str:
        return element("defs", "\n".join(self._written.values())) if self._written else ""


def document(title: str, width: float, height: float, parts: Iterable[str]) -> str:
    paper = element("rect", width=width, height=height, fill=PAPER)
    lines = ["", element("title", escape(title)), paper, *filter(None, parts), ""]
    root = element(
        "svg",
        "\n".join(lines),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=numbers([0, 0, width, height]),
        width=width,
        height=height,
        role="img",
        font_family=FONT,
        font_size=12,
        fill=INK,
        fill_rule="evenodd",
        stroke_linejoin="round",
    )
    return root + "\n"
