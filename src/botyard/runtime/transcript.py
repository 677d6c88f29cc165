"""Where stored history becomes a model's input."""

from collections import defaultdict

from pydantic import TypeAdapter

from botyard.models.messages import Message, Prompt, Reply, ToolReturn
from botyard.store import Transaction
from botyard.store.records import Call, Conversation, Entry

_stored = TypeAdapter[Prompt | Reply](Prompt | Reply)


def append(
    tx: Transaction, conversation: Conversation, message: Prompt | Reply, input_id: int | None = None
) -> Entry:
    return tx.entries.add(
        Entry(
            conversation_id=conversation.id,
            input_id=input_id,
            agent=conversation.agent,
            message=message.model_dump(mode="json"),
            created_at=tx.now,
        )
    )


def history(tx: Transaction, conversation: Conversation) -> list[Message]:
    calls: dict[int | None, list[Call]] = defaultdict(list)
    for call in tx.calls.in_history(conversation):
        calls[call.entry_id].append(call)

    messages: list[Message] = []
    for entry in tx.entries.after(conversation.history_after, conversation_id=conversation.id, hidden=False):
        message = _stored.validate_python(entry.message)
        messages.append(message)
        if isinstance(message, Reply):
            messages.extend(
                ToolReturn(call_id=made.id, name=made.name, text=call.result, is_error=call.is_error)
                for made, call in zip(message.calls, calls[entry.id], strict=True)
            )
    return messages
