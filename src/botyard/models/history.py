"""Making a stored history acceptable to a model, whichever models wrote it.

What a message becomes depends only on the messages before it, so that providers' prompt caches keep hitting.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from botyard.models.messages import Message, Prompt, Reply, Text, Thinking, ToolCall, ToolReturn

NOTHING = "(empty)"
OPENING = Prompt(text="(The conversation begins.)")
_PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


def acceptable(history: Iterable[Message], reader: str, *, stamps: bool = True) -> list[Message]:
    """The history for the model named `reader`, without what some provider refuses."""
    messages: list[Message] = []
    used_ids: set[str] = set()
    unanswered: deque[ToolCall] = deque()
    for message in history:
        if isinstance(message, Prompt):
            text = message.full_text if stamps else message.text
            messages.append(Prompt(text=text if text.strip() else NOTHING, images=message.images))
        elif isinstance(message, ToolReturn):
            call = {"call_id": unanswered[0].id, "name": unanswered.popleft().name} if unanswered else {}
            messages.append(message.model_copy(update=call | {"text": message.text or NOTHING}))
        elif message.text or message.calls:
            own = message.model == reader
            parts = list(_parts(message, own, used_ids))
            reply = Reply(parts=parts, model=message.model, opaque=message.opaque if own else {})
            unanswered = deque(reply.calls)
            messages += [reply] if messages else [OPENING, reply]
    return messages


def calls_as_text(history: Iterable[Message]) -> Iterator[Message]:
    """For a model that reads calls and results only while it is offered tools, or never."""
    for message in history:
        if isinstance(message, ToolReturn):
            outcome = "failed" if message.is_error else "returned"
            yield Prompt(text=f"(The tool {message.name} {outcome}: {message.text})", images=message.images)
        elif isinstance(message, Reply) and message.calls:
            calls = [f"(I used the tool {call.name} with {call.arguments}.)" for call in message.calls]
            yield Reply(parts=[Text(text="\n".join([message.text, *calls]).strip())])
        else:
            yield message


def _parts(reply: Reply, own: bool, used_ids: set[str]) -> Iterator[Text | Thinking | ToolCall]:
    """Reasoning and signatures mean something only to the model that made them."""
    for stored in reply.parts:
        part = stored if own or not stored.opaque else stored.model_copy(update={"opaque": {}})
        if isinstance(part, ToolCall):
            yield _valid_call(part, own, used_ids)
        elif own if isinstance(part, Thinking) else part.text.strip() or part.opaque:
            yield part


def _valid_call(call: ToolCall, own: bool, used_ids: set[str]) -> ToolCall:
    # Some servers number the calls of each reply from 0, and a model can make up any name.
    call_id = call.id if own or _PORTABLE_ID.fullmatch(call.id) else ""
    number = len(used_ids)
    while not call_id or call_id in used_ids:
        number += 1
        call_id = f"call{number:05}"
    used_ids.add(call_id)
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"
    return call.model_copy(update={"id": call_id, "name": name})
