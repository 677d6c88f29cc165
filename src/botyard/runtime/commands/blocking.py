"""Shutting a person out."""

from datetime import timedelta

from botyard.common.errors import BotyardError
from botyard.common.words import Role
from botyard.runtime import pending
from botyard.runtime.commands.registry import Speaker, command
from botyard.store.records import Block, new_id


@command("block [ID]", least_role=Role.OWNER)
def block(speaker: Speaker, person: str) -> str:
    """Ignore a person from now on. Alone, list who has written lately"""
    tx, bot = speaker.tx, speaker.bot.id
    if not person:
        senders = tx.receipts.busiest(bot, since=tx.now - timedelta(hours=1))
        lines = [f"- `{principal}`: {count}" for principal, count in senders]
        return "\n".join(["Messages in the last hour:", *lines, "", "Write `/block ID` to ignore someone."])
    principal = _principal(speaker, person)
    if speaker.setup.owns(principal, bot):
        raise BotyardError("An owner cannot be blocked.")
    if not tx.blocks.first(bot=bot, principal=principal):
        tx.blocks.add(Block(id=new_id(6), bot=bot, principal=principal, blocked_by=speaker.actor.principal))
    for queued in tx.inputs.find(state="queued", origin="person"):
        if queued.actor.principal == principal and tx.conversations.get(queued.root_id).bot == bot:
            tx.inputs.update(queued, state="cancelled")
    tx.emit("person.blocked", bot, principal=principal, by=speaker.actor.principal)
    return f"Blocked `{principal}`. To undo: `/unblock {principal}`"


@command("unblock ID", least_role=Role.OWNER)
def unblock(speaker: Speaker, person: str) -> str:
    """Hear a blocked person again"""
    blocked = speaker.tx.blocks.first(bot=speaker.bot.id, principal=_principal(speaker, person))
    if blocked is None:
        raise BotyardError("That person is not blocked.")
    return pending.revoke(speaker.tx, speaker.setup, speaker.actor, blocked.id)


def _principal(speaker: Speaker, person: str) -> str:
    principal = person if ":" in person else f"{speaker.chat.channel}:{person}"
    channel, _, person_id = principal.partition(":")
    if channel not in speaker.bot.channels or not person_id or person_id.startswith("@") or " " in person_id:
        raise BotyardError(
            "Name the person by id, as CHANNEL:ID. /block alone lists the ids of recent senders."
        )
    return principal
