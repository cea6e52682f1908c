"""TOML or JSON text that is being mended, and the faults found in it, by line."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import islice

from ..errors import Fault, input_error
from ..limits import MOST_FAULTS
from .files import NOT_UTF8, STRAY_BYTE, spelt_out

# An open string or comment runs to the end, so that no pattern reads any of the text twice.
_QUOTED = r'"(?:[^"\\\n]|\\.)*+"?'
_TOML_PROSE = re.compile(
    rf'''"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{{0,5}}|{_QUOTED}'''
    r"""|'''(?:[^']|'(?!''))*+'{0,5}|'[^'\n]*+'?|(?P<comment>#.*)"""
)
_JSON_PROSE = re.compile(rf"{_QUOTED}|(?P<comment>//.*|/\*(?:[^*]|\*(?!/))*+(?:\*/)?)")

INVISIBLE = r"[^\S \t\n]|[\ufeff\u200b\x1a]"  # read as a space, outside quotes

Mend = tuple[str, str | None] | None  # the new text, and what to tell the user, if anything


class Source:
    """Text that is being repaired, so that parsing can go on. Repairs keep each line's number.

    `code` is as long as `text`, but has its comments blanked and its strings filled, so that a
    pattern can tell punctuation from prose.
    """

    def __init__(self, text: str) -> None:
        self.is_json = text.lstrip().startswith(("{", "//", "/*"))
        self._prose = _JSON_PROSE if self.is_json else _TOML_PROSE
        self.faults: list[Fault] = []
        self.put(text)

    def uncommented(self) -> str:
        return self._prose.sub(
            lambda found: "\n" * found[0].count("\n") if found["comment"] else found[0], self.text
        )

    def comments(self, start: int = 0, end: int | None = None) -> list[str]:
        """The comments in a stretch of the text that does not begin inside a string."""
        return [each[0] for each in self._prose.finditer(self.text[start:end]) if each["comment"]]

    def refuse_stray_bytes(self) -> None:
        """Raise InputError if a byte that is not UTF-8 stands outside the comments."""
        if STRAY_BYTE.search(self.text):
            lines = enumerate(self.uncommented().split("\n"), 1)
            faults = (
                (f"line {number}", f"{short(line.strip())} {NOT_UTF8}")
                for number, line in lines
                if STRAY_BYTE.search(line)
            )
            if found := list(islice(faults, MOST_FAULTS + 1)):
                raise input_error(found)

    def put(self, text: str) -> None:
        def masked(found: re.Match[str]) -> str:
            if found["comment"]:
                return "\n".join(" " * len(line) for line in found[0].split("\n"))
            return '"' * len(found[0])

        self.text = text
        self.code = self._prose.sub(masked, text)

    def fault(self, at: int, message: str) -> None:
        if len(self.faults) <= MOST_FAULTS:
            self.faults.append((f"line {self.text.count(chr(10), 0, at) + 1}", message))

    def mend(self, pattern: str | re.Pattern[str], mender: Callable[[str], Mend]) -> None:
        """Replace each match's group `typo` by what `mender` returns for it, and note the fault."""
        pieces: list[str] = []
        done = 0
        for found in re.finditer(pattern, self.code):
            if not found["typo"]:
                continue
            start = found.start("typo")
            end = start + len(found["typo"].rstrip(" \t"))
            if mended := mender(old := self.text[start:end]):
                new, why = mended
                pieces += self.text[done:start], new
                done = end
                if why:
                    self.fault(start, f"{short(old)} {why}")
                    if len(self.faults) > MOST_FAULTS:
                        raise input_error(self.faults)
        if pieces:
            self.put("".join([*pieces, self.text[done:]]))

    def line_at(self, at: int) -> slice:
        end = self.text.find("\n", at)
        return slice(self.text.rfind("\n", 0, at) + 1, len(self.text) if end < 0 else end)


def short(text: str) -> str:
    return spelt_out(f"`{text}`" if len(text) <= 120 else f"`{text[:117]}...`")
