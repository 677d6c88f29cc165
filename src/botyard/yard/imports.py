"""Keeps the modules of one harness's Python apart from another's, and from those of its own last version."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import invalidate_caches
from pathlib import Path

_HOMES: set[Path] = set()
"""The folders of harnesses, of every yard in this process, since they all share its modules."""


@contextmanager
def own_imports(file: Path, harnesses: Path) -> Iterator[None]:
    """Meanwhile, a file in a harness imports the files beside it anew."""
    others: list[str] = []
    if file.is_relative_to(harnesses.resolve()):
        _HOMES.add(harnesses)
        others = [each for home in list(_HOMES) for each in forget_folder(home)]
    try:
        yield
    finally:
        sys.path.extend(each for each in others if each not in sys.path)


def forget_folder(folder: Path) -> list[str]:
    """Nothing is imported from there any longer. Returns what it took out of the path."""
    start = f"{folder.resolve()}/"
    taken = [each for each in sys.path if f"{each}/".startswith(start)]
    if taken:
        for name, module in list(sys.modules.items()):
            own = getattr(module, "__dict__", {})  # A lazy module would load whatever is asked of it.
            is_there = (own.get("__file__") or "").startswith(start)
            if is_there and own.get("__spec__"):  # A toolset itself has none, and may still be in use.
                del sys.modules[name]
        for each in taken:
            sys.path.remove(each)
        invalidate_caches()
    return taken
