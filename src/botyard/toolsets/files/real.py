"""The file tools on a granted folder, where they run in threads and a change can be undone."""

import asyncio
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from operator import attrgetter
from pathlib import PurePosixPath
from typing import Any, Self, TypeVar
from zoneinfo import ZoneInfo

from botyard.common.threads import in_thread
from botyard.runtime.contexts import CallContext
from botyard.runtime.folders.disk import Disk
from botyard.runtime.folders.edits import undoable
from botyard.runtime.folders.granted import granted_folder, is_importable, off_limits
from botyard.tools import ToolError
from botyard.toolsets.files import operations
from botyard.toolsets.files.folder import LARGEST_FILE, MB, from_top
from botyard.toolsets.files.operations import Listed

T = TypeVar("T")

MOST_LISTED = 10_000
LONGEST_PATH = 1000
CLUTTER = ("/.git", "/.venv", "/node_modules", "/__pycache__")


async def look(operation: Callable[..., T], context: CallContext, path: str, **arguments: Any) -> T:
    def work() -> T:
        files = RealFiles.of(context)
        return operation(files, path=files.locate(path), **arguments)

    return await in_thread(work)


async def change(operation: Callable[..., str], context: CallContext, path: str, **arguments: Any) -> str:
    files, path = await in_thread(lambda: _target(operation, context, path))
    with_directories = [path, *map(str, PurePosixPath(path).parents[:-1])]
    async with undoable(context, files.disk.folder, only=with_directories):
        changing = asyncio.create_task(in_thread(lambda: operation(files, path=path, **arguments)))
        try:
            return await asyncio.shield(changing)
        finally:
            await asyncio.wait([changing])  # A thread cannot be stopped, and what it does must be recorded.


async def present_state(operation: Callable[..., str], context: CallContext, path: str) -> str:
    """The file that a change would start from. If that is changed meanwhile, an approval no longer holds."""

    def describe() -> str:
        files, target = _target(operation, context, path)
        where = f"{files.disk.folder.name}{target}"
        with files.explained(target):
            status = files.disk.status(target)
        if status is None:
            return f"{where}, which does not exist yet"
        saved = datetime.fromtimestamp(status.st_mtime, files.zone)
        return f"{where}, {status.st_size:,} bytes saved at {saved:%Y-%m-%d %H:%M:%S}"

    return await in_thread(describe)


def _target(operation: Callable[..., str], context: CallContext, path: str) -> tuple["RealFiles", str]:
    files = RealFiles.of(context)
    # To delete a link is not to delete what it leads to.
    path = files.locate(path, keep_last_link=operation is operations.delete_file)
    files.check_changeable(path)
    return files, path


@dataclass(frozen=True)
class RealFiles:
    """Only `locate` follows links. Everything here blocks."""

    disk: Disk
    zone: ZoneInfo
    lister: str = "list_files"
    """The tool to which a model is sent when it names a file that is not there."""

    @classmethod
    def of(cls, context: CallContext) -> Self:
        folder = granted_folder(context.facilities, context.binding)
        return cls(Disk(folder, off_limits(context.facilities, context.setup)), context.scope.zone)

    def locate(self, path: str, *, keep_last_link: bool = False) -> str:
        if len(path) > LONGEST_PATH:
            raise ToolError(f"A path can have at most {LONGEST_PATH:,} characters.")
        given = PurePosixPath(from_top(path))
        with self.explained(str(given)):
            if keep_last_link:
                return str(PurePosixPath(self.disk.followed(str(given.parent)), given.name))
            return self.disk.followed(str(given))

    def check_changeable(self, path: str) -> None:
        with self.explained(path):
            self.disk.check_changeable(path)
            status = self.disk.status(path)
        if "/.git/" in f"{path.casefold()}/" or is_importable(self.disk.folder / path.lstrip("/")):
            raise ToolError(f"{path} cannot be changed, as git or the yard would run what is written there.")
        if status and not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
            raise ToolError(f"{path} is not an ordinary file. Give a file's path, like /notes.md.")
        if status and not status.st_mode & stat.S_IWUSR:
            raise ToolError(f"{path} is marked read-only, so it was left as it is.")

    def list(self, under: str) -> tuple[Sequence[Listed], bool]:
        with self.explained(under):
            top = self.disk.status(under)
        below = self.disk.walk(under, skip=lambda path: path.endswith(CLUTTER))
        found = [(under, top), *islice(below, MOST_LISTED + 1)] if top else []
        files = (self._listed(path, status) for path, status in found if stat.S_ISREG(status.st_mode))
        return sorted(files, key=attrgetter("path")), len(found) - 1 <= MOST_LISTED

    def read(self, path: str, *, to_change: bool = False) -> bytes:
        with self.explained(path):
            return self.disk.read(path, LARGEST_FILE)

    def write(self, path: str, content: bytes) -> str:
        if len(content) > LARGEST_FILE:
            raise ToolError(f"{path} was not saved: a file can hold at most {LARGEST_FILE // MB} MB.")
        with self.explained(path):
            old = self.disk.status(path)
            self.disk.write(path, content, old.st_mode if old and stat.S_ISREG(old.st_mode) else None)
        return f"Saved {path}."

    def delete(self, path: str) -> None:
        with self.explained(path):
            self.disk.remove(path)

    def _listed(self, path: str, status: os.stat_result) -> Listed:
        return Listed(path, status.st_size, datetime.fromtimestamp(status.st_mtime, self.zone))

    @contextmanager
    def explained(self, path: str) -> Iterator[None]:
        """Without the folder's place on the machine, which an `OSError` would tell."""
        try:
            yield
        except FileNotFoundError:
            raise ToolError(f"There is no file {path}. {self.lister} shows what there is.") from None
        except OSError as error:
            raise ToolError(f"{path} cannot be used: {error.strerror}.") from None
