"""What the file tools do, to any kind of folder. Their docstrings are what a model is told."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Annotated, Protocol

from pydantic import Field, NonNegativeInt

from botyard.common.documents import plain_text
from botyard.common.secrets import redact
from botyard.tools import ToolError
from botyard.toolsets.files.paging import page_of
from botyard.toolsets.parameters import Text

MOST_MATCHES = 50
AROUND_A_MATCH = 100
MOST_SEARCHED_BYTES = 300_000_000

_THERE_ARE_MORE_FILES = "[There are too many files to go through. Narrow the path.]"


@dataclass(frozen=True)
class Listed:
    path: str
    size: int
    updated_at: datetime
    """In the local time zone."""
    shared: bool = False


class Filesystem(Protocol):
    """Paths are like /notes/a.md. Whatever cannot be done raises `ToolError`."""

    def list(self, under: str) -> tuple[Sequence[Listed], bool]:
        """The files at any depth, by path, and whether that is all of them."""

    def read(self, path: str, *, to_change: bool = False) -> bytes: ...

    def write(self, path: str, content: bytes) -> str:
        """Create or replace a file, and say so."""

    def delete(self, path: str) -> None: ...


def write_file(files: Filesystem, path: Text, content: str) -> str:
    """Create or replace a text file in your folder."""
    return files.write(path, content.encode())


def edit_file(files: Filesystem, path: Text, old: Annotated[str, Field(min_length=1)], new: str) -> str:
    """Replace text that occurs exactly once in a file."""
    content = files.read(path, to_change=True)
    if b"\0" in content:
        raise ToolError(f"{path} is a binary file, which cannot be edited as text.")
    if 0 < content.count(b"\r\n") == content.count(b"\n"):  # Models write \n whatever they have read.
        old, new = (text.replace("\r\n", "\n").replace("\n", "\r\n") for text in (old, new))
    occurrences = content.count(old.encode())
    if occurrences == 0:
        raise ToolError(f"`old` does not occur in {path}. Read the file, and copy the text exactly.")
    if occurrences > 1:
        raise ToolError(f"`old` occurs {occurrences} times in {path}. Include more of the text around it.")
    files.write(path, content.replace(old.encode(), new.encode()))
    return f"Edited {path}."


def list_files(files: Filesystem, path: str = "/", offset: NonNegativeInt = 0) -> str:
    """List your files, at any depth under a path."""
    listed, complete = files.list(path)
    lines = [] if complete else [_THERE_ARE_MORE_FILES]
    for file in listed:
        shared = ", shared" if file.shared else ""
        lines.append(f"{file.path} ({file.size:,} bytes, {file.updated_at:%Y-%m-%d %H:%M}{shared})")
    return page_of("\n".join(lines), offset) or f"There are no files under {path}."


def search_files(files: Filesystem, text: Text, path: str = "/") -> str:
    """Find the lines in your files that contain some text, in any case. Not a regex."""
    lines = list(islice(_matches(files, text, path), MOST_MATCHES + 1))
    if len(lines) > MOST_MATCHES:
        lines[-1] = "[There are more. Narrow the text or the path.]"
    return "\n".join(lines) or f"No file under {path} contains that."


def delete_file(files: Filesystem, path: Text) -> str:
    """Delete a file in your folder."""
    files.delete(path)
    return f"Deleted {path}."


def _matches(files: Filesystem, wanted: str, under: str) -> Iterator[str]:
    listed, complete = files.list(under)
    searched = 0
    for file in listed:
        with suppress(ToolError):  # One file that is too big or locked must not spoil a search.
            content = plain_text(files.read(file.path)) or ""
            yield from (f"{file.path}:{line}" for line in _lines_with(wanted, redact(content)))
            searched += file.size
        if searched > MOST_SEARCHED_BYTES:
            complete = False
            break
    if not complete:
        yield _THERE_ARE_MORE_FILES


def _lines_with(wanted: str, text: str) -> Iterator[str]:
    wanted = wanted.lower()
    if wanted not in text.lower():
        return
    for number, line in enumerate(text.split("\n"), start=1):
        if (at := line.lower().find(wanted)) >= 0:
            yield f"{number}: {line[max(0, at - AROUND_A_MATCH) : at + len(wanted) + AROUND_A_MATCH].strip()}"
