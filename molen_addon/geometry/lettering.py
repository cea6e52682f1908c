"""A single-stroke font, for labels that a laser or a pen can follow."""

from __future__ import annotations

import unicodedata

import numpy as np

from .outlines import Points

# Each stroke is pairs of digits, x and y, on a grid 4 wide and 6 high. None is closed.
_GLYPHS = {
    "A": "002640 1232",
    "B": "033344453606 060030414233",
    "C": "4536160501103041",
    "D": "0006 063645413000",
    "E": "46060040 0333",
    "F": "460600 0333",
    "G": "45361605011030414323",
    "H": "0006 4046 0343",
    "I": "1030 2026 1636",
    "J": "4641301001",
    "K": "0006 460340",
    "L": "060040",
    "M": "0006234640",
    "N": "00064046",
    "O": "1001051636 3645413010",
    "P": "00063645443303",
    "Q": "1001051636 3645413010 2240",
    "R": "00063645443303 2340",
    "S": "453616050413334241301001",
    "T": "0646 2620",
    "U": "060110304146",
    "V": "062046",
    "W": "0610243046",
    "X": "0046 0640",
    "Y": "062346 2320",
    "Z": "06460040",
    "0": "1001051636 3645413010 1135",
    "1": "152620 1030",
    "2": "05163645440040",
    "3": "05163645443323 334241301001",
    "4": "30360242",
    "5": "460604344341301001",
    "6": "36160501103041423303",
    "7": "064610",
    "8": "13040516364544331302011030414233",
    "9": "10304145361605041343",
    ".": "2021",
    "-": "1333",
    "_": "0040",
    "+": "0343 2125",
    "/": "0046",
    "#": "1016 3036 0242 0444",
    " ": "",
}
ADVANCE = 0.95  # from letter to letter, in heights


def spelled(text: str) -> str | None:
    """Return the text in capitals without accents; None if the font lacks one of its letters."""
    letters = unicodedata.normalize("NFKD", text.upper())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return plain if _GLYPHS.keys() >= set(plain) else None


def strokes(text: str) -> list[Points]:
    """Return the strokes of `spelled` text: 1 high, ADVANCE per letter, from the lower left."""
    return [
        np.array(list(stroke), dtype=np.float64).view(np.complex128) / 6 + index * ADVANCE
        for index, letter in enumerate(text)
        for stroke in _GLYPHS[letter].split()
    ]
