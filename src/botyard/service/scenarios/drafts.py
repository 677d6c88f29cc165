"""A scenario as the text of a file."""

import io
import textwrap
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from botyard.common.errors import BotyardError
from botyard.common.secrets import redact
from botyard.runtime.sessions.reporting import in_brief
from botyard.runtime.setup import Setup
from botyard.service.scenarios.retelling import Retelling
from botyard.store import Transaction
from botyard.store.records import Conversation
from botyard.store.stretches import Stretch

MOST_ENTRIES = 2000


@dataclass(frozen=True)
class Draft:
    bot: str
    topic: str
    text: str
    notes: list[str]
    """Where it differs from what happened."""

    def file_name(self, stem: str, number: int = 1) -> str:
        return f"{stem}.{self.topic}{f'-{number}' if number > 1 else ''}.test.yaml"

    def save_beside(self, bot_file: Path | None) -> Path:
        """Under a name that is free."""
        if bot_file is None:
            raise BotyardError(f"{self.bot} has no file to save it beside. Download it instead.")
        numbers = count(1)
        while True:
            path = bot_file.with_name(self.file_name(bot_file.stem, next(numbers)))
            try:
                with path.open("x", encoding="utf-8") as file:
                    file.write(self.text)
            except FileExistsError:
                continue
            except OSError as error:
                raise BotyardError(f"{path} cannot be written: {error.strerror}. Download it.") from None
            return path


def draft_of(tx: Transaction, setup: Setup, chat: Conversation) -> Draft:
    """Of the chat since its last /new."""
    if chat.kind != "chat":
        raise BotyardError(f"Only a chat can be saved as a scenario, and this is a {chat.kind}.")
    bot, stretch = setup.bot(chat.bot), Stretch(tx, chat, MOST_ENTRIES)
    if stretch.previous and stretch.previous.id > chat.began_after:
        raise BotyardError(f"The chat has over {MOST_ENTRIES:,} entries since it began or since /new.")
    told = Retelling(tx, setup, stretch)
    if told.first is None:
        raise BotyardError(" ".join(["Nothing in this chat can be played as a scenario.", *told.notes]))
    scenario = {
        "name": in_brief(redact(told.first.text), 60),
        "start": f"{told.first.created_at.astimezone(bot.zone):%Y-%m-%dT%H:%M}",
        "steps": told.steps,
    }
    people = {name: role for name, role in told.roles.items() if name != role}
    comments = "".join(f"# {line}\n" for note in told.notes for line in textwrap.wrap(redact(note), 100))
    document = ({"people": people} if people else {}) | {"scenarios": [scenario]}
    return Draft(bot.id, f"chat-{chat.id[:6]}", comments + _as_yaml(document), told.notes)


def _as_yaml(document: dict[str, Any]) -> str:
    yaml, text = YAML(pure=True), io.StringIO()
    yaml.width = 1_000_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(_written(document), text)
    return text.getvalue()


def _written(value: Any) -> Any:
    """A secret may have become known since the text was stored."""
    match value:
        case dict():
            return {key: _written(each) for key, each in value.items()}
        case list():
            return list(map(_written, value))
        case str():
            return redact(value) if value.isprintable() else DoubleQuotedScalarString(redact(value))
    return value
