"""A bot's knowledge base."""

from botyard.store.columns import record


@record("sources")
class Source:
    id: int = 0
    bot: str
    audience: str


@record("articles")
class Article:
    id: int = 0
    bot: str
    audience: str


@record("passages")
class Passage:
    id: int = 0
    bot: str
    audience: str
