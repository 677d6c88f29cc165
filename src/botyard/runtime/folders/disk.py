"""Reading and writing under one real folder, and nowhere else.

Each directory is opened from the one above it, and never through a link. So a link that is swapped in
between a check and a use leads nowhere. Everything here blocks, and so belongs in a thread.
"""

import errno
import os
import secrets
import stat
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from botyard.runtime.folders.granted import OffLimits

DEEPEST = 100

_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Disk:
    """Paths are like /notes/a.md, from the top of the folder. What cannot be done raises `OSError`."""

    def __init__(self, folder: Path, limits: OffLimits) -> None:
        self.folder = folder
        limits = limits.within(folder)
        self._hidden = self._prefixes(limits.hidden)
        self._read_only = self._prefixes(limits.read_only)

    def hides(self, path: str) -> bool:
        return _comparable(path).startswith(self._hidden)

    def protects(self, path: str) -> bool:
        return _comparable(path).startswith(self._hidden + self._read_only)

    def followed(self, path: str) -> str:
        """Where a path leads once its links are followed."""
        target = Path(os.path.realpath(self.folder / path.lstrip("/")))
        if not target.is_relative_to(self.folder):
            raise PermissionError(errno.EACCES, "a link leads out of the folder")
        return self._from_top(target)

    def status(self, path: str) -> os.stat_result | None:
        """That of a link itself, and None if nothing is there."""
        with suppress(FileNotFoundError, NotADirectoryError), self._beside(path) as (parent, name):
            return os.stat(name, dir_fd=parent, follow_symlinks=False)
        return None

    def walk(
        self, under: str = "/", skip: Callable[[str], bool] = lambda path: False
    ) -> Iterator[tuple[str, os.stat_result]]:
        """All that is under a directory and can be looked at, the shallowest first."""
        queue = deque([under.rstrip("/")])
        while queue:
            above = queue.popleft()
            with suppress(OSError), self._directory(above) as opened, os.scandir(opened) as entries:
                for entry in entries:
                    path = f"{above}/{entry.name}"
                    if not (self.hides(path) or skip(path)):
                        with suppress(FileNotFoundError):
                            yield path, entry.stat(follow_symlinks=False)
                        if entry.is_dir(follow_symlinks=False):
                            queue.append(path)

    def read(self, path: str, most: int) -> bytes:
        with self._beside(path) as (parent, name):
            _check_file(os.stat(name, dir_fd=parent, follow_symlinks=False), most)  # To open a device acts.
            opened = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=parent)
        with os.fdopen(opened, "rb") as file:
            _check_file(status := os.fstat(opened), most)
            return file.read(status.st_size)

    def read_link(self, path: str) -> str:
        with self._beside(path) as (parent, name):
            return os.readlink(name, dir_fd=parent)

    def write(self, path: str, content: bytes, mode: int | None = None) -> None:
        """All at once, and as a new file, so that another hard link to the old one is left as it is."""
        old = self.status(path)
        with self._replacing(path) as (parent, draft):
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with os.fdopen(
                os.open(draft, flags, 0o666 if mode is None else 0o600, dir_fd=parent), "wb"
            ) as file:
                file.write(content)
                file.flush()
                if old:
                    with suppress(OSError):
                        os.fchown(file.fileno(), old.st_uid, old.st_gid)
                if mode is not None:
                    os.fchmod(file.fileno(), mode & 0o777)
                os.fsync(file.fileno())

    def link(self, path: str, target: str) -> None:
        with self._replacing(path) as (parent, draft):
            os.symlink(target, draft, dir_fd=parent)

    def make_directory(self, path: str, mode: int) -> None:
        self.check_changeable(path)
        with self._directory(path, make=True) as opened:
            os.fchmod(opened, mode)

    def remove(self, path: str) -> None:
        """A directory must be empty."""
        self.check_changeable(path)
        with self._beside(path) as (parent, name):
            is_directory = stat.S_ISDIR(os.stat(name, dir_fd=parent, follow_symlinks=False).st_mode)
            (os.rmdir if is_directory else os.unlink)(name, dir_fd=parent)
            os.fsync(parent)

    def check_changeable(self, path: str) -> None:
        if self.protects(path):
            raise PermissionError(errno.EACCES, "it is part of the yard itself, which no tool may change")

    @contextmanager
    def _replacing(self, path: str) -> Iterator[tuple[int, str]]:
        """What the block makes under the draft's name takes the path's place."""
        self.check_changeable(path)
        draft = f".botyard-{secrets.token_hex(8)}"
        with self._beside(path, make=True) as (parent, name):
            try:
                yield parent, draft
                os.replace(draft, name, src_dir_fd=parent, dst_dir_fd=parent)
                os.fsync(parent)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(draft, dir_fd=parent)

    @contextmanager
    def _beside(self, path: str, *, make: bool = False) -> Iterator[tuple[int, str]]:
        if self.hides(path):
            raise PermissionError(errno.EACCES, "it is the yard's own data, which no tool may reach")
        above, _, name = path.rpartition("/")
        with self._directory(above, make=make) as parent:
            yield parent, name or "."

    @contextmanager
    def _directory(self, path: str, *, make: bool = False) -> Iterator[int]:
        names = [name for name in path.split("/") if name]
        if len(names) > DEEPEST:
            raise OSError(errno.ENAMETOOLONG, f"it is more than {DEEPEST} directories deep")
        opened = os.open(self.folder, _DIRECTORY)
        try:
            for name in names:
                if make:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=opened)
                above, opened = opened, os.open(name, _DIRECTORY, dir_fd=opened)
                os.close(above)
            yield opened
        finally:
            os.close(opened)

    def _from_top(self, real: Path) -> str:
        return "/" + "/".join(real.relative_to(self.folder).parts)

    def _prefixes(self, paths: Iterable[Path]) -> tuple[str, ...]:
        return tuple(_comparable(self._from_top(path)) for path in paths)


def _comparable(path: str) -> str:
    """On some file systems, .ENV is .env."""
    return unicodedata.normalize("NFC", path).casefold().rstrip("/") + "/"


def _check_file(status: os.stat_result, most: int) -> None:
    if stat.S_ISDIR(status.st_mode):
        raise IsADirectoryError(errno.EISDIR, "it is a directory")
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "it is not an ordinary file")
    if status.st_size > most:
        raise OSError(errno.EFBIG, f"it has {status.st_size:,} bytes, and the limit is {most:,}")
