"""Keeps a file from being changed on one node while the others go by copies of it.

Each node leaves a mark in its yard's folder. Whoever can see the mark has the same folder, and not a copy.
"""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from botyard.common.errors import BotyardError
from botyard.store import Transaction

MARKS_FOLDER = ".botyard-nodes"
ABANDONED_AFTER_S = 3600


@contextmanager
def marked(root: Path, node: str, others: Collection[str]) -> Iterator[None]:
    """Old marks that are not the `others`' were left by nodes that died."""
    marks = root / MARKS_FOLDER
    with suppress(OSError):  # In a read-only folder nothing can be changed anyway.
        marks.mkdir(exist_ok=True)
        (marks / ".gitignore").write_text("*\n")
        (marks / node).touch()
        for mark in marks.glob("[!.]*"):
            if mark.name not in others and time.time() - mark.stat().st_mtime > ABANDONED_AFTER_S:
                mark.unlink()
    try:
        yield
    finally:
        with suppress(OSError):
            (marks / node).unlink()


def refuse_if_copied(tx: Transaction, root: Path) -> None:
    if any(not (root / MARKS_FOLDER / node).exists() for node in tx.jobs.other_servers()):
        raise BotyardError(
            "Nothing was changed, as another node has its own copy of the yard's files and would not follow. "
            "Change the files where you deploy them from, or put the yard's folder on a shared volume."
        )
