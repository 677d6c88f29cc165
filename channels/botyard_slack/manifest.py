"""The Slack app that a bot needs, and the steps that make it."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from botyard.channel import Instruction, MenuItem

SCOPES = {
    "chat:write": "the bot cannot write at all",
    "app_mentions:read": "the bot hears mentions only in rooms whose history it may read",
    "im:history": "the bot does not hear direct messages",
    "im:write": "the bot cannot begin a direct chat, as for an approval",
    "channels:history": "in public rooms the bot hears only mentions, and cannot read earlier messages",
    "groups:history": "in private rooms the bot hears only mentions, and cannot read earlier messages",
    "mpim:history": "in group chats the bot hears only mentions, and cannot read earlier messages",
    "users:read": "people are shown by their ids",
    "files:read": "the bot cannot open photos, files or voice clips",
    "files:write": "the bot cannot send files",
    "commands": "there are no slash commands",
    "assistant:write": "threads may show no working status and no stop button",
}
"""Each bot scope, and what is so without it."""

_EVENTS = ["app_mention", "agent_session_stopped"]
_EVENTS += [f"message.{kind}" for kind in ("im", "channels", "groups", "mpim")]
_MOST_COMMANDS, _LONGEST_COMMAND, _LONGEST_PREFIX, _LONGEST_NAME = 50, 32, 16, 35
_RESERVED = (
    "active apps archive away call collapse commands dm dnd expand feed feedback help huddle invite join "
    "kick leave me msg mute open people prefs pro remind remove rename search shortcuts shrug status topic "
    "who"
)


def guide(bot: str, commands: Sequence[MenuItem], variables: Mapping[str, str]) -> Iterator[Instruction]:
    yield Instruction(
        "At https://api.slack.com/apps choose Create New App, then From a manifest, and paste this:\n\n"
        + json.dumps(manifest(bot, commands), indent=2)
    )
    yield Instruction(
        "Under Basic Information, generate an app-level token with the scope connections:write. "
        "It starts with xapp-.",
        asks_for="SLACK_APP_TOKEN",
    )
    yield Instruction(
        "Under OAuth & Permissions, install the app and copy the Bot User OAuth Token. It starts with xoxb-.",
        asks_for="SLACK_BOT_TOKEN",
    )
    yield Instruction(f"Once the bot runs, write to @{bot} in Slack, or /invite it to a room and mention it.")


def manifest(bot: str, commands: Sequence[MenuItem]) -> dict[str, Any]:
    return {
        "display_information": {"name": bot[:_LONGEST_NAME]},
        "features": {
            "bot_user": {"display_name": bot.lower(), "always_online": True},
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "agent_view": {"agent_description": f"Write to {bot}, or mention it in a room."},
            "slash_commands": _slash_commands(bot, commands),
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "socket_mode_enabled": True,
            "interactivity": {"is_enabled": True},
            "event_subscriptions": {"bot_events": _EVENTS},
        },
    }


def command_line(slash_command: str, words: str, names: Collection[str]) -> str:
    """`/desk_agent billing` is `/agent billing`. So is `/desk agent billing`, whatever stands for `desk`."""
    name = slash_command.partition("_")[2]
    if name in names:
        return f"/{name} {words}".rstrip()
    return "/" + (words.removeprefix("/") or "help")


def _slash_commands(bot: str, commands: Sequence[MenuItem]) -> list[dict[str, str]]:
    """Each bears the bot's name, since all apps in a workspace, and Slack itself, share one set of names."""
    prefix = bot.lower().replace("_", "-")[:_LONGEST_PREFIX]
    if prefix in _RESERVED.split():
        prefix += "-bot"
    declared = [{"command": f"/{prefix}", "description": f"Give {bot} a command", "usage_hint": "help"}]
    for item in commands:
        if len(command := f"/{prefix}_{item.name}") <= _LONGEST_COMMAND:
            hint = {"usage_hint": item.arguments} if item.arguments else {}
            declared.append({"command": command, "description": item.summary, **hint})
    return declared[:_MOST_COMMANDS]
