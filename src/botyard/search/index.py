"""Ranking. It knows no model, and is handed the similarities if there are any."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from botyard.definitions.search import Language
from botyard.search.terms import terms

_K1, _B = 1.2, 0.75
"""BM25's usual constants."""
_MOST_BONUS, _HALF_BONUS_AT = 0.15, 10
"""What keywords add to a similarity levels off, or else they would drown it in a long query."""
_CLEAR = 0.35


@dataclass(frozen=True)
class Hit:
    at: int
    """The text's position in the index."""
    score: float
    """Comparable only within one ranking."""
    clear: bool
    """The text is likely to be about the query, and is not just the nearest that there is."""


def weight(count: int, length: float) -> float:
    """Of a term that a text has `count` times. A text of the usual length has a `length` of 1."""
    return count * (_K1 + 1) / (count + _K1 * (1 - _B + _B * length))


class Index:
    def __init__(self, texts: Sequence[str], language: Language) -> None:
        self._language = language
        self._size = len(texts)
        self._weights: dict[str, dict[int, float]] = defaultdict(dict)
        counts = [Counter(terms(text, language)) for text in texts]
        total = sum(each.total() for each in counts)
        for at, each in enumerate(counts):
            length = each.total() * self._size / (total or 1)
            for term, count in each.items():
                self._weights[term][at] = weight(count, length)

    def rank(
        self, query: str, similarities: Sequence[float] | None = None, floor: float | None = None
    ) -> list[Hit]:
        """Best first. Without similarities, only the texts that share a term with the query."""
        keywords = self._bm25(query)
        if similarities is None:
            hits = [Hit(at, score, clear=True) for at, score in keywords.items()]
        else:
            scores = {
                at: similarity + _MOST_BONUS * keywords[at] / (keywords[at] + _HALF_BONUS_AT)
                for at, similarity in enumerate(similarities)
                if floor is None or similarity >= floor
            }
            hits = [Hit(at, score, clear=score >= _CLEAR) for at, score in scores.items()]
        return sorted(hits, key=lambda hit: (-hit.score, hit.at))

    def _bm25(self, query: str) -> dict[int, float]:
        scores: dict[int, float] = defaultdict(float)
        for term in dict.fromkeys(terms(query, self._language)):
            weights = self._weights.get(term, {})
            rarity = math.log(1 + (self._size - len(weights) + 0.5) / (len(weights) + 0.5))
            for at, weight in weights.items():
                scores[at] += rarity * weight
        return scores
