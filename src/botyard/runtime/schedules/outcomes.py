"""Recording how a schedule's run ended."""

from botyard.agent.prompt import CANNOT, SILENCE
from botyard.runtime.schedules.schedule import DUE, Schedule
from botyard.runtime.setup import Setup
from botyard.runtime.step import Step
from botyard.store import Transaction
from botyard.store.records import Firing, Post

MOST_FAILURES = 3


def report(step: Step, text: str, *, failed: bool) -> str:
    """Record a run's last word, and return what of it is to be posted."""
    tx, run = step.tx, step.conversation
    (firing,) = tx.firings.find(budget_id=step.input.budget_id)
    schedule = Schedule.of(tx, tx.triggers.get(firing.trigger_id))
    text = "" if text == SILENCE else text
    last_call = tx.calls.last(conversation_id=run.id)
    if text.startswith(CANNOT) and schedule.subscription.action != "text":
        failed, text = True, text.removeprefix(CANNOT).strip()
    elif not text and last_call and last_call.is_error:
        failed, text = True, last_call.result

    if failed:
        _count_failure(tx, step.setup, schedule, firing, text)
        text = "" if schedule.is_recurring else bare_reminder(schedule.subscription.text, text)
    else:
        tx.triggers.update(schedule.trigger, failures=0)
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
    if trigger.next_at and not tx.dues.first(kind=DUE, subject=trigger.id):
        Schedule.of(tx, trigger).arm(tx, trigger.next_at)  # More missed firings were waiting for this one.


def undeliverable(tx: Transaction, setup: Setup, refused: Post) -> None:
    """Every later run would be paid for and refused too."""
    firing = tx.firings.first(budget_id=refused.budget_id) if refused.budget_id else None
    if firing is None:
        return
    schedule = Schedule.of(tx, tx.triggers.get(firing.trigger_id))
    if refused.address == schedule.subscription.address and firing.outcome != "running":
        why = f"Its message could not be delivered: {refused.error}"
        end(tx, firing, "failed", why)
        if schedule.trigger.state != "paused":
            schedule.pause_and_tell(tx, setup, why, not_at=refused.address)


def _count_failure(tx: Transaction, setup: Setup, schedule: Schedule, firing: Firing, why: str) -> None:
    end(tx, firing, "failed", why)
    trigger = tx.triggers.update(schedule.trigger, failures=schedule.trigger.failures + 1)
    tx.emit("schedule.failed", trigger.bot, schedule=schedule.name)
    if trigger.failures >= MOST_FAILURES and trigger.state == "active":
        schedule.pause_and_tell(tx, setup, f"It failed {MOST_FAILURES} times in a row, last with: {why}")
