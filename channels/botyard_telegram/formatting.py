"""Markdown as Telegram shows it: text with entities beside it, so that nothing needs escaping."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from aiogram.types import MessageEntity
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from botyard.channel import Sender, utf16_length

# A link definition renders as nothing, and splitting may part it from its use.
_PARSER = MarkdownIt("js-default").disable(["table", "reference"])
_STYLES = {"strong": "bold", "heading": "bold", "em": "italic", "s": "strikethrough"}
_MENTION = re.compile(r"(?<![A-Za-z0-9])@(?=\w|$)")
_ADDRESS_WITH_AT = re.compile(r"(https?://[^\s@]+/@\S*[\w/])")
_HALF_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\([^()\s]*\Z")
_BARE_MARKS = re.compile(r"(?<!\S)[-*_~`#>]{1,6}\Z|(?<!~)~\Z")
_OPENER = re.compile(r"(?<![\w*~])(?:\*{1,3}|_{1,2}|~~)(?=[\w`\"'\[])")
WORD_JOINER = "\u2060"
"""Invisible, and enough to keep Telegram from reading `@name` as a mention."""


class Rendering:
    """With `plain`, there is no formatting and each link's address is spelled out."""

    def __init__(self, markdown: str, *, plain: bool = False, mention: Sender | None = None) -> None:
        self.entities: list[MessageEntity] = []
        self._plain = plain
        self._pieces: list[str] = []
        self._length = 0
        self._open: list[str] = []
        self._indent = ""
        if mention:
            self._write(_defused(mention.name))
            url = f"tg://user?id={mention.id}"
            self.entities.append(MessageEntity(type="text_link", offset=0, length=self._length, url=url))
            self._write("\n" if markdown else "")
        self._blocks(_tree(markdown), "\n\n")
        if not self.text.strip():
            # Telegram refuses an empty message, which is what a lone "#" renders as.
            self.entities.clear()
            self._pieces, self._length = [], 0
            self._write(_defused(markdown.strip()))

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def add_status(self, status: str, limit: int) -> None:
        """Put a line of plain words under the text, if there is room."""
        gap, line = "\n\n" if self._length else "", _defused(status)
        if line and self._length + utf16_length(gap + line) <= limit:
            self._write(gap)
            with self._entity("italic"):
                self._write(line)

    def _write(self, text: str) -> None:
        self._pieces.append(text)
        self._length += utf16_length(text)

    @contextmanager
    def _entity(self, kind: str, url: str | None = None, language: str | None = None) -> Iterator[None]:
        start, nested = self._length, kind in self._open
        self._open.append(kind)
        yield
        self._open.pop()
        if self._length > start and not nested and not self._plain:
            size = self._length - start
            self.entities.append(
                MessageEntity(type=kind, offset=start, length=size, url=url, language=language)
            )

    def _blocks(self, parent: SyntaxTreeNode, gap: str) -> None:
        for index, block in enumerate(parent.children):
            if index:
                self._write(gap if block.type in ("fence", "code_block") else gap + self._indent)
            self._node(block)

    def _children(self, parent: SyntaxTreeNode) -> None:
        for child in parent.children:
            self._node(child)

    def _node(self, node: SyntaxTreeNode) -> None:
        match node.type:
            case "text":
                self._words(node.content)
            case "softbreak" | "hardbreak":
                self._write("\n" + self._indent)
            case "hr":
                self._write("———")
            case "code_inline":
                self._code("code", node.content)
            case "fence" | "code_block":
                self._code("pre", node.content.removesuffix("\n"), next(iter(node.info.split()), None))
            case "link" | "image":
                self._link(node, str(node.attrs.get("href") or node.attrs.get("src") or ""))
            case "blockquote":
                with self._entity("blockquote"):
                    self._blocks(node, "\n\n")
            case "bullet_list" | "ordered_list":
                self._blocks(node, "\n")
            case "list_item":
                self._write(f"{node.info}{node.markup} " if node.info else "• ")
                self._indent += "   "
                self._blocks(node, "\n")
                self._indent = self._indent[:-3]
            case kind if kind in _STYLES:
                with self._entity(_STYLES[kind]):
                    self._children(node)
            case _:
                self._children(node)

    def _words(self, text: str) -> None:
        for index, piece in enumerate(_ADDRESS_WITH_AT.split(text)):
            if index % 2:
                # Defusing breaks the visible address, so a link carries the real one.
                with self._entity("text_link", url=piece):
                    self._write(_defused(piece))
            else:
                self._write(_defused(piece))

    def _code(self, kind: str, code: str, language: str | None = None) -> None:
        """Telegram finds no mentions in code, so it stays fit to copy. A link cannot hold code."""
        if self._plain or "text_link" in self._open:
            self._write(_defused(code))
        else:
            with self._entity(kind, language=language):
                self._write(code)

    def _link(self, node: SyntaxTreeNode, url: str) -> None:
        if node.info == "auto" or not node.children:
            self._words(node.children[0].content if node.children else url)
        elif re.match(r"https?://", url, re.IGNORECASE) and not self._plain:
            with self._entity("text_link", url=url):
                self._children(node)
        else:
            # Among the other schemes is tg://user, which would be a mention.
            self._children(node)
            self._words(f" ({url})" if url else "")


def mended(markdown: str) -> str:
    """Close what is still open in half-written Markdown, so that its marks do not flash by."""
    text = _HALF_LINK.sub(r"\1", _BARE_MARKS.sub("", markdown.rstrip())).rstrip()
    last = next((token for token in reversed(_PARSER.parse(text)) if token.content), None)
    if not last or not last.children:
        return text
    # Marks that found their partners are no longer in the text.
    loose = "".join(token.content if token.type == "text" else "x" for token in last.children)
    prose, tick, _ = loose.partition("`")
    return text + tick + "".join(reversed(_OPENER.findall(prose + tick)))


@lru_cache(maxsize=1)
def _tree(markdown: str) -> SyntaxTreeNode:
    """Measuring renders each text twice, and parsing is most of the cost."""
    return SyntaxTreeNode(_PARSER.parse(markdown))


def _defused(text: str) -> str:
    return _MENTION.sub("@" + WORD_JOINER, text)
