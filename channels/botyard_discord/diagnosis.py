"""What is wrong with a bot's set-up, found over REST alone."""

from collections.abc import Iterator

import discord

from botyard.channel import ChannelError, Diagnosis, Host
from botyard_discord.client import Client
from botyard_discord.errors import BAD_TOKEN, ENABLE_INTENT, RESET_TOKEN
from botyard_discord.guide import PERMISSIONS, invite_link
from botyard_discord.settings import DiscordSettings

SERVERS_CHECKED = 200


async def diagnose(settings: DiscordSettings, host: Host) -> list[Diagnosis]:
    try:
        async with Client(settings, host) as client:
            await client.sign_in()
            async with client.requesting():
                servers = await client.http.get_guilds(SERVERS_CHECKED, with_counts=False)
    except ChannelError as error:
        if str(error) == BAD_TOKEN:
            return [Diagnosis("Discord refused the token", RESET_TOKEN, fatal=True)]
        return [Diagnosis(str(error), "Check `api_url` and the network, and try again.", fatal=True)]
    assert client.application
    invite = invite_link(client.application.id)
    found = [Diagnosis(f"the token belongs to {client.user}"), *_of_application(client, settings)]
    if not servers:
        found.append(Diagnosis("the bot is in no server, so nobody can write to it", f"Invite it: {invite}"))
    for server in servers:
        found.append(_of_server(server["name"], discord.Permissions(int(server["permissions"])), invite))
    return found


def _of_application(client: Client, settings: DiscordSettings) -> Iterator[Diagnosis]:
    if client.may_read_content:
        yield Diagnosis("Message Content Intent is on")
    elif settings.message_content:
        about = "`message_content` is true, but Message Content Intent is off"
        yield Diagnosis(about, f"{ENABLE_INTENT}.", fatal=True)
    elif settings.message_content is None:
        yield Diagnosis(
            "Message Content Intent is off, so in servers the bot can read only messages that mention it",
            f"{ENABLE_INTENT}, or set `message_content: false` to keep it so.",
        )
    if client.application and client.application.interactions_endpoint_url:
        yield Diagnosis(
            "commands and button presses go to a web address, and not to the bot",
            "Empty Interactions Endpoint URL on the General Information page of the developer portal.",
        )


def _of_server(name: str, granted: discord.Permissions, invite: str) -> Diagnosis:
    missing = [permission for permission, bit in PERMISSIONS.items() if not granted.value & bit]
    if granted.administrator or not missing:
        return Diagnosis(f"the bot has its permissions in {name}")
    return Diagnosis(
        f"in {name}, the bot lacks {', '.join(missing)}",
        f"Add them to its role under Server Settings > Roles, or invite it again: {invite}",
    )
