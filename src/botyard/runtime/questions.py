"""Asking people, and taking their answers."""

from collections.abc import Sequence
from datetime import timedelta

from botyard.agent.prompt import note
from botyard.common.enclosures import Enclosures
from botyard.common.errors import BotyardError
from botyard.common.words import Actor, Address, Button
from botyard.runtime import transcript, waits
from botyard.runtime.endings import conclude
from botyard.runtime.setup import Setup
from botyard.runtime.step import PARKED, Outcome, Step
from botyard.store import Transaction
from botyard.store.records import Call, Conversation, Input, Wait

UNATTENDED_TIMEOUT = timedelta(hours=24)
"""For a question under a scheduled run, which holds up the later firings."""


def ask(step: Step, call: Call, prompt: str, choices: Sequence[str], timeout: timedelta | None) -> Outcome:
    """On a chat the call closes, and the answer is an ordinary message. Elsewhere the call parks."""
    parks = step.conversation.kind in ("session", "child")
    if parks and timeout is None and step.tx.budgets.get(step.input.budget_id).follow_ups is not None:
        timeout = UNATTENDED_TIMEOUT
    wait = step.open_wait("question", call if parks else None, timeout, prompt=prompt, choices=list(choices))
    if parks:
        asker = f"**{call.agent}**{_introduce_session(step, wait)}"
        prompt = f"{asker} asks: {prompt}\n\nTo answer: `/answer {wait.id} YOUR ANSWER`"
    buttons = [Button(choice, f"{wait.id}:{number}") for number, choice in enumerate(choices)]
    step.post(prompt, buttons=buttons, wait_id=wait.id)
    if parks:
        return PARKED
    if step.conversation.kind == "firing":  # The run ends here, and the chat takes the answer.
        step.tx.waits.update(wait, root_id=step.chat.id)
        conclude(step, prompt, announced=True)
    return Outcome("The question is posted. The answer will be the person's next message.", then="end_turn")


def _introduce_session(step: Step, question: Wait) -> str:
    """In a chat, several may be asking. Its agent is told, as people may give it their answer by mistake."""
    root = step.tx.conversations.get(step.conversation.root_id)
    if root.reports_to is None:
        return ""
    how = f"Only its buttons, a reply to it or `/answer {question.id} TEXT` can answer it. You cannot."
    transcript.append(step.tx, step.chat, note(f"The session {root.id} has asked a question here. {how}"))
    return f" (session `{root.id}`)"


def parks_a_call(question: Wait) -> bool:
    return question.call_id is not None


def awaiting_message(tx: Transaction, chat: Conversation, principal: str) -> list[Wait]:
    """The chat's questions that this person's next message answers."""
    open_questions = tx.waits.find(state="open", root_id=chat.id, kind="question", call_id=None)
    return [question for question in open_questions if _is_for(question, principal)]


def check_may_answer(tx: Transaction, setup: Setup, question: Wait, actor: Actor, here: Address) -> None:
    asking = tx.conversations.get(question.conversation_id)
    same_room = (asking.home, asking.channel, asking.room) == (here.bot, here.channel, here.room)
    if not (setup.owns(actor.principal, asking.home) or (same_room and _is_for(question, actor.principal))):
        raise BotyardError("That question is for someone else.")


def answer(
    tx: Transaction, question: Wait, actor: Actor, text: str, enclosed: Enclosures | None = None
) -> Input:
    """The text is the call's result. What is enclosed follows that as a prompt."""
    lines = [text]
    if enclosed:
        lines.append("(The files that came with the answer follow.)")
    if actor.principal != question.actor.principal:
        lines.append(f"(Answered by {actor.principal}.)")
    waits.end(tx, question, "\n".join(lines).strip())
    (result,) = tx.inputs.find(conversation_id=question.conversation_id, wait_id=question.id)
    return tx.inputs.update(result, enclosed=enclosed) if enclosed else result


def _is_for(question: Wait, principal: str) -> bool:
    # What a bot's own unattended run asks is open to the whole chat.
    return question.actor.principal == principal or question.actor.is_bot
