"""Fitting Markdown to a platform."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, zip_longest

from markdown_it import MarkdownIt
from markdown_it.token import Token

NARROW = 44
"""Columns of monospace text that a phone shows without wrapping."""

_BLOCKS = MarkdownIt("js-default").disable(["inline", "reference"])
_INLINE = MarkdownIt("js-default")
_LEAVES = ("paragraph_open", "heading_open", "fence", "code_block", "table_open", "hr")
_MARKER = r"(?:[-+*]|\d{1,9}[.)])(?=\s|$)"
_MARGIN = re.compile(rf"(?:[ \t]*(?:>|{_MARKER}))*[ \t]*")
_ITEM = re.compile(rf"[ >]*{_MARKER} {{0,4}}")
_SPAN = re.compile(
    r"(?<!`)(`+)[^`].{0,500}?(?<!`)\1(?!`)"
    r"|!?\[[^\[\]]{0,500}\]\([^()]{0,2000}\)"
    r"|(\*{1,3}|(?<!\w)_{1,3}|~~)[^\s*_~].{0,500}?(?<![\s*])\2",
    re.DOTALL,
)

# How good a position is for a cut, from worst to best.
_NEVER, _LETTER, _IN_SPAN, _WORD, _SENTENCE, _LINE, _BLOCK = range(7)
_NO_NEW_BLOCK = rf"(?![\s#>]|```|~~~|{_MARKER})"
_BREAKS = {
    _WORD: re.compile(rf"[ \t]{_NO_NEW_BLOCK}"),
    _SENTENCE: re.compile(rf"(?:[.!?…][\"'”)*_]{{0,3}} |[。！？]){_NO_NEW_BLOCK}"),
    _LINE: re.compile(r"\n"),
}
_INSIDE_SPAN = bytes(min(rank, _IN_SPAN) for rank in range(256))


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def tables_as_text(markdown: str) -> str:
    """Rewrite tables so that they read well where Markdown tables are not shown."""
    lines = _lines(markdown)
    tables = [token.map for token in _BLOCKS.parse(markdown) if token.type == "table_open" and token.map]
    for first, end in reversed(tables):
        lead = _lead(lines[first])
        margin = _margin(lines[first])
        header = _cells(lines[first][len(lead) :])
        rule, *rows = (_cells(re.sub(r"^[\s>]*", "", line)) for line in lines[first + 1 : end])
        top, *rest = _aligned([header, *rows], rule) or _records(header, rows)
        lines[first:end] = [lead + top, *((margin + line).rstrip() for line in rest)]
    return "\n".join(lines) if tables else markdown


def _cells(row: str) -> list[str]:
    """The parser drops cells that have no header, so rows are read from the source."""
    cells = re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", row.strip()))
    return [re.sub(r"<br ?/?>", " ", cell).replace("\\|", "|").strip() for cell in cells]


def _aligned(rows: list[list[str]], rule: list[str]) -> list[str] | None:
    """The table as a code block, unless it is too wide or means something that one cannot show."""
    from wcwidth import ljust, rjust, width  # Its tables take 3 MB, and few messages need them.

    columns = []
    for cells, dashes in zip_longest(zip_longest(*rows, fillvalue=""), rule, fillvalue=""):
        parsed = [_INLINE.parseInline(cell)[0].children or [] for cell in cells]
        if any(token.type in ("link_open", "image", "s_open") for cell in parsed for token in cell):
            return None
        top, *rest = texts = ["".join(token.content for token in cell) for cell in parsed]
        size = max(map(width, texts))
        pad = rjust if dashes.endswith("-:") and not dashes.startswith(":") else ljust
        columns.append([pad(text, size) for text in (top, "-" * size, *rest)])
    lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
    if any(width(line) > NARROW or "```" in line for line in lines):
        return None
    return ["```", *lines, "```"]


def _records(header: list[str], rows: list[list[str]]) -> list[str]:
    lines = []
    for row in rows:
        fields = [(name, value) for name, value in zip_longest(header, row, fillvalue="") if value]
        for index, (name, value) in enumerate(fields):
            label = name if index or "*" in name else f"**{name}**"
            lines.append(("- " if index else "") + (f"{label}: {value}" if name else value))
        lines.append("")
    return lines[:-1] if any(lines) else [", ".join(header)]


def split_markdown(markdown: str, limit: int, measure: Callable[[str], int] = len) -> list[str]:
    """Cut text into well-formed parts that each measure at most `limit`, losing nothing."""
    if not markdown.strip():
        return []
    size = measure(markdown)
    if size <= limit:
        return [markdown]
    return list(_Splitter(markdown, limit, measure, stride=max(1, limit * len(markdown) // size)).parts())


@dataclass(frozen=True)
class _Block:
    """A paragraph, heading, code block or table. A cut within its body adds `closing` and `opening`."""

    start: int
    end: int
    body: range
    margin: str
    opening: str
    closing: str


class _Splitter:
    """Ranks every position once, then takes the best cut within each `stride` of source text."""

    def __init__(self, markdown: str, limit: int, measure: Callable[[str], int], stride: int) -> None:
        self.limit, self.measure, self.stride = limit, measure, stride
        self.lines = _lines(markdown)
        self.text = "\n".join(self.lines)
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.ranks = bytearray(len(self.text) + 2)
        self.blocks: list[_Block] = []
        self.items: list[list[tuple[int, int]]] = [[] for _ in self.starts]
        """For each line, where the list items around it start and how far they indent it."""
        after_heading = False
        for token in _BLOCKS.parse(self.text):
            if token.map and token.type == "list_item_open":
                self._add_item(*token.map)
            elif token.map and token.type in _LEAVES:
                self._add_block(token, *token.map)
                self.ranks[self.blocks[-1].start] = _WORD if after_heading else _BLOCK
                after_heading = token.type == "heading_open"

    def _add_item(self, first: int, end: int) -> None:
        outer = max((indent for _, indent in self.items[first]), default=0)
        if marker := _ITEM.match(self.lines[first].expandtabs(4), outer):
            for line in range(first, end):
                self.items[line].append((self.starts[first], marker.end()))

    def _add_block(self, token: Token, first: int, end: int) -> None:
        margin, opening, closing = _margin(self.lines[first]), "", ""
        top, bottom = first, end
        if token.type == "fence":
            top, bottom = first + 1, min(end, first + 1 + len(token.content.removesuffix("\n").split("\n")))
            opening, closing = f"{margin}{token.markup}{token.info}\n", f"\n{margin}{token.markup}"
        elif token.type == "table_open":
            top = first + 2
            opening = f"{margin}{self.lines[first][len(margin) :]}\n{self.lines[first + 1]}\n"
        if len(opening + closing) > self.stride // 2:
            top, bottom, opening, closing = first, end, "", ""
        lead = len(_lead(self.lines[first])) if top == first else len(margin)
        body = range(self.starts[top] + lead + 1, self.starts[bottom] - 1)
        self.blocks.append(_Block(self.starts[first], self.starts[end], body, margin, opening, closing))
        self.ranks[body.start : body.start + len(body)] = bytes([_LETTER]) * len(body)
        for rank, pattern in _BREAKS.items():
            for found in pattern.finditer(self.text, body.start - 1, body.stop):
                self.ranks[found.end()] = rank if found.end() in body else _NEVER
        if token.type not in ("fence", "code_block"):
            for span in _SPAN.finditer(self.text, body.start - 1, body.stop):
                inside = slice(span.start() + 1, span.end())
                self.ranks[inside] = self.ranks[inside].translate(_INSIDE_SPAN)

    def parts(self) -> Iterator[str]:
        start = 0
        while start < len(self.text):
            cut, part = self._next_part(start)
            if self.text[start:cut].strip():
                yield part
            start = cut

    def _next_part(self, start: int) -> tuple[int, str]:
        # The bare slice is for a limit too small to hold the margin or fence around one letter.
        for build in (self._part, lambda start, cut: self.text[start:cut]):
            reach = self.stride
            while reach:
                cut = self._best_cut(start, start + reach)
                part = build(start, cut)
                size = self.measure(part)
                if size <= self.limit:
                    return cut, part
                shorter = int(min(reach, cut - start) * min(self.limit / size, 0.95))
                reach = max(shorter, 1) if reach > 1 else 0
        raise ValueError(f"a limit of {self.limit} is too small for {self.text[start]!r}")

    def _best_cut(self, start: int, stop: int) -> int:
        if stop >= len(self.text):
            return len(self.text)
        block = self._block_at(stop)
        if block and block.opening and block.start >= start and self._fits_alone(block):
            return block.start if block.start > start else block.end
        # A good cut that leaves the part nearly empty loses to a fair one that fills it.
        for earliest in (start + (stop - start) // 3, start):
            for rank in (_BLOCK, _LINE, _SENTENCE, _WORD):
                if (cut := self.ranks.rfind(rank, earliest + 1, stop + 1)) > 0:
                    return cut
        if (cut := self.ranks.rfind(_IN_SPAN, start + 1, stop + 1)) > 0:
            return cut
        from wcwidth import grapheme_boundary_before

        cut = self.ranks.rfind(_LETTER, start + 1, stop + 1)
        cut = cut if cut > 0 else stop
        return start + (grapheme_boundary_before(self.text[start : cut + 1], cut + 1 - start) or cut - start)

    def _fits_alone(self, block: _Block) -> bool:
        short = block.end - block.start <= 2 * self.stride
        return short and self.measure(self._part(block.start, block.end)) <= self.limit

    def _block_at(self, position: int) -> _Block | None:
        index = bisect_right(self.blocks, position, key=lambda block: block.start) - 1
        return self.blocks[index] if index >= 0 and position < self.blocks[index].end else None

    def _part(self, start: int, cut: int) -> str:
        """The text between two cuts, made to stand on its own."""
        first = bisect_right(self.starts, start) - 1
        text, opening = self.text[start:cut], ""
        if (block := self._block_at(start)) and start in block.body:
            opening = block.opening
            text = text if start == self.starts[first] else block.margin + text
        if (block := self._block_at(cut)) and cut in block.body and block.closing:
            text = text.removesuffix("\n") + block.closing
        lines: list[str] = []
        indent = 0
        # The lines of an item whose marker is in an earlier part would otherwise read as indented code.
        for number, line in enumerate((opening + text.rstrip()).split("\n"), first - opening.count("\n")):
            around = self.items[max(number, first)]
            before, indent = indent, max((size for opened, size in around if opened < start), default=0)
            if indent < before and lines[-1].strip():
                lines.append("")
            lines.append(_dedent(line, indent))
        return "\n".join(lines).lstrip("\n")


def _lines(markdown: str) -> list[str]:
    return re.split(r"\r\n?|\n", markdown)


def _lead(line: str) -> str:
    """The quote marks, list markers and indentation that a block's first line begins with."""
    return found[0] if (found := _MARGIN.match(line)) else ""


def _margin(line: str) -> str:
    """What the lines after this one begin with, to stay in the same quotes and list items."""
    return re.sub(r"[^>\s]", " ", _lead(line))


def _dedent(line: str, columns: int) -> str:
    spaces = len(line) - len(line.lstrip(" \t"))
    return line[next((n for n in range(spaces) if len(line[:n].expandtabs(4)) >= columns), spaces) :]
