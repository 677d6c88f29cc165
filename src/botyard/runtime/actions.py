"""Calls that a person's own client carries out."""

from datetime import timedelta
from typing import Any

from botyard.common.errors import BotyardError
from botyard.common.words import TERMINAL, Actor, Surface
from botyard.runtime import waits
from botyard.runtime.budgets import mark_outside_content
from botyard.runtime.outbox import in_code
from botyard.runtime.setup import Setup
from botyard.runtime.step import PARKED, Outcome, Step
from botyard.store import Transaction
from botyard.store.records import Call, Wait


def request(step: Step, call: Call, action: str, arguments: dict[str, Any], timeout: timedelta) -> Outcome:
    wait = step.open_wait("action", call, timeout, action=action, arguments=arguments)
    if step.conversation.surface is Surface.CHAT or step.conversation.channel == TERMINAL:
        step.post(f"Waiting for your client to do {in_code(action)} (action `{wait.id}`).")
    return PARKED


def resume(
    tx: Transaction, setup: Setup, wait: Wait, actor: Actor, result: str, *, is_error: bool = False
) -> None:
    """For the person whose call it is, while they have access, or for an owner."""
    home = tx.conversations.get(wait.conversation_id).home
    is_theirs = actor.principal == wait.actor.principal and setup.role(tx, wait.actor, home) is not None
    if not (is_theirs or setup.owns(actor.principal, home)):
        raise BotyardError("That action is for someone else.")
    mark_outside_content(tx, wait.budget_id)  # A client may return a page, a file or a clipboard.
    waits.end(tx, wait, result or ("The client gave no reason." if is_error else "Done."), is_error=is_error)
