"""The `files` toolset."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter, itemgetter
from typing import Annotated

from pydantic import Field, NonNegativeInt

from botyard.common.secrets import redact
from botyard.runtime.contexts import AtomicContext, CallContext
from botyard.store import Transaction
from botyard.store.files import FileInfo
from botyard.tools import ToolError, Toolset
from botyard.toolsets.files.folder import DOWNLOADS, Folder, is_from_browser, is_shared, is_within, normalised
from botyard.toolsets.files.paging import page_of
from botyard.toolsets.parameters import Text

MOST_MATCHES = 50
AROUND_A_MATCH = 100

toolset = Toolset()


@toolset.tool(permission="read", contained=True)
async def read_file(context: CallContext, path: Text, offset: NonNegativeInt = 0) -> str:
    """Read a file in your folder."""
    path = normalised(path)
    content = await context.facilities.store.read(lambda tx: _folder(tx, context, path).read(path))
    text = _as_text(content)
    if text is None:
        return f"{path} is a binary file of {len(content):,} bytes, which cannot be shown as text."
    await _note_downloads(context, [path])
    return page_of(text, offset)


@toolset.tool(contained=True, lasting=itemgetter("shared"))
def write_file(context: AtomicContext, path: Text, content: str, shared: bool = False) -> str:
    """Create or replace a text file in your folder.

    Args:
        shared: For everyone who uses this bot. Only if asked to.
    """
    folder = _folder_to_write(context, path)
    path = folder.write(path, content.encode(), shared=shared)
    if shared and not is_shared(folder.find(path)):
        return f"Saved {path} for everyone. Here it is hidden by your own {path} until you delete that."
    return f"Saved {path}{' for everyone' if shared else ''}."


@toolset.tool(contained=True, lasting=itemgetter("shared"))
def edit_file(
    context: AtomicContext,
    path: Text,
    old: Annotated[str, Field(min_length=1)],
    new: str,
    shared: bool = False,
) -> str:
    """Replace text that occurs exactly once in a file."""
    folder = _folder_to_write(context, path)
    path = folder.find_to_change(path, shared=shared).path
    content = folder.read(path)
    occurrences = content.count(old.encode())
    if occurrences == 0:
        raise ToolError(f"`old` does not occur in {path}. Read the file, and copy the text exactly.")
    if occurrences > 1:
        raise ToolError(f"`old` occurs {occurrences} times in {path}. Include more of the text around it.")
    folder.write(path, content.replace(old.encode(), new.encode()), shared=shared)
    return f"Edited {path}."


@toolset.tool(permission="read", contained=True)
async def list_files(context: CallContext, path: str = "/", offset: NonNegativeInt = 0) -> str:
    """List your files, at any depth under a path."""
    files = await context.facilities.store.read(lambda tx: _files_under(tx, context, path))
    await _note_downloads(context, (file.path for file in files))  # A site chose their names.
    lines = [
        f"{file.path} ({file.size:,} bytes, {file.updated_at.astimezone(context.scope.zone):%Y-%m-%d %H:%M}"
        f"{', shared' if is_shared(file) else ''})"
        for file in files
    ]
    return page_of("\n".join(lines), offset) or f"There are no files under {normalised(path)}."


@toolset.tool(permission="read", contained=True)
async def search_files(context: CallContext, text: Text, path: str = "/") -> str:
    """Find the lines in your files that contain some text, in any case. Not a regex."""

    def matches(tx: Transaction) -> Iterator[tuple[str, str]]:
        for file in _files_under(tx, context, path):
            content = _as_text(_folder(tx, context, file.path).read(file.path)) or ""
            yield from ((file.path, line) for line in _lines_with(text, redact(content)))

    found = await context.facilities.store.read(lambda tx: list(islice(matches(tx), MOST_MATCHES + 1)))
    await _note_downloads(context, (where for where, _ in found))
    lines = [f"{where}:{line}" for where, line in found]
    if len(lines) > MOST_MATCHES:
        lines[-1] = "[There are more. Narrow the text or the path.]"
    return "\n".join(lines) or f"No file under {normalised(path)} contains that."


@toolset.tool(permission="delete", contained=True, lasting=itemgetter("shared"))
def delete_file(context: AtomicContext, path: Text, shared: bool = False) -> str:
    """Delete a file in your folder."""
    path = normalised(path)
    _folder(context.step.tx, context, path).delete(path, shared=shared)
    return f"Deleted {path}."


def _folder(tx: Transaction, context: CallContext, path: str) -> Folder:
    """The one that a normalised path is in. The browser's files last, whatever the binding says."""
    return Folder.of(tx, context, lasting=context.binding.workspace == "bot" or is_from_browser(path))


def _folder_to_write(context: AtomicContext, path: str) -> Folder:
    path = normalised(path)
    if is_from_browser(path):
        raise ToolError(f"Only the browser writes to {path}. Choose a path outside /shots and /downloads.")
    return _folder(context.step.tx, context, path)


def _files_under(tx: Transaction, context: CallContext, path: str) -> Sequence[FileInfo]:
    own = [file for file in _folder(tx, context, "/").list(path) if not is_from_browser(file.path)]
    browsers = [
        file for file in Folder.of(tx, context, lasting=True).list(path) if is_from_browser(file.path)
    ]
    return sorted(own + browsers, key=attrgetter("path"))


def _as_text(content: bytes) -> str | None:
    return None if b"\0" in content else content.decode(errors="replace")


def _lines_with(wanted: str, text: str) -> Iterator[str]:
    wanted = wanted.lower()
    if wanted not in text.lower():
        return
    for number, line in enumerate(text.split("\n"), start=1):
        if (at := line.lower().find(wanted)) >= 0:
            yield f"{number}: {line[max(0, at - AROUND_A_MATCH) : at + len(wanted) + AROUND_A_MATCH].strip()}"


async def _note_downloads(context: CallContext, paths: Iterable[str]) -> None:
    """A download is outside content, although the bot's other files are not."""

    def mark(tx: Transaction) -> None:
        if turn := tx.inputs.first(conversation_id=context.conversation_id, state="active"):
            tx.budgets.update_all({"id": turn.budget_id}, outside_content=True)

    if any(is_within(path, DOWNLOADS) for path in paths):
        await context.facilities.store.write(mark)
