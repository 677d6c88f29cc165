"""Commands that show and call tools."""

import json
import shlex
from dataclasses import replace
from typing import Any

from botyard.common.errors import BotyardError
from botyard.common.words import Role
from botyard.policy.reach import as_markdown, findings
from botyard.policy.toolbox import Toolbox
from botyard.runtime.commands.registry import Speaker, command
from botyard.runtime.step import Step
from botyard.tools import AnyTool

_USAGE = 'Write `/tool NAME key=value` or `/tool NAME {"key": "value"}`. /tools lists the names.'


@command("tools", shows_tools=True)
def tools(speaker: Speaker, _: str) -> str:
    """List the tools that I can use for you here"""
    lines = [f"- `{each.name}`: {each.tool.summary}" for each in _toolbox(speaker).offered.values()]
    if lines and not speaker.setup.model(speaker.scope).calls_tools:
        lines.append("\nMy model cannot call tools, but you can, with /tool.")
    return "\n".join(lines) or "I have no tools here."


@command("reach", least_role=Role.MEMBER, shows_tools=True)
def reach(speaker: Speaker, _: str) -> str:
    """Say what I can read, change and contact for you here"""
    setup, here = speaker.setup, speaker.scope
    scopes = (replace(here, agent_id=agent) for agent in dict.fromkeys([here.agent_id, *speaker.bot.roster]))
    return "\n\n".join(
        as_markdown(scope.agent_id, list(findings(scope, setup.toolbox(scope), setup.catalog)))
        for scope in scopes
    )


@command("tool NAME [ARGUMENTS]", in_turn=True, least_role=Role.MEMBER)
def tool(speaker: Speaker, text: str) -> None:
    """Call a tool by hand, with `key=value` pairs or JSON"""
    speaker.check_controls_chat()
    if not text or speaker.turn is None:
        raise BotyardError(_USAGE)
    name, arguments = [*text.split(maxsplit=1), ""][:2]
    chosen = _toolbox(speaker).find(name).tool
    step = Step(speaker.tx, speaker.setup, speaker.chat, speaker.turn)
    step.add_call(chosen.id, _as_json(arguments, chosen), entry_id=None)


def _toolbox(speaker: Speaker) -> Toolbox:
    return speaker.setup.toolbox(speaker.scope)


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
