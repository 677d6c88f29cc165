"""Searching and reading cards."""

from typing import Any

from botyard.common.names import suggest
from botyard.runtime.contexts import CallContext
from botyard.tools import ToolError, Toolset
from botyard.toolsets.parameters import Text
from botyard.toolsets.search.cards import Card, agent_cards, bot_cards, graph_cards, toolset_cards
from botyard.toolsets.search.finding import NOTHING, best
from botyard.toolsets.search.tools import tool_card, within_reach

toolset = Toolset()


@toolset.tool(permission="read", aliases=("find_agent",))
async def registry_search(context: CallContext, query: Text) -> list[dict[str, Any]] | str:
    """Find the agents, bots, graphs and toolsets that suit a task."""
    found = await best(context, query, _cards(context), lambda card: card.text)
    return [card.brief for card in found] or NOTHING


@toolset.tool(permission="read", aliases=("agent_card",))
async def registry_lookup(context: CallContext, id: str) -> list[dict[str, Any]]:
    """Read the card of an agent, bot, graph, toolset or tool: how to use it, with parameters and examples."""
    cards, tools = _cards(context), within_reach(context.toolbox)
    found = [card.brief | card.details for card in cards if card.id == id]
    found += [tool_card(each, context.toolbox) for each in tools.values() if id in each.tool.names]
    if not found:
        raise ToolError(f"There is no card '{id}'. {suggest(id, [card.id for card in cards])}")
    return found


@toolset.tool(permission="read")
async def search_agents(context: CallContext, query: Text) -> list[dict[str, Any]] | str:
    """Find the agents and bots that suit a task."""
    found = await best(context, query, [*agent_cards(context), *bot_cards(context)], lambda card: card.text)
    return [card.brief for card in found] or NOTHING


@toolset.tool(permission="read")
async def search_graphs(context: CallContext, query: Text) -> list[dict[str, Any]] | str:
    """Find the saved graphs that suit a task, with their inputs."""
    found = await best(context, query, list(graph_cards(context)), lambda card: card.text)
    return [card.brief | {"inputs": card.details["inputs"]} for card in found] or NOTHING


def _cards(context: CallContext) -> list[Card]:
    return [*agent_cards(context), *bot_cards(context), *graph_cards(context), *toolset_cards(context)]
