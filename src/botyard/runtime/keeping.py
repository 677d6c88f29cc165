"""The files that the runtime itself puts in a conversation's virtual folder."""

import re
import unicodedata
from itertools import count
from pathlib import PurePosixPath

from botyard.store import Transaction
from botyard.store.records import Conversation, File

RESULTS = "/results"
ATTACHMENTS = "/attachments"

MOST_KEPT = 200
MOST_BYTES_KEPT = 40_000_000
LONGEST_NAME = 100


def keep(tx: Transaction, conversation: Conversation, directory: str, name: str, content: bytes) -> str:
    """Save a file under a free name, and return its path. The oldest in the directory make way for it."""
    root = tx.conversations.get(conversation.root_id)
    files = [
        file
        for file in tx.files.infos(bot=conversation.bot, folder=root.id)
        if file.path.startswith(f"{directory}/")
    ]
    path = _free_path(directory, name, {file.path for file in files})
    room = MOST_BYTES_KEPT - len(content)
    while files and (len(files) >= MOST_KEPT or sum(file.size for file in files) > room):
        tx.files.delete(id=files.pop(0).id)
    tx.files.add(
        File(
            bot=conversation.bot,
            folder=root.id,
            audience=root.audience,
            path=path,
            content=content,
            size=len(content),
            updated_at=tx.now,
        )
    )
    return path


def _free_path(directory: str, name: str, taken: set[str]) -> str:
    """The name may be anybody's choice."""
    plain = re.sub(r"[^\w.-]+", "_", unicodedata.normalize("NFC", name))[-LONGEST_NAME:].strip(".")
    first = PurePosixPath(directory, plain or "file")
    paths = (first if number == 1 else first.with_stem(f"{first.stem}-{number}") for number in count(1))
    return next(str(path) for path in paths if str(path) not in taken)
