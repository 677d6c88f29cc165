"""What is held in memory of one audience's pages: their terms and vectors, and never their text."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from botyard.common.threads import in_thread
from botyard.definitions.search import SearchSpec
from botyard.search import Embedder
from botyard.search.scan import term_line
from botyard.store import Store, Transaction
from botyard.store.records import Article, Passage
from botyard.toolsets.knowledge.pages import searched

BATCH = 16
"""How many vectors are stored in one commit."""


@dataclass(slots=True)
class Card:
    """It stands for a passage."""

    id: int
    page: Article
    terms: str
    vector: bytes | None


class Shelf:
    """It is checked against the database at each use, so it follows what any process stores or erases."""

    def __init__(self, store: Store, bot: str, audience: str, spec: SearchSpec) -> None:
        self.spec = spec
        self._store = store
        self._where = {"bot": bot, "audience": audience}
        self._model = f"{spec.model} {spec.weights}"
        self._version: tuple[int, Article | None] = (0, None)
        self._pages: list[Article] = []
        self._cards: dict[int, list[Card]] = {}
        self._loading = asyncio.Lock()

    async def pages(self) -> list[Article]:
        def look(tx: Transaction) -> list[Article]:
            # Ids only rise, so whatever is added or deleted changes one of these.
            version = tx.articles.count(**self._where), tx.articles.last(**self._where)
            if version != self._version:
                self._version, self._pages = version, tx.articles.find(**self._where)
                self._cards = {
                    page.id: self._cards[page.id] for page in self._pages if page.id in self._cards
                }
            return self._pages

        return await self._store.read(look)

    async def cards(self) -> list[Card]:
        async with self._loading:
            found: list[Card] = []
            for page in await self.pages():
                if page.id not in self._cards:
                    loaded = await self._load(page)
                    self._cards[page.id] = loaded
                found += self._cards[page.id]
            return found

    async def embed(self, embedder: Embedder) -> None:
        """Until every passage has a vector, or the model proves to be missing."""
        while waiting := [card for card in await self.cards() if card.vector is None]:
            for at in range(0, len(waiting), BATCH):
                if not await self._embed(embedder, waiting[at : at + BATCH]):
                    return

    async def _load(self, page: Article) -> list[Card]:
        passages = await self._store.read(lambda tx: tx.passages.find(article_id=page.id))
        lines, language = [each.terms for each in passages], self.spec.language
        if any(each.language != language for each in passages):
            texts = [searched(page, each.place, each.text) for each in passages]
            lines = await in_thread(lambda: [term_line(text, language) for text in texts])
        return [
            Card(each.id, page, line, self._vector(each)) for each, line in zip(passages, lines, strict=True)
        ]

    async def _embed(self, embedder: Embedder, cards: Sequence[Card]) -> bool:
        by_id = {card.id: card for card in cards}
        vectors = {}
        for passage in await self._store.read(lambda tx: tx.passages.find(id=tuple(by_id))):
            text = searched(by_id[passage.id].page, passage.place, passage.text)
            if (vector := self._vector(passage) or await embedder.embed(text)) is None:
                return False
            vectors[passage.id] = vector
        if vectors:
            await self._store.write(partial(self._keep, vectors))
        for passage_id, vector in vectors.items():
            by_id[passage_id].vector = vector
        return True

    def _keep(self, vectors: dict[int, bytes], tx: Transaction) -> None:
        for passage_id, vector in vectors.items():
            tx.passages.update_all({"id": passage_id}, vector=vector, model=self._model)

    def _vector(self, passage: Passage) -> bytes | None:
        return passage.vector if passage.model == self._model else None
