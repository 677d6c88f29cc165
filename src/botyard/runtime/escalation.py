"""Handing a chat to a person, and taking it back."""

from datetime import timedelta

from botyard.agent.prompt import note
from botyard.common.errors import BotyardError
from botyard.common.words import Actor, Role
from botyard.definitions.bots import BotSpec, Escalate
from botyard.runtime import transcript
from botyard.runtime.addresses import room_address
from botyard.runtime.outbox import in_code, post, verbatim
from botyard.runtime.step import Step
from botyard.store import Transaction
from botyard.store.records import Conversation, Escalation, Post

BACK = "I am answering here again."


def escalate(step: Step, settings: Escalate, summary: str, link: str | None) -> None:
    tx, chat, actor = step.tx, step.conversation, step.input.actor
    recent = [
        each for each in tx.escalations.find(bot=chat.bot) if tx.now - each.created_at < timedelta(hours=1)
    ]
    own = [each for each in recent if each.principal == actor.principal]
    if len(recent) >= settings.per_hour or len(own) >= settings.per_person:
        raise BotyardError("Too many chats were handed over this hour. Say so, and help if you can.")
    tx.escalations.add(Escalation(bot=chat.bot, principal=actor.principal, created_at=tx.now))
    tx.conversations.update(chat, silenced=True)
    tx.emit("chat.escalated", chat)

    who = f"{in_code(actor.name)} ({actor.principal})"
    where = "a direct chat" if chat.direct else f"room {chat.room}"
    lines = [
        f"{who} needs a person, in {where} on {chat.channel}. {link or ''}".strip(),
        verbatim(summary),
        f"I stay quiet there until somebody writes `/resume` in it, or `/resume {chat.id}` here.",
    ]
    staff = room_address(tx, chat.bot, settings.to)
    post(tx, staff, "\n".join(lines), step.input.budget_id, mention=settings.mention or "")
    step.post("I have asked a person to take over. I stay quiet here until `/resume`.")


def call_off(tx: Transaction, bot: BotSpec, refused: Post) -> None:
    """If this post was to call a person, nobody is coming, so the chat must not wait."""
    if not (
        bot.escalate and refused.budget_id and refused.address == room_address(tx, bot.id, bot.escalate.to)
    ):
        return
    turn = tx.inputs.first(budget_id=refused.budget_id)
    if chat := tx.conversations.first(id=turn.root_id, silenced=True) if turn else None:
        _speak_again(tx, chat, "No person could be reached, so the chat is yours again.", by=None)
        post(tx, chat.address, f"Sorry, I could not reach a person. {BACK}", refused.budget_id)


def may_resume_from(tx: Transaction, bot: BotSpec, role: Role, here: Conversation) -> bool:
    """Whether somebody in this chat may resume another."""
    if role is Role.MEMBER and bot.escalate:
        staff = room_address(tx, bot.id, bot.escalate.to)
        return (staff.channel, staff.room) == (here.channel, here.room)
    return role is Role.OWNER


def resume(tx: Transaction, chat: Conversation, by: Actor) -> None:
    said = f"{by.principal} has given the chat back to you. What was said meanwhile needs no answer."
    _speak_again(tx, chat, said, by.principal)


def _speak_again(tx: Transaction, chat: Conversation, why: str, by: str | None) -> None:
    tx.conversations.update(chat, silenced=False)
    transcript.append(tx, chat, note(why))
    tx.emit("chat.resumed", chat, by=by)
