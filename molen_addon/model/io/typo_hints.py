"""Recognizes the usual typos in TOML and JSON, and says what to write instead."""

from __future__ import annotations

import json
import math
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from itertools import islice

from ..errors import Fault
from ..limits import MOST_FAULTS
from .source import INVISIBLE, Mend, Source, short

_NUMBER = r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?"
_WORD = r'[^\s\[\]{},=:"][^\[\]{},=:"\n]*+'  # whatever stands without quotes between punctuation
_HALVES = re.compile(r"\[( *+(?:[+-]?\d++,\d++, ++[+-]?\d++|[+-]?\d++, ++[+-]?\d++,\d++) *+)\]")
_FLAGS = dict.fromkeys(("true", "yes"), "true") | dict.fromkeys(("false", "no"), "false")
_CURLY = "\u201c\u201d\u201e\u2018\u2019\u00ab\u00bb'"


def doubtful_points(source: Source) -> Iterator[Fault]:
    """Yield a warning for each list such as `[30,5, 0]`, which may hold a decimal comma."""
    for found in islice(_HALVES.finditer(source.code), MOST_FAULTS):
        cells = re.split(r", +", found[1].strip())
        new = ", ".join(cell.replace(",", ".") for cell in cells)
        whole = ", ".join(cell.replace(",", ", ") for cell in cells)
        yield (
            f"line {source.text.count(chr(10), 0, found.start()) + 1}",
            f"{short(found[0])} is read as [{whole}]; if it has a decimal comma, write [{new}]",
        )


def forgive(source: Source) -> None:
    """Mend what can mean one thing only: invisible spaces, names without quotes, loose JSON."""

    def quoted(dotted: str) -> Mend:
        if re.fullmatch(r"[\w-]+(\s*\.\s*[\w-]+)*", dotted, re.ASCII) or "" in dotted.split("."):
            return None
        new = ".".join(json.dumps(name.strip(), ensure_ascii=False) for name in dotted.split("."))
        return new, f"has a space, so it needs quotes: {new}" if " " in dotted else None

    source.mend(f"(?P<typo>{INVISIBLE})", lambda _: (" ", None))
    if source.is_json:
        source.put(source.uncommented())
        source.mend(r"(?P<typo>,)\s*+[\]}]", lambda _: (" ", None))
        return
    source.mend(  # between braces, a value on the line after its key
        r"[{,]\s*+(?P<typo>[\w-]++ *+=[ \t]*+\n)",
        lambda pair: (f"\n{pair.partition('=')[0]}=", None),
    )
    source.mend(rf"(?m)^[ \t]*+(?P<typo>{_WORD})=", quoted)
    source.mend(rf"(?m)^[ \t]*+\[\[?(?P<typo>{_WORD})\]\]?[ \t]*+$", quoted)


def mend_typos(source: Source) -> None:
    sign = ":" if source.is_json else "="
    source.mend(
        rf"{sign} *+(?P<typo>[+-]?\d{{1,3}}(?:(?:,\d{{3}})++\.|(?:\.\d{{3}})++,)\d++)",
        lambda old: (new := _ungrouped(old), f"has a mark for thousands; write {new}"),
    )
    source.mend(
        r"\[(?P<typo>[-+\d, ]++;[-+\d,; ]++)\]",
        lambda old: (new := old.replace(",", ".").replace(";", ","), f"is written [{new}]"),
    )
    source.mend(
        rf"{sign} *+(?P<typo>[+-]?\d++,\d++) *+(?=[,}}\n]|\Z)",
        lambda old: (new := old.replace(",", "."), f"has a decimal comma; write {new}"),
    )
    source.mend(
        rf"{sign} *+(?P<typo>\([^()\n]*+\))",
        lambda old: (new := f"[{old[1:-1]}]", f"needs square brackets: {new}"),
    )
    if not source.is_json:
        source.mend(
            r"(?m)(?:^|[{,]) *+(?P<typo>[\w-]++ *+:)",
            lambda old: (new := f"{old[:-1].strip()} =", f"needs an equals sign: {new}"),
        )
        source.mend(
            r'(?:["\]}]|= *+[\w.+-]++) ++(?=(?P<typo>\w++) *+=)',
            lambda old: (f", {old}", "needs a comma before it"),
        )
    # A section's heading is passed over: but for starting its line, it is a list of one word.
    value = rf"[{sign},\[]\s*+(?P<typo>{_WORD})(?=[,\]}}\n]|\Z)"
    source.mend(rf"(?m)^[ \t]*+\[[^,\n]*+$|{value}", lambda old: _value(source, old))


def _ungrouped(number: str) -> str:
    *thousands, decimals = re.split("[.,]", number)
    return f"{''.join(thousands)}.{decimals}"


def _value(source: Source, word: str) -> Mend:
    """What a value without quotes was meant to be, if the parser would not take it."""
    if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?|true|false", word, re.ASCII):
        return None
    try:
        json.loads(word) if source.is_json else tomllib.loads(f"value = {word}")
        return None
    except ValueError:
        plain = unicodedata.normalize("NFKC", re.sub("[\u2212\u2013]", "-", word))
    if flag := _FLAGS.get(plain.lower()):
        return flag, f"is spelt {flag}"
    if plain.lower().lstrip("+-") in ("nan", "inf", "infinity"):
        return "1", "is not a finite number; give one, or leave the key out"
    if re.fullmatch(rf"{_NUMBER}(?:[ ;]++{_NUMBER})*+", plain, re.ASCII):
        numbers = [float(each) for each in re.split("[ ;]+", plain)]
        if all(map(math.isfinite, numbers)):
            new = ", ".join(repr(each).removesuffix(".0") for each in numbers)
            return new, f"is not valid as it stands; write {new}"
    if measure := re.fullmatch(rf"({_NUMBER}) *+[a-zA-Z°%/]++", plain, re.ASCII):
        why = "takes no unit: lengths are in the file's `units`, angles in degrees, time in seconds"
        return repr(min(max(float(measure[1]), -1e300), 1e300)), why
    new = json.dumps(word.strip(_CURLY), ensure_ascii=False)
    return new, f"needs plain double quotes: {short(new)}"
