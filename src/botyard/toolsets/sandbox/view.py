"""Which of the machine's files a sandbox shows. Each has the same path inside as outside."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal, TypeAlias

Mount: TypeAlias = Literal["--bind", "--ro-bind", "--symlink", "--tmpfs"]


class View:
    def __init__(self) -> None:
        self._mounts: dict[Path, Mount] = {}

    def show(self, path: Path, hidden: Collection[Path], read_only: Collection[Path] = (Path("/"),)) -> None:
        """With the links that lead to it. A path that does not exist is left out."""
        if os.access(path, os.F_OK):
            self._mounts |= dict.fromkeys(_links_to(path), "--symlink")
            self._add(path.resolve(), hidden, read_only)

    def _add(self, path: Path, hidden: Collection[Path], read_only: Collection[Path]) -> None:
        """A folder that has exceptions in it is rebuilt entry by entry, and so cannot be moved or added to.

        Covering a hidden file would not do: the cover falls off when an editor replaces the file.
        """
        if path in hidden:
            return
        writable = not any(map(path.is_relative_to, read_only))
        exceptions = [*hidden, *read_only] if writable else hidden
        if path.is_symlink():
            self._mounts[path] = "--symlink"
        elif path.is_dir() and any(each.is_relative_to(path) for each in exceptions):
            self._mounts[path] = "--tmpfs"
            for entry in path.iterdir():
                self._add(entry, hidden, read_only)
        else:
            self._mounts[path] = "--bind" if writable else "--ro-bind"

    def arguments(self) -> list[str]:
        """For bubblewrap."""
        making, sealing = [], []
        for path, mount in sorted(self._mounts.items()):
            around = {self._mounts.get(parent) for parent in path.parents}
            if "--bind" in around or ("--ro-bind" in around and mount != "--bind"):
                continue
            if mount == "--tmpfs":
                making += [mount, str(path)]
                sealing += ["--remount-ro", str(path)]  # Or what is written there would quietly be lost.
            else:
                making += [mount, str(path.readlink() if mount == "--symlink" else path), str(path)]
        return making + sealing


def _links_to(path: Path) -> Iterator[Path]:
    for step in (path, *path.parents):
        if step.is_symlink():
            link = step.parent.resolve() / step.name
            yield link
            yield from _links_to(link.parent / link.readlink())
