"""Starting what a subscription says, for a schedule or a trigger."""

import json
from datetime import timedelta

from botyard.common.words import Address, Origin
from botyard.runtime.budgets import open_budget
from botyard.runtime.graphs.commands import START
from botyard.runtime.inbox import enqueue, open_chat, start_beside
from botyard.runtime.outbox import post
from botyard.runtime.sessions import start_session
from botyard.runtime.setup import Setup
from botyard.runtime.triggers.alarm import Alarm
from botyard.store import Transaction
from botyard.store.records import Firing, Subscription, Trigger

ON_TIME = timedelta(seconds=60)
"""A firing that is later than this was missed."""
POST_AS_IS = "post"
"""The command of an input whose text is posted with no model."""
_LAST_RESULT_SHOWN = 4_000


def start_run(
    tx: Transaction, setup: Setup, trigger: Trigger, subscription: Subscription, firing: Firing, at: Address
) -> Firing:
    """A wake returns to the conversation that set it. Any other run has a fresh one."""
    bot, job, action = setup.bots[subscription.bot], firing.job, subscription.action
    agent = subscription.agent if subscription.agent in bot.roster else bot.id
    woken = tx.conversations.get(subscription.conversation_id or "") if action == "wake" else None
    earlier = _runs_to_show(tx, firing)
    budget = open_budget(
        tx,
        bot.roster.get(woken.agent if woken else agent, bot).limits,
        session=bool(woken and woken.kind == "session"),
        follow_ups=subscription.follow_ups,
        file_schedule=subscription.file_schedule,
        outside_content=subscription.outside_content
        or job.get("outside_content", False)
        or any(tx.budgets.count(id=run.budget_id, outside_content=True) for run in earlier),
    )

    is_late = tx.now - firing.due_at > ON_TIME
    late = f"(Late: this was due {Alarm(trigger).timing.spell(firing.due_at)}.)" if is_late else ""
    if late and woken and woken.kind == "chat":
        post(tx, woken.address, late, budget.id)
    text = job.get("text", subscription.text)
    if action == "graph":
        text = json.dumps(job | {"graph": subscription.text}, ensure_ascii=False)
    elif action != "text":
        text = "\n\n".join(filter(None, [text, late, *(_describe(run, trigger) for run in earlier)]))

    actor, source = subscription.actor, trigger.name
    if action == "session":
        conversation = start_session(
            tx,
            setup,
            bot.id,
            agent,
            text,
            actor,
            reports_to=open_chat(tx, at),
            cause=budget,
            origin=Origin.TRIGGER,
            source=source,
            template=job["template"],
        )
    else:
        conversation = woken or start_beside(tx, open_chat(tx, at), kind="firing", bot=bot.id, agent=agent)
        key, command = f"{trigger.id} firing {firing.id}", {"text": POST_AS_IS, "graph": START}.get(action)
        origin = Origin.SCHEDULE if action == "text" or trigger.is_schedule else Origin.TRIGGER
        enqueue(tx, conversation, origin, actor, budget.id, text, source=source, command=command, key=key)
    tx.emit(f"{trigger.noun}.fired", conversation, **{trigger.noun: trigger.name})
    return tx.firings.update(
        firing,
        outcome="woke" if woken else "running",
        conversation_id=conversation.id,
        budget_id=budget.id,
        late_note=late,
        has_run=True,
        job={},
    )


def _runs_to_show(tx: Transaction, firing: Firing) -> list[Firing]:
    """After a silent run, the last thing posted is what a watcher needs to compare with."""
    last = tx.firings.last(**firing.lane, outcome=("posted", "silent", "failed"))
    posted = tx.firings.last(**firing.lane, outcome="posted")
    return list({run.id: run for run in (posted, last) if run and run.budget_id}.values())


def _describe(run: Firing, trigger: Trigger) -> str:
    verb = {"posted": "posted this:", "silent": "had nothing to say.", "failed": "failed:"}[run.outcome]
    when = Alarm(trigger).timing.spell(run.due_at)
    return f"The run of {when} {verb}\n{run.result[:_LAST_RESULT_SHOWN]}".strip()
