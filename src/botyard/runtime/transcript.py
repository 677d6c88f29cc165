"""Where stored history becomes a model's input."""

from collections import defaultdict

from pydantic import TypeAdapter

from botyard.agent.prompt import note
from botyard.models.messages import Message, Prompt, Reply, ToolReturn
from botyard.runtime import media
from botyard.store import Transaction
from botyard.store.records import Call, Conversation, Entry

_stored = TypeAdapter[Prompt | Reply](Prompt | Reply)
_LEFT_OUT = note("The start of this conversation is too old to be shown.")


def append(
    tx: Transaction, conversation: Conversation, message: Prompt | Reply, input_id: int | None = None
) -> Entry:
    stored = message.model_dump(mode="json")
    if isinstance(message, Prompt) and message.images:
        stored["text"], stored["media"] = media.store(tx, conversation.id, message.text, message.images)
    return tx.entries.add(
        Entry(
            conversation_id=conversation.id,
            input_id=input_id,
            agent=conversation.agent,
            message=stored,
            created_at=tx.now,
        )
    )


def history(tx: Transaction, conversation: Conversation, most: int) -> list[Message]:
    entries = tx.entries.after(conversation.history_after, conversation_id=conversation.id, hidden=False)
    # Half goes at a time, so that the start stays the same for many turns and providers can cache it.
    if len(entries) > most and conversation.kind != "session" and (cut := _cut(entries, most // 2)):
        conversation = tx.conversations.update(conversation, history_after=entries[cut - 1].id)
        entries = entries[cut:]

    calls: dict[int | None, list[Call]] = defaultdict(list)
    for call in tx.calls.after(conversation.history_after, "entry_id", conversation_id=conversation.id):
        calls[call.entry_id].append(call)

    messages: list[Message] = [_LEFT_OUT] if conversation.history_after > conversation.began_after else []
    has_images = any(
        "media" in entry.message or any(call.images for call in calls[entry.id]) for entry in entries
    )
    images = media.held(tx, conversation.id) if has_images else {}
    for entry in entries:
        message = _stored.validate_python(entry.message)
        if isinstance(message, Prompt):
            messages.append(media.illustrated(message, entry.message.get("media", ()), images))
            continue
        messages.append(message)
        for made, call in zip(message.calls, calls[entry.id], strict=True):
            result = ToolReturn(call_id=made.id, name=made.name, text=call.result, is_error=call.is_error)
            messages.append(media.illustrated(result, call.images, images))
    return messages


def _cut(entries: list[Entry], keep: int) -> int:
    """The last input's prompt that leaves that many entries. So the running turn is never cut into."""
    starts = (at for at in range(len(entries) - keep, 0, -1) if entries[at].message["kind"] == "prompt")
    return next((at for at in starts if entries[at].input_id is not None), 0)
