"""Messages between a conversation and its children: sub-agents, other bots and groups of bots."""

from datetime import timedelta

from botyard.common.errors import BotyardError
from botyard.common.words import Origin
from botyard.runtime import waits
from botyard.runtime.budgets import used_up
from botyard.runtime.discussion import Discussion
from botyard.runtime.graphs.starting import node_ended
from botyard.runtime.step import PARKED, Outcome, Step
from botyard.store.records import Call, Conversation, Wait


def message(step: Step, call: Call, to: str, text: str, timeout: timedelta | None) -> Outcome:
    """To a bot or a group. With a timeout the call waits for the reply, which otherwise comes as an input."""
    sender = step.conversation
    group = step.setup.default.groups.get(to)
    receivers = [member for member in group.members if member != sender.bot] if group else [to]
    if timeout and (waiting := _waiting_bots(step) & set(receivers)):
        raise BotyardError(
            f"Refused: {min(waiting)} is waiting for your answer, so waiting for it would be a cycle. "
            "Answer it, with your question if you have one."
        )
    if not step.spend("bot_messages"):
        return Outcome(used_up("bot_messages"), is_error=True)

    wait = step.open_wait("child", call if timeout else None, timeout, source=to)
    if group:
        _give_the_floor(step, wait, Discussion.begin(to, receivers, group.rounds, sender.bot, text))
    else:
        step.enqueue(_counterpart(step, sender, to), Origin.BOT, text, source=sender.bot, wait_id=wait.id)
    return PARKED if timeout else Outcome("Sent. The reply will arrive later as a message.")


def reply_to_parent(step: Step, text: str, *, failed: bool) -> None:
    tx, child = step.tx, step.conversation
    wait = tx.waits.first(id=child.serving, state="open") if child.serving else None
    if wait and wait.kind == "graph":
        node_ended(step, wait, text, failed=failed)
        return
    if wait and "discussion" in wait.details:
        discussion = Discussion.model_validate(wait.details["discussion"])
        discussion.hear(f"(could not answer: {text})" if failed else text)
        if discussion.speaker and step.spend("bot_messages"):
            _give_the_floor(step, wait, discussion)
            return
        text, failed = discussion.minutes(), False

    if wait and wait.call_id is not None:
        waits.end(tx, wait, text or "It finished without an answer.", is_error=failed)
        return
    if wait:
        waits.close(tx, wait)
    if text and child.parent_id:
        source = wait.details.get("source", child.agent) if wait else child.agent
        step.enqueue(tx.conversations.get(child.parent_id), Origin.BOT, text, source=source, is_error=failed)


def _give_the_floor(step: Step, wait: Wait, discussion: Discussion) -> None:
    speaker, briefing = discussion.brief()
    step.tx.waits.update(wait, details=wait.details | {"discussion": discussion.model_dump()})
    member = _counterpart(step, step.tx.conversations.get(wait.conversation_id), speaker, discussion.group)
    step.enqueue(member, Origin.BOT, briefing, source=f"the group {discussion.group}", wait_id=wait.id)


def _counterpart(step: Step, sender: Conversation, bot: str, group: str = "") -> Conversation:
    """The child in which a bot hears from this conversation. It is kept, so the bot remembers, until /new."""
    key = f"{sender.id} {sender.began_after} {group} {bot}"
    known = step.tx.conversations.at(sender.address, key=key)
    return known[0] if known else step.start_child(sender, bot, bot, key=key)


def _waiting_bots(step: Step) -> set[str]:
    """The bots that are parked until this conversation answers."""
    tx, conversation, waiting = step.tx, step.conversation, set()
    while conversation.parent_id and conversation.serving and tx.waits.get(conversation.serving).call_id:
        conversation = tx.conversations.get(conversation.parent_id)
        waiting.add(conversation.bot)
    return waiting
