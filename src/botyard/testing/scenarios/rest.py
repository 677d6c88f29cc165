"""Telling from the store that nothing more will happen until somebody acts or the clock moves."""

from collections.abc import Collection, Iterator
from datetime import datetime

from botyard.common.words import Address
from botyard.runtime.watches.looking import LOOK
from botyard.store import Transaction
from botyard.store.records import Input, Post


def unfinished(tx: Transaction, channels: Collection[str]) -> str | None:
    """What the yard is still at work on, if anything."""
    if any(not _is_held_back(tx, each) for each in tx.inputs.find(state=("queued", "active"))):
        return "a turn has not ended"
    if any(not post.not_before or post.not_before <= tx.now for post in _next_posts(tx, channels)):
        return "a message has not been sent"
    if (due := tx.dues.earliest(None)) and due.at <= tx.now:
        return "something that is due has not fired"
    return None


def next_moment(tx: Transaction, channels: Collection[str]) -> datetime | None:
    """When something will next happen. Tidying and watching wait for the next stop."""
    moments = [due.at for due in tx.dues.find() if due.kind not in ("tidy", LOOK)]
    moments += [post.not_before for post in _next_posts(tx, channels) if post.not_before]
    return min(moments, default=None)


def _next_posts(tx: Transaction, channels: Collection[str]) -> Iterator[Post]:
    """The first in each chat's queue, which the others wait for."""
    first: dict[Address, Post] = {}
    for post in tx.posts.find(state="pending", channel=tuple(channels)):
        first.setdefault(post.address, post)
    return iter(first.values())


def _is_held_back(tx: Transaction, waiting: Input) -> bool:
    """A conversation that is parked on a call takes no input but that call's result."""
    if waiting.state == "active" or tx.conversations.get(waiting.conversation_id).kind == "chat":
        return False
    parked = tx.calls.first(conversation_id=waiting.conversation_id, state="waiting")
    return parked is not None and parked.id != waiting.call_id
