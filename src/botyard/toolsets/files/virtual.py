"""The file tools on virtual folders, where a change is committed with its result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Annotated, Any

from pydantic import Field

from botyard.runtime.contexts import AtomicContext, CallContext
from botyard.store import Transaction
from botyard.tools import ToolError
from botyard.toolsets.files.folder import DOWNLOADS, Folder, is_from_browser, is_shared, is_within, normalised
from botyard.toolsets.files.operations import Listed

Shared = Annotated[bool, Field(description="For everyone who uses this bot. Only if asked to.")]


async def look(operation: Callable[..., str], context: CallContext, path: str, **arguments: Any) -> str:
    store, path = context.facilities.store, normalised(path)
    result = await store.read(lambda tx: operation(VirtualFiles(tx, context), path=path, **arguments))

    def mark(tx: Transaction) -> None:
        if turn := tx.inputs.first(conversation_id=context.conversation_id, state="active"):
            tx.budgets.update_all({"id": turn.budget_id}, outside_content=True)

    # A download and its name are outside content, although the bot's other files are not.
    if is_within(path, DOWNLOADS) or f"\n{DOWNLOADS}/" in f"\n{result}":
        await store.write(mark)
    return result


def change(
    operation: Callable[..., str], context: AtomicContext, path: str, shared: Shared = False, **arguments: Any
) -> str:
    return operation(VirtualFiles(context.step.tx, context, shared), path=normalised(path), **arguments)


@dataclass(frozen=True)
class VirtualFiles:
    """The folder that the binding names, and the browser's files, which last whatever it says."""

    tx: Transaction
    context: CallContext
    shared: bool = False
    """Changes are for the whole bot."""

    def list(self, under: str) -> tuple[Sequence[Listed], bool]:
        own = [file for file in self._folder("/").list(under) if not is_from_browser(file.path)]
        browsers = [file for file in self._folder(DOWNLOADS).list(under) if is_from_browser(file.path)]
        return [
            Listed(file.path, file.size, file.updated_at.astimezone(self.context.scope.zone), is_shared(file))
            for file in sorted(own + browsers, key=attrgetter("path"))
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
        lasting = self.context.binding.workspace == "bot" or is_from_browser(path)
        return Folder.of(self.tx, self.context, lasting)

    def _folder_to_write(self, path: str) -> Folder:
        if is_from_browser(path):
            raise ToolError(
                f"Only the browser writes to {path}. Choose a path outside /shots and /downloads."
            )
        return self._folder(path)
