"""The `knowledge` and `search_collections` tools."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeInt

from botyard.common.words import PermissionClass
from botyard.runtime.contexts import CallContext
from botyard.runtime.finish import Finish
from botyard.tools import Arguments, tool
from botyard.toolsets.knowledge import reading, sources, writing
from botyard.toolsets.knowledge.lint import lint
from botyard.toolsets.knowledge.view import View
from botyard.toolsets.parameters import Text

TIME_LIMIT_S = 180
"""Enough for ingest to finish the last source that it begins."""

_ACTIONS: dict[str, PermissionClass] = {
    "query": "read",
    "get_page": "read",
    "list_pages": "read",
    "lint": "read",
    "save": "write",
    "add_source": "write",
    "ingest": "write",
    "delete": "delete",
}


def _at_most(length: int) -> AfterValidator:
    """Unlike `max_length`, it adds nothing to the schema that every request carries."""

    def checked(text: str) -> str:
        if len(text) > length:
            raise ValueError(f"it can have at most {length:,} characters")
        return text.strip()

    return AfterValidator(checked)


def _may_be_for_everyone(arguments: Arguments) -> bool:
    action: str = arguments["action"]
    return action == "ingest" or (_ACTIONS[action] != "read" and arguments["shared"])


async def _host(context: CallContext, arguments: Arguments) -> list[str]:
    """It raises for a refused address, so that nobody is asked to approve one."""
    if arguments["action"] != "add_source" or not sources.is_url(arguments["source"]):
        return []
    url = sources.checked_url(arguments["source"], await sources.reach(context))
    return [(url.raw_host or "").rstrip(".")]


@tool(actions=_ACTIONS, contained=True, lasting=_may_be_for_everyone, hosts_of=_host, timeout_s=TIME_LIMIT_S)
async def knowledge(
    context: CallContext,
    action: Literal["query", "get_page", "list_pages", "save", "add_source", "ingest", "lint", "delete"],
    query: Annotated[str, _at_most(500)] = "",
    # With the length in it, the pattern would compile to 4 MB.
    collection: Annotated[str, Field(pattern=r"^[\w-]*$", max_length=40)] = "",
    page: Annotated[str, _at_most(2000)] = "",
    text: str = "",
    source: Annotated[str, _at_most(2000)] = "",
    shared: bool = False,
    offset: NonNegativeInt = 0,
) -> str | Finish:
    """The bot's documents, as pages in collections. query finds passages to answer from and cite.
    save writes a whole page. add_source makes one from a URL or a file's path; ingest rereads sources.

    Args:
        shared: For everyone who uses this bot. Only if asked to.
    """
    if action == "save":
        return await writing.save(context, collection, page, text, shared=shared)
    if action == "add_source":
        return await writing.add_source(context, collection, page, source, shared=shared)
    view = await View.of(context, collection)
    match action:
        case "query":
            return await reading.query(view, query)
        case "get_page":
            return await reading.get_page(view, page, offset, shared=shared)
        case "list_pages":
            return await reading.list_pages(view, offset)
        case "lint":
            return await lint(view, offset)
        case "ingest":
            return await writing.ingest(view, page, shared=shared)
        case "delete":
            return writing.delete(view, page, shared=shared)


@tool(permission="read")
async def search_collections(context: CallContext, query: Text) -> str:
    """Find the collections of the knowledge base that are about something."""
    return await reading.search_collections(await View.of(context), query)
