"""Triggers and subscriptions, which are resources like any other, and waiting for a trigger in a session."""

from datetime import timedelta
from functools import partial
from typing import Any, Literal

from botyard.common.errors import BotyardError
from botyard.common.templates import check_expression
from botyard.definitions.bots import BotSpec
from botyard.definitions.triggers import NAMES
from botyard.runtime.contexts import AtomicContext
from botyard.runtime.setup import Setup
from botyard.runtime.step import PARKED, Outcome
from botyard.runtime.triggers import listening, viewing
from botyard.runtime.triggers.declared import stored
from botyard.runtime.triggers.deliveries import bounded
from botyard.runtime.triggers.firing import fire
from botyard.tools import Toolset
from botyard.toolsets import manager
from botyard.toolsets.manager import Fields
from botyard.toolsets.parameters import Seconds

Kind = Literal["trigger", "subscription"]
FIRINGS_SHOWN = 10

toolset = Toolset()
parking = Toolset()
_manager = partial(manager.manager_tool, home=toolset, kind="trigger")


def _latest(context: AtomicContext) -> tuple[Setup, BotSpec]:
    """A turn keeps the files that it began with, but may have made a trigger since."""
    setup = context.setup.latest() if context.setup.latest else context.setup
    return setup, setup.bot(context.bot)


@_manager("read")
def trigger_list(context: AtomicContext) -> Fields:
    """List triggers, with their webhook URLs, and subscriptions."""
    setup, bot = _latest(context)
    states = {each.id: viewing.summary(context.step.tx, setup, bot, each) for each in bot.triggers}
    triggers = (each | states.get(each["name"], {}) for each in manager.resource_list(context, "trigger"))
    return {
        "triggers": [{key: value for key, value in each.items() if value} for each in triggers],
        "subscriptions": manager.resource_list(context, "subscription"),
    }


@_manager("read")
def trigger_get(context: AtomicContext, name: str = "", kind: Kind = "trigger") -> Fields:
    """Read one, with its last outcomes. No name: the kind's fields."""
    tx, found = context.step.tx, dict(manager.resource_get(context, kind, name))
    if kind == "trigger" and (trigger := tx.triggers.first(bot=context.bot, name=name, is_schedule=False)):
        # Without keys and results, which hold outside content and may be for another room.
        firings = viewing.history(trigger, tx.firings.newest(FIRINGS_SHOWN, trigger_id=trigger.id))
        found["firings"] = [{key: each[key] for key in ("at", "subscription", "outcome")} for each in firings]
    return found


@_manager("write")
def trigger_create(context: AtomicContext, name: str, fields: Fields, kind: Kind = "trigger") -> Any:
    """A trigger has delay, cron or webhook: {secret: "${NAME}"}. A subscription has trigger: ID.
    Either has an action (text, prompt, session or graph; Jinja over `payload`), to: CHANNEL:ROOM, filter."""
    return manager.resource_create(context, kind, name, fields)


@_manager("write")
def trigger_update(context: AtomicContext, name: str, fields: Fields, kind: Kind = "trigger") -> Any:
    """Merge fields; null removes."""
    return manager.resource_update(context, kind, name, fields)


@_manager("delete")
def trigger_delete(context: AtomicContext, name: str, kind: Kind = "trigger") -> Any:
    """Delete one."""
    return manager.resource_delete(context, kind, name)


@_manager("write")
def fire_now(context: AtomicContext, name: str, payload: Fields | None = None) -> Any:
    """Fire a trigger once more. Its timing is unchanged."""
    tx, (setup, bot) = context.step.tx, _latest(context)
    firings = fire(tx, setup, stored(tx, bot, name), tx.now, payload and bounded(payload))
    return "\n".join(
        f"{each.subscription or name}: {each.outcome}. {each.result}".strip() for each in firings
    )


@parking.tool(permission="read")
def subscribe_to_trigger(
    context: AtomicContext, trigger: str, filter: str = "", timeout_seconds: Seconds | None = None
) -> Outcome:
    """Wait for a trigger's payload. Firings since the session began count, each once, oldest first.

    Args:
        filter: A Jinja condition, such as payload.status == 'done'.
    """
    step, (setup, bot) = context.step, _latest(context)
    if filter := filter.strip():
        check_expression(filter, NAMES)
    row = stored(step.tx, bot, trigger)
    if not listening.may_listen(step.tx, setup, row, step.input.actor, step.conversation.home):
        raise BotyardError(
            f"Only an owner's session may wait for {trigger}, unless it has listeners: members."
        )
    timeout = timedelta(seconds=timeout_seconds) if timeout_seconds else None
    wait = step.open_wait("trigger", context.call, timeout, trigger=row.id, filter=filter, about=trigger)
    listening.catch_up(step.tx, row, wait)
    return PARKED
