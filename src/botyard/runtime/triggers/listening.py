"""Sessions that wait for a trigger.

A wait gets the oldest firing that came after its session began, passes its filter, and has not been given to
that conversation before. So nothing that fired just before it parked is missed, and nothing comes twice.
"""

from botyard.common.jinja.limits import metering
from botyard.common.templates import TemplateError, holds
from botyard.common.words import Actor, Role
from botyard.runtime import waits
from botyard.runtime.budgets import mark_outside_content
from botyard.runtime.setup import Setup
from botyard.runtime.triggers.payloads import attached
from botyard.store import Transaction
from botyard.store.records import Occurrence, Trigger, Wait


def may_listen(tx: Transaction, setup: Setup, trigger: Trigger, actor: Actor, home: str) -> bool:
    spec, role = setup.bots[trigger.bot].trigger(trigger.name), setup.role(tx, actor, home)
    if spec is None or role in (None, Role.GUEST):
        return False
    is_the_bot = actor.principal == Actor.of_bot(trigger.bot).principal
    return spec.listeners == "members" or is_the_bot or setup.owns(actor.principal, trigger.bot)


def catch_up(tx: Transaction, trigger: Trigger, wait: Wait) -> None:
    """End a new wait at once, if what it is for has happened or never will."""
    earlier = tx.waits.find(state="ended", root_id=wait.root_id, conversation_id=wait.conversation_id)
    given = {each.details.get("occurrence") for each in earlier}
    began = tx.inputs.first(conversation_id=wait.root_id)
    since = tx.occurrences.after(began.id - 1 if began else 0, "last_input", trigger_id=trigger.id)
    with metering():  # One allowance, however many there are to look through.
        if any(_offer(tx, wait, each) for each in since if each.id not in given):
            return
    if trigger.state == "finished":
        waits.end(tx, wait, f"The trigger {trigger.name} has fired, and will not fire again.", is_error=True)


def wake(tx: Transaction, setup: Setup, trigger: Trigger, occurrence: Occurrence) -> list[str]:
    """Returns the sessions whose waits it ended."""
    woken = []
    for wait in _waiting_for(tx, trigger):
        if not may_listen(tx, setup, trigger, wait.actor, tx.conversations.get(wait.conversation_id).home):
            waits.end(tx, wait, f"You may no longer wait for the trigger {trigger.name}.", is_error=True)
        elif _offer(tx, wait, occurrence):
            woken.append(wait.root_id)
    return woken


def release(tx: Transaction, trigger: Trigger, why: str) -> None:
    for wait in _waiting_for(tx, trigger):
        waits.end(tx, wait, f"The trigger {trigger.name} {why}.", is_error=True)


def _waiting_for(tx: Transaction, trigger: Trigger) -> list[Wait]:
    return [
        each for each in tx.waits.find(state="open", kind="trigger") if each.details["trigger"] == trigger.id
    ]


def _offer(tx: Transaction, wait: Wait, occurrence: Occurrence) -> bool:
    """Whether it ended the wait."""
    values = occurrence.values
    try:
        if wait.details["filter"] and not holds(wait.details["filter"], values):
            return False
    except TemplateError as error:
        result, failed = f"Your filter failed on a firing, which the next call can still get. {error}", True
    else:
        result, failed = (
            f"{values['trigger']} fired at {values['fired_at']}.\n\n{attached(occurrence)}",
            False,
        )
        tx.waits.update(wait, details=wait.details | {"occurrence": occurrence.id})
    if occurrence.outside_content:
        mark_outside_content(tx, wait.budget_id)
    waits.end(tx, wait, result.strip(), is_error=failed)
    return True
