"""YAML text to a tree, within limits that no file can make expensive."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from botyard.definitions.problems import Unreadable, shorten_key
from botyard.definitions.source import Source
from botyard.definitions.syntax import QUOTE_IT, explain_syntax
from botyard.definitions.tree import Node, Span

DEEPEST = 32
MOST_VALUES = 20_000
MOST_CHARACTERS = 2_000_000
"""Like the other two, counted with aliases expanded."""

_NULLS = {"", "~", "null", "Null", "NULL"}
_TAGS = {None, *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "seq", "map"))}
_MERGE = "<<"

# YAML would take the braces of an unquoted ${NAME} inside [...] or {...} for its own,
# so while it reads they are swapped for two code points that Unicode keeps out of text.
_REFERENCE = re.compile(r"\$\{[^{}\n]*\}")
_HIDE = str.maketrans("{}", "\ufdd0\ufdd1")
_SHOW = str.maketrans("\ufdd0\ufdd1", "{}")


def parse(text: str, source: Source, advice: str = "") -> Node:
    """The file's top mapping. Raises `Unreadable` if there is none: with `advice`, if it is no bot file."""
    text = _REFERENCE.sub(lambda reference: reference[0].translate(_HIDE), text)
    root = _Builder(_events(text), source).document()
    if root is None or root.value is None:
        raise Unreadable(1, advice or "the file is empty. A bot needs at least 'instructions: ...'.")
    if not isinstance(root.value, dict):
        advice = advice or "the file must be 'key: value' lines, such as 'instructions: Be brief.'"
        raise Unreadable(root.line, advice)
    return root


def _events(text: str) -> Iterator[Any]:
    yaml = YAML(typ="safe", pure=True)
    try:
        yield from yaml.parse(text)
    except YAMLError as error:
        raise explain_syntax(error, text) from None
    except (ValueError, OverflowError, AssertionError):
        # The library lets these out for an escape beyond Unicode, and for a YAML version it lacks.
        raise Unreadable(None, "a '\\U' escape or a '%YAML' line cannot be read. Remove it.") from None


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _span(event: Any) -> Span:
    return Span(event.start_mark.index, event.end_mark.index)


def _height(node: Node) -> int:
    return 1 + max(map(_height, node.children), default=0)


class _Builder:
    def __init__(self, stream: Iterator[Any], source: Source) -> None:
        self._stream = stream
        self._source = source
        self._anchors: dict[str, Node | None] = {}
        """None while the anchored value is still being read."""
        self._values = 0
        self._characters = 0

    def document(self) -> Node | None:
        root = None
        for event in self._stream:
            if isinstance(event, events.DocumentStartEvent):
                node = self._node(next(self._stream), 1)
                if root is None or root.value is None:
                    root = node
                elif node.value is not None:
                    raise Unreadable(
                        _line(event), "'---' starts a second document. Give each bot its own file in bots/."
                    )
        return root

    def _node(self, event: Any, depth: int) -> Node:
        if isinstance(event, events.AliasEvent):
            return self._alias(event, depth)
        node = Node(None, _line(event), span=_span(event), style=getattr(event, "style", None) or "")
        if event.tag not in _TAGS:
            raise Unreadable(node.line, f"'!' starts a YAML tag, and tags are not supported. {QUOTE_IT}")
        self._count(node.line, depth, 1, len(getattr(event, "value", "")))
        if event.anchor:
            self._anchors[event.anchor] = None
        if isinstance(event, events.SequenceStartEvent):
            node.value = [self._node(item, depth + 1) for item in self._within(node, event)]
        elif isinstance(event, events.MappingStartEvent):
            node.value = self._mapping(self._within(node, event), depth + 1)
        elif event.style or event.tag or event.value not in _NULLS:
            node.value = event.value.translate(_SHOW)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _within(self, collection: Node, opening: Any) -> Iterator[Any]:
        while not isinstance(event := next(self._stream), events.CollectionEndEvent):
            yield event
        collection.style = "[" if opening.flow_style else "-"
        collection.span = Span(collection.span.start, _span(event).end)

    def _mapping(self, keys: Iterator[Any], depth: int) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        for event in keys:
            written = self._node(event, depth).value
            key = event.value if written is None and isinstance(event, events.ScalarEvent) else written
            if not isinstance(key, str):
                raise Unreadable(_line(event), f"a key cannot be a list or a mapping. {QUOTE_IT}")
            entry = self._node(next(self._stream), depth)
            entry.line, entry.key_span = _line(event), _span(event)
            if first := entries.get(key):
                message = f"{shorten_key(key)!r} is set on lines {first.line} and {entry.line}. Keep one."
                self._source.report(entry.line, "", message)
            else:
                entries[key] = entry
        return self._merged(entries.pop(_MERGE)) | entries if _MERGE in entries else entries

    def _merged(self, merge: Node) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        for other in merge.value if isinstance(merge.value, list) else [merge]:
            if not isinstance(other.value, dict):
                raise Unreadable(merge.line, "'<<' merges mappings only, as in '<<: *name'.")
            entries = other.value | entries
        return entries

    def _alias(self, event: Any, depth: int) -> Node:
        line = _line(event)
        if event.anchor not in self._anchors:
            raise Unreadable(line, f"'*' starts an alias, but no '&' above has that name. {QUOTE_IT}")
        if (anchored := self._anchors[event.anchor]) is None:
            raise Unreadable(line, "this alias is inside the value that it stands for, so it never ends.")
        nodes = list(anchored.walk())
        texts = [text for node in nodes for text in (node.value, *node.entries) if isinstance(text, str)]
        self._count(line, depth + _height(anchored) - 1, len(nodes), sum(map(len, texts)))
        return replace(anchored.copy(), span=_span(event), key_span=None, style="*")

    def _count(self, line: int, depth: int, values: int, characters: int) -> None:
        self._values += values
        self._characters += characters
        if depth > DEEPEST:
            raise Unreadable(line, f"values are nested more than {DEEPEST} deep. Flatten them.")
        if self._values > MOST_VALUES or self._characters > MOST_CHARACTERS:
            raise Unreadable(
                line,
                f"with its aliases expanded, the file is over the limit of {MOST_VALUES:,} values "
                f"or {MOST_CHARACTERS:,} characters. Use fewer.",
            )
