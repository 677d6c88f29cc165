"""The file tools on virtual folders, where a change is committed with its result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Annotated, Any, TypeVar

from pydantic import Field

from botyard.runtime.contexts import AtomicContext, CallContext
from botyard.runtime.keeping import ATTACHMENTS, RESULTS
from botyard.runtime.outside import note_outside_content
from botyard.store import Transaction
from botyard.tools import ToolError
from botyard.toolsets.files.folder import (
    DOWNLOADS,
    Folder,
    is_from_browser,
    is_from_runtime,
    is_shared,
    is_within,
    normalised,
)
from botyard.toolsets.files.operations import Listed

T = TypeVar("T")
Shared = Annotated[bool, Field(description="For everyone who uses this bot. Only if asked to.")]

_FROM_OUTSIDE = (DOWNLOADS, ATTACHMENTS, RESULTS)


async def look(operation: Callable[..., T], context: CallContext, path: str, **arguments: Any) -> T:
    store, path = context.facilities.store, normalised(path)
    result = await store.read(lambda tx: operation(VirtualFiles(tx, context), path=path, **arguments))

    # Such a file and its name are outside content, although the bot's own files are not.
    lines = f"\n{result}" if isinstance(result, str) else ""
    if is_within(path, *_FROM_OUTSIDE) or any(f"\n{directory}/" in lines for directory in _FROM_OUTSIDE):
        await note_outside_content(context)
    return result


def change(
    operation: Callable[..., str], context: AtomicContext, path: str, shared: Shared = False, **arguments: Any
) -> str:
    return operation(VirtualFiles(context.step.tx, context, shared), path=normalised(path), **arguments)


@dataclass(frozen=True)
class VirtualFiles:
    """The folder that the binding names. But the browser's files always last, and the runtime's never."""

    tx: Transaction
    context: CallContext
    shared: bool = False
    """Changes are for the whole bot."""

    def list(self, under: str) -> tuple[Sequence[Listed], bool]:
        files = [
            file
            for lasting in (False, True)
            for file in Folder.of(self.tx, self.context, lasting).list(under)
            if self._lasts(file.path) == lasting
        ]
        return [
            Listed(file.path, file.size, file.updated_at.astimezone(self.context.scope.zone), is_shared(file))
            for file in sorted(files, key=attrgetter("path"))
        ], True

    def read(self, path: str, *, to_change: bool = False) -> bytes:
        if to_change:
            self._folder_to_write(path).find_to_change(path, shared=self.shared)
        return self._folder(path).read(path)

    def write(self, path: str, content: bytes) -> str:
        folder = self._folder_to_write(path)
        folder.write(path, content, shared=self.shared)
        if self.shared and not is_shared(folder.find(path)):
            return f"Saved {path} for everyone. Here it is hidden by your own {path} until you delete that."
        return f"Saved {path}{' for everyone' if self.shared else ''}."

    def delete(self, path: str) -> None:
        self._folder(path).delete(path, shared=self.shared)

    def _folder(self, path: str) -> Folder:
        return Folder.of(self.tx, self.context, self._lasts(path))

    def _lasts(self, path: str) -> bool:
        return is_from_browser(path) or (
            self.context.binding.workspace == "bot" and not is_from_runtime(path)
        )

    def _folder_to_write(self, path: str) -> Folder:
        if is_from_browser(path):
            raise ToolError(
                f"Only the browser writes to {path}. Choose a path outside /shots and /downloads."
            )
        if is_from_runtime(path):
            raise ToolError(f"{path} cannot be changed. Choose a path outside {ATTACHMENTS} and {RESULTS}.")
        return self._folder(path)
