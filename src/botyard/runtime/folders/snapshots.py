"""What is in a real folder at one moment, and putting that back. Everything here blocks."""

import json
import os
import stat
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

from botyard.runtime.folders.disk import DEEPEST, Disk
from botyard.store.originals import Originals, digest_of
from botyard.tools import ToolError

MB = 1_000_000
MOST_ENTRIES = 10_000
MOST_BYTES = 200 * MB
LARGEST_FILE = 50 * MB
MOST_NEW_ENTRIES = 100_000
COARSEST_TIMESTAMP_S = 2


class Version(NamedTuple):
    kind: Literal["file", "link", "directory", "other"]
    mode: int = 0
    content: str = ""
    """A file's digest, or a link's target."""


Snapshot: TypeAlias = dict[str, Version | None]
"""By path. None is for nothing there."""

UNKNOWN = Version("other", content="unknown")
"""It equals nothing on a disk, so whatever is there counts as somebody else's."""


@dataclass(frozen=True)
class Snapshots:
    disk: Disk
    originals: Originals
    kept: dict[Hashable, str]
    """The digests of files that are among the originals, so that an unchanged one is not read again."""

    def take(self, paths: Iterable[str] | None) -> str:
        """Keep a copy of those paths, or else of the whole folder, and return the snapshot's key."""
        found = self._protectable() if paths is None else {path: self.disk.status(path) for path in paths}
        snapshot: Snapshot = {}
        for path, status in found.items():
            try:
                snapshot[path] = status and self._version(path, status, keep=True)
            except OSError as error:
                raise _unprotected(f"{path} cannot be copied: {error.strerror}") from None
        return self._save(snapshot)

    def compare(self, key: str, *, whole: bool, until: float | None) -> tuple[str, str] | None:
        """The keys of a before and an after with only what differs, if anything does.

        What was written later than `until` is not the call's doing.
        """
        before = self._load(key)
        found = dict(islice(self.disk.walk(skip=self.disk.protects), MOST_NEW_ENTRIES)) if whole else {}
        after: Snapshot = {}
        for path in before.keys() | found.keys():
            version, written_at = self._look(path, found.get(path))
            if version != before.get(path):
                if until is None or written_at <= until or (version and version.kind == "directory"):
                    after[path] = version
                elif before.get(path):
                    after[path] = UNKNOWN
        return (self._save({path: before.get(path) for path in after}), self._save(after)) if after else None

    def restore(self, before_key: str, after_key: str) -> dict[str, str]:
        """Put back whatever is still as the call left it. Says for each file why not, or else nothing."""
        before, after = self._load(before_key), self._load(after_key)
        # First, as a file may be in a directory's place. What is in a directory sorts after it.
        for path in sorted(before, reverse=True):
            old, new = before[path], after[path]
            in_the_way = new and (old is None or _is_directory(old) != _is_directory(new))
            if in_the_way and self._look(path)[0] == new:
                with suppress(OSError):  # It is reported below.
                    self.disk.remove(path)
                    after[path] = None
        outcomes = {path: self._put_back(path, before[path], after[path]) for path in sorted(before)}
        return {path: why for path, why in outcomes.items() if not _is_directory(before[path] or after[path])}

    def _put_back(self, path: str, old: Version | None, new: Version | None) -> str:
        now = self._look(path)[0]
        if now == old:
            return ""
        if now != new:
            return "it has been changed since"
        try:
            match old:
                case None:
                    self.disk.remove(path)
                case Version("file", mode, digest):
                    self.disk.write(path, self.originals.get(digest), mode)
                case Version("link", _, target):
                    self.disk.link(path, target)
                case Version("directory", mode, _):
                    self.disk.make_directory(path, mode)
                case _:
                    return "it was not an ordinary file"
        except OSError as error:
            return str(error.strerror)
        return ""

    def _protectable(self) -> Mapping[str, os.stat_result]:
        """Judged by sizes alone, so that a refusal is quick."""
        found = dict(islice(self.disk.walk(skip=self.disk.protects), MOST_ENTRIES + 1))
        files = {path: status for path, status in found.items() if stat.S_ISREG(status.st_mode)}
        if len(found) > MOST_ENTRIES or sum(status.st_size for status in files.values()) > MOST_BYTES:
            raise _unprotected(f"the folder holds over {MOST_ENTRIES:,} files or {MOST_BYTES // MB} MB")
        if any(path.count("/") > DEEPEST for path in found):
            raise _unprotected(f"the folder is more than {DEEPEST} directories deep")
        names = Counter(status.st_ino for status in files.values())
        for path, status in files.items():
            if status.st_nlink > names[status.st_ino]:
                raise _unprotected(f"{path} is a hard link to a file outside the folder")
        return found

    def _look(self, path: str, status: os.stat_result | None = None) -> tuple[Version | None, float]:
        """What is at a path, and when it was written. It does not fail, whatever a call has left there."""
        with suppress(OSError):
            status = status or self.disk.status(path)
            return (self._version(path, status, keep=False), status.st_ctime) if status else (None, 0)
        if status:
            return Version("other", status.st_mode, f"{status.st_size} {status.st_mtime_ns}"), status.st_ctime
        return Version("other", content="out of reach"), 0

    def _version(self, path: str, status: os.stat_result, *, keep: bool) -> Version:
        if stat.S_ISDIR(status.st_mode):
            return Version("directory", stat.S_IMODE(status.st_mode))
        if stat.S_ISLNK(status.st_mode):
            return Version("link", content=self.disk.read_link(path))
        if not stat.S_ISREG(status.st_mode):
            return Version("other", status.st_mode)
        identity = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if (digest := self.kept.get(identity)) is None:
            # A file that is written again within one tick of its timestamps would look unchanged.
            settled = status.st_ctime < time.time() - COARSEST_TIMESTAMP_S
            content = self.disk.read(path, LARGEST_FILE)
            digest = self.originals.keep(content) if keep else digest_of(content)
            if keep and settled:
                self.kept[identity] = digest
        return Version("file", status.st_mode & 0o777, digest)

    def _save(self, snapshot: Snapshot) -> str:
        return self.originals.keep(json.dumps(snapshot, sort_keys=True).encode())

    def _load(self, key: str) -> Snapshot:
        return {path: each and Version(*each) for path, each in json.loads(self.originals.get(key)).items()}


def _is_directory(version: Version | None) -> bool:
    return version is not None and version.kind == "directory"


def _unprotected(why: str) -> ToolError:
    return ToolError(
        f"The call did not run, as it could not be undone: {why}. "
        "Move that out of the folder, grant a smaller one, or set `access: read_only`."
    )
