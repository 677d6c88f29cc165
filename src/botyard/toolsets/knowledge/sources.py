"""Where pages are read from: an address, or one of the conversation's files."""

import asyncio
from dataclasses import replace

from yarl import URL

from botyard.common.confinement import Unreadable
from botyard.common.documents import text_of
from botyard.common.hosts import Hosts
from botyard.policy.policies import policies_on
from botyard.policy.verdicts import verdicts
from botyard.runtime.contexts import CallContext
from botyard.runtime.hosts import hosts_granted
from botyard.store import Transaction
from botyard.store.files import FileInfo
from botyard.store.records import Article
from botyard.tools import ToolError
from botyard.toolsets.files.folder import LARGEST_FILE, MB, Folder, is_from_browser, normalised
from botyard.toolsets.knowledge.pages import Draft
from botyard.toolsets.web.client import send
from botyard.toolsets.web.guard import HTTP, check_url
from botyard.toolsets.web.messages import Request
from botyard.toolsets.web.tools import TIME_LIMIT_S

KNOWLEDGE = "memory__knowledge"


def is_url(source: str) -> bool:
    return "://" in source


async def reach(context: CallContext) -> Hosts:
    """The binding's own `hosts`, or else no more than the agent may fetch without asking."""
    if context.binding.hosts is not None:
        return context.reach
    fetch, scope = context.toolbox.reachable.get("web__web_fetch"), context.scope
    if (
        fetch is None
        or verdicts(fetch.tool, scope) != ["allow"]
        or policies_on(fetch.tool, fetch.tool.classes().items(), scope)
    ):
        raise ToolError(
            "This agent may not read web pages freely, so an address cannot be a source. "
            "Its author can allow that with `hosts` in the memory binding."
        )
    ask_first = fetch.binding.ask_first or context.binding.ask_first
    grants = fetch.binding.model_copy(update={"ask_first": ask_first})
    return await hosts_granted(context.facilities.store, context.bot, KNOWLEDGE, grants)


def checked_url(source: str, hosts: Hosts) -> URL:
    url = check_url(source, hosts, HTTP)
    if url.user or url.password:
        raise ToolError("A source's address is shown in citations, so it cannot hold a user or a password.")
    return url


async def read_source(context: CallContext, page: Article) -> Draft:
    """Raises `Unreadable` or `ToolError`."""
    if page.kind == "url":
        text = await _fetch(page.source, await reach(context))
    else:

        def load(tx: Transaction) -> tuple[FileInfo, bytes]:
            file = _file(tx, context, page.source)
            return file, tx.files.get(file.id).content

        file, content = await context.facilities.store.read(load)
        text, page = await text_of(content, file.path), replace(page, stamp=_stamp(file))
    page = replace(page, problem="", written_at=context.facilities.clock.now())
    return await Draft.of(page, text, context.setup.default.yard.search.language)


def file_has_changed(tx: Transaction, context: CallContext, page: Article) -> bool:
    """A file at the same path in another conversation is another file. One that is gone leaves its page."""
    try:
        stamp = _stamp(_file(tx, context, page.source))
    except ToolError:
        return False
    return stamp != page.stamp and stamp.split()[:-1] == page.stamp.split()[:-1]


def _stamp(file: FileInfo) -> str:
    return f"{file.folder or file.audience} {file.id}"


def _file(tx: Transaction, context: CallContext, path: str) -> FileInfo:
    """An attachment is the conversation's, even if the file tools work in the folder that lasts."""
    path, own = normalised(path), Folder.of(tx, context, lasting=False)
    reader = context.toolbox.reachable.get("files__read_file")
    may_last = reader and (reader.binding.workspace == "bot" or is_from_browser(path))
    return (Folder.of(tx, context, lasting=True) if may_last and not own.list(path) else own).find(path)


async def _fetch(source: str, hosts: Hosts) -> str:
    try:
        async with asyncio.timeout(TIME_LIMIT_S):
            response = await send(
                Request("GET", checked_url(source, hosts), largest_body=LARGEST_FILE), hosts
            )
    except TimeoutError:
        raise Unreadable(f"it did not answer within {TIME_LIMIT_S} s") from None
    if response.status >= 300:
        raise Unreadable(f"it answered HTTP {response.status}")
    if response.cut_off:
        raise Unreadable(f"it has over {LARGEST_FILE // MB} MB")
    if response.content_type.endswith(("html", "xhtml+xml")):
        return await text_of(response.body, "page.html")
    return (
        response.text
        if response.charset and response.content_type.startswith("text/")
        else await text_of(response.body, "")
    )
