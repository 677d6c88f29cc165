"""Searching Botyard's own manual."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

from botyard.common.threads import in_thread
from botyard.runtime.contexts import CallContext
from botyard.tools import Toolset
from botyard.toolsets.parameters import Text
from botyard.toolsets.search.finding import NOTHING, best

PASSAGE_CHARS = 1200
"""A passage ends with the first paragraph, table or example that takes it past this."""

_PACKAGE = Path(__file__).parents[2]

toolset = Toolset()


@toolset.tool(permission="read")
async def search_ai_docs(context: CallContext, query: Text) -> str:
    """Search the manual of Botyard, the framework that you run on: its files, commands, tools and limits."""
    return "\n\n".join(await best(context, query, await in_thread(_manual), str)) or NOTHING


@cache
def _manual() -> list[str]:
    """A wheel carries docs/ inside the package. A checkout has it at the top."""
    folder = _PACKAGE / "manual" if (_PACKAGE / "manual").is_dir() else _PACKAGE.parents[1] / "docs"
    return [passage for page in sorted(folder.glob("*.md")) for passage in _passages(page)]


def _passages(page: Path) -> Iterator[str]:
    from markdown_it import MarkdownIt

    text = page.read_text("utf-8")
    lines = text.splitlines(keepends=True)
    blocks = {each.map[0]: each.type for each in MarkdownIt().parse(text) if each.map and each.level == 0}
    heading = passage = ""
    for start, end in pairwise([*blocks, len(lines)]):
        block = "".join(lines[start:end])
        if blocks[start] == "heading_open":
            heading = block.strip("# \n")
            continue
        passage += block
        if len(passage) > PASSAGE_CHARS or blocks.get(end, "heading_open") == "heading_open":
            yield f"[{page.name}: {heading}]\n{passage.rstrip()}"
            passage = ""
