"""A bot's knowledge base."""

from datetime import datetime
from typing import Literal

from botyard.store.columns import Redacted, index, record


@record("articles", index("bot", "audience", "collection", "name"))
class Article:
    """A page. Its text is in its passages, and a change to the text gives it a new id."""

    id: int = 0
    bot: str
    audience: str
    principal: str
    """In whose turn it was made. Empty for a folder's."""
    collection: str
    name: Redacted[str]
    kind: Literal["saved", "folder", "url", "file"]
    source: Redacted[str] = ""
    """The address or path that it was read from."""
    stamp: str = ""
    """Which version of a file that was."""
    problem: Redacted[str] = ""
    """Why the last attempt to read the source failed."""
    outside_content: bool = False
    written_at: datetime


@record("passages", index("article_id"), index("bot", "audience"))
class Passage:
    """In the order of their ids, an article's passages add up to its text."""

    id: int = 0
    bot: str
    audience: str
    principal: str
    article_id: int
    place: str
    """The headings that it is under, or its page in a PDF."""
    start: int
    """How many of the article's characters come before it."""
    text: str
    terms: str
    """What keywords match, in `language`."""
    language: str
    vector: bytes | None = None
    model: str = ""
    """Whose vector it is."""
