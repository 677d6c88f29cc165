"""Makes a bot file say something else, touching only the text of the values that differ.

The library's own round trip would re-indent and re-wrap the rest, and cannot read `[${NAME}]`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from botyard.definitions.files import LARGEST_FILE
from botyard.definitions.parsing import parse
from botyard.definitions.problems import Unreadable
from botyard.definitions.source import Source
from botyard.definitions.spelling import Spelled, entry_lines, indented, inline, spelled
from botyard.definitions.tree import Node, item_name

_COMMA = re.compile(r"\s*, *")
_BLOCK_HEADER = re.compile(r"[^|>]*[|>][-+\d]*")


class _Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


class _Pair(NamedTuple):
    """An entry or item, before and after."""

    old: Node | None
    key: str | None = None
    new: Any = None
    kept: bool = True


def rewritten(text: str, data: dict[str, Any]) -> str:
    """Raises `Unreadable` unless the new text reads back as exactly `data`."""
    newline = "\r\n" if "\r\n" in text else "\n"
    ended = text.endswith("\n")
    result = whole = text if ended else text + newline
    edits = _Rewriter(whole, newline).change(parse(whole, Source("")), data, 0, bracketed=False)
    for start, end, new in sorted(edits, key=lambda edit: edit[:2])[::-1]:
        result = result[:start] + new + result[end:]
    if len(result.encode()) > LARGEST_FILE:
        raise Unreadable(None, f"it would be over the limit of {LARGEST_FILE // 1024} KiB.")
    # A last line of text may need its line ending.
    for candidate in [result] if ended else [result.removesuffix(newline), result]:
        if _read(candidate) == data:
            return candidate
    raise Unreadable(None, "the change would spread to other values, as through an anchor or '<<'.")


def _read(text: str) -> Any:
    try:
        return parse(text, Source("")).settle()
    except Unreadable:
        return None


def _pairs(node: Node, data: Any) -> Iterator[_Pair]:
    if isinstance(data, dict):
        keys = list(node.entries)
        place = len(keys)
        for key in reversed(data):  # A new key goes before the one that follows it in `data`.
            if key in node.entries:
                place = keys.index(key)
            else:
                keys.insert(place, key)
        yield from (_Pair(node.entries.get(key), key, data.get(key), key in data) for key in keys)
        return
    names = [item_name(item.settle()) for item in node.children], list(map(item_name, data))
    for how, start, end, new_start, new_end in SequenceMatcher(None, *names, autojunk=False).get_opcodes():
        olds, news = node.children[start:end], data[new_start:new_end]
        if how == "equal":
            yield from (_Pair(old, None, new) for old, new in zip(olds, news, strict=True))
        else:
            yield from (_Pair(None, None, new) for new in news)
            yield from (_Pair(old, kept=False) for old in olds)


@dataclass(frozen=True)
class _Rewriter:
    text: str
    newline: str

    def change(self, node: Node, data: Any, column: int, *, bracketed: bool) -> Iterator[_Edit]:
        """`column` is that of the node's key or dash."""
        if node.settle() == data:
            return
        alike = data and node.style in ("[", "-") and type(data) is type(node.value)
        pairs = list(_pairs(node, data)) if alike else []
        if pairs and node.style == "-":
            yield from self._change_lines(node, pairs)
        elif any(pair.old and pair.kept for pair in pairs):
            yield from self._change_bracketed(pairs)
        elif bracketed or (node.style == "-" and isinstance(data, str)):  # Comments would join a block.
            yield from self._replace(node, Spelled(inline(data, node.style), []), column)
        else:
            yield from self._replace(node, spelled(data, node.style), column)

    def _change_lines(self, node: Node, pairs: list[_Pair]) -> Iterator[_Edit]:
        first = self._lead(node.children[0])
        at = self._line_start(first)
        column = first - at
        for old, key, new, kept in pairs:
            if old is None:
                yield _Edit(at, at, self._lines(entry_lines(key, new), column))
                continue
            at = self._next_line(self._end(old))
            if kept:
                yield from self.change(old, new, column, bracketed=False)
            else:
                yield self._without_lines(old)

    def _change_bracketed(self, pairs: list[_Pair]) -> Iterator[_Edit]:
        olds = [pair.old for pair in pairs if pair.old]
        staying = [pair.old for pair in pairs if pair.old and pair.kept]
        previous = None
        for old, key, new, kept in pairs:
            if old is None:
                item = inline(new) if key is None else inline({key: new})[1:-1]
                at = self._end(previous) if previous else self._start(staying[0])
                yield _Edit(at, at, f", {item}" if previous else f"{item}, ")
            elif kept:
                previous = old
                yield from self.change(old, new, 0, bracketed=True)
            else:
                yield _Edit(self._start(old), self._past_comma(old))
        if olds[-1] is not staying[-1] and self._past_comma(olds[-1]) == self._end(olds[-1]):
            yield _Edit(self._end(staying[-1]), self._past_comma(staying[-1]))

    def _replace(self, node: Node, new: Spelled, column: int) -> Iterator[_Edit]:
        """A comment beside the old value stays beside the new one."""
        start, end = node.span.start, self._end(node)
        below = self._next_line(end)
        if node.style == "-" and node.key_span:
            yield from map(self._without_lines, node.children)
            start = end = self._past_colon(node)
        elif header := node.style in ("|", ">") and _BLOCK_HEADER.match(self.text, start):
            end = header.end()
            yield _Edit(self._next_line(end), below)
        elif self._is_blank(node):
            start = end
        if not new.head:
            start = len(self.text[:start].rstrip(" "))
        yield _Edit(start, end, f" {new.head}" if start == end and new.head else new.head)
        yield _Edit(below, below, self._lines(new.body, column + 2))

    def _without_lines(self, node: Node) -> _Edit:
        lead, below = self._lead(node), self._next_line(self._end(node))
        start = self._line_start(lead)
        if self.text[start:lead].strip():  # It shares its line with the dash of the item that it is in.
            return _Edit(lead, below, self.newline)
        return _Edit(start, below)

    def _lines(self, lines: list[str], column: int) -> str:
        return "".join(line + self.newline for line in indented(lines, column))

    def _start(self, node: Node) -> int:
        return (node.key_span or node.span).start

    def _lead(self, node: Node) -> int:
        """Where its key or its dash is."""
        return node.key_span.start if node.key_span else self.text.rfind("-", 0, node.span.start)

    def _end(self, node: Node) -> int:
        """The parser's own end takes in the blank lines and comments that follow."""
        if node.style == "-" and node.children:
            return max(map(self._end, node.children))
        if node.key_span and self._is_blank(node):
            return self._past_colon(node)
        start, end = node.span
        return start + len(self.text[start:end].rstrip())

    def _is_blank(self, node: Node) -> bool:
        return node.span.start == node.span.end

    def _past_colon(self, node: Node) -> int:
        return self.text.find(":", (node.key_span or node.span).end) + 1

    def _past_comma(self, node: Node) -> int:
        comma = _COMMA.match(self.text, self._end(node))
        return comma.end() if comma else self._end(node)

    def _line_start(self, index: int) -> int:
        return self.text.rfind("\n", 0, index) + 1

    def _next_line(self, index: int) -> int:
        return self.text.index("\n", index) + 1
