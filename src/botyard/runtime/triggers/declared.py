"""Keeps the stored triggers in step with what the bots declare, in their files or in the database."""

from typing import Any

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.common.words import LOCAL, Actor, Address, Audience
from botyard.definitions.bots import BotSpec
from botyard.definitions.schedules import MAX_LATENESS
from botyard.definitions.triggers import Action, TriggerSpec
from botyard.runtime.addresses import direct_address, owners_chats, room_address
from botyard.runtime.setup import Setup
from botyard.runtime.triggers.alarm import QUEUE, Alarm
from botyard.runtime.triggers.listening import release
from botyard.store import Transaction
from botyard.store.records import Subscription, Trigger, new_id


def match_triggers(tx: Transaction, setup: Setup) -> None:
    for trigger in tx.triggers.find(is_schedule=False, state=("active", "paused", "finished")):
        if trigger.bot in setup.bots and spec_of(setup, trigger) is None:
            Alarm(trigger).disarm(tx, "deleted")
            tx.occurrences.delete(trigger_id=trigger.id)
            dropped = {"outcome": "skipped", "result": "Its trigger was removed.", "job": {}}
            tx.firings.update_all({"trigger_id": trigger.id, "outcome": "queued"}, **dropped)
            release(tx, trigger, "was removed")
    for bot in setup.bots.values():
        for spec in filter(lambda spec: spec.enabled, bot.triggers):
            trigger = stored(tx, bot, spec.id)
            if tx.firings.count(trigger_id=trigger.id, outcome="queued"):  # An edit may have let them go.
                tx.set_due(QUEUE, trigger.id, tx.now)


def spec_of(setup: Setup, trigger: Trigger) -> TriggerSpec | None:
    bot = setup.bots.get(trigger.bot)
    return bot.trigger(trigger.name) if bot else None


def stored(tx: Transaction, bot: BotSpec, name: str) -> Trigger:
    """A trigger's row, made or brought up to date if need be."""
    if (spec := bot.trigger(name)) is None:
        others = [each.id for each in bot.triggers if each.enabled]
        raise BotyardError(f"{bot.id} has no enabled trigger '{name}'. {suggest(name, others)}")
    when: dict[str, Any] = {
        "kind": "webhook" if spec.webhook else "cron" if spec.cron else "delay",
        "value": spec.cron or spec.delay or "",
    }
    zone = spec.timezone or str(bot.zone)
    trigger = tx.triggers.first(bot=bot.id, name=name, is_schedule=False) or tx.triggers.add(
        Trigger(
            id=new_id(),
            bot=bot.id,
            name=name,
            in_file=True,
            is_schedule=False,
            timezone=zone,
            catch_up="one",
            max_lateness_s=MAX_LATENESS.total_seconds(),
            state="deleted",
            created_at=tx.now,
            **when,
        )
    )
    retimed = trigger.state == "deleted" or (trigger.kind, trigger.value) != tuple(when.values())
    if retimed or trigger.state == "paused" or (spec.cron and trigger.timezone != zone):
        start = tx.now if retimed else trigger.created_at
        Alarm(tx.triggers.update(trigger, **when, timezone=zone, created_at=start)).resume(tx)
    return tx.triggers.get(trigger.id)


def destination(tx: Transaction, setup: Setup, bot_id: str, to: str | None) -> Address:
    if to:
        return room_address(tx, bot_id, to)
    return next(iter(owners_chats(tx, setup, bot_id)), direct_address(tx, bot_id, LOCAL))


def subscription_for(tx: Transaction, setup: Setup, trigger: Trigger, action: Action) -> Subscription:
    """Not stored, as its definition is the truth. It runs as the bot."""
    bot = setup.bots[trigger.bot]
    does: Any = action.does
    return Subscription(
        **vars(destination(tx, setup, bot.id, action.to)),
        trigger_id=trigger.id,
        home=bot.id,
        agent=action.agent or bot.id,
        action=does,
        text=getattr(action, does),
        actor=Actor.of_bot(bot.id),
        audience=Audience.bot(bot.id),
        follow_ups=bot.limits.wakes,
        file_schedule=f"trigger:{action.id}",
    )
