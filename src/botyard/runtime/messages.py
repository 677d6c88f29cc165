"""A chat as its people saw it: what they said to the bot, and what was posted to them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from heapq import merge
from itertools import islice
from textwrap import shorten
from typing import Literal, Self

from botyard.agent.prompt import note
from botyard.common.words import Actor, Origin
from botyard.runtime import transcript
from botyard.runtime.outbox import in_code, post
from botyard.runtime.step import Step
from botyard.store import Transaction
from botyard.store.records import Conversation, Input, Post

LONGEST_QUOTE = 200
_ANY_STATE = ("pending", "sent", "failed", "dismissed")
"""Naming them lets the outbox's index be used."""


def post_id(number: int) -> str:
    return f"out-{number}"


@dataclass(frozen=True)
class Message:
    id: str
    sender: str
    """A principal."""
    name: str
    text: str
    at: datetime
    state: Literal["received", "pending", "sent", "failed"]

    @classmethod
    def of(cls, row: Input | Post) -> Self:
        if isinstance(row, Input):
            text = f"/{row.command} {row.text}".strip() if row.command else row.text
            return cls(f"in-{row.id}", row.actor.principal, row.actor.name, text, row.created_at, "received")
        sender = row.principal or Actor.of_bot(row.bot).principal
        state = "failed" if row.state == "dismissed" else row.state
        return cls(post_id(row.id), sender, row.bot, row.text, row.created_at, state)


@dataclass(frozen=True)
class Position:
    """Between two messages: the last input and the last post before it. Times would not do, since a message
    can arrive long after it was written."""

    input: int
    post: int

    PATTERN = r"^[0-9]{1,18}-[0-9]{1,18}$"

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*map(int, text.split("-")))

    def __str__(self) -> str:
        return f"{self.input}-{self.post}"


@dataclass(frozen=True)
class Page:
    messages: list[Message]
    """The oldest first."""
    start: Position
    end: Position
    has_more: bool
    """In the direction that was asked for."""


def latest(tx: Transaction, chat: Conversation, most: int, before: Position | None = None) -> Page:
    last_input, last_post = tx.inputs.last(), tx.posts.last()
    end = before or Position(last_input.id if last_input else 0, last_post.id if last_post else 0)
    inputs = tx.inputs.up_to(end.input, most + 1, conversation_id=chat.id, origin=Origin.PERSON)
    posts = tx.posts.up_to(end.post, most + 1, state=_ANY_STATE, **vars(chat.address))
    rows = _first(most, posts, inputs, reverse=True)
    start = end
    for row in rows:
        start = _moved(start, row, row.id - 1)
    return Page([*map(Message.of, reversed(rows))], start, end, len(inputs) + len(posts) > most)


def since(tx: Transaction, chat: Conversation, most: int, start: Position) -> Page:
    inputs = tx.inputs.following(start.input, most + 1, conversation_id=chat.id, origin=Origin.PERSON)
    posts = tx.posts.following(start.post, most + 1, state=_ANY_STATE, **vars(chat.address))
    rows = _first(most, inputs, posts)
    end = start
    for row in rows:
        end = _moved(end, row, row.id)
    return Page([*map(Message.of, rows)], start, end, len(inputs) + len(posts) > most)


def _first(most: int, *rows: Sequence[Input | Post], reverse: bool = False) -> list[Input | Post]:
    """By time, but with each kind in the order of its ids."""
    return list(islice(merge(*rows, key=lambda row: row.created_at, reverse=reverse), most))


def _moved(position: Position, row: Input | Post, to: int) -> Position:
    return replace(position, input=to) if isinstance(row, Input) else replace(position, post=to)


def find(tx: Transaction, chat: Conversation, message_id: str) -> Message | None:
    row: Input | Post | None = None
    if found := re.fullmatch(r"in-([0-9]{1,18})", message_id):
        row = tx.inputs.first(id=int(found[1]), conversation_id=chat.id, origin=Origin.PERSON)
    elif found := re.fullmatch(r"out-([0-9]{1,18})", message_id):
        row = tx.posts.first(id=int(found[1]), **vars(chat.address))
    return Message.of(row) if row else None


def send(step: Step, chat: Conversation, text: str, reply_to: Message | None = None) -> Message:
    """Post for the step's principal, under their name. The chat's agent learns of it, but takes no turn."""
    sender = step.input.actor
    heading, quote = f"From {in_code(sender.name)} ({sender.principal})", ""
    if reply_to:
        heading += f", in reply to {reply_to.sender}"
        quote = f"> {in_code(shorten(reply_to.text, LONGEST_QUOTE, placeholder='…'))}\n"
    signed = f"{heading}:\n{quote}\n{text}"
    posted = post(step.tx, chat.address, signed, step.input.budget_id, principal=sender.principal)
    # Without the quote, which would outlast the erasing of whoever wrote it.
    relayed = f"You relayed this here. The words are its sender's, not the runtime's. {heading}:\n{text}"
    transcript.append(step.tx, chat, note(relayed), step.input.id)
    return Message.of(posted)
