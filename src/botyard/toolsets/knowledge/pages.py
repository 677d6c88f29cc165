"""Pages in the database."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from botyard.common.confinement import Unreadable
from botyard.common.secrets import redact
from botyard.common.threads import in_thread
from botyard.common.words import Audience
from botyard.definitions.search import Language
from botyard.search.passages import cut
from botyard.search.scan import term_line
from botyard.store import Transaction
from botyard.store.records import Article, Passage

LONGEST_PAGE = 2_000_000
MOST_IN_PAGE = 3000
MOST_FOR_THE_BOT = 50_000
MOST_FOR_A_CHAT = 5000
"""These three count passages."""


@dataclass(frozen=True)
class Draft:
    """A page that is ready to be stored. Making one is the slow part."""

    article: Article
    passages: Sequence[Passage] = ()

    @classmethod
    async def of(cls, article: Article, text: str, language: Language) -> "Draft":
        """Raises `Unreadable`."""
        if len(text) > LONGEST_PAGE:
            raise Unreadable(f"it has {len(text):,} characters, and a page holds at most {LONGEST_PAGE:,}")
        if not text.strip():
            raise Unreadable("it is empty")
        return cls(article, await in_thread(lambda: _passages(article, text, language)))

    def store(self, tx: Transaction) -> Article:
        """In place of any page of its name. Raises `Unreadable` if there is no room for it."""
        page, known = self.article, {}
        if old := namesake(tx, page):
            known = {(each.place, each.text): each for each in tx.passages.find(article_id=old.id)}
            delete(tx, old)
        most = MOST_FOR_THE_BOT if is_shared(page) else MOST_FOR_A_CHAT
        left = most - tx.passages.count(bot=page.bot, audience=page.audience)
        if len(self.passages) > left:
            raise Unreadable(
                f"it has {len(self.passages):,} passages, and there is room for {left:,} more of {most:,}. "
                "Delete some pages first"
            )
        page, start = tx.articles.add(replace(page, id=0)), 0
        for passage in self.passages:
            same = known.get((passage.place, passage.text), passage)
            tx.passages.add(
                replace(passage, id=0, article_id=page.id, start=start, vector=same.vector, model=same.model)
            )
            start += len(passage.text)
        return page


def _passages(page: Article, text: str, language: Language) -> list[Passage]:
    # First, as neither half of a secret that was cut in two would be recognised.
    text = redact(text.replace("\r\n", "\n").replace("\r", "\n"))
    pieces = list(cut(text))
    if len(pieces) > MOST_IN_PAGE:
        raise Unreadable(f"it has {len(pieces):,} passages, and a page holds at most {MOST_IN_PAGE:,}")
    return [passage_of(page, place, piece, language) for place, piece in pieces]


def passage_of(page: Article, place: str, text: str, language: Language) -> Passage:
    return Passage(
        bot=page.bot,
        audience=page.audience,
        principal=page.principal,
        article_id=page.id,
        place=place,
        start=0,
        text=text,
        terms=term_line(searched(page, place, text), language),
        language=language,
    )


def searched(page: Article, place: str, text: str) -> str:
    """A passage is found by its page's name and its headings too."""
    return f"{redact(page.name)}\n{place}\n{text}"


def page_name(text: str) -> str:
    """As it is stored: on one line, whatever a file system or a model made of it."""
    return " ".join(unicodedata.normalize("NFC", text.encode(errors="replace").decode()).split())


def label(page: Article) -> str:
    return f"{page.name} (in {page.collection})"


def is_shared(page: Article) -> bool:
    return page.audience == Audience.bot(page.bot)


def namesake(tx: Transaction, page: Article) -> Article | None:
    """A folder's page takes the place of no other kind, which could not be read again."""
    kinds = "folder" if page.kind == "folder" else ("saved", "url", "file")
    return tx.articles.first(
        bot=page.bot, audience=page.audience, collection=page.collection, name=page.name, kind=kinds
    )


def whole_text(tx: Transaction, page: Article) -> str:
    return "".join(passage.text for passage in tx.passages.find(article_id=page.id))


def delete(tx: Transaction, page: Article) -> None:
    tx.passages.delete(article_id=page.id)
    tx.articles.delete(id=page.id)
