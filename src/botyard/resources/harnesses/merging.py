"""What a harness's folder is to hold: a commit's files, with the edits that were made in this yard."""

import hashlib
import json
import os
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from botyard.common.errors import BotyardError
from botyard.common.git import GitError, git
from botyard.definitions.bundles.layout import LOCK

SUMS = ".harness.sums"
"""A digest of each file as it came, by which edits are known without the repository."""
THEIRS = ".upstream"
"""Ends the name of the new version of a file that could not be merged."""


class File(NamedTuple):
    path: Path
    digest: str


def is_bytecode(name: str) -> bool:
    return "__pycache__" in name.split("/") or name.endswith(".pyc")


def paths_in(folder: Path) -> Iterator[Path]:
    """A link counts as a file, and is not followed."""
    for parent, folders, names in os.walk(folder):
        links = (name for name in folders if Path(parent, name).is_symlink())
        paths = (Path(parent, name) for name in (*names, *links))
        yield from (path for path in paths if not is_bytecode(path.relative_to(folder).as_posix()))


def files_in(folder: Path) -> dict[str, File]:
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(paths_in(folder))}
    return {name: File(path, _digest(path)) for name, path in paths.items() if name not in (LOCK, SUMS)}


def _digest(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return "not a plain file"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def sums_in(folder: Path) -> dict[str, str]:
    """If they are lost, every file counts as an edit, and so is kept."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / SUMS).read_bytes()))
    return {}


def edits_in(folder: Path) -> dict[str, str]:
    """What has been done to each file that is not as it came."""
    sums, local = sums_in(folder), files_in(folder)
    return {
        name: "deleted" if name not in local else "added" if name not in sums else "edited"
        for name in sorted({*sums, *local})
        if name not in local or local[name].digest != sums.get(name)
    }


@dataclass
class Merge:
    sums: Mapping[str, str]
    """Those of the commit that the folder is then at."""
    files: dict[str, Path] = field(default_factory=dict)
    """Where each is copied from."""
    texts: dict[str, bytes] = field(default_factory=dict)
    """What some of them hold instead."""
    notes: dict[str, str] = field(default_factory=dict)
    """What happens to each file that changes, or that was edited."""


def unchanged(sums: Mapping[str, str], local: Mapping[str, File]) -> Merge:
    return Merge(sums, {name: file.path for name, file in local.items()})


async def merge(
    sums: Mapping[str, str],
    local: Mapping[str, File],
    upstream: Mapping[str, File],
    base: Callable[[], Awaitable[Path | None]],
) -> Merge:
    """`base` gives the folder of the commit that `sums` are of, if that can still be had."""
    result = Merge({name: file.digest for name, file in upstream.items()})
    for name in sorted({*sums, *local, *upstream}):
        ours, theirs, was = local.get(name), upstream.get(name), sums.get(name)
        is_now, comes = ours and ours.digest, theirs and theirs.digest
        kept, note = ours, ""
        if is_now in (was, comes):
            kept = theirs
            if is_now != comes:
                note = "removed" if not theirs else "updated" if ours else "added"
        elif not ours:
            note = f"stays deleted{'' if comes == was else ', although upstream changed it'}"
        elif comes == was:
            note = "your edit is kept" if was else ""
        elif not theirs:
            note = "your edit is kept, although upstream removed the file"
        elif was and (text := await _merged(ours.path, await base(), name, theirs.path)) is not None:
            result.texts[name], note = text, "your edit is merged with upstream's"
        else:
            result.files[name + THEIRS] = theirs.path
            note = f"CONFLICT: yours is kept, and upstream's is beside it as {name}{THEIRS}"
        if kept:
            result.files.setdefault(name, kept.path)
        if note:
            result.notes[name] = note
    for name in result.files:
        if clash := next(
            (each for each in map(str, PurePosixPath(name).parents) if each in result.files), None
        ):
            raise BotyardError(
                f"{clash} is a folder on one side and not on the other. Move yours out of the way."
            )
    return result


async def _merged(ours: Path, base: Path | None, name: str, theirs: Path) -> bytes | None:
    if base is None or ours.is_symlink():
        return None
    try:
        return await git("merge-file", "--stdout", "--", ours, base / name, theirs, cwd=base)
    except GitError as error:
        if error.status is None:
            raise
        return None  # A conflict, or a file that is not text.
