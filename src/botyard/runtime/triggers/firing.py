"""Firing a trigger: what each subscription makes of it, and the queue of runs that must wait."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from botyard.common.errors import BotyardError
from botyard.common.templates import TemplateError, holds
from botyard.definitions.triggers import Action
from botyard.runtime.setup import Setup
from botyard.runtime.triggers import listening, threads
from botyard.runtime.triggers.alarm import QUEUE
from botyard.runtime.triggers.declared import subscription_for
from botyard.runtime.triggers.payloads import job_for, thread_key_for
from botyard.runtime.triggers.runs import start_run
from botyard.runtime.triggers.trouble import tell_owners
from botyard.store import Transaction
from botyard.store.records import Due, Firing, Occurrence, Trigger

MOST_QUEUED = 100
"""For each subscription."""
KEPT_OCCURRENCES = 100
KEPT_FIRINGS = 1_000
_LOOK_AGAIN = timedelta(seconds=1)


def fire(
    tx: Transaction,
    setup: Setup,
    trigger: Trigger,
    due_at: datetime,
    payload: Any = None,
    headers: Mapping[str, str] | None = None,
) -> list[Firing]:
    """Returns what came of it. A mistake in a filter or a template is among that, and is not raised."""
    bot = setup.bots[trigger.bot]
    values = {
        "payload": {} if payload is None else payload,
        "headers": dict(headers or {}),
        "trigger": trigger.name,
        "fired_at": due_at.astimezone(ZoneInfo(trigger.timezone)).isoformat(timespec="seconds"),
    }
    blank = Firing(trigger_id=trigger.id, due_at=due_at, outcome="queued", created_at=tx.now)
    before = tx.firings.last(trigger_id=trigger.id)
    if _passes(tx, setup, trigger, bot.trigger(trigger.name), blank, values):
        occurrence = _record(tx, trigger, values, outside_content=payload is not None)
        actions = bot.actions_of(trigger.name)
        for action in actions:
            firing = replace(blank, subscription=action.id)
            if action.id == trigger.name or _passes(tx, setup, trigger, action, firing, values):
                _queue(tx, setup, trigger, action, firing, occurrence)
        start_queued(tx, setup, trigger)
        if woken := listening.wake(tx, setup, trigger, occurrence):
            tx.firings.add(replace(blank, outcome="woke", result=f"Sessions: {', '.join(woken)}"))
        elif not actions:
            tx.firings.add(replace(blank, outcome="kept", result="No session was waiting for it."))
    tx.occurrences.keep_newest(KEPT_OCCURRENCES, trigger.id)
    tx.firings.keep_newest(KEPT_FIRINGS, trigger.id, outcome=("running", "queued"))
    return tx.firings.after(before.id if before else 0, trigger_id=trigger.id)


def look_at_queue(tx: Transaction, setup: Setup, due: Due) -> None:
    if (trigger := tx.triggers.get(due.subject)).bot in setup.bots:
        start_queued(tx, setup, trigger)


def start_queued(tx: Transaction, setup: Setup, trigger: Trigger) -> None:
    """Start each queued firing that has nothing before it in its lane."""
    actions = {each.id: each for each in setup.bots[trigger.bot].actions_of(trigger.name)}
    held: set[tuple[str, str]] = set()
    for firing in tx.firings.find(trigger_id=trigger.id, outcome="queued"):
        action, lane = actions.get(firing.subscription), (firing.subscription, firing.thread_key)
        if action is None or action.does != firing.job["does"]:
            tx.firings.update(firing, outcome="skipped", result="Its subscription was changed.", job={})
        elif lane in held or (
            action.overlap != "parallel" and tx.firings.first(**firing.lane, outcome="running")
        ):
            held.add(lane)
        elif not _start(tx, setup, trigger, action, firing):
            held.add(lane)
            tx.set_due(QUEUE, trigger.id, tx.now + _LOOK_AGAIN)


def _start(tx: Transaction, setup: Setup, trigger: Trigger, action: Action, firing: Firing) -> bool:
    """False if it must wait to learn its thread."""
    subscription = subscription_for(tx, setup, trigger, action)
    if (place := threads.place_for(tx, firing, subscription.address)) is None:
        return False
    try:
        with tx.savepoint():
            start_run(tx, setup, trigger, subscription, firing, place)
    except BotyardError as error:
        tell_owners(
            tx, setup, trigger, tx.firings.update(firing, outcome="failed", result=str(error), job={})
        )
    return True


def _passes(
    tx: Transaction,
    setup: Setup,
    trigger: Trigger,
    spec: Action | None,
    firing: Firing,
    values: dict[str, Any],
) -> bool:
    try:
        if spec is None or spec.filter is None or holds(spec.filter, values):
            return True
        tx.firings.add(replace(firing, outcome="filtered"))
    except TemplateError as error:
        failed = tx.firings.add(replace(firing, outcome="failed", result=f"In its filter: {error}"))
        tell_owners(tx, setup, trigger, failed)
    return False


def _record(
    tx: Transaction, trigger: Trigger, values: dict[str, Any], *, outside_content: bool
) -> Occurrence:
    last_input = tx.inputs.last()
    occurrence = Occurrence(
        trigger_id=trigger.id,
        values=values,
        outside_content=outside_content,
        last_input=last_input.id if last_input else 0,
        created_at=tx.now,
    )
    return tx.occurrences.get(tx.occurrences.add(occurrence).id)  # Read back, with any secret masked.


def _queue(
    tx: Transaction, setup: Setup, trigger: Trigger, action: Action, firing: Firing, occurrence: Occurrence
) -> None:
    try:
        firing = replace(firing, thread_key=thread_key_for(action, occurrence))
        job = job_for(action, occurrence)
    except TemplateError as error:
        failed = tx.firings.add(replace(firing, outcome="failed", result=f"In its template: {error}"))
        tell_owners(tx, setup, trigger, failed)
        return
    overlap = action.overlap or ("skip" if trigger.kind == "cron" else "queue")
    if overlap == "skip" and tx.firings.first(**firing.lane, outcome=("running", "queued")):
        tx.firings.add(replace(firing, outcome="skipped", result="An earlier run was still going."))
    elif tx.firings.count(trigger_id=trigger.id, outcome="queued", subscription=action.id) >= MOST_QUEUED:
        full = replace(firing, outcome="skipped", result=f"Its queue was full, with {MOST_QUEUED} waiting.")
        tell_owners(tx, setup, trigger, tx.firings.add(full))
    else:
        tx.firings.add(replace(firing, job=job))
