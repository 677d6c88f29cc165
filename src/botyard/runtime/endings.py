"""Giving a turn's last word to whoever is waiting for it."""

from botyard.agent.prompt import SILENCE
from botyard.common.words import Origin
from botyard.models.messages import Reply
from botyard.runtime import messaging
from botyard.runtime.schedules import outcomes
from botyard.runtime.sessions import reporting
from botyard.runtime.step import Step

ACCESS_LOST = "I stopped, because the person who asked no longer has access."


def conclude(
    step: Step, text: str, *, failed: bool = False, announced: bool = False, for_good: bool = False
) -> None:
    """`announced` means that the chat has been told already.

    Unless it is `for_good`, a session's word is not its last while sessions that it began have yet to report.
    """
    tx, conversation = step.tx, step.conversation
    if (
        conversation.kind == "session"
        and not (failed or for_good)
        and reporting.expects_reports(tx, conversation)
    ):
        return
    if conversation.kind != "chat":
        status = "failed" if failed else "done"
        conversation = tx.conversations.update(conversation, status=status, result=text, serving=None)
        tx.emit("conversation.ended", conversation, status=status)

    if conversation.kind == "child":
        messaging.reply_to_parent(step, "" if text == SILENCE else text, failed=failed)
        return
    if conversation.kind == "session":
        was_owed = reporting.report(tx, conversation)
        reporting.hand_on_reports(tx, conversation)
        # Reopened by a late reply, a model tends to hand over the same result again.
        announced |= was_owed or (step.input.origin is Origin.BOT and text == step.conversation.result)
        outcome = "failed" if failed else "silent" if text in ("", SILENCE) else "posted"
        for firing in tx.firings.find(conversation_id=conversation.id, outcome="running"):
            outcomes.end(tx, firing, outcome, text)
    elif conversation.kind == "firing":
        text = outcomes.report(step, text, failed=failed)
    elif failed and step.input.origin is Origin.SCHEDULE:
        text = outcomes.bare_reminder(step.input.text, text)
    elif reporting.is_report(step.input) and text != ACCESS_LOST and (failed or not _has_spoken(step)):
        step.post(step.input.text)  # The result must not be lost with the turn that was to report it.
    if not announced:
        step.say(text)


def _has_spoken(step: Step) -> bool:
    entries = step.tx.entries.find(conversation_id=step.conversation.id, input_id=step.input.id)
    replies = (Reply.model_validate(each.message) for each in entries if each.message["kind"] != "prompt")
    return any(reply.text not in ("", SILENCE) for reply in replies)


def fail(step: Step, why: str, *, announced: bool = False) -> None:
    conclude(step, why, failed=True, announced=announced)
    step.tx.inputs.update(step.input, error=why)
    step.end_turn("failed")
