"""A virtual folder, as one conversation may see it."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from botyard.common.words import Audience
from botyard.runtime.contexts import CallContext
from botyard.runtime.keeping import ATTACHMENTS, RESULTS
from botyard.runtime.remembering.audiences import Viewer
from botyard.store import Transaction
from botyard.store.files import FileInfo
from botyard.store.records import File
from botyard.tools import ToolError

MB = 1_000_000
LARGEST_FILE = 20 * MB
LARGEST_FOLDER = 100 * MB
MOST_FILES = 1000
LONGEST_PATH = 255

SHOTS = "/shots"
DOWNLOADS = "/downloads"


def from_top(path: str) -> str:
    """A path like /notes/today.md. The folder itself is /."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts:
        raise ToolError("A path cannot contain '..'. Write it from the top of the folder, like /notes/a.md.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in path):
        raise ToolError("A path cannot contain line breaks or other control characters.")
    return "/" + "/".join(parts)


def normalised(path: str) -> str:
    """A path as it is stored."""
    stored = unicodedata.normalize("NFC", from_top(path))
    if len(stored) > LONGEST_PATH:
        raise ToolError(f"A path can have at most {LONGEST_PATH} characters. Choose a shorter one.")
    return stored


def is_within(path: str, *directories: str) -> bool:
    return any(f"{path}/".startswith(f"{directory.rstrip('/')}/") for directory in directories)


def is_from_browser(path: str) -> bool:
    return is_within(path, SHOTS, DOWNLOADS)


def is_from_runtime(path: str) -> bool:
    return is_within(path, ATTACHMENTS, RESULTS)


def is_shared(file: FileInfo) -> bool:
    return not file.folder and file.audience == Audience.bot(file.bot)


@dataclass(frozen=True)
class Folder:
    """It holds a transaction, so it must not be kept. Whatever cannot be done raises `ToolError`."""

    tx: Transaction
    bot: str
    name: str
    """The root conversation's id, or empty for the folder that lasts."""
    audience: str
    may_share: bool

    @classmethod
    def of(cls, tx: Transaction, context: CallContext, lasting: bool) -> Self:
        """The bot's folder that lasts across its runs, or else the conversation's own."""
        if not lasting:
            root = tx.conversations.get(context.conversation.root_id)
            return cls(tx, context.bot, root.id, root.audience, may_share=False)
        return cls(tx, context.bot, "", context.conversation.audience, Viewer.of(context).may_share)

    def list(self, under: str = "/") -> Sequence[FileInfo]:
        """By path. A file of the conversation's own audience hides a shared one at the same path."""
        under = normalised(under)
        files = {file.path: file for file in self._visible() if is_within(file.path, under)}
        return [files[path] for path in sorted(files)]

    def find(self, path: str) -> FileInfo:
        path = normalised(path)
        if files := self._visible(path=path):
            return files[-1]
        raise ToolError(f"There is no file {path}. list_files shows what there is.")

    def read(self, path: str) -> bytes:
        return self.tx.files.get(self.find(path).id).content

    def write(self, path: str, content: bytes, *, shared: bool = False) -> str:
        """Create or replace a file, and return its normalised path. `shared` is for the whole bot."""
        path = normalised(path)
        if path == "/":
            raise ToolError("The path needs a file name, like /notes.md.")
        if len(content) > LARGEST_FILE:
            raise ToolError(f"{path} was not saved: a file can hold at most {LARGEST_FILE // MB} MB.")
        audience = self._audience_to_change(shared)
        neighbours = self._stored_for(audience)
        self._make_room(path, len(content), neighbours)
        if replaced := next((file for file in neighbours if file.path == path), None):
            self.tx.files.delete(id=replaced.id)
        self.tx.files.add(
            File(
                bot=self.bot,
                folder=self.name,
                audience=audience,
                path=path,
                content=content,
                size=len(content),
                updated_at=self.tx.now,
            )
        )
        return path

    def delete(self, path: str, *, shared: bool = False) -> None:
        self.tx.files.delete(id=self.find_to_change(path, shared=shared).id)

    def find_to_change(self, path: str, *, shared: bool) -> FileInfo:
        """Like `find`, but the caller must be right about whose file it is, and allowed to change it."""
        file = self.find(path)
        audience = self._audience_to_change(shared)
        if self.name or file.audience == audience:
            return file
        if shared:
            raise ToolError(f"{file.path} is not a shared file. Leave `shared` out.")
        raise ToolError(f"{file.path} is shared with the whole bot. An owner can change it with `shared`.")

    def _visible(self, **equal: str) -> Sequence[FileInfo]:
        """The shared ones first."""
        shared = () if self.name else self._stored_for(Audience.bot(self.bot), **equal)
        return [*shared, *self._stored_for(self.audience, **equal)]

    def _stored_for(self, audience: str, **equal: str) -> Sequence[FileInfo]:
        # A conversation keeps its own files when its audience changes, as it does on proving to be direct.
        whose = {} if self.name else {"audience": audience}
        return self.tx.files.infos(bot=self.bot, folder=self.name, **whose, **equal)

    def _audience_to_change(self, shared: bool) -> str:
        if not shared:
            return self.audience
        if self.name:
            raise ToolError("Sharing needs `workspace: bot` in the files binding. Leave `shared` out.")
        if not self.may_share:
            raise ToolError("Only an owner or the bot's own schedule can change files for the whole bot.")
        return Audience.bot(self.bot)

    def _make_room(self, path: str, size: int, neighbours: Sequence[FileInfo]) -> None:
        """The browser's files have an allowance of their own, in which the oldest make way."""
        disposable = is_from_browser(path)
        others = (file for file in neighbours if file.path != path and not is_from_runtime(file.path))
        rivals = [file for file in others if is_from_browser(file.path) == disposable]
        while len(rivals) >= MOST_FILES or sum(file.size for file in rivals) + size > LARGEST_FOLDER:
            if not disposable:
                limits = f"{MOST_FILES:,} files and {LARGEST_FOLDER // MB} MB"
                raise ToolError(
                    f"{path} was not saved: the folder holds at most {limits}. Delete some first."
                )
            self.tx.files.delete(id=rivals.pop(0).id)
