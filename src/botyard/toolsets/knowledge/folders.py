"""Keeping the collections that a bot's file names in step with their folders."""

import asyncio
import hashlib
import stat
from collections.abc import Awaitable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from botyard.common.confinement import Unreadable
from botyard.common.documents import text_of
from botyard.common.logs import get_logger
from botyard.common.secrets import redact
from botyard.common.threads import in_thread
from botyard.common.words import Audience
from botyard.definitions.bots import BotSpec
from botyard.definitions.grants import Grants
from botyard.runtime.facilities import Facilities
from botyard.runtime.folders.disk import Disk
from botyard.runtime.folders.granted import granted_folder, off_limits
from botyard.runtime.setup import Setup
from botyard.store.records import Article
from botyard.tools import ToolError
from botyard.toolsets.files.folder import LARGEST_FILE
from botyard.toolsets.knowledge.pages import Draft, delete, page_name

MOST_ENTRIES = 10_000
ENDINGS = (".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".html", ".htm", ".xhtml", ".pdf")

_AT_ONCE = 4
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".ico")
"""They are there to be linked to, so it is no fault that they are not read."""

log = get_logger(__name__)


@dataclass
class Survey:
    """What a folder holds. Names are as pages have them."""

    disk: Disk | None = None
    documents: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The path and stamp of each."""
    names: set[str] = field(default_factory=set)
    """Of everything, directories too."""
    passed_over: list[str] = field(default_factory=list)
    problem: str = ""


def survey(facilities: Facilities, folder: str) -> Survey:
    """It blocks."""
    try:
        disk = Disk(granted_folder(facilities, Grants(folder=folder)), off_limits(facilities))
    except ToolError as error:
        return Survey(problem=str(error))
    found, entries = Survey(disk), disk.walk(skip=_is_clutter)
    for path, status in islice(entries, MOST_ENTRIES):
        found.names.add(name := redact(page_name(path[1:])))
        if stat.S_ISREG(status.st_mode) and name.lower().endswith(ENDINGS):
            # A copy or a restore can keep the size and mtime, but not the ctime.
            found.documents[name] = path, f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        elif not stat.S_ISDIR(status.st_mode) and not name.lower().endswith(_PICTURES):
            found.passed_over.append(name)
    if facilities.store.database.is_shared:
        found.documents = facilities.get(_Digests).restamped(folder, disk, found.documents)
    if next(entries, None):
        found.problem = f"{folder} has over {MOST_ENTRIES:,} files and directories. The deepest are left out."
    return found


class _Digests:
    """Each node's copy of a folder has times of its own, by which they would take turns to read it anew."""

    def __init__(self, facilities: Facilities) -> None:
        self._by_folder: dict[str, dict[tuple[str, str], str]] = {}

    def restamped(
        self, folder: str, disk: Disk, documents: dict[str, tuple[str, str]]
    ) -> dict[str, tuple[str, str]]:
        known = self._by_folder.get(folder, {})
        digests = {each: known.get(each) or _digest(disk, *each) for each in documents.values()}
        self._by_folder[folder] = digests
        return {name: (each[0], digests[each]) for name, each in documents.items()}

    async def close(self) -> None:
        pass


def _digest(disk: Disk, path: str, stamp: str) -> str:
    try:
        return hashlib.sha256(disk.read(path, LARGEST_FILE)).hexdigest()
    except (Unreadable, OSError):
        return stamp


def _is_clutter(path: str) -> bool:
    """Hidden files, and what editors and tools leave about."""
    name = path.rpartition("/")[2]
    return name.startswith((".", "~$")) or name.endswith("~") or name in ("node_modules", "__pycache__")


@dataclass(frozen=True)
class Folders:
    facilities: Facilities
    setup: Setup
    bot: BotSpec

    async def match(self, stored: Sequence[Article]) -> dict[str, Survey]:
        """Bring the stored pages into line, and return what was found for each collection."""
        surveys = {
            collection: await in_thread(partial(survey, self.facilities, spec.folder))
            for collection, spec in self.bot.knowledge.items()
        }
        pages = {(page.collection, page.name): page for page in stored if page.kind == "folder"}
        # A node that lacks a folder must not take its pages from the nodes that have it.
        is_shared = self.facilities.store.database.is_shared
        unseen = {collection for collection, found in surveys.items() if is_shared and not found.disk}
        await _a_few_at_once(
            self.facilities.store.write(partial(delete, page=page))
            for (collection, name), page in pages.items()
            if collection not in unseen and name not in surveys.get(collection, Survey()).documents
        )
        await _a_few_at_once(self._readings(surveys, pages))
        return surveys

    def _readings(
        self, surveys: Mapping[str, Survey], pages: Mapping[tuple[str, str], Article]
    ) -> Iterator[Awaitable[None]]:
        for collection, found in surveys.items():
            for name, (path, stamp) in found.documents.items():
                old = pages.get((collection, name))
                if found.disk and (old is None or old.stamp != stamp):
                    yield self._read(found.disk, path, self._page(collection, name, stamp))

    def _page(self, collection: str, name: str, stamp: str) -> Article:
        return Article(
            bot=self.bot.id,
            audience=Audience.bot(self.bot.id),
            principal="",
            collection=collection,
            name=name,
            kind="folder",
            stamp=stamp,
            written_at=self.facilities.clock.now(),
        )

    async def _read(self, disk: Disk, path: str, page: Article) -> None:
        """A file that cannot be read becomes a page with no text, and is tried again once it changes."""
        store = self.facilities.store
        try:
            text = await text_of(await in_thread(lambda: disk.read(path, LARGEST_FILE)), path)
            draft = await Draft.of(page, text, self.setup.default.yard.search.language)
            await store.write(draft.store)
        except (Unreadable, OSError) as error:
            problem = getattr(error, "strerror", None) or str(error)
            log.warning(
                "%s is left out of %s's collection %s: %s", page.name, page.bot, page.collection, problem
            )
            await store.write(Draft(replace(page, problem=problem)).store)


async def _a_few_at_once(jobs: Iterable[Awaitable[None]]) -> None:
    """So that they share commits, and a slow PDF holds up nothing else."""
    queue = iter(jobs)

    async def work() -> None:
        for job in queue:
            await job

    await asyncio.gather(*(work() for _ in range(_AT_ONCE)))
