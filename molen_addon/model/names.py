"""Names that Molen derives from the user's, such as "C.slider" or "cam.shoe.mount".

A user's name has no dot, so a derived one cannot clash with it. A `DerivedName` is that text, as
users see it and files store it, and also knows what it was made from. Text that comes from
outside (a Blender object's stored name, a column that the user typed) is read by `parse_name`.
"""

from __future__ import annotations

from string import digits
from typing import Any


class DerivedName(str):
    """The name "SOURCE.ROLE" of something that serves `source`, with a `number` if it has peers."""

    source: str  # a user's name, or itself derived
    role: str  # "slider", "stud"; empty for the further pieces of one shape, as in "arm.1"
    number: int | str

    def __new__(cls, source: str, role: str, number: int | str = "") -> DerivedName:
        name = super().__new__(cls, f"{source}.{role}{number}")
        name.source, name.role, name.number = source, role, number
        return name

    def __reduce__(self) -> tuple[Any, ...]:
        return DerivedName, (self.source, self.role, self.number)


def parse_name(text: str) -> str:
    """Return the same text, as a `DerivedName` if it has a dot."""
    name, *steps = text.split(".")
    for step in steps:
        role = step.rstrip(digits)
        name = DerivedName(name, role, step.removeprefix(role))
    return name


def is_derived(name: str) -> bool:
    return isinstance(name, DerivedName)


def owner_of(name: str) -> str:
    """Return the user's name that a name comes from: "cam" for "cam.shoe.mount", and for "cam"."""
    while isinstance(name, DerivedName):
        name = name.source
    return name


def role_of(name: str) -> str:
    """Return what a thing is to its owner: "shoe" for "cam.shoe.mount", and "" for "cam"."""
    role = ""
    while isinstance(name, DerivedName):
        role = name.role
        name = name.source
    return role


def source_of(name: str, role: str) -> str:
    """Return X for the name "X.ROLE", and any other name unchanged."""
    return name.source if isinstance(name, DerivedName) and name.role == role else name
