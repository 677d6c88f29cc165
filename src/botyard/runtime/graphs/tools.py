"""The tools that nodes name."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from botyard.definitions.graph_checks import argument_mistakes
from botyard.definitions.graph_paths import Mistake
from botyard.definitions.graphs import GraphSpec
from botyard.policy.toolbox import Toolbox
from botyard.runtime.spilling import CALL_TOOL
from botyard.tools import AnyTool, UnknownTool, find_tool


def tool_mistakes(graph: GraphSpec, find: Callable[[str], AnyTool | None]) -> Iterator[Mistake]:
    """`find` raises for a name that is wrong, and gives None for one that it cannot judge."""
    for name, node in graph.nodes.items():
        named: dict[tuple[str | int, ...], str] = {("tool",): node.tool} if node.tool else {}
        named |= {("tools", index): each for index, each in enumerate(node.tools or ())}
        for at, tool_name in named.items():
            try:
                tool = find(tool_name)
            except UnknownTool as error:
                yield ("nodes", name, *at), str(error)
                continue
            if tool and at == ("tool",) and tool.signature.schema.get("additionalProperties") is False:
                known, required = (tool.signature.schema.get(key, ()) for key in ("properties", "required"))
                for where, why in argument_mistakes(tool.name, node.arguments, known, required):
                    yield ("nodes", name, *where), why


def reachable(toolbox: Toolbox, name: str) -> AnyTool:
    """Where an offered tool and a discoverable one share a name, the offered one is meant."""
    with suppress(UnknownTool):
        return toolbox.find(name).tool
    try:
        return find_tool(name, (each.tool for each in toolbox.reachable.values()))
    except UnknownTool:
        if why := why_withheld(toolbox, name):
            raise UnknownTool(why) from None
        raise


def why_withheld(toolbox: Toolbox, name: str) -> str | None:
    """None if the name is that of a tool within reach, or of none."""
    if not any(name in each.tool.names for each in toolbox.reachable.values()):
        for tool_id, why in toolbox.withheld.items():
            if name in (tool_id, tool_id.rpartition("__")[2]):
                return f"{tool_id} cannot be used here: {why}."
    return None


def as_call(toolbox: Toolbox, name: str, arguments: Mapping[str, Any]) -> tuple[str, str]:
    """The name and the arguments that a model would send."""
    tool = reachable(toolbox, name)
    parameters = tool.signature.schema.get("properties", {})
    typed = {key: _typed(value, parameters.get(key)) for key, value in arguments.items()}
    if tool.id in toolbox.offered:
        return tool.id, json.dumps(typed, ensure_ascii=False)
    forwarded = {"toolset_id": tool.toolset, "tool_name": tool.id, "arguments": typed}
    return CALL_TOOL, json.dumps(forwarded, ensure_ascii=False)


def _typed(value: Any, schema: Any) -> Any:
    """A file's scalars and a node's result are text, so the parameter says what they stand for."""
    if not isinstance(schema, dict):
        return value
    forms = [form for form in (schema, *schema.get("anyOf", ())) if isinstance(form, dict)]
    named = [form["type"] for form in forms if "type" in form]
    types = {each for name in named for each in (name if isinstance(name, list) else [name])} - {"null"}
    if isinstance(value, str) and types and "string" not in types:
        with suppress(ValueError):
            return from_json(value, allow_inf_nan=False)
    elif types == {"string"} and not isinstance(value, str | None):
        return json.dumps(value, ensure_ascii=False)
    elif isinstance(value, list):
        items = next((form["items"] for form in forms if "items" in form), None)
        return [_typed(item, items) for item in value]
    elif isinstance(value, dict):
        parts: dict[str, Any] = next((form["properties"] for form in forms if "properties" in form), {})
        return {key: _typed(item, parts.get(key)) for key, item in value.items()}
    return value
