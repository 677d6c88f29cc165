"""Beginning conversations, and giving them inputs."""

from typing import Any

from botyard.common.words import Actor, Address, Audience, Origin, Surface
from botyard.store import Transaction
from botyard.store.records import Conversation, Input, new_id

UNATTENDED = "unattended"
"""The channel of a session that no terminal follows, so that only `botyard run` takes it up."""

_SHARED_WITH_NEIGHBOURS = (
    "home",
    "channel",
    "room",
    "thread",
    "direct",
    "audience",
    "surface",
    "workspace_id",
)


def enqueue(
    tx: Transaction,
    conversation: Conversation,
    origin: Origin,
    actor: Actor,
    budget_id: str,
    text: str,
    **more: Any,
) -> Input:
    fields: dict[str, Any] = {
        "created_at": tx.now,
        "conversation_id": conversation.id,
        "root_id": conversation.root_id,
    } | more
    added = tx.inputs.add(Input(origin=origin, actor=actor, budget_id=budget_id, text=text, **fields))
    _announce(tx, conversation, origin)
    return added


def open_chat(tx: Transaction, address: Address, direct_with: str | None = None) -> Conversation:
    """The chat at an address, begun if need be. `direct_with` names the person whose direct chat it is."""
    chat = tx.conversations.chat_at(address)
    audience = Audience.person(direct_with) if direct_with else Audience.room(address.channel, address.room)
    if chat is None:
        chat_id = new_id()
        chat = tx.conversations.add(
            Conversation(
                **vars(address),
                id=chat_id,
                root_id=chat_id,
                kind="chat",
                surface=Surface.CHAT,
                home=address.bot,
                agent=address.bot,
                key="",
                direct=direct_with is not None,
                audience=audience,
                created_at=tx.now,
            )
        )
        tx.emit("conversation.started", chat)
    elif direct_with and not chat.direct:  # The bot wrote first, not knowing what kind of room it is.
        chat = tx.conversations.update(chat, direct=True, audience=audience)
    return chat


def start_beside(tx: Transaction, neighbour: Conversation, **differences: Any) -> Conversation:
    """A fresh conversation with the address and audience of another."""
    own_id = new_id()
    shared = {name: getattr(neighbour, name) for name in _SHARED_WITH_NEIGHBOURS}
    fields: dict[str, Any] = {"id": own_id, "key": own_id, "root_id": own_id, **shared, **differences}
    conversation = tx.conversations.add(Conversation(**fields, created_at=tx.now))
    tx.emit("conversation.started", conversation)
    return conversation


def resume_paused(tx: Transaction) -> None:
    """Give another chance to inputs whose sender or bot was gone, since one may be back."""
    for paused in tx.inputs.find(state="paused"):
        tx.inputs.update(paused, state="queued")
        _announce(tx, tx.conversations.get(paused.conversation_id), paused.origin)


def _announce(tx: Transaction, conversation: Conversation, origin: Origin) -> None:
    tx.emit("input.added", conversation, origin=origin)
    tx.jobs.defer(conversation)
