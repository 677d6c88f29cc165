"""Turns what a channel hears into rows. It all happens in the one commit before the acknowledgement."""

from collections.abc import Mapping
from datetime import timedelta

from botyard.channel import Incoming
from botyard.common.errors import BotyardError
from botyard.common.words import LOCAL, TERMINAL, Actor, Address
from botyard.runtime import approvals, commands, flooding, hearing, pairing, pending
from botyard.runtime.budgets import open_budget, spend
from botyard.runtime.commands import Speaker
from botyard.runtime.commands.answers import decision_in
from botyard.runtime.enclosures import albums
from botyard.runtime.outbox import post
from botyard.runtime.setup import Setup
from botyard.store import Transaction
from botyard.store.records import Checkpoint, Conversation, Receipt

BOT_EXCHANGE = timedelta(minutes=10)
"""A bot's message this soon after the last input shares its budget, so bots cannot talk for ever."""


def save_checkpoint(tx: Transaction, bot: str, channel: str, checkpoint: Mapping[str, str]) -> None:
    for key, value in checkpoint.items():
        tx.checkpoints.delete(bot=bot, channel=channel, key=key)
        tx.checkpoints.add(Checkpoint(bot=bot, channel=channel, key=key, value=value))


def receive(
    tx: Transaction, setup: Setup, bot_id: str, channel: str, event: Incoming, actor: Actor | None = None
) -> str | None:
    """Returns the id of the budget that whatever follows will carry, or None if nothing follows.

    `actor` is for a channel that has no people of its own.
    """
    save_checkpoint(tx, bot_id, channel, event.checkpoint)
    bot = setup.bots[bot_id]
    address = Address(bot_id, channel, event.place.room, event.place.thread)
    actor = actor or _actor(channel, event)
    if event.sender.is_bot and event.sender.id not in bot.channels[channel].allow_bots:
        return None
    is_for_the_bot = event.addressed or hearing.is_for_the_bot(tx, bot, address, actor, event)
    if event.album and (is_for_the_bot or setup.role(tx, actor, bot_id)):
        whole = albums.assemble(tx, address, actor, event, is_for_the_bot=is_for_the_bot)
        return _take_in(tx, setup, address, actor, whole) if whole else None
    return _take_in(tx, setup, address, actor, event) if is_for_the_bot else None


def _take_in(tx: Transaction, setup: Setup, address: Address, actor: Actor, event: Incoming) -> str | None:
    bot_id, channel, bot = address.bot, address.channel, setup.bots[address.bot]
    if tx.receipts.first(bot=bot_id, channel=channel, key=event.key):
        return None
    sent_at = min(event.sent_at or tx.now, tx.now)
    tx.receipts.add(
        Receipt(
            bot=bot_id,
            channel=channel,
            key=event.key,
            principal=actor.principal,
            sent_at=sent_at,
            created_at=tx.now,
        )
    )

    command = None if event.sender.is_bot else commands.parse(_as_text(event))
    role = setup.role(tx, actor, bot_id)
    if role is None:
        _turn_away(tx, setup, address, actor, event, command)
        return None

    chat = hearing.chat_for(tx, bot, address, actor, event)
    budget_id = _shared_budget(tx, chat) if event.sender.is_bot else None
    if budget_id and not spend(tx, budget_id, "bot_messages", address):
        return None
    budget_id = budget_id or open_budget(tx, bot.roster.get(chat.agent, bot).limits).id
    speaker = Speaker(tx, setup, chat, actor, role, budget_id)
    if flooding.refused(speaker, event, command, sent_at):
        return budget_id
    if command:
        if event.files:
            speaker.tell("A command takes no files, so I left them out. Send them in a message or a reply.")
        commands.receive(speaker, command)
    else:
        with speaker.told_of_refusals():
            heard = hearing.hear(speaker, event, sent_at)
            if event.album:
                albums.became(tx, address, actor, event, heard)
    return budget_id


def _actor(channel: str, event: Incoming) -> Actor:
    sender = event.sender
    principal = LOCAL if channel == TERMINAL else f"{channel}:{sender.id}"
    return Actor(principal, sender.name, (*sender.groups, f"room:{event.place.room}"))


def _as_text(event: Incoming) -> str:
    """An approval's button is the same as typing its command."""
    if event.button is None:
        return event.text
    wait_id, _, choice = event.button.partition(":")
    typed = {
        "approve": f"/approve {wait_id}",
        "always": f"/approve {wait_id} always",
        "deny": f"/deny {wait_id}",
    }
    return typed.get(choice, "")


def _turn_away(
    tx: Transaction,
    setup: Setup,
    address: Address,
    stranger: Actor,
    event: Incoming,
    command: commands.Typed | None,
) -> None:
    if tx.blocks.first(bot=address.bot, principal=stranger.principal):
        return
    settings = setup.bots[address.bot].channels.get(address.channel)
    # An approver need not be somebody who may chat.
    if command and command.name in ("approve", "deny") and _is_approver(tx, setup, stranger):
        try:
            post(tx, address, pending.decide(tx, setup, stranger, *decision_in(command)))
        except BotyardError as refusal:
            post(tx, address, str(refusal))
    elif event.direct and settings and settings.pairing:
        pairing.offer_code(tx, address, stranger)


def _is_approver(tx: Transaction, setup: Setup, actor: Actor) -> bool:
    requests = tx.waits.find(state="open", kind="approval")
    return any(approvals.may_decide(setup, request, actor.principal) for request in requests)


def _shared_budget(tx: Transaction, chat: Conversation) -> str | None:
    last = tx.inputs.last(conversation_id=chat.id)
    return last.budget_id if last and tx.now - last.created_at < BOT_EXCHANGE else None
