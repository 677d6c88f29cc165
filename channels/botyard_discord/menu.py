"""The bot's commands in Discord's own menu."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from botyard.channel import Host, MenuItem
from botyard_discord.buttons import shortened
from botyard_discord.client import Client

MOST_COMMANDS = 100
DESCRIPTION_LIMIT = 100
TEXT_OPTION = 3


async def set_menu(client: Client, host: Host, items: Sequence[MenuItem]) -> None:
    fitting = [item for item in items if re.fullmatch(r"[-_a-z0-9]{1,32}", item.name)][:MOST_COMMANDS]
    if left_out := [f"/{item.name}" for item in items if item not in fitting]:
        host.warn(
            f"Discord's menu takes {MOST_COMMANDS} commands, named with up to 32 lower-case letters, digits, "
            f"- and _. These work only as messages: {', '.join(left_out)}"
        )
    wanted = [_command(item) for item in fitting]
    async with client.requesting():
        assert client.application_id
        registered = await client.http.get_global_commands(client.application_id)
        # Discord rations new commands, and a rewrite makes people's apps load the menu again.
        if _outline(registered) != _outline(wanted):
            await client.http.bulk_upsert_global_commands(client.application_id, wanted)


def _command(item: MenuItem) -> dict[str, Any]:
    option = {"type": TEXT_OPTION, "name": "arguments", "description": _description(item.arguments)}
    return {
        "name": item.name,
        "description": _description(item.summary) or item.name,
        "options": [option] if item.arguments else [],
        # In servers and in the bot's direct chats, as elsewhere it could not answer.
        "integration_types": [0],
        "contexts": [0, 1],
    }


def _description(text: str) -> str:
    return shortened(" ".join(text.split()), DESCRIPTION_LIMIT)


def _outline(commands: Sequence[Mapping[str, Any]]) -> dict[str, list[str]]:
    """What people see, without the ids and defaults that Discord adds."""
    return {
        command["name"]: [part["description"] for part in (command, *command.get("options", []))]
        for command in commands
    }
