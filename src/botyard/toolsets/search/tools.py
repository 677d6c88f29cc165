"""Finding tools, and loading deferred ones."""

from dataclasses import replace
from typing import Any

from botyard.policy.binding import Bound
from botyard.policy.toolbox import Toolbox
from botyard.runtime import selection
from botyard.runtime.contexts import CallContext
from botyard.store import Transaction
from botyard.tools import Toolset
from botyard.toolsets.parameters import Text
from botyard.toolsets.search.finding import MOST_HITS, NOTHING

toolset = Toolset()


@toolset.tool(permission="read")
async def search_tools(context: CallContext, query: Text) -> list[dict[str, Any]] | str:
    """Find tools for a task, including ones that you have not been shown, and learn how to call them."""
    tools = within_reach(context.toolbox)
    ranked = await selection.rank(context.setup, context.facilities, list(tools.values()), query)
    found = list(dict.fromkeys([*ranked.named, *ranked.hits]))[:MOST_HITS]
    return [tool_card(tools[each], context.toolbox) for each in found] or NOTHING


@toolset.tool(permission="read", aliases=("mcp_tool_search",))
async def load_tools(context: CallContext, query: Text) -> str:
    """Bring in up to 5 of the tools that your instructions only name.

    Args:
        query: Their names, or what you need to do.
    """
    chat, tools, store = context.conversation, context.toolbox.deferrable, context.facilities.store
    ranked = await selection.rank(context.setup, context.facilities, list(tools.values()), query)

    def load(tx: Transaction) -> list[str]:
        stored = selection.stored(tx, chat, context.agent)
        deferred = selection.deferred(tx, chat, context.scope, context.toolbox)
        # What was loaded before is found again, so that a call which is run twice loads no more.
        matches = [each for each in ranked.hits if each in deferred or each in stored.loaded]
        found = list(ranked.named or matches or ranked.hits)[:MOST_HITS]
        if tx.conversations.get(chat.id).epoch == chat.epoch:
            older = [each for each in stored.loaded if each not in found]
            selection.save(tx, replace(stored, loaded=(*older, *found)))
        return found

    lines = [f"- {tools[each].name}: {tools[each].tool.summary}" for each in await store.write(load)]
    return "\n".join(["You can now call:", *lines]) if lines else NOTHING


def within_reach(toolbox: Toolbox) -> dict[str, Bound]:
    """What can be called or requested. The toolbox has left out whatever is denied."""
    return toolbox.reachable | {tool_id: each.bound for tool_id, each in toolbox.requestable.items()}


def tool_card(bound: Bound, toolbox: Toolbox) -> dict[str, Any]:
    tool = bound.tool
    if tool.id in toolbox.offered:
        status, how = "callable", f"Call {bound.name}."
    elif tool.id in toolbox.reachable:
        status, how = "callable", f"Use call_tool with toolset_id {tool.toolset} and tool_name {tool.name}."
    else:
        status, how = "requestable", f"Use request_tool with tool_id {tool.id}, then call it."
    return {
        "id": tool.id,
        "description": tool.description,
        "status": status,
        "how": how,
        "parameters": tool.signature.schema,
    }
