"""Commands that show and call tools."""

import json
import shlex
from typing import Any

from botyard.common.errors import BotyardError
from botyard.common.words import Role
from botyard.runtime.commands.registry import Speaker, command
from botyard.runtime.step import Step
from botyard.tools import AnyTool, find_tool

_USAGE = 'Write `/tool NAME key=value` or `/tool NAME {"key": "value"}`. /tools lists the names.'


@command("tools")
def tools(speaker: Speaker, _: str) -> str:
    """List the tools that I can use for you here"""
    lines = [f"- `{each.id}`: {each.summary}" for each in _offered(speaker)]
    if lines and not speaker.setup.model(speaker.scope).calls_tools:
        lines.append("\nMy model cannot call tools, but you can, with /tool.")
    return "\n".join(lines) or "I have no tools here."


@command("tool NAME [ARGUMENTS]", in_turn=True, least_role=Role.MEMBER)
def tool(speaker: Speaker, text: str) -> None:
    """Call a tool by hand, with `key=value` pairs or JSON"""
    speaker.check_controls_chat()
    if not text or speaker.turn is None:
        raise BotyardError(_USAGE)
    name, arguments = [*text.split(maxsplit=1), ""][:2]
    chosen = find_tool(name, _offered(speaker))
    step = Step(speaker.tx, speaker.setup, speaker.chat, speaker.turn)
    step.add_call(chosen.id, _as_json(arguments, chosen), entry_id=None)


def _offered(speaker: Speaker) -> list[AnyTool]:
    return [each.tool for each in speaker.setup.toolbox(speaker.scope).offered.values()]


def _as_json(arguments: str, chosen: AnyTool) -> str:
    if not arguments.lstrip("{ ").startswith('"'):
        arguments = arguments.translate(str.maketrans("“”", '""'))  # Phones curl quotes as they are typed.
    if arguments.startswith("{"):
        return arguments
    try:
        pairs = dict(pair.split("=", 1) for pair in shlex.split(arguments))
    except ValueError:
        raise BotyardError(_USAGE) from None
    parameters = chosen.signature.schema["properties"]
    return json.dumps({key: _value(value, parameters.get(key, {})) for key, value in pairs.items()})


def _value(typed: str, schema: dict[str, Any]) -> Any:
    if any(option.get("type") == "string" for option in schema.get("anyOf", [schema])):
        return typed
    try:
        return json.loads(typed)
    except ValueError:
        return typed
