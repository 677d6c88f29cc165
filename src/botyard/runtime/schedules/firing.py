"""Firing a schedule, or a timed trigger, when it is due."""

from collections import deque
from datetime import datetime, timedelta

from botyard.runtime.schedules.schedule import Schedule
from botyard.runtime.setup import Setup
from botyard.runtime.triggers.alarm import BOT_IS_GONE, Alarm
from botyard.runtime.triggers.declared import spec_of
from botyard.runtime.triggers.firing import fire
from botyard.runtime.triggers.listening import release
from botyard.runtime.triggers.runs import ON_TIME, start_run
from botyard.runtime.triggers.runs import POST_AS_IS as POST_AS_IS
from botyard.store import Transaction
from botyard.store.records import Due, Firing


def fire_due(tx: Transaction, setup: Setup, due: Due) -> None:
    trigger = tx.triggers.get(due.subject)
    alarm = Schedule.of(tx, trigger) if trigger.is_schedule else Alarm(trigger)
    if isinstance(alarm, Schedule) and (why := why_it_cannot_run(tx, setup, alarm)):
        if setup.role(tx, alarm.subscription.actor, alarm.subscription.home):
            alarm.pause_and_tell(tx, setup, why)
        else:
            alarm.disarm(tx, "paused", why)
    elif not trigger.is_schedule and spec_of(setup, trigger) is None:
        alarm.disarm(tx, "paused", BOT_IS_GONE)
    elif alarm.is_recurring:
        _fire_recurring(tx, setup, alarm, trigger.next_at or due.at)
    else:
        ring(tx, setup, alarm, trigger.next_at or due.at)
        alarm.arm(tx, None)
        release(tx, trigger, "has fired, and will not fire again")


def ring(tx: Transaction, setup: Setup, alarm: Alarm, due_at: datetime) -> None:
    """A schedule's one subscription has no filter, template or queue to pass, so its run starts at once."""
    if isinstance(alarm, Schedule):
        firing = Firing(trigger_id=alarm.trigger.id, due_at=due_at, outcome="queued", created_at=tx.now)
        subscription = alarm.subscription
        start_run(tx, setup, alarm.trigger, subscription, tx.firings.add(firing), subscription.address)
    else:
        fire(tx, setup, alarm.trigger, due_at)


def why_it_cannot_run(tx: Transaction, setup: Setup, schedule: Schedule) -> str | None:
    subscription = schedule.subscription
    if not {subscription.bot, subscription.home} <= setup.bots.keys():
        return BOT_IS_GONE
    if setup.role(tx, subscription.actor, subscription.home) is None:
        return f"{schedule.owner} no longer has access."
    if subscription.needs_owner and not setup.owns(schedule.owner, subscription.home):
        return f"{schedule.owner} is no longer an owner, so cannot post in that room."
    if subscription.action == "prompt" and subscription.agent not in setup.bots[subscription.bot].roster:
        return f"The agent {subscription.agent} no longer exists."
    return None


def still_running(tx: Transaction, schedule: Schedule) -> Firing | None:
    """The last run, if it has not ended, or has but still expects another bot's reply."""
    last = tx.firings.last(trigger_id=schedule.trigger.id, outcome=("running", "posted", "silent"))
    if last is None or last.outcome == "running":
        return last
    return last if tx.waits.first(state="open", root_id=last.conversation_id, kind="child") else None


def _fire_recurring(tx: Transaction, setup: Setup, alarm: Alarm, first_due: datetime) -> None:
    trigger, timing = alarm.trigger, alarm.timing
    allowed = timedelta(seconds=trigger.max_lateness_s) if trigger.catch_up != "none" else ON_TIME
    oldest = max(first_due, tx.now - max(allowed, ON_TIME))
    candidates: deque[datetime] = deque(maxlen=1)
    for moment in timing.after(oldest - timedelta(microseconds=1)):
        if moment > tx.now or (candidates and trigger.catch_up == "all"):
            break
        candidates.append(moment)

    due_at = candidates[0] if candidates else None
    running = still_running(tx, alarm) if isinstance(alarm, Schedule) else None
    if due_at and running and running.outcome == "running" and due_at <= running.created_at:
        return  # It was missed along with the one that is running, whose end sets this due again.
    if due_at != first_due:
        tx.firings.add(Firing(trigger_id=trigger.id, due_at=first_due, outcome="missed", created_at=tx.now))
    if due_at and running:
        tx.firings.add(Firing(trigger_id=trigger.id, due_at=due_at, outcome="skipped", created_at=tx.now))
    elif due_at:
        ring(tx, setup, alarm, due_at)
    alarm.arm(tx, next(timing.after(due_at or tx.now), None))
