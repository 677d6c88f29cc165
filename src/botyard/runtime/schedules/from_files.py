"""Keeps the stored schedules and triggers in step with the bot files."""

from typing import Any

from botyard.common.words import Actor, Audience
from botyard.definitions.bots import BotSpec
from botyard.definitions.schedules import ScheduleSpec
from botyard.runtime.schedules.schedule import Schedule
from botyard.runtime.setup import Setup
from botyard.runtime.triggers.alarm import BOT_IS_GONE, DUE
from botyard.runtime.triggers.declared import destination, match_triggers
from botyard.store import Transaction
from botyard.store.records import Subscription, Trigger, new_id


def match_files(tx: Transaction, setup: Setup) -> None:
    for trigger in tx.triggers.find(is_schedule=True, state="paused", why_paused=BOT_IS_GONE):
        schedule = Schedule.of(tx, trigger)
        if {trigger.bot, schedule.subscription.home} <= setup.bots.keys():
            schedule.resume(tx)
    for trigger in tx.triggers.find(is_schedule=True, in_file=True, state=("active", "paused")):
        if trigger.bot in setup.bots and setup.bots[trigger.bot].schedule(trigger.name) is None:
            Schedule.of(tx, trigger).disarm(tx, "deleted")
    for bot in setup.bots.values():
        for spec in filter(lambda spec: spec.enabled, bot.schedules):
            _match(tx, setup, bot, spec)
    match_triggers(tx, setup)


def _match(tx: Transaction, setup: Setup, bot: BotSpec, spec: ScheduleSpec) -> None:
    timing = spec.timing(bot.zone, tx.now)
    when: dict[str, Any] = {"kind": timing.kind, "value": timing.value, "timezone": str(timing.zone)}
    lateness: dict[str, Any] = {
        "catch_up": spec.catch_up,
        "max_lateness_s": spec.max_lateness.total_seconds(),
    }
    address = destination(tx, setup, bot.id, spec.to)
    what: dict[str, Any] = {
        **vars(address),
        "home": bot.id,
        "agent": spec.agent or bot.id,
        "action": "text" if spec.text else "prompt",
        "text": spec.text or spec.prompt,
        "actor": Actor.of_bot(bot.id),
        "audience": Audience.bot(bot.id),
        "follow_ups": bot.limits.wakes,
        "file_schedule": spec.id,
    }

    trigger = tx.triggers.first(bot=bot.id, name=spec.id, in_file=True, is_schedule=True)
    if trigger is None:
        trigger = Trigger(
            id=new_id(), bot=bot.id, name=spec.id, in_file=True, created_at=tx.now, **when, **lateness
        )
        schedule = Schedule(
            tx.triggers.add(trigger), tx.subscriptions.add(Subscription(trigger_id=trigger.id, **what))
        )
        schedule.arm(tx, next(timing.after(tx.now), None))
        return

    retimed = trigger.state == "deleted" or any(
        getattr(trigger, name) != value for name, value in when.items()
    )
    trigger = tx.triggers.update(
        trigger, **when, **lateness, created_at=tx.now if retimed else trigger.created_at
    )
    tx.subscriptions.update_all({"trigger_id": trigger.id}, **what)
    tx.dues.update_all({"kind": DUE, "subject": trigger.id}, channel=address.channel)
    if retimed and trigger.state != "paused":
        # Counted from now, so that an edit neither fires for the past nor loses the next time.
        Schedule.of(tx, trigger).arm(tx, next(timing.after(tx.now), None))
