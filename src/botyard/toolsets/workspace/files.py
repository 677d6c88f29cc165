"""The tools for a workspace's files. They run outside the sandbox, so they trust nothing in the folder."""

import os
import stat
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Annotated, Self

from pydantic import Field, NonNegativeInt

from botyard.common.threads import in_thread
from botyard.runtime.contexts import CallContext
from botyard.runtime.folders.disk import Disk
from botyard.runtime.folders.globs import alternatives, places
from botyard.runtime.folders.granted import NOTHING_OFF_LIMITS
from botyard.runtime.step import Outcome
from botyard.runtime.workspaces import folder_of, workspace_of
from botyard.store.records import Workspace
from botyard.tools import ToolError, ToolResult, Toolset
from botyard.toolsets.files import operations
from botyard.toolsets.files.contents import shown
from botyard.toolsets.files.paging import page_of
from botyard.toolsets.files.real import CLUTTER, LONGEST_PATH, MOST_LISTED, RealFiles
from botyard.toolsets.parameters import Text
from botyard.toolsets.sandbox.launch import HOME
from botyard.toolsets.workspace.sandbox import INSIDE

FILLING_S = 600
"""Any call may be the first, and have to wait for a clone."""
MOST_GLOBBED = 100_000
MOST_FOUND = 500
_BESIDE_THE_WORKSPACE = ("/tmp/", "~/", f"{HOME}/")
"""A command has these too, and would not find there what a file tool had put in the workspace."""

toolset = Toolset()


@dataclass(frozen=True)
class WorkspaceFiles(RealFiles):
    full: bool = False

    @classmethod
    async def here(cls, context: CallContext) -> Self:
        workspace = await workspace_of(context.facilities, context.setup, context.conversation)
        return await cls.within(context, workspace, "ls")

    @classmethod
    async def within(cls, context: CallContext, workspace: Workspace, lister: str) -> Self:
        folder = await folder_of(context.facilities, context.setup, workspace)
        return cls(Disk(folder, NOTHING_OFF_LIMITS), context.scope.zone, lister, workspace.full)

    def from_top(self, path: str) -> str:
        """A command prints full paths, and a model repeats them."""
        top = next((top for top in (INSIDE, str(self.disk.folder)) if f"{path}/".startswith(f"{top}/")), "")
        if not top and f"{path}/".startswith(_BESIDE_THE_WORKSPACE):
            raise ToolError(f"{path} is outside the workspace. Give a relative path, or use a command.")
        return path.removeprefix(top)

    def locate(self, path: str, *, keep_last_link: bool = False) -> str:
        return super().locate(self.from_top(path), keep_last_link=keep_last_link)

    def existing(self, path: str) -> str:
        with self.explained(path := self.locate(path)):
            if self.disk.status(path) is None:
                raise FileNotFoundError
        return path

    def is_directory(self, path: str) -> bool:
        with self.explained(path := self.locate(path)):
            status = self.disk.status(path)
        return status is not None and stat.S_ISDIR(status.st_mode)

    def to_change(self, path: str) -> str:
        if self.full:
            raise ToolError("The workspace is over its disk limit. Delete something with a command first.")
        self.check_changeable(path := self.locate(path))
        return path

    def save(self, path: str, content: str) -> str:
        operations.write_file(self, path := self.to_change(path), content)
        return f"Saved {_relative(path)}."

    def listing(self, path: str, offset: int) -> str:
        under = self.existing(path)
        depth = under.rstrip("/").count("/") + 1
        with self.explained(under):
            own = self.disk.status(under)
        if own and not stat.S_ISDIR(own.st_mode):
            return _line(under, own)
        entries = takewhile(lambda entry: entry[0].count("/") == depth, self.disk.walk(under))
        lines = sorted(_line(*entry) for entry in islice(entries, MOST_LISTED + 1))
        more = ["[There are more than these.]"] if len(lines) > MOST_LISTED else []
        return page_of("\n".join(more + lines), offset) or "The directory is empty."

    async def reading(self, path: str, offset: int) -> Outcome | ToolResult:
        content = await in_thread(lambda: self.read(self.locate(path)))
        result = await shown(content, path, offset)
        return Outcome(result or "(empty)", offset=offset) if isinstance(result, str) else result


@toolset.tool(permission="read", outside_content=True, timeout_s=FILLING_S)
async def ls(context: CallContext, path: str = ".", offset: NonNegativeInt = 0) -> str:
    """List a directory of your workspace. Paths are relative to its top."""
    files = await WorkspaceFiles.here(context)
    return await in_thread(lambda: files.listing(path, offset))


@toolset.tool(permission="read", outside_content=True, timeout_s=FILLING_S)
async def read(context: CallContext, path: Text, offset: NonNegativeInt = 0) -> Outcome | ToolResult:
    """Read a file in your workspace: text, a PDF or an image."""
    return await (await WorkspaceFiles.here(context)).reading(path, offset)


@toolset.tool(contained=True, timeout_s=FILLING_S)
async def write(context: CallContext, path: Text, content: str) -> str:
    """Create or replace a text file in your workspace."""
    files = await WorkspaceFiles.here(context)
    return await in_thread(lambda: files.save(path, content))


@toolset.tool(contained=True, timeout_s=FILLING_S)
async def edit(context: CallContext, path: Text, old: Annotated[str, Field(min_length=1)], new: str) -> str:
    """Replace text that occurs exactly once in a file of your workspace."""
    files = await WorkspaceFiles.here(context)

    def change() -> str:
        operations.edit_file(files, located := files.to_change(path), old, new)
        return f"Edited {_relative(located)}."

    return await in_thread(change)


@toolset.tool(permission="read", outside_content=True, timeout_s=FILLING_S)
async def glob(context: CallContext, pattern: Annotated[Text, Field(max_length=LONGEST_PATH)]) -> str:
    """Find the paths in your workspace that match a pattern, like src/**/*.py."""
    files = await WorkspaceFiles.here(context)
    globs = [_names(files.from_top(each)) for each in alternatives(pattern)]
    clutter = tuple(each for each in CLUTTER if not any(each.lstrip("/") in parts for parts in globs))

    def skip(path: str) -> bool:
        return path.endswith(clutter) or not any(places(parts, _names(path)) for parts in globs)

    def matches(path: str) -> bool:
        return any(len(parts) in places(parts, _names(path)) for parts in globs)

    def find() -> str:
        seen = [path for path, _ in islice(files.disk.walk(skip=skip), MOST_GLOBBED)]
        found = sorted(map(_relative, filter(matches, seen)))
        if len(found) > MOST_FOUND or len(seen) == MOST_GLOBBED:
            found[MOST_FOUND:] = ["[There are more. Narrow the pattern.]"]
        return "\n".join(found) or "Nothing matches. To look at any depth, begin with **/."

    return await in_thread(find)


def _names(path: str) -> list[str]:
    return [name for name in path.split("/") if name not in ("", ".")]


def _line(path: str, status: os.stat_result) -> str:
    if stat.S_ISDIR(status.st_mode):
        return f"{_relative(path)}/"
    kinds = {stat.S_IFREG: f"{status.st_size:,} bytes", stat.S_IFLNK: "link"}
    return f"{_relative(path)} ({kinds.get(stat.S_IFMT(status.st_mode), 'not an ordinary file')})"


def _relative(path: str) -> str:
    """As a command would name it. A name need not be UTF-8."""
    return os.fsencode(path).decode(errors="replace").lstrip("/")
