"""Starting a schedule's run when it is due."""

from collections import deque
from datetime import datetime, timedelta

from botyard.common.words import Origin
from botyard.runtime.budgets import open_budget
from botyard.runtime.inbox import enqueue, open_chat, start_beside
from botyard.runtime.outbox import post
from botyard.runtime.schedules.schedule import Schedule
from botyard.runtime.setup import Setup
from botyard.store import Transaction
from botyard.store.records import Due, Firing

ON_TIME = timedelta(seconds=60)
"""A firing that is later than this was missed."""
POST_AS_IS = "post"
"""The command of an input whose text is posted with no model."""
BOT_IS_GONE = "Its bot is no longer in the yard."
_LAST_RESULT_SHOWN = 4_000


def fire_due(tx: Transaction, setup: Setup, due: Due) -> None:
    schedule = Schedule.of(tx, tx.triggers.get(due.subject))
    if why := why_it_cannot_run(tx, setup, schedule):
        if setup.role(tx, schedule.subscription.actor, schedule.subscription.home):
            schedule.pause_and_tell(tx, setup, why)
        else:
            schedule.disarm(tx, "paused", why)
    elif schedule.is_recurring:
        _fire_recurring(tx, setup, schedule, schedule.trigger.next_at or due.at)
    else:
        # One that could not be delivered may be resumed, and then fires for the same time again.
        attempt = tx.firings.count(trigger_id=schedule.trigger.id) + 1
        start_run(tx, setup, schedule, schedule.trigger.next_at or due.at, key=f"attempt {attempt}")
        schedule.arm(tx, None)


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


def _fire_recurring(tx: Transaction, setup: Setup, schedule: Schedule, first_due: datetime) -> None:
    trigger, timing = schedule.trigger, schedule.timing
    allowed = timedelta(seconds=trigger.max_lateness_s) if trigger.catch_up != "none" else ON_TIME
    oldest = max(first_due, tx.now - max(allowed, ON_TIME))
    candidates: deque[datetime] = deque(maxlen=1)
    for moment in timing.after(oldest - timedelta(microseconds=1)):
        if moment > tx.now or (candidates and trigger.catch_up == "all"):
            break
        candidates.append(moment)

    due_at = candidates[0] if candidates else None
    running = still_running(tx, schedule)
    if due_at and running and running.outcome == "running" and due_at <= running.created_at:
        return  # It was missed along with the one that is running, whose end sets this due again.
    if due_at != first_due:
        tx.firings.add(Firing(trigger_id=trigger.id, due_at=first_due, outcome="missed", created_at=tx.now))
    if due_at and running:
        tx.firings.add(Firing(trigger_id=trigger.id, due_at=due_at, outcome="skipped", created_at=tx.now))
    elif due_at:
        start_run(tx, setup, schedule, due_at)
    schedule.arm(tx, next(timing.after(due_at or tx.now), None))


def start_run(tx: Transaction, setup: Setup, schedule: Schedule, due_at: datetime, key: str = "") -> None:
    """A wake returns to the conversation that set it. Any other run has a fresh one."""
    subscription, bot = schedule.subscription, setup.bots[schedule.subscription.bot]
    is_wake = subscription.action == "wake"
    if is_wake and subscription.conversation_id:
        conversation = tx.conversations.get(subscription.conversation_id)
    else:
        chat = open_chat(tx, subscription.address)
        conversation = start_beside(
            tx,
            chat,
            kind="firing",
            bot=bot.id,
            agent=subscription.agent if subscription.agent in bot.roster else bot.id,
        )
    earlier = _runs_to_show(tx, schedule)
    budget = open_budget(
        tx,
        bot.roster.get(conversation.agent, bot).limits,
        session=conversation.kind == "session",
        follow_ups=subscription.follow_ups,
        file_schedule=subscription.file_schedule,
        outside_content=subscription.outside_content
        or any(tx.budgets.count(id=run.budget_id, outside_content=True) for run in earlier),
    )

    late = f"(Late: this was due {schedule.timing.spell(due_at)}.)" if tx.now - due_at > ON_TIME else ""
    if late and is_wake and conversation.kind == "chat":
        post(tx, conversation.address, late, budget.id)
    as_is = subscription.action == "text"
    text = (
        subscription.text
        if as_is
        else "\n\n".join(
            filter(None, [subscription.text, late, *(_describe(run, schedule) for run in earlier)])
        )
    )
    enqueue(
        tx,
        conversation,
        Origin.SCHEDULE,
        subscription.actor,
        budget.id,
        text,
        source=schedule.name,
        command=POST_AS_IS if as_is else None,
        key=f"{schedule.trigger.id} {key or due_at.isoformat()}",
    )
    tx.firings.add(
        Firing(
            trigger_id=schedule.trigger.id,
            due_at=due_at,
            outcome="woke" if is_wake else "running",
            conversation_id=conversation.id,
            budget_id=budget.id,
            late_note=late,
            created_at=tx.now,
        )
    )
    tx.emit("schedule.fired", conversation, schedule=schedule.name)


def _runs_to_show(tx: Transaction, schedule: Schedule) -> list[Firing]:
    """After a silent run, the last thing posted is what a watcher needs to compare with."""
    runs = {"trigger_id": schedule.trigger.id}
    last = tx.firings.last(**runs, outcome=("posted", "silent", "failed"))
    posted = tx.firings.last(**runs, outcome="posted")
    return [run for run in dict.fromkeys([posted, last]) if run]


def _describe(run: Firing, schedule: Schedule) -> str:
    verb = {"posted": "posted this:", "silent": "had nothing to say.", "failed": "failed:"}[run.outcome]
    return f"The run of {schedule.timing.spell(run.due_at)} {verb}\n{run.result[:_LAST_RESULT_SHOWN]}".strip()
