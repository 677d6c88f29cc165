"""The steps that set a Discord bot up. This does not import discord.py."""

from base64 import urlsafe_b64decode
from collections.abc import Iterator, Mapping, Sequence

from botyard.channel import Instruction, MenuItem

TOKEN_VARIABLE = "DISCORD_BOT_TOKEN"
PERMISSIONS = {
    "View Channel": 1 << 10,
    "Send Messages": 1 << 11,
    "Attach Files": 1 << 15,
    "Read Message History": 1 << 16,
    "Create Public Threads": 1 << 35,
    "Send Messages in Threads": 1 << 38,
}


def guide(bot: str, commands: Sequence[MenuItem], variables: Mapping[str, str]) -> Iterator[Instruction]:
    yield Instruction(
        f"Open https://discord.com/developers/applications, press New Application, and name it {bot}."
    )
    yield Instruction(
        "On its Bot page, switch on Message Content Intent and save. "
        "Without it, in servers the bot can read only messages that mention it."
    )
    yield Instruction("On the same page, press Reset Token and copy the token.", asks_for=TOKEN_VARIABLE)
    if application := _application_id(variables.get(TOKEN_VARIABLE, "")):
        yield Instruction(f"Invite the bot to your server:\n{invite_link(application)}")
    else:
        yield Instruction(
            "Invite the bot to your server, with the Application ID from General Information:\n"
            + invite_link("APPLICATION_ID")
        )


def invite_link(application: int | str) -> str:
    return (
        f"https://discord.com/oauth2/authorize?client_id={application}"
        f"&scope=bot+applications.commands&permissions={sum(PERMISSIONS.values())}"
    )


def _application_id(token: str) -> int | None:
    """A token begins with the bot's id in Base64, and a bot has the id of its application."""
    try:
        return int(urlsafe_b64decode(token.strip().partition(".")[0] + "=="))
    except ValueError:
        return None
