"""The knowledge base as one call sees it."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from botyard.common.names import suggest
from botyard.runtime.contexts import CallContext
from botyard.runtime.outside import note_outside_content
from botyard.runtime.remembering.audiences import Viewer
from botyard.store.records import Article
from botyard.tools import ToolError
from botyard.toolsets.knowledge.folders import Survey
from botyard.toolsets.knowledge.library import Library
from botyard.toolsets.knowledge.pages import is_shared, page_name
from botyard.toolsets.knowledge.shelf import Shelf

FOLDER_PATIENCE_S = 20


@dataclass(frozen=True)
class View:
    context: CallContext
    viewer: Viewer
    collection: str
    """The only one that the call is about, if it names one."""
    shelves: list[Shelf]
    pages: list[Article]
    """The widest audience's first."""
    surveys: dict[str, Survey]
    """Of the folders. One that is still being read has only that to say."""

    @classmethod
    async def of(cls, context: CallContext, collection: str = "") -> Self:
        """Once the folders' changes have been read. Raises `ToolError` for an unknown collection."""
        viewer, bot, library = Viewer.of(context), context.scope.bot, context.facilities.get(Library)
        following = library.follow(context.setup, bot)
        await asyncio.wait([following], timeout=FOLDER_PATIENCE_S)
        busy = Survey(problem="The folder is still being read, so some pages may be missing or out of date.")
        surveys = following.result() if following.done() else dict.fromkeys(bot.knowledge, busy)

        shelves = [library.shelf(context.setup, bot.id, each) for each in dict.fromkeys(viewer.visible)]
        pages = [
            page
            for shelf in shelves
            for page in await shelf.pages()
            if page.kind != "folder" or page.collection in bot.knowledge
        ]
        if collection:
            known = {*surveys, *(page.collection for page in pages)}
            if collection not in known:
                raise ToolError(f"There is no collection '{collection}'. {suggest(collection, known)}")
            pages = [page for page in pages if page.collection == collection]
            surveys = {name: found for name, found in surveys.items() if name == collection}
        return cls(context, viewer, collection, shelves, pages, surveys)

    @property
    def warnings(self) -> list[str]:
        return [f"[{name}: {found.problem}]" for name, found in self.surveys.items() if found.problem]

    def find(self, name: str, *, shared: bool) -> Article:
        """Of two in one collection it is this chat's, unless the whole bot's is asked for."""
        if not (name := page_name(name)):
            raise ToolError("Give the name of a page. list_pages shows what there is.")
        found = [page for page in self.pages if page.name == name and (is_shared(page) or not shared)]
        if not found:
            where = "for the whole bot" if shared else "here"
            raise ToolError(f"There is no page '{name}' {where}. list_pages shows what there is.")
        if len(collections := sorted({page.collection for page in found})) > 1:
            raise ToolError(f"'{name}' is in {' and '.join(collections)}. Give the collection.")
        return found[-1]

    async def showing(self, pages: Iterable[Article]) -> None:
        """What came from outside is outside content each time that it is read."""
        if any(page.outside_content for page in pages):
            await note_outside_content(self.context)
