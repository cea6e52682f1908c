"""Changing values, keys and items in valid TOML text, and leaving every other character alone.

tomlkit's own editing does not serve. It files the comments above a heading under the table before
it, so that they vanish with that table and new keys land below them; and it cannot rename a key.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from ..documents import Path
from .files import toml_key, toml_pair, toml_value
from .source import INVISIBLE, Source
from .syntax import parse

_GAP = re.compile(r"\s*+")
_SCALAR = re.compile(r"[^\s,\]}]++(?: \d[^\s,\]}]*+)?")  # only a date holds a space
_NAME = re.compile(r'"++|[^\s."\[\]]++')


@dataclass(eq=False)
class TomlSpan:
    """Where a heading, a `key = value` pair or an item of a list stands in the text."""

    path: Path
    start: int
    end: int = 0
    value: int | None = None  # where the value starts; None for a heading
    after: int = 0  # the end of the comma that follows it between brackets, or else `end`
    names: dict[int, tuple[int, int]] = field(default_factory=dict)  # by their place in `path`
    holder: TomlSpan | None = None
    children: list[TomlSpan] = field(default_factory=list)
    removed: bool = False
    added_before: list[str] = field(default_factory=list)
    added_after: list[str] = field(default_factory=list)


class TomlText:
    """Collects changes to a text. Every path is one of the original text."""

    def __init__(self, text: str) -> None:
        self._source = Source(text if text.endswith("\n") else f"{text}\n")
        self._ending = "\n" * text.endswith("\n")
        self._text, self._code = self._source.text, re.sub(INVISIBLE, " ", self._source.code)
        self._spans: dict[Path, list[TomlSpan]] = defaultdict(list)  # that spell a path's last step
        self._headings = [TomlSpan((), 0)]
        self._splices: list[tuple[int, int, str]] = []
        self._blocks: list[tuple[int, int, str]] = []  # these follow pairs added at the same place
        self._sections: list[str] = []
        self._comments: dict[Path, list[str]] = {}
        self._new_names: dict[Path, str] = {}
        self._scan()

    def is_inline(self, path: Path) -> bool:
        """Whether the value is written in one piece, and not by headings or dotted keys."""
        return any(span.path == path and span.value is not None for span in self._spans[path])

    def is_commented(self, path: Path) -> bool:
        """Whether the value is inline, and has lines of its own with a comment."""
        lines = self._own_lines(self._spans[path][0]) if self.is_inline(path) else None
        return bool(lines and self._source.comments(*lines))

    def replace(self, path: Path, value: object) -> None:
        """Replace an inline value."""
        (span,) = self._spans[path]
        assert span.value is not None
        self._splices.append((span.value, span.end, toml_value(value)))

    def rename(self, path: Path, name: str) -> None:
        """Rename a key. Call this before adding anything under it."""
        self._new_names[path] = name

    def remove(self, path: Path) -> None:
        """Remove a key with its end-of-line comments, which return if it is added again."""
        notes = self._comments[path] = []
        for span in self._spans[path]:
            for each in (span, *span.children) if span.value is None else (span,):
                each.removed = True
                notes += self._source.comments(each.start, self._line_end(each.end))

    def insert(self, path: Path, value: object, beside: Path, before: bool) -> None:
        """Add an entry or an item next to another, in the same style."""
        spans = self._spans[beside]
        span = spans[0] if before else self._last_before_others(spans)
        if span.value is None:
            assert isinstance(value, Mapping)
            self._add_block(span, before, path, value)
        else:
            self._add_pair(span, before, path, value)

    def extend(self, table: Path, values: Mapping[str, Any], present: Sequence[str]) -> None:
        """Add keys after those that are `present` in a table."""
        if not table:
            sections = {k: v for k, v in values.items() if isinstance(v, Mapping)}
            self._sections += (self._block((name,), each) for name, each in sections.items())
            values = {name: each for name, each in values.items() if name not in sections}
        spans = (span for name in present for span in self._spans[(*table, name)])
        pairs = [span for span in spans if span.value is not None]
        own = [span for span in self._spans[table] if span.path == table and span.value is None]
        if anchor := max(pairs or own, key=lambda span: span.start, default=None):
            for name, value in values.items():
                self._add_pair(anchor, False, (*table, name), value)
        elif values and table:  # only its inner tables have headings
            self._add_block(self._spans[table][0], True, table, values)
        elif values:
            at = self._above_comments(self._headings[1].start) if self._headings[1:] else 0
            lines = "".join(f"{toml_pair(name, value)}\n" for name, value in values.items())
            self._splices.append((at, at, f"{lines}\n"))

    def text(self) -> str:
        """The text with all changes. Call it once."""
        for path, name in self._new_names.items():
            kept = (span for span in self._spans[path] if not span.removed)
            self._splices += ((*span.names[len(path) - 1], toml_key(name)) for span in kept)
        for heading in self._headings:
            self._splice_heading(heading)
        pieces: list[str] = []
        done = 0
        for start, end, new in sorted(self._splices + self._blocks, key=lambda splice: splice[:2]):
            pieces += self._text[done:start], new
            done = max(done, end)
        pieces += self._text[done:], *(f"\n{section}\n" for section in self._sections)
        return "".join(pieces).removesuffix("\n") + self._ending

    # Finding the spans

    def _scan(self) -> None:
        counts: dict[Path, int] = {}  # of the items of each list of [[tables]] so far
        at = self._skip(0)
        while at < len(self._code):
            if self._code[at] == "[":
                span = TomlSpan((), at, at + len(self._code[at : self._line_end(at)].rstrip()))
                self._read_names(span, span.end, counts)
                if self._code.startswith("[[", at):
                    counts[span.path] = counts.get(span.path, 0) + 1
                    span.path += (counts[span.path] - 1,)
                    self._spans[span.path].append(span)
                self._headings.append(span)
            else:
                span = self._read_child(self._headings[-1], at)
            at = self._skip(span.end)

    def _read_names(self, span: TomlSpan, end: int, counts: Mapping[Path, int]) -> None:
        for found in _NAME.finditer(self._code, span.start, end):
            if span.path in counts:
                span.path += (counts[span.path] - 1,)
                self._spans[span.path].append(span)
            name = self._text[found.start() : found.end()]
            span.names[len(span.path)] = found.span()
            span.path += (next(iter(parse(f"{name} = 0"))) if found[0][0] == '"' else name,)
            self._spans[span.path].append(span)

    def _read_child(self, holder: TomlSpan, at: int) -> TomlSpan:
        span = TomlSpan(holder.path, at, holder=holder)
        if holder.value is not None and self._code[holder.value] == "[":
            span.path += (len(holder.children),)
            self._spans[span.path].append(span)
        else:
            sign = self._code.index("=", at)
            self._read_names(span, sign, {})
            at = self._skip(sign + 1)
        holder.children.append(span)
        span.value = at
        if self._code[at] in "[{":
            at = self._skip(at + 1)
            while self._code[at] not in "]}":
                at = self._skip(self._read_child(span, at).after)
            span.end = at + 1
        else:
            scalar = _SCALAR.match(self._code, at)
            assert scalar is not None
            span.end = scalar.end()
        comma = self._skip(span.end)
        span.after = comma + 1 if self._code.startswith(",", comma) else span.end
        return span

    def _skip(self, at: int) -> int:
        gap = _GAP.match(self._code, at)
        assert gap is not None
        return gap.end()

    def _line_start(self, at: int) -> int:
        return self._code.rfind("\n", 0, at) + 1

    def _line_end(self, at: int) -> int:
        """Where the next line starts."""
        return self._code.index("\n", at) + 1

    def _above_comments(self, at: int) -> int:
        """The start of the comments that head the line at `at`, unless they head the file."""
        start = top = self._line_start(at)
        while top:
            above = self._line_start(top - 1)
            if self._code[above:top].strip() or not self._text[above:top].strip():
                return top
            top = above
        return start

    def _last_before_others(self, spans: list[TomlSpan]) -> TomlSpan:
        """The last span of an entry that no other entry's spans have interrupted."""
        for span, later in pairwise(spans):
            end = (span.children[-1] if span.value is None and span.children else span).after
            if self._skip(max(end, span.end)) < later.start:
                return span
        return spans[-1]

    # Writing the changes

    def _dotted(self, path: Path, start: int) -> str:
        """The key for a path from its step `start` on, with the new names."""
        steps = (self._new_names.get(path[: at + 1], path[at]) for at in range(start, len(path)))
        return ".".join(toml_key(step) for step in steps if isinstance(step, str))

    def _add_pair(self, anchor: TomlSpan, before: bool, path: Path, value: object) -> None:
        holder = anchor if anchor.value is None else anchor.holder
        assert holder is not None
        names = self._dotted(path, len(holder.path))
        text = f"{names} = {toml_value(value)}" if names else toml_value(value)
        if holder.value is None and (notes := self._comments.get(path)):
            text += f"  {' '.join(notes)}"
        (anchor.added_before if before else anchor.added_after).append(text)

    def _block(self, path: Path, values: Mapping[str, Any]) -> str:
        names = self._dotted(path, 0)
        heading = f"[{names}]" if isinstance(path[-1], str) else f"[[{names}]]"
        heading = "  ".join([heading, *self._comments.get(path, ())])
        return "\n".join([heading, *(toml_pair(name, value) for name, value in values.items())])

    def _add_block(
        self, anchor: TomlSpan, before: bool, path: Path, values: Mapping[str, Any]
    ) -> None:
        if before:
            at, text = self._above_comments(anchor.start), f"{self._block(path, values)}\n\n"
        else:
            at = self._line_end([anchor, *anchor.children][-1].end)
            text = f"\n{self._block(path, values)}\n"
        self._blocks.append((at, at, text))

    def _splice_heading(self, heading: TomlSpan) -> None:
        for span in [heading, *heading.children] if heading.path else heading.children:
            start, end = self._line_start(span.start), self._line_end(span.end)
            indent = self._text[start : span.start]
            self._add_lines(start, indent, span.added_before)
            self._add_lines(end, indent, span.added_after)
            if span.removed:
                gap = span is heading and self._text[start - 2 : start] == "\n\n"
                self._splices.append((start - gap, end, ""))
            elif span is not heading:
                self._splice_brackets(span)

    def _add_lines(self, at: int, indent: str, lines: Sequence[str]) -> None:
        self._splices += ((at, at, f"{indent}{line}\n") for line in lines)

    def _splice_brackets(self, holder: TomlSpan) -> None:
        """Add and remove between brackets. The last item has a comma if the last one had."""
        spans = holder.children
        kept = [span for span in spans if not span.removed]
        if not kept:
            return
        trailing = spans[-1].after > spans[-1].end
        previous = None
        for span in spans:  # what was to stand beside a removed span goes beside a kept one
            if not span.removed:
                previous = span
            elif previous:
                previous.added_after += span.added_before + span.added_after
        ahead = spans[: spans.index(kept[0])]
        kept[0].added_before[:0] = (t for s in ahead for t in s.added_before + s.added_after)
        previous = None
        for span in spans:
            if span.removed:
                self._cut_item(span, previous)
            else:
                self._splice_item(span, trailing or span is not kept[-1])
                self._splice_brackets(previous := span)

    def _own_lines(self, span: TomlSpan) -> tuple[int, int] | None:
        """The start and the end of an item's lines, if nothing else stands on them."""
        start, end = self._line_start(span.start), self._line_end(span.after)
        rest = self._code[start : span.start] + self._code[span.after : end]
        return None if rest.strip() else (start, end)

    def _cut_item(self, span: TomlSpan, previous: TomlSpan | None) -> None:
        start, end = self._own_lines(span) or (span.start, span.after)
        if end == span.after and previous and previous.after > self._line_start(start):
            start = len(self._text[:start].rstrip(" \t"))
        elif end == span.after:
            end = len(self._text) - len(self._text[end:].lstrip(" \t"))
        self._splices.append((start, end, ""))

    def _splice_item(self, span: TomlSpan, comma_last: bool) -> None:
        comma = comma_last or bool(span.added_after)
        if comma and span.after == span.end:
            self._splices.append((span.end, span.end, ","))
        elif not comma and span.after > span.end:
            self._splices.append((span.after - 1, span.after, ""))
        if not (span.added_before or span.added_after):
            return
        before = [f"{text}," for text in span.added_before]
        after = [f"{text}," for text in span.added_after]
        if after and not comma_last:
            after[-1] = span.added_after[-1]
        if lines := self._own_lines(span):
            indent = self._text[lines[0] : span.start]
            self._add_lines(lines[0], indent, before)
            self._add_lines(lines[1], indent, after)
        else:
            self._splices += ((span.start, span.start, f"{text} ") for text in before)
            self._splices += ((span.after, span.after, f" {text}") for text in after)
