"""Where stored history becomes a model's input."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, TypeAdapter

from botyard.agent.fitting import Passage
from botyard.models.messages import Message, Prompt, Reply, ToolReturn
from botyard.models.window import size_of
from botyard.runtime import media
from botyard.store import Transaction
from botyard.store.records import Call, Conversation, Entry
from botyard.store.runs import BareEntry

_stored = TypeAdapter[Prompt | Reply](Annotated[Prompt | Reply, Field(discriminator="kind")])


def append(
    tx: Transaction, conversation: Conversation, message: Prompt | Reply, input_id: int | None = None
) -> Entry:
    stored = message.model_dump(mode="json")
    if isinstance(message, Prompt) and message.images:
        stored["text"], stored["media"] = media.store(
            tx, conversation.id, message.text, message.images, media.MOST_IN_PROMPT
        )
    return tx.entries.add(
        Entry(
            conversation_id=conversation.id,
            input_id=input_id,
            agent=conversation.agent,
            message=stored,
            created_at=tx.now,
        )
    )


def passages(tx: Transaction, conversation: Conversation) -> list[Passage]:
    """Those that no summary has replaced."""
    entries = tx.entries.shown_after(conversation.history_after, conversation.id)
    calls = tx.calls.after(conversation.history_after, "entry_id", conversation_id=conversation.id)
    return _passages(tx, conversation.id, entries, calls)


def prompt_at(tx: Transaction, conversation: Conversation, entry_id: int) -> list[Message]:
    """Empty if it has been hidden or erased."""
    found = _passages(tx, conversation.id, tx.entries.find(id=entry_id, hidden=False), [])
    return found[0].messages if found else []


def _passages(
    tx: Transaction, conversation_id: str, entries: Sequence[Entry | BareEntry], calls: list[Call]
) -> list[Passage]:
    calls_of: dict[int | None, list[Call]] = defaultdict(list)
    for call in calls:
        calls_of[call.entry_id].append(call)
    has_images = any("media" in entry.message for entry in entries) or any(call.images for call in calls)
    images = media.held(tx, conversation_id) if has_images else {}

    def passage(entry: Entry | BareEntry) -> Passage:
        message = _stored.validate_python(entry.message)
        if isinstance(message, Prompt):
            prompt = media.illustrated(message, entry.message.get("media", ()), images)
            return Passage(entry.id, [prompt], size_of([prompt]), is_input=entry.input_id is not None)
        messages: list[Message] = [message]
        for made, call in zip(message.calls, calls_of[entry.id], strict=True):
            result = ToolReturn(call_id=made.id, name=made.name, text=call.result, is_error=call.is_error)
            messages.append(media.illustrated(result, call.images, images))
        return Passage(entry.id, messages, size_of(messages), is_input=False)

    return [passage(entry) for entry in entries]
