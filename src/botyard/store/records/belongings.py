"""What a bot's tools keep."""

from datetime import datetime

from botyard.store.columns import Redacted, record, unique


@record("files", unique("bot", "folder", "audience", "path"))
class File:
    """A file in one of a bot's virtual folders."""

    id: int = 0
    bot: str
    folder: str
    """A conversation's id, or empty for the folder that lasts across the bot's runs."""
    audience: str
    path: str
    content: bytes
    size: int
    updated_at: datetime


@record("logins", unique("bot"))
class Login:
    """A bot's cookies and site storage."""

    id: int = 0
    bot: str
    sealed: bytes
    """Encrypted."""
    updated_at: datetime


@record("pages", unique("conversation_id"))
class Page:
    """Where a conversation's browser page was, so that it can be opened again."""

    id: int = 0
    conversation_id: str
    url: Redacted[str]
    updated_at: datetime


@record("tool_values", unique("bot", "toolset", "key"))
class Value:
    """An entry in a toolset's private store."""

    id: int = 0
    bot: str
    toolset: str
    key: str
    json: str


@record("credentials", unique("name"))
class Credential:
    """A secret that the yard keeps."""

    id: int = 0
    name: str
    sealed: bytes
    """Encrypted."""
    updated_at: datetime
