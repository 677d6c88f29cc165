"""Ranking texts that are too many, and change too often, to be indexed anew at each change."""

from collections.abc import Sequence

from botyard.definitions.search import Language
from botyard.search.index import Index, weight
from botyard.search.terms import terms


def term_line(text: str, language: Language) -> str:
    """A text's terms, fit to be stored. Each has a space of its own on either side."""
    return "".join(f" {term} " for term in terms(text, language))


class Scan(Index):
    """An index of one query's terms alone, made by reading through the texts' term lines."""

    def __init__(self, query: str, lines: Sequence[str], language: Language) -> None:
        super().__init__((), language)
        self._size = len(lines)
        usual_length = sum(map(len, lines)) / (len(lines) or 1)
        for term in set(terms(query, language)):
            wanted = f" {term} "
            self._weights[term] = {
                at: weight(count, len(line) / usual_length)
                for at, line in enumerate(lines)
                if (count := line.count(wanted))
            }
