"""Checks what a bot file says about graphs against the rest of the yard."""

from collections.abc import Iterator
from functools import partial

from botyard.definitions import BotFile, Definitions, Problem
from botyard.definitions.graph_checks import graph_mistakes
from botyard.runtime.graphs.tools import tool_mistakes
from botyard.tools import AnyTool, Catalog, UnknownTool, all_tools, find_tool


def check_graphs(file: BotFile, definitions: Definitions, catalog: Catalog) -> Iterator[Problem]:
    bot = file.spec
    toolsets = {name for each in definitions.bots.values() for name in each.written("catalog")}
    for name, graph in bot.graphs.items():
        at = ("graphs", name)
        mistakes = [] if _is_incomplete(file, name) else list(graph_mistakes(graph, bot))
        if toolsets <= catalog.keys():  # Or else one did not load, and its tools' names cannot be known.
            mistakes += tool_mistakes(graph, partial(_find, file, catalog))
        yield from (file.problem((*at, *where), why) for where, why in mistakes)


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
