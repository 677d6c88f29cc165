"""Cards: what a model is told about each agent, bot, graph and toolset that it may use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from botyard.agent.prompt import INVOKE_AGENT, MESSAGE_BOT, RUN_A_GRAPH, SWITCH_TO_AGENT
from botyard.common.words import Role
from botyard.policy.binding import Bound
from botyard.policy.toolbox import MOST_SCHEMA_BYTES, Toolbox, schema_bytes
from botyard.runtime.contexts import CallContext
from botyard.search.terms import spaced
from botyard.toolsets.search.tools import tool_card, within_reach


@dataclass(frozen=True)
class Card:
    kind: Literal["agent", "bot", "graph", "toolset"]
    id: str
    description: str
    topics: Sequence[str]
    """What else it is found by."""
    details: dict[str, Any]

    @property
    def text(self) -> str:
        return " ".join([f"{spaced(self.id)}:", self.description, *self.topics, f"({self.kind})"])

    @property
    def brief(self) -> dict[str, Any]:
        return {"kind": self.kind, "id": self.id, "description": self.description}


def agent_cards(context: CallContext) -> Iterator[Card]:
    """An agent's instructions and its operations' prompts are its own business."""
    scope, toolbox = context.scope, context.toolbox
    for agent_id in scope.colleagues:
        agent = scope.bot.roster[agent_id]
        tools = [INVOKE_AGENT, SWITCH_TO_AGENT] if agent_id in scope.handoff_targets else [INVOKE_AGENT]
        ways = _ways(toolbox, tools, agent_id=agent_id)
        if not ways and scope.kind == "chat" and scope.role is not Role.GUEST:
            ways = [{"how": f"You cannot call it, but the person can say /agent {agent_id}."}]
        if ways:
            operations = {name: each.description for name, each in agent.operations.items()}
            topics = [*agent.examples, *(f"{spaced(name)}: {about}" for name, about in operations.items())]
            details = {"operations": operations, "examples": agent.examples, "use": ways}
            yield Card("agent", agent_id, agent.description, topics, details)


def bot_cards(context: CallContext) -> Iterator[Card]:
    for name, description in context.setup.contact_cards(context.scope.bot).items():
        if ways := _ways(context.toolbox, [MESSAGE_BOT], to=name):
            examples = context.setup.bots[name].examples if name in context.setup.bots else []
            yield Card("bot", name, description, examples, {"examples": examples, "use": ways})


def graph_cards(context: CallContext) -> Iterator[Card]:
    """A graph's nodes are its own business."""
    for name, graph in context.scope.bot.graphs.items():
        if ways := _ways(context.toolbox, RUN_A_GRAPH, id=name):
            inputs = {
                key: each.model_dump(exclude_unset=True) | {"required": each.required}
                for key, each in graph.inputs.items()
            }
            topics = [f"{spaced(key)}: {each.description}" for key, each in graph.inputs.items()]
            yield Card("graph", name, graph.description, topics, {"inputs": inputs, "use": ways})


def toolset_cards(context: CallContext) -> Iterator[Card]:
    catalog, toolbox = context.setup.catalog, context.toolbox
    usable = within_reach(toolbox)
    for toolset_id in catalog:
        parts = catalog.parts(toolset_id)
        tools = [
            each
            for tool_id, each in usable.items()
            if each.tool.toolset in parts and tool_id in (parts[each.tool.toolset] or [tool_id])
        ]
        if tools:
            entry = catalog.entries.get(toolset_id)
            description = (entry and entry.description) or _contents(tools)
            topics = [f"{spaced(each.tool.name)}: {each.tool.summary}." for each in tools]
            yield Card("toolset", toolset_id, description, topics, _listed(tools, toolbox))


def _ways(toolbox: Toolbox, tool_ids: Sequence[str], **arguments: str) -> list[dict[str, Any]]:
    tools = [toolbox.reachable[each] for each in tool_ids if each in toolbox.reachable]
    return [tool_card(each, toolbox) | {"arguments": arguments} for each in tools]


def _contents(tools: Sequence[Bound], most: int = 8) -> str:
    more = f" and {len(tools) - most} more" if len(tools) > most else ""
    return f"Has {', '.join(each.tool.name for each in tools[:most])}{more}."


def _listed(tools: Sequence[Bound], toolbox: Toolbox) -> dict[str, Any]:
    if sum(map(schema_bytes, tools)) <= MOST_SCHEMA_BYTES:
        return {"tools": [tool_card(each, toolbox) for each in tools]}
    return {
        "note": "Look up a tool's id for its parameters.",
        "tools": {each.tool.id: each.tool.summary for each in tools},
    }
