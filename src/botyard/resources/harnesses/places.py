"""A harness's folder in the yard, which changes all at once, and the commits that are kept for it."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.common.threads import in_thread
from botyard.definitions import DefinitionError
from botyard.definitions.bundles.layout import LOCK, OUTGOING, harness_folders
from botyard.definitions.bundles.lock import Lock, read_lock
from botyard.definitions.files import HARNESSES_FOLDER
from botyard.definitions.source import Source
from botyard.resources.harnesses.merging import SUMS, Merge

T = TypeVar("T")

PATIENCE_S = 60

_INCOMING = ".incoming-"
_RUBBISH = ".rubbish-"
_FETCHED = "fetched.json"


@dataclass(frozen=True)
class Place:
    """Its methods wait for the disk. Those that write are called `exclusively`."""

    root: Path
    name: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", self.name):
            raise BotyardError(
                "A harness's name is up to 40 of A-Z a-z 0-9 _ -. Its URL comes after the name."
            )

    @property
    def shown(self) -> str:
        return f"{HARNESSES_FOLDER}/{self.name}"

    @property
    def folder(self) -> Path:
        return self.root / self.shown

    @property
    def cache(self) -> Path:
        """Has the files of the fetched and of the installed commit. It can be lost."""
        return self.root / ".botyard" / HARNESSES_FOLDER / self.name

    def existing(self) -> Path:
        if self.name not in (known := harness_folders(self.root)):
            advice = suggest(self.name, known) if known else "Register one first, with its git URL."
            raise BotyardError(f"There is no harness '{self.name}'. {advice}")
        return known[self.name]

    def lock(self) -> Lock:
        source = Source(f"{self.shown}/{LOCK}")
        if found := read_lock(self.existing() / LOCK, source):
            return found[0]
        raise DefinitionError(source.problems)

    def fetched(self, lock: Lock) -> str | None:
        """The commit that its URL and ref last led to."""
        with suppress(OSError, ValueError):
            url, ref, commit = json.loads((self.cache / _FETCHED).read_bytes())
            if (url, ref) == (lock.url, lock.ref) and (self.cache / commit).is_dir():
                return str(commit)
        return None

    async def exclusively(self, work: Callable[[], T]) -> T:
        """Keeps out other changes to the yard's harnesses, and first tidies after any that was cut short."""

        def locked() -> T:  # In the thread, so that the lock outlasts a caller that is cancelled.
            self.cache.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self.cache.parent}.lock", timeout=PATIENCE_S):
                self._tidy()
                return work()

        try:
            return await in_thread(locked)
        except Timeout:
            raise BotyardError("Another change to the yard's harnesses is under way. Try again.") from None
        except OSError as error:
            raise BotyardError(f"The files of {self.name} cannot be read or written: {error}") from None

    def keep(self, files: Path, commit: str) -> None:
        if not (self.cache / commit).exists():
            arriving = self.cache / _INCOMING
            shutil.rmtree(arriving, ignore_errors=True)
            shutil.copytree(files, arriving)
            _flush_all(arriving)
            arriving.rename(self.cache / commit)

    def note_fetched(self, lock: Lock, commit: str) -> None:
        _replace(self.cache / _FETCHED, json.dumps([lock.url, lock.ref, commit]))
        needed = (_FETCHED, commit, self.lock().commit)
        for each in list(self.cache.iterdir()):
            if each.name not in needed:
                _discard(each)

    def write_lock(self, lock: Lock) -> None:
        _replace(self.folder / LOCK, lock.as_text())

    @contextmanager
    def incoming(self, contents: Merge, lock: Lock) -> Iterator[Path]:
        """What is to be the folder, beside it. It is gone afterwards, unless it was given to `swap`."""
        folder = self.folder.with_name(_INCOMING + self.name)
        try:
            lay_out(folder, contents, lock)
            yield folder
        finally:
            self._tidy()

    def swap(self, incoming: Path) -> None:
        _flush_all(incoming)
        if self.folder.exists():
            self.folder.rename(self.folder.with_name(OUTGOING + self.name))
        incoming.rename(self.folder)
        _flush(self.folder.parent)

    def remove(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)
        _discard(self.folder)
        with suppress(OSError):  # Other harnesses are left.
            self.folder.parent.rmdir()

    def _tidy(self) -> None:
        for path in list(self.folder.parent.glob(".*-*")):
            original = path.with_name(path.name.removeprefix(OUTGOING))
            if not original.exists():
                path.rename(original)
            elif path.name.startswith((OUTGOING, _INCOMING, _RUBBISH)):
                _discard(path)


def lay_out(folder: Path, contents: Merge, lock: Lock) -> None:
    folder.mkdir(parents=True)
    for name, source in contents.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, folder / name, follow_symlinks=False)
    for name, text in contents.texts.items():
        (folder / name).write_bytes(text)
    if lock.commit:
        (folder / SUMS).write_text(f"{json.dumps(contents.sums, indent=0)}\n")
    (folder / LOCK).write_text(lock.as_text(), encoding="utf-8")


def _discard(path: Path) -> None:
    """Renamed first, so that half of it is never taken for the whole."""
    rubbish = path.rename(path.with_name(_RUBBISH + os.urandom(4).hex()))
    _flush(path.parent)
    if rubbish.is_symlink() or not rubbish.is_dir():
        rubbish.unlink()
    else:
        shutil.rmtree(rubbish, ignore_errors=True)


def _replace(path: Path, text: str) -> None:
    spare = path.with_name(f".{path.name}.new")
    spare.write_text(text, encoding="utf-8")
    _flush(spare)
    spare.replace(path)


def _flush_all(folder: Path) -> None:
    for path in (*folder.rglob("*"), folder):
        if not path.is_symlink():
            _flush(path)


def _flush(path: Path) -> None:
    with suppress(OSError):  # Not every system can flush a folder.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
