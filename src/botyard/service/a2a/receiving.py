"""Takes a message in as an input, and says which task it belongs to."""

import json

from a2a.helpers import get_data_parts
from a2a.types import Message, Part, Role
from a2a.utils.errors import (
    ContentTypeNotSupportedError,
    InvalidParamsError,
    InvalidRequestError,
    UnsupportedOperationError,
)

from botyard.common.words import A2A
from botyard.runtime.addresses import own_address
from botyard.runtime.errands import ALLOWANCE
from botyard.runtime.flooding import OverLimit
from botyard.runtime.principals import Identity
from botyard.runtime.setup import Setup
from botyard.runtime.terminal import Terminal
from botyard.service.a2a.card import INPUT_MODES
from botyard.service.a2a.tasks import TaskView
from botyard.store import Store, Transaction
from botyard.store.records import TaskMessage, new_id

LONGEST_ID = 200


def receive(tx: Transaction, store: Store, setup: Setup, who: Identity, message: Message) -> str:
    """Returns the task's id. It raises the protocol's errors, and then nothing is stored."""
    text = _text_of(message)
    whose = {"bot": who.bot, "principal": who.principal}
    if earlier := tx.task_messages.first(**whose, message=message.message_id):
        return earlier.task

    task = _named_task(tx, who, message) if message.task_id else _asking_task(tx, who, message.context_id)
    context = task.context if task else message.context_id or new_id()
    address = own_address(who.bot, A2A, who.principal, context)
    newest = tx.posts.last()
    try:
        budget_id = Terminal(store, lambda: setup, address, who.actor).receive(
            tx, setup, text, reply_to=task.question if task else None
        )
    except OverLimit as error:
        raise InvalidRequestError(str(error)) from None
    if budget_id is None or (chat := tx.conversations.chat_at(address)) is None:
        raise InvalidRequestError("You no longer have access.")
    _limit_onward_messages(tx, budget_id, message)
    added = TaskMessage(
        bot=who.bot,
        principal=who.principal,
        context=context,
        task=task.id if task else new_id(),
        message=message.message_id,
        text=text,
        conversation_id=chat.id,
        budget_id=budget_id,
        after_post=newest.id if newest else 0,
        created_at=tx.now,
    )
    return tx.task_messages.add(added).task


def _text_of(message: Message) -> str:
    if message.role != Role.ROLE_USER:
        raise InvalidParamsError("The message's role must be ROLE_USER.")
    if any(
        len(each) > LONGEST_ID or not each.isprintable() for each in (message.message_id, message.context_id)
    ):
        raise InvalidParamsError(f"An id is at most {LONGEST_ID} printable characters.")
    return "\n\n".join(map(_as_text, message.parts))


def _as_text(part: Part) -> str:
    media_type = part.media_type.partition(";")[0].strip().lower()
    if part.WhichOneof("content") not in ("text", "data") or media_type not in ("", *INPUT_MODES):
        raise ContentTypeNotSupportedError(f"Send text or data parts, of {', '.join(INPUT_MODES)}.")
    return part.text if part.HasField("text") else json.dumps(get_data_parts([part])[0], ensure_ascii=False)


def _named_task(tx: Transaction, who: Identity, message: Message) -> TaskView:
    task = TaskView.find(tx, who, message.task_id)
    if message.context_id not in ("", task.context):
        raise InvalidParamsError("That task is in another context.")
    if task.is_over:
        raise UnsupportedOperationError("That task has ended. To go on, send only its context's id.")
    return task


def _asking_task(tx: Transaction, who: Identity, context: str) -> TaskView | None:
    """A chat's next message answers its question, so it belongs to the task that asked."""
    chat = tx.conversations.chat_at(own_address(who.bot, A2A, who.principal, context)) if context else None
    for post in tx.posts.asking_in_room(chat.address) if chat else ():
        question = tx.waits.first(id=post.wait_id, kind="question")
        if chat and question:
            request = tx.conversations.get(question.root_id).cause or question.budget_id
            if asked := tx.task_messages.first(
                bot=who.bot, principal=who.principal, conversation_id=chat.id, budget_id=request
            ):
                return TaskView.find(tx, who, asked.task)
    return None


def _limit_onward_messages(tx: Transaction, budget_id: str, message: Message) -> None:
    """Another yard says how many are left, so that two which write to each other come to an end."""
    left = message.metadata.fields.get(ALLOWANCE)
    budget = tx.budgets.get(budget_id)
    if left is not None and 0 <= left.number_value < budget.bot_messages:
        tx.budgets.update(budget, bot_messages=int(left.number_value))
