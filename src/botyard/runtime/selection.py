"""Keeps a conversation's selection of tools, which changes rarely so that providers can cache the prompt."""

from dataclasses import replace

from botyard.common.words import Origin
from botyard.policy.binding import Bound
from botyard.policy.selection import Ranking, choose, fitting, ranking
from botyard.policy.toolbox import Toolbox
from botyard.runtime.facilities import Facilities
from botyard.runtime.searching import as_texts, searcher
from botyard.runtime.setup import Setup
from botyard.runtime.step import Step
from botyard.store import Transaction
from botyard.store.records import Conversation, Selection
from botyard.tools import Scope

MOST_ADDED = 15
"""How many of the latest loaded tools are shown besides the chosen ones, and how many granted ones."""
RECENT = 4
"""So many called tools, and so many loaded ones, outlast a change: the new message may build on them."""


async def rank(
    setup: Setup, facilities: Facilities, tools: list[Bound], text: str, patience_s: float | None = None
) -> Ranking:
    index, texts = searcher(setup, facilities), as_texts(tools)
    hits = await index.search(text, texts, patience_s)
    has_floor = setup.default.yard.search.floor is not None and index.has_vectors(texts)
    return ranking(text, tools, hits, fill=not has_floor)


def reconsider(step: Step, scope: Scope, ranked: Ranking) -> None:
    """Change the selection if the turn's input calls for tools that it lacks."""
    tx, toolbox = step.tx, step.setup.toolbox(scope)
    selection = stored(tx, step.conversation, scope.agent_id)
    shown = _shown(selection, scope, toolbox)
    if shown and step.input.origin is Origin.RESULT:
        return
    calls = tx.calls.newest(RECENT, conversation_id=step.conversation.id)
    names = {call.name for call in calls if (call.entry_id or 0) > step.conversation.began_after}
    in_use = [tool_id for tool_id, each in toolbox.deferrable.items() if each.name in names]
    in_use += selection.loaded[-RECENT:]
    chosen = choose(toolbox.deferrable, ranked, shown if selection.id else (), in_use)
    if chosen is not None:
        save(tx, replace(selection, chosen=tuple(chosen), loaded=()))


def deferred(tx: Transaction, conversation: Conversation, scope: Scope, toolbox: Toolbox) -> set[str]:
    """The offered tools whose schemas the model is not shown."""
    if not toolbox.deferrable:
        return set()
    return toolbox.deferrable.keys() - _shown(stored(tx, conversation, scope.agent_id), scope, toolbox)


def stored(tx: Transaction, conversation: Conversation, agent: str) -> Selection:
    """With the id 0 if there is none yet."""
    blank = Selection(conversation_id=conversation.id, agent=agent, began_after=conversation.began_after)
    return (
        tx.selections.first(conversation_id=conversation.id, agent=agent, began_after=blank.began_after)
        or blank
    )


def save(tx: Transaction, selection: Selection) -> None:
    tx.selections.delete(conversation_id=selection.conversation_id, agent=selection.agent)
    tx.selections.add(replace(selection, loaded=selection.loaded[-MOST_ADDED:]))


def _shown(selection: Selection, scope: Scope, toolbox: Toolbox) -> list[str]:
    """What is stored is left whole, so a tool that one speaker lacks is there again for the next."""
    tools = toolbox.deferrable
    granted = [pick.tool for pick in scope.picks if pick.tool][-MOST_ADDED:]
    return [*fitting(tools, selection.chosen), *filter(tools.__contains__, [*selection.loaded, *granted])]
