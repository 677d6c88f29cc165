"""Keeping paths within the directories that a machine lists."""

import os
from collections.abc import Sequence
from pathlib import Path

from botyard.common.errors import BotyardError


def real(path: str, start: Path) -> Path:
    """With `~`, links and `..` followed."""
    return Path(os.path.realpath(start / os.path.expanduser(path.replace("\0", "?"))))  # noqa: PTH111


def locate(path: str, directories: Sequence[Path]) -> tuple[Path, Path]:
    """The listed directory that holds a path, and the real path.

    A relative one may begin with the last name of a listed directory, and otherwise starts at the first.
    """
    named = [each.parent for each in directories if Path(path).parts[:1] == (each.name,)]
    found = real(path, (*named, *directories)[0])
    if holders := [each for each in directories if found.is_relative_to(each)]:
        return max(holders), found
    raise BotyardError(
        f"{path} is outside the directories that this machine lists: {', '.join(map(str, directories))}."
    )
