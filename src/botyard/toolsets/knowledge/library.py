"""A yard's shelves, and the work that goes on behind the calls: reading folders, and embedding."""

import asyncio
from collections import defaultdict
from collections.abc import Coroutine
from typing import Any, TypeVar

from botyard.common.logs import get_logger
from botyard.common.words import Audience
from botyard.definitions.bots import BotSpec
from botyard.runtime.facilities import Facilities
from botyard.runtime.searching import searcher
from botyard.runtime.setup import Setup
from botyard.search.searcher import PATIENCE_S
from botyard.toolsets.knowledge.folders import Folders, Survey
from botyard.toolsets.knowledge.shelf import Shelf

T = TypeVar("T")
MOST_SHELVES = 64

log = get_logger(__name__)


def follow_folders(facilities: Facilities, setup: Setup) -> None:
    """Begin on the bots' folders, so that the first question need not wait for them."""
    for bot in setup.bots.values():
        if bot.knowledge:
            facilities.get(Library).follow(setup, bot)


class Library:
    def __init__(self, facilities: Facilities) -> None:
        self._facilities = facilities
        self._shelves: dict[tuple[str, str], Shelf] = {}
        """The most recently used comes last."""
        self._embedding: dict[Shelf, tuple[asyncio.Task[None], float]] = {}
        """Each with the time until which a query waits for it."""
        self._following: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._tasks: set[asyncio.Task[Any]] = set()
        self._logged: set[str] = set()

    def shelf(self, setup: Setup, bot: str, audience: str) -> Shelf:
        spec, shelf = setup.default.yard.search, self._shelves.pop((bot, audience), None)
        if shelf is None or shelf.spec != spec:
            self._put_away(shelf)
            shelf = Shelf(self._facilities.store, bot, audience, spec)
        self._shelves[bot, audience] = shelf
        if len(self._shelves) > MOST_SHELVES:
            self._put_away(self._shelves.pop(next(iter(self._shelves))))
        return shelf

    def follow(self, setup: Setup, bot: BotSpec) -> asyncio.Task[dict[str, Survey]]:
        """It goes on if whoever waits for it gives up."""
        return self._start(self._follow(setup, bot))

    def embed(self, setup: Setup, shelf: Shelf) -> None:
        """Go on making the vectors that the shelf lacks."""
        embedder = searcher(setup, self._facilities).embedder
        if embedder and (shelf not in self._embedding or self._embedding[shelf][0].done()):
            deadline = asyncio.get_running_loop().time() + PATIENCE_S
            self._embedding[shelf] = self._start(shelf.embed(embedder)), deadline

    async def wait_for_vectors(self, setup: Setup, shelf: Shelf) -> None:
        """Only for the first moments of the work, which are enough for a page or two."""
        self.embed(setup, shelf)
        if shelf in self._embedding:
            task, deadline = self._embedding[shelf]
            await asyncio.wait([task], timeout=max(deadline - asyncio.get_running_loop().time(), 0))

    def note_change(self, setup: Setup, bot: str, audience: str) -> None:
        """Call it in the transaction that changes a page."""

        async def once_committed() -> None:
            await self._facilities.store.write(lambda tx: None)
            await (shelf := self.shelf(setup, bot, audience)).pages()
            self.embed(setup, shelf)

        self._start(once_committed())

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _follow(self, setup: Setup, bot: BotSpec) -> dict[str, Survey]:
        async with self._following[bot.id]:
            shelf = self.shelf(setup, bot.id, Audience.bot(bot.id))
            before = await shelf.pages()
            surveys = await Folders(self._facilities, setup, bot).match(before)
        for problem in {each.problem for each in surveys.values() if each.problem} - self._logged:
            log.warning("In %s's knowledge: %s", bot.id, problem)
            self._logged.add(problem)
        if shelf not in self._embedding or await shelf.pages() is not before:
            self.embed(setup, shelf)
        return surveys

    def _put_away(self, shelf: Shelf | None) -> None:
        if shelf in self._embedding:
            self._embedding.pop(shelf)[0].cancel()

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error(
                "Work on a knowledge base failed, and is taken up again at its next use", exc_info=error
            )
