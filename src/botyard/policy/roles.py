from collections.abc import Collection

from botyard.common.words import LOCAL, Actor, Role
from botyard.definitions.bots import BotSpec


def owns(principal: str, bot: BotSpec, yard_owners: Collection[str]) -> bool:
    return principal == LOCAL or principal in bot.owners or principal in yard_owners


def role_of(actor: Actor, bot: BotSpec, yard_owners: Collection[str], *, paired: bool) -> Role | None:
    """The actor's role with a bot that they speak to themselves, or None for a stranger."""
    if owns(actor.principal, bot, yard_owners):
        return Role.OWNER
    channel, _, person = actor.principal.partition(":")
    if channel == "bot" or actor.principal in bot.members:
        return Role.MEMBER
    settings = bot.channels.get(channel)
    if settings is None:
        return None
    if paired or {person, actor.principal, *actor.groups} & {*settings.allow, *settings.allow_bots}:
        return Role.MEMBER
    return Role.GUEST if "*" in settings.allow else None
