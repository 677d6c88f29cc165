"""The `messages` toolset: reading and posting in the chats that the principal may see."""

from dataclasses import asdict
from typing import Annotated, Any

from pydantic import Field

from botyard.runtime import messages
from botyard.runtime.contexts import AtomicContext, CallContext
from botyard.runtime.messages import Position
from botyard.runtime.sight import Sight
from botyard.store import Transaction
from botyard.store.records import Conversation
from botyard.tools import Toolset
from botyard.tools.errors import Refusal
from botyard.toolsets.parameters import PageSize, Text

LONGEST_MESSAGE = 20_000

Cursor = Annotated[str, Field(pattern=Position.PATTERN)]

toolset = Toolset()


@toolset.tool(permission="read")
async def conversation_list(
    context: CallContext, limit: PageSize = 20, before: str | None = None
) -> dict[str, Any]:
    """List the chats that you may see from here, the newest first.

    Args:
        before: From an earlier result, for the next page.
    """
    chats = await context.facilities.store.scan(lambda tx: Sight.in_call(tx, context).chats())
    if before is not None:
        ids = [chat.id for chat in chats]
        if before not in ids:
            raise Refusal("invalid_arguments", "That page is gone. List again without `before`.", "before")
        chats = chats[ids.index(before) + 1 :]
    return {
        "conversations": [_described(chat) for chat in chats[:limit]],
        "before": chats[limit - 1].id if len(chats) > limit else None,
    }


@toolset.tool(permission="read", outside_content=True)
async def message_list(
    context: CallContext,
    conversation: str,
    limit: PageSize = 20,
    before: Cursor | None = None,
    after: Cursor | None = None,
) -> dict[str, Any]:
    """Read a chat's latest messages, the oldest first.

    Args:
        before: From an earlier result, for older messages.
        after: From an earlier result, for newer ones.
    """
    if before and after:
        raise Refusal("invalid_arguments", "Give only one of `before` and `after`.", "after")

    def read(tx: Transaction) -> messages.Page:
        chat = _chat(tx, context, conversation)
        if after:
            return messages.since(tx, chat, limit, Position.parse(after))
        return messages.latest(tx, chat, limit, Position.parse(before) if before else None)

    page = await context.facilities.store.scan(read)
    return {
        "messages": [asdict(each) for each in page.messages],
        "has_more": page.has_more,
        "before": str(page.start),
        "after": str(page.end),
    }


@toolset.tool(permission="send")
def message_send(
    context: AtomicContext,
    conversation: str,
    text: Annotated[Text, Field(max_length=LONGEST_MESSAGE)],
    reply_to: str | None = None,
) -> dict[str, Any]:
    """Post in a chat, under the name of the person you act for.

    Args:
        reply_to: The id of a message there, to quote.
    """
    tx = context.step.tx
    chat = _chat(tx, context, conversation)
    quoted = None if reply_to is None else messages.find(tx, chat, reply_to)
    if reply_to is not None and quoted is None:
        raise Refusal("not_found", "That chat has no such message. message_list shows the ids.", "reply_to")
    sent = messages.send(context.step, chat, text, quoted)
    return {"id": sent.id, "conversation": chat.id, "state": sent.state}


def _chat(tx: Transaction, context: CallContext, conversation_id: str) -> Conversation:
    chat = Sight.in_call(tx, context).find(conversation_id)
    if chat is None or chat.kind != "chat":
        message = "You can see no chat with that id from here. conversation_list shows those that you can."
        raise Refusal("not_found", message, "conversation")
    return chat


def _described(chat: Conversation) -> dict[str, Any]:
    return {
        key: getattr(chat, key)
        for key in ("id", "channel", "room", "thread", "direct", "agent", "created_at")
    }
