"""Searching Botyard's own manual."""

from functools import cache
from pathlib import Path

from botyard.common.threads import in_thread
from botyard.runtime.contexts import CallContext
from botyard.search.passages import cut
from botyard.tools import Toolset
from botyard.toolsets.parameters import Text
from botyard.toolsets.search.finding import NOTHING, best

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
    return [
        f"[{page.name}: {place.rpartition(' > ')[2]}]\n{text.strip()}"
        for page in sorted(folder.glob("*.md"))
        for place, text in cut(page.read_text("utf-8"))
    ]
