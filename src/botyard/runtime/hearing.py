"""What an admitted person's message or press means: an answer to something, or a new input."""

from dataclasses import replace
from datetime import datetime

from botyard.agent.prompt import OVERHEARD, note
from botyard.channel import Incoming
from botyard.common.enclosures import Enclosures
from botyard.common.errors import BotyardError
from botyard.common.words import Actor, Address, Audience, Origin
from botyard.definitions.bots import BotSpec
from botyard.runtime import pending, questions, transcript, waits
from botyard.runtime.addresses import DIRECT
from botyard.runtime.commands import Speaker
from botyard.runtime.inbox import enqueue, open_chat
from botyard.store import Transaction
from botyard.store.records import Conversation, Input, Wait

_THREAD_STARTERS_SEARCHED = 50


def chat_for(tx: Transaction, bot: BotSpec, address: Address, actor: Actor, event: Incoming) -> Conversation:
    """The chat that an event belongs to. A person's first message may answer what the bot wrote first."""
    is_first = tx.conversations.chat_at(address) is None
    by_person = replace(address, room=DIRECT + event.sender.id)
    if is_first and event.direct and tx.conversations.chat_at(by_person):
        tx.move_room(by_person, address.room)
    chat = open_chat(tx, address, actor.principal if event.direct else None)
    if event.secluded:
        chat = _with_its_own_audience(tx, chat)
    if is_first and address.thread:
        room = replace(address, thread="")
        for earlier in tx.posts.newest(_THREAD_STARTERS_SEARCHED, state="sent", **vars(room)):
            if {address.thread, event.reply_to} & set(earlier.sent_ids):
                transcript.append(tx, chat, note(f"This thread is under a post of yours:\n{earlier.text}"))
    return with_the_rooms_agent(tx, bot, chat) if is_first else chat


def _with_its_own_audience(tx: Transaction, chat: Conversation) -> Conversation:
    """What is said in a private thread must not reach its room through notes or recall."""
    audience = Audience.room(chat.channel, chat.thread)
    if chat.audience != audience:
        tx.conversations.update_all({"root_id": chat.id}, audience=audience)
        tx.files.update_all({"folder": chat.id, "audience": chat.audience}, audience=audience)
    return replace(chat, audience=audience)


def with_the_rooms_agent(tx: Transaction, bot: BotSpec, chat: Conversation) -> Conversation:
    """A room's setting applies when it changes, so that a later handoff holds."""
    settings = None if chat.direct else bot.channels.get(chat.channel)
    wanted = (
        (settings.settings_in(chat.room, chat.thread).agent or "")
        if settings and settings.room_entries
        else ""
    )
    if wanted == chat.room_agent:
        return chat
    return tx.conversations.update(chat, room_agent=wanted, agent=wanted or bot.id)


def is_for_the_bot(tx: Transaction, bot: BotSpec, address: Address, actor: Actor, event: Incoming) -> bool:
    """Whether a message that does not address the bot is heard all the same."""
    if event.for_others or event.sender.is_bot:
        return False
    room = bot.channels[address.channel].settings_in(address.room, address.thread)
    if not room.mention:
        return True
    chat = tx.conversations.chat_at(address)
    return chat is not None and (
        _was_asked(tx, chat, actor) or (room.follow_threads and event.in_thread and _has_joined(chat))
    )


def _was_asked(tx: Transaction, chat: Conversation, actor: Actor) -> bool:
    asked = questions.awaiting_message(tx, chat, actor.principal)
    return any(question.actor.principal == actor.principal for question in asked)


def _has_joined(chat: Conversation) -> bool:
    return chat.started_by is not None or chat.began_after > 0


def hear(speaker: Speaker, event: Incoming, sent_at: datetime) -> Input:
    tx, actor = speaker.tx, speaker.actor
    question: Wait | None
    if event.button is not None:
        question, text = _pressed(tx, event.button)
    else:
        question, text = _replied_to(tx, speaker.chat.address, event.reply_to), _in_words(event)
    if question:
        questions.check_may_answer(tx, speaker.setup, question, actor, speaker.chat.address)
        if questions.parks_a_call(question):
            return questions.answer(tx, question, actor, text, Enclosures(event.files, event.album))
        waits.close(tx, question)

    # On some platforms a press carries the room but not the chat's thread.
    chat = tx.conversations.get(question.root_id) if question else speaker.chat
    answered = questions.awaiting_message(tx, chat, actor.principal)
    for each in answered:
        waits.close(tx, each)
    is_new_here = event.in_thread and not _has_joined(chat)
    enclosed = Enclosures(event.files, event.album, event.quoted, event.message_id if is_new_here else "")
    if chat.started_by is None:
        tx.conversations.update(chat, started_by=actor.principal)
    return enqueue(
        tx,
        chat,
        Origin.PERSON,
        actor,
        speaker.budget_id,
        text if text or event.files else "(An empty message.)",
        source="" if event.addressed or answered else OVERHEARD,
        enclosed=enclosed,
        created_at=sent_at,
    )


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


def _in_words(event: Incoming) -> str:
    notes = (f"(Attached, but you cannot open it: {' '.join(each.split())})" for each in event.attachments)
    return "\n".join([event.text, *notes]).strip()
