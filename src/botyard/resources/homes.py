"""The files and rows that resources live in, each seen as a bot file or a part of one."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime
from functools import reduce
from pathlib import Path
from typing import Any

from botyard.common.errors import BotyardError
from botyard.definitions import Definitions
from botyard.definitions.files import default_paths, other_paths
from botyard.definitions.parsing import parse
from botyard.definitions.problems import Unreadable
from botyard.definitions.rewriting import rewritten
from botyard.definitions.source import Source
from botyard.store import Transaction
from botyard.store.records import Resource

_MARK = "\ufeff"
"""Some editors begin a file with it."""


@dataclass(frozen=True)
class InFile:
    bot: str
    name: str
    path: Path
    text: str = field(repr=False)
    data: dict[str, Any] = field(repr=False)
    is_part: bool = False
    """It is a harness's, and only adds to the bot."""

    def draft(self, data: dict[str, Any]) -> str:
        try:
            return rewritten(self.text.removeprefix(_MARK), data)
        except Unreadable as error:
            raise BotyardError(f"{self.name} was left as it is, because {error} Edit it by hand.") from None

    def save(self, draft: str | None, now: datetime) -> None:
        """With no draft, the file gets a name that is not loaded."""
        try:
            if draft is None:
                self.path.rename(f"{self.path}.deleted-{now:%Y%m%dT%H%M%S}")
            else:
                self._replace(self.path.resolve(), _MARK + draft if self.text.startswith(_MARK) else draft)
        except OSError as error:
            raise BotyardError(f"{self.name} cannot be written: {error.strerror}.") from None

    def _replace(self, path: Path, text: str) -> None:
        if not os.access(path, os.W_OK):
            raise BotyardError(f"{self.name} is read-only, and is left as it is.")
        spare = path.with_name(f".{path.name}.new")
        try:
            with spare.open("wb") as file:
                shutil.copymode(path, spare)
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
            # Our own writers take turns through the database. A person's editor does not.
            if path.read_bytes() != self.text.encode():
                raise BotyardError(f"{self.name} was edited meanwhile, and is left as it is. Try again.")
            spare.replace(path)
        finally:
            spare.unlink(missing_ok=True)
        with suppress(OSError):  # Not every system can flush a folder.
            folder = os.open(path.parent, os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)


@dataclass(frozen=True)
class InDatabase:
    bot: str
    row: Resource
    name: str = "database"

    @property
    def data(self) -> dict[str, Any]:
        nested: dict[str, Any] = reduce(
            lambda inner, key: {key: inner}, reversed(self.row.at), self.row.value
        )
        return deepcopy(nested)

    def save(self, tx: Transaction, data: dict[str, Any]) -> None:
        tx.resources.update(
            self.row, value=reduce(dict.__getitem__, self.row.at, data), edits=self.row.edits + 1
        )


Home = InFile | InDatabase


def homes(tx: Transaction, definitions: Definitions, drafts: Mapping[Path, str | None]) -> Iterator[Home]:
    """Files first, as they are when loaded."""
    paths = {*default_paths(definitions.root), *other_paths(definitions.root)}
    paths |= {bot.path for bundle in definitions.bundles.values() for bot in bundle.bots}
    for bot, file in definitions.bots.items():
        own = [(file.path, file.name)] if file.path in paths else []
        for path, name in own + [
            (each.path, each.name) for each in definitions.joined if each.host == file.path
        ]:
            try:
                text = drafts.get(path) or path.read_bytes().decode()
                data = parse(text.removeprefix(_MARK), Source(name)).settle()
            except (OSError, UnicodeError, Unreadable):
                raise BotyardError(f"{name} is being edited. Try again.") from None
            yield InFile(bot, name, path, text, data, is_part=path != file.path)
    renamed = {file.spec.renamed_from: bot for bot, file in definitions.bots.items()}
    for row in tx.resources.find():
        yield InDatabase(renamed.get(row.bot, row.bot), row)
