"""Cutting a document into passages that are short enough to embed, and can be cited."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter

LONGEST_PASSAGE = 1200
LONGEST_HEADING = 100

_FRONT_MATTER = re.compile(r"---\n(?=\w[\w-]*:).*?\n---\n", re.DOTALL)
_PDF_PAGE = re.compile(r"^(?=\[Page \d+\]\n)", re.MULTILINE)
_SEAMS = ("\n\n", "\n", ". ", "。", " ")
"""Where to cut a block that is too long, the best first."""


def cut(text: str) -> Iterator[tuple[str, str]]:
    """Each passage after its place: its headings, or its page in a PDF. Joined, they are the text again.

    Lines must end in \\n alone.
    """
    blocks = _pdf_pages(text) if text.startswith("[Page 1]\n") else _markdown_blocks(text)
    for place, section in groupby(blocks, itemgetter(0)):
        passage = ""
        for piece in (piece for _, block in section for piece in _pieces(block)):
            if len(passage) + len(piece) > LONGEST_PASSAGE:
                yield place, passage
                passage = ""
            passage += piece
        yield place, passage


def _pdf_pages(text: str) -> Iterator[tuple[str, str]]:
    return ((page[1 : page.index("]")], page) for page in _PDF_PAGE.split(text) if page)


def _markdown_blocks(text: str) -> Iterator[tuple[str, str]]:
    """A heading is part of the block after it, and is thus never a passage by itself."""
    from markdown_it import MarkdownIt

    waiting = front[0] if (front := _FRONT_MATTER.match(text)) else ""
    body = text[len(waiting) :]
    lines = re.split(r"(?<=\n)", body)
    starts: dict[int, tuple[int, str] | None] = {0: None}
    for token, inner in pairwise([*MarkdownIt().disable("inline").parse(body), None]):
        if token and token.map and token.level == 0:
            is_heading = token.type == "heading_open"
            starts[token.map[0]] = (int(token.tag[1]), inner.content) if is_heading and inner else None

    headings: dict[int, str] = {}
    for start, end in pairwise([*starts, len(lines)]):
        waiting += "".join(lines[start:end])
        if heading := starts[start]:
            level, title = heading
            headings = {above: each for above, each in headings.items() if above < level}
            headings[level] = " ".join(title.split())[:LONGEST_HEADING]
        if end == len(lines) or (not heading and waiting.strip()):
            yield " > ".join(headings.values()), waiting
            waiting = ""


def _pieces(block: str) -> Iterator[str]:
    start = 0
    while len(block) - start > LONGEST_PASSAGE:
        limit = start + LONGEST_PASSAGE
        seams = ((block.rfind(seam, start + LONGEST_PASSAGE // 2, limit), seam) for seam in _SEAMS)
        end = next((at + len(seam) for at, seam in seams if at >= 0), limit)
        yield block[start:end]
        start = end
    yield block[start:]
