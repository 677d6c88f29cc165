"""Searching lists of texts that are held in memory, such as tools' descriptions."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from botyard.common.threads import in_thread
from botyard.definitions.search import SearchSpec
from botyard.search.embedder import Embedder
from botyard.search.index import Hit, Index

PATIENCE_S = 3
"""How long after a list's first search its vectors are waited for. It covers a model that is on disk."""
MOST_LISTS = 64


@dataclass
class _Prepared:
    index: Index
    since: float
    embedding: asyncio.Task[None] | None = None


class Searcher:
    def __init__(self, spec: SearchSpec, embedder: Embedder | None) -> None:
        self._spec = spec
        self.embedder = embedder
        self._lists: dict[tuple[str, ...], _Prepared] = {}
        """The most recently used comes last."""
        self._vectors: dict[str, bytes] = {}

    async def search(self, query: str, texts: Sequence[str], patience_s: float | None = None) -> list[Hit]:
        """Best first. By keywords alone for as long as the texts have no vectors."""
        prepared, similarities = await self._prepare(tuple(texts)), None
        if self.embedder and texts and query.strip():
            if not self.has_vectors(texts):
                if prepared.embedding is None or prepared.embedding.done():
                    prepared.embedding = asyncio.create_task(self._embed(self.embedder, texts))
                left = prepared.since + (patience_s or PATIENCE_S) - asyncio.get_running_loop().time()
                await asyncio.wait([prepared.embedding], timeout=max(left, 0))
            if self.has_vectors(texts):
                similarities = await self.embedder.similarities(
                    query, [self._vectors[each] for each in texts]
                )
        return prepared.index.rank(query, similarities, self._spec.floor)

    def has_vectors(self, texts: Sequence[str]) -> bool:
        return all(text in self._vectors for text in texts)

    async def close(self) -> None:
        for prepared in self._lists.values():
            if prepared.embedding:
                prepared.embedding.cancel()
        if self.embedder:
            await self.embedder.close()

    async def _prepare(self, texts: tuple[str, ...]) -> _Prepared:
        if texts not in self._lists:
            index = await in_thread(lambda: Index(texts, self._spec.language))
            self._lists.setdefault(texts, _Prepared(index, asyncio.get_running_loop().time()))
        prepared = self._lists[texts] = self._lists.pop(texts)
        if len(self._lists) > MOST_LISTS:
            self._forget_oldest()
        return prepared

    def _forget_oldest(self) -> None:
        if embedding := self._lists.pop(next(iter(self._lists))).embedding:
            embedding.cancel()
        for text in self._vectors.keys() - {text for texts in self._lists for text in texts}:
            del self._vectors[text]

    async def _embed(self, embedder: Embedder, texts: Sequence[str]) -> None:
        for text in texts:
            if text not in self._vectors:
                if (vector := await embedder.embed(text)) is None:
                    return
                self._vectors[text] = vector
