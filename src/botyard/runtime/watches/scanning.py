"""Listing the files that match some globs. It blocks, and so belongs in a thread."""

import os
import stat
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path

from botyard.runtime.folders.disk import Disk
from botyard.runtime.folders.globs import ANY_DEPTH, alternatives, places
from botyard.runtime.folders.granted import NOTHING_OFF_LIMITS
from botyard.tools import ToolError

MOST_FILES = 2000
MOST_ENTRIES = 20_000

_NARROW = "Watch fewer, with a glob such as inbox/*.csv."


class Glob:
    """As in a shell, a wildcard passes over names that begin with a dot. A folder means all that is in it."""

    def __init__(self, written: str) -> None:
        inside = f"{written}/".removeprefix("/workspace/")
        self._parts = [part for part in inside.split("/") if part not in ("", ".")]
        if inside.startswith("/") or ".." in self._parts:
            raise ToolError(
                f"'{written}' is outside the workspace. Use a relative glob, such as inbox/*.csv."
            )
        if not self._parts or not set("*?[") & set(self._parts[-1]):
            self._parts.append(ANY_DEPTH)

    def matches(self, path: str) -> bool:
        return len(self._parts) in self.reached(path)

    def reached(self, path: str) -> set[int]:
        return places(self._parts, path.split("/")[1:], _fits)


def _fits(name: str, part: str) -> bool:
    return fnmatchcase(name, part) and (name[0] != "." or part[0] == ".")


def scan(folder: Path, written: Sequence[str]) -> dict[str, os.stat_result]:
    """By path. A link counts as a file, and is not followed."""
    globs, entries = [Glob(each) for glob in written for each in alternatives(glob)], count(1)

    def is_beside_the_point(path: str) -> bool:
        if next(entries) > MOST_ENTRIES:
            raise ToolError(
                f"There are more than {MOST_ENTRIES:,} files and folders to look through. {_NARROW}"
            )
        return not any(glob.reached(path) for glob in globs)

    found: dict[str, os.stat_result] = {}
    for path, status in Disk(folder, NOTHING_OFF_LIMITS).walk(skip=is_beside_the_point):
        if not stat.S_ISDIR(status.st_mode) and any(glob.matches(path) for glob in globs):
            found[os.fsencode(path[1:]).decode(errors="backslashreplace")] = status
            if len(found) > MOST_FILES:
                raise ToolError(f"More than {MOST_FILES:,} files match. {_NARROW}")
    return found


def versions(files: dict[str, os.stat_result]) -> dict[str, str]:
    return {path: f"{status.st_size}:{status.st_mtime_ns}" for path, status in files.items()}
