"""Turns what a channel hears into rows. It all happens in the one commit before the acknowledgement."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from botyard.agent.prompt import note
from botyard.channel import Incoming
from botyard.common.errors import BotyardError
from botyard.common.words import LOCAL, TERMINAL, Actor, Address, Origin
from botyard.runtime import approvals, commands, flooding, pairing, pending, questions, transcript, waits
from botyard.runtime.addresses import DIRECT
from botyard.runtime.budgets import open_budget, spend
from botyard.runtime.commands import Speaker
from botyard.runtime.commands.answers import decision_in
from botyard.runtime.inbox import enqueue, open_chat
from botyard.runtime.outbox import post
from botyard.runtime.setup import Setup
from botyard.store import Transaction
from botyard.store.records import Checkpoint, Conversation, Receipt, Wait

BOT_EXCHANGE = timedelta(minutes=10)
"""A bot's message this soon after the last input shares its budget, so bots cannot talk for ever."""
_THREAD_STARTERS_SEARCHED = 50


def save_checkpoint(tx: Transaction, bot: str, channel: str, checkpoint: Mapping[str, str]) -> None:
    for key, value in checkpoint.items():
        tx.checkpoints.delete(bot=bot, channel=channel, key=key)
        tx.checkpoints.add(Checkpoint(bot=bot, channel=channel, key=key, value=value))


def receive(tx: Transaction, setup: Setup, bot_id: str, channel: str, event: Incoming) -> str | None:
    """Returns the id of the budget that whatever follows will carry, or None if nothing follows."""
    save_checkpoint(tx, bot_id, channel, event.checkpoint)
    bot = setup.bots[bot_id]
    address = Address(bot_id, channel, event.place.room, event.place.thread)
    actor = _actor(channel, event)
    if event.sender.is_bot and event.sender.id not in bot.channels[channel].allow_bots:
        return None
    chat = tx.conversations.chat_at(address)
    if not event.addressed and not (chat and _was_asked(tx, chat, actor)):
        return None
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

    chat = (
        open_chat(tx, address, actor.principal if event.direct else None)
        if chat
        else _begin_chat(tx, address, actor, event)
    )
    budget_id = _shared_budget(tx, chat) if event.sender.is_bot else None
    if budget_id and not spend(tx, budget_id, "bot_messages", address):
        return None
    budget_id = budget_id or open_budget(tx, bot.roster.get(chat.agent, bot).limits).id
    speaker = Speaker(tx, setup, chat, actor, role, budget_id)
    if flooding.refused(speaker, event, command, sent_at):
        return budget_id
    if command:
        commands.receive(speaker, command)
    else:
        with speaker.told_of_refusals():
            _hear(speaker, event, sent_at)
    return budget_id


def _actor(channel: str, event: Incoming) -> Actor:
    sender = event.sender
    principal = LOCAL if channel == TERMINAL else f"{channel}:{sender.id}"
    return Actor(principal, sender.name, (*sender.groups, f"room:{event.place.room}"))


def _begin_chat(tx: Transaction, address: Address, actor: Actor, event: Incoming) -> Conversation:
    """A person's first message here may answer something that the bot wrote first."""
    by_person = replace(address, room=DIRECT + event.sender.id)
    if event.direct and tx.conversations.chat_at(by_person):
        tx.move_room(by_person, address.room)
    chat = open_chat(tx, address, actor.principal if event.direct else None)
    if address.thread:
        for earlier in tx.posts.newest(
            _THREAD_STARTERS_SEARCHED, state="sent", **vars(replace(address, thread=""))
        ):
            if {address.thread, event.reply_to} & set(earlier.sent_ids):
                transcript.append(tx, chat, note(f"This thread is under a post of yours:\n{earlier.text}"))
    return chat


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


def _was_asked(tx: Transaction, chat: Conversation, actor: Actor) -> bool:
    """The answer to a question needs no mention."""
    return any(
        each.actor.principal == actor.principal
        for each in questions.awaiting_message(tx, chat, actor.principal)
    )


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
    # An approver need not be somebody who may chat.
    if command and command.name in ("approve", "deny") and _is_approver(tx, setup, stranger):
        try:
            post(tx, address, pending.decide(tx, setup, stranger, *decision_in(command)))
        except BotyardError as refusal:
            post(tx, address, str(refusal))
    elif event.direct and setup.bots[address.bot].channels[address.channel].pairing:
        pairing.offer_code(tx, address, stranger)


def _is_approver(tx: Transaction, setup: Setup, actor: Actor) -> bool:
    requests = tx.waits.find(state="open", kind="approval")
    return any(approvals.may_decide(setup, request, actor.principal) for request in requests)


def _shared_budget(tx: Transaction, chat: Conversation) -> str | None:
    last = tx.inputs.last(conversation_id=chat.id)
    return last.budget_id if last and tx.now - last.created_at < BOT_EXCHANGE else None


def _hear(speaker: Speaker, event: Incoming, sent_at: datetime) -> None:
    tx, actor = speaker.tx, speaker.actor
    question: Wait | None
    if event.button is not None:
        question, text = _pressed(tx, event.button)
    else:
        question, text = _replied_to(tx, speaker.chat.address, event.reply_to), _with_attachments(event)
    if question:
        questions.check_may_answer(tx, speaker.setup, question, actor, speaker.chat.address)
        if questions.parks_a_call(question):
            questions.answer(tx, question, actor, text)
            return
        waits.close(tx, question)

    # On some platforms a press carries the room but not the chat's thread.
    chat = tx.conversations.get(question.root_id) if question else speaker.chat
    for answered in questions.awaiting_message(tx, chat, actor.principal):
        waits.close(tx, answered)
    enqueue(tx, chat, Origin.PERSON, actor, speaker.budget_id, text, created_at=sent_at)
    if chat.started_by is None:
        tx.conversations.update(chat, started_by=actor.principal)


def _pressed(tx: Transaction, value: str) -> tuple[Wait, str]:
    """A press can carry anything, so the choice is looked up in what we stored."""
    wait_id, _, number = value.partition(":")
    question = pending.open_wait(tx, "question", wait_id)
    choices = {str(position): choice for position, choice in enumerate(question.details["choices"])}
    if number not in choices:
        raise BotyardError("That is not one of the choices.")
    return question, choices[number]


def _replied_to(tx: Transaction, here: Address, message_id: str | None) -> Wait | None:
    """The parked question whose post a message replies to."""
    for asking in tx.posts.asking_in_room(here) if message_id else ():
        question = tx.waits.first(id=asking.wait_id, kind="question")
        if message_id in asking.sent_ids and question and questions.parks_a_call(question):
            return question
    return None


def _with_attachments(event: Incoming) -> str:
    notes = [f"(Attached, but you cannot open it: {attachment})" for attachment in event.attachments]
    return "\n".join([event.text, *notes]).strip() or "(An empty message.)"
