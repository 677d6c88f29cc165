"""Finding where to write to a room or a person."""

from collections.abc import Iterable
from urllib.parse import quote

from botyard.common.words import LOCAL, TERMINAL, Address, Audience
from botyard.definitions.bots import BotSpec
from botyard.runtime.setup import Setup
from botyard.store import Transaction

DIRECT = "@"
"""In front of a person's id, it stands for the room of their direct chat, which the channel looks up."""

TERMINAL_ROOM = "chat"


def direct_address(tx: Transaction, bot: str, principal: str) -> Address:
    if principal == LOCAL:
        return Address(bot, TERMINAL, TERMINAL_ROOM)
    channel, _, person = principal.partition(":")
    own = {"audience": Audience.person(principal), "home": bot, "channel": channel}
    known = tx.conversations.first(**own, thread="", key="")
    return known.address if known else Address(bot, channel, DIRECT + person)


def own_address(bot: str, channel: str, principal: str, name: str = "") -> Address:
    """One of a principal's chats in the API or the console. No name leads to somebody else's."""
    return Address(bot, channel, f"{principal}#{quote(name, safe='', errors='replace')}")


def room_address(tx: Transaction, bot: str, room: str) -> Address:
    """For `CHANNEL:ROOM`, `CHANNEL:ROOM/THREAD` or `CHANNEL:@PERSON`."""
    channel, _, place = room.partition(":")
    if place.startswith(DIRECT):
        return direct_address(tx, bot, f"{channel}:{place.removeprefix(DIRECT)}")
    return Address(bot, channel, *place.split("/", 1))


def reachable(tx: Transaction, bot: BotSpec, principals: Iterable[str]) -> list[Address]:
    """The direct chats of those people who are on one of the bot's live channels."""
    people = (each for each in dict.fromkeys(principals) if bot.is_on(each.partition(":")[0]))
    return [direct_address(tx, bot.id, person) for person in people]


def owners_chats(tx: Transaction, setup: Setup, bot_id: str) -> list[Address]:
    bot = setup.bots.get(bot_id)
    return reachable(tx, bot, [*bot.owners, *setup.default.owners]) if bot else []
