"""The errors that Molen raises on purpose, and the wording that they share."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice, pairwise
from typing import Any

from .limits import MOST_FAULTS, MOST_NAME

Fault = tuple[str, str]  # the path of keys or the line, and the message


class MolenError(Exception):
    """Something that the user can mend. `parts` names the joints and parts at fault."""

    def __init__(self, message: str, parts: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.parts = tuple(dict.fromkeys(parts))


class InputError(MolenError):
    """The input is wrong: a file, a key, a name, a value or a flag."""


class MechanismError(MolenError):
    """The input is well-formed, but the mechanism cannot do what it asks.

    If the mechanism stops during a run, `time` says when and `result` holds the samples before.
    """

    time: float | None = None
    result: Any = None


class MolenWarning(UserWarning):
    """The work was done, but something about it deserves a look."""


class TimedText(str):
    """A message that names times of the run, and keeps them as numbers.

    Its pieces are text, and times in seconds. It reads as "1.5 s" for each time, written by the
    format `spec`. Blender rewords them as frames. Joining it to other text gives a plain `str`.
    """

    pieces: tuple[str | float, ...]

    def __new__(cls, *pieces: str | float, spec: str = ".6g") -> TimedText:
        words = (p if isinstance(p, str) else f"{p:{spec}} s" for p in pieces)
        text = super().__new__(cls, "".join(words))
        text.pieces = tuple(
            each for p in pieces for each in (p.pieces if isinstance(p, TimedText) else [p])
        )
        return text

    def __str__(self) -> str:
        return self  # so that `str(error)` keeps the times

    def reworded(self, word: Callable[[float], str]) -> str:
        """The message with each time written by `word`."""
        return "".join(p if isinstance(p, str) else word(p) for p in self.pieces)


def input_error(faults: Iterable[Fault]) -> InputError:
    """Return one error with a line for each fault. It reads no more of them than it can list."""
    faults = list(islice(faults, MOST_FAULTS + 1))
    lines = [f"{path}: {text}" if path else text for path, text in faults[:MOST_FAULTS]]
    lines += ["and more faults; mend these first"] * (len(faults) > MOST_FAULTS)
    parts = (path.split(".")[1] for path, _ in faults if "." in path)
    return InputError("\n".join(map(printable, lines)), parts)


@contextmanager
def naming(source: str | None) -> Iterator[None]:
    """Start each line of any MolenError from the block with `source`, such as a file's name."""
    try:
        yield
    except MolenError as error:
        if source:
            error.args = ("\n".join(f"{source}: {line}" for line in str(error).split("\n")),)
        raise


def printable(text: str) -> str:
    """Escape control characters, so that a file's text cannot steer a terminal."""
    if text.isprintable():
        return text
    hidden = ("Cc", "Cs")
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in hidden else c for c in text)


def figure(value: float) -> str:
    """Format a number to six digits, without rounding noise or a negative zero."""
    return f"{round(value, 8) + 0.0:.6g}"


def ordinal(index: int) -> str:
    """A place in a list, in words that cannot be taken for the index: "1st" for 0."""
    tens, last = divmod((index + 1) % 100, 10)
    return f"{index + 1}{('th', 'st', 'nd', 'rd')[last if tens != 1 and last < 4 else 0]}"


def listing(names: Iterable[str], conjunction: str = "and", most: int = 8) -> str:
    """Quote names as a phrase: 'a', 'b' and 'c'."""
    quoted = [repr(name) for name in dict.fromkeys(names)]
    if len(quoted) > most:
        quoted[most - 1 :] = [f"{len(quoted) - most + 1} more"]
    if len(quoted) < 2:
        return "".join(quoted)
    return f"{', '.join(quoted[:-1])} {conjunction} {quoted[-1]}"


def _folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold()


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that an unknown one most resembles, if it resembles any."""
    folded, word = {_folded(name): name for name in known}, _folded(word[:MOST_NAME])
    # A close comparison is slow, so among very many names only those with most pairs alike get one.
    pairs = set(pairwise(word))
    few = sorted(folded, key=lambda name: len(pairs ^ set(pairwise(name))))[:100]
    return next((folded[name] for name in difflib.get_close_matches(word, few, n=1)), None)


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, or else the choices."""
    known = list(known)
    if (name := nearest(word, known)) is None:
        return f"; choose from {listing(known, 'or', most=12)}" if known else ""
    if name != word and unicodedata.normalize("NFKC", name) == unicodedata.normalize("NFKC", word):
        return f"; it looks like {name!r}, but is {word!a} and not {name!a}"
    return f"; did you mean {name!r}?"
