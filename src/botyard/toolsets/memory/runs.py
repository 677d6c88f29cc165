"""Earlier turns, as one viewer may be shown them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from botyard.agent.prompt import SILENCE
from botyard.common.words import Origin
from botyard.models.messages import Prompt, Reply
from botyard.policy.verdicts import TASK_COMPLETE
from botyard.runtime.remembering.audiences import Viewer
from botyard.runtime.remembering.notes import folded
from botyard.store import Transaction
from botyard.store.records import Conversation, Input
from botyard.store.runs import Span


@dataclass(frozen=True)
class Line:
    kind: Literal["asked", "answered", "called"]
    text: str


@dataclass(frozen=True)
class Run:
    input: Input
    conversation: Conversation
    lines: list[Line]
    after_outside_content: bool

    def said(self, kind: str) -> str:
        return "\n".join(line.text for line in self.lines if line.kind == kind)


def runs_at(
    tx: Transaction, viewer: Viewer, asking: Conversation, spans: Iterable[Span], *, with_calls: bool = False
) -> Iterator[Run]:
    """But for the turn that is asking, and those that hold something which was forgotten."""
    omissions = tx.omissions.find(bot=viewer.bot)
    for span in spans:
        turn = tx.inputs.get(span.input_id)
        conversation, principal = tx.conversations.get(span.conversation_id), turn.actor.principal
        if conversation.id == asking.id and turn.state == "active":
            continue
        lines = list(_lines(tx, span, with_calls))
        if conversation.root_id != asking.root_id and principal != viewer.principal:
            lines = [line for line in lines if _was_posted(line, turn, conversation)]
        text = folded(" ".join(line.text for line in lines))
        if lines and not any(
            each.text in text
            and turn.created_at <= each.created_at
            and (each.principal == principal or each.audience in viewer.visible)
            for each in omissions
        ):
            outside = tx.budgets.get(turn.joined or turn.budget_id).outside_content
            yield Run(turn, conversation, lines, outside)


def _was_posted(line: Line, turn: Input, conversation: Conversation) -> bool:
    """A room never saw a schedule's prompt, which may be from a direct chat, nor what tools gave others."""
    if line.kind == "asked":
        return turn.origin is Origin.PERSON and turn.command is None
    return line.kind == "answered" and conversation.kind != "child"


def _lines(tx: Transaction, span: Span, with_calls: bool) -> Iterator[Line]:
    for entry in tx.entries.within(span):
        if entry.message["kind"] == "prompt":
            yield Line("asked", Prompt.model_validate(entry.message).text)
            continue
        reply = Reply.model_validate(entry.message)
        if reply.text not in ("", SILENCE):
            yield Line("answered", reply.text)
        for call in (
            tx.calls.find(conversation_id=span.conversation_id, entry_id=entry.id) if reply.calls else ()
        ):
            if call.name in (TASK_COMPLETE, "task_complete") and call.state == "done" and not call.is_error:
                yield Line("answered", str(json.loads(call.arguments)["result"]))
            elif with_calls:
                # Unescaped, or else a forgotten word could hide in the arguments.
                yield Line("called", f"{call.name} {_unescaped(call.arguments)}\n{call.result}")


def _unescaped(arguments: str) -> str:
    try:
        return json.dumps(json.loads(arguments), ensure_ascii=False)
    except ValueError:
        return arguments
