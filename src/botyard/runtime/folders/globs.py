"""Matching a path against a glob, a name at a time, so that a walk can leave out whole folders."""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase

from botyard.tools import ToolError

ANY_DEPTH = "**"
MOST_ALTERNATIVES = 50
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")


def alternatives(written: str) -> list[str]:
    """As in a shell, *.{py,md} stands for *.py and *.md."""
    left, globs = [written], list[str]()
    while left:
        if len(left) + len(globs) > MOST_ALTERNATIVES:
            raise ToolError(
                f"A glob's braces can stand for at most {MOST_ALTERNATIVES} globs. Use a wildcard."
            )
        if braces := _BRACES.search(glob := left.pop()):
            left += [glob[: braces.start()] + each + glob[braces.end() :] for each in braces[1].split(",")]
        else:
            globs.append(glob)
    return globs


def places(
    glob: Sequence[str], names: Iterable[str], fits: Callable[[str, str], bool] = fnmatchcase
) -> set[int]:
    """How many of a glob's parts the names may have used up. With none, nothing below them can match."""

    def past_stars(reached: set[int]) -> set[int]:
        for at, part in enumerate(glob):
            if at in reached and part == ANY_DEPTH:
                reached.add(at + 1)
        return reached

    reached = past_stars({0})
    for name in names:
        fitting = (at for at in reached if at < len(glob) and fits(name, glob[at]))
        reached = past_stars({at if glob[at] == ANY_DEPTH else at + 1 for at in fitting})
    return reached
