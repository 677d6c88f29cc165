"""Matching a path against a glob, a name at a time, so that a walk can leave out whole folders."""

from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase

ANY_DEPTH = "**"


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
