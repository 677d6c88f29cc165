"""What the tools that search have in common."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from botyard.runtime.contexts import CallContext
from botyard.runtime.searching import searcher

T = TypeVar("T")

MOST_HITS = 5
NOTHING = "Nothing matches. Try other words."


async def best(context: CallContext, query: str, things: Sequence[T], text_of: Callable[[T], str]) -> list[T]:
    hits = await searcher(context.setup, context.facilities).search(query, list(map(text_of, things)))
    return [things[hit.at] for hit in hits[:MOST_HITS]]
