"""Checks what a bot file says about graphs against the rest of the yard."""

from collections.abc import Iterator
from functools import partial

from botyard.common.words import Role, Surface
from botyard.definitions import BotFile, Definitions, Problem
from botyard.definitions.bots import BotSpec
from botyard.definitions.graph_checks import graph_mistakes, nested_in
from botyard.definitions.triggers import Action
from botyard.policy.toolbox import toolbox_for
from botyard.runtime.graphs.tools import tool_mistakes, why_withheld
from botyard.tools import AnyTool, Catalog, Listing, Scope, UnknownTool, all_tools, find_tool
from botyard.yard.triggers import actions_in


def check_graphs(file: BotFile, definitions: Definitions, catalog: Catalog) -> Iterator[Problem]:
    bot = file.spec
    toolsets = {name for each in definitions.bots.values() for name in each.written("catalog")}
    for name, graph in bot.graphs.items():
        at = ("graphs", name)
        mistakes = [] if _is_incomplete(file, name) else list(graph_mistakes(graph, bot))
        if toolsets <= catalog.keys():  # Or else one did not load, and its tools' names cannot be known.
            mistakes += tool_mistakes(graph, partial(_find, file, catalog))
        yield from (file.problem((*at, *where), why) for where, why in mistakes)
    for place, action in actions_in(file):
        if action.graph in bot.graphs and (action.agent or bot.id) in bot.roster:
            for why in _out_of_reach(bot, action, catalog):
                yield file.problem((*place, "graph"), why, warning=True)


def _out_of_reach(bot: BotSpec, action: Action, catalog: Catalog) -> Iterator[str]:
    """Who runs a graph is known only for a trigger, whose first firing would be a bad time to find out."""
    agent, graph = action.agent or bot.id, bot.graphs[action.graph or ""]
    scope = Scope(bot, agent, Surface.CHAT, Role.MEMBER, "child", run_permissions=action.permissions)
    toolbox = toolbox_for(scope, catalog, lambda mount: Listing(problem="not started"))
    for each in (graph, *nested_in(graph, bot.graphs).values()):
        for name, node in each.nodes.items():
            may_be_served = toolbox.mounts and "__" not in (node.tool or "")
            if node.tool and not may_be_served and (why := why_withheld(toolbox, node.tool)):
                yield f"when {agent} runs this, the node '{name}' will fail. {why}"


def _is_incomplete(file: BotFile, name: str) -> bool:
    """Whether a mistake that has been reported keeps a part out of the spec."""
    at = ("graphs", name)
    parts = [(*at, key, each) for key in ("inputs", "nodes") for each in file.written(*at, key)]
    return any(
        file.lost(*part) or any(file.lost(*part, key) for key in file.written(*part)) for part in parts
    )


def _find(file: BotFile, catalog: Catalog, name: str) -> AnyTool | None:
    """None for what may be a server's tool or an alias. A namesake may be withheld from the caller."""
    tools = all_tools(catalog)
    bindings = (each for agent in file.spec.roster.values() for each in agent.toolsets or ())
    served = catalog.server_of(name) if "__" in name else catalog.served
    if served or any(name in each.aliases.values() for each in bindings):
        return None
    try:
        return find_tool(name, tools)
    except UnknownTool:
        if any(name in tool.names for tool in tools):
            return None
        raise
