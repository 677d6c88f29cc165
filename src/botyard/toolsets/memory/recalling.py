"""The `recall` and `recall_history` tools. They read the transcripts, and keep no copy of them."""

import os
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt

from botyard.definitions.search import Language
from botyard.runtime.contexts import CallContext
from botyard.runtime.outside import note_outside_content
from botyard.runtime.remembering.audiences import Viewer
from botyard.search import Index
from botyard.search.terms import content_words, terms
from botyard.store import Transaction
from botyard.tools import ToolError, tool
from botyard.toolsets.files.paging import page_of
from botyard.toolsets.memory.runs import Run, runs_at

MOST_FRAGMENTS = 8
MOST_CANDIDATES = 100
MOST_FOUND = 5
MOST_LISTED = 15
EXCERPT = 600
GLIMPSE = 100

RunNumber = Annotated[int, Field(gt=0, lt=2**53)]
_MORE = "recall_history with `run` gives the whole of one."


@tool(permission="read")
async def recall(context: CallContext, query: Annotated[str, Field(max_length=500)]) -> str:
    """Find earlier requests and answers with this person or in this room, by keywords."""
    language = context.setup.default.yard.search.language
    if not (fragments := _fragments(query, language)):
        raise ToolError("The query needs a keyword, such as a name or a subject.")

    def find(tx: Transaction, viewer: Viewer, within: dict[str, Any]) -> list[Run]:
        spans = tx.entries.spans_holding(fragments, MOST_CANDIDATES, **within)
        runs = list(runs_at(tx, viewer, context.conversation, spans))
        texts = [f"{run.said('asked')[:20_000]}\n{run.said('answered')[:20_000]}" for run in runs]
        return [runs[hit.at] for hit in Index(texts, language).rank(query)[:MOST_FOUND]]

    if not (runs := await _look(context, find)):
        return "Nothing earlier has those words. Try others, or list the runs with recall_history."
    return "\n\n".join([*(_brief(context, run, EXCERPT, fragments) for run in runs), _MORE])


@tool(permission="read")
async def recall_history(
    context: CallContext,
    run: RunNumber | None = None,
    before: RunNumber | None = None,
    until: date | None = None,
    this_chat: bool = False,
    offset: NonNegativeInt = 0,
) -> str:
    """List earlier runs with this person or in this room, the latest first, or read one run in full.
    It reaches what a summary has replaced.

    Args:
        before: List those before this run.
        until: The last day to list.
    """
    if run is not None:
        return page_of(await _read(context, run), offset)
    end = (
        datetime.combine(min(until, context.now.date()) + timedelta(days=1), time(), context.scope.zone)
        if until
        else None
    )

    def find(tx: Transaction, viewer: Viewer, within: dict[str, Any]) -> list[Run]:
        only = {"id": context.conversation_id} if this_chat else {}
        spans = tx.entries.latest_spans(MOST_CANDIDATES, before=before, until=end, **within, **only)
        return list(islice(runs_at(tx, viewer, context.conversation, spans), MOST_LISTED))

    if not (runs := await _look(context, find)):
        return "There are no earlier runs."
    earlier = f" For earlier ones, give before={runs[-1].input.id}." if len(runs) == MOST_LISTED else ""
    return "\n\n".join([*(_brief(context, each, GLIMPSE) for each in runs), _MORE + earlier])


async def _read(context: CallContext, number: int) -> str:
    def find(tx: Transaction, viewer: Viewer, within: dict[str, Any]) -> list[Run]:
        spans = tx.entries.spans_of(number, **within)
        return list(runs_at(tx, viewer, context.conversation, spans, with_calls=True))

    if not (runs := await _look(context, find)):
        raise ToolError(f"There is no run {number} to read here. Leave `run` out to list them.")
    lines = (f"{line.kind.title()}: {line.text}" for line in runs[0].lines)
    return "\n".join([_heading(context, runs[0]), *lines])


async def _look(
    context: CallContext, find: Callable[[Transaction, Viewer, dict[str, Any]], list[Run]]
) -> list[Run]:
    viewer, store = Viewer.of(context), context.facilities.store
    if viewer.here is None:
        return []
    runs = await store.scan(lambda tx: find(tx, viewer, {"bot": viewer.bot, "audience": viewer.here}))
    if any(run.after_outside_content for run in runs):  # A page's words are no safer for being old.
        await note_outside_content(context)
    return runs


def _fragments(query: str, language: Language) -> list[str]:
    """What a text must hold to share a term with the query. A stem need not be the start of its word."""
    found = (
        term if term in word else os.path.commonprefix([word, term]) or word  # noqa: RUF071
        for word in content_words(query.lower(), language)
        for term in terms(word, language)
    )
    return list(dict.fromkeys(found))[:MOST_FRAGMENTS]


def _heading(context: CallContext, run: Run) -> str:
    place = (
        "this chat" if run.conversation.id == context.conversation_id else f"another {run.conversation.kind}"
    )
    when = run.input.created_at.astimezone(context.scope.zone)
    return f"Run {run.input.id}, {when:%a %Y-%m-%d %H:%M}, for {run.input.actor.principal}, in {place}"


def _brief(context: CallContext, run: Run, length: int, fragments: Sequence[str] = ()) -> str:
    said = {kind: " ".join(run.said(kind).split()) for kind in ("asked", "answered")}
    lines = (f"{kind.title()}: {_excerpt(text, length, fragments)}" for kind, text in said.items() if text)
    return "\n".join([_heading(context, run), *lines])


def _excerpt(text: str, length: int, fragments: Iterable[str]) -> str:
    """Around the first of the fragments."""
    first = min((at for each in fragments if (at := text.lower().find(each)) >= 0), default=0)
    start = max(0, min(first - length // 4, len(text) - length))
    return f"{'…' if start else ''}{text[start : start + length]}{'…' if start + length < len(text) else ''}"
