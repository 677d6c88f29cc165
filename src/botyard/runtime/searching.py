"""The yard's search index, and how tools are looked up in it."""

from collections.abc import Sequence

from botyard.definitions.search import SearchSpec
from botyard.policy.binding import Bound
from botyard.runtime.facilities import Facilities
from botyard.runtime.setup import Setup
from botyard.search import Embedder, Searcher
from botyard.search.terms import spaced


class _Searchers:
    """One for each version of the settings, since a turn keeps the version that it began with."""

    def __init__(self, facilities: Facilities) -> None:
        self._facilities = facilities
        self._made: dict[SearchSpec, Searcher] = {}
        self._embedders: dict[tuple[str, ...], Embedder] = {}

    def get(self, spec: SearchSpec) -> Searcher:
        if spec not in self._made:
            self._made[spec] = Searcher(
                spec, self._embedder(spec) if spec.enabled and spec.embeddings else None
            )
        return self._made[spec]

    def _embedder(self, spec: SearchSpec) -> Embedder:
        """Shared, or else each floor that an author tries would leave a model in memory."""
        key, yard = (spec.model, spec.weights, spec.language), self._facilities
        return self._embedders.setdefault(key, Embedder(spec, yard.root, yard.env, yard.clock))

    async def close(self) -> None:
        for each in self._made.values():
            await each.close()


def searcher(setup: Setup, facilities: Facilities) -> Searcher:
    return facilities.get(_Searchers).get(setup.default.yard.search)


def as_texts(tools: Sequence[Bound]) -> list[str]:
    return [
        f"{spaced(each.alias or each.tool.name)}: {each.tool.description} ({spaced(each.tool.toolset)})"
        for each in tools
    ]
