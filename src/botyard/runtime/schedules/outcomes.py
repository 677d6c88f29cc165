"""Recording how the run of a schedule or a trigger ended."""

from botyard.agent.prompt import CANNOT, SILENCE
from botyard.runtime.schedules.schedule import Schedule
from botyard.runtime.setup import Setup
from botyard.runtime.step import Step
from botyard.runtime.triggers.alarm import DUE, QUEUE
from botyard.runtime.triggers.trouble import tell_owners
from botyard.store import Transaction
from botyard.store.records import Firing, Post, Trigger

MOST_FAILURES = 3


def report(step: Step, text: str, *, failed: bool) -> str:
    """Record a run's last word, and return what of it is to be posted."""
    tx, run = step.tx, step.conversation
    if (firing := tx.firings.first(budget_id=step.input.budget_id)) is None:
        return text  # A late reply to a run that has left the history.
    trigger = tx.triggers.get(firing.trigger_id)
    text = "" if text == SILENCE else text
    last_call = tx.calls.last(conversation_id=run.id)
    if text.startswith(CANNOT) and not step.input.command:
        failed, text = True, text.removeprefix(CANNOT).strip()
    elif not text and last_call and last_call.is_error:
        failed, text = True, last_call.result

    if failed:
        _count_failure(tx, step.setup, trigger, firing, text)
        is_reminder = trigger.kind == "at"
        text = bare_reminder(Schedule.of(tx, trigger).subscription.text, text) if is_reminder else ""
    else:
        tx.triggers.update(trigger, failures=0)
        earlier = tx.posts.last(budget_id=firing.budget_id, **vars(run.address), wait_id=None)
        said = text or (earlier.text if earlier else "")
        end(tx, firing, "posted" if said else "silent", said)
    return f"{firing.late_note}\n{text}".lstrip() if text else ""


def bare_reminder(prompt: str, failure: str) -> str:
    """A one-off has no next time, so the person at least learns what it was about."""
    return f"Reminder: {prompt}\n\n(I could not act on it. {failure})"


def end(tx: Transaction, firing: Firing, outcome: str, result: str = "") -> None:
    tx.firings.update(firing, outcome=outcome, result=result)
    trigger = tx.triggers.get(firing.trigger_id)
    if tx.firings.count(trigger_id=trigger.id, outcome="queued"):
        tx.set_due(QUEUE, trigger.id, tx.now)
    if trigger.is_schedule and trigger.next_at and not tx.dues.first(kind=DUE, subject=trigger.id):
        Schedule.of(tx, trigger).arm(tx, trigger.next_at)  # More missed firings were waiting for this one.


def undeliverable(tx: Transaction, setup: Setup, refused: Post) -> None:
    """Every later run would be paid for and refused too."""
    firing = tx.firings.first(budget_id=refused.budget_id) if refused.budget_id else None
    if firing is None:
        return
    trigger, why = tx.triggers.get(firing.trigger_id), f"Its message could not be delivered: {refused.error}"
    if not trigger.is_schedule:
        if firing.outcome != "running":
            _count_failure(tx, setup, trigger, firing, why)
        return
    schedule = Schedule.of(tx, trigger)
    if refused.address == schedule.subscription.address and firing.outcome != "running":
        end(tx, firing, "failed", why)
        if schedule.trigger.state != "paused":
            schedule.pause_and_tell(tx, setup, why, not_at=refused.address)


def _count_failure(tx: Transaction, setup: Setup, trigger: Trigger, firing: Firing, why: str) -> None:
    end(tx, firing, "failed", why)
    if not trigger.is_schedule:
        tell_owners(tx, setup, trigger, tx.firings.get(firing.id))
        return
    trigger = tx.triggers.update(trigger, failures=trigger.failures + 1)
    schedule = Schedule.of(tx, trigger)
    tx.emit("schedule.failed", trigger.bot, schedule=schedule.name)
    if trigger.failures >= MOST_FAILURES and trigger.state == "active":
        schedule.pause_and_tell(tx, setup, f"It failed {MOST_FAILURES} times in a row, last with: {why}")
