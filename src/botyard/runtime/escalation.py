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
from botyard.store.records import Conversation, Escalation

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
    post(tx, room_address(tx, chat.bot, settings.to), "\n".join(lines), mention=settings.mention or "")
    step.post("I have asked a person to take over. I stay quiet here until `/resume`.")


def may_resume_from(bot: BotSpec, role: Role, here: Conversation) -> bool:
    """Whether somebody in this chat may resume another."""
    room = bot.escalate.to.split("/")[0] if bot.escalate else None
    return role is Role.OWNER or (role is Role.MEMBER and room == f"{here.channel}:{here.room}")


def resume(tx: Transaction, chat: Conversation, by: Actor) -> None:
    tx.conversations.update(chat, silenced=False)
    said = f"{by.principal} has given the chat back to you. What was said meanwhile needs no answer."
    transcript.append(tx, chat, note(said))
    tx.emit("chat.resumed", chat, by=by.principal)
