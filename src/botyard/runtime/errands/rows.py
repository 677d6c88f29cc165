"""Beginning an errand, and bringing its reply home."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta

from botyard.common.words import A2A, Origin
from botyard.runtime import waits
from botyard.runtime.budgets import mark_outside_content, spend, used_up
from botyard.runtime.inbox import enqueue
from botyard.runtime.step import PARKED, Outcome, Step
from botyard.store import Transaction
from botyard.store.records import Call, Errand

DUE = "errand"
"""The kind of due row. Its subject is a thread."""
LONGEST_REPLY = 50_000


@dataclass(frozen=True)
class Report:
    """What an outside agent has made of a message so far."""

    text: str = ""
    """Its last word, unless it is `working`."""
    failed: bool = False
    working: bool = False
    context: str = ""
    task: str = ""
    """Unless it has ended."""
    heard: tuple[str, ...] = ()


def in_doubt(why: str) -> Report:
    advice = "The message may or may not have arrived, and was not repeated."
    return Report(f"Outcome unknown: {why} {advice}", failed=True)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def begin(step: Step, call: Call, to: str, text: str, timeout: timedelta | None) -> Outcome:
    """With a timeout the call waits for the reply, which otherwise comes as an input."""
    tx, sender = step.tx, step.conversation
    root = tx.conversations.get(sender.root_id)
    # A session's fresh budget must not renew what another yard has left us.
    budget_id = root.cause if root.cause and root.channel == A2A else step.input.budget_id
    if not spend(tx, budget_id, "bot_messages", sender.address):
        return Outcome(used_up("bot_messages"), is_error=True)
    url = step.setup.bots[sender.bot].a2a.agents[to].url
    errand = Errand(
        thread=f"{sender.id} {sender.began_after} {to} {digest(url)}",
        conversation_id=sender.id,
        wait_id=step.open_wait("child", call if timeout else None, timeout, source=to).id,
        bot=sender.bot,
        contact=to,
        text=text,
        onward=tx.budgets.get(budget_id).bot_messages // 2,
        created_at=tx.now,
    )
    tx.set_due(DUE, tx.errands.add(errand).thread, tx.now, sender.channel)
    return PARKED if timeout else Outcome("Sent. The reply will arrive later as a message.")


def is_wanted(tx: Transaction, errand: Errand) -> bool:
    return bool(tx.waits.count(id=errand.wait_id, state="open"))


def carrying_on(tx: Transaction, errand: Errand) -> Errand:
    """With the thread's context and, if the agent has asked something, the task that this answers."""
    earlier = [each for each in tx.errands.find(thread=errand.thread) if each.id < errand.id]
    context = next((each.context for each in reversed(earlier) if each.context), "")
    asking = next((each for each in earlier if each.state == "done" and each.task), None)
    for each in earlier:
        if each.state == "done" and (each is asking or not each.task):
            tx.errands.delete(id=each.id)
    task, heard = (asking.task, asking.heard) if asking else ("", ())
    return tx.errands.update(errand, state="sending", context=context, task=task, heard=heard)


def record(tx: Transaction, errand_id: int, report: Report) -> None:
    if (errand := tx.errands.first(id=errand_id)) is None:  # Its sender has been forgotten.
        return
    known = {"context": report.context or errand.context, "task": report.task}
    if report.working:
        tx.errands.update(errand, state="sent", **known)
        if errand.state != "sent":
            tx.emit("errand.sent", tx.conversations.get(errand.conversation_id))
        return
    tx.errands.update(errand, state="done", text="", heard=report.heard, **known)
    if wait := tx.waits.first(id=errand.wait_id, state="open"):
        mark_outside_content(tx, wait.budget_id)
        text = report.text[:LONGEST_REPLY] + "\n(Cut short.)" * (len(report.text) > LONGEST_REPLY)
        if wait.call_id is not None:
            waits.end(tx, wait, text or "It finished without an answer.", is_error=report.failed)
            return
        waits.end(tx, wait, "")
        if text:
            sender, source = (
                tx.conversations.get(wait.conversation_id),
                f"{errand.contact} (outside the yard)",
            )
            enqueue(
                tx,
                sender,
                Origin.BOT,
                wait.actor,
                wait.budget_id,
                text,
                source=source,
                is_error=report.failed,
            )
