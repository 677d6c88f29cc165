"""Brings a file's tree into the form of the spec: shorthands written out, variables filled in, blanks gone.

From then on one path names the same value in the tree, in the spec and in pydantic's errors.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import get_origin

from annotated_types import MinLen
from pydantic import SecretStr

from botyard.common import secrets
from botyard.common.names import suggest
from botyard.common.words import API
from botyard.definitions.fields import OnChannel, OneOrMore, ShortFor
from botyard.definitions.problems import shorten_key
from botyard.definitions.shapes import Key, Shape
from botyard.definitions.source import Source
from botyard.definitions.tree import Node
from botyard.definitions.variables import fill_in

_BOTS = "bot"
"""What stands for the channel in a bot's principal."""


@dataclass
class Fitter:
    source: Source
    env: Mapping[str, str] | None
    """Without one, `${NAME}` is only text."""
    channels: Collection[str]

    def fit(self, root: Node, shape: Shape) -> None:
        self._fit(root, shape, "")

    def _fit(self, node: Node, shape: Shape, where: str) -> None:
        node.where = where
        if shape.mark(OneOrMore) and not isinstance(node.value, list):
            self._fit_single(node, shape)
        elif (short := shape.mark(ShortFor)) and isinstance(node.value, str):
            self._fit_short(node, shape, short.key)
        elif isinstance(node.value, list) and get_origin(shape.annotation) is not dict:
            for item in node.value:
                self._fit(item, shape.item, where)
                item.dropped |= _is_blank(item)
        elif isinstance(node.value, dict) and (keys := shape.keys) is not None:
            self._fit_keys(node, keys, "channel" if shape.is_channels else "key")
        elif isinstance(node.value, dict):
            for name, entry in node.value.items():
                shown = shorten_key(name) if entry.value is None else name
                self._fit_named(entry, shape.item, _join(where, shown))
        else:
            self._fit_scalar(node, shape)
        node.faulty |= any(child.faulty and child.dropped for child in node.children)

    def _fit_single(self, node: Node, shape: Shape) -> None:
        item = replace(node)
        node.value = [item]
        self._fit(node, shape, node.where)
        if isinstance(item.value, str) and "," in item.value:
            message = "this is read as one item, commas and all. For several, write a list: [one, two]."
            self.source.report(node.line, node.where, message, warning=True)

    def _fit_short(self, node: Node, shape: Shape, key: str) -> None:
        self._fit_scalar(node, (shape.keys or {})[key].shape)
        if not _is_blank(node):
            node.value = {key: replace(node)}

    def _fit_named(self, entry: Node, shape: Shape, where: str) -> None:
        """An entry whose name alone says something, such as an agent or a channel, counts even if empty."""
        if entry.value is None and shape.keys is not None:
            entry.value = {}
        self._fit(entry, shape, where)

    def _fit_keys(self, node: Node, keys: dict[str, Key], noun: str) -> None:
        entries = node.entries
        for name in [name for name in entries if name not in keys]:
            self._correct(node, name, keys, noun)
        for name, entry in list(entries.items()):
            key, where = keys[name], _join(node.where, name)
            entry.attribute = key.attribute
            if noun == "channel":
                self._fit_named(entry, key.shape, where)
            elif entry.value is None:
                entry.where, entry.dropped = where, True
            else:
                self._fit(entry, key.shape, where)
                entry.dropped |= _came_out_empty(entry, key)

    def _correct(self, node: Node, name: str, keys: dict[str, Key], noun: str) -> None:
        """Reports an unknown key and reads on as if it were the nearest one, so that it is one mistake."""
        entry = node.entries.pop(name)
        word, colon, _ = name.partition(":")
        near = get_close_matches(word.lower(), keys, n=1)
        advice = "Put a space after the colon." if colon and word in keys else suggest(word, keys)
        self.source.report(entry.line, node.where, f"unknown {noun} {shorten_key(name)!r}. {advice}")
        entry.faulty = True
        if near and near[0] not in node.entries:
            node.entries[near[0]] = entry
        else:
            node.faulty = True

    def _fit_scalar(self, node: Node, shape: Shape) -> None:
        if self.env is None:
            return
        fill_in(node, self.env, self.source)
        if not isinstance(node.value, str) or node.dropped:
            return
        if shape.annotation is SecretStr:
            secrets.remember_unless_ordinary(node.where.rpartition(".")[2], node.value)
        if re.fullmatch(r"[“‘]\S*[”’]", node.value):
            message = "curly quotes are read as part of the value. Use straight ones."
            self.source.report(node.line, node.where, message, warning=True)
        if shape.mark(OnChannel) and (prefix := re.fullmatch(r"([\w-]+):(\S*)", node.value)):
            channel, rest = prefix.groups()
            if channel not in (_BOTS, API, *self.channels):
                self.source.refuse(node, f"unknown channel '{channel}'. {suggest(channel, self.channels)}")
            elif node.variables and not rest:
                node.value = ""  # As in `telegram:${OWNER:-}`, which names nobody.


def _is_blank(node: Node) -> bool:
    return node.value is None or node.value == ""


def _came_out_empty(entry: Node, key: Key) -> bool:
    """Whether empty variables leave a key at its default. A list stays, since an empty fence is a fence."""
    if key.required or not any(node.variables for node in entry.walk()):
        return False
    if key.shape.is_list:
        return key.shape.mark(MinLen) is not None and all(item.dropped for item in entry.children)
    return _is_blank(entry)


def _join(where: str, name: str) -> str:
    return f"{where}.{name}" if where else name
